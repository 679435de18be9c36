/* Races between the threads of one launch, in shared and global memory. */
#include "check/races/races.h"

#include "check/checkers.h"
#include "check/common/shadow.h"

#include <stdlib.h>

enum {
    /* This much of a launch runs on one thread. Races between blocks nearly always show there, and
     * then the rest does too, which makes the findings the same on every run. */
    LEADING_BLOCKS = 4,
    LEADING_WARPS = 128,
    MOST_DEFERRED_READS = 2048,
    SMALLEST_CHECKED_HEAP_BLOCK = 256,
};

/* An access to shared memory whose cells are to be marked later. */
typedef struct {
    const Site *site;
    uint32_t warp, bytes, tick;
    Mask active;
    bool contiguous;
    uint32_t offsets[WARP_SIZE];
} Deferred;

typedef struct {
    Deferred store;
    uint32_t groups[WARP_SIZE];
} Copy;

typedef struct {
    Copy *items;
    size_t count, capacity;
    uint32_t committed[WARP_SIZE];
} Copies;

typedef struct {
    RaceLaunch *launch;
    uint64_t block;
    BlockOrder *order;
    Cells shared, *recent[16];
    /* Until there is a store after a barrier, reads cannot race. Mostly there never is one. */
    uint32_t stored_since;
    Deferred *reads;
    size_t read_count, read_capacity;
    size_t copies_in_flight;
    Copies copies[MAX_BLOCK_WARPS];
    Occurrences races;
} RaceSlot;

static void end_launch(void *state)
{
    RaceLaunch *launch = state;

    occurrences_report(&launch->races, report_race, launch);
    cells_end_launch(&launch->cells);
    grid_order_close(&launch->order);
    free((void *)launch->peeks);
    free(launch);
}

static void *begin_launch(const LaunchInfo *info)
{
    const Roles *roles = kernel_roles(info->kernel);
    RaceLaunch *launch = roles ? malloc(sizeof *launch) : NULL;
    uint32_t ids = MIN(volume(info->grid), BLOCK_IDS - 1);

    if (!launch)
        return NULL;
    *launch = (RaceLaunch){.info = info,
                           .roles = roles,
                           .tick_shift = 33 - __builtin_clz(roles->memory_count | 1),
                           .cells = {PTHREAD_MUTEX_INITIALIZER, ids},
                           .peeks = calloc(roles->memory_count + 1, sizeof *launch->peeks)};
    if (launch->peeks && (!roles->fences_grid || grid_order_open(&launch->order, ids)))
        return launch;
    end_launch(launch);
    return NULL;
}

static bool may_spread(void *state)
{
    RaceLaunch *launch = state;

    if (launch->roles->fences_grid || launch->blocks_race ||
        launch->blocks_ended < LEADING_BLOCKS ||
        launch->blocks_ended * launch->info->warp_count < LEADING_WARPS)
        return false;
    return launch->has_spread = true;
}

static void close_slot(void *state, void *slot_state)
{
    RaceSlot *slot = slot_state;

    occurrences_merge(&slot->launch->races, &slot->races);
    for (int i = 0; i < MAX_BLOCK_WARPS; i++)
        free(slot->copies[i].items);
    free(slot->shared.planes[0]);
    free(slot->reads);
    free(slot->order);
    free(slot);
}

static size_t order_bytes(const RaceLaunch *launch)
{
    return sizeof(BlockOrder) + launch->info->warp_count * sizeof(WarpOrder);
}

static void start_clock(RaceSlot *slot)
{
    RaceLaunch *launch = slot->launch;
    BlockOrder *order = slot->order;

    order->grid = &launch->order;
    order->roles = launch->roles;
    order->threads = (uint32_t)volume(launch->info->block);
    order->last_tick = (UINT32_MAX >> launch->tick_shift) - 1;
}

static void *open_slot(void *state)
{
    RaceLaunch *launch = state;
    RaceSlot *slot = calloc(1, sizeof *slot);

    if (!slot)
        return NULL;
    slot->launch = launch;
    slot->order = calloc(1, order_bytes(launch));
    if (!slot->order ||
        !cells_for_shared(&slot->shared, launch->info->shared_bytes, launch->roles->shared_shift)) {
        close_slot(launch, slot);
        return NULL;
    }
    start_clock(slot);
    return slot;
}

