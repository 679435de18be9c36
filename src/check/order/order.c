#include "check/order/order.h"

#include "check/common/shadow.h"

#include <stdlib.h>

enum { GRID_SIGNALS = 16381, LONGEST_SEARCH = 64 };

/* A fence published its warp's accesses before `tick`, and the whole block's before `floor`. */
typedef struct {
    uint32_t number, warp, tick, floor;
} Publication;

struct Publications {
    size_t count, capacity;
    Publication items[];
};

bool grid_order_open(GridOrder *grid, uint32_t block_count)
{
    grid->block_count = block_count;
    grid->signals = calloc(GRID_SIGNALS, sizeof *grid->signals);
    grid->blocks = (Publications **)calloc(block_count, sizeof(Publications *));
    return grid->signals && grid->blocks;
}

void grid_order_close(GridOrder *grid)
{
    for (uint32_t i = 0; grid->blocks && i < grid->block_count; i++)
        free(grid->blocks[i]);
    free((void *)grid->blocks);
    free(grid->signals);
}

/* A block that outlasts the clock has its later accesses taken as ordered. */
static uint32_t advance(BlockOrder *order)
{
    if (order->tick < order->last_tick)
        return ++order->tick;
    return order->floor = order->last_tick + 1;
}

VECTORISED static void join(Knowledge *knowledge, const Knowledge *other)
{
    for (int i = 0; i < MAX_BLOCK_WARPS; i++)
        knowledge->ticks[i] = MAX(knowledge->ticks[i], other->ticks[i]);
    knowledge->fence_epoch = MAX(knowledge->fence_epoch, other->fence_epoch);
}

static uint32_t warp_count(const BlockOrder *order)
{
    return DIVIDE_UP(order->threads, WARP_SIZE);
}

/* Ticks left by an earlier block are below the floor, so only fence epochs need to be forgotten. */
void order_begin_block(BlockOrder *order, uint32_t block)
{
    order->block = block;
    order->floor = advance(order);
    order->has_signalled = false;
    order->counted_barriers = 0;
    for (uint32_t i = 0; i < warp_count(order); i++) {
        WarpOrder *warp = &order->warps[i];
        warp->alive = ALL_LANES >> (WARP_SIZE - MIN(order->threads - i * WARP_SIZE, WARP_SIZE));
        warp->has_fenced = false;
        warp->collective = NULL;
        warp->known.fence_epoch = 0;
    }
    for (int i = 0; order->roles->fences_grid && i < ORDER_SIGNALS; i++)
        order->signals[i].fence_epoch = order->phases[i].fence_epoch =
            order->barriers[i % ORDER_BARRIERS].fence_epoch = 0;
}

static void offer(BlockOrder *order, uint32_t warp, Knowledge *to)
{
    join(to, &order->warps[warp].known);
    to->ticks[warp] = advance(order);
}

static void publish(BlockOrder *order, uint32_t warp)
{
    Publications *list = order->grid->blocks[order->block];
    Knowledge *fenced = &order->warps[warp].fenced;
    uint32_t floor = order->floor;

    if (!list || list->count == list->capacity) {
        size_t count = list ? list->count : 0, capacity = 2 * count + 2;
        Publications *longer = realloc(list, sizeof *list + capacity * sizeof(Publication));
        if (!longer)
            return;
        list = longer;
        *list = (Publications){count, capacity};
        order->grid->blocks[order->block] = list;
    }
    for (uint32_t other = 0; other < warp_count(order); other++)
        floor = other == warp ? floor : MAX(floor, fenced->ticks[other]);
    fenced->fence_epoch = ++order->grid->fences;
    list->items[list->count++] =
        (Publication){fenced->fence_epoch, warp, fenced->ticks[warp], floor};
}

static void fence(BlockOrder *order, uint32_t index, Role role)
{
    WarpOrder *warp = &order->warps[index];

    if (!warp->has_fenced)
        warp->fenced.fence_epoch = 0;
    warp->has_fenced = true;
    offer(order, index, &warp->fenced);
    if (!role.block_scope)
        publish(order, index);
}

VECTORISED static void meet(WarpOrder *warp, Mask party, uint32_t tick)
{
    uint32_t shared[WARP_SIZE];

    FOR_LANES (l)
        shared[l] = party >> l & 1 ? tick : 0;
    FOR_ACTIVE (member, party)
        FOR_LANES (l)
            shared[l] = MAX(shared[l], warp->met[member][l]);
    FOR_ACTIVE (member, party)
        memcpy(warp->met[member], shared, sizeof shared);
}

static void arrive(BlockOrder *order, const Sync *sync)
{
    const PtxInsn *in = sync->site->origin;

    if (!barrier_is_counted(in))
        return;
    order->counted_barriers |= lane_bit(sync->id);
    offer(order, sync->warp, &order->barriers[sync->id]);
    if (!insn_has(in, MOD_ARRIVE))
        order->waiting[sync->id] |= lane_bit(sync->warp);
}

