/* What one warp's access costs a card's memory system. */
#pragma once

#include "device/card.h"

enum {
    BANK_BYTES = 4,
    SECTOR_BYTES = 32,
    LINE_BYTES = 128,
    LINE_SECTORS = LINE_BYTES / SECTOR_BYTES
};

typedef struct {
    Mask active;
    uint32_t bytes; /* for each lane, and its alignment */
    bool is_load;
    uint32_t offsets[WARP_SIZE]; /* of global memory, from a multiple of 256 */
} Pattern;

/* The ideal is the cost of moving the same data in the best layout. */
typedef struct {
    uint32_t actual, ideal;
} Cost;

uint32_t bank_count(const Card *card);
/* How many neighbouring lanes are served together, and so can conflict. */
uint32_t bank_group(const Card *card, const Pattern *pattern);
Cost shared_wavefronts(const Card *card, const Pattern *pattern);
/* Where a card moves more than a sector at a time, it is charged for all that it moves. */
Cost global_sectors(const Card *card, const Pattern *pattern);
/* The same, sooner, for a caller that knows how many sectors the lanes touch. */
Cost sector_cost(const Card *card, const Pattern *pattern, unsigned touched);
/* The offsets are those in each thread's own stack. */
Cost local_sectors(const Pattern *pattern);

/* The cycles for which a global access holds the L1 cache. */
uint32_t cache_wavefronts(const Card *card, const Pattern *pattern);

/* Moving every lane by a multiple of this leaves the cost as it is. */
uint32_t shared_period(const Card *card);
uint32_t global_period(const Card *card);

/* Lists the different values of offset / unit, which is a power of two. Returns their number. */
unsigned distinct_units(const Pattern *pattern, Mask lanes, uint32_t unit,
                        uint32_t units[WARP_SIZE]);
