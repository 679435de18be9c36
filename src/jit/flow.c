/* Where lanes can go, where they may wait, and which registers they need there. */
#include "jit/plan.h"

static uint32_t target_of(const Plan *plan, const Operation *branch)
{
    return (uint32_t)(branch->insn->target - plan->program->entry);
}

static uint32_t arm_start(const Plan *plan, const Operation *op, unsigned index)
{
    const Insn *arm = ((const Insn *const *)op->insn->extra)[index];

    if (!arm || arm <= op->insn)
        arena_fail(plan->arena, "a jump table leads backwards");
    return (uint32_t)(arm - plan->program->entry);
}

uint32_t arm_of(const Plan *plan, const Operation *op, unsigned index)
{
    return plan->operations[arm_start(plan, op, index)].stretch;
}

static unsigned count_arms(const Operation *op)
{
    return op->action == DO_SWITCH ? op->ptx->src_count - 1 : 0;
}

static const Operation *last_of(const Plan *plan, const Stretch *stretch)
{
    return &plan->operations[stretch->end - 1];
}

RegisterSet new_register_set(const Plan *plan)
{
    return NEW_ARRAY(plan->arena, uint64_t, set_words(plan));
}

void find_stretches(Plan *plan)
{
    Operation *operations = plan->operations;
    bool *starts = NEW_ARRAY(plan->arena, bool, plan->operation_count + 1);

    starts[0] = true;
    for (uint32_t at = 0; at < plan->operation_count; at++) {
        starts[at + 1] |= operations[at].action >= DO_BRANCH;
        if (operations[at].action == DO_BRANCH)
            starts[target_of(plan, &operations[at])] = true;
        for (unsigned i = 0; i < count_arms(&operations[at]); i++)
            starts[arm_start(plan, &operations[at], i)] = true;
        if (operations[at].action == DO_BARRIER || operations[at].action == DO_WAIT)
            PUSH(plan->arena, plan->barriers, at);
    }
    for (uint32_t at = 0; at < plan->operation_count; at++) {
        if (starts[at])
            PUSH(plan->arena, plan->stretches,
                 {at, .waited_from = UINT32_MAX, .live = new_register_set(plan),
                  .held = new_register_set(plan)});
        operations[at].stretch = (uint32_t)plan->stretches.count - 1;
        plan->stretches.items[operations[at].stretch].end = at + 1;
    }
    FOR_EACH (stretch, plan->stretches) {
        const Operation *last = last_of(plan, stretch);
        if (last->action != DO_BRANCH)
            continue;
        stretch->target = operations[target_of(plan, last)].stretch;
        if (stretch->target <= last->stretch)
            plan->stretches.items[stretch->target].loop_end = last->stretch + 1;
    }
}

static void unite(const Plan *plan, RegisterSet set, const uint64_t *other)
{
    for (size_t i = 0; i < set_words(plan); i++)
        set[i] |= other[i];
}

static void mark(RegisterSet set, const PtxOperand *operand, bool live)
{
    uint64_t bit = UINT64_C(1) << operand->index % 64;

    if (operand->kind == OPERAND_REGISTER)
        set[operand->index / 64] = (set[operand->index / 64] & ~bit) | (live ? bit : 0);
}

static void live_after(const Plan *plan, const Stretch *stretch, RegisterSet set)
{
    const Operation *last = last_of(plan, stretch);
    bool stops = insn_effects(last->ptx) & (EFFECT_JUMPS | EFFECT_ENDS);

    memset(set, 0, set_words(plan) * sizeof *set);
    if (last->action == DO_BRANCH)
        unite(plan, set, plan->stretches.items[stretch->target].live);
    for (unsigned i = 0; i < count_arms(last); i++)
        unite(plan, set, plan->stretches.items[arm_of(plan, last, i)].live);
    if ((!stops || last->ptx->guard.kind) && stretch->end < plan->operation_count)
        unite(plan, set, stretch[1].live);
}

void step_back(const PtxInsn *in, RegisterSet set)
{
    for (unsigned i = 0; !in->guard.kind && i < in->dst_count; i++)
        mark(set, &in->dst[i], false);
    for (unsigned i = 0; i < in->src_count; i++)
        mark(set, &in->src[i], true);
    mark(set, &in->guard, true);
}

RegisterSet live_at(const Plan *plan, uint32_t stretch, uint32_t operation, RegisterSet set)
{
    live_after(plan, &plan->stretches.items[stretch], set);
    for (uint32_t at = plan->stretches.items[stretch].end; at-- > operation;)
        step_back(plan->operations[at].ptx, set);
    return set;
}

