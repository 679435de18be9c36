/* All that the estimate knows of a launch. The counters fill it in. */
#pragma once

#include "device/occupancy.h"
#include "events/observer.h"
#include "profile/estimate/contention.h"
#include "profile/estimate/reuse.h"
#include "profile/footprint.h"
#include "profile/plan.h"

/* The global memory that a site uses. It is all zeros if that is in several allocations. */
typedef struct {
    uint64_t address, size;
    MemoryKind kind;
} Buffer;

typedef struct {
    Traffic traffic[CHANNEL_COUNT];
    AccessKind global_kind;
    Buffer buffer;
    uint64_t global_bytes;
    uint64_t atomic_passes[CHANNEL_GLOBAL + 1];
    SiteReuse reuse;
} SiteAccesses;

/* Neighbouring blocks. A block's length is that of its slowest warp, in cycles. */
typedef struct {
    uint64_t blocks, length, longest;
} BlockGroup;

enum { MOST_BLOCK_GROUPS = 1024, FOLLOWED_BLOCKS = 16, ERAS = 64 };

typedef struct {
    const LaunchInfo *info;
    const Plan *plan;
    KernelNeeds needs;
    uint64_t blocks, resident_blocks; /* the second, on each multiprocessor, if there are enough */
    uint64_t era_blocks, group_blocks;

    Steps *steps;           /* by site */
    SiteAccesses *accesses; /* by probe */
    Footprint footprint;
    LineReuse reuse;
    HotSpots *hot_spots; /* null if it has no atomics */
    BlockGroup *groups;
    WarpTime all_warps, slowest_warps; /* summed over the blocks */
    uint64_t unevenness;               /* the sum of how far each warp is from its block's mean */
    pthread_mutex_t lock;              /* of the groups */
} Recording;

/* A slot's part of it. Start from zero, and set the recording. */
typedef struct {
    Recording *recording;
    bool follows; /* the reuse in its present block */
    ReuseTable reuse;
    HotSpots *hot_spots;
    WarpTime warp_times[MAX_BLOCK_WARPS], all_warps, slowest_warps;
    uint64_t unevenness, group_index;
    BlockGroup group;
} Recorder;

/* False if memory runs out. It must be closed either way. */
bool recording_open(Recording *recording, const LaunchInfo *info, const Plan *plan,
                    KernelNeeds needs);
void recording_close(Recording *recording);
/* Whether the block's reuse is followed. */
bool recording_follows(const Recording *recording, uint64_t block);
/* Of a site's runs, those that a card would make too. */
double counted_share(const Recording *recording, uint32_t site);
/* Adds what one slot has seen at a site, or says which allocation it has used there. */
void add_site_accesses(SiteAccesses *sum, const SiteAccesses *more);
void note_buffer(SiteAccesses *site, Buffer buffer);

bool recorder_open(Recorder *recorder, Recording *recording);
void recorder_end_block(Recorder *recorder, uint64_t block);
void recorder_close(Recorder *recorder);

/* A warp's time counts waits in such parts, since some are shared or half covered. */
enum { WAIT_PARTS = 16 };

/* In cycles, where a wait for memory has a usual length. */
static inline uint64_t time_length(WarpTime time)
{
    enum { USUAL_WAIT = 400 };

    return time.cycles + USUAL_WAIT / WAIT_PARTS * time.waits;
}
