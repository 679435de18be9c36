/* The function that runs a block. Each warp in turn runs until it ends or comes to a barrier, and
 * the rounds go on until none has come to one. Where warps take turns, it runs one to its next
 * wait. */
#include "jit/control.h"

static void add_attribute(const Emitter *e, LLVMAttributeIndex where, const char *name)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));

    LLVMAddAttributeAtIndex(e->function, where, LLVMCreateEnumAttribute(e->context, kind, 0));
}

void begin_function(Emitter *e, const char *name)
{
    LLVMTypeRef types[] = {e->pointer, e->pointer, e->pointer, e->pointer};

    e->function = LLVMAddFunction(
        e->module, name, LLVMFunctionType(integers(e, 32, 1), types, COUNT_OF(types), false));
    e->frame = LLVMGetParam(e->function, 0);
    e->saved = LLVMGetParam(e->function, 1);
    e->parameters = LLVMGetParam(e->function, 2);
    e->shared = LLVMGetParam(e->function, 3);
    add_attribute(e, LLVMAttributeFunctionIndex, "nounwind");
    add_attribute(e, 2, "noalias");
    e->prologue = new_label(e);
    Label body = new_label(e);
    place(e, e->prologue);
    go_to(e, body);
    place(e, body);
}

/* Where to look next when no lanes are running: the lowest stretch beyond `after` where some may
 * have been waiting while `during` ran. */
static Label next_waiting(const Control *c, uint32_t after, uint32_t during)
{
    const Plan *plan = c->e->plan;

    FOR_EACH (wait, plan->waits)
        if (*wait > after && plan->stretches.items[*wait].waited_from <= during)
            return c->heads[*wait];
    return c->ended;
}

static void go_on_with(const Control *c, Value lanes, uint32_t at)
{
    store(c->e, c->e->running, lanes);
    if (c->e->op->ptx->guard.kind)
        branch(c->e, is_any(c->e, lanes), c->heads[at + 1], next_waiting(c, at, at + 1));
    else
        go_to(c->e, next_waiting(c, at, at + 1));
}

static void add_waiting(const Emitter *e, uint32_t at, Value lanes)
{
    store(e, e->waiting[at], apply(e, LLVMOr, get(e, e->waiting[at]), lanes));
}

static void jump_back(const Control *c, uint32_t target)
{
    Emitter *e = c->e;
    Label refuel = new_label(e), leave = new_label(e);
    Value fuel = apply_number(e, LLVMSub, get(e, e->fuel), 1);

    store(e, e->fuel, fuel);
    expect(e, is_any(e, fuel), refuel);
    go_to(e, c->heads[target]);
    place(e, refuel);
    store(e, e->fuel, word(e, NATIVE_FUEL));
    save_state(e, e->plan->stretches.items[target].first, target, word(e, BAILOUT_TO_YIELD));
    branch(e,
           is_any(e, CALL_SERVICE(e, must_leave, integers(e, 8, 1), e->frame, e->saved, e->warp)),
           leave, c->heads[target]);
    place(e, leave);
    LLVMBuildRet(e->builder, e->warp);
}

static void emit_branch(const Control *c, uint32_t at)
{
    Emitter *e = c->e;
    const Stretch *stretch = &e->plan->stretches.items[at];
    Value guard = read_guard(e), running = get(e, e->running);
    Value taking = apply(e, LLVMAnd, running, mask_from_flags(e, guard));
    Value staying = apply(e, LLVMXor, running, taking);

    if (stretch->parks && stretch->target > at) {
        add_waiting(e, stretch->target, taking);
        go_on_with(c, staying, at);
        return;
    }
    if (e->op->ptx->guard.kind) {
        Label taken = new_label(e);
        branch(e, stretch->parks ? is_any(e, taking) : guard, taken, c->heads[at + 1]);
        place(e, taken);
    }
    if (stretch->parks) {
        add_waiting(e, at + 1, staying);
        store(e, e->running, taking);
    }
    if (stretch->target > at)
        go_to(e, c->heads[stretch->target]);
    else
        jump_back(c, stretch->target);
}

