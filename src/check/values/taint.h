/* Which bytes of a warp's registers are undefined, and how that passes through instructions. */
#pragma once

#include "events/kernel.h"

/* What is known of a byte of memory, and of the undefined bytes of a register. From FIRST_SOURCE
 * on, a state is twice the number of the load that first read it, plus whether it was computed
 * with. */
enum { NEVER_WRITTEN, DEFINED, FIRST_SOURCE, COMPUTED = 1 };

/* One lane of a register. */
typedef struct {
    uint8_t bytes; /* a bit for each that is undefined */
    uint8_t state;
} Taint;

typedef struct {
    Mask lanes; /* that have any taint */
    Taint of[WARP_SIZE];
} TaintedRegister;

/* The zero value, with its kernel set, has no taint. Free `registers`. */
typedef struct {
    const Kernel *kernel;
    const uint32_t *numbers;
    TaintedRegister *registers;
    unsigned count; /* of the registers that have any taint */
} Taints;

void taints_clear(Taints *taints);

static inline Mask tainted_lanes(const Taints *taints, Ref ref)
{
    return taints->count && !(ref & 1)
               ? taints->registers[taints->numbers[ref / sizeof(Mask)]].lanes
               : 0;
}

Taint taint_of(const Taints *taints, Ref ref, unsigned lane);
void taint_set(Taints *taints, Ref ref, unsigned lane, Taint taint);
void taint_remove(Taints *taints, Ref ref, Mask lanes);

/* For an instruction that computes its results from its sources, lane by lane. */
void taint_propagate(Taints *taints, const Trace *trace, Mask tainted);
