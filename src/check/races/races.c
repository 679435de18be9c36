/* Races between the threads of one launch, in shared and global memory. */
#include "check/races/races.h"

#include "check/checkers.h"
#include "check/common/shadow.h"
#include "check/common/stores.h"

#include <stdlib.h>

/* This much of a launch runs on one thread. Races between blocks nearly always show there, and then
 * the rest does too, so that a racy program computes the same on every run. */
enum { LEADING_BLOCKS = 4, LEADING_WARPS = 128 };

typedef struct {
    bool is_read;
    Stray store;
} Untargeted;

static void end_launch(void *state)
{
    RaceLaunch *launch = state;

    if (launch->async)
        async_end_launch(launch->async);
    report_races(launch);
    shadows_give_back(launch->shadows);
    shadow_free(launch->blocks);
    arena_release(&launch->arena);
    free(launch);
}

/* Where nothing orders threads through memory, races in shared memory depend on no other access.
 * They then have an observer of their own, which can be spared the episodes that repeat. */
static bool has_shared_apart(const LaunchInfo *info, const Roles *roles)
{
    return info->shared_bytes && roles->reach <= REACH_WARP && !roles->releases &&
           !roles->has_async && info->cluster_size == 1 && !info->kernel->needs_lockstep;
}

static RaceLaunch *create_launch(const LaunchInfo *info, const Roles *roles, unsigned spaces)
{
    RaceLaunch *launch = calloc(1, sizeof *launch + roles->memory_count);

    if (!launch)
        return NULL;
    launch->info = info;
    launch->roles = roles;
    launch->spaces = spaces;
    launch->layout = cell_layout(volume(info->grid), roles->memory_count);
    launch->sequels = (_Atomic uint8_t *)(launch + 1);
    launch->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return launch;
}

static void *begin_shared_launch(const LaunchInfo *info)
{
    const Roles *roles = kernel_roles(info->kernel);

    if (!roles || !has_shared_apart(info, roles))
        return roles ? declined_launch(info) : NULL;
    return create_launch(info, roles, 1 << SPACE_SHARED);
}

static void *begin_launch(const LaunchInfo *info)
{
    const Roles *roles = kernel_roles(info->kernel);
    bool has_shared = roles && info->shared_bytes && !has_shared_apart(info, roles);
    RaceLaunch *launch =
        roles ? create_launch(info, roles, 1 << SPACE_GLOBAL | has_shared << SPACE_SHARED) : NULL;

    if (!launch)
        return NULL;
    if (roles->signals || roles->reach == REACH_GRID)
        launch->blocks = shadow_allocate(volume(info->grid) * sizeof(BlockStatus));
    launch->shares_memory = info->cluster_size > 1 && info->kernel->reaches_peers;
    find_targets(info, TARGETS_OF_STORES, &launch->targets);
    if ((info->origin.nesting && !(launch->party = nested_begin_launch(info))) ||
        (async_is_needed(info, roles) && !(launch->async = async_begin_launch(info, roles)))) {
        end_launch(launch);
        return NULL;
    }
    return launch;
}

static void narrow_interests(void *state, Interests *interests)
{
    const RaceLaunch *launch = state;

    interests->spaces = launch->spaces;
    interests->judges_episodes = launch->spaces == 1 << SPACE_SHARED;
    interests->syncs &= ~(1U << SYNC_EXIT);
    interests->needs_interpreter = launch->party && launch->info->kernel->calls_runtime;
    if (launch->async)
        return;
    if (launch->roles->reach < REACH_BLOCK)
        interests->syncs &= ~(1U << SYNC_ARRIVE);
    if (launch->roles->reach < REACH_WARP)
        interests->syncs &= ~(1U << SYNC_COLLECTIVE);
    if (!(launch->spaces & 1 << SPACE_SHARED))
        interests->syncs &= ~(1U << SYNC_COPIES_COMMIT | 1U << SYNC_COPIES_WAIT);
}

/* A block that waits for later ones, as at a grid's barrier, has done all that it can. */
static bool may_spread(void *state)
{
    RaceLaunch *launch = state;
    uint64_t behind = launch->blocks_begun ? launch->blocks_begun - 1 : 0;

    if (launch->blocks_race || behind < LEADING_BLOCKS ||
        behind * launch->info->warp_count < LEADING_WARPS)
        return false;
    return launch->has_spread = true;
}

static void close_slot(void *state, void *slot_state)
{
    RaceSlot *slot = slot_state;

    merge_races(&slot->launch->races, &slot->races);
    release_additions(&slot->global);
    pool_release(&slot->global.pool);
    shared_destroy(slot->shared);
    if (slot->async)
        async_close_slot(slot->async);
    free(slot->order);
    free(slot);
}

