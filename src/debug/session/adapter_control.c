/* The adapter's requests that set the program up, and let it run. */
#include "base/growth.h"
#include "debug/session/adapter.h"

#include <stdlib.h>
#include <unistd.h>

bool on_initialize(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    static const char *const abilities[] = {
        "supportsConfigurationDoneRequest", "supportsFunctionBreakpoints",
        "supportsConditionalBreakpoints",   "supportsDataBreakpoints",
        "supportsEvaluateForHovers",        "supportsTerminateRequest",
        "supportsExceptionInfoRequest",     "supportsValueFormattingOptions"};

    adapter->line_shift = json_is_false(json_object_get(arguments, "linesStartAt1"));
    *body = json_object();
    for (size_t i = 0; i < COUNT_OF(abilities); i++)
        json_object_set_new(*body, abilities[i], json_true());
    return true;
}

static bool add_word(Strings *words, const json_t *word, const char *key, Error *error)
{
    if (!json_is_string(word))
        return fail(error, "`%s` must hold text", key);
    if (!MAKE_ROOM(*words))
        return fail_out_of_memory(error);
    words->items[words->count++] = json_string_value(word);
    return true;
}

static bool add_words(Strings *words, const json_t *arguments, const char *key, Error *error)
{
    const json_t *list = json_object_get(arguments, key), *word;
    size_t index;

    if (list && !json_is_array(list) && !json_is_null(list))
        return fail(error, "`%s` must be a list", key);
    json_array_foreach (list, index, word)
        if (!add_word(words, word, key, error))
            return false;
    return true;
}

/* The program inherits them, and its build does too. */
static bool take_surroundings(const json_t *arguments, Error *error)
{
    const char *folder = text_at(arguments, "cwd"), *name;
    json_t *value;

    json_object_foreach (json_object_get(arguments, "env"), name, value)
        json_is_string(value) ? setenv(name, json_string_value(value), true) : unsetenv(name);
    return !*folder || chdir(folder) == 0 || fail(error, "cannot enter %s: %m", folder);
}

bool on_launch(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    const Debuggee *debuggee = adapter->session->debuggee;
    const json_t *program = json_object_get(arguments, "program");
    Strings words = {0};

    if (adapter->is_launched)
        return fail(error, "a program has been launched already");
    adapter->is_launched = take_surroundings(arguments, error) &&
                           add_words(&words, arguments, "options", error) &&
                           (!program || add_word(&words, program, "program", error)) &&
                           add_words(&words, arguments, "args", error) &&
                           debuggee->configure(&words, error) && debuggee->build(error);
    adapter->stops_on_entry = json_is_true(json_object_get(arguments, "stopOnEntry"));
    free((void *)words.items);
    return adapter->is_launched;
}

bool on_configuration_done(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    return adapter->is_configured = true;
}

/* Those that came before the program was known are judged now. */
static void check_early_breakpoints(Adapter *adapter)
{
    Session *session = adapter->session;
    Error error;

    for (size_t index = json_array_size(session->breakpoints); index-- > 0;) {
        json_t *entry = json_array_get(session->breakpoints, index);
        if (!json_object_get(entry, "is_early"))
            continue;
        bool is_sound = check_breakpoint(session, entry, &error);
        if (!is_sound)
            json_object_set_new(entry, "note", json_text(error.message));
        send_event(adapter, "breakpoint",
                   json_pack("{ss so}", "reason", "changed", "breakpoint",
                             breakpoint_body(adapter, entry)));
        if (!is_sound)
            delete_breakpoint(session, entry);
    }
}

void start_when_ready(Adapter *adapter)
{
    Error error;

    if (!adapter->is_launched || !adapter->is_configured || adapter->has_started)
        return;
    adapter->has_started = true;
    check_early_breakpoints(adapter);
    if (session_start(adapter->session, NULL, adapter->stops_on_entry, &error))
        return;
    send_output(adapter, "stderr", phrase("heddle: %s\n", error.message).text);
    send_event(adapter, "terminated", NULL);
}

json_t *breakpoint_body(const Adapter *adapter, const json_t *entry)
{
    json_int_t line = number_at(entry, "line");

    return json_pack("{sI sb so* sO*}", "id", number_at(entry, "number"), "verified",
                     json_object_get(entry, "is_verified") || json_object_get(entry, "is_placed"),
                     "line", line ? json_integer(line - adapter->line_shift) : NULL, "message",
                     json_object_get(entry, "note"));
}

typedef json_t *Setter(Adapter *adapter, const json_t *arguments, const json_t *wanted,
                       Error *error);

