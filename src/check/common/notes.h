/* What a checker works out once about a kernel. */
#pragma once

#include "events/kernel.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Stores a note that one thread has worked out, unless another was first. Returns the one kept. */
static inline void *keep_note(const Kernel *kernel, int which, void *note)
{
    void *first = NULL;

    if (atomic_compare_exchange_strong(&((Kernel *)kernel)->notes[which], &first, note))
        return note;
    free(note);
    return first;
}
