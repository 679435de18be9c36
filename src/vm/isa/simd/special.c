/* The special registers. The mode says which. */
#include "base/clock.h"
#include "vm/isa/simd/lanes.h"

static Step read_thread_id(Warp *w, const Insn *in, Mask active)
{
    return commit(w, in->dst[0], w->launch->thread_ids[w->index].of[in->mode], 4, active);
}

static uint64_t cycles(const Launch *launch)
{
    return (uint64_t)((double)clock_ns() * launch->info.card->clock_khz / NS_PER_MS);
}

static uint32_t along(Dim3 size, unsigned axis)
{
    return axis == 0 ? size.x : axis == 1 ? size.y : size.z;
}

ALWAYS_INLINE uint64_t warp_value(const Warp *w, PtxSpecial special)
{
    const LaunchInfo *info = &w->launch->info;

    switch (special) {
    case SPECIAL_NTID_X ... SPECIAL_NTID_Z:
        return (&info->block.x)[special - SPECIAL_NTID_X];
    case SPECIAL_CTAID_X ... SPECIAL_CTAID_Z:
        return (&w->block->position.x)[special - SPECIAL_CTAID_X];
    case SPECIAL_NCTAID_X ... SPECIAL_NCTAID_Z:
        return (&info->grid.x)[special - SPECIAL_NCTAID_X];
    case SPECIAL_WARPID:
        return w->index;
    case SPECIAL_NWARPID:
        return info->card->threads_per_multiprocessor / WARP_SIZE;
    case SPECIAL_SMID:
        return w->block->index % info->card->multiprocessors;
    case SPECIAL_NSMID:
        return info->card->multiprocessors;
    case SPECIAL_GRIDID:
        return info->serial;
    case SPECIAL_CLOCK:
    case SPECIAL_CLOCK64:
        return cycles(w->launch);
    case SPECIAL_CLOCK_HI:
        return cycles(w->launch) >> 32;
    case SPECIAL_GLOBALTIMER:
    case SPECIAL_GLOBALTIMER_LO:
        return clock_ns();
    case SPECIAL_GLOBALTIMER_HI:
        return clock_ns() >> 32;
    case SPECIAL_DYNAMIC_SMEM_SIZE:
        return info->dynamic_shared_bytes;
    case SPECIAL_TOTAL_SMEM_SIZE:
        return info->shared_bytes;
    case SPECIAL_ENVREG1:
        return w->launch->grid_workspace >> 32;
    case SPECIAL_ENVREG2:
        return w->launch->grid_workspace;
    case SPECIAL_CLUSTERID_X ... SPECIAL_CLUSTERID_Z:
        return along(divided(w->block->position, info->cluster), special - SPECIAL_CLUSTERID_X);
    case SPECIAL_NCLUSTERID_X ... SPECIAL_NCLUSTERID_Z:
        return along(divided(info->grid, info->cluster), special - SPECIAL_NCLUSTERID_X);
    case SPECIAL_CLUSTER_CTAID_X ... SPECIAL_CLUSTER_CTAID_Z:
        return along(position_in(info->cluster, w->block->rank), special - SPECIAL_CLUSTER_CTAID_X);
    case SPECIAL_CLUSTER_NCTAID_X ... SPECIAL_CLUSTER_NCTAID_Z:
        return along(info->cluster, special - SPECIAL_CLUSTER_NCTAID_X);
    case SPECIAL_CLUSTER_CTARANK:
        return w->block->rank;
    case SPECIAL_CLUSTER_NCTARANK:
        return info->cluster_size;
    case SPECIAL_IS_EXPLICIT_CLUSTER:
        return info->has_clusters;
    default:
        return 0;
    }
}

static Step read_uniform_32(Warp *w, const Insn *in, Mask active)
{
    uint32_t value = warp_value(w, in->mode), out[WARP_SIZE];

    FOR_LANES (l)
        out[l] = value;
    return commit(w, in->dst[0], out, sizeof value, active);
}

static Step read_uniform_64(Warp *w, const Insn *in, Mask active)
{
    uint64_t value = warp_value(w, in->mode), out[WARP_SIZE];

    FOR_LANES (l)
        out[l] = value;
    return commit(w, in->dst[0], out, sizeof value, active);
}

static Step read_predicate(Warp *w, const Insn *in, Mask active)
{
    return commit_predicate(w, in->dst[0], warp_value(w, in->mode) ? ALL_LANES : 0, active);
}

LANEWISE(laneid, uint32_t, uint32_t, l)
LANEWISE(lanemask_eq, uint32_t, uint32_t, lane_bit(l))
LANEWISE(lanemask_lt, uint32_t, uint32_t, lane_bit(l) - 1)
LANEWISE(lanemask_le, uint32_t, uint32_t, 2 * lane_bit(l) - 1)
LANEWISE(lanemask_ge, uint32_t, uint32_t, -lane_bit(l))
LANEWISE(lanemask_gt, uint32_t, uint32_t, -(2 * lane_bit(l)))

SELECTOR(special)
{
    static Handler *const per_lane[SPECIAL_COUNT] = {
        [SPECIAL_TID_X] = read_thread_id,    [SPECIAL_TID_Y] = read_thread_id,
        [SPECIAL_TID_Z] = read_thread_id,    [SPECIAL_LANEID] = laneid,
        [SPECIAL_LANEMASK_EQ] = lanemask_eq, [SPECIAL_LANEMASK_LT] = lanemask_lt,
        [SPECIAL_LANEMASK_LE] = lanemask_le, [SPECIAL_LANEMASK_GE] = lanemask_ge,
        [SPECIAL_LANEMASK_GT] = lanemask_gt,
    };
    Handler *handler = per_lane[d->insn->mode = d->ptx->src[0].index];

    if (type_class(d->type) == CLASS_32)
        return handler ? handler : read_uniform_32;
    return handler ? NULL : d->type == TYPE_PRED ? read_predicate : read_uniform_64;
}
