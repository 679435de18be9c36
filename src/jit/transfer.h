/* One load or store of a warp, as its code is made. */
#pragma once

#include "jit/emit.h"

enum { MAX_ELEMENTS = 4 };

typedef struct {
    Emitter *e;
    Shape shape;          /* of the address */
    unsigned bytes, bits; /* of a lane, and of one of its elements */
    unsigned count;       /* of a lane's elements */
    unsigned source;      /* that is the address */
    AccessKind kind;
    bool shared, local;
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

Value window_of(const Transfer *t);
/* Of each thread. */
Value stack_bytes(const Emitter *e);

/* Each finds the data, and goes on only if every active lane is inside it. */

void check_in_window(Transfer *t, Label slowly);
void check_in_buffer(Transfer *t);

/* moves.c. An element of each lane is one value. */

/* For the current operation. */
Transfer plan_transfer(Emitter *e, unsigned source, AccessKind kind, PtxSpace space, unsigned bits);
/* The values have this many bases, or more. */
void load_elements(Transfer t, unsigned width, Value *values);
/* An update leaves what was there in `values`. */
void store_elements(const Transfer *t, Value *values);
/* Each of these lanes' elements in turn. */
Value interleave(const Transfer *t, const Value *values, unsigned first, unsigned lanes);
void prefetch(const Transfer *t, int64_t ahead);

/* records.c. The values have each lane's elements in turn. */

void add_entry(const Transfer *t, Record *record, Value lanes);
void record_global_load(const Transfer *t);
/* The values are null where no observer wants them. */
void record_shared_write(const Transfer *t, Value stored, Value replaced);
/* A global store happens as the observers are told, so the frame carries it out. */
void hand_store_over(const Transfer *t, Value stored);
