/* The parts of a report that tell of speed: `kernels`, `copies`, `program` and `advice`. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

/* profile.c. Joins the totals of the processes, finds their source lines, and adds the advice. The
 * report must have its `card`. */
void profile_conclude(json_t *report);

/* profile_text.c */
void profile_print(const json_t *report, FILE *out);

/* html/page.c */
bool report_write_html(const json_t *report, const char *path, Error *error);