static void emit_switch(const Control *c, uint32_t at)
{
    Emitter *e = c->e;
    unsigned arms = e->op->ptx->src_count - 1;
    Value running = get(e, e->running), index = read_lanes(e, 0);
    Value taking = apply(e, LLVMAnd, running, mask_from_flags(e, read_guard(e)));

    for (unsigned i = 0; i < arms; i++) {
        Value choosing = mask_from_flags(e, compare_number(e, LLVMIntEQ, index, i));
        add_waiting(e, arm_of(e->plan, e->op, i), apply(e, LLVMAnd, taking, choosing));
    }
    go_on_with(c, apply(e, LLVMXor, running, taking), at);
}

static void emit_exit(const Control *c, uint32_t at)
{
    Emitter *e = c->e;
    Value guard = read_guard(e);

    if (e->op->ptx->guard.kind && width_of(guard) == 1) {
        Label taken = new_label(e);
        branch(e, guard, taken, c->heads[at + 1]);
        place(e, taken);
        guard = like(guard, 1);
    }
    Value running = get(e, e->running);
    Value ending = apply(e, LLVMAnd, running, mask_from_flags(e, guard));
    if (e->plan->takes_turns)
        CALL_SERVICE(e, end_lanes, NULL, e->frame, e->warp, word(e, e->op - e->plan->operations),
                     ending);
    else if (e->plan->observation == OBSERVATION_CHECKS && e->plan->program->kernel.has_barriers)
        record_sync(e, SYNC_EXIT, ending, 0);
    store(e, e->alive, apply(e, LLVMXor, get(e, e->alive), ending));
    go_on_with(c, apply(e, LLVMXor, running, ending), at);
}

void start_lanes(const Emitter *e, Value lanes)
{
    store(e, e->running, lanes);
    store(e, e->alive, lanes);
}

Value first_lanes(const Emitter *e)
{
    unsigned odd = volume(e->plan->block) % WARP_SIZE;

    if (e->plan->lane_by_lane)
        return apply(e, LLVMShl, word(e, 1), e->lane);
    if (!odd)
        return word(e, ALL_LANES);
    return choose(e, compare_number(e, LLVMIntEQ, e->warp, e->plan->warps - 1),
                  word(e, lane_bit(odd) - 1), word(e, ALL_LANES));
}

static Value frame_word(const Emitter *e, size_t offset)
{
    return load(e, integers(e, 32, 1), field(e, e->frame, offset));
}

Value guarded_lanes(Emitter *e)
{
    return apply(e, LLVMAnd, get(e, e->running), mask_from_flags(e, read_guard(e)));
}

/* Skipping a stretch leaves its registers as they were, which would seem to carry them round. */
static void forget_last_iteration(Emitter *e, const Stretch *head)
{
    for (uint32_t at = head->first; at < e->plan->stretches.items[head->loop_end - 1].end; at++) {
        const PtxInsn *in = e->plan->operations[at].ptx;
        for (const PtxOperand *result = in->dst; result < in->dst + in->dst_count; result++)
            if (result->kind == OPERAND_REGISTER && !set_has(head->live, result->index) &&
                !set_has(head->held, result->index))
                forget_register(e, result->index);
    }
}

static void gather_waiting(const Control *c, uint32_t at)
{
    Emitter *e = c->e;
    Value lanes = apply(e, LLVMOr, get(e, e->running), get(e, e->waiting[at]));
    Label body = new_label(e);

    store(e, e->running, lanes);
    store(e, e->waiting[at], word(e, 0));
    branch(e, is_any(e, lanes), body, next_waiting(c, at, at));
    place(e, body);
    /* If no lanes can be waiting anywhere else, these are all of them, and LLVM may know which. */
    if (next_waiting(c, at, at) == c->ended)
        store(e, e->running, get(e, e->alive));
}

/* What could make the interpreter take over must be known before the operation has an effect. */
static void check_beforehand(Emitter *e)
{
    const Operation *op = e->op;

    if (op->action == DO_BARRIER && some_may_wait(e))
        leave_unless(e, compare(e, LLVMIntEQ, get(e, e->running), get(e, e->alive)), op,
                     BAILOUT_AT_INSTRUCTION);
    bool needs_members = op->has_effect && (op->action == DO_GATHERED ||
                                            insn_category(op->ptx) == CATEGORY_GRID_DEPENDENCY);
    needs_members |= op->action == DO_WAIT && !only_polls(op->ptx) && some_may_wait(e);
    if (op->action != DO_SWITCH && !needs_members)
        return;
    e->active = guarded_lanes(e);
    if (needs_members)
        require_members(e);
    else
        leave_unless(
            e,
            none_active(e, compare_number(e, LLVMIntUGE, read_lanes(e, 0), op->ptx->src_count - 1)),
            op, BAILOUT_AT_INSTRUCTION);
}

