/* The adapter's messages: reading them, choosing their actions, and sending events. */
#include "debug/session/adapter.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_HEADER = 4096, LONGEST_MESSAGE = 16 << 20 };

static const struct {
    const char *command;
    AdapterAction *action;
} actions[] = {
    {"initialize", on_initialize},
    {"launch", on_launch},
    {"configurationDone", on_configuration_done},
    {"setBreakpoints", on_set_breakpoints},
    {"setFunctionBreakpoints", on_set_function_breakpoints},
    {"dataBreakpointInfo", on_data_breakpoint_info},
    {"setDataBreakpoints", on_set_data_breakpoints},
    {"setExceptionBreakpoints", on_set_exception_breakpoints},
    {"continue", on_continue},
    {"next", on_next},
    {"stepIn", on_step_in},
    {"stepOut", on_step_out},
    {"pause", on_pause},
    {"terminate", on_terminate},
    {"disconnect", on_disconnect},
    {"threads", on_threads},
    {"stackTrace", on_stack_trace},
    {"scopes", on_scopes},
    {"variables", on_variables},
    {"evaluate", on_evaluate},
    {"exceptionInfo", on_exception_info},
};

static void send_message(Adapter *adapter, json_t *message)
{
    json_object_set_new(message, "seq", json_integer(++adapter->sequence));
    char *text = json_dumps(message, JSON_COMPACT);
    if (text)
        fprintf(adapter->output, "Content-Length: %zu\r\n\r\n%s", strlen(text), text);
    adapter->has_ended |= fflush(adapter->output) != 0;
    free(text);
    json_decref(message);
}

void send_event(Adapter *adapter, const char *event, json_t *body)
{
    send_message(adapter, json_pack("{ss ss so}", "type", "event", "event", event, "body",
                                    body ? body : json_object()));
}

void send_output(Adapter *adapter, const char *category, const char *text)
{
    send_event(adapter, "output",
               json_pack("{ss so}", "category", category, "output", json_text(text)));
}

static void tell(Session *session, const json_t *event)
{
    Adapter *adapter = session->front;
    const char *kind = text_at(event, "event");

    if (strcmp(kind, "stopped") == 0) {
        json_array_clear(adapter->handles);
        announce_stop(adapter);
    } else if (strcmp(kind, "output") == 0) {
        send_output(adapter, text_at(event, "stream"), text_at(event, "text"));
    } else if (strcmp(kind, "note") == 0) {
        send_output(adapter, "console", phrase("%s\n", text_at(event, "text")).text);
    } else if (strcmp(kind, "exited") != 0) {
        send_event(adapter, "breakpoint",
                   json_pack("{ss so}", "reason", kind, "breakpoint",
                             breakpoint_body(adapter, json_object_get(event, "breakpoint"))));
    } else if (!json_is_true(json_object_get(event, "was_killed"))) {
        send_event(adapter, "exited", json_pack("{sI}", "exitCode", number_at(event, "status")));
        send_event(adapter, "terminated", NULL);
    }
}

static void respond(Adapter *adapter, const json_t *request)
{
    const char *command = text_at(request, "command");
    json_t *body = NULL;
    Error error;
    size_t i = 0;

    while (i < COUNT_OF(actions) && strcmp(actions[i].command, command) != 0)
        i++;
    bool succeeded =
        i < COUNT_OF(actions)
            ? actions[i].action(adapter, json_object_get(request, "arguments"), &body, &error)
            : fail(&error, "heddle debug does not support `%s`", command);
    json_t *message = succeeded ? NULL : json_text(error.message);
    if (message)
        body = json_pack("{s{si sO}}", "error", "id", 1, "format", message);
    send_message(adapter,
                 json_pack("{ss sI ss sb so* so}", "type", "response", "request_seq",
                           number_at(request, "seq"), "command", command, "success", succeeded,
                           "message", message, "body", body ? body : json_object()));
    if (succeeded && actions[i].action == on_initialize)
        send_event(adapter, "initialized", NULL);
    if (succeeded && actions[i].action == on_terminate)
        send_event(adapter, "terminated", NULL);
    start_when_ready(adapter);
}

static bool read_exactly(int input, char *bytes, size_t size)
{
    for (ssize_t got; size; bytes += got, size -= got)
        if ((got = TEMP_FAILURE_RETRY(read(input, bytes, size))) <= 0)
            return false;
    return true;
}

/* It reads no further than the message, so that waiting for the next one works. Null, with an empty
 * error, at the input's end. */
static json_t *read_message(int input, Error *error)
{
    static const char field[] = "Content-Length:";
    char header[LONGEST_HEADER] = "";
    json_error_t cause;

    for (size_t size = 0;
         !ends_with(header, "\r\n\r\n") && !ends_with(header, "\n\n") && size + 1 < sizeof header;)
        if (!read_exactly(input, header + size++, 1))
            return NULL;
    const char *length = strcasestr(header, field);
    unsigned long size = length ? strtoul(length + strlen(field), NULL, 10) : 0;
    char *text = size && size <= LONGEST_MESSAGE ? malloc(size) : NULL;
    json_t *message = NULL;
    if (!text)
        fail(error, "a message needs a Content-Length from 1 to %d", LONGEST_MESSAGE);
    else if (read_exactly(input, text, size) && !(message = json_loadb(text, size, 0, &cause)))
        fail(error, "a message is not JSON: %s", cause.text);
    free(text);
    return message;
}

bool serve_adapter(Session *session, int input, FILE *output, Error *error)
{
    Adapter adapter = {session, output, .threads = json_pack("[{}]"), json_array(), json_object()};

    *error = (Error){0};
    session->tell = tell;
    session->front = &adapter;
    session_open(session);
    while (!adapter.has_ended && !session->wants_to_quit) {
        if (session_serve(session, input))
            continue;
        json_t *message = read_message(input, error);
        adapter.has_ended = !message;
        if (strcmp(text_at(message, "type"), "request") == 0)
            respond(&adapter, message);
        json_decref(message);
    }
    session_close(session);
    json_decref(adapter.threads);
    json_decref(adapter.handles);
    json_decref(adapter.thread_ids);
    return !*error->message;
}
