/* Which bits of a warp's registers cannot be trusted, and why. */
#pragma once

#include "base/bits.h"
#include "events/kernel.h"

/* The number of a source (see sources.h), with these below it. In memory, bits that nothing has
 * written or read have no mark. In a register, those have none that the function has not set. */
typedef uint32_t Mark;

enum {
    MARK_COMPUTED = 1,
    MARK_MERGED = 2, /* bits were set among them, as in a word that should have been cleared */
    MARK_FIELD = 4,  /* bits were cleared among them, as when a bit field is assigned */
    MARK_NAN = 8,
    MARK_INFINITE = 16,
    MARK_EXPONENTIAL = 32, /* the infinity came from an exponential */
    MARK_SOURCE_SHIFT = 6,
    /* It is a definite value, which the program can test for. */
    MARK_TESTABLE = MARK_NAN | MARK_INFINITE,
};

/* Whether it is more than a copy, which may be of padding. */
static inline bool is_result(Mark mark)
{
    return mark & MARK_COMPUTED || (mark & (MARK_MERGED | MARK_FIELD)) == MARK_MERGED;
}

/* One lane of a register, or up to eight bytes of memory. */
typedef struct {
    uint64_t bits;
    Mark mark;
    /* In a register, a number that stands for the unknown part, or zero for a new one. Sums add
     * theirs, so it is seen to cancel where a scan takes a thread's input from its total. */
    uint32_t term;
} Taint;

/* The first mark stays, unless the second is the graver. */
static inline Taint taint_join(Taint a, Taint b)
{
    bool keeps = a.bits && (!b.bits || !(a.mark & MARK_TESTABLE) || b.mark & MARK_TESTABLE);

    return (Taint){a.bits | b.bits, keeps ? a.mark : b.mark};
}

static inline Taint taint_computed(Taint from, uint64_t bits)
{
    return (Taint){from.bits ? bits : 0, from.mark | MARK_COMPUTED};
}

typedef struct {
    Mask lanes; /* that have any taint */
    Mark marks[WARP_SIZE];
    uint32_t terms[WARP_SIZE];
    uint64_t bits[WARP_SIZE];
} TaintedRegister;

/* The zero value, with its kernel set, has no taint. Free `registers`. */
typedef struct {
    const Kernel *kernel;
    const uint32_t *numbers;
    TaintedRegister *registers;
    uint64_t terms; /* the state of their generator */
    unsigned count; /* of the registers that have any taint */
} Taints;

void taints_clear(Taints *taints);

static inline Mask tainted_lanes(const Taints *taints, Ref ref)
{
    return taints->count && ref && !(ref & 1)
               ? taints->registers[taints->numbers[ref / sizeof(Mask)]].lanes
               : 0;
}

Taint taint_of(const Taints *taints, Ref ref, unsigned lane);
void taint_set(Taints *taints, Ref ref, unsigned lane, Taint taint);
/* To the bits that the lane has already. */
void taint_add(Taints *taints, Ref ref, unsigned lane, Taint taint);
void taint_remove(Taints *taints, Ref ref, Mask lanes);
