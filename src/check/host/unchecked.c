/* Errors that the program never looks at. Each is reported at once, so that it outlives a crash,
 * and taken back when the thread asks for its last error. Whether a returned error is ignored is
 * judged from the source line, when the report is made. */
#include "check/checkers.h"
#include "check/host/omissions.h"
#include "events/host.h"

enum { MOST_PENDING = 16 };

typedef struct {
    const HostStack *at;
    uint64_t count;
} Failure;

static _Thread_local Failure pending[MOST_PENDING];
static _Thread_local unsigned pending_count;

void host_call_failed(const char *call, const char *error_name, bool is_launch)
{
    if (!(enabled_checks & CHECK_ERRORS))
        return;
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

void host_read_error(void)
{
    while (pending_count) {
        const Failure *failure = &pending[--pending_count];
        Finding finding = unchecked_finding("", "", true, failure->at);
        finding.count = failure->count;
        report_retract(&finding);
    }
}
