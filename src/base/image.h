/* The executables and shared libraries that are loaded in this process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A loaded part of one, such as its code. The executable's path is empty, as is that of none. */
typedef struct {
    const char *path; /* as the dynamic linker has it, while the image stays loaded */
    uintptr_t start, size;
} ImagePart;

ImagePart image_part_at(const void *address);

static inline bool image_part_holds(ImagePart part, const void *address)
{
    return (uintptr_t)address - part.start < part.size;
}
