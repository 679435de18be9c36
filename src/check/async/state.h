/* What the files of this checker share. */
#pragma once

#include "check/async/async.h"
#include "check/async/findings.h"
#include "check/async/records.h"
#include "check/common/targets.h"

#include <pthread.h>

enum { QUEUE_COPIES, QUEUE_BULK, QUEUE_PRODUCTS, QUEUE_COUNT };

struct AsyncLaunch {
    const LaunchInfo *info;
    const Roles *roles;
    bool follows_accesses;
    Targets written,
        copied;           /* what it may store to, and what its asynchronous operations may use */
    pthread_mutex_t lock; /* of the next */
    RecordTable global;
    Occurrences found;
};

/* A thread's latest access to one other block. */
typedef struct {
    Tick tick; /* zero if there has been none */
    const Site *site;
} PeerAccess;

typedef struct {
    uint32_t offset;
    MbarrierState state;
    const Site *announcer, *copy; /* the latest of each */
    uint32_t thread;
} ByteCount;

enum { COVERAGE_BITS = 6 };

/* What vclock_covers() gave for the clock with this identity. */
typedef struct {
    uint64_t clock;
    ThreadKey key;
    Tick tick;
    Mask lanes;
} Coverage;

struct AsyncSlot {
    AsyncLaunch *launch;
    BlockOrder *order;
    AsyncSlot *peers[MAX_CLUSTER_BLOCKS];
    RecordTable shared;
    struct Commits *commits[QUEUE_COUNT]; /* for each thread; null until there is one */
    PeerAccess *peer_accesses;            /* by rank, then by thread */
    VECTOR(ByteCount) byte_counts;
    VECTOR(uint64_t) acquired_maps;
    Coverage coverages[1 << COVERAGE_BITS];
    Occurrences found;
};

static inline void add_mistake(AsyncSlot *slot, Occurrence occurrence)
{
    occurrence.count = 1;
    occurrence.block = key_block(slot->order->block);
    occurrences_add(&slot->found, &occurrence);
}

/* hazards.c */
void compare_and_record(AsyncSlot *slot, const Access *access, Tick tick);
/* `known` is all that the block's threads knew when they left. */
void find_operations_left(AsyncSlot *slot, const VectorClock *known);

/* completions.c */
void follow_completion(AsyncSlot *slot, const Sync *sync);
void forget_commits(AsyncSlot *slot);

/* maps.c */
void note_map_acquired(AsyncSlot *slot, uint64_t address);
void check_map_use(AsyncSlot *slot, const Sync *sync);

/* byte_counts.c */
void count_bytes(AsyncSlot *slot, const Sync *sync);
void find_bytes_left(AsyncSlot *slot);

/* peers.c */
void note_peer_access(AsyncSlot *slot, const Access *access, Tick tick);
void find_late_peers(AsyncSlot *slot, const VectorClock *known);
