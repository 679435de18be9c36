/* What the prompt and the Debug Adapter Protocol share: the breakpoints, the state of the program,
 * and the focus. */
#pragma once

#include "base/text.h"
#include "debug/common/protocol.h"
#include "debug/session/debuggee.h"
#include "debug/session/program_code.h"
#include "findings/json_values.h"
#include "report/images.h"

typedef enum { SESSION_IDLE, SESSION_RUNNING, SESSION_STOPPED } SessionState;

typedef struct Session {
    const Debuggee *debuggee;
    /* Hears of `stopped`, `exited` and `output`; of `changed` and `removed`, with a `breakpoint`;
     * and of a `note`, with its `text`. */
    void (*tell)(struct Session *session, const json_t *event);
    void *front;

    SessionState state;
    json_t
        *breakpoints; /* as protocol.h has them, with their `hits` and whether each `is_placed` */
    int last_number;
    json_t *stop;
    json_t *focus;   /* null outside a thread */
    json_t *held;    /* the stopped process's message, which awaits a request */
    json_t *waiting; /* the stops of other processes */
    json_t *reply;
    bool is_killing, has_asked_to_pause;
    json_int_t steps_left; /* of a `next` or `step` with a count */
    const char *step_word;

    ProgramCode code;
    bool has_read_code;
    Images *images;
    Path listed_file; /* where `list` goes on from; empty after a stop */
    int listed_line;
    bool wants_to_quit;
} Session;

/* session.c */

void session_open(Session *session);
void session_close(Session *session);
/* Ends any run before it. The arguments may be null. It may be made to pause in its first kernel.
 */
bool session_start(Session *session, const Strings *arguments, bool pauses, Error *error);
void session_kill(Session *session);
/* The second time, it interrupts the program for good. */
void session_pause(Session *session);
/* Deals with one event. False, with nothing done, once the descriptor can be read. */
bool session_serve(Session *session, int descriptor);
/* Takes over the request, which is for the focus unless it names a thread. The caller frees the
 * reply. */
json_t *session_ask(Session *session, json_t *request, Error *error);
bool session_resume(Session *session, json_t *request, Error *error);
/* Null if the program has no PTX of its own. */
const ProgramCode *session_code(Session *session);
/* The user's lines of a reply's `host`, innermost first. The caller frees them. */
json_t *session_host_lines(Session *session, const json_t *reply);

/* breakpoints.c. Each of the first three gives the entry, which may have a `note` for the user. */

/* The condition may be null. */
json_t *break_at_line(Session *session, const char *file, int line, const char *condition,
                      Error *error);
json_t *break_in_function(Session *session, const char *name, const char *condition, Error *error);
/* `where` has the members of a request that name a thread and a frame; null is for the focus. */
json_t *watch_expression(Session *session, const char *expression, const json_t *where,
                         Error *error);
/* Judges it against the program's code, as the first two do. */
bool check_breakpoint(Session *session, json_t *entry, Error *error);
json_t *breakpoint_numbered(const Session *session, json_int_t number);
void delete_breakpoint(Session *session, const json_t *entry);
/* "app.cu:12 if row == 1" */
void print_breakpoint(const json_t *entry, FILE *out);

/* commands.c */

/* It may leave the program running. */
bool run_command(Session *session, const char *line, FILE *out, Error *error);
/* Whether the line starts with a command's whole name, or its usual short form. */
bool is_command(const char *line);
/* What an empty line after it stands for. */
Phrase repetition_of(const char *line);
/* The name of this command in order, or null past the last. */
const char *command_name(size_t index);

/* display.c */

void print_source_lines(const char *file, int first, int last, int marked, FILE *out);
/* The focus's line, after a heading if it `has_moved` to another function or thread. */
void print_focus(const char *heading, const json_t *focus, bool has_moved, FILE *out);
void print_frame(const json_t *frame, size_t number, bool is_selected, FILE *out);
void print_groups(const json_t *reply, FILE *out);

/* prompt.c and adapter.c. Each opens and closes the session. */

void serve_prompt(Session *session, const Strings *commands);
bool serve_adapter(Session *session, int input, FILE *output, Error *error);
