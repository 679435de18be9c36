/* Running a launch again, with no effect on the program. */
#include "debug/state/run.h"
#include "findings/finding.h"

_Atomic unsigned unsteered_launches;

bool with_rerun(Work *launch, bool (*use)(Work *rerun, void *argument), void *argument,
                Error *error)
{
    const char *obstacle =
        launch->launch.kernel->calls_runtime ? "it calls CUDA's runtime, which cannot be undone"
        : unsteered_launches ? "a kernel of another stream is still using the memory"
                             : NULL;
    bool was_muted = findings_are_muted;

    if (obstacle)
        return fail(error, "launch %s of %s cannot be run again: %s",
                    grouped(launch->launch.number).text,
                    brief_name(demangled(launch->launch.kernel->function->symbol->name).text).text,
                    obstacle);
    Work *rerun = history_wind_back(launch);
    if (!rerun)
        return fail_out_of_memory(error);
    findings_are_muted = true;
    bool has_run = use(rerun, argument);
    findings_are_muted = was_muted;
    if (history_wind_on(rerun))
        return has_run || fail_out_of_memory(error);
    report_failure(
        "memory ran out while a launch was run again, so its stores were not all undone");
    return fail_out_of_memory(error);
}

bool rerun_steered(Run *run, Work *rerun, const LaunchInfo *launch, const Observers *others,
                   const _Atomic bool *is_cancelled)
{
    Rerun again = {launch, &run_observer, run, others, &run->is_abandoned, is_cancelled};

    run->work = rerun;
    run->code = code_of(launch->kernel);
    rerun->run = run;
    bool has_run = run->code && controls->rerun(&again);
    run->has_missed_memory = again.has_missed_memory;
    rerun->run = NULL;
    run_release(run);
    return has_run;
}
