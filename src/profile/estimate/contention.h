/* Atomics at one place are done one after another. This finds the places that are hit most. */
#pragma once

#include "device/traffic.h"

/* The passes that one warp's atomic takes, and where. */
typedef struct {
    unsigned count;
    uint32_t passes; /* in all */
    struct {
        int32_t offset; /* from the first lane's */
        uint32_t passes;
    } places[WARP_SIZE];
} Collisions;

/* L2 updates a sector's different words together. */
void find_global_collisions(const Pattern *pattern, Collisions *found);
/* A bank serves one lane at a time. A loop on compare-and-swap runs again for each lane of an
 * address instead, and then the places are those addresses. */
void find_shared_collisions(const Pattern *pattern, bool is_retried, Collisions *found);

/* A prime. Places that share a bucket add up to far less than what the card does meanwhile. */
enum { HOT_BUCKETS = 1021 };

typedef struct {
    uint64_t slices[HOT_BUCKETS];        /* each run of 512 bytes lies in one slice of L2 */
    uint64_t float_sectors[HOT_BUCKETS]; /* a float's sum is slower */
    uint64_t shared_words[HOT_BUCKETS];  /* those that are retried, in all blocks */
    /* The requests that try a global word until they succeed, in all and for each place. */
    uint64_t contested_requests, contested_words[HOT_BUCKETS];
} HotSpots;

void add_global_spots(HotSpots *spots, const Collisions *found, uint64_t address, bool adds_floats);
void add_contested_spots(HotSpots *spots, const Collisions *found, uint64_t address);
void add_shared_spots(HotSpots *spots, const Collisions *found, uint32_t offset, uint64_t times);
double hottest(const uint64_t buckets[HOT_BUCKETS]);
/* What the hottest has beyond the mean, unless many cool places could have met there by chance. */
double above_chance(const uint64_t buckets[HOT_BUCKETS]);
