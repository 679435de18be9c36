#include "check/order/order.h"

#include "check/common/shadow.h"

#include <stdlib.h>
#include <string.h>

static uint32_t warp_count(const BlockOrder *order)
{
    return DIVIDE_UP(order->threads, WARP_SIZE);
}

#define FOR_WARPS(warp, order)                                                                     \
    for (__auto_type(warp) = &(order)->warps[0]; (warp) < (order)->warps + warp_count(order);      \
         (warp)++)

Tick order_advance(BlockOrder *order)
{
    return ++order->tick;
}

static void knowledge_join(Knowledge *into, const Knowledge *other)
{
    into->observed_at = MAX(into->observed_at, other->observed_at);
    vclock_join(&into->known, other->known);
    for (unsigned scope = 0; scope < SCOPE_COUNT; scope++) {
        vclock_join(&into->fenced[scope], other->fenced[scope]);
        vclock_join(&into->observed[scope], other->observed[scope]);
    }
}

static void knowledge_clear(Knowledge *knowledge)
{
    vclock_clear(&knowledge->known);
    for (unsigned scope = 0; scope < SCOPE_COUNT; scope++) {
        vclock_clear(&knowledge->fenced[scope]);
        vclock_clear(&knowledge->observed[scope]);
    }
}

/* Afterwards each cohort lies inside these lanes or outside them. */
static void separate(BlockOrder *order, WarpOrder *warp, Mask lanes)
{
    order->has_clocks = true;
    FOR_COHORTS (cohort, warp, lanes) {
        if (!(cohort->lanes & ~lanes))
            continue;
        Cohort *rest = &warp->cohorts[warp->cohort_count++];
        *rest = (Cohort){cohort->lanes & ~lanes, {0}};
        memcpy(rest->fenced_at, cohort->fenced_at, sizeof rest->fenced_at);
        knowledge_join(&rest->knowledge, &cohort->knowledge);
        cohort->lanes &= lanes;
    }
}

/* The knowledge includes all that the lanes had, their own fences too. */
static void unite(WarpOrder *warp, Mask lanes, const Knowledge *knowledge)
{
    unsigned kept = 0;

    FOR_COHORTS (cohort, warp, ALL_LANES) {
        if (cohort->lanes &= ~lanes)
            warp->cohorts[kept++] = *cohort;
        else
            knowledge_clear(&cohort->knowledge);
    }
    warp->cohorts[kept] = (Cohort){lanes};
    knowledge_join(&warp->cohorts[kept].knowledge, knowledge);
    warp->cohort_count = kept + 1;
}

static void add_floors(const BlockOrder *order, uint32_t warp, VectorClock **into)
{
    if (order->floor > 1)
        vclock_add_block(into, order->block, order->floor);
    if (order->warps[warp].floor > order->floor)
        vclock_add_lanes(into, order_warp_key(order, warp), ALL_LANES, order->warps[warp].floor);
}

void order_add_past(BlockOrder *order, uint32_t warp, Mask lanes, VectorClock **into)
{
    FOR_COHORTS (cohort, &order->warps[warp], lanes)
        vclock_join(into, cohort->knowledge.known);
    add_floors(order, warp, into);
    vclock_add_lanes(into, order_warp_key(order, warp), lanes, order_advance(order));
}

static void add_own_fence(const BlockOrder *order, uint32_t warp, const Cohort *cohort, Mask lanes,
                          unsigned scope, VectorClock **into)
{
    ThreadKey key = order_warp_key(order, warp);
    Tick fenced_at = cohort->fenced_at[scope];

    if (fenced_at && cohort->lanes & lanes & ~vclock_covers(*into, key, fenced_at - 1))
        vclock_add_lanes(into, key, cohort->lanes & lanes, fenced_at);
}

/* A barrier passes on fences and observations as well, so one thread can signal for the rest. */
static void pool_knowledge(const BlockOrder *order, uint32_t warp, Mask lanes, Knowledge *pool)
{
    FOR_COHORTS (cohort, &order->warps[warp], lanes) {
        knowledge_join(pool, &cohort->knowledge);
        for (unsigned scope = 0; scope < SCOPE_COUNT; scope++)
            add_own_fence(order, warp, cohort, lanes, scope, &pool->fenced[scope]);
    }
}

/* They stay so until the block has clocks. */
static void reset_cohorts(BlockOrder *order)
{
    uint32_t left = order->threads;

    FOR_WARPS (warp, order) {
        warp->lanes = lowest_lanes(left);
        warp->cohort_count = 1;
        warp->cohorts[0] = (Cohort){warp->lanes};
        left -= WARP_SIZE;
    }
}

