/* The options that steer the checkers: --skip, --suppressions, --sarif and --timeout. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

/* Stops the program, if --timeout was given, once that time has passed. */
void checking_watch(pid_t program);
/* Leaves out what is suppressed, and notes a timeout. */
void checking_conclude(json_t *report);
/* Whether the run has failed its checks. */
bool checking_fails(const json_t *report);
