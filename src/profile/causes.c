#include "profile/causes.h"

const CauseName cause_names[CAUSE_COUNT] = {
#define CAUSE(name, key, words) {key, words},
#include "profile/causes.def"
#undef CAUSE
};

const char *const fix_kinds[FIX_COUNT] = {
    [FIX_BANK_CONFLICTS] = "bank-conflict",
    [FIX_COALESCING] = "uncoalesced",
    [FIX_CONSTANTS] = "constant-serialised",
    [FIX_PARTIAL_WARPS] = "partial-warps",
    [FIX_DIVERGENCE] = "divergence",
    [FIX_LOCAL_MEMORY] = "local-memory",
    [FIX_ATOMICS] = "atomic-contention",
    [FIX_DOUBLES] = "slow-doubles",
    [FIX_GRID] = "small-grid",
    [FIX_OCCUPANCY] = "low-occupancy",
    [FIX_LATENCY] = "exposed-latency",
    [FIX_BLOCKS] = "short-blocks",
    [FIX_BALANCE] = "uneven-work",
};