BlockOrder *order_create(const Roles *roles, uint32_t threads)
{
    BlockOrder *order = malloc(sizeof *order + DIVIDE_UP(threads, WARP_SIZE) * sizeof(WarpOrder));

    if (!order)
        return NULL;
    *order = (BlockOrder){.roles = roles, .threads = threads, .peers = {order}};
    reset_cohorts(order);
    return order;
}

void order_begin_block(BlockOrder *order, uint64_t block)
{
    order->block = thread_key(block, 0);
    order->tick = order->floor = order->unsealed = 1;
    order->fenced_at = 0;
    order->seal = (Seal){0};
    FOR_WARPS (warp, order) {
        warp->floor = warp->accessed_at = 0;
        warp->joint = NULL;
    }
}

/* A fence, or a release, may cover some of the accesses since the last barrier and not others. */
static bool can_seal(const BlockOrder *order, bool ends)
{
    bool any_access = false, all_fenced = true;

    if (order->roles->reach != REACH_GRID || !order->unsealed)
        return false;
    FOR_WARPS (warp, order) {
        any_access |= warp->accessed_at >= order->unsealed;
        FOR_COHORTS (cohort, warp, warp->accessed_at >= order->unsealed ? ALL_LANES : 0)
            all_fenced &= cohort->fenced_at[IN_GRID] > warp->accessed_at;
    }
    return any_access && (ends || all_fenced || order->fenced_at <= order->unsealed);
}

void order_end_block(BlockOrder *order)
{
    size_t cursor = 0;

    if (can_seal(order, true))
        order->seal = (Seal){order->unsealed, order_advance(order)};
    vclock_clear(&order->cluster_barrier.arrived);
    vclock_clear(&order->cluster_barrier.completed);
    if (!order->has_clocks)
        return;
    FOR_WARPS (warp, order)
        FOR_COHORTS (cohort, warp, ALL_LANES)
            knowledge_clear(&cohort->knowledge);
    for (unsigned id = 0; id < BARRIER_COUNT; id++) {
        knowledge_clear(&order->barriers[id]);
        order->waiting[id] = 0;
    }
    for (Phases *mbarrier; (mbarrier = map_next(&order->mbarriers, &cursor));) {
        vclock_clear(&mbarrier->arrived);
        vclock_clear(&mbarrier->completed);
    }
    reset_cohorts(order);
    arena_release(&order->arena);
    order->mbarriers = (Map){0};
    order->counted_barriers = 0;
    order->has_clocks = false;
}

static void arrive(BlockOrder *order, const Sync *sync)
{
    const PtxInsn *in = sync->site->origin;
    Knowledge *pool = &order->barriers[sync->id];

    if (!barrier_is_counted(in))
        return;
    order->has_clocks = true;
    order->counted_barriers |= lane_bit(sync->id);
    pool_knowledge(order, sync->warp, sync->lanes, pool);
    order_add_past(order, sync->warp, sync->lanes, &pool->known);
    if (!insn_has(in, MOD_ARRIVE))
        order->waiting[sync->id] |= lane_bit(sync->warp);
}

/* Threads that have exited count as having arrived. */
static void join_block(BlockOrder *order)
{
    Knowledge pool = {0};

    order->floor = order_advance(order);
    if (can_seal(order, false))
        order->seal = (Seal){order->unsealed, order->floor};
    if (!order->unsealed || order->fenced_at > order->unsealed)
        order->unsealed = order->floor;
    if (!order->has_clocks)
        return;
    for (uint32_t warp = 0; warp < warp_count(order); warp++)
        pool_knowledge(order, warp, ALL_LANES, &pool);
    FOR_WARPS (warp, order)
        unite(warp, warp->lanes, &pool);
    knowledge_clear(&pool);
}

static void open_barrier(BlockOrder *order, const Sync *sync)
{
    Mask everyone = lowest_lanes(warp_count(order));
    Mask waiting = order->counted_barriers >> sync->id & 1 ? order->waiting[sync->id] : everyone;
    Knowledge *pool = &order->barriers[sync->id];

    if (waiting == everyone)
        join_block(order);
    else
        FOR_ACTIVE (i, waiting)
            FOR_COHORTS (cohort, &order->warps[i], ALL_LANES)
                knowledge_join(&cohort->knowledge, pool);
    if (order->counted_barriers >> sync->id & 1)
        knowledge_clear(pool);
    order->waiting[sync->id] = 0;
    order->counted_barriers &= ~lane_bit(sync->id);
}

