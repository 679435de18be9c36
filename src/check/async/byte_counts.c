/* The bytes that an mbarrier is told to expect, against those that are copied. */
#include "check/async/state.h"
#include "check/common/shadow.h"

static ByteCount *count_at(AsyncSlot *owner, uint32_t offset, bool creates)
{
    FOR_EACH (count, owner->byte_counts)
        if (count->offset == offset)
            return count;
    if (!creates)
        return NULL;
    if (!MAKE_ROOM(owner->byte_counts)) {
        checkers_lack_memory();
        return NULL;
    }
    owner->byte_counts.items[owner->byte_counts.count] = (ByteCount){offset};
    return &owner->byte_counts.items[owner->byte_counts.count++];
}

/* The bytes that are wrong stand in for the place's offset. `seen_at` is null at the block's end.
 */
static void add_mismatch(AsyncSlot *owner, const ByteCount *count, const Site *seen_at)
{
    int64_t bytes = count->state.bytes_awaited;

    add_mistake(owner, (Occurrence){count->announcer ? count->announcer : count->copy,
                                    count->announcer ? count->copy : NULL,
                                    cause_of((Hazard){bytes < 0 ? MISTAKE_TOO_FEW_EXPECTED
                                                                : MISTAKE_TOO_MANY_EXPECTED}),
                                    seen_at, .thread = count->thread,
                                    .place.offset = bytes < 0 ? -bytes : bytes});
}

void count_bytes(AsyncSlot *slot, const Sync *sync)
{
    AsyncSlot *owner = slot->peers[sync->owner];
    const PtxInsn *in = sync->site->origin;
    ByteCount *count = count_at(owner, sync->id, sync->kind == SYNC_MBARRIER_BYTES);

    if (sync->kind == SYNC_MBARRIER_ARRIVE && sync->state.pending > sync->state.expected)
        add_mistake(slot,
                    (Occurrence){sync->site, .cause = cause_of((Hazard){MISTAKE_TOO_MANY_ARRIVALS}),
                                 .thread = sync->warp * WARP_SIZE + first_lane(sync->lanes)});
    if (!count)
        return;
    count->state = sync->state;
    if (sync->kind == SYNC_MBARRIER_BYTES) {
        bool lands = insn_is_async(in) || in->op == OP_mbarrier_complete;
        *(lands ? &count->copy : &count->announcer) = sync->site;
        if (!lands || !count->announcer)
            count->thread = sync->warp * WARP_SIZE + first_lane(sync->lanes);
    }
    /* With every arrival in, nobody is left to announce the rest. */
    if (!count->state.pending && count->state.bytes_awaited < 0)
        add_mismatch(owner, count, sync->site);
}

void find_bytes_left(AsyncSlot *slot)
{
    FOR_EACH (count, slot->byte_counts)
        if (count->state.bytes_awaited)
            add_mismatch(slot, count, NULL);
}