static bool is_control(const Operation *op)
{
    return op->action >= DO_BRANCH && op->action != DO_LEAVE;
}

static void emit_observed_operation(Emitter *e, uint32_t index)
{
    const Operation *op = e->op;

    if (e->plan->starts_region[index] && index != e->region.first) {
        close_region(e);
        open_region(e, index, op->stretch);
    }
    observe_sources(e);
    check_beforehand(e);
    if (op->has_effect)
        close_region(e);
    if (is_control(op))
        return;
    if (op->has_effect)
        store(e, e->handled, word(e, HANDLED));
    emit_operation(e);
    observe_results(e);
    if (!op->has_effect)
        return;
    open_region(e, index + 1, op->stretch);
    abandon_unless(e, compare_number(e, LLVMIntEQ, get(e, e->handled), HANDLED), BAILOUT_TO_TRACE);
}

static void emit_operations(Emitter *e, uint32_t at)
{
    const Stretch *stretch = &e->plan->stretches.items[at];

    if (e->plan->observation)
        open_region(e, stretch->first, at);
    for (uint32_t index = stretch->first; index < stretch->end; index++) {
        e->op = &e->plan->operations[index];
        if (e->plan->observation)
            emit_observed_operation(e, index);
        else if (is_control(e->op))
            check_beforehand(e);
        else
            emit_operation(e);
    }
    if (e->region.is_open)
        close_region(e);
}

static void emit_stretch(Control *c, uint32_t at)
{
    Emitter *e = c->e;
    const Stretch *stretch = &e->plan->stretches.items[at];

    place(e, c->heads[at]);
    if (stretch->loop_end)
        forget_last_iteration(e, stretch);
    if (e->waiting[at])
        gather_waiting(c, at);
    emit_operations(e, at);
    if (e->op->action == DO_BRANCH)
        emit_branch(c, at);
    else if (e->op->action == DO_SWITCH)
        emit_switch(c, at);
    else if (e->op->action == DO_EXIT)
        emit_exit(c, at);
    else if (e->op->action == DO_BARRIER)
        emit_barrier(c, at);
    else if (e->op->action == DO_WAIT)
        emit_wait(c, at);
    else
        go_to(e, c->heads[at + 1]);
}

static void lay_out_saved(Emitter *e)
{
    SavedLayout *layout = &e->layout;

    layout->progress = reserve_saved(e, 4 * e->plan->warps);
    layout->alive = reserve_saved(e, 4 * e->plan->warps);
    layout->ayes = reserve_saved(e, 4);
    layout->noes = reserve_saved(e, 4);
    layout->left_at = reserve_saved(e, 4 * e->plan->warps);
    layout->left_in = reserve_saved(e, 4 * e->plan->warps);
    layout->why = reserve_saved(e, 4 * e->plan->warps);
    layout->running = reserve_saved(e, 4 * e->plan->warps);
    layout->completed = reserve_saved(e, 4);
    layout->waiting = reserve_saved(e, 4 * e->plan->waits.count * e->plan->warps);
    layout->live = reserve_saved(e, 8 * set_words(e->plan));
}

static void start_warp(Control *c)
{
    Emitter *e = c->e;
    Label fresh = new_label(e);

    FOR_EACH (wait, e->plan->waits)
        store(e, e->waiting[*wait] = new_variable(e, integers(e, 32, 1)), word(e, 0));
    for (uint32_t index = 0; index < e->plan->register_count; index++)
        forget_register(e, index);
    if (e->plan->barriers.count || e->plan->takes_over) {
        Value progress = saved_word(e, e->layout.progress);
        c->resumption = LLVMBuildSwitch(e->builder, progress, c->next_warp, 0);
        LLVMAddCase(c->resumption, word(e, 0), fresh);
    } else {
        go_to(e, fresh);
    }
    place(e, fresh);
    start_lanes(e, first_lanes(e));
    go_to(e, c->heads[0]);
    place(e, c->ended);
    if (e->plan->barriers.count)
        store(e, saved_for_warp(e, e->layout.progress, 4), word(e, WARP_ENDED));
    go_to(e, c->next_warp);
}

