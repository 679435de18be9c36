/* How each of a kernel's instructions is counted. */
#include "base/text.h"
#include "profile/tally.h"

#include <stdlib.h>

static Mix arithmetic_mix(PtxType type)
{
    return type == TYPE_F32                          ? MIX_FLOAT
           : type == TYPE_F64                        ? MIX_DOUBLE
           : type >= TYPE_F16 && type <= TYPE_BF16X2 ? MIX_HALF
                                                     : MIX_INTEGER;
}

static Mix mix_of(const PtxInsn *in)
{
    const PtxOpInfo *info = &ptx_ops[in->op];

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
    case OP_call:
        return MIX_BRANCH;
    default:
        return ends_with(info->spelling, "mma")               ? MIX_TENSOR
               : insn_has(in, MOD_PARAM)                      ? MIX_MOVE
               : strchr(info->operands, 'm')                  ? MIX_MEMORY
               : info->effects & (EFFECT_JUMPS | EFFECT_ENDS) ? MIX_BRANCH
               : info->effects != EFFECT_PURE                 ? MIX_SYNC
                                                              : arithmetic_mix(in->types[0]);
    }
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
    Plan *plan;
} Planning;

static void merge_sites(void *argument)
{
    Planning *planning = argument;

    planning->merges = find_merges(&planning->scratch, planning->kernel);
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
            .probe = mix == MIX_MEMORY && !in->implicit ? plan->probe_count++ : 0,
            .merge = planning->merges[i],
            .mix = mix,
            .flops = flops_of(in, mix),
            .counted = !in->implicit,
            .branches = in->op == OP_bra && in->guard.kind,
        };
    }
}

/* The tallies are locked. */
static Plan *find_plan(const Kernel *kernel)
{
    void *_Atomic *note = &((Kernel *)kernel)->notes[NOTES_COUNTERS];
    Planning planning = {.kernel = kernel};
    Error ignored;

    if (*note)
        return *note;
    planning.plan = malloc(sizeof(Plan) + kernel->site_count * sizeof(SitePlan));
    if (planning.plan && arena_try(&planning.scratch, &ignored, merge_sites, &planning) &&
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
