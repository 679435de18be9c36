/* Another block's shared memory may be used only while that block is known to be running. */
#include "check/async/state.h"

static PeerAccess *accesses_to(const AsyncSlot *slot, unsigned rank)
{
    return slot->peer_accesses + (size_t)rank * slot->order->threads;
}

static Mask lanes_heard_of(const VectorClock *known, ThreadKey warp, Tick tick)
{
    return vclock_covers(known, warp, tick) |
           vclock_covers(known, in_channel(CHANNEL_PERFORMED, warp), tick);
}

static bool has_started(const BlockOrder *peer, const Knowledge *knowledge)
{
    for (uint32_t warp = 0; warp * WARP_SIZE < peer->threads; warp++)
        if (lanes_heard_of(knowledge->known, order_warp_key(peer, warp), 0))
            return true;
    return false;
}

void note_peer_access(AsyncSlot *slot, const Access *access, Tick tick)
{
    PeerAccess *lanes = accesses_to(slot, access->owner) + (size_t)access->warp * WARP_SIZE;
    unsigned first = first_lane(access->active);
    uint32_t thread = access_thread(access, first);

    if (!lanes[first].tick &&
        !has_started(slot->peers[access->owner]->order, &cohort_of(slot->order, thread)->knowledge))
        add_mistake(slot, (Occurrence){access->site, access->site,
                                       cause_of((Hazard){MISTAKE_PEER_NOT_STARTED, access->kind}),
                                       .thread = thread, .other_thread = access->owner});
    FOR_ACTIVE (l, access->active)
        lanes[l] = (PeerAccess){tick, access->site};
}

void find_late_peers(AsyncSlot *slot, const VectorClock *known)
{
    for (unsigned rank = 0; rank < slot->launch->info->cluster_size; rank++) {
        AsyncSlot *peer = slot->peers[rank];
        const PeerAccess *accesses = accesses_to(peer, slot->order->rank);
        for (uint32_t thread = 0; thread < peer->order->threads; thread++) {
            ThreadKey warp = order_warp_key(peer->order, thread / WARP_SIZE);
            if (accesses[thread].tick &&
                !(lanes_heard_of(known, warp, accesses[thread].tick) >> thread % WARP_SIZE & 1))
                add_mistake(peer,
                            (Occurrence){accesses[thread].site,
                                         .cause = cause_of((Hazard){MISTAKE_PEER_HAS_LEFT}),
                                         .thread = thread, .other_thread = slot->order->rank});
        }
    }
}
