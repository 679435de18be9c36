/* Suppressions that are always there, but for --strict. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* If `apply`, takes out the findings that they match, and counts them in `built_in_suppressions`.
 * Either way the findings lose their `trait`. */
void built_in_suppressions_conclude(json_t *report, bool apply);
