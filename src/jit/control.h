/* The function that runs a block, as its control flow is made. */
#pragma once

#include "jit/emit.h"

typedef struct {
    Emitter *e;
    Label *heads; /* of the stretches */
    Label ended, next_warp;
    Value resumption;                /* the switch on a warp's progress */
    Value another_round, ayes, noes; /* variables */
    uint32_t barriers_seen;
} Control;

static inline Value is_any(const Emitter *e, Value lanes)
{
    return compare_number(e, LLVMIntNE, lanes, 0);
}

/* control.c */

Value first_lanes(const Emitter *e);
Value guarded_lanes(Emitter *e);
void start_lanes(const Emitter *e, Value lanes);

/* resumption.c. Each is given a stretch. */

void emit_barrier(Control *c, uint32_t at);
void emit_wait(Control *c, uint32_t at);
/* See take_over.c. */
void emit_entry(Control *c, uint32_t at);
