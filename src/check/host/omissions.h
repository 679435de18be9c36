/* Findings about what a program left undone, worded alike on the virtual GPU and on a real one. */
#pragma once

#include "findings/finding.h"

/* Unless it is a launch, it holds only if the source ignores the call's result. */
Finding unchecked_finding(const char *call, const char *error_name, bool is_launch,
                          const HostStack *at);
/* `what` is like "a 4-byte buffer", and `free_call` like "cudaFree". */
Finding leak_finding(const char *what, const char *free_call, Location allocation);
