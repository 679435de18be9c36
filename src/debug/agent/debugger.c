/* Decides how each launch runs. One that has a place to stop in is steered and checked. The others
 * are left out of the check, to run at full speed; unless there is no breakpoint at all, when only
 * a finding could stop the program, and so all are checked. */
#include "debug/agent/debugger.h"

#include "debug/agent/agent.h"
#include "events/subscribers.h"

/* The second of the two observers takes the launch that the first has left for it. */
typedef struct {
    Work *work;
    const LaunchInfo *live;
} Unsteered;

static _Thread_local Work *left_unsteered;

static void before_step(Slot *slot, const Trace *step)
{
    const Debugged *debugged = slot->run->owner;
    Stop stop;

    debugger_lock();
    breakpoints_update();
    if (debugged->quest) {
        pursue_quest(slot, step);
    } else if (hits_breakpoint(slot, step, &stop) || course_arrives(slot, step, &stop)) {
        stop.is_before_step = true;
        stop_and_talk(&stop);
    }
    debugger_unlock();
}

static void after_step(Slot *slot, const Trace *step)
{
    Stop stop;

    debugger_lock();
    course_after_step(slot, step);
    if (has_watches() && !slot->run->work->original && changes_watched(slot, step, &stop))
        stop_and_talk(&stop);
    debugger_unlock();
}

static void on_access(Slot *slot, const Access *access)
{
    if (access->kind == ACCESS_LOAD || slot->run->work->original)
        return;
    debugger_lock();
    watches_note_access(slot, access);
    debugger_unlock();
}

static void on_fault(Slot *slot, const Fault *fault)
{
    debugger_lock();
    stop_at_fault(slot, fault);
    debugger_unlock();
}

static void end_block(Slot *slot)
{
    debugger_lock();
    watches_end_block(slot);
    if (course.slot == slot && course.pace == GO_TO_END)
        course.thread = UINT32_MAX; /* the slot's next block is not the focus */
    else if (course.slot == slot)
        course = (Course){GO_TO_ANY, slot->run};
    debugger_unlock();
}

static bool has_failed(const LaunchInfo *launch)
{
    for (size_t i = 0; i < launch->fault_count; i++)
        if (fails_launch(launch->faults[i].kind))
            return true;
    return false;
}

static void conclude(Work *work, const LaunchInfo *live)
{
    const Debugged *debugged = work->run ? work->run->owner : NULL;

    if (course.run && course.run == work->run)
        course = (Course){GO_TO_END};
    if (live->fault_count || debugger_board->wants_pause)
        note_caller(work);
    history_end_launch(work);
    show_findings_of(work, live, debugged ? &debugged->faults : &(NumberSet){0});
    bool is_paused = debugger_board->wants_pause;
    if (is_paused || (course.pace == GO_TO_END && !course.run))
        stop_and_talk(
            &(Stop){is_paused ? REASON_PAUSE : REASON_STEP,
                    phrase("Launch %s of %s has %s. Its buffers can still be printed.",
                           grouped(live->number).text,
                           brief_name(demangled(live->kernel->function->symbol->name).text).text,
                           has_failed(live) ? "failed" : "ended"),
                    .work = work});
}

void debugged_release(Debugged *debugged)
{
    arena_release(&debugged->kernel_breakpoints.arena);
    arena_release(&debugged->faults.arena);
    free(debugged->early_findings.items);
}

/* The checker has counted the early findings again by now. */
static void end_steered(Run *run)
{
    Debugged *debugged = run->owner;

    debugger_lock();
    FOR_EACH (finding, debugged->early_findings)
        report_retract(finding);
    conclude(run->work, debugged->live);
    debugger_unlock();
    run_release(run);
    debugged_release(debugged);
    free(debugged);
}

/* A cluster in which nothing can stop runs at full speed. */
static bool steers(Run *run, uint64_t cluster)
{
    debugger_lock();
    breakpoints_update();
    bool is_finishing = course.pace == GO_TO_END && course.run == run;
    bool is_steered =
        run->code->kernel->calls_runtime || debugger_board->wants_pause || watches_any_block() ||
        (!is_finishing && (course.pace != GO_ON || may_break_in_cluster(run, cluster)));
    debugger_unlock();
    return is_steered;
}

