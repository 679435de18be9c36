/* The words of a time estimate, for those who make one and those who show one. */
#pragma once

#include "base/macros.h"

typedef enum {
#define CAUSE(name, ...) CAUSE_##name,
#include "profile/causes.def"
#undef CAUSE
    CAUSE_COUNT
} Cause;

/* The pipes are in the order of `Pipe`, and the waits are counted from the first. */
ASSERT_CONSECUTIVE(CAUSE_LOGIC, CAUSE_MULTIPLY, CAUSE_FLOAT, CAUSE_DOUBLE, CAUSE_SPECIAL);
ASSERT_CONSECUTIVE(CAUSE_MEMORY_WAIT, CAUSE_SHARED_WAIT, CAUSE_ARITHMETIC_WAIT, CAUSE_BRANCH_WAIT,
                   CAUSE_BARRIER_WAIT);

/* The units come first: the multiprocessors' own, and then the card's. */
enum { OWN_UNITS = CAUSE_L2, UNIT_COUNT = CAUSE_MEMORY_WAIT };

typedef struct {
    const char *key, *words;
} CauseName;

extern const CauseName cause_names[CAUSE_COUNT];

/* What a piece of advice would change. */
typedef enum {
    FIX_NONE,
    FIX_BANK_CONFLICTS,
    FIX_COALESCING,
    FIX_CONSTANTS,
    FIX_PARTIAL_WARPS,
    FIX_DIVERGENCE,
    FIX_LOCAL_MEMORY,
    FIX_ATOMICS,
    FIX_DOUBLES,
    FIX_GRID,
    FIX_OCCUPANCY,
    FIX_LATENCY, /* twice the independent work in flight */
    FIX_BLOCKS,  /* a quarter as many to start */
    FIX_BALANCE, /* the same work for every warp */
    FIX_COUNT
} Fix;

/* The `kind` of that advice. */
extern const char *const fix_kinds[FIX_COUNT];
