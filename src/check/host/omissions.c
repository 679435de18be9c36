#include "check/host/omissions.h"

Finding unchecked_finding(const char *call, const char *error_name, bool is_launch,
                          const HostStack *at)
{
    return (Finding){
        .kind = "unchecked-error",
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

Finding leak_finding(const char *what, const char *free_call, Location allocation)
{
    return (Finding){.kind = "leak",
                     .is_warning = true,
                     .message = phrase("%s is never freed", what),
                     .hint = phrase("call %s on every path, early returns included", free_call),
                     .locations = {allocation}};
}
