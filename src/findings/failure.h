#pragma once

#include "base/macros.h"

/* Heddle cannot do what the program asks, so the run cannot be trusted. Said once for each text. */
void report_failure(const char *format, ...) PRINTF_LIKE(1);
