/* How each of a kernel's instructions is counted. */
#include "profile/tally.h"
#include "ptx/type_sets.h"

#include <stdlib.h>

static Mix arithmetic_mix(PtxType type)
{
    return type == TYPE_F32                     ? MIX_FLOAT
           : type == TYPE_F64                   ? MIX_DOUBLE
           : type_is_among(type, HALVES | TF32) ? MIX_HALF
                                                : MIX_INTEGER;
}

static Mix computation_mix(const PtxInsn *in)
{

    switch (in->op) {
    case OP_mov:
    case OP_cvt:
    case OP_cvta:
    case OP_selp:
        return MIX_MOVE;
    case OP_div:
    case OP_rem:
    case OP_rcp:
    case OP_sqrt:
    case OP_rsqrt:
    case OP_sin:
    case OP_cos:
    case OP_lg2:
    case OP_ex2:
    case OP_tanh:
        return MIX_SPECIAL;
    default:
        return arithmetic_mix(in->types[0]);
    }
}

static Mix mix_of(const PtxInsn *in)
{
    switch (insn_category(in)) {
    case CATEGORY_COMPUTE:
    case CATEGORY_PROXY_FENCE:
    case CATEGORY_GRID_DEPENDENCY:
        return computation_mix(in);
    case CATEGORY_MATRIX_MULTIPLY:
    case CATEGORY_WARPGROUP_MULTIPLY:
        return MIX_TENSOR;
    case CATEGORY_JUMP:
    case CATEGORY_CALL:
    case CATEGORY_END:
        return MIX_BRANCH;
    case CATEGORY_LOAD:
    case CATEGORY_STORE:
        return insn_space(in) == SPACE_PARAM ? MIX_MOVE : MIX_MEMORY;
    case CATEGORY_ATOMIC:
    case CATEGORY_CACHE_HINT:
    case CATEGORY_MATRIX_LOAD:
    case CATEGORY_MATRIX_STORE:
    case CATEGORY_TEXTURE_FETCH:
    case CATEGORY_TEXTURE_GATHER:
    case CATEGORY_TEXTURE_QUERY:
    case CATEGORY_SURFACE_LOAD:
    case CATEGORY_SURFACE_STORE:
    case CATEGORY_SURFACE_QUERY:
    case CATEGORY_ASYNC_COPY:
    case CATEGORY_BULK_COPY:
    case CATEGORY_TENSOR_COPY:
    case CATEGORY_ASYNC_STORE:
    case CATEGORY_ASYNC_UPDATE:
    case CATEGORY_MAP_EDIT:
    case CATEGORY_MAP_COPY:
    case CATEGORY_MBARRIER_SETUP:
    case CATEGORY_MBARRIER_COUNT:
    case CATEGORY_MBARRIER_ARRIVE:
    case CATEGORY_MBARRIER_WAIT:
        return MIX_MEMORY;
    case CATEGORY_MATRIX_TRANSPOSE:
    case CATEGORY_SHUFFLE:
    case CATEGORY_VOTE:
    case CATEGORY_LANE_QUERY:
    case CATEGORY_SLEEP:
    case CATEGORY_PRINT:
    case CATEGORY_SERVICE:
    case CATEGORY_FENCE:
    case CATEGORY_MEMBAR:
    case CATEGORY_COPY_GROUP:
    case CATEGORY_BULK_GROUP:
    case CATEGORY_WARPGROUP_ORDER:
    case CATEGORY_BARRIER:
    case CATEGORY_WARP_BARRIER:
    case CATEGORY_CLUSTER_ARRIVE:
    case CATEGORY_CLUSTER_WAIT:
    case CATEGORY_UNKNOWN:
        break;
    }
    return MIX_SYNC;
}

static uint8_t flops_of(const PtxInsn *in, Mix mix)
{
    int values = in->types[0] == TYPE_F16X2 || in->types[0] == TYPE_BF16X2 ? 2 : 1;
    int each = in->op == OP_fma || in->op == OP_mad
                   ? 2
                   : in->op == OP_add || in->op == OP_sub || in->op == OP_mul;

    return (int)mix < PRECISIONS ? (uint8_t)(values * each) : 0;
}

typedef struct {
    Arena scratch;
    const Kernel *kernel;
    const Merge *merges;
    MachineCode code;
    Plan *plan;
} Planning;

static void model_ptxas(void *argument)
{
    Planning *planning = argument;

    planning->merges = find_merges(&planning->scratch, planning->kernel);
    planning->code = machine_code_of(&planning->scratch, planning->kernel, planning->merges);
}

static void plan_sites(void *argument)
{
    const Planning *planning = argument;
    const Kernel *kernel = planning->kernel;
    Plan *plan = planning->plan;

    plan->tally = tally_of_kernel(kernel);
    plan->probe_count = 1;
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        const PtxInsn *in = kernel->sites[i].origin;
        Mix mix = mix_of(in);
        plan->sites[i] = (SitePlan){
            .line = tally_of_line(plan->tally, in),
            .probe = (mix == MIX_MEMORY || in->op == OP_wgmma) && !in->implicit
                         ? plan->probe_count++
                         : 0,
            .merge = planning->merges[i],
            .mix = mix,
            .flops = flops_of(in, mix),
            .counted = !in->implicit,
            .branches = in->op == OP_bra && in->guard.kind,
        };
        plan->has_atomics |= insn_category(in) == CATEGORY_ATOMIC;
        plan->has_barriers |= insn_category(in) == CATEGORY_BARRIER;
    }
    plan_warp_times(&tallies_arena, plan);
}

/* A kernel frees each of its notes, so the plan is one block. Null if memory runs out. */
static Plan *new_plan(const MachineCode *code)
{
    size_t count = code->kernel->site_count;
    size_t head = ROUND_UP(sizeof(Plan) + count * sizeof(SitePlan), sizeof(WarpTime));
    Plan *plan = calloc(1, head + count * sizeof(WarpTime) + machine_code_bytes(code));

    if (plan) {
        plan->site_times = (WarpTime *)((char *)plan + head);
        plan->code = machine_code_copy(code, plan->site_times + count);
    }
    return plan;
}

/* The tallies are locked. */
static Plan *find_plan(const Kernel *kernel)
{
    void *_Atomic *note = &((Kernel *)kernel)->notes[NOTES_COUNTERS];
    Planning planning = {.kernel = kernel};
    Error ignored;

    if (*note)
        return *note;
    if (arena_try(&planning.scratch, &ignored, model_ptxas, &planning) &&
        (planning.plan = new_plan(&planning.code)) &&
        arena_try(&tallies_arena, &ignored, plan_sites, &planning))
        *note = planning.plan;
    else
        free(planning.plan);
    arena_release(&planning.scratch);
    return *note;
}

const Plan *plan_of(const Kernel *kernel)
{
    tallies_lock();
    const Plan *plan = find_plan(kernel);
    tallies_unlock();
    return plan;
}

void plan_launch(const Kernel *kernel, const KernelNeeds *needs)
{
    tallies_lock();
    const Plan *plan = find_plan(kernel);
    if (plan)
        plan->tally->needs = *needs;
    tallies_unlock();
}
