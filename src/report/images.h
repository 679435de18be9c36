/* The program's binaries, each opened once. */
#pragma once

#include <elfutils/libdwfl.h>

/* Start from null. */
typedef struct Images {
    struct Images *next;
    Dwfl *session;
    Dwfl_Module *module; /* null if it cannot be read */
    enum { ATOMICS_UNKNOWN, ATOMICS_NONE, ATOMICS_SOME } atomics;
    char path[];
} Images;

/* Null if it cannot be read. */
Images *image_open(Images **images, const char *path);
void images_close(Images *images);