static void *open_slot(void *state)
{
    RaceLaunch *launch = state;
    RaceSlot *slot = calloc(1, sizeof *slot);
    uint32_t shared_bytes = launch->spaces & 1 << SPACE_SHARED ? launch->info->shared_bytes : 0;

    if (!slot)
        return NULL;
    slot->launch = launch;
    slot->peers[0] = slot;
    slot->is_lockstep = launch->info->kernel->needs_lockstep;
    slot->order = order_create(launch->roles, (uint32_t)volume(launch->info->block));
    if (slot->order && (!shared_bytes || (slot->shared = shared_create(shared_bytes))) &&
        (!launch->async || (slot->async = async_open_slot(launch->async, slot->order))))
        return slot;
    close_slot(launch, slot);
    return NULL;
}

static void join_cluster(void *state, void *const *peers, unsigned own_rank)
{
    RaceSlot *slot = state;

    slot->order->rank = own_rank;
    for (unsigned rank = 0; rank < slot->launch->info->cluster_size; rank++) {
        RaceSlot *peer = slot->peers[rank] = peers[rank];
        slot->order->peers[rank] = peer->order;
        if (slot->async)
            async_meet_peer(slot->async, peer->async, rank);
    }
}

static void begin_block(void *state, uint64_t block)
{
    RaceSlot *slot = state;

    if (slot->launch->spaces & 1 << SPACE_GLOBAL && !slot->launch->has_spread)
        slot->launch->blocks_begun++;
    order_begin_block(slot->order, block);
    if (slot->shared)
        shared_begin(slot);
    if (slot->async)
        async_begin_block(slot->async);
}

static BlockStatus *publish_seal(RaceSlot *slot)
{
    BlockStatus *status = &slot->launch->blocks[key_block(slot->order->block)];

    if (status->sealed_to != slot->order->seal.to) {
        status->sealed_from = slot->order->seal.from;
        status->sealed_to = slot->order->seal.to;
    }
    return status;
}

static void end_block(void *state)
{
    RaceSlot *slot = state;

    if (slot->async)
        async_end_block(slot->async);
    order_end_block(slot->order);
    if (slot->launch->blocks)
        publish_seal(slot)->has_ended = true;
    if (slot->shared)
        shared_forget(slot, true);
    if (slot->narrow_flags[IN_BLOCK].count || slot->narrow_flags[IN_CLUSTER].count)
        forget_narrow_flags(slot);
}

static void on_sync(void *state, const Sync *sync)
{
    RaceSlot *slot = state;
    Tick floor = slot->order->floor;

    if (slot->shared && sync->kind >= SYNC_COPIES_COMMIT)
        shared_sync(slot, sync);
    if (UNLIKELY(slot->async))
        async_sync(slot->async, sync);
    if (UNLIKELY(sync->kind == SYNC_LAUNCH) && slot->launch->party)
        order_add_past(slot->order, sync->warp, sync->lanes, sync->past);
    order_sync(slot->order, sync);
    if (slot->order->floor == floor)
        return;
    if (slot->shared && !slot->launch->shares_memory)
        shared_forget(slot, false);
    if (slot->launch->blocks)
        publish_seal(slot);
}

/* For an allocation that is no target, whose reads go unrecorded. A store to one is a surprise. */
static void note_untargeted(const Touch *touch)
{
    RaceLaunch *launch = touch->slot->launch;
    const Access *access = touch->access;
    bool reads = access->kind == ACCESS_LOAD;

    pthread_mutex_lock(&launch->lock);
    Untargeted *uses = map_obtain(&launch->arena, &launch->untargeted,
                                  KEY_OF(access->allocation->serial), sizeof *uses, NULL);
    if (!uses)
        checkers_lack_memory();
    else if (reads)
        uses->is_read = true;
    else if (!uses->store.site)
        uses->store = (Stray){access->site, touch->record.warp + first_lane(access->active)};
    if (uses && uses->is_read && uses->store.site && !launch->stray.site)
        launch->stray = uses->store;
    pthread_mutex_unlock(&launch->lock);
}

static Shadow *global_shadow(const Touch *touch)
{
    RaceLaunch *launch = touch->slot->launch;
    const Access *access = touch->access;
    Allocation *allocation = access->allocation;
    RecentShadow *recent = &touch->slot->recent[allocation->serial % COUNT_OF(touch->slot->recent)];
    bool reads = access->kind == ACCESS_LOAD;

    if (LIKELY(recent->serial == allocation->serial &&
               (recent->shadow ? recent->is_target || !reads : reads)))
        return recent->shadow;
    *recent = (RecentShadow){allocation->serial};
    if (!is_checked(KIND_GLOBAL_RACE) && !is_checked(KIND_ALIASING))
        return NULL;
    if (!(recent->is_target = is_target(&launch->targets, allocation))) {
        note_untargeted(touch);
        if (reads)
            return NULL;
    }
    return recent->shadow = shadow_borrow(allocation, launch->info->serial, &launch->shadows);
}

