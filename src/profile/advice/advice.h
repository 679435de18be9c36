/* What to fix, ranked by a rough count of the multiprocessor cycles that each thing wastes. */
#pragma once

#include <jansson.h>

/* Takes a report whose kernels have their totals and source lines. */
json_t *profile_advice(const json_t *report);
