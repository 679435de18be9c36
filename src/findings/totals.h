/* Records that grow with a program's run, and yet must take constant room. Safe in any thread. */
#pragma once

#include "base/geometry.h"

#include <jansson.h>
#include <stdbool.h>

enum { MAX_LISTED_LAUNCHES = 10000 };

/* Like report_record(), but the value replaces this process's earlier one of the same number. */
void report_total(const char *array, unsigned number, json_t *value);

/* A new entry for the report's `launches`, for the caller to add to and record; or null, once this
 * process has listed as many as a report holds. */
json_t *launch_entry(const char *symbol, Dim3 grid, Dim3 block, uint32_t dynamic_shared);
