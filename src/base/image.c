#include "base/image.h"

#include <link.h>
#include <stddef.h>

typedef struct {
    const void *address;
    ImagePart found;
} Search;

static int visit_image(struct dl_phdr_info *image, size_t size, void *argument)
{
    Search *search = argument;

    for (const ElfW(Phdr) *at = image->dlpi_phdr; at < image->dlpi_phdr + image->dlpi_phnum; at++) {
        ImagePart part = {image->dlpi_name, image->dlpi_addr + at->p_vaddr, at->p_memsz};
        if (at->p_type == PT_LOAD && image_part_holds(part, search->address)) {
            search->found = part;
            return true;
        }
    }
    return false;
}

/* dladdr() would search the image's symbols too, which takes long in a large library. */
ImagePart image_part_at(const void *address)
{
    Search search = {address, {""}};

    dl_iterate_phdr(visit_image, &search);
    return search.found;
}
