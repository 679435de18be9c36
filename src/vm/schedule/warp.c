#include "vm/warp.h"

#include "vm/schedule/probe.h"

enum { FUEL = 1 << 14, MOST_HOLDS = 256 };

Group *warp_park(Warp *w, Mask lanes, const Insn *pc, GroupState state)
{
    w->running &= ~lanes;
    if (state == GROUP_READY)
        w->limit = MIN(w->limit, pc);
    for (Group *group = w->groups; group < w->groups + w->group_count; group++) {
        if (group->pc == pc && group->state == state && state != GROUP_AT_BARRIER) {
            group->lanes |= lanes;
            return group;
        }
    }
    w->groups[w->group_count] = (Group){pc, lanes, state, 0};
    return &w->groups[w->group_count++];
}

Step warp_jump(Warp *w, const Insn *in, Mask lanes, const Insn *target)
{
    Mask others = w->running & ~lanes;

    if (target > in && others) {
        warp_park(w, lanes, target, GROUP_READY);
        return warp_continue(w, in);
    }
    if (others)
        warp_park(w, others, in + 1, GROUP_READY);
    if (target <= in && UNLIKELY(--w->fuel < 0))
        warp_park(w, lanes, target, GROUP_YIELDED);
    if (target <= in && UNLIKELY(++w->laps > LAPS_BETWEEN_OFFERS))
        w->limit = w->launch->program->code;
    w->pc = target;
    return STEP_MOVED;
}

Step warp_exit(Warp *w, const Insn *in, Mask lanes)
{
    if (UNLIKELY(fails_trial(w->block)))
        return warp_continue(w, in);
    w->running &= ~lanes;
    w->alive &= ~lanes;
    warp_tell(w, (Sync){SYNC_EXIT, in->site, .lanes = lanes});
    if (!w->alive)
        w->block->alive &= ~lane_bit(w->index);
    if (w->group_count)
        collectives_recheck(w, false);
    if (w->group_count || w->block->alive & ~w->block->runnable & ~lane_bit(w->index))
        barriers_recheck(w);
    if (UNLIKELY(w->launch->info.has_clusters))
        cluster_leave(w, lanes);
    return warp_continue(w, in);
}

Step warp_block(Warp *w, const Insn *in, Mask lanes)
{
    /* The interpreter will count it when they try again. */
    if (lanes == w->running && !(w->block->native_warps >> w->index & 1))
        take_back_step(w, in->site, lanes);
    warp_park(w, lanes, in, GROUP_BLOCKED);
    return warp_continue(w, in);
}

Step warp_yield(Warp *w, const Insn *in)
{
    w->block->spins = true;
    if (w->running)
        warp_park(w, w->running, in + 1, GROUP_YIELDED);
    return STEP_MOVED;
}

Step warp_poll(Warp *w, const Insn *in, uint64_t seen)
{
    uint64_t *last = &w->polls[in->site->index % POLL_SLOTS];
    bool same = *last == seen + in->site->index;

    *last = seen + in->site->index;
    w->has_polled = true;
    return same ? warp_yield(w, in) : warp_continue(w, in);
}

static bool choose_among_groups(Warp *w, const Insn *end)
{
    const Insn *lowest = w->running ? w->pc : end;

    for (const Group *group = w->groups; group < w->groups + w->group_count; group++)
        if (group->state == GROUP_READY)
            lowest = MIN(lowest, group->pc);
    if (w->running && w->pc != lowest)
        warp_park(w, w->running, w->pc, GROUP_READY);
    w->pc = lowest;
    w->limit = end;
    for (unsigned i = w->group_count; i-- > 0;) {
        Group *group = &w->groups[i];
        if (group->state == GROUP_READY && group->pc == lowest) {
            w->running |= group->lanes;
            *group = w->groups[--w->group_count];
        } else if (group->state == GROUP_READY) {
            w->limit = MIN(w->limit, group->pc);
        }
    }
    return w->running;
}

/* A warp is most often whole: running, or in one group at a barrier or just past it. */
ALWAYS_INLINE bool choose_lanes(Warp *w)
{
    const Program *program = w->launch->program;
    const Insn *end = program->code + program->kernel.site_count;

    if (w->group_count > !w->running)
        return choose_among_groups(w, end);
    if (w->group_count && w->groups[0].state == GROUP_READY) {
        w->pc = w->groups[0].pc;
        w->running = w->groups[0].lanes;
        w->group_count = 0;
    }
    w->limit = end;
    return w->running;
}

