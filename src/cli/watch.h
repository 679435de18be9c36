/* Runs a program and all its descendants to their end, or stops them. */
#pragma once

#include "cli/listener.h"
#include "cli/status_line.h"

typedef struct {
    int status; /* the program's, as a shell would give it */
    bool timed_out;
    unsigned left_running; /* daemons that have not used CUDA, and any that cannot be killed */
} Outcome;

/* A timeout of zero is none. The line is shown if the board wants activity. Fails only if the
 * program cannot be started. */
bool watch_program(const char *program, const char *const *words, double timeout,
                   Listener *listener, StatusLine *line, Outcome *outcome, Error *error);
/* By such an outcome's status. Nothing need then be said of its end. */
bool is_ended_by_debugger(int status);
