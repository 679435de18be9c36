/* What to fix, ranked by the time that each fix would save. */
#pragma once

#include <jansson.h>

/* Takes a report whose kernels have their totals and source lines. */
json_t *profile_advice(const json_t *report);
