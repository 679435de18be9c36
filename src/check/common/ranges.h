/* A warp that spans a few rows of its block mostly touches a range for each. */
#pragma once

#include "events/kernel.h"

enum { MOST_RANGES = 4 };

typedef struct {
    unsigned count; /* zero if so few do not describe the access */
    Mask lanes[MOST_RANGES];
    LaneRange of[MOST_RANGES];
} Ranges;

void split_into_ranges(const Access *access, Ranges *ranges);

static inline void find_ranges(const Access *access, Ranges *ranges)
{
    ranges->count = 1;
    ranges->lanes[0] = access->active;
    ranges->of[0] = access->range;
    if (!access->is_range)
        split_into_ranges(access, ranges);
}