static void trace(Warp *w, const Insn *in, Mask active)
{
    const Launch *launch = w->launch;
    Trace step = {in->site, w->index, w->running, active, w->banks};

    if (w->traced & TRACED_BY_PROBE)
        probe_step(w, in, active);
    FOR_ACTIVE (i, w->traced & ~TRACED_BY_PROBE)
        if (!launch->observers.items[i]->step(w->block->slots[i], &step))
            w->traced &= ~lane_bit(i) | launch->traced;
}

ALWAYS_INLINE void run_lanes(Warp *w, bool traced)
{
    const Insn *in = w->pc;

    do {
        Mask active = w->running;
        /* Without a guard it names a constant, and three loads in a row would delay the handler. */
        if (!(in->guard & 1))
            active &= *(const Mask *)(w->banks[0] + in->guard) ^ in->flip;
        if (traced && w->traced)
            trace(w, in, active);
        if (!active || in->run(w, in, active) == STEP_NEXT)
            in++;
        else if (w->running)
            in = w->pc;
        else
            return;
    } while (in < w->limit);
    w->pc = in;
}

bool warp_choose_lanes(Warp *w)
{
    return choose_lanes(w);
}

void warp_step(Warp *w)
{
    w->limit = w->launch->program->code;
    run_lanes(w, true);
}

static bool is_taken_over(Warp *w)
{
    w->laps = 0;
    return w->block->offer && w->block->offer(w);
}

/* Under -G even a plain load is repeated, so any loop may be waiting. */
static bool may_wait_for_siblings(const Warp *w)
{
    return w->has_polled || w->block->releases_lanes ||
           w->launch->program->kernel.function->body.unit->debug;
}

/* A loop that only takes long is waited for, as on a card, so its siblings yield with it. */
void warp_hold_siblings(Warp *w)
{
    if (may_wait_for_siblings(w) || !choose_lanes(w))
        return;
    do
        warp_park(w, w->running, w->pc, GROUP_YIELDED);
    while (choose_lanes(w));
    w->block->holds_lanes = true;
    w->block->releases_lanes = ++w->holds > MOST_HOLDS;
}

void warp_refuel(Warp *w)
{
    w->fuel = FUEL;
    w->has_polled = false;
}

/* Whichever warp opens a barrier, they go on from it in order, as they do in compiled code. */
bool warp_run(Warp *w)
{
    warp_refuel(w);
    while (choose_lanes(w)) {
        if (UNLIKELY(w->laps > LAPS_BETWEEN_OFFERS) && is_taken_over(w))
            return false;
        if (UNLIKELY(w->traced))
            run_lanes(w, true);
        else
            run_lanes(w, false);
        if (UNLIKELY(w->fuel < 0))
            warp_hold_siblings(w);
        if (w->block->runnable & (lane_bit(w->index) - 1))
            return false;
    }
    return true;
}

void warp_wake_yielded(Warp *w)
{
    for (Group *group = w->groups; group < w->groups + w->group_count; group++) {
        if (group->state == GROUP_YIELDED) {
            group->state = GROUP_READY;
            w->block->runnable |= lane_bit(w->index);
        }
    }
}

/* Callees lie below the kernel, so lanes that have returned wait for the rest. */
void warp_run_call(Warp *w, const Insn *call)
{
    const Insn *kernel = w->launch->program->entry;

    w->fuel = FUEL;
    call->run(w, call, w->running);
    while (choose_lanes(w) && w->pc < kernel) {
        w->limit = MIN(w->limit, kernel);
        w->laps = 0;
        if (UNLIKELY(w->traced))
            run_lanes(w, true);
        else
            run_lanes(w, false);
        if (w->fuel >= 0)
            continue;
        w->fuel = FUEL;
        warp_wake_yielded(w);
        if (!launch_is_ending(w->launch) || !choose_lanes(w))
            continue;
        if (w->launch->failure == FAULT_NONE || w->launch->failure == FAULT_INTERRUPTED)
            warp_fault(w, w->pc, w->running, (Fault){FAULT_INTERRUPTED});
        warp_exit(w, w->pc, w->running);
    }
}
