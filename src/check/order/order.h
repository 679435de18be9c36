/* Happens-before for the lanes of one block, as the PTX memory consistency model defines it.
 *
 * The block's tick advances at each synchronisation, and an access is stamped with it. What a lane
 * knows of other threads is a vector clock, and two floors that spare the common barriers from
 * building one. */
#pragma once

#include "base/map.h"
#include "base/vector_clock.h"
#include "check/order/channels.h"
#include "check/order/roles.h"

/* Releases and acquires have the scope of the block, the cluster or the grid. */
enum { IN_BLOCK, IN_CLUSTER, IN_GRID, SCOPE_COUNT };

static inline unsigned widest_scope(Role role)
{
    return role.scope == REACH_GRID ? IN_GRID : role.spans_cluster ? IN_CLUSTER : IN_BLOCK;
}

typedef struct {
    VectorClock *known;                 /* what happens before the lane's next access */
    VectorClock *fenced[SCOPE_COUNT];   /* what its next strong write releases */
    VectorClock *observed[SCOPE_COUNT]; /* what its next fence acquires */
    Tick observed_at;                   /* when that last grew */
} Knowledge;

/* Lanes of a warp that know the same. */
typedef struct {
    Mask lanes;
    Tick fenced_at[SCOPE_COUNT]; /* each lane releases its own accesses before this, too */
    Knowledge knowledge;
} Cohort;

typedef struct {
    Tick floor;        /* the warp's accesses before it are ordered before all of its next */
    Tick accessed_at;  /* of its latest access to global memory */
    Mask lanes;        /* all that it started with */
    const Site *joint; /* the instruction that its lanes last ran as one */
    unsigned cohort_count;
    Cohort cohorts[WARP_SIZE];
} WarpOrder;

/* Ticks whose accesses to global memory other blocks learn of all at once, or never. */
typedef struct {
    Tick from, to;
} Seal;

/* An mbarrier, or a cluster's barrier. */
typedef struct {
    VectorClock *arrived, *completed;
} Phases;

typedef struct BlockOrder {
    const Roles *roles;
    uint32_t threads;
    ThreadKey block;
    Tick tick;
    Tick floor;      /* the block's accesses before it are ordered before all of its next */
    bool has_clocks; /* some lane's knowledge is more than the floors */
    Tick unsealed;   /* where the next seal can start; zero until a barrier, after a release */
    Tick fenced_at;  /* of the latest fence of the grid's scope */
    Seal seal;       /* the latest */
    Mask counted_barriers;
    Mask waiting[BARRIER_COUNT];
    Knowledge barriers[BARRIER_COUNT];
    Arena arena;
    Map mbarriers;
    unsigned rank;
    struct BlockOrder *peers[MAX_CLUSTER_BLOCKS]; /* its cluster by rank, itself included */
    Phases cluster_barrier;                       /* in rank 0 */
    WarpOrder warps[];
} BlockOrder;

/* For free(), between blocks. Null if memory runs out. */
BlockOrder *order_create(const Roles *roles, uint32_t threads);
void order_begin_block(BlockOrder *order, uint64_t block);
void order_end_block(BlockOrder *order);
void order_sync(BlockOrder *order, const Sync *sync);
/* As if all its lanes had called __syncwarp(). */
void order_join_warp(BlockOrder *order, uint32_t warp);

/* Adds all that the lanes have done, and all that happened before it. */
void order_add_past(BlockOrder *order, uint32_t warp, Mask lanes, VectorClock **into);
/* Adds to a flag's clock what a strong write by these lanes releases within a scope. */
void order_release(BlockOrder *order, uint32_t warp, Mask lanes, Role write, unsigned scope,
                   VectorClock **flag);
/* A strong read by these lanes has seen a flag's clock. */
void order_observe(BlockOrder *order, uint32_t warp, Mask lanes, Role read, unsigned scope,
                   VectorClock *flag);
Tick order_advance(BlockOrder *order);
/* These lanes come to know of some lanes of a key, before a tick. */
void order_learn(BlockOrder *order, uint32_t warp, Mask lanes, ThreadKey key, Mask of, Tick before);
/* So will those that wait for the phase that an mbarrier is in. */
void order_add_to_phase(BlockOrder *owner, uint32_t offset, ThreadKey key, Mask of, Tick before);
/* All that the event's lanes know in one channel, they now know in another. */
void order_fence_past(BlockOrder *order, const Sync *sync, ClockChannel from, ClockChannel to);
/* What any of its threads knows. The caller owns it. */
VectorClock *order_all_known(const BlockOrder *order);
/* Copies that this wait has landed count as its first lane's, and every wait is after them. */
void order_land_in_phase(BlockOrder *order, const Sync *pass);

static inline ThreadKey order_warp_key(const BlockOrder *order, uint32_t warp)
{
    return order->block + (ThreadKey)warp * WARP_SIZE;
}

/* Whether all of a warp's accesses at a tick are before whatever this one does next. */
static inline bool is_below_floor(const BlockOrder *order, uint32_t warp, ThreadKey earlier,
                                  Tick tick)
{
    return key_block(earlier) == key_block(order->block) &&
           (tick < order->floor ||
            (earlier == order_warp_key(order, warp) && tick < order->warps[warp].floor));
}

#define FOR_COHORTS(cohort, warp, among)                                                           \
    for (__auto_type(cohort) = (warp)->cohorts; (cohort) < (warp)->cohorts + (warp)->cohort_count; \
         (cohort)++)                                                                               \
        if ((cohort)->lanes & (among))

static inline const Cohort *cohort_of(const BlockOrder *order, uint32_t thread)
{
    const Cohort *cohort = order->warps[thread / WARP_SIZE].cohorts;

    while (!(cohort->lanes >> thread % WARP_SIZE & 1))
        cohort++;
    return cohort;
}
