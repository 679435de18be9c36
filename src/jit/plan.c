#include "jit/plan.h"

enum {
    MAX_OPERATIONS = 20000,
    MANY_OPERATIONS = 10000,
    MAX_FORMULA_SIZE = 32,
    FEWEST_ROW_LANES = 8,
    GATHER_WEIGHT = 4
};

static void list_operations(Plan *plan)
{
    const Program *program = plan->program;
    const PtxFunction *kernel = program->kernel.function;

    plan->operation_count = (uint32_t)(program->code + program->kernel.site_count - program->entry);
    if (plan->operation_count > MAX_OPERATIONS)
        arena_fail(plan->arena, "it has more than %d instructions", MAX_OPERATIONS);
    plan->operations = NEW_ARRAY(plan->arena, Operation, plan->operation_count);
    plan->register_count = (uint32_t)kernel->registers.count;
    plan->registers = NEW_ARRAY(plan->arena, Register, plan->register_count);
    for (uint32_t at = 0; at < plan->operation_count; at++) {
        const Site *site = program->entry[at].site;
        const PtxInsn *in = site->origin;
        if (in->op == OP_alloca)
            arena_fail(plan->arena, "it uses %s", ptx_ops[in->op].spelling);
        plan->operations[at] = (Operation){&program->entry[at], in};
        for (unsigned i = 0; i < in->dst_count; i++) {
            if (in->dst[i].kind != OPERAND_REGISTER)
                continue;
            Register *reg = &plan->registers[in->dst[i].index];
            reg->class = type_class(kernel->registers.items[in->dst[i].index]);
            reg->any_nan = reg->class == CLASS_32;
            reg->ref = site->dst[i];
            reg->written_by = &plan->operations[at];
            reg->writes++;
        }
    }
}

static Register *register_of(const Plan *plan, const PtxOperand *operand)
{
    return operand->kind == OPERAND_REGISTER ? &plan->registers[operand->index] : NULL;
}

static void find_formula(const Plan *plan, const Operation *op)
{
    const PtxInsn *in = op->ptx;
    uint32_t size = 1;

    if (op->action > DO_SELECT || in->guard.kind)
        return;
    for (unsigned i = 0; i < in->src_count; i++) {
        const Register *source = register_of(plan, &in->src[i]);
        size += !source ? 0 : source->formula_size ? source->formula_size : MAX_FORMULA_SIZE;
    }
    for (unsigned i = 0; i < in->dst_count; i++) {
        Register *result = register_of(plan, &in->dst[i]);
        if (result && result->writes == 1 && size <= MAX_FORMULA_SIZE)
            result->formula_size = size;
    }
}

bool is_recomputed(const Register *reg)
{
    return reg->formula_size && reg->shape.width < WARP_SIZE;
}

bool is_long(const Plan *plan)
{
    return plan->operation_count * (plan->observation ? 2 : 1) > MANY_OPERATIONS;
}

static bool gives_only_the_cards_nan(const Plan *plan, const Operation *op)
{
    if (!moves_value(op))
        return is_f32_arithmetic(op);
    const PtxOperand *source = op->ptx->src;
    if (source->kind == OPERAND_REGISTER)
        return register_of(plan, source)->any_nan;
    return source->kind == OPERAND_IMMEDIATE && source->type == TYPE_F32 &&
           (source->value & INT32_MAX) <= 0x7f800000;
}

/* A chain of arithmetic then needs its NaNs made right only once, at the end. */
static bool rule_out_any_nan(const Plan *plan, const Operation *op)
{
    bool changed = false;

    for (unsigned i = 0; i < op->ptx->dst_count; i++) {
        Register *reg = register_of(plan, &op->ptx->dst[i]);
        if (reg && reg->any_nan && !gives_only_the_cards_nan(plan, op)) {
            reg->any_nan = false;
            changed = true;
        }
    }
    return changed;
}

