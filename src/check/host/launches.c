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

const Checker launch_checker = {
    .host = &(const HostObserver){.library_call_refused = library_call_refused,
                                  .launch_refused = report_refused_launch}};