static void open_barrier(BlockOrder *order, const Sync *sync)
{
    Mask everyone = ALL_LANES >> (MAX_BLOCK_WARPS - warp_count(order));
    Mask waiting = order->counted_barriers >> sync->id & 1 ? order->waiting[sync->id] : everyone;
    uint32_t fence_epoch = 0;

    order->waiting[sync->id] = 0;
    order->counted_barriers &= ~lane_bit(sync->id);
    if (waiting != everyone) {
        FOR_ACTIVE (i, waiting)
            join(&order->warps[i].known, &order->barriers[sync->id]);
        return;
    }
    order->floor = advance(order);
    if (!order->roles->fences_grid)
        return;
    FOR_ACTIVE (i, everyone)
        fence_epoch = MAX(fence_epoch, order->warps[i].known.fence_epoch);
    FOR_ACTIVE (i, everyone)
        order->warps[i].known.fence_epoch = fence_epoch;
}

void order_sync(BlockOrder *order, const Sync *sync)
{
    WarpOrder *warp = &order->warps[sync->warp];
    uint32_t slot = sync->id % ORDER_SIGNALS;

    switch (sync->kind) {
    case SYNC_ARRIVE:
        arrive(order, sync);
        break;
    case SYNC_RELEASE:
        open_barrier(order, sync);
        break;
    case SYNC_COLLECTIVE:
        warp->collective = sync->site;
        if (warp->alive & ~sync->lanes)
            meet(warp, sync->lanes, advance(order));
        else
            warp->known.ticks[sync->warp] = advance(order);
        break;
    case SYNC_FENCE:
        fence(order, sync->warp, order->roles->of[sync->site->index]);
        break;
    case SYNC_EXIT:
        warp->alive &= ~sync->lanes;
        break;
    case SYNC_COPIES_ARRIVE:
    case SYNC_MBARRIER_ARRIVE:
        offer(order, sync->warp, &order->signals[slot]);
        break;
    case SYNC_MBARRIER_COMPLETE:
        join(&order->phases[slot], &order->signals[slot]);
        break;
    case SYNC_MBARRIER_PASS:
        join(&warp->known, &order->phases[slot]);
        break;
    default:
        break;
    }
}

/* A flag may be written whole and read in part. */
static uint64_t signal_of(const Access *access, unsigned lane)
{
    uint64_t start = access->allocation ? access->allocation->address + access->base : 0;
    return (start + access->offsets[lane]) / 16;
}

void order_acquire(BlockOrder *order, const Access *access)
{
    Knowledge *known = &order->warps[access->warp].known;
    bool from_grid = access->allocation && order->grid->fences;
    uint64_t previous = UINT64_MAX;

    FOR_ACTIVE (l, order->has_signalled || from_grid ? access->active : 0) {
        uint64_t signal = signal_of(access, l);
        if (signal != previous && order->has_signalled)
            join(known, &order->signals[signal % ORDER_SIGNALS]);
        if (signal != previous && from_grid)
            known->fence_epoch =
                MAX(known->fence_epoch, order->grid->signals[signal % GRID_SIGNALS]);
        previous = signal;
    }
}

void order_release(BlockOrder *order, const Access *access)
{
    const WarpOrder *warp = &order->warps[access->warp];
    Role role = order->roles->of[access->site->index];
    uint64_t previous = UINT64_MAX;

    if (role.releases)
        fence(order, access->warp, role);
    FOR_ACTIVE (l, warp->has_fenced ? access->active : 0) {
        uint64_t signal = signal_of(access, l);
        if (signal == previous)
            continue;
        previous = signal;
        order->has_signalled = true;
        join(&order->signals[signal % ORDER_SIGNALS], &warp->fenced);
        if (access->allocation && warp->fenced.fence_epoch) {
            uint32_t *carried = &order->grid->signals[signal % GRID_SIGNALS];
            *carried = MAX(*carried, warp->fenced.fence_epoch);
        }
    }
}

static bool was_published(const Publications *list, Stamp earlier, uint32_t fence_epoch)
{
    size_t seen = 0;

    for (size_t end = list ? list->count : 0; seen < end;) {
        size_t middle = (seen + end) / 2;
        if (list->items[middle].number <= fence_epoch)
            seen = middle + 1;
        else
            end = middle;
    }
    for (size_t back = 1; back <= seen && list->items[seen - back].tick > earlier.tick; back++) {
        const Publication *fence = &list->items[seen - back];
        if (earlier.tick < fence->floor || fence->warp == earlier.thread / WARP_SIZE ||
            back == LONGEST_SEARCH)
            return true;
    }
    return false;
}

bool order_precedes(const BlockOrder *order, Stamp earlier, uint32_t thread)
{
    const WarpOrder *warp = &order->warps[thread / WARP_SIZE];

    if (earlier.block != order->block)
        return warp->known.fence_epoch &&
               was_published(order->grid->blocks[earlier.block], earlier, warp->known.fence_epoch);
    return earlier.thread == thread || earlier.tick < order->floor ||
           earlier.tick < warp->known.ticks[earlier.thread / WARP_SIZE] ||
           (earlier.thread / WARP_SIZE == thread / WARP_SIZE &&
            earlier.tick < warp->met[thread % WARP_SIZE][earlier.thread % WARP_SIZE]);
}
