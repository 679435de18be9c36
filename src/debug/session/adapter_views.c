/* The adapter's requests that look at a stopped program. */
#include "debug/session/adapter.h"

#include <stdlib.h>

/* Beyond this, a client shows an array in pages. */
enum { MOST_UNPAGED = 100 };

static json_t *aim_of(const json_t *focus)
{
    return json_pack("{sO* sO*}", "block", json_object_get(focus, "block"), "thread",
                     json_object_get(focus, "thread"));
}

json_int_t thread_id(Adapter *adapter, const json_t *focus)
{
    Phrase key = phrase("%lld %lld", number_at(focus, "block"), number_at(focus, "thread"));

    if (focus && !json_object_get(adapter->thread_ids, key.text)) {
        json_array_append_new(adapter->threads, aim_of(focus));
        add_number(adapter->thread_ids, key.text, (json_int_t)json_array_size(adapter->threads));
    }
    return focus ? number_at(adapter->thread_ids, key.text) : HOST_THREAD;
}

json_t *request_for(const json_t *table, const json_t *arguments, const char *key, Error *error)
{
    const json_t *entry = json_array_get(table, number_at(arguments, key) - 1);

    if (!json_is_integer(json_object_get(arguments, key)))
        return json_object();
    if (!entry)
        fail(error, "`%s` is not one that this stop has given", key);
    return entry ? json_deep_copy(entry) : NULL;
}

/* It takes over `more`. */
static json_int_t add_handle(Adapter *adapter, const json_t *aim, json_t *more)
{
    json_t *entry = aim_of(aim);

    json_object_update_new(entry, json_pack("{sO*}", "frame", json_object_get(aim, "frame")));
    json_object_update_new(entry, more);
    json_array_append_new(adapter->handles, entry);
    return (json_int_t)json_array_size(adapter->handles);
}

void announce_stop(Adapter *adapter)
{
    const json_t *stop = adapter->session->stop;
    const char *text = text_at(stop, "text");
    json_int_t number = number_at(stop, "breakpoint");

    if (*text && (!number || strchr(text, '\n')))
        send_output(adapter, "console", phrase("%s\n", text).text);
    send_event(adapter, "stopped",
               json_pack("{ss sI sb sO* so*}", "reason", text_at(stop, "reason"), "threadId",
                         thread_id(adapter, adapter->session->focus), "allThreadsStopped", true,
                         "text", json_object_get(stop, "finding"), "hitBreakpointIds",
                         number ? json_pack("[I]", number) : NULL));
}

bool on_exception_info(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    const json_t *stop = adapter->session->stop;

    if (!json_object_get(stop, "finding"))
        return fail(error, "the program has not stopped at a finding");
    *body = json_pack("{ss ss ss}", "exceptionId",
                      *text_at(stop, "kind") ? text_at(stop, "kind") : "failure", "description",
                      text_at(stop, "finding"), "breakMode", "always");
    return true;
}

bool on_threads(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    Session *session = adapter->session;
    json_t *reply = session->state == SESSION_STOPPED
                        ? session_ask(session, json_pack("{ss}", "do", "threads"), error)
                        : NULL;
    json_t *threads = array_at(*body = json_object(), "threads"), *group;
    size_t index;

    json_array_foreach (json_object_get(reply, "groups"), index, group)
        json_array_append_new(
            threads, json_pack("{sI so}", "id", thread_id(adapter, group), "name",
                               json_sprintf("block %s, thread %s (warp %lld, %s): %s",
                                            text_at(group, "block_name"),
                                            text_at(group, "thread_name"), number_at(group, "warp"),
                                            text_at(group, "lanes"), text_at(group, "state"))));
    json_array_append_new(threads, json_pack("{si ss}", "id", HOST_THREAD, "name", "host"));
    json_decref(reply);
    return true;
}

