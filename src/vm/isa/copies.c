/* Asynchronous copies. They happen at once; observers are told when a program may rely on them. */
#include "vm/isa/lane_io.h"
#include "vm/isa/mbarrier.h"

enum { CHUNK = 16 };

static void addresses_of(const Warp *w, const Insn *in, unsigned source, uint64_t out[WARP_SIZE])
{
    const PtxInsn *origin = in->site->origin;
    const uint64_t *displacements = in->extra;

    generic_addresses(w, in->site->src[source], displacements[source],
                      insn_address_space(origin, origin->src[source].position), out);
}

/* The fourth source is a number of bytes, or a predicate that asks for none. */
static uint32_t bytes_to_read(const Warp *w, const Insn *in, unsigned lane)
{
    const PtxInsn *origin = in->site->origin;

    if (origin->src_count < 4)
        return in->bytes;
    uint64_t value = source_lane(w, in, 3, lane);
    return origin->src[3].type == TYPE_PRED ? !value * in->bytes : MIN(value, in->bytes);
}

/* What is not read is filled with zeros, and may lie out of bounds. */
static Step cp_async(Warp *w, const Insn *in, Mask active)
{
    uint64_t to[WARP_SIZE], from[WARP_SIZE];
    _Alignas(CHUNK) uint8_t values[WARP_SIZE * CHUNK] = {0};
    Mask whole = 0;

    addresses_of(w, in, 0, to);
    addresses_of(w, in, 1, from);
    FOR_ACTIVE (l, active)
        whole |= bytes_to_read(w, in, l) == in->bytes ? lane_bit(l) : 0;
    load_lanes(w, in, from, whole, in->bytes, values);
    FOR_ACTIVE (l, active & ~whole) {
        for (uint32_t at = 0; at < bytes_to_read(w, in, l); at++) {
            const uint8_t *byte = lane_access(w, in, l, from[l] + at, ACCESS_LOAD, 1);
            values[l * in->bytes + at] = byte ? *byte : 0;
        }
    }
    store_lanes(w, in, to, active, in->bytes, values);
    return warp_continue(w, in);
}

/* It stops at the first bad address, however large the size. */
static void copy_chunks(Warp *w, const Insn *in, unsigned lane, uint64_t to[WARP_SIZE],
                        uint64_t from, uint32_t size)
{
    _Alignas(CHUNK) uint8_t values[WARP_SIZE][CHUNK];

    for (uint64_t at = 0; at < size; at += CHUNK, to[lane] += CHUNK) {
        const uint8_t *chunk = lane_access(w, in, lane, from + at, ACCESS_LOAD, CHUNK);
        if (!chunk)
            return;
        memcpy(values[lane], chunk, CHUNK);
        store_lanes(w, in, to, lane_bit(lane), CHUNK, values);
    }
}

static Step cp_bulk(Warp *w, const Insn *in, Mask active)
{
    uint64_t to[WARP_SIZE], from[WARP_SIZE], barriers[WARP_SIZE];
    bool has_barrier = in->site->origin->src_count > 3;

    addresses_of(w, in, 0, to);
    addresses_of(w, in, 1, from);
    addresses_of(w, in, has_barrier ? 3 : 0, barriers);
    FOR_ACTIVE (l, active) {
        uint32_t size = (uint32_t)source_lane(w, in, 2, l);
        copy_chunks(w, in, l, to, from[l], size);
        if (has_barrier)
            mbarrier_complete_bytes(w, in, l, barriers[l], size);
    }
    return warp_continue(w, in);
}

static Step st_async(Warp *w, const Insn *in, Mask active)
{
    unsigned count = in->site->origin->src_count - 2, size = in->bytes / count;
    uint64_t to[WARP_SIZE], barriers[WARP_SIZE];
    _Alignas(CHUNK) uint8_t values[WARP_SIZE * CHUNK];

    addresses_of(w, in, 0, to);
    addresses_of(w, in, count + 1, barriers);
    FOR_ACTIVE (l, active)
        for (unsigned i = 0; i < count; i++)
            memcpy(&values[l * in->bytes + i * size], &(uint64_t){source_lane(w, in, 1 + i, l)},
                   size);
    store_lanes(w, in, to, active, in->bytes, values);
    FOR_ACTIVE (l, active)
        mbarrier_complete_bytes(w, in, l, barriers[l], in->bytes);
    return warp_continue(w, in);
}

static Step commit_group(Warp *w, const Insn *in, Mask active)
{
    if (w->launch->hears_syncs)
        warp_tell(w, (Sync){SYNC_COPIES_COMMIT, in->site, .lanes = active});
    return STEP_NEXT;
}

/* The mode is the number of groups that may still be on their way. */
static Step wait_group(Warp *w, const Insn *in, Mask active)
{
    if (w->launch->hears_syncs)
        warp_tell(w, (Sync){SYNC_COPIES_WAIT, in->site, .lanes = active, .id = in->mode});
    return STEP_NEXT;
}

static Step wait_all(Warp *w, const Insn *in, Mask active)
{
    commit_group(w, in, active);
    return wait_group(w, in, active);
}

static Handler *select_transfer(Decoding *d)
{
    const PtxInsn *in = d->ptx;
    bool has_barrier = take(d, MOD_COMPLETES_BYTES);

    take_space(d);
    if (in->op != OP_st_async && !take(d, MOD_SECOND_SPACE))
        return NULL;
    d->insn->extra = d->displacements;
    if (in->op == OP_cp_async) {
        uint32_t bytes = d->insn->bytes = (uint32_t)in->src[2].value;
        return bytes == 4 || bytes == 8 || bytes == CHUNK ? cp_async : NULL;
    }
    if (in->op == OP_cp_bulk) {
        d->insn->bytes = CHUNK;
        if (has_barrier)
            return in->src_count == 4 && in->src[3].is_address ? cp_bulk : NULL;
        return take(d, MOD_BULK_GROUP) && in->src_count == 3 ? cp_bulk : NULL;
    }
    unsigned count = take(d, MOD_V2) ? 2 : take(d, MOD_V4) ? 4 : 1;
    take_ordering(d);
    d->insn->bytes = count * type_bytes(d->type);
    return in->src_count == count + 2 && in->src[count + 1].is_address && d->insn->bytes <= CHUNK
               ? st_async
               : NULL;
}

Handler *select_copy(Decoding *d)
{
    switch (d->ptx->op) {
    case OP_cp_commit:
    case OP_cp_bulk_commit:
        return commit_group;
    case OP_cp_wait:
    case OP_cp_bulk_wait:
        take(d, MOD_READ);
        d->insn->mode = (uint32_t)d->ptx->src[0].value;
        return wait_group;
    case OP_cp_wait_all:
        return wait_all;
    default:
        return select_transfer(d);
    }
}
