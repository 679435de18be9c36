/* Which allocations a launch may write, worked out from where its stores' addresses come from.
 * Reads of any other cannot race, and most reads are of those. */
#pragma once

#include "check/common/provenance.h"

typedef struct {
    bool everything, variables, arrays;
    unsigned count;
    uint64_t serials[MOST_TRACED_PARAMETERS];
} Targets;

typedef enum { TARGETS_OF_STORES, TARGETS_OF_BULK_COPIES } TargetsOf;

void find_targets(const LaunchInfo *launch, TargetsOf which, Targets *targets);
bool is_target(const Targets *targets, const Allocation *allocation);
