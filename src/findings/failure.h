#pragma once

#include "base/macros.h"

/* Heddle cannot do what the program asks, so the run cannot be trusted. Said once for each text. */
void report_failure(const char *format, ...) PRINTF_LIKE(1);
/* Counts something that the checkers have passed over or approximated, under these words. */
void count_unchecked(const char *what);
