/* Whose line an inlined instruction is. It is charged to the file that has the kernel's body, so
 * that a helper in a header counts apart for each line that calls it. */
#pragma once

#include <jansson.h>

/* Turns the `frames` of each of a kernel's lines into its `file` and `line`, its `called_from`, and
 * the tree of calls `inlined` there. `within` is the last of those that is not the toolkit's. */
void charge_to_callers(const json_t *lines);

/* Adds what a call has of a line's groups of counts: each one's total. */
void add_totals(json_t *sum, const json_t *counted);
/* Adds a tree of calls to that of a line, or of a call. */
void add_calls(json_t *caller, const json_t *calls);
