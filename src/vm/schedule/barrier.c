/* A block's named barriers. As on the card, they count warps, and a warp arrives when all its
 * threads that are alive have. */
#include "vm/warp.h"

static Mask waiting_at(const Warp *w, uint32_t id)
{
    Mask lanes = 0;

    for (const Group *group = w->groups; group < w->groups + w->group_count; group++)
        if (group->state == GROUP_AT_BARRIER && group->barrier == id)
            lanes |= group->lanes;
    return lanes;
}

static void give_result(Warp *w, const Group *group, const Barrier *barrier)
{
    const Insn *in = group->pc;

    if (in->mode & BARRIER_POPC) {
        FOR_ACTIVE (l, group->lanes)
            ((uint32_t *)reg(w, in->dst[0]))[l] = barrier->votes;
    } else {
        bool holds = in->mode & BARRIER_AND ? barrier->votes == barrier->voters : barrier->votes;
        Mask *result = reg(w, in->dst[0]);
        *result = holds ? *result | group->lanes : *result & ~group->lanes;
    }
}

static void let_go(Warp *w, uint32_t id, uint32_t needed_mode)
{
    for (Group *group = w->groups; group < w->groups + w->group_count; group++) {
        if (group->state != GROUP_AT_BARRIER || group->barrier != id ||
            (group->pc->mode & needed_mode) != needed_mode)
            continue;
        if (group->pc->mode > BARRIER_ONLY_ARRIVES)
            give_result(w, group, &w->block->barriers[id]);
        group->state = GROUP_READY;
        group->pc++;
        w->limit = MIN(w->limit, group->pc);
        w->block->runnable |= lane_bit(w->index);
    }
}

static void open_if_full(Warp *w, uint32_t id)
{
    Block *block = w->block;
    Barrier *barrier = &block->barriers[id];
    bool enough =
        barrier->expected_warps && count_lanes(barrier->arrived) >= barrier->expected_warps;

    if (!enough && block->alive & ~barrier->arrived)
        return;
    warp_tell(w, (Sync){SYNC_RELEASE, .lanes = barrier->arrived, .id = id});
    FOR_ACTIVE (index, barrier->arrived)
        let_go(&block->warps[index], id, 0);
    *barrier = (Barrier){0};
}

static void arrive_if_whole(Warp *w, uint32_t id)
{
    if (waiting_at(w, id) != w->alive)
        return;
    w->block->barriers[id].arrived |= lane_bit(w->index);
    if (w->block->barriers[id].expected_warps)
        let_go(w, id, BARRIER_ONLY_ARRIVES);
    open_if_full(w, id);
}

Step barrier_wait(Warp *w, const Insn *in, Mask lanes, uint32_t id, uint32_t threads, Mask votes)
{
    Barrier *barrier = &w->block->barriers[id];

    warp_tell(w, (Sync){SYNC_ARRIVE, in->site, .lanes = lanes, .id = id});
    barrier->expected_warps = DIVIDE_UP(threads, WARP_SIZE);
    if (in->mode > BARRIER_ONLY_ARRIVES) {
        barrier->votes += count_lanes(votes & lanes);
        barrier->voters += count_lanes(lanes);
    }
    warp_park(w, lanes, in, GROUP_AT_BARRIER)->barrier = id;
    arrive_if_whole(w, id);
    return warp_continue(w, in);
}

void barriers_recheck(Warp *w)
{
    if (w->group_count && w->groups[0].state == GROUP_AT_BARRIER)
        arrive_if_whole(w, w->groups[0].barrier);
    for (uint32_t id = 0; !w->alive && id < BARRIER_COUNT; id++)
        if (w->block->barriers[id].arrived)
            open_if_full(w, id);
}
