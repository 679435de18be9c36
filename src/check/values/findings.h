/* The words for an undefined value that was used. */
#pragma once

#include "check/common/occurrences.h"

/* An occurrence's cause. */
typedef enum { USE_BRANCH, USE_ADDRESS, USE_RESULT, USE_OUTPUT } Use;

/* For occurrences_report(), with the LaunchInfo as its state. */
void report_undefined_use(void *launch, const Occurrence *occurrence);
