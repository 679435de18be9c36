/* Atomics on vectors, where each element is updated by itself, and on 128 bits. */
#include "vm/isa/lane_io.h"
#include "vm/isa/updates.h"

typedef unsigned __int128 Quadword;
typedef void LaneUpdate(Warp *w, const Insn *in, unsigned lane, uint8_t *at);

static void update_vector(Warp *w, const Insn *in, unsigned lane, uint8_t *at)
{
    const Operation *operation = in->extra;
    const PtxInsn *origin = in->site->origin;
    Update *update = operation->in_global ? operation->in_global : operation->update;
    uint32_t size = type_bytes(origin->types[0]), count = in->bytes / size;
    uint64_t before[8];

    for (unsigned i = 0; i < count; i++, at += size) {
        do
            before[i] = load_value(at, size);
        while (!replace_value(at, before[i], update(before[i], source_lane(w, in, 1 + i, lane), 0),
                              size));
    }
    for (unsigned i = 0; i < origin->dst_count; i++)
        set_result_lane(w, in, i, lane, before[i]);
}

static Quadword source_quadword(const Warp *w, const Insn *in, unsigned index, unsigned lane)
{
    return (Quadword)source_lane(w, in, index + 1, lane) << 64 | source_lane(w, in, index, lane);
}

#ifdef __x86_64__
__attribute__((target("cx16")))
#endif
static void
update_quadword(Warp *w, const Insn *in, unsigned lane, uint8_t *at)
{
    bool compares = in->site->origin->src_count == 5;
    Quadword new = source_quadword(w, in, compares ? 3 : 1, lane);
    Quadword old = compares ? source_quadword(w, in, 1, lane) : 0, expected;

    do {
        expected = old;
        old = __sync_val_compare_and_swap((Quadword *)at, expected, new);
    } while (!compares && old != expected);
    set_result_lane(w, in, 0, lane, (uint64_t)old);
    set_result_lane(w, in, 1, lane, (uint64_t)(old >> 64));
}

static Step atom_wide(Warp *w, const Insn *in, Mask active)
{
    LaneUpdate *update = in->extra ? update_vector : update_quadword;
    uint64_t addresses[WARP_SIZE];
    Accesses accesses = {addresses, active, ACCESS_ATOMIC, in->bytes};
    Access access;
    unsigned lane = first_lane(active);

    generic_addresses(w, in->src[0], in->displacement, in->mode, addresses);
    while (next_access(w, in, &accesses, &access))
        FOR_ACTIVE (l, access.active)
            update(w, in, l, access.data + access.offsets[l]);
    if (in->extra)
        return warp_continue(w, in);
    return warp_poll(w, in, addresses[lane] * 31 + ((const uint64_t *)reg(w, in->dst[0]))[lane]);
}

Handler *select_wide_atomic(Decoding *d)
{
    const PtxInsn *in = d->ptx;
    unsigned count = take(d, MOD_V2) ? 2 : take(d, MOD_V4) ? 4 : take(d, MOD_V8) ? 8 : 1;

    if (d->type == TYPE_B128) {
        unsigned sources = take(d, MOD_CAS) ? 5 : take(d, MOD_EXCH) ? 3 : 0;
        return count == 1 && in->dst_count == 2 && in->src_count == sources ? atom_wide : NULL;
    }
    d->insn->bytes *= count;
    d->insn->extra = take_operation(d);
    bool fits = in->src_count == 1 + count && in->dst_count <= count && d->insn->bytes <= 16;
    return fits && d->insn->extra ? atom_wide : NULL;
}
