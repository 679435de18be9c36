/* Saving a warp's state, so that hand_over.c can give it to the interpreter. */
#include "jit/emit.h"

static void save_word(const Emitter *e, uint32_t offset, Value value)
{
    store(e, saved_for_warp(e, offset, 4), value);
}

Value waiting_place(const Emitter *e, size_t wait)
{
    return saved_for_warp(e, e->layout.waiting + wait * e->plan->warps * sizeof(Mask),
                          sizeof(Mask));
}

void save_state(Emitter *e, uint32_t operation, uint32_t stretch, Value why)
{
    const Plan *plan = e->plan;
    const uint64_t *live = live_at(plan, stretch, operation, e->scratch_set);

    FOR_MEMBERS(index, plan, live, plan->stretches.items[stretch].held)
    {
        if (is_recomputed(&plan->registers[index]))
            e->homes[index].needs_completing = true;
        else if (!plan->registers[index].is_in_memory)
            save_register(e, index);
    }
    FOR_EACH (wait, plan->waits)
        if (may_wait_during(plan, *wait, stretch))
            store(e, waiting_place(e, wait - plan->waits.items), get(e, e->waiting[*wait]));
    save_word(e, e->layout.left_at, word(e, operation));
    save_word(e, e->layout.left_in, word(e, stretch));
    save_word(e, e->layout.why, why);
    save_word(e, e->layout.running, get(e, e->running));
}

void leave_unless(Emitter *e, Value condition, const Operation *op, Bailout why)
{
    if (e->region.is_open) {
        abandon_unless(e, condition, why);
        return;
    }
    Label leaving = new_label(e);
    expect(e, condition, leaving);
    Label staying = LLVMGetInsertBlock(e->builder);
    place(e, leaving);
    save_state(e, op - e->plan->operations, op->stretch, word(e, why));
    LLVMBuildRet(e->builder, e->warp);
    place(e, staying);
}

void emit_completion(Emitter *e)
{
    begin_function(e, COMPLETION_NAME);
    begin_warp(e, load(e, integers(e, 32, 1), field(e, e->saved, e->layout.completed)));
    e->lane = e->plan->lane_by_lane ? lowest_lane(e, saved_word(e, e->layout.running)) : word(e, 0);
    for (uint32_t index = 0; index < e->plan->register_count; index++) {
        const Register *reg = &e->plan->registers[index];
        if (e->homes[index].needs_completing || (is_recomputed(reg) && reg->crosses_barrier))
            save_register(e, index);
    }
    LLVMBuildRet(e->builder, e->warp);
}
