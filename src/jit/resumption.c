/* Where a warp stops, and where it goes on: barriers, waits, and loops at which it is taken over.
 */
#include "jit/control.h"

static bool is_reached_after_exits(const Plan *plan, uint32_t barrier)
{
    uint32_t reach = plan->operations[barrier].stretch;

    for (uint32_t at = 0; at <= reach; at++) {
        const Stretch *stretch = &plan->stretches.items[at];
        const Operation *last = &plan->operations[stretch->end - 1];
        reach = stretch->loop_end ? MAX(reach, stretch->loop_end - 1) : reach;
        if (last->action == DO_EXIT && (guard_varies(plan, last) || plan->waits.count))
            return true;
    }
    return false;
}

static void restart_lanes(const Emitter *e)
{
    start_lanes(e, is_reached_after_exits(e->plan, e->op - e->plan->operations)
                       ? saved_word(e, e->layout.alive)
                       : first_lanes(e));
}

static void add_votes(const Emitter *e, Value tally, Value flags)
{
    Value lanes = apply(e, LLVMAnd, mask_from_flags(e, flags), get(e, e->running));

    store(e, tally, apply(e, LLVMAdd, get(e, tally), INTRINSIC(e, "llvm.ctpop", lanes)));
}

static void take_count(Emitter *e)
{
    uint32_t mode = e->op->insn->mode, tally = mode & BARRIER_AND ? e->layout.noes : e->layout.ayes;
    Value count = load(e, integers(e, 32, 1), field(e, e->saved, tally));

    e->active = get(e, e->running);
    write_result(e, 0,
                 mode & BARRIER_POPC
                     ? count
                     : compare_number(e, mode & BARRIER_AND ? LLVMIntEQ : LLVMIntNE, count, 0),
                 &(Shape){.width = 1});
}

void emit_barrier(Control *c, uint32_t at)
{
    Emitter *e = c->e;
    Label resumed = new_label(e);
    Value progress = word(e, ++c->barriers_seen);

    if (e->op->ptx->dst_count) {
        add_votes(e, c->ayes, read_lanes(e, 1));
        add_votes(e, c->noes, invert(e, read_lanes(e, 1)));
    }
    store(e, saved_for_warp(e, e->layout.progress, 4), progress);
    store(e, saved_for_warp(e, e->layout.alive, 4), get(e, e->alive));
    store(e, c->another_round, word(e, 1));
    go_to(e, c->next_warp);
    LLVMAddCase(c->resumption, progress, resumed);
    place(e, resumed);
    restart_lanes(e);
    if (e->op->ptx->dst_count)
        take_count(e);
    if (e->plan->observation) {
        e->region.lanes = get(e, e->running);
        observe_results(e);
    }
    go_to(e, c->heads[at + 1]);
}

static void suspend(Emitter *e, Value progress)
{
    uint32_t index = e->op - e->plan->operations;

    save_state(e, index, e->op->stretch, word(e, BAILOUT_AT_INSTRUCTION));
    pass_sources(e);
    store(e, saved_for_warp(e, e->layout.progress, 4), progress);
    store(e, saved_for_warp(e, e->layout.alive, 4), get(e, e->alive));
    store(e, field(e, e->frame, offsetof(NativeFrame, suspended_at)), word(e, index));
    store(e, field(e, e->frame, offsetof(NativeFrame, suspended_lanes)), e->active);
    store(e, field(e, e->frame, offsetof(NativeFrame, fuel)), get(e, e->fuel));
    LLVMBuildRet(e->builder, word(e, NATIVE_SUSPENDED));
}

static void rejoin_waiting(Emitter *e, uint32_t stretch)
{
    const Plan *plan = e->plan;

    FOR_EACH (wait, plan->waits) {
        if (!may_wait_during(plan, *wait, stretch))
            continue;
        store(e, e->waiting[*wait],
              load(e, integers(e, 32, 1), waiting_place(e, wait - plan->waits.items)));
        store(e, e->running, saved_word(e, e->layout.running));
    }
}

static void resume(Emitter *e)
{
    restart_lanes(e);
    rejoin_waiting(e, e->op->stretch);
    e->region.lanes = e->active = guarded_lanes(e);
    take_results(e, WARP_SIZE);
    if (e->plan->observation)
        observe_results(e);
}

void emit_wait(Control *c, uint32_t at)
{
    Emitter *e = c->e;
    Label wanted = new_label(e), resumed = new_label(e);
    Value progress = word(e, ++c->barriers_seen);

    e->active = guarded_lanes(e);
    branch(e, e->op->ptx->guard.kind ? is_any(e, e->active) : LLVMConstAllOnes(integers(e, 1, 1)),
           wanted, c->heads[at + 1]);
    place(e, wanted);
    suspend(e, progress);
    LLVMAddCase(c->resumption, progress, resumed);
    place(e, resumed);
    resume(e);
    go_to(e, c->heads[at + 1]);
}

void emit_entry(Control *c, uint32_t at)
{
    Emitter *e = c->e;
    const Plan *plan = e->plan;
    Stretch *stretch = &plan->stretches.items[at];
    Label entry = new_label(e);

    stretch->entry = ++c->barriers_seen;
    LLVMAddCase(c->resumption, word(e, stretch->entry), entry);
    place(e, entry);
    FOR_MEMBERS(index, plan, stretch->live, stretch->held)
    if (!is_recomputed(&plan->registers[index]))
        load_register(e, index);
    start_lanes(e, saved_word(e, e->layout.alive));
    rejoin_waiting(e, at);
    go_to(e, c->heads[at]);
}
