/* Atomic updates and fences. Lanes take their turns in order. */
#include "vm/isa/simd/locate.h"
#include "vm/isa/updates.h"

ALWAYS_INLINE void prefetch_to_write(const uint8_t *at)
{
#ifdef __AVX2__
    __asm__("prefetchw %0"
            :
            : "m"(*at)); /* no level of x86-64 names it, but all that have AVX2 take it */
#else
    __builtin_prefetch(at, 1);
#endif
}

ALWAYS_INLINE uint64_t lane_value(const void *lanes, unsigned lane, uint32_t bytes)
{
    return bytes == 8 ? ((const uint64_t *)lanes)[lane]
                      : ((const uint32_t *)lanes)[lane] & (UINT32_MAX >> (32 - 8 * bytes));
}

/* Neighbouring lanes with one address cost the host one locked instruction between them. */
ALWAYS_INLINE void update_lanes(Warp *w, const Insn *in, const Access *access, Mask lanes,
                                uint32_t bytes, Update *update, uint64_t before[WARP_SIZE])
{
    bool contended = access->space == SPACE_GLOBAL;
    const void *b = reg(w, in->src[1]), *c = reg(w, in->src[2]);

    while (lanes) {
        uint32_t offset = access->offsets[first_lane(lanes)];
        uint64_t old = load_value(access->data + offset, bytes), value = old;
        Mask rest = lanes;
        for (unsigned l; rest && access->offsets[l = first_lane(rest)] == offset;
             rest &= rest - 1) {
            before[l] = value;
            value = update(value, lane_value(b, l, bytes), lane_value(c, l, bytes)) &
                    UINT64_MAX >> (64 - 8 * bytes);
        }
        if (!contended)
            memcpy(access->data + offset, &value, bytes);
        if (!contended || replace_value(access->data + offset, old, value, bytes))
            lanes = rest;
    }
}

static void update_access(Warp *w, const Insn *in, const Access *access, Mask lanes,
                          uint64_t before[WARP_SIZE])
{
    const Operation *operation = in->extra;
    bool contended = access->space == SPACE_GLOBAL;
    Update *update = contended && operation->in_global ? operation->in_global : operation->update;

    /* A locked instruction waits for its line, so the other cores are asked for them all first. */
    FOR_ACTIVE (l, contended && lanes & (lanes - 1) ? lanes : 0)
        prefetch_to_write(access->data + access->offsets[l]);
    if (in->bytes == 4 && operation->name == MOD_ADD && operation->types == F32 && contended)
        update_lanes(w, in, access, lanes, 4, add_flushed_f32, before);
    else if (in->bytes == 4 && operation->name == MOD_ADD && operation->types == WORDS)
        update_lanes(w, in, access, lanes, 4, add_integers, before);
    else if (in->bytes == 4)
        update_lanes(w, in, access, lanes, 4, update, before);
    else if (in->bytes == 8)
        update_lanes(w, in, access, lanes, 8, update, before);
    else
        update_lanes(w, in, access, lanes, 2, update, before);
}

static Step atom(Warp *w, const Insn *in, Mask active)
{
    uint64_t before[WARP_SIZE] = {0}, addresses[WARP_SIZE];
    uint32_t narrow[WARP_SIZE];
    Accesses accesses = {addresses, active, ACCESS_ATOMIC, in->bytes};
    Access access;
    unsigned lane = first_lane(active);

    generic_addresses(w, in->src[0], in->displacement, in->mode, addresses);
    if (locate(w, in, active, in->mode, in->bytes, ACCESS_ATOMIC, NULL, &access))
        update_access(w, in, &access, active, before);
    else
        while (next_access(w, in, &accesses, &access))
            update_access(w, in, &access, access.active, before);
    end_access(w);
    FOR_LANES (l)
        narrow[l] = (uint32_t)before[l];
    if (in->bytes == 8)
        commit(w, in->dst[0], before, 8, active);
    else
        commit(w, in->dst[0], narrow, 4, active);
    if (in->dst[0] == REF_SINK)
        return warp_continue(w, in);
    return warp_poll(w, in, (addresses[lane] * 31 + active) * 31 + before[lane]);
}

static Step fence(Warp *w, const Insn *in, Mask active)
{
    warp_tell(w, (Sync){SYNC_FENCE, in->site, .lanes = active});
    atomic_thread_fence(memory_order_seq_cst);
    return STEP_NEXT;
}

SELECTOR(atomic)
{
    take_ordering(d);
    if (d->ptx->op == OP_membar || d->ptx->op == OP_fence) {
        take(d, MOD_MBARRIER_INIT);
        return fence;
    }
    d->insn->mode = take_space(d);
    d->insn->bytes = type_bytes(d->type);
    if (has_vector_operand(d->ptx))
        return select_wide_atomic(d);
    return (d->insn->extra = take_operation(d)) ? atom : NULL;
}
