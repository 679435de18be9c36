#include "check/streams/dependents.h"

void follow_waiters(Waiters *const *peers, unsigned count, Waiters *own, const Sync *sync)
{
    Mask *lanes = &own->lanes[sync->warp];
    bool by_waiter = sync->lanes & *lanes;

    switch (sync->kind) {
    case SYNC_GRID_DEPENDENCY:
        if (insn_has(sync->site->origin, MOD_WAIT)) {
            *lanes |= sync->lanes;
            own->waited_first |= !own->has_triggered;
        } else {
            own->has_triggered = true;
        }
        break;
    case SYNC_ARRIVE:
        own->barriers |= by_waiter ? lane_bit(sync->id) : 0;
        break;
    case SYNC_RELEASE:
        FOR_ACTIVE (warp, own->barriers >> sync->id & 1 ? sync->lanes : 0)
            own->lanes[warp] = ALL_LANES;
        break;
    case SYNC_MBARRIER_ARRIVE:
    case SYNC_MBARRIER_BYTES:
    case SYNC_COPIES_ARRIVE:
        peers[sync->owner]->has_signalled |= by_waiter;
        break;
    case SYNC_CLUSTER_ARRIVE:
        for (unsigned rank = 0; rank < count; rank++)
            peers[rank]->has_signalled |= by_waiter;
        break;
    case SYNC_MBARRIER_PASS:
    case SYNC_CLUSTER_PASS:
        *lanes |= own->has_signalled ? sync->lanes : 0;
        break;
    case SYNC_COLLECTIVE:
        *lanes |= by_waiter ? sync->lanes : 0;
        break;
    default:
        break;
    }
}
