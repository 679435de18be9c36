#include "report/images.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

Images *image_open(Images **images, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    size_t size = strlen(path) + 1;

    for (Images *image = *images; image; image = image->next)
        if (strcmp(image->path, path) == 0)
            return image->module ? image : NULL;
    Images *image = calloc(1, sizeof *image + size);
    if (!image)
        return NULL;
    memcpy(image->path, path, size);
    image->next = *images;
    *images = image;
    if ((image->session = dwfl_begin(&callbacks))) {
        image->module = dwfl_report_elf(image->session, path, path, -1, 0, true);
        dwfl_report_end(image->session, NULL, NULL);
    }
    return image->module ? image : NULL;
}

void images_close(Images *images)
{
    for (Images *next; images; images = next) {
        next = images->next;
        dwfl_end(images->session);
        free(images);
    }
}
