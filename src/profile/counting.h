/* The state of the counters: of a launch, of a slot, and of a site that accesses memory. */
#pragma once

#include "profile/tally.h"

typedef struct {
    const LaunchInfo *info;
    const Plan *plan;
    uint32_t periods[CHANNEL_COUNT];
    bool replays;
    Recording recording;
    uint64_t sectors; /* in its footprint */
    Counts counts;
} Counting;

/* A site mostly repeats its last access, moved along; then the cost is known already. */
typedef struct {
    uint64_t key;
    bool contiguous;
    uint32_t steps[WARP_SIZE], active[WARP_SIZE]; /* from the first lane; all ones or zero */
    Cost cost;
    uint32_t collisions;
    uint32_t wavefronts; /* of the cache; zero until they are needed */
    unsigned sector_count;
    int32_t sectors[WARP_SIZE]; /* from the first lane's */
} LastAccess;

/* How the last lane's tensor copy began, on one of its two sides. */
typedef struct {
    Mask issuer;
    uint32_t offset;
    bool is_repeat;
} LastCopy;

/* A warp's last try at a lock. No lanes if it has written anything since. */
typedef struct {
    uint64_t address;
    Mask lanes;
} LastTry;

/* One site's accesses. */
typedef struct {
    LastAccess last;
    LastCopy copies[SAMPLED_CHANNELS];
    SiteAccesses seen;
    int kinds[CHANNEL_COUNT];
    Atomics atomics;
    Sample worst[SAMPLED_CHANNELS];
} Probe;

typedef struct {
    Counting *launch;
    const SitePlan *plan;
    uint64_t block, sectors;
    uint64_t weight; /* the accesses that each stands for */
    unsigned replays_left;
    Mask running; /* at the last instruction */
    unsigned idle_lanes;
    FootprintView view;
    Recorder recorder;
    const WarpTime *site_times;
    Collisions collisions; /* of the last atomic that was learnt */
    const Probe *collided; /* and whose that was */
    LastTry tries[MAX_BLOCK_WARPS];
    Probe *probes;
    Steps steps[];
} CounterSlot;

/* accesses.c. The observer's access() and extent(). */
Wishes count_access(void *state, const Access *access);
void count_extent(void *state, const Site *site, Allocation *allocation, uint64_t from,
                  uint64_t to);
