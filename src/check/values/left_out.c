/* A launch that is left out may have defined all that it could write, and used all that it could
 * read. Taking it to have done so may hide a finding, but cannot invent one. */
#include "check/common/targets.h"
#include "check/values/values.h"

typedef struct {
    Targets targets;
    bool reads_anywhere, uses_heap;
} Reach;

static void assume_used(void *reach_state, Allocation *allocation, bool may_be_read)
{
    const Reach *reach = reach_state;
    bool may_be_written = allocation->kind == MEMORY_HEAP || is_target(&reach->targets, allocation);

    if (may_be_written)
        define_allocation(allocation, retract_stored);
    else if (may_be_read)
        retract_stored(existing_shadow(allocation));
}

static void assume_reached(void *reach, Allocation *allocation)
{
    assume_used(reach, allocation, ((const Reach *)reach)->reads_anywhere);
}

static void assume_everything(void *state)
{
    const LaunchInfo *info = state;
    const PointerOrigins *origins = pointer_origins(info->kernel);
    Reach reach = {.reads_anywhere = !origins};

    find_targets(info, TARGETS_OF_STORES, &reach.targets);
    for (uint32_t i = 0; origins && i < info->kernel->site_count; i++) {
        const PtxInsn *in = info->kernel->sites[i].origin;
        bool is_plain = insn_category(in) == CATEGORY_LOAD || insn_category(in) == CATEGORY_STORE;
        reach.uses_heap |= in->op == OP_malloc || in->op == OP_runtime;
        reach.reads_anywhere |= is_plain
                                    ? (origins->addresses[i] & (FROM_ANYTHING | FROM_VARIABLE)) != 0
                                    : insn_effects(in) & EFFECT_READS || insn_is_tensor(in);
    }
    for (unsigned i = 0; origins && i < origins->parameter_count; i++) {
        Allocation *allocation = info->allocation_near(traced_parameter(info, origins, i));
        if (allocation && allocation->usable)
            assume_used(&reach, allocation, true);
    }
    if (reach.reads_anywhere || reach.uses_heap || reach.targets.everything ||
        reach.targets.variables || reach.targets.arrays)
        info->each_allocation(assume_reached, &reach);
}

/* Another launch may use what this one writes while it runs, and it may allocate as it goes. */
static void *begin_launch(const LaunchInfo *info)
{
    if (!info->is_left_out)
        return declined_launch(info);
    assume_everything((void *)info);
    return (void *)info;
}

const Observer left_out_value_observer = {"values left out", .begin_launch = begin_launch,
                                          .end_launch = assume_everything};
