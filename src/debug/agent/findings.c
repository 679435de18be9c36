/* Stopping at findings. A steered launch stops at once for a bad access. Any other finding is known
 * only when its launch has ended, so that is run again as far as the step which gave cause for it.
 */
#include "check/checkers.h"
#include "debug/agent/agent.h"
#include "events/suspicion.h"

/* By then, every warp of the block has had a turn. */
enum { LAPS_OF_ENDLESS_LOOP = 40000 };

typedef struct Quest {
    const json_t *finding;
    uint64_t block;
    uint32_t thread;
    uint64_t laps; /* for which the thread may run the blamed instruction; zero for no limit */
    bool has_doubt;
    bool takes_any_thread; /* as the finding names none */
} Quest;

/* What this thread is doing when the command shows findings. */
static _Thread_local struct {
    Slot *slot;
    uint32_t thread;
    Work *ending;
    const LaunchInfo *live;
    Debugged *rerun;
} occasion;

static Phrase headline(const json_t *finding)
{
    if (json_object_get(finding, "failure"))
        return phrase("Stopped by %s", text_at(finding, "failure"));
    return phrase("Stopped by the %s %s above", text_at(finding, "kind"),
                  text_at(finding, "severity"));
}

static Stop stop_for(const json_t *finding, Work *work, Slot *slot, uint32_t thread)
{
    return (Stop){REASON_FINDING, headline(finding), .work = work, slot,
                  thread,         .finding = finding};
}

static bool blames(const json_t *finding, const Site *site, size_t places)
{
    const json_t *location;
    size_t index;

    json_array_foreach (json_object_get(finding, "locations"), index, location)
        if (index < places && number_at(location, "ptx_line") == site->origin->line)
            return true;
    return false;
}

static void arrive(Slot *slot, uint32_t thread, bool is_before_step)
{
    Debugged *debugged = slot->run->owner;
    const Quest *quest = debugged->quest;
    Stop stop = stop_for(quest->finding, slot->run->work, slot, thread);

    stop.text =
        phrase("The launch is being run again as far as this%s; `continue` goes back to "
               "its end.\n%s",
               quest->has_doubt ? ", on memory that may have changed since" : "", stop.text.text);
    stop.is_before_step = is_before_step;
    debugged->quest = NULL;
    stop_and_talk(&stop);
}

static void suspect(const Site *site, uint32_t thread)
{
    const Debugged *debugged = occasion.rerun;

    if (debugged->quest && debugged->run.step && !debugged->run.is_abandoned &&
        blames(debugged->quest->finding, site, SIZE_MAX))
        arrive(debugged->run.stepping_slot, thread, false);
}

void pursue_quest(Slot *slot, const Trace *step)
{
    Quest *quest = ((Debugged *)slot->run->owner)->quest;
    uint32_t thread = quest->takes_any_thread ? step->warp * WARP_SIZE + first_lane(step->running)
                                              : quest->thread;

    if (debugger_board->wants_pause)
        slot->run->is_abandoned = true;
    else if (quest->laps && (quest->takes_any_thread || slot->index == quest->block) &&
             step->warp == thread / WARP_SIZE && step->running >> thread % WARP_SIZE & 1 &&
             blames(quest->finding, step->site, quest->takes_any_thread ? SIZE_MAX : 1) &&
             !--quest->laps)
        arrive(slot, thread, true);
}

/* These fail a launch, but are no findings. Null for any other. */
static const char *name_of_failure(FaultKind kind)
{
    return kind == FAULT_ASSERT        ? "a failed assertion"
           : kind == FAULT_TRAP        ? "a trap"
           : kind == FAULT_UNSUPPORTED ? "an instruction that is not supported"
                                       : NULL;
}

/* As a finding, with just what is needed to stop at it. */
static json_t *failure_value(const LaunchInfo *launch, const Fault *fault)
{
    return json_pack("{ss ss so so so s[{si}]}", "failure", name_of_failure(fault->kind), "message",
                     name_of_failure(fault->kind), "kernel",
                     json_text(demangled(launch->kernel->function->symbol->name).text), "block",
                     json_dim3(position_in(launch->grid, fault->block)), "thread",
                     json_dim3(position_in(launch->block, fault->thread)), "locations", "ptx_line",
                     fault->site->origin->line);
}

static uint64_t fault_key(const Fault *fault)
{
    return (uint64_t)fault->site->index * FAULT_NONE + fault->kind;
}

void stop_at_fault(Slot *slot, const Fault *fault)
{
    Debugged *debugged = slot->run->owner;
    Finding finding;

    if (debugged->quest && !slot->run->is_abandoned &&
        blames(debugged->quest->finding, fault->site, 1))
        arrive(slot, fault->thread, false);
    uint64_t key = fault_key(fault);
    if (slot->run->work->original || numbers_have(&debugged->faults, key))
        return;
    numbers_add(&debugged->faults, key);
    if (name_of_failure(fault->kind)) {
        json_t *failure = failure_value(debugged->live, fault);
        Stop stop = stop_for(failure, slot->run->work, slot, fault->thread);
        stop_and_talk(&stop);
        json_decref(failure);
    }
    if (!finding_of_fault(debugged->live, fault, &finding) || !MAKE_ROOM(debugged->early_findings))
        return;
    debugged->early_findings.items[debugged->early_findings.count++] = finding;
    occasion.slot = slot;
    occasion.thread = fault->thread;
    report_finding(&finding);
    report_show();
    occasion.slot = NULL;
}

static uint64_t index_at(const json_t *finding, const char *key, Dim3 size)
{
    const json_t *at = json_object_get(finding, key);

    return index_in(size, (Dim3){json_integer_value(json_array_get(at, 0)),
                                 json_integer_value(json_array_get(at, 1)),
                                 json_integer_value(json_array_get(at, 2))});
}

