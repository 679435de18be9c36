/* `cp.async`, and the groups that copies are waited for in. A copy happens at once; observers are
 * told when a program may rely on it. */
#include "vm/isa/lane_io.h"
#include "vm/isa/simd/gather.h"

enum { CHUNK = 16 };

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
static Step copy_carefully(Warp *w, const Insn *in, Mask active)
{
    uint64_t to[WARP_SIZE], from[WARP_SIZE];
    _Alignas(CHUNK) uint8_t values[WARP_SIZE * CHUNK] = {0};
    Mask whole = 0;

    source_addresses(w, in, 0, in->extra, to);
    source_addresses(w, in, 1, in->extra, from);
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

/* For lanes that each read all of their bytes or none. False, with nothing done, if any is bad. */
ALWAYS_INLINE bool copy_whole(uint32_t bytes, Warp *w, const Insn *in, Mask active, Mask reading)
{
    const uint64_t *displacements = in->extra;
    _Alignas(64) uint8_t values[WARP_SIZE * CHUNK];
    Access from, to;

    from.kind = ACCESS_LOAD;
    to.kind = ACCESS_STORE;
    if (!locate_shared(w, words(w, in->src[0]), displacements[0], active, bytes, &to) ||
        (reading &&
         !locate_global(w, doublewords(w, in->src[1]), displacements[1], reading, bytes, &from)))
        return false;
    if (reading != ALL_LANES)
        memset(values, 0, (size_t)WARP_SIZE * bytes);
    if (reading) {
        announce(w, in, reading, bytes, 0, NULL, &from);
        gather(bytes, &from, reading, values);
        end_access(w);
    }
    announce(w, in, active, bytes, 0, values, &to);
    scatter(bytes, &to, active, values);
    end_access(w);
    return true;
}

static Step cp_async(Warp *w, const Insn *in, Mask active)
{
    const PtxInsn *origin = in->site->origin;
    const uint32_t *sizes = words(w, in->src[3]);
    Mask whole = ALL_LANES, partial = 0;

    if (origin->src_count > 3 && origin->src[3].type == TYPE_PRED) {
        whole = ~predicate(w, in->src[3]);
    } else if (origin->src_count > 3) {
        whole = LANES_WHERE(sizes[l] >= in->bytes);
        partial = type_class(origin->src[3].type) == CLASS_32 ? ~whole & LANES_WHERE(sizes[l] != 0)
                                                              : ALL_LANES;
    }
    bool is_done = !(partial & active) && insn_space(origin) == SPACE_SHARED &&
                   (in->bytes == CHUNK ? copy_whole(CHUNK, w, in, active, active & whole)
                    : in->bytes == 8   ? copy_whole(8, w, in, active, active & whole)
                                       : copy_whole(4, w, in, active, active & whole));
    return is_done ? STEP_NEXT : copy_carefully(w, in, active);
}

static bool is_bulk(const Insn *in)
{
    return insn_category(in->site->origin) == CATEGORY_BULK_GROUP;
}

static Step commit_group(Warp *w, const Insn *in, Mask active)
{
    warp_tell(
        w, (Sync){is_bulk(in) ? SYNC_GROUP_COMMIT : SYNC_COPIES_COMMIT, in->site, .lanes = active});
    return STEP_NEXT;
}

/* The mode is the number of groups that may still be on their way. */
static Step wait_group(Warp *w, const Insn *in, Mask active)
{
    warp_tell(w, (Sync){is_bulk(in) ? SYNC_GROUP_WAIT : SYNC_COPIES_WAIT, in->site, .lanes = active,
                        .id = in->mode});
    return STEP_NEXT;
}

static Step wait_all(Warp *w, const Insn *in, Mask active)
{
    commit_group(w, in, active);
    return wait_group(w, in, active);
}

static Handler *select_transfer(Decoding *d)
{
    uint32_t bytes = d->insn->bytes = (uint32_t)d->ptx->src[2].value;

    take_space(d);
    d->insn->extra = d->displacements;
    return take(d, MOD_SECOND_SPACE) && (bytes == 4 || bytes == 8 || bytes == CHUNK) ? cp_async
                                                                                     : NULL;
}

SELECTOR(copy)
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
