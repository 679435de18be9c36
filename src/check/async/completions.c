/* What a thread learns from waiting for a group, and from a proxy fence. */
#include "check/async/state.h"
#include "check/common/shadow.h"
#include "ptx/warpgroup.h"

#include <stdlib.h>

/* A wait that leaves more groups than this on their way is taken to cover none. */
enum { REMEMBERED_GROUPS = 64 };

typedef struct Commits {
    uint64_t count;
    Tick at[REMEMBERED_GROUPS];
} Commits;

static unsigned queue_of(const Sync *sync)
{
    PtxCategory category = insn_category(sync->site->origin);

    return category == CATEGORY_COPY_GROUP   ? QUEUE_COPIES
           : category == CATEGORY_BULK_GROUP ? QUEUE_BULK
                                             : QUEUE_PRODUCTS;
}

void forget_commits(AsyncSlot *slot)
{
    for (unsigned queue = 0; queue < QUEUE_COUNT; queue++)
        for (uint32_t thread = 0; slot->commits[queue] && thread < slot->order->threads; thread++)
            slot->commits[queue][thread].count = 0;
}

/* A warp's products are kept as its first lane's. */
static void commit(AsyncSlot *slot, const Sync *sync)
{
    unsigned queue = queue_of(sync);
    Tick now = order_advance(slot->order);

    if (!slot->commits[queue] &&
        !(slot->commits[queue] = calloc(slot->order->threads, sizeof(Commits)))) {
        checkers_lack_memory();
        return;
    }
    FOR_ACTIVE (l, queue == QUEUE_PRODUCTS ? 1 : sync->lanes) {
        Commits *own = &slot->commits[queue][sync->warp * WARP_SIZE + l];
        own->at[own->count++ % REMEMBERED_GROUPS] = now;
    }
}

/* When the thread had committed so many; or zero, if that is not known. */
static Tick committed_at(const Commits *commits, uint64_t count)
{
    return count && commits->count - count < REMEMBERED_GROUPS
               ? commits->at[(count - 1) % REMEMBERED_GROUPS]
               : 0;
}

static uint64_t groups_covered(const Commits *commits, const Sync *wait)
{
    return commits->count - MIN(commits->count, wait->id);
}

static void learn(AsyncSlot *slot, const Sync *sync, Mask lanes, ClockChannel channel,
                  uint32_t warp, Mask of, Tick tick)
{
    if (tick)
        order_learn(slot->order, sync->warp, lanes,
                    in_channel(channel, order_warp_key(slot->order, warp)), of, tick);
}

static void wait_for_products(AsyncSlot *slot, const Sync *sync, const Commits *threads)
{
    const Commits *own = &threads[(size_t)sync->warp * WARP_SIZE];
    uint64_t count = groups_covered(own, sync);
    uint32_t first = sync->warp / WARPGROUP_WARPS * WARPGROUP_WARPS;

    learn(slot, sync, sync->lanes, CHANNEL_MULTIPLIED, sync->warp, ALL_LANES,
          committed_at(own, count));
    for (uint32_t warp = first;
         warp < first + WARPGROUP_WARPS && warp * WARP_SIZE < slot->order->threads; warp++)
        learn(slot, sync, sync->lanes, CHANNEL_WARPGROUP, warp, ALL_LANES,
              committed_at(&threads[(size_t)warp * WARP_SIZE], count));
}

static void wait_for_copies(AsyncSlot *slot, const Sync *sync, const Commits *lanes)
{
    bool is_bulk = queue_of(sync) == QUEUE_BULK;
    Tick ticks[WARP_SIZE];

    FOR_ACTIVE (l, sync->lanes)
        ticks[l] = committed_at(&lanes[l], groups_covered(&lanes[l], sync));
    for (Mask left = sync->lanes, same; left; left &= ~same) {
        Tick tick = ticks[first_lane(left)];
        same = 0;
        FOR_ACTIVE (l, left)
            same |= ticks[l] == tick ? lane_bit(l) : 0;
        learn(slot, sync, same, is_bulk ? CHANNEL_BULK_READ : CHANNEL_COPIED, sync->warp, same,
              tick);
        if (is_bulk && !insn_has(sync->site->origin, MOD_READ))
            learn(slot, sync, same, CHANNEL_BULK_WRITTEN, sync->warp, same, tick);
    }
}

static void wait(AsyncSlot *slot, const Sync *sync)
{
    const Commits *threads = slot->commits[queue_of(sync)];

    if (threads && queue_of(sync) == QUEUE_PRODUCTS)
        wait_for_products(slot, sync, threads);
    else if (threads)
        wait_for_copies(slot, sync, threads + (size_t)sync->warp * WARP_SIZE);
}

static void fence(AsyncSlot *slot, const Sync *sync)
{
    const PtxInsn *in = sync->site->origin;
    BlockOrder *order = slot->order;

    if (in->qualifiers.proxy == PROXY_ASYNC) {
        if (insn_space(in) != SPACE_GLOBAL)
            order_fence_past(order, sync, CHANNEL_PLAIN, CHANNEL_SHARED_PROXY);
        if (insn_space(in) != SPACE_SHARED)
            order_fence_past(order, sync, CHANNEL_PLAIN, CHANNEL_GLOBAL_PROXY);
    } else if (in->qualifiers.proxy == PROXY_TENSOR_MAP && order_releases(in->qualifiers.order)) {
        order_fence_past(order, sync, CHANNEL_PLAIN, CHANNEL_MAP_RELEASED);
    } else if (in->qualifiers.proxy == PROXY_TENSOR_MAP) {
        order_fence_past(order, sync, CHANNEL_MAP_RELEASED, CHANNEL_MAP_ACQUIRED);
        note_map_acquired(slot, sync->address);
    }
}

void follow_completion(AsyncSlot *slot, const Sync *sync)
{
    BlockOrder *order = slot->order,
               *owner = slot->peers[sync->owner] ? slot->peers[sync->owner]->order : order;

    switch (sync->kind) {
    case SYNC_COPIES_COMMIT:
    case SYNC_GROUP_COMMIT:
        commit(slot, sync);
        break;
    case SYNC_COPIES_WAIT:
    case SYNC_GROUP_WAIT:
        wait(slot, sync);
        break;
    case SYNC_COPIES_ARRIVE:
        order_add_to_phase(owner, sync->id,
                           in_channel(CHANNEL_COPIED, order_warp_key(order, sync->warp)),
                           sync->lanes, order_advance(order));
        break;
    case SYNC_MBARRIER_COMPLETE: {
        ThreadKey key = mbarrier_key(owner->block, sync->id);
        order_add_to_phase(owner, sync->id, key / WARP_SIZE * WARP_SIZE, lane_bit(key % WARP_SIZE),
                           order_advance(owner));
        break;
    }
    case SYNC_PROXY_FENCE:
        fence(slot, sync);
        break;
    default:
        break;
    }
}
