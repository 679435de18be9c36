/* The Debug Adapter Protocol. A thread there is a group of lanes that stand together. */
#pragma once

#include "debug/session/session.h"

/* It is always listed, and has the focus when no kernel is running. */
enum { HOST_THREAD = 1 };

typedef struct {
    Session *session;
    FILE *output;
    json_int_t sequence;
    json_int_t line_shift; /* what the client's lines lack of ours */
    bool is_launched, is_configured, has_started, stops_on_entry, has_ended;
    /* An id is an index in one of these, plus one. Each entry has the members of a request. The
     * handles, of frames and of variables, last until the program goes on. */
    json_t *threads, *handles;
    json_t *thread_ids; /* by block and thread */
} Adapter;

/* Gives the response's body, which may be null if it succeeds. */
typedef bool AdapterAction(Adapter *adapter, const json_t *arguments, json_t **body, Error *error);

/* adapter.c */

/* It takes over the body. */
void send_event(Adapter *adapter, const char *event, json_t *body);
void send_output(Adapter *adapter, const char *category, const char *text);

/* adapter_control.c */

AdapterAction on_initialize, on_launch, on_configuration_done, on_set_breakpoints,
    on_set_function_breakpoints, on_data_breakpoint_info, on_set_data_breakpoints,
    on_set_exception_breakpoints, on_continue, on_next, on_step_in, on_step_out, on_pause,
    on_terminate, on_disconnect;
json_t *breakpoint_body(const Adapter *adapter, const json_t *entry);
/* Once both `launch` and `configurationDone` have been answered. */
void start_when_ready(Adapter *adapter);

/* adapter_views.c */

AdapterAction on_threads, on_stack_trace, on_scopes, on_variables, on_evaluate, on_exception_info;
/* For a focus, or for null the host. */
json_int_t thread_id(Adapter *adapter, const json_t *focus);
/* A new request, aimed as the entry is whose id is under this key. With no such key, it is not. */
json_t *request_for(const json_t *table, const json_t *arguments, const char *key, Error *error);
void announce_stop(Adapter *adapter);