/* The party is the lanes that the mask names, those that have exited among them. */
static void join_warp(BlockOrder *order, uint32_t index, Mask party)
{
    WarpOrder *warp = &order->warps[index];
    const Cohort *first = warp->cohorts;
    Knowledge pool = {0};

    if (party == warp->lanes) {
        warp->floor = order_advance(order);
        if (warp->cohort_count == 1 && !first->fenced_at[IN_BLOCK])
            return;
    } else {
        order->has_clocks = true;
        vclock_add_lanes(&pool.known, order_warp_key(order, index), party, order_advance(order));
    }
    pool_knowledge(order, index, party, &pool);
    unite(warp, party, &pool);
    knowledge_clear(&pool);
}

static void acquire_observed(Knowledge *knowledge, unsigned widest)
{
    for (unsigned scope = 0; scope <= widest; scope++) {
        vclock_join(&knowledge->known, knowledge->observed[scope]);
        vclock_clear(&knowledge->observed[scope]);
    }
}

static void fence(BlockOrder *order, const Sync *sync, Role role)
{
    WarpOrder *warp = &order->warps[sync->warp];
    unsigned widest = widest_scope(role);
    Tick now = order_advance(order);

    if (role.releases && widest > IN_BLOCK)
        order->fenced_at = now;
    separate(order, warp, sync->lanes);
    FOR_COHORTS (cohort, warp, sync->lanes) {
        Knowledge *knowledge = &cohort->knowledge;
        if (role.acquires)
            acquire_observed(knowledge, widest);
        if (!role.releases)
            continue;
        vclock_assign(&knowledge->fenced[widest], knowledge->known);
        add_floors(order, sync->warp, &knowledge->fenced[widest]);
        for (unsigned scope = 0; scope <= widest; scope++) {
            vclock_assign(&knowledge->fenced[scope], knowledge->fenced[widest]);
            cohort->fenced_at[scope] = now;
        }
    }
}

void order_release(BlockOrder *order, uint32_t warp, Mask lanes, Role write, unsigned scope,
                   VectorClock **flag)
{
    bool releases = write.releases;

    if (releases)
        order_add_past(order, warp, lanes, flag);
    FOR_COHORTS (cohort, &order->warps[warp], lanes) {
        releases |= cohort->knowledge.fenced[scope] || cohort->fenced_at[scope];
        vclock_join(flag, cohort->knowledge.fenced[scope]);
        add_own_fence(order, warp, cohort, lanes, scope, flag);
    }
    if (releases && scope > IN_BLOCK)
        order->unsealed = 0;
}

void order_observe(BlockOrder *order, uint32_t index, Mask lanes, Role read, unsigned scope,
                   VectorClock *flag)
{
    WarpOrder *warp = &order->warps[index];

    if (!flag)
        return;
    separate(order, warp, lanes);
    FOR_COHORTS (cohort, warp, lanes) {
        Knowledge *knowledge = &cohort->knowledge;
        uint64_t before = vclock_identity(knowledge->observed[scope]);
        vclock_join(read.acquires ? &knowledge->known : &knowledge->observed[scope], flag);
        if (vclock_identity(knowledge->observed[scope]) != before)
            knowledge->observed_at = order_advance(order);
    }
}

static Phases *mbarrier_at(BlockOrder *order, uint32_t offset)
{
    Phases *mbarrier =
        map_obtain(&order->arena, &order->mbarriers, KEY_OF(offset), sizeof *mbarrier, NULL);

    order->has_clocks = true;
    if (!mbarrier)
        checkers_lack_memory();
    return mbarrier;
}

void order_learn(BlockOrder *order, uint32_t index, Mask lanes, ThreadKey key, Mask of, Tick before)
{
    separate(order, &order->warps[index], lanes);
    FOR_COHORTS (cohort, &order->warps[index], lanes)
        vclock_add_lanes(&cohort->knowledge.known, key, of, before);
}

void order_add_to_phase(BlockOrder *owner, uint32_t offset, ThreadKey key, Mask of, Tick before)
{
    Phases *mbarrier = mbarrier_at(owner, offset);

    if (mbarrier)
        vclock_add_lanes(&mbarrier->arrived, key, of, before);
}

