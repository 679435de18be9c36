/* `bar` and `bar.red`. The barriers themselves are in vm/schedule/barrier.c. */
#include "vm/isa/simd/lanes.h"

/* The selector arranges the sources as number, thread count and vote. */
static Step bar(Warp *w, const Insn *in, Mask active)
{
    const uint32_t *id = words(w, in->src[0]);

    for (Mask left = active, same; left; left &= ~same) {
        unsigned lane = first_lane(left);
        same = in->src[0] & 1 ? left : left & LANES_WHERE(id[l] == id[lane]);
        barrier_wait(w, in, same, id[lane] % BARRIER_COUNT,
                     in->bytes ? words(w, in->src[1])[lane] : 0, predicate(w, in->src[2]));
    }
    return warp_continue(w, in);
}

SELECTOR(barrier)
{
    Insn *insn = d->insn;
    unsigned sources = d->ptx->src_count;

    take_ordering(d);
    take(d, MOD_ALIGNED);
    insn->bytes = barrier_is_counted(d->ptx);
    if (d->ptx->op == OP_bar) {
        insn->mode = take(d, MOD_ARRIVE) * BARRIER_ONLY_ARRIVES;
        return insn->mode || take(d, MOD_SYNC) ? bar : NULL;
    }
    insn->src[2] = insn->site->src[sources - 1];
    if (d->type == TYPE_PRED)
        insn->mode = take(d, MOD_AND) ? BARRIER_AND : take(d, MOD_OR) * BARRIER_OR;
    else
        insn->mode = take(d, MOD_POPC) * BARRIER_POPC;
    return insn->mode ? bar : NULL;
}
