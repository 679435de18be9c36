/* A program under `heddle debug`. Each run has a child process to supervise it, as `heddle check`
 * would, so that this one is free to talk with the user. */
#pragma once

#include "cli/options.h"
#include "debug/session/debuggee.h"

typedef enum {
    STREAMS_SHARED,    /* the program has the command's own */
    STREAMS_NO_INPUT,  /* the commands come from there */
    STREAMS_AS_EVENTS, /* it has no input, and its output is told */
} Streams;

/* There can be one. Close it either way. */
const Debuggee *debuggee_open(RunRequest *request, Streams streams, Error *error);
void debuggee_close(void);
