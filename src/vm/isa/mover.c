#include "vm/isa/mover.h"

#include "vm/isa/mbarrier.h"
#include "vm/memory/addresses.h"

#include <string.h>

BulkForm *take_bulk_form(Decoding *d, unsigned sizes, unsigned offsets)
{
    const PtxInsn *in = d->ptx;
    BulkForm *form = NEW(&d->program->arena, BulkForm);
    unsigned next = insn_first_source_at(in, 2) + sizes;
    bool to_shared = take_space(d) == SPACE_SHARED;

    form->displacements = d->displacements;
    form->mbarrier = to_shared ? next++ : 0;
    next += offsets;
    form->ranks = to_shared && take(d, MOD_MULTICAST) ? next++ : 0;
    form->byte_mask = in->op == OP_cp_bulk && take(d, MOD_BYTE_MASK) ? next++ : 0;
    d->insn->extra = form;
    d->insn->bytes = PIECE_BYTES;
    return take(d, MOD_SECOND_SPACE) && take(d, to_shared ? MOD_COMPLETES_BYTES : MOD_BULK_GROUP) &&
                   next == in->src_count && in->src[form->mbarrier].is_address
               ? form
               : NULL;
}

bool mover_start(Mover *mover, Warp *w, const Insn *in, unsigned lane)
{
    const BulkForm *form = in->extra;
    uint64_t addresses[WARP_SIZE];

    *mover = (Mover){w,
                     in,
                     lane,
                     .element_bytes = 1,
                     .operation = {lane_bit(lane), ENDS_WITH_BULK_GROUP},
                     .waiting.bytes = PIECE_BYTES};
    if (!form->mbarrier)
        return true;
    source_addresses(w, in, form->mbarrier, form->displacements, addresses);
    mover->mbarrier = addresses[lane];
    mover->operation.ends = ENDS_AT_MBARRIER;
    find_shared_place(w, mover->mbarrier, &mover->operation.mbarrier);
    if (!form->ranks)
        return true;
    mover->ranks = (uint16_t)source_lane(w, in, form->ranks, lane);
    if (mover->ranks >> w->launch->info.cluster_size)
        warp_misuse(w, in, lane_bit(lane), MISUSE_ABSENT_BLOCK, last_lane(mover->ranks));
    else if (mover->ranks)
        mover->operation.mbarrier.owner =
            mover->ranks >> w->block->rank & 1 ? w->block->rank : first_lane(mover->ranks);
    return mover->ranks && w->alive >> lane & 1;
}

/* What takes a shared address to the same place in another block. */
static uint64_t distance_to(const Mover *mover, uint64_t address, unsigned rank)
{
    return ((uint64_t)rank - rank_of_address(mover->w->launch, (uint32_t)address))
           << SHARED_RANK_SHIFT;
}

void update_element(uint8_t *at, const uint8_t *operand, unsigned bytes, Update *update)
{
    uint64_t value = 0, old;

    memcpy(&value, operand, bytes);
    do
        old = load_value(at, bytes);
    while (!replace_value(at, old, update(old, value, 0), bytes));
}

static void read_pieces(Mover *mover, const Pieces *pieces, uint8_t *values)
{
    Accesses accesses = {pieces->from, pieces->read, ACCESS_LOAD, pieces->bytes,
                         .async = &mover->operation};
    Mask missed = pieces->read;
    Access access;

    for (unsigned at = 0; pieces->read != ALL_LANES && at < WARP_SIZE * PIECE_BYTES; at += 2)
        memcpy(values + at, &mover->fill, 2);
    while (next_access(mover->w, mover->in, &accesses, &access)) {
        missed &= ~access.active;
        gather_lanes(&access, values);
    }
    mover->has_failed |= missed == ALL_LANES;
    FOR_ACTIVE (l, mover->convert ? pieces->read : 0) {
        uint32_t *words = (uint32_t *)(values + (size_t)l * pieces->bytes);
        for (unsigned i = 0; i < pieces->bytes / 4; i++)
            words[i] = mover->convert(words[i]);
    }
}

