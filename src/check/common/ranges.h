/* A warp that spans a few rows of its block mostly touches a range for each. */
#pragma once

#include "events/kernel.h"

enum { MOST_RANGES = 4 };

typedef struct {
    unsigned count; /* zero if so few do not describe the access */
    Mask lanes[MOST_RANGES];
    LaneRange of[MOST_RANGES];
} Ranges;

/* Whether each half of a whole warp is contiguous, as in a block that is 16 wide. */
ALWAYS_INLINE bool is_two_rows(const Access *access)
{
    const uint32_t *offsets = access->offsets;
    uint32_t differences = 0;

    if (access->active != ALL_LANES || access->is_range || offsets[1] - offsets[0] != access->bytes)
        return false;
    for (unsigned l = 0; l < HALF_WARP; l++)
        differences |= (offsets[l] - offsets[0] - l * access->bytes) |
                       (offsets[HALF_WARP + l] - offsets[HALF_WARP] - l * access->bytes);
    return !differences;
}

void split_into_ranges(const Access *access, Ranges *ranges);

static inline void find_ranges(const Access *access, Ranges *ranges)
{
    ranges->count = 1;
    ranges->lanes[0] = access->active;
    ranges->of[0] = access->range;
    if (!access->is_range)
        split_into_ranges(access, ranges);
}