static json_t *frame_body(Adapter *adapter, const json_t *frame, json_int_t id, const char *hint)
{
    const char *file = text_at(frame, "file");
    json_t *source = *file ? json_pack("{ss ss}", "name", path_name(file), "path", file) : NULL;

    return json_pack("{sI so so* sI si ss}", "id", id, "name",
                     json_text(brief_name(text_at(frame, "function")).text), "source", source,
                     "line", source ? number_at(frame, "line") - adapter->line_shift : 0, "column",
                     source != NULL, "presentationHint", hint);
}

/* A client opens the top frame, so the library's calls inside the user's line are left out. */
static void add_kernel_frames(Adapter *adapter, json_t *frames, const json_t *aim,
                              const json_t *reply)
{
    const json_t *all = json_object_get(reply, "frames"), *frame;
    size_t index, first = 0;

    while (first < json_array_size(all) &&
           !json_is_true(json_object_get(json_array_get(all, first), "is_users")))
        first++;
    json_array_foreach (all, index, frame)
        if (index >= first || first == json_array_size(all))
            json_array_append_new(
                frames,
                frame_body(adapter, frame,
                           add_handle(adapter, aim, json_pack("{si}", "frame", (int)index)),
                           json_is_true(json_object_get(frame, "is_users")) ? "normal" : "subtle"));
}

bool on_stack_trace(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    json_t *aim = request_for(adapter->threads, arguments, "threadId", error), *line;
    json_t *request = aim ? json_deep_copy(aim) : NULL;
    size_t index;

    json_object_set_new(request, "do", json_string("frames"));
    json_t *reply = aim ? session_ask(adapter->session, request, error) : NULL,
           *frames = json_array();
    json_t *lines = session_host_lines(adapter->session, reply);
    if (number_at(arguments, "threadId") != HOST_THREAD)
        add_kernel_frames(adapter, frames, aim, reply);
    else
        json_array_foreach (lines, index, line)
            json_array_append_new(
                frames, frame_body(adapter, line,
                                   add_handle(adapter, NULL, json_pack("{sb}", "is_host", true)),
                                   "normal"));
    /* The parameters of the launch need a frame to be shown in. */
    if (reply && !json_array_size(frames))
        json_array_append_new(
            frames, json_pack("{sI ss si si}", "id",
                              add_handle(adapter, NULL, json_pack("{sb}", "is_host", true)), "name",
                              "host", "line", 0, "column", 0));
    json_int_t total = (json_int_t)json_array_size(frames), levels = number_at(arguments, "levels");
    for (json_int_t skipped = MIN(number_at(arguments, "startFrame"), total); skipped > 0;
         skipped--)
        json_array_remove(frames, 0);
    while (levels > 0 && (json_int_t)json_array_size(frames) > levels)
        json_array_remove(frames, json_array_size(frames) - 1);
    *body = reply ? json_pack("{sO sI}", "stackFrames", frames, "totalFrames", total) : NULL;
    json_decref(frames);
    json_decref(lines);
    json_decref(reply);
    json_decref(aim);
    return *body;
}

bool on_scopes(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    static const struct {
        const char *title, *scope;
    } scopes[] = {{"Locals", "locals"}, {"Arguments", "arguments"}, {"Indices", "indices"}};
    json_t *aim = request_for(adapter->handles, arguments, "frameId", error);

    if (!aim)
        return false;
    json_t *list = array_at(*body = json_object(), "scopes");
    for (size_t i = json_object_get(aim, "is_host") != NULL; i < COUNT_OF(scopes); i++)
        json_array_append_new(
            list, json_pack("{ss sI sb}", "name", scopes[i].title, "variablesReference",
                            add_handle(adapter, aim, json_pack("{ss}", "scope", scopes[i].scope)),
                            "expensive", false));
    json_decref(aim);
    return true;
}

/* The members that a variable and the result of an evaluation have in common. */
static json_t *value_body(Adapter *adapter, const json_t *aim, const json_t *row,
                          const char *expression, const char *key)
{
    json_int_t elements = number_at(row, "elements");
    bool has_parts = elements || number_at(row, "members");

    return json_pack(
        "{ss sO* sI so*}", key, text_at(row, "value"), "type", json_object_get(row, "type"),
        "variablesReference",
        has_parts ? add_handle(adapter, aim, json_pack("{ss}", "expression", expression)) : 0,
        "indexedVariables", elements > MOST_UNPAGED ? json_integer(elements) : NULL);
}