static void begin_block(void *state, uint64_t block)
{
    RaceSlot *slot = state;

    if (slot->order->tick > slot->order->last_tick / 16 || slot->copies_in_flight) {
        memset(slot->order, 0, order_bytes(slot->launch));
        start_clock(slot);
        cells_clear_shared(&slot->shared);
        for (int i = 0; i < MAX_BLOCK_WARPS; i++)
            slot->copies[i].count = 0;
    }
    slot->block = block;
    slot->stored_since = 0;
    slot->read_count = slot->copies_in_flight = 0;
    order_begin_block(slot->order, block % slot->launch->cells.id_count);
}

static void end_block(void *state)
{
    RaceLaunch *launch = ((RaceSlot *)state)->launch;

    if (!launch->has_spread)
        launch->blocks_ended++;
}

static Touch touch_of(RaceSlot *slot, const Access *access, Cells *cells, uint32_t tick)
{
    return (Touch){slot->launch,
                   slot->order,
                   &slot->races,
                   slot->block,
                   access,
                   cells,
                   slot->launch->roles->of[access->site->index],
                   tick};
}

VECTORISED static void defer(Deferred *deferred, const Access *access, uint32_t tick)
{
    deferred->site = access->site;
    deferred->warp = access->warp;
    deferred->bytes = access->bytes;
    deferred->tick = tick;
    deferred->active = access->active;
    deferred->contiguous = access->contiguous;
    FOR_LANES (l)
        deferred->offsets[l] = access->offsets[l];
}

static void mark_deferred(RaceSlot *slot, const Deferred *deferred, Mask lanes, Plane plane)
{
    Access access = {.site = deferred->site,
                     .warp = deferred->warp,
                     .space = SPACE_SHARED,
                     .bytes = deferred->bytes,
                     .active = lanes,
                     .contiguous = deferred->contiguous};
    Touch touch = touch_of(slot, &access, &slot->shared, deferred->tick);

    memcpy(access.offsets, deferred->offsets, sizeof access.offsets);
    mark_cells(&touch, plane);
}

static void mark_deferred_reads(RaceSlot *slot)
{
    for (size_t i = 0; i < slot->read_count; i++)
        mark_deferred(slot, &slot->reads[i], slot->reads[i].active, PLANE_READ);
    slot->read_count = 0;
}

static bool make_room(void *items, size_t count, size_t *capacity, size_t size)
{
    void *larger = count < *capacity ? NULL : realloc(*(void **)items, (2 * count + 8) * size);

    if (larger) {
        *(void **)items = larger;
        *capacity = 2 * count + 8;
    }
    return count < *capacity;
}

static bool defer_read(RaceSlot *slot, const Access *access, uint32_t tick)
{
    if (slot->stored_since == slot->order->floor || slot->copies_in_flight ||
        slot->read_count == MOST_DEFERRED_READS ||
        !make_room((void *)&slot->reads, slot->read_count, &slot->read_capacity, sizeof(Deferred)))
        return false;
    defer(&slot->reads[slot->read_count++], access, tick);
    return true;
}

static bool start_copy(RaceSlot *slot, const Access *access)
{
    Copies *copies = &slot->copies[access->warp];

    if (!make_room((void *)&copies->items, copies->count, &copies->capacity, sizeof(Copy)))
        return false;
    Copy *copy = &copies->items[copies->count++];
    defer(&copy->store, access, 0);
    memcpy(copy->groups, copies->committed, sizeof copy->groups);
    slot->copies_in_flight++;
    return true;
}

/* A copy becomes an ordinary store, by the thread that waited, when that thread knows it has
 * landed. */