static void begin_turn(Emitter *e, Value turn)
{
    if (e->plan->lane_by_lane) {
        begin_warp(e, apply_number(e, LLVMUDiv, turn, WARP_SIZE));
        e->lane = apply_number(e, LLVMURem, turn, WARP_SIZE);
        return;
    }
    /* This tells LLVM the range, so that it can drop the checks of tile[threadIdx.x]. */
    begin_warp(e, INTRINSIC(e, "llvm.umin", turn, word(e, e->plan->warps - 1)));
    e->lane = word(e, 0);
}

static void emit_rounds(Control *c)
{
    Emitter *e = c->e;
    uint64_t turns = e->plan->lane_by_lane ? volume(e->plan->block) : e->plan->warps;
    Value turn = new_variable(e, integers(e, 32, 1));
    Label round = new_label(e), warp = new_label(e), after = new_label(e);
    Label opening = new_label(e), end = new_label(e);

    store(e, e->fuel, word(e, NATIVE_FUEL));
    if (e->plan->barriers.count)
        store(e, field(e, e->saved, e->layout.progress),
              LLVMConstNull(integers(e, 32, e->plan->warps)));
    go_to(e, round);
    place(e, round);
    store(e, turn, word(e, 0));
    store(e, c->another_round, word(e, 0));
    store(e, c->ayes, word(e, 0));
    store(e, c->noes, word(e, 0));
    go_to(e, warp);
    place(e, warp);
    Value counted = get(e, turn);
    begin_turn(e, counted);
    start_warp(c);
    place(e, c->next_warp);
    Value next = apply_number(e, LLVMAdd, counted, 1);
    store(e, turn, next);
    branch(e, compare_number(e, LLVMIntULT, next, turns), warp, after);
    place(e, after);
    store(e, field(e, e->saved, e->layout.ayes), get(e, c->ayes));
    store(e, field(e, e->saved, e->layout.noes), get(e, c->noes));
    branch(e, is_any(e, get(e, c->another_round)), opening, end);
    place(e, opening);
    if (e->plan->observation)
        CALL_SERVICE(e, open_barrier, NULL, e->frame, e->saved);
    go_to(e, round);
    place(e, end);
    LLVMBuildRet(e->builder, word(e, NATIVE_ENDED));
}

static void emit_turn(Control *c)
{
    Emitter *e = c->e;

    store(e, e->fuel, frame_word(e, offsetof(NativeFrame, fuel)));
    begin_turn(e, frame_word(e, offsetof(NativeFrame, warp)));
    start_warp(c);
    place(e, c->next_warp);
    LLVMBuildRet(e->builder, word(e, NATIVE_ENDED));
}

void emit_kernel(Emitter *e)
{
    Plan *plan = e->plan;
    size_t count = plan->stretches.count;
    Control c = {e, NEW_ARRAY(plan->arena, Label, count + 1)};
    LLVMTypeRef number = integers(e, 32, 1);

    e->waiting = NEW_ARRAY(plan->arena, Value, count);
    e->homes = NEW_ARRAY(plan->arena, Home, plan->register_count);
    e->scratch_set = new_register_set(plan);
    lay_out_saved(e);
    begin_function(e, RUN_NAME);
    e->running = new_variable(e, number);
    e->alive = new_variable(e, number);
    e->fuel = new_variable(e, number);
    e->handled = new_variable(e, number);
    c.another_round = new_variable(e, number);
    c.ayes = new_variable(e, number);
    c.noes = new_variable(e, number);
    for (size_t at = 0; at < count; at++)
        c.heads[at] = new_label(e);
    c.heads[count] = c.ended = new_label(e);
    c.next_warp = new_label(e);
    find_buffers(e);
    (plan->takes_turns ? emit_turn : emit_rounds)(&c);
    for (uint32_t at = 0; at < count; at++)
        emit_stretch(&c, at);
    for (uint32_t at = 0; at < count; at++)
        if (plan->takes_over && plan->stretches.items[at].loop_end)
            emit_entry(&c, at);
    emit_completion(e);
}