/* A base is shared by all lanes, so a write that some lanes must not see needs a base for each. */
static bool spread_shapes(const Plan *plan, const Operation *op)
{
    const Stretch *stretch = &plan->stretches.items[op->stretch];
    Inference inference;
    bool changed = false;

    if (!op->ptx->dst_count)
        return false;
    infer(plan, op, &inference);
    for (unsigned i = 0; inference.result.width && i < op->ptx->dst_count; i++) {
        Register *reg = register_of(plan, &op->ptx->dst[i]);
        if (!reg)
            continue;
        Shape shape = shape_join(&reg->shape, &inference.result, plan->rows);
        if (guard_varies(plan, op) ||
            (set_has(stretch->held, op->ptx->dst[i].index) && !reg->formula_size))
            shape = (Shape){.width = WARP_SIZE, .object = shape.object};
        changed |= !shapes_equal(&shape, &reg->shape);
        reg->shape = shape;
    }
    return changed;
}

static void number_windows(Plan *plan)
{
    plan->windows = NEW_ARRAY(plan->arena, uint32_t, plan->operation_count + 1);
    for (uint32_t at = 0; at < plan->operation_count; at++) {
        Action action = plan->operations[at].action;
        plan->windows[at + 1] = plan->windows[at] + (action == DO_COPY_ASYNC) +
                                (action >= DO_LOAD && action <= DO_COPY_ASYNC);
    }
}

static void analyse(Plan *plan)
{
    Dim3 block = plan->block;
    bool has_rows = block.x >= FEWEST_ROW_LANES && WARP_SIZE % block.x == 0 && block.y > 1;

    plan->warps = (unsigned)DIVIDE_UP(volume(block), WARP_SIZE);
    plan->rows = has_rows ? WARP_SIZE / block.x : 1;
    for (unsigned axis = 0; axis < 3; axis++)
        plan->thread_ids[axis] =
            plan->lane_by_lane ? (Shape){.width = 1} : shape_of_thread_id(block, axis);
    list_operations(plan);
    choose_actions(plan);
    number_windows(plan);
    find_stretches(plan);
    find_live_registers(plan);
    find_steering_registers(plan);
    for (uint32_t at = 0; at < plan->operation_count; at++)
        find_formula(plan, &plan->operations[at]);
    for (bool changed = true; changed;) {
        changed = find_waits(plan);
        for (uint32_t at = 0; at < plan->operation_count; at++) {
            changed |= rule_out_any_nan(plan, &plan->operations[at]);
            changed |= spread_shapes(plan, &plan->operations[at]);
        }
    }
    find_kept_registers(plan);
}

/* Whether nothing but a race could show in what order a warp's lanes ran. */
static bool lanes_are_independent(const Plan *plan)
{
    for (const Operation *op = plan->operations; op < plan->operations + plan->operation_count;
         op++) {
        bool is_access = op->action == DO_LOAD || op->action == DO_STORE;
        if (is_access ? insn_space(op->ptx) != SPACE_GLOBAL && insn_space(op->ptx) != SPACE_CONST
                      : op->action > DO_STORE && op->action != DO_BRANCH && op->action != DO_EXIT)
            return false;
    }
    return true;
}

/* Loops that end at a different turn in each lane, and mostly gather, gain nothing from vectors. */
static bool loops_mostly_gather(const Plan *plan)
{
    uint32_t gathers = 0, operations = 0;

    FOR_EACH (latch, plan->stretches) {
        if (!latch->parks || plan->stretches.items + latch->target > latch)
            continue;
        for (uint32_t at = plan->stretches.items[latch->target].first; at < latch->end; at++) {
            const Operation *op = &plan->operations[at];
            gathers += op->action == DO_LOAD && source_shape(plan, op, 0).width == WARP_SIZE;
            operations++;
        }
    }
    return GATHER_WEIGHT * gathers > operations;
}

void plan_kernel(Plan *plan)
{
    analyse(plan);
    if (plan->observation)
        plan_regions(plan);
    if (plan->observation || plan->takes_turns || !loops_mostly_gather(plan) ||
        !lanes_are_independent(plan))
        return;
    *plan = (Plan){plan->arena,
                   plan->program,
                   plan->block,
                   .cautious = plan->cautious,
                   .abilities = plan->abilities,
                   .lane_by_lane = true};
    analyse(plan);
    if (!plan->cautious)
        guess_buffers(plan);
}