static void land_copies(RaceSlot *slot, const Sync *sync)
{
    Copies *copies = &slot->copies[sync->warp];
    size_t kept = 0;

    for (Copy *copy = copies->items; copy && copy < copies->items + copies->count; copy++) {
        Mask landed = copy->store.active & sync->lanes;
        FOR_ACTIVE (l, sync->kind == SYNC_COPIES_WAIT ? landed : 0)
            if (copies->committed[l] - copy->groups[l] <= sync->id)
                landed &= ~lane_bit(l);
        copy->store.tick = slot->order->tick;
        if (landed) {
            mark_deferred(slot, &copy->store, landed, PLANE_WRITE);
            slot->stored_since = slot->order->floor;
        }
        if (copy->store.active &= ~landed)
            copies->items[kept++] = *copy;
    }
    slot->copies_in_flight -= copies->count - kept;
    copies->count = kept;
}

static void on_sync(void *state, const Sync *sync)
{
    RaceSlot *slot = state;
    uint32_t floor = slot->order->floor;

    if (sync->kind == SYNC_COPIES_COMMIT)
        FOR_ACTIVE (l, sync->lanes)
            slot->copies[sync->warp].committed[l]++;
    if (sync->kind == SYNC_COPIES_WAIT || sync->kind == SYNC_COPIES_ARRIVE)
        land_copies(slot, sync);
    order_sync(slot->order, sync);
    if (slot->order->floor != floor)
        slot->read_count = 0;
}

/* A load may be smaller than a cell, since every store covers whole ones. */
static Cells *global_cells(RaceSlot *slot, const Access *access)
{
    Allocation *allocation = access->allocation;
    Cells **recent = &slot->recent[allocation->serial % COUNT_OF(slot->recent)];
    unsigned shift = __builtin_ctz(access->bytes);

    if (*recent && (*recent)->serial == allocation->serial && !(*recent)->stale &&
        (access->kind == ACCESS_LOAD || (*recent)->shift <= shift))
        return *recent;
    if (!is_checked(KIND_GLOBAL_RACE) || allocation->kind == MEMORY_CONSTANT ||
        (allocation->kind == MEMORY_HEAP && allocation->size < SMALLEST_CHECKED_HEAP_BLOCK) ||
        allocation->address % access->bytes)
        return NULL;
    return *recent = cells_of(&slot->launch->cells, allocation, shift, access->kind != ACCESS_LOAD);
}

static bool on_access(void *state, const Access *access)
{
    RaceSlot *slot = state;
    BlockOrder *order = slot->order;
    Role role = order->roles->of[access->site->index];
    bool shared = access->space == SPACE_SHARED, strong = is_strong_in(role, access->space);
    /* What a warp does as one, such as storing a matrix, is ordered for all its lanes. */
    uint32_t tick = order->tick - (order->warps[access->warp].collective == access->site);

    if (shared && access->kind == ACCESS_LOAD && !strong && defer_read(slot, access, tick))
        return false;
    if (role.is_ignored)
        return false;
    if (strong && access->kind != ACCESS_STORE)
        order_acquire(order, access);
    Touch touch = touch_of(slot, access, shared ? &slot->shared : global_cells(slot, access), tick);
    if (shared && access->kind != ACCESS_LOAD) {
        mark_deferred_reads(slot);
        slot->stored_since = order->floor;
        touch.in_flight = role.is_async && start_copy(slot, access);
    }
    if (touch.cells)
        touch_cells(&touch);
    if (strong && access->kind != ACCESS_LOAD)
        order_release(order, access);
    /* The lanes of one atomic take turns, so each may have read what another wrote. */
    if (access->kind == ACCESS_ATOMIC && count_lanes(access->active) > 1)
        order_acquire(order, access);
    return false;
}

static const Observer kernel_events = {
    .name = "races",
    .spaces = 1 << SPACE_GLOBAL | 1 << SPACE_SHARED,
    .begin_launch = begin_launch,
    .open_slot = open_slot,
    .may_spread = may_spread,
    .begin_block = begin_block,
    .access = on_access,
    .sync = on_sync,
    .end_block = end_block,
    .close_slot = close_slot,
    .end_launch = end_launch,
};

static const HostObserver host_events = {.will_free = cells_release};

const Checker race_checker = {&kernel_events, &host_events};
