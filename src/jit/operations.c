/* One operation: its guard, its code, and the ways out when that code will not do. */
#include "jit/emit.h"

Value read_guard(Emitter *e)
{
    const PtxOperand *guard = &e->op->ptx->guard;

    if (!guard->kind)
        return LLVMConstAllOnes(integers(e, 1, 1));
    Value flags = read_register(e, guard->index);
    return guard->negated ? invert(e, flags) : flags;
}

Value none_active(const Emitter *e, Value flags)
{
    if (width_of(flags) == 1)
        return invert(e, flags);
    return compare_number(e, LLVMIntEQ, apply(e, LLVMAnd, mask_from_flags(e, flags), e->active), 0);
}

static void emit_lanewise(Emitter *e, const Inference *inference)
{
    Outcome outcome = evaluate(e, e->op, inference);
    bool may_need_handler = outcome.needs_handler && !LLVMIsNull(outcome.needs_handler);
    Label slowly = may_need_handler ? new_label(e) : NULL;

    if (outcome.keeps_shape)
        leave_unless(e, outcome.keeps_shape, e->op, BAILOUT_AT_WRAP);
    if (slowly)
        expect(e, none_active(e, outcome.needs_handler), slowly);
    for (unsigned i = 0; i < e->op->ptx->dst_count; i++)
        write_result(e, i, outcome.results[i], &inference->result);
    if (!slowly)
        return;
    Label done = new_label(e);
    go_to(e, done);
    place(e, slowly);
    call_handler(e, inference->result.width, 0);
    go_to(e, done);
    place(e, done);
}

bool some_may_wait(const Emitter *e)
{
    FOR_EACH (wait, e->plan->waits)
        if (may_wait_during(e->plan, *wait, e->op->stretch))
            return true;
    return guard_varies(e->plan, e->op);
}

static void emit_for_active_lanes(Emitter *e)
{
    Inference inference;

    infer(e->plan, e->op, &inference);
    switch (e->op->action) {
    case DO_LOAD:
    case DO_STORE:
    case DO_SHARED_ADD:
        emit_access(e, &inference);
        break;
    case DO_COLLECTIVE:
        if (e->op->ptx->op != OP_activemask && some_may_wait(e))
            leave_unless(e, compare(e, LLVMIntEQ, e->active, get(e, e->alive)), e->op,
                         BAILOUT_AT_INSTRUCTION);
        emit_collective(e, &inference);
        break;
    case DO_HANDLER:
    case DO_GATHERED:
        call_handler(e, inference.result.width, 0);
        break;
    case DO_COPY_ASYNC:
        emit_copy(e);
        break;
    case DO_GROUP_COPIES:
        if (e->plan->observation == OBSERVATION_CHECKS)
            record_copy_group(e);
        break;
    case DO_LEAVE:
        leave_unless(e, LLVMConstNull(integers(e, 1, 1)), e->op, BAILOUT_AT_INSTRUCTION);
        break;
    default:
        emit_lanewise(e, &inference);
    }
}

void emit_operation(Emitter *e)
{
    e->active = get(e, e->running);
    if (!e->op->ptx->guard.kind) {
        emit_for_active_lanes(e);
        return;
    }
    Value guard = read_guard(e);
    Label wanted = new_label(e), done = new_label(e);
    Value idle = none_active(e, guard);
    if (width_of(guard) > 1)
        e->active = apply(e, LLVMAnd, e->active, mask_from_flags(e, guard));
    branch(e, idle, done, wanted);
    place(e, wanted);
    emit_for_active_lanes(e);
    go_to(e, done);
    place(e, done);
}
