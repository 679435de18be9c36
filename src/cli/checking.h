/* The options that steer the checkers: --skip, --suppressions, --strict, --sarif and --timeout. */
#pragma once

#include "report/gather.h"

/* Only the suppressions are filled in. */
/* Whether some launches may be left out. */
bool checking_is_partial(void);
GatherSettings checking_settings(void);
/* Zero if there is none. */
double checking_timeout(void);
/* Notes the checkers that were skipped, and a timeout. */
void checking_conclude(json_t *report, bool timed_out);
/* Whether the run has failed its checks. */
bool checking_fails(const json_t *report);