const RunHooks debugged_hooks = {.steers = steers,
                                 .before_step = before_step,
                                 .after_step = after_step,
                                 .access = on_access,
                                 .faulted = on_fault,
                                 .block_ends = end_block,
                                 .launch_ends = end_steered};

static bool is_awaited(const Kernel *kernel)
{
    breakpoints_update();
    return may_break_in(kernel) || debugger_board->wants_pause ||
           (course.pace == GO_TO_ANY && !course.run);
}

static bool leaves_out(const Kernel *kernel)
{
    debugger_lock();
    bool is_checked = is_awaited(kernel) || has_no_breakpoints() || has_watches();
    debugger_unlock();
    return !is_checked;
}

static void *begin_steered(Work *work, const LaunchInfo *launch)
{
    const KernelCode *code = code_of(launch->kernel);
    Debugged *debugged = code ? malloc(sizeof *debugged) : NULL;

    if (!debugged) {
        history_end_launch(work);
        return NULL;
    }
    *debugged = (Debugged){{&debugged_hooks, debugged, work, code, 0, UINT64_MAX}, launch};
    return work->run = &debugged->run;
}

/* A launch that cannot be run again must be steered the first time, to stop at a fault. */
static void *begin_launch(const LaunchInfo *launch)
{
    debugger_lock();
    bool is_steered =
        is_awaited(launch->kernel) || (!launch->is_left_out && launch->kernel->calls_runtime);
    Work *work = history_add_launch(launch, is_steered || !launch->is_left_out);
    is_steered |= work && work->saves_pages && watches_begin_launch(work);
    void *state = !work ? NULL : is_steered ? begin_steered(work, launch) : declined_launch(launch);
    left_unsteered = is_steered ? NULL : work;
    unsteered_launches += left_unsteered != NULL;
    debugger_unlock();
    return state;
}

static void *begin_unsteered(const LaunchInfo *launch)
{
    Unsteered *unsteered = left_unsteered ? malloc(sizeof *unsteered) : NULL;

    if (unsteered)
        *unsteered = (Unsteered){left_unsteered, launch};
    return left_unsteered ? unsteered : declined_launch(launch);
}

static void narrow_unsteered(void *state, Interests *interests)
{
    interests->spaces = ((Unsteered *)state)->work->saves_pages ? 1 << SPACE_GLOBAL : 0;
}

static Wishes on_unsteered_access(void *state, const Access *access)
{
    if (access->kind == ACCESS_LOAD)
        return WISH_NO_MORE;
    save_pages(((Unsteered *)state)->work, access);
    return WISH_NOTHING;
}

static void end_unsteered(void *state)
{
    Unsteered *unsteered = state;

    unsteered_launches--;
    debugger_lock();
    conclude(unsteered->work, unsteered->live);
    debugger_unlock();
    free(unsteered);
}

static void on_transfer(const Transfer *transfer)
{
    debugger_lock();
    history_add_transfer(transfer);
    debugger_unlock();
}

static void on_allocation(Allocation *allocation)
{
    history_note_allocation(allocation);
}

void debugger_subscribe(const Controls *launch_controls)
{
    static const Observer unsteered = {"debugger, unsteered", .begin_launch = begin_unsteered,
                                       .narrow_interests = narrow_unsteered,
                                       .access = on_unsteered_access, .end_launch = end_unsteered};
    static const HostObserver host = {.leaves_out = leaves_out,
                                      .transferring = on_transfer,
                                      .allocated = on_allocation,
                                      .will_free = history_add_free};
    static Observer steered;

    if (!link_open())
        return;
    controls = launch_controls;
    steered = run_observer;
    steered.begin_launch = begin_launch;
    subscribe(&steered, &host);
    subscribe(&unsteered, NULL);
    report_when_shown(stop_at_findings);
}
