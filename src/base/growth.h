/* Growing a VECTOR on the heap instead of in an arena. Its owner frees the items. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdlib.h>

static inline bool make_room(void *items, size_t count, size_t *capacity, size_t size)
{
    void *larger = count < *capacity ? NULL : reallocarray(*(void **)items, 2 * count + 8, size);

    if (larger) {
        *(void **)items = larger;
        *capacity = 2 * count + 8;
    }
    return count < *capacity;
}

/* For one more item. False if memory runs out, and then nothing has changed. */
#define MAKE_ROOM(vector)                                                                          \
    make_room((void *)&(vector).items, (vector).count, &(vector).capacity, sizeof *(vector).items)
