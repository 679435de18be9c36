/* What a command of the prompt is given. */
#pragma once

#include "debug/session/session.h"

typedef struct {
    Session *session;
    const char *name; /* in full */
    char *rest;       /* with no blanks at either end; it may be changed */
    FILE *out;
    Error *error;
} Typed;

typedef bool Action(const Typed *typed);

/* control_commands.c */
Action do_break, do_watch, do_delete, do_run, do_kill, do_resume, do_until, do_list, do_quit,
    list_breakpoints;

/* view_commands.c */
Action do_print, do_lanes, do_why, do_backtrace, do_frame, do_thread, do_info;

/* commands.c */

/* A whole number from 0 to INT_MAX, which must be all of the text. */
bool is_count(const char *text, int *count);
bool show_usage(const Typed *typed);
