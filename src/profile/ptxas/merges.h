/* ptxas makes neighbouring shared loads, or stores, into one wide access where it can prove that
 * they are aligned. That changes what they cost and nothing else, so only the counters know of it.
 */
#pragma once

#include "events/kernel.h"

typedef struct {
    bool absorbed; /* an earlier site has made this one's access */
    uint8_t bytes; /* if not zero, the site makes an access this wide, */
    uint8_t shift; /* which starts this far before its own */
} Merge;

/* Gives one for each site. */
Merge *find_merges(Arena *arena, const Kernel *kernel);