RegisterSet live_before(const Plan *plan, uint32_t operation, RegisterSet set)
{
    return live_at(plan, plan->operations[operation].stretch, operation, set);
}

uint32_t next_member(const Plan *plan, const uint64_t *a, const uint64_t *b, uint32_t from)
{
    for (; from < plan->register_count; from = from / 64 * 64 + 64) {
        uint64_t members = (a[from / 64] | b[from / 64]) >> from % 64;
        if (members)
            return from + __builtin_ctzll(members);
    }
    return plan->register_count;
}

static bool mark_steering(Plan *plan, const PtxOperand *operands, unsigned count)
{
    bool changed = false;

    FOR_REGISTERS (operand, operands, count) {
        changed |= !plan->registers[operand->index].steers;
        plan->registers[operand->index].steers = true;
    }
    return changed;
}

void find_steering_registers(Plan *plan)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (const Operation *op = plan->operations + plan->operation_count;
             op-- > plan->operations;) {
            bool steers = op->action >= DO_BRANCH;
            FOR_REGISTERS (result, op->ptx->dst, op->ptx->dst_count)
                steers |= plan->registers[result->index].steers;
            if (!steers)
                continue;
            changed |= mark_steering(plan, op->ptx->src, op->ptx->src_count);
            changed |= mark_steering(plan, &op->ptx->guard, 1);
        }
    }
}

void find_live_registers(Plan *plan)
{
    RegisterSet set = new_register_set(plan);
    size_t bytes = set_words(plan) * sizeof *set;

    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = plan->stretches.count; i-- > 0;) {
            Stretch *stretch = &plan->stretches.items[i];
            changed |= memcmp(live_before(plan, stretch->first, set), stretch->live, bytes) != 0;
            memcpy(stretch->live, set, bytes);
        }
    }
    FOR_EACH (stretch, plan->stretches)
        unite(plan, set, stretch->live);
    for (uint32_t reg = 0; reg < plan->register_count; reg++)
        plan->registers[reg].crosses_stretches = set_has(set, reg);
}

void find_kept_registers(Plan *plan)
{
    RegisterSet set = new_register_set(plan), kept = new_register_set(plan);

    FOR_EACH (barrier, plan->barriers) {
        const Operation *op = &plan->operations[*barrier];
        unite(plan, kept, live_before(plan, *barrier, set));
        if (op->action == DO_WAIT)
            unite(plan, kept, plan->stretches.items[op->stretch].held);
        else if (op->ptx->dst_count)
            mark(kept, op->ptx->dst, true);
    }
    FOR_MEMBERS(index, plan, kept, kept)
    plan->registers[index].crosses_barrier = plan->registers[index].is_in_memory = true;
}

bool may_wait_during(const Plan *plan, uint32_t waiting_at, uint32_t running)
{
    return plan->stretches.items[waiting_at].waited_from <= running && running < waiting_at;
}

/* Lanes wait until all the lower ones have come, and those may first go back round a loop. */
static bool wait_from(Plan *plan, uint32_t waiting_at, uint32_t from)
{
    Stretch *stretches = plan->stretches.items;
    uint32_t before = MIN(stretches[waiting_at].waited_from, waiting_at);

    if (from >= stretches[waiting_at].waited_from)
        return false;
    for (uint32_t at = before; at-- > from;) {
        if (last_of(plan, &stretches[at])->action == DO_BRANCH)
            from = MIN(from, stretches[at].target);
        unite(plan, stretches[at].held, stretches[waiting_at].live);
    }
    stretches[waiting_at].waited_from = from;
    return true;
}

static bool passes_waiting_lanes(const Plan *plan, uint32_t from, uint32_t to)
{
    for (uint32_t at = from + 1; at < to; at++)
        if (may_wait_during(plan, at, from))
            return true;
    return false;
}

bool find_waits(Plan *plan)
{
    bool changed = false;

    plan->waits.count = 0;
    for (uint32_t at = 0; at < plan->stretches.count; at++) {
        Stretch *stretch = &plan->stretches.items[at];
        const Operation *last = last_of(plan, stretch);
        if (stretch->waited_from != UINT32_MAX)
            PUSH(plan->arena, plan->waits, at);
        for (unsigned i = 0; i < count_arms(last); i++)
            changed |= wait_from(plan, arm_of(plan, last, i), at + 1);
        if (last->action != DO_BRANCH)
            continue;
        stretch->parks =
            guard_varies(plan, last) || passes_waiting_lanes(plan, at, stretch->target);
        if (stretch->parks && stretch->target > at)
            changed |= wait_from(plan, stretch->target, at + 1);
        else if (stretch->parks)
            changed |= wait_from(plan, at + 1, stretch->target);
    }
    return changed;
}
