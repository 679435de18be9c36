/* Saving a warp's state, so that hand_over.c can give it to the interpreter. */
#include "jit/emit.h"

static void save_word(const Emitter *e, uint32_t offset, Value value)
{
    store(e, field(e, e->saved, offset), value);
}

static void save_state(Emitter *e, const Operation *op, Bailout why)
{
    const Plan *plan = e->plan;
    uint32_t at = (uint32_t)(op - plan->operations);
    const uint64_t *live = live_before(plan, at, e->scratch_set);
    const uint64_t *held = plan->stretches.items[op->stretch].held;

    for (uint32_t index = 0; index < plan->register_count; index++) {
        const Register *reg = &plan->registers[index];
        if (!set_has(live, index) && !set_has(held, index))
            continue;
        if (is_recomputed(reg))
            e->homes[index].needs_completing = true;
        else if (!reg->crosses_barrier)
            save_register(e, index);
    }
    FOR_EACH (wait, plan->waits)
        if (may_wait_during(plan, *wait, op->stretch))
            save_word(e, e->layout.waiting + (wait - plan->waits.items) * sizeof(Mask),
                      get(e, e->waiting[*wait]));
    save_word(e, e->layout.left_at, word(e, at));
    save_word(e, e->layout.why, word(e, why));
    save_word(e, e->layout.running, get(e, e->running));
}

void leave_unless(Emitter *e, Value condition, const Operation *op, Bailout why)
{
    Label leaving = new_label(e);

    expect(e, condition, leaving);
    Label staying = LLVMGetInsertBlock(e->builder);
    place(e, leaving);
    save_state(e, op, why);
    LLVMBuildRet(e->builder, e->warp);
    place(e, staying);
}

void emit_completion(Emitter *e)
{
    begin_function(e, COMPLETION_NAME);
    e->warp = load(e, integers(e, 32, 1), field(e, e->saved, e->layout.completed));
    e->lane =
        e->plan->lane_by_lane
            ? lowest_lane(e, load(e, integers(e, 32, 1), field(e, e->saved, e->layout.running)))
            : word(e, 0);
    for (uint32_t index = 0; index < e->plan->register_count; index++) {
        const Register *reg = &e->plan->registers[index];
        if (e->homes[index].needs_completing || (is_recomputed(reg) && reg->crosses_barrier))
            save_register(e, index);
    }
    LLVMBuildRet(e->builder, e->warp);
}