void order_fence_past(BlockOrder *order, const Sync *sync, ClockChannel from, ClockChannel to)
{
    separate(order, &order->warps[sync->warp], sync->lanes);
    FOR_COHORTS (cohort, &order->warps[sync->warp], sync->lanes) {
        VectorClock *past = NULL;
        order_add_past(order, sync->warp, cohort->lanes, &past);
        vclock_join_moved(&cohort->knowledge.known, past, from, to);
        vclock_clear(&past);
    }
}

VectorClock *order_all_known(const BlockOrder *order)
{
    VectorClock *known = NULL;

    FOR_WARPS (warp, order) {
        FOR_COHORTS (cohort, warp, ALL_LANES) {
            vclock_join(&known, cohort->knowledge.known);
            for (unsigned scope = 0; scope < SCOPE_COUNT; scope++)
                vclock_join(&known, cohort->knowledge.observed[scope]);
        }
    }
    return known;
}

/* One that is relaxed, or of the block's scope, releases no write. It still shows that the lanes
 * have got so far, and passes on what fences and waits have settled. */
static void arrive_across_cluster(BlockOrder *order, const Sync *sync, Role role, Phases *barrier)
{
    VectorClock *past = NULL;

    role.releases &= role.spans_cluster;
    order_release(order, sync->warp, sync->lanes, role, IN_CLUSTER, &barrier->arrived);
    if (role.releases)
        return;
    order->unsealed = 0;
    order_add_past(order, sync->warp, sync->lanes, &past);
    vclock_join_upper_channels(&barrier->arrived, past);
    vclock_join_moved(&barrier->arrived, past, CHANNEL_PLAIN, CHANNEL_PERFORMED);
    vclock_clear(&past);
}

static void use_phases(BlockOrder *order, const Sync *sync, Phases *barrier)
{
    if (!barrier)
        return;
    if (sync->kind == SYNC_MBARRIER_COMPLETE || sync->kind == SYNC_CLUSTER_COMPLETE) {
        vclock_assign(&barrier->completed, barrier->arrived);
        return;
    }
    Role role = order->roles->of[sync->site->index];
    if (sync->kind == SYNC_MBARRIER_PASS || sync->kind == SYNC_CLUSTER_PASS)
        order_observe(order, sync->warp, sync->lanes, role, IN_BLOCK, barrier->completed);
    else if (sync->kind == SYNC_CLUSTER_ARRIVE || sync->owner != order->rank)
        arrive_across_cluster(order, sync, role, barrier);
    else
        order_release(order, sync->warp, sync->lanes, role, IN_BLOCK, &barrier->arrived);
}

void order_land_in_phase(BlockOrder *order, const Sync *pass)
{
    Phases *mbarrier = mbarrier_at(order, pass->id);

    if (!mbarrier)
        return;
    vclock_add_lanes(&mbarrier->completed, order_warp_key(order, pass->warp),
                     lane_bit(first_lane(pass->lanes)), order_advance(order));
    vclock_join(&mbarrier->arrived, mbarrier->completed);
}

void order_join_warp(BlockOrder *order, uint32_t warp)
{
    join_warp(order, warp, order->warps[warp].lanes);
}

void order_sync(BlockOrder *order, const Sync *sync)
{
    WarpOrder *warp = &order->warps[sync->warp];

    switch (sync->kind) {
    case SYNC_ARRIVE:
        arrive(order, sync);
        break;
    case SYNC_RELEASE:
        open_barrier(order, sync);
        break;
    case SYNC_COLLECTIVE:
        if (!order->roles->of[sync->site->index].joins_warp)
            break;
        warp->joint = sync->site;
        join_warp(order, sync->warp, (sync->lanes | sync->id) & warp->lanes);
        break;
    case SYNC_FENCE:
        if (insn_has(sync->site->origin, MOD_MBARRIER_INIT))
            order_fence_past(order, sync, CHANNEL_PLAIN, CHANNEL_INIT_FENCED);
        else
            fence(order, sync, order->roles->of[sync->site->index]);
        break;
    case SYNC_MBARRIER_ARRIVE:
    case SYNC_MBARRIER_COMPLETE:
    case SYNC_MBARRIER_PASS:
        use_phases(order, sync, mbarrier_at(order->peers[sync->owner], sync->id));
        break;
    case SYNC_CLUSTER_ARRIVE:
    case SYNC_CLUSTER_COMPLETE:
    case SYNC_CLUSTER_PASS:
        use_phases(order, sync, &order->peers[0]->cluster_barrier);
        break;
    default:
        break;
    }
}
