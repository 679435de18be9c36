/* Launches, and calls of a library, that are refused. */
#include "check/checkers.h"
#include "check/host/misuse.h"

static void library_call_refused(const char *call, const char *cause, const char *fix)
{
    report_at_call(&(Finding){.kind = KIND_LAUNCH_CONFIG,
                              .is_warning = checked_mode != MODE_CHECK,
                              .message = phrase("%s does nothing: %s", call, cause),
                              .hint = phrase("%s", fix)},
                   NULL);
}

static void too_many_pending(size_t limit, bool is_refused)
{
    report_at_call(
        &(Finding){.kind = KIND_LAUNCH_RESOURCES,
                   .is_warning = !is_refused,
                   .message = phrase(is_refused ? "the launch is refused: %s from kernels have not "
                                                  "ended, which is the limit"
                                                : "a card may refuse this launch: %s from kernels, "
                                                  "which is the limit, need not have ended",
                                     grouped(limit).text),
                   .hint = phrase("raise cudaLimitDevRuntimePendingLaunchCount with "
                                  "cudaDeviceSetLimit, or launch fewer and larger grids")},
        NULL);
}

const Checker launch_checker = {
    .host = &(const HostObserver){.library_call_refused = library_call_refused,
                                  .too_many_pending = too_many_pending,
                                  .launch_refused = report_refused_launch}};
