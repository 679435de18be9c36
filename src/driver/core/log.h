/* The driver's log of errors. */
#pragma once

/* For a call that the program made, and that is returning this error. */
void log_failure(const char *call, int error, const char *error_name);