static void write_pieces(Mover *mover, const Pieces *pieces, const uint64_t *to,
                         const uint8_t *values, const AsyncOperation *operation)
{
    Accesses accesses = {to,
                         pieces->all,
                         mover->update ? ACCESS_ATOMIC : ACCESS_STORE,
                         pieces->bytes,
                         mover->update ? NULL : values,
                         .async = operation};
    Mask missed = pieces->all;
    Access access;

    while (next_access(mover->w, mover->in, &accesses, &access)) {
        missed &= ~access.active;
        if (!mover->update)
            scatter_lanes(&access, values);
        FOR_ACTIVE (l, mover->update ? access.active : 0) {
            uint8_t *place = access.data + access.offsets[l];
            const uint8_t *value = values + (size_t)l * pieces->bytes;
            for (unsigned at = 0; at < pieces->bytes; at += mover->element_bytes)
                update_element(place + at, value + at, mover->element_bytes, mover->update);
        }
    }
    mover->has_failed |= missed == ALL_LANES;
}

static void move(Mover *mover, const Pieces *pieces)
{
    _Alignas(PIECE_BYTES) uint8_t values[WARP_SIZE * PIECE_BYTES];
    AsyncOperation operation = mover->operation;
    uint64_t to[WARP_SIZE];

    read_pieces(mover, pieces, values);
    if (!mover->ranks)
        write_pieces(mover, pieces, pieces->to, values, &operation);
    FOR_ACTIVE (rank, mover->ranks) {
        uint64_t distance = distance_to(mover, pieces->to[0], rank);
        FOR_ACTIVE (l, pieces->all)
            to[l] = pieces->to[l] + distance;
        operation.mbarrier.owner = rank;
        operation.is_repeated = rank != last_lane(mover->ranks);
        write_pieces(mover, pieces, to, values, &operation);
    }
    mover->has_failed |= !(mover->w->alive >> mover->lane & 1);
}

static void move_waiting(Mover *mover)
{
    if (mover->waiting.all)
        move(mover, &mover->waiting);
    mover->waiting.all = mover->waiting.read = 0;
}

static void move_elements(Mover *mover, uint64_t to, uint64_t from, Mask all, Mask read)
{
    Pieces elements = {.all = all, .read = read, .bytes = mover->element_bytes};

    FOR_ACTIVE (l, all) {
        elements.to[l] = to + (uint64_t)l * elements.bytes;
        elements.from[l] = from + (uint64_t)l * elements.bytes;
    }
    move(mover, &elements);
}

void mover_add_bytes(Mover *mover, uint64_t to, uint64_t from, Mask bytes)
{
    move_elements(mover, to, from, bytes, bytes);
}

void mover_add(Mover *mover, uint64_t to, uint64_t from, unsigned bytes, bool fills)
{
    Pieces *pieces = &mover->waiting;
    unsigned next = first_lane(~pieces->all);

    if (bytes % PIECE_BYTES) {
        move_elements(mover, to, from,
                      lowest_lanes((fills ? PIECE_BYTES : bytes) / mover->element_bytes),
                      lowest_lanes(bytes / mover->element_bytes));
    } else if (bytes || fills) {
        pieces->to[next] = to;
        pieces->from[next] = from;
        pieces->all |= lane_bit(next);
        pieces->read |= bytes ? lane_bit(next) : 0;
    }
    if (pieces->all == ALL_LANES)
        move_waiting(mover);
}

void mover_finish(Mover *mover, uint32_t bytes)
{
    move_waiting(mover);
    if (mover->operation.ends == ENDS_AT_MBARRIER && !mover->ranks)
        mbarrier_complete_bytes(mover->w, mover->in, mover->lane, mover->mbarrier, bytes);
    FOR_ACTIVE (rank, mover->ranks)
        mbarrier_complete_bytes(mover->w, mover->in, mover->lane,
                                mover->mbarrier + distance_to(mover, mover->mbarrier, rank), bytes);
}