static json_t *ask_as(Adapter *adapter, const json_t *aim, const json_t *arguments, json_t *request,
                      Error *error)
{
    json_object_update_missing(request, (json_t *)aim);
    if (json_is_true(json_object_get(json_object_get(arguments, "format"), "hex")))
        json_object_set_new(request, "format", json_string("x"));
    return session_ask(adapter->session, request, error);
}

bool on_variables(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    json_t *aim = request_for(adapter->handles, arguments, "variablesReference", error), *row;
    json_t *reply = aim ? ask_as(adapter, aim, arguments,
                                 json_pack("{ss sI sI}", "do", "variables", "start",
                                           number_at(arguments, "start"), "count",
                                           number_at(arguments, "count")),
                                 error)
                        : NULL;
    json_t *list = reply ? array_at(*body = json_object(), "variables") : NULL;
    bool wants_named = strcmp(text_at(arguments, "filter"), "named") == 0;
    size_t index;

    json_array_foreach (json_object_get(reply, "variables"), index, row) {
        if (wants_named && *text_at(row, "name") == '[')
            continue;
        json_t *variable = value_body(adapter, aim, row, text_at(row, "expression"), "value");
        json_object_update_new(variable, json_pack("{ss ss}", "name", text_at(row, "name"),
                                                   "evaluateName", text_at(row, "expression")));
        json_array_append_new(list, variable);
    }
    json_decref(reply);
    json_decref(aim);
    return list;
}

/* The console's commands act where the client has its focus, and it is told if they move that. */
static bool evaluate_command(Adapter *adapter, const json_t *aim, const char *line, json_t **body,
                             Error *error)
{
    Session *session = adapter->session;
    json_t *request = json_object_get(aim, "thread") ? json_deep_copy(aim) : NULL;
    Blob text = {0};
    FILE *out = open_memstream(&text.bytes, &text.size);

    json_object_set_new(request, "do", json_string("focus"));
    json_t *reply = request ? session_ask(session, request, error) : NULL;
    if (reply) {
        json_decref(session->focus);
        session->focus = json_incref(json_object_get(reply, "focus"));
    }
    json_decref(reply);
    json_int_t thread = thread_id(adapter, session->focus);
    bool is_done = out ? run_command(session, line, out, error) : fail_out_of_memory(error);
    if (out)
        fclose(out);
    if (is_done && text.size)
        text.bytes[text.size - 1] = '\0';
    *body = is_done ? json_pack("{so si}", "result", json_text(text.bytes), "variablesReference", 0)
                    : NULL;
    free(text.bytes);
    if (session->state == SESSION_RUNNING)
        send_event(adapter, "continued",
                   json_pack("{sI sb}", "threadId", thread, "allThreadsContinued", true));
    else if (session->state == SESSION_STOPPED && thread != thread_id(adapter, session->focus))
        send_event(adapter, "stopped",
                   json_pack("{ss sI sb}", "reason", REASON_STEP, "threadId",
                             thread_id(adapter, session->focus), "allThreadsStopped", true));
    return is_done;
}

bool on_evaluate(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    const char *expression = text_at(arguments, "expression"),
               *context = text_at(arguments, "context");
    json_t *aim = request_for(adapter->handles, arguments, "frameId", error);
    bool is_console = !*context || strcmp(context, "repl") == 0;

    if (aim && is_command(expression) &&
        (is_console || starts_with(expression, "why ") || starts_with(expression, "lanes "))) {
        evaluate_command(adapter, aim, expression, body, error);
    } else if (aim) {
        json_t *reply =
            ask_as(adapter, aim, arguments,
                   json_pack("{ss ss}", "do", "print", "expression", expression), error);
        if (reply && is_console)
            json_object_set(reply, "value", json_object_get(reply, "text"));
        *body = reply ? value_body(adapter, aim, reply, expression, "result") : NULL;
        json_decref(reply);
    }
    json_decref(aim);
    return *body;
}
