/* One load or store of a warp, as its code is made. */
#pragma once

#include "jit/emit.h"

typedef struct {
    Emitter *e;
    Shape shape;          /* of the address */
    unsigned bytes, bits; /* of a lane, and of one of its elements */
    unsigned count;       /* of a lane's elements */
    bool shared, loads;
    unsigned pieces; /* runs of lanes that are each moved at once; zero to move lanes one by one */
    uint32_t span;   /* the bytes that a check against the window covers */
    Value offsets;   /* the bases, from the start of the object */
    Value data;
    Value origin, places; /* the same bytes, by a sum that need not wait for the check */
} Transfer;

static inline bool is_contiguous(const Transfer *t, unsigned first, unsigned lanes)
{
    for (unsigned l = 0; l < lanes; l++)
        if (t->shape.offsets[first + l] != t->shape.offsets[first] + (int64_t)l * t->bytes)
            return false;
    return true;
}

/* bounds.c */

/* The current operation's. */
Value window_of(const Emitter *e);

/* Each finds the data, and goes on only if every active lane is inside it. */

void check_in_window(Transfer *t, Label slowly);
void check_in_buffer(Transfer *t);