static bool is_blamed(Run *run, uint64_t cluster)
{
    const Quest *quest = ((Debugged *)run->owner)->quest;

    return !quest || quest->takes_any_thread ||
           cluster == cluster_of(&run->work->launch, quest->block);
}

/* Where blocks cannot depend on each other, the one that is blamed may as well come first. */
static bool is_on_the_way(Run *run, uint64_t cluster)
{
    return is_blamed(run, cluster) || run->code->kernel->communicates ||
           is_kind(((Debugged *)run->owner)->quest->finding, KIND_GLOBAL_RACE);
}

typedef struct {
    Quest quest;
    const LaunchInfo *live; /* null unless the checkers can hear the launch again */
    bool has_arrived;
} Pursuit;

static bool pursue(Work *rerun, void *argument)
{
    static const _Atomic bool never; /* Ctrl-C may be meant as a pause in it */
    Pursuit *pursuit = argument;
    RunHooks hooks = debugged_hooks;
    Debugged debugged = {{&hooks, &debugged, .high = UINT64_MAX}, .quest = &pursuit->quest};
    Observers checkers = pursuit->live ? repeatable_checkers() : (Observers){0};

    hooks.wants = is_on_the_way;
    hooks.steers = is_blamed;
    hooks.launch_ends = NULL;
    occasion.rerun = &debugged;
    on_suspicion = suspect;
    bool has_run = rerun_steered(&debugged.run, rerun,
                                 pursuit->live ? pursuit->live : &rerun->launch, &checkers, &never);
    on_suspicion = NULL;
    pursuit->has_arrived = !debugged.quest;
    if (pursuit->has_arrived && course.pace != GO_ON)
        course = (Course){GO_TO_END};
    debugged_release(&debugged);
    return has_run;
}

static bool has_lost_inputs(const Work *work)
{
    for (const Work *later = latest_work(); later != work->previous; later = later->previous)
        if (!later->is_saved)
            return true;
    return false;
}

/* If the cause does not show itself, the thread's first visit to the blamed place will do. */
static bool stop_in_rerun(const json_t *finding, Work *work, Error *error)
{
    bool names_thread = json_object_get(finding, "thread");
    uint64_t laps = is_kind(finding, KIND_DEADLOCK)
                        ? LAPS_OF_ENDLESS_LOOP
                        : is_kind(finding, KIND_INTERRUPTED) || !names_thread;
    Pursuit pursuit = {{finding, index_at(finding, "block", work->launch.grid),
                        index_at(finding, "thread", work->launch.block), laps,
                        has_lost_inputs(work), !names_thread},
                       work == occasion.ending && !work->launch.is_left_out ? occasion.live : NULL};

    if (!with_rerun(work, pursue, &pursuit, error))
        return false;
    pursuit.quest.laps = 1;
    pursuit.live = NULL;
    return pursuit.has_arrived ||
           (with_rerun(work, pursue, &pursuit, error) &&
            (pursuit.has_arrived ||
             fail(error, "when run again, the launch did not come to that place")));
}

static Work *latest_launch(const char *kernel)
{
    Work *work = occasion.ending ? occasion.ending : latest_work();

    while (work && (!work->launch.kernel ||
                    (kernel && strcmp(demangled(work->launch.kernel->function->symbol->name).text,
                                      kernel) != 0)))
        work = work->previous;
    return work;
}

static void stop_at_finding(const json_t *finding)
{
    bool is_in_kernel =
        number_at(json_array_get(json_object_get(finding, "locations"), 0), "ptx_line");
    Work *work = is_in_kernel ? latest_launch(text_at(finding, "kernel")) : NULL;
    Stop stop = stop_for(finding, work ? work : latest_launch(NULL), NULL, 0);
    Error error = {0};

    if (work && !work->is_running && stop_in_rerun(finding, work, &error)) {
        if (course.pace == GO_ON || occasion.ending)
            return;
        stop = (Stop){REASON_STEP, phrase("The launch has ended."), .work = work};
    } else {
        stop.text = *error.message ? phrase("%s, with no thread to show: %.300s.", stop.text.text,
                                            error.message)
                                   : phrase("%s, with no kernel running.", stop.text.text);
    }
    stop.host = occasion.ending ? NULL : host_stack_here();
    stop_and_talk(&stop);
}

void stop_at_findings(const json_t *findings)
{
    const json_t *finding;
    size_t index;

    debugger_lock();
    json_array_foreach (findings, index, finding) {
        Stop stop = stop_for(finding, occasion.slot ? occasion.slot->run->work : NULL,
                             occasion.slot, occasion.thread);
        /* These come as the program ends, and have no step to go back to. */
        if (is_kind(finding, KIND_LEAK) || is_kind(finding, KIND_LOST_OUTPUT) ||
            is_kind(finding, KIND_UNCHECKED_ERROR))
            continue;
        if (occasion.slot)
            stop_and_talk(&stop);
        else if (!index || course.pace == GO_ON)
            stop_at_finding(finding);
    }
    debugger_unlock();
}

void show_findings_of(Work *work, const LaunchInfo *live, const NumberSet *faults_met)
{
    occasion.ending = work;
    occasion.live = live;
    report_show();
    for (size_t i = 0; i < live->fault_count; i++) {
        const Fault *fault = &live->faults[i];
        json_t *failure =
            name_of_failure(fault->kind) && !numbers_have(faults_met, fault_key(fault))
                ? failure_value(live, fault)
                : NULL;
        if (failure)
            stop_at_finding(failure);
        json_decref(failure);
    }
    occasion.ending = NULL;
}
