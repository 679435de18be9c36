/* Addresses in other blocks of a cluster, and the way into its barrier. */
#include "vm/isa/lane_io.h"
#include "vm/memory/addresses.h"

static Step mapa(Warp *w, const Insn *in, Mask active)
{
    FOR_ACTIVE (l, active) {
        uint64_t address = source_lane(w, in, 0, l);
        int64_t rank = (int64_t)MIN(source_lane(w, in, 1, l), MAX_CLUSTER_BLOCKS - 1);
        int64_t steps = rank - rank_of_address(w->launch, (uint32_t)address);
        set_result_lane(w, in, 0, l, address + steps * (1 << SHARED_RANK_SHIFT));
    }
    return STEP_NEXT;
}

static Step getctarank(Warp *w, const Insn *in, Mask active)
{
    FOR_ACTIVE (l, active)
        set_result_lane(w, in, 0, l,
                        rank_of_address(w->launch, (uint32_t)source_lane(w, in, 0, l)));
    return STEP_NEXT;
}

/* In a launch that names no cluster, a card does nothing to arrive, and waits at a whole barrier.
 */
static Step arrive(Warp *w, const Insn *in, Mask active)
{
    if (w->launch->info.has_clusters)
        cluster_arrive(w, in, active);
    return warp_continue(w, in);
}

static Step wait(Warp *w, const Insn *in, Mask active)
{
    return w->launch->info.has_clusters ? cluster_wait(w, in, active)
                                        : barrier_wait(w, in, active, BARRIER_COUNT - 1, 0, 0);
}

Handler *select_cluster(Decoding *d)
{
    if (d->ptx->op == OP_mapa || d->ptx->op == OP_getctarank) {
        take_space(d);
        return has_vector_operand(d->ptx) ? NULL : d->ptx->op == OP_mapa ? mapa : getctarank;
    }
    take_ordering(d);
    take(d, MOD_ALIGNED);
    return d->ptx->op == OP_cluster_wait ? wait : arrive;
}
