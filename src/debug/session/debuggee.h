/* The program that is being debugged, as cli/ offers it. */
#pragma once

#include "base/arena.h"
#include "base/channel.h"

#include <jansson.h>

typedef struct {
    /* Takes a command line as `heddle check` would, unless it was given one at the start. */
    bool (*configure)(const Strings *words, Error *error);
    /* Gives the path of the executable, which it builds if it must. */
    const char *(*build)(Error *error);
    /* The source or script that the user is most likely to mean. May be null. */
    const char *(*main_file)(void);
    /* The arguments may be null, for those that it had last. With no breakpoints, all of it is
     * checked. */
    bool (*start)(const Strings *arguments, bool has_breakpoints, Error *error);
    /* Sends the signal to all of its processes. */
    void (*signal)(int number);

    /* Waits for a message of protocol.h, which has gained a `connection`; or for one of these
     * events: `exited` with a `status`, `output` with a `text` and a `stream`, or `interrupt` for
     * Ctrl-C. Null once the descriptor can be read, unless that is -1. */
    json_t *(*await)(int descriptor);
    /* Each message needs one answer, which this takes over. */
    void (*answer)(const json_t *message, json_t *answer);
    /* Forgets any Ctrl-C that has not been awaited. Returns whether there was one. */
    bool (*take_interrupt)(void);
    Board *board;
} Debuggee;