/* Each request replaces all that its kind set before, but not those typed in the console. */
static bool replace_set(Adapter *adapter, const char *set, const json_t *arguments, Setter *setter,
                        json_t **body)
{
    Session *session = adapter->session;
    const json_t *wanted;
    size_t index;
    Error error;

    for (index = json_array_size(session->breakpoints); index-- > 0;)
        if (strcmp(text_at(json_array_get(session->breakpoints, index), "set"), set) == 0)
            delete_breakpoint(session, json_array_get(session->breakpoints, index));
    json_t *results = array_at(*body = json_object(), "breakpoints");
    json_array_foreach (json_object_get(arguments, "breakpoints"), index, wanted) {
        bool is_plain = !*text_at(wanted, "hitCondition") && !*text_at(wanted, "logMessage");
        json_t *entry = is_plain || fail(&error, "hit counts and log messages are not supported")
                            ? setter(adapter, arguments, wanted, &error)
                            : NULL;
        if (entry)
            json_object_update_new(entry, json_pack("{ss so*}", "set", set, "is_early",
                                                    adapter->is_launched ? NULL : json_true()));
        json_array_append_new(results, entry ? breakpoint_body(adapter, entry)
                                             : json_pack("{sb so}", "verified", false, "message",
                                                         json_text(error.message)));
    }
    return true;
}

static const char *condition_of(const json_t *wanted)
{
    return *text_at(wanted, "condition") ? text_at(wanted, "condition") : NULL;
}

static const char *source_path(const json_t *arguments)
{
    return text_at(json_object_get(arguments, "source"), "path");
}

static json_t *set_at_line(Adapter *adapter, const json_t *arguments, const json_t *wanted,
                           Error *error)
{
    json_int_t line = MIN(MAX(number_at(wanted, "line"), 0), INT_MAX - 1) + adapter->line_shift;

    return break_at_line(adapter->session, source_path(arguments), (int)MAX(line, 1),
                         condition_of(wanted), error);
}

static json_t *set_in_function(Adapter *adapter, const json_t *arguments, const json_t *wanted,
                               Error *error)
{
    return break_in_function(adapter->session, text_at(wanted, "name"), condition_of(wanted),
                             error);
}

/* The id is a request, as text. */
static json_t *set_on_data(Adapter *adapter, const json_t *arguments, const json_t *wanted,
                           Error *error)
{
    json_t *where = json_loads(text_at(wanted, "dataId"), 0, NULL), *entry = NULL;

    if (!json_is_object(where) || condition_of(wanted))
        fail(error,
             "a data breakpoint needs an id from dataBreakpointInfo, and can have no condition");
    else
        entry = watch_expression(adapter->session, text_at(where, "expression"), where, error);
    json_decref(where);
    return entry;
}

bool on_set_breakpoints(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    return *source_path(arguments)
               ? replace_set(adapter, source_path(arguments), arguments, set_at_line, body)
               : fail(error, "the source needs a path");
}

bool on_set_function_breakpoints(Adapter *adapter, const json_t *arguments, json_t **body,
                                 Error *error)
{
    return replace_set(adapter, "<functions>", arguments, set_in_function, body);
}

bool on_set_data_breakpoints(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    return replace_set(adapter, "<data>", arguments, set_on_data, body);
}

/* It offers no filters, since every finding stops. */
bool on_set_exception_breakpoints(Adapter *adapter, const json_t *arguments, json_t **body,
                                  Error *error)
{
    *body = json_pack("{s[]}", "breakpoints");
    return true;
}

bool on_data_breakpoint_info(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    const char *name = text_at(arguments, "name");
    json_t *where = request_for(
        adapter->handles, arguments,
        number_at(arguments, "variablesReference") ? "variablesReference" : "frameId", error);

    if (!where)
        return false;
    json_t *expression =
        json_object_get(where, "expression")
            ? json_sprintf("(%s)%s%s", text_at(where, "expression"), *name == '[' ? "" : ".", name)
            : json_string(name);
    json_object_set_new(where, "expression", expression);
    char *id = json_dumps(where, JSON_COMPACT);
    *body =
        json_pack("{ss? sO s[s]}", "dataId", id, "description", expression, "accessTypes", "write");
    free(id);
    json_decref(where);
    return true;
}

static bool resume(Adapter *adapter, const json_t *arguments, const char *how, Error *error)
{
    const Session *session = adapter->session;
    /* The focus may have a frame chosen, and may be gone. */
    bool is_focus = strcmp(how, "continue") == 0 ||
                    number_at(arguments, "threadId") == thread_id(adapter, session->focus);
    json_t *request = request_for(adapter->threads, is_focus ? NULL : arguments, "threadId", error);

    if (request)
        json_object_set_new(request, "how", json_string(how));
    return request && session_resume(adapter->session, request, error);
}

bool on_continue(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    return resume(adapter, arguments, "continue", error) &&
           (*body = json_pack("{sb}", "allThreadsContinued", true));
}

bool on_next(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    return resume(adapter, arguments, "next", error);
}

bool on_step_in(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    return resume(adapter, arguments, "step", error);
}

bool on_step_out(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    return resume(adapter, arguments, "finish", error);
}

bool on_pause(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    if (adapter->session->state == SESSION_RUNNING)
        adapter->session->debuggee->board->wants_pause = true;
    return true;
}

bool on_terminate(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    session_kill(adapter->session);
    return true;
}

bool on_disconnect(Adapter *adapter, const json_t *arguments, json_t **body, Error *error)
{
    session_kill(adapter->session);
    return adapter->has_ended = true;
}
