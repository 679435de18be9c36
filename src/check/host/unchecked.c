/* Errors that the program never looks at. Each is reported at once, so that it outlives a crash,
 * and taken back when the thread asks for its last error. Whether a returned error is ignored is
 * judged from the source line, when the report is made. */
#include "check/checkers.h"
#include "check/host/misuse.h"

enum { MOST_PENDING = 16 };

typedef struct {
    const HostStack *at;
    uint64_t count;
} Failure;

static _Thread_local Failure pending[MOST_PENDING];
static _Thread_local unsigned pending_count;

static Finding unchecked_finding(const char *call, const char *error_name, bool is_launch,
                                 const HostStack *at)
{
    return (Finding){
        .kind = KIND_UNCHECKED_ERROR,
        .if_ignores = is_launch ? NULL : call,
        .message = phrase("%s fails with %s, and the program never looks at that",
                          is_launch ? "the launch" : call, error_name),
        .hint = phrase(
            "%s", is_launch
                      ? "check cudaGetLastError() straight after the launch: a refused launch does "
                        "not make a later synchronisation fail"
                      : "test what it returns, or cast it to void if the failure does not matter"),
        .locations = {{"call", .stack = at}}};
}

void report_unchecked(const char *call, const char *error_name, bool is_launch)
{
    const HostStack *at = host_stack_here();
    unsigned index = 0;
    while (index < pending_count && pending[index].at != at)
        index++;
    if (index == MOST_PENDING)
        return;
    if (index == pending_count)
        pending[pending_count++] = (Failure){at};
    pending[index].count++;
    Finding finding = unchecked_finding(call, error_name, is_launch, at);
    report_finding(&finding);
}

void retract_unchecked(void)
{
    while (pending_count) {
        const Failure *failure = &pending[--pending_count];
        Finding finding = unchecked_finding("", "", true, failure->at);
        finding.count = failure->count;
        report_retract(&finding);
    }
}

const Checker error_checker = {.host = &(const HostObserver){.call_failed = report_unchecked,
                                                             .error_read = retract_unchecked}};
