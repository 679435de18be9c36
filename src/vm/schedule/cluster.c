/* The blocks of a cluster start together, take turns on one host thread, and keep their shared
 * memory until the last has ended. */
#include "vm/warp.h"

#include <string.h>

static void introduce_slots(const Block *first)
{
    const Observers *observers = &first->launch->observers;
    void *slots[MAX_CLUSTER_BLOCKS];

    for (unsigned i = 0; i < observers->count; i++) {
        if (!observers->items[i]->join_cluster)
            continue;
        FOR_PEERS(peer, first)
        slots[peer->rank] = peer->slots[i];
        FOR_PEERS(peer, first)
        observers->items[i]->join_cluster(peer->slots[i], slots, peer->rank);
    }
}

Block *cluster_create(Launch *launch)
{
    uint32_t size = launch->info.cluster_size, made = 0;
    Block *blocks[MAX_CLUSTER_BLOCKS] = {0};

    while (made < size && (blocks[made] = block_create(launch, made)))
        made++;
    for (uint32_t rank = 0; rank < made; rank++) {
        if (made < size)
            block_destroy(blocks[rank]);
        else
            memcpy((void *)blocks[rank]->peers, (const void *)blocks, sizeof blocks);
    }
    if (made == size && size > 1)
        introduce_slots(blocks[0]);
    return made == size ? blocks[0] : NULL;
}

void cluster_destroy(Block *first)
{
    for (uint32_t rank = first->launch->info.cluster_size; rank-- > 0;)
        block_destroy(first->peers[rank]);
}

void cluster_start(Block *first, uint64_t index)
{
    const LaunchInfo *info = &first->launch->info;

    if (LIKELY(info->cluster_size == 1)) {
        block_start(first, index);
        return;
    }
    FOR_PEERS(peer, first)
    block_start(peer, block_in_cluster(info, index, peer->rank));
}

void cluster_abandon(Block *first, FaultKind why)
{
    FOR_PEERS(peer, first)
    block_abandon(peer, why);
}

static bool force_a_collective(Block *first)
{
    FOR_PEERS(peer, first)
    FOR_ACTIVE (index, peer->alive)
        if (collectives_recheck(&peer->warps[index], true))
            return true;
    return false;
}

static BlockState run_blocks(Block *first)
{
    BlockState states[MAX_CLUSTER_BLOCKS] = {BLOCK_ENDED}, all = BLOCK_ENDED;

    FOR_PEERS(peer, first)
    states[peer->rank] = block_run(peer);
    /* A block that was stuck may have been woken by a later one. */
    FOR_PEERS(peer, first)
    all = MAX(all, states[peer->rank] == BLOCK_STUCK && peer->runnable ? BLOCK_BUSY
                                                                       : states[peer->rank]);
    return all;
}

BlockState cluster_run(Block *first)
{
    BlockState state = run_blocks(first);

    while (state == BLOCK_STUCK && force_a_collective(first))
        state = run_blocks(first);
    if (state != BLOCK_STUCK && state != BLOCK_ENDED)
        return state;
    cluster_abandon(first, first->launch->failure == FAULT_NONE ? FAULT_DEADLOCK : FAULT_NONE);
    return BLOCK_ENDED;
}

static void open_barrier(Warp *w)
{
    Block *first = w->block->peers[0];

    warp_tell(w, (Sync){SYNC_CLUSTER_COMPLETE});
    FOR_PEERS(peer, first)
    {
        FOR_ACTIVE (index, peer->alive) {
            Warp *each = &peer->warps[index];
            each->cluster_passes |= each->cluster_arrived;
            each->cluster_arrived = 0;
            first->cluster_absent += count_lanes(each->alive);
        }
        block_wake(peer);
    }
}

void cluster_leave(Warp *w, Mask lanes)
{
    unsigned counted = count_lanes(lanes & ~w->cluster_arrived);

    if (counted && !(w->block->peers[0]->cluster_absent -= counted))
        open_barrier(w);
}

void cluster_arrive(Warp *w, const Insn *in, Mask lanes)
{
    unsigned counted = count_lanes(lanes & ~w->cluster_arrived);

    warp_tell(w, (Sync){SYNC_CLUSTER_ARRIVE, in->site, .lanes = lanes});
    w->cluster_arrived |= lanes;
    if (counted && !(w->block->peers[0]->cluster_absent -= counted))
        open_barrier(w);
}

Step cluster_wait(Warp *w, const Insn *in, Mask lanes)
{
    Mask passing = lanes & w->cluster_passes;

    w->cluster_passes &= ~passing;
    if (passing)
        warp_tell(w, (Sync){SYNC_CLUSTER_PASS, in->site, .lanes = passing});
    return passing == lanes ? warp_continue(w, in) : warp_block(w, in, lanes & ~passing);
}
