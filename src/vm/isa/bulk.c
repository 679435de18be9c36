/* Bulk copies and reductions, and the stores and reductions that report to an mbarrier. */
#include "vm/isa/mbarrier.h"
#include "vm/isa/mover.h"

#include <string.h>

/* False if it must go piece by piece. */
static bool loads_at_once(const Mover *mover, uint64_t to, uint64_t from, uint32_t size)
{
    if (mover->operation.ends != ENDS_AT_MBARRIER || mover->update || mover->ranks)
        return false;
    const uint8_t *source =
        unwatched_bytes(mover->w, mover->in, from, size, ACCESS_LOAD, PIECE_BYTES);
    uint8_t *target = unwatched_bytes(mover->w, mover->in, to, size, ACCESS_STORE, PIECE_BYTES);
    return source && target && memmove(target, source, size);
}

static void copy_for_lane(Warp *w, const Insn *in, unsigned lane, uint64_t to, uint64_t from)
{
    const BulkForm *form = in->extra;
    uint32_t size = (uint32_t)source_lane(w, in, 2, lane);
    Mover mover;

    if (size % PIECE_BYTES) {
        warp_misuse(w, in, lane_bit(lane), MISUSE_COPY_SIZE, size);
        return;
    }
    if (!mover_start(&mover, w, in, lane))
        return;
    if (form->reduction) {
        mover.update = bulk_update(form->reduction, false);
        mover.element_bytes = type_bytes(in->site->origin->types[0]);
    }
    /* It stops once it is well outside its buffer, however large the size. */
    for (uint64_t at = loads_at_once(&mover, to, from, size) ? size : 0;
         at < size && !mover.has_failed; at += PIECE_BYTES) {
        if (form->byte_mask)
            mover_add_bytes(&mover, to + at, from + at,
                            (uint16_t)source_lane(w, in, form->byte_mask, lane));
        else
            mover_add(&mover, to + at, from + at, PIECE_BYTES, false);
    }
    mover_finish(&mover, size);
}

static Step cp_bulk(Warp *w, const Insn *in, Mask active)
{
    const BulkForm *form = in->extra;
    uint64_t to[WARP_SIZE], from[WARP_SIZE];

    source_addresses(w, in, 0, form->displacements, to);
    source_addresses(w, in, 1, form->displacements, from);
    FOR_ACTIVE (l, active)
        copy_for_lane(w, in, l, to[l], from[l]);
    return warp_continue(w, in);
}

static void store_for_lane(Warp *w, const Insn *in, unsigned lane, const uint64_t to[WARP_SIZE],
                           uint64_t mbarrier)
{
    const BulkForm *form = in->extra;
    unsigned count = form->mbarrier - 1, size = in->bytes / count;
    _Alignas(PIECE_BYTES) uint8_t values[WARP_SIZE * PIECE_BYTES];
    uint8_t *value = values + (size_t)lane * in->bytes;
    AsyncOperation operation = {lane_bit(lane), ENDS_AT_MBARRIER};
    Accesses accesses = {to,
                         lane_bit(lane),
                         form->reduction ? ACCESS_ATOMIC : ACCESS_STORE,
                         in->bytes,
                         form->reduction ? NULL : values,
                         .async = &operation};
    Access access;

    for (unsigned i = 0; i < count; i++)
        memcpy(value + (size_t)i * size, &(uint64_t){source_lane(w, in, 1 + i, lane)}, size);
    find_shared_place(w, mbarrier, &operation.mbarrier);
    while (next_access(w, in, &accesses, &access)) {
        if (form->reduction)
            update_element(access.data + access.offsets[lane], value, size,
                           form->reduction->update);
        else
            memcpy(access.data + access.offsets[lane], value, in->bytes);
    }
    mbarrier_complete_bytes(w, in, lane, mbarrier, in->bytes);
}

static Step st_async(Warp *w, const Insn *in, Mask active)
{
    const BulkForm *form = in->extra;
    uint64_t to[WARP_SIZE], mbarriers[WARP_SIZE];

    if (!w->launch->info.has_clusters && !insn_has(in->site->origin, MOD_DECLINES))
        return warp_misuse(w, in, active, MISUSE_NO_CLUSTER, 0);
    source_addresses(w, in, 0, form->displacements, to);
    source_addresses(w, in, form->mbarrier, form->displacements, mbarriers);
    FOR_ACTIVE (l, active)
        store_for_lane(w, in, l, to, mbarriers[l]);
    return warp_continue(w, in);
}

static Handler *select_store(Decoding *d)
{
    const PtxInsn *in = d->ptx;
    BulkForm *form = NEW(&d->program->arena, BulkForm);
    unsigned count = take(d, MOD_V2) ? 2 : take(d, MOD_V4) ? 4 : 1;

    take_space(d);
    take_ordering(d);
    take(d, MOD_COMPLETES_BYTES);
    take(d, MOD_DECLINES);
    *form = (BulkForm){d->displacements, count + 1};
    if (in->op == OP_red_async && (count > 1 || !(form->reduction = take_operation(d))))
        return NULL;
    d->insn->extra = form;
    d->insn->bytes = count * type_bytes(d->type);
    return in->src_count == count + 2 && in->src[count + 1].is_address &&
                   d->insn->bytes <= PIECE_BYTES
               ? st_async
               : NULL;
}

Handler *select_bulk(Decoding *d)
{
    if (d->ptx->op == OP_st_async || d->ptx->op == OP_red_async)
        return select_store(d);
    BulkForm *form = take_bulk_form(d, 1, 0);
    return form && (d->ptx->op == OP_cp_bulk || (form->reduction = take_operation(d))) ? cp_bulk
                                                                                       : NULL;
}