static Wishes check_access(RaceSlot *slot, const Access *access)
{
    WarpOrder *warp = &slot->order->warps[access->warp];
    bool is_shared = access->space == SPACE_SHARED;
    Ranges ranges;
    Touch touch;

    /* What a warp does as one, such as storing a matrix, is before the next step of all its lanes.
     */
    begin_touch(&touch, &ranges, slot, access, slot->order->tick - (warp->joint == access->site));
    if (UNLIKELY(slot->async))
        async_access(slot->async, access, touch.record.tick);
    if (UNLIKELY(slot->launch->party) && !is_shared)
        nested_access(slot->launch->party, access, touch.record.warp, touch.record.tick);
    if (UNLIKELY(access->async))
        return WISH_NOTHING;
    if (!is_shared && !(touch.shadow = global_shadow(&touch)))
        return slot->async || slot->is_lockstep || slot->launch->party ? WISH_NOTHING
                                                                       : WISH_NO_MORE;
    bool locks =
        !is_shared && atomic_load_explicit(&slot->launch->has_spread, memory_order_relaxed);
    if (!is_shared && !access->is_range && !is_strong(touch.record.strength))
        split_into_ranges(access, &ranges);
    if (!is_shared && is_scattered(access))
        lines_prefetch(touch.shadow, access);
    if (!is_shared && touch.shadow->has_saturated)
        skip_saturated(&touch);
    if (!touch.lanes)
        return WISH_NOTHING;
    if (locks)
        lines_lock(&slot->held, touch.shadow, access, &ranges, touch.lanes);
    if (touch.role.writes_back && access->stored)
        touch.unchanged = lanes_unchanged(access);
    if (is_shared) {
        shared_access(&touch);
        return WISH_NOTHING;
    }
    if (is_scattered(access))
        cells_prefetch(&touch);
    warp->accessed_at = touch.record.tick;
    touch_shadow(&touch);
    /* Others compare their values, and take their clocks, on the strength of these records. */
    if (locks && (access->kind != ACCESS_LOAD || is_strong(touch.record.strength)))
        return WISH_END;
    lines_unlock(&slot->held);
    return WISH_NOTHING;
}

__attribute__((noinline)) static Wishes check_lockstep_access(RaceSlot *slot, const Access *access)
{
    Access narrowed = *access;

    narrowed.active = lockstep_threads(slot, access);
    narrowed.contiguous &= narrowed.active & 1;
    return narrowed.active ? check_access(slot, &narrowed) : WISH_NOTHING;
}

static Wishes on_access(void *state, const Access *access)
{
    RaceSlot *slot = state;

    if (access->space == SPACE_GLOBAL &&
        UNLIKELY(slot->launch->roles->idle_warps[access->site->index] >> access->warp & 1))
        return WISH_NOTHING;
    return UNLIKELY(slot->is_lockstep) ? check_lockstep_access(slot, access)
                                       : check_access(slot, access);
}

static void end_access(void *state)
{
    lines_unlock(&((RaceSlot *)state)->held);
}

static Review review(void *state)
{
    RaceSlot *slot = state;
    bool was_eventful = slot->is_eventful;

    slot->is_eventful = false;
    return (was_eventful ? REVIEW_EVENTFUL : 0) |
           (shared_has_copies(slot->shared) ? REVIEW_UNFINISHED : 0);
}

static const Observer shared_events = {
    .name = "shared races",
    .begin_launch = begin_shared_launch,
    .open_slot = open_slot,
    .narrow_interests = narrow_interests,
    .begin_block = begin_block,
    .access = on_access,
    .sync = on_sync,
    .end_block = end_block,
    .review = review,
    .close_slot = close_slot,
    .end_launch = end_launch,
};

static const Observer kernel_events = {
    .name = "races",
    .begin_launch = begin_launch,
    .open_slot = open_slot,
    .narrow_interests = narrow_interests,
    .join_cluster = join_cluster,
    .may_spread = may_spread,
    .begin_block = begin_block,
    .access = on_access,
    .end_access = end_access,
    .sync = on_sync,
    .end_block = end_block,
    .close_slot = close_slot,
    .end_launch = end_launch,
};

static const HostObserver host_events = {.operands_overlap = report_overlap,
                                         .transferring = nested_transfer,
                                         .family_ended = nested_end_family,
                                         .will_free = shadows_release};

const Checker race_checker = {&shared_events, &host_events, &kernel_events};
