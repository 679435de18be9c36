/* Observed code is cut into regions, in which only the last operation may have an effect. Anything
 * unusual abandons the region, and the interpreter runs it again from its start. */
#include "jit/plan.h"

/* Each region's way out saves the registers that are not in memory already. */
enum { MOST_SAVED_ON_LEAVING = 12, FEW_REGIONS = 2 };

static bool has_effect(const Operation *op)
{
    PtxCategory category = insn_category(op->ptx);

    switch (op->action) {
    case DO_HANDLER:
        return category != CATEGORY_COMPUTE && category != CATEGORY_CACHE_HINT;
    case DO_GATHERED:
        return insn_effects(op->ptx) != EFFECT_WARP;
    case DO_LEAVE:
        return false;
    default:
        return op->action >= DO_STORE && op->action != DO_COLLECTIVE;
    }
}

static void cut_regions(Plan *plan)
{
    FOR_EACH (stretch, plan->stretches) {
        for (uint32_t at = stretch->first; at < stretch->end; at++) {
            Operation *op = &plan->operations[at];
            op->has_effect = has_effect(op);
            /* A warp that waits at a barrier comes to it again in the interpreter. */
            plan->starts_region[at] = at == stretch->first || op[-1].has_effect ||
                                      op->action == DO_BARRIER || op->action == DO_WAIT;
        }
    }
}

/* Whether it can make a NaN from numbers, and so passes on any that it is given. */
static bool may_make_nan(const Operation *op)
{
    PtxOp name = op->ptx->op;

    return op->action == DO_FLOAT && op->ptx->types[0] == TYPE_F32 &&
           (name == OP_add || name == OP_sub || name == OP_mul || name == OP_fma ||
            name == OP_div || name == OP_sqrt);
}

/* Only the last of a chain needs the test. */
static void choose_nan_tests(Plan *plan)
{
    uint32_t *covered_in = NEW_ARRAY(plan->arena, uint32_t, plan->register_count), region = 1;

    for (uint32_t at = plan->operation_count; at-- > 0; region += plan->starts_region[at]) {
        Operation *op = &plan->operations[at];
        const PtxInsn *in = op->ptx;
        bool has_result = in->dst_count && in->dst[0].kind == OPERAND_REGISTER;
        op->tests_nan = may_make_nan(op) && has_result && covered_in[in->dst[0].index] != region;
        FOR_REGISTERS (result, in->dst, in->dst_count)
            covered_in[result->index] = 0;
        if (may_make_nan(op) && has_result && !in->guard.kind)
            FOR_REGISTERS (source, in->src, in->src_count)
                covered_in[source->index] = region;
    }
}

bool passes_unset_on(const Plan *plan, const Operation *op)
{
    const PtxInsn *in = op->ptx;

    return op->action == DO_COPY && in->op == OP_mov && in->dst[0].kind == OPERAND_REGISTER &&
           in->src[0].kind == OPERAND_REGISTER && plan->registers[in->src[0].index].may_be_unset;
}

static void find_unset_registers(Plan *plan)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (const Operation *op = plan->operations; op < plan->operations + plan->operation_count;
             op++) {
            if (!op->ptx->unset && !passes_unset_on(plan, op))
                continue;
            changed |= !plan->registers[op->ptx->dst[0].index].may_be_unset;
            plan->registers[op->ptx->dst[0].index].may_be_unset = true;
        }
    }
}

static bool is_variable(const Register *reg)
{
    return !reg->is_in_memory && !is_recomputed(reg);
}

/* Where many are live, those that would be saved again and again are kept in memory. */
static void count_crowding(const Plan *plan, const uint64_t *live, const uint64_t *held,
                           uint32_t *crowdings)
{
    unsigned count = 0;

    FOR_MEMBERS(index, plan, live, held)
    count += is_variable(&plan->registers[index]);
    FOR_MEMBERS(index, plan, live, held)
    crowdings[index] += count > MOST_SAVED_ON_LEAVING;
}

static void choose_homes(Plan *plan)
{
    uint32_t *crowdings = NEW_ARRAY(plan->arena, uint32_t, plan->register_count);
    RegisterSet live = new_register_set(plan);

    FOR_EACH (stretch, plan->stretches) {
        live_before(plan, stretch->end - 1, live);
        for (uint32_t at = stretch->end; at-- > stretch->first;) {
            step_back(plan->operations[at].ptx, live);
            if (plan->starts_region[at])
                count_crowding(plan, live, stretch->held, crowdings);
        }
    }
    for (uint32_t index = 0; index < plan->register_count; index++)
        plan->registers[index].is_in_memory |=
            crowdings[index] > FEW_REGIONS && !is_recomputed(&plan->registers[index]);
}

void plan_regions(Plan *plan)
{
    plan->starts_region = NEW_ARRAY(plan->arena, bool, plan->operation_count);
    cut_regions(plan);
    if (plan->observation == OBSERVATION_CHECKS) {
        choose_nan_tests(plan);
        find_unset_registers(plan);
    }
    choose_homes(plan);
}
