/* The commands that look at a stopped program, or move the focus. */
#include "base/text.h"
#include "debug/session/command.h"

#include <ctype.h>
#include <stdlib.h>

static json_t *ask(const Typed *typed, json_t *request)
{
    return session_ask(typed->session, request, typed->error);
}

static bool finish(json_t *reply)
{
    json_decref(reply);
    return reply;
}

/* Gives the expression without its format. */
static json_t *ask_about(const Typed *typed, const char *what, const char **expression)
{
    const char *rest = typed->rest;
    size_t letters = *rest == '/' ? strcspn(rest + 1, " \t") : 0;

    *expression = *rest == '/' ? rest + 1 + letters + strspn(rest + 1 + letters, " \t") : rest;
    if (!**expression || (*rest == '/' && (letters != 1 || !strchr("xtdc", rest[1])))) {
        show_usage(typed);
        return NULL;
    }
    return ask(typed, json_pack("{ss so ss#}", "do", what, "expression", json_text(*expression),
                                "format", rest + 1, (int)letters));
}

bool do_print(const Typed *typed)
{
    const char *expression;
    json_t *reply = ask_about(typed, "print", &expression);

    if (reply && strcmp(typed->name, "whatis") == 0)
        print_plain(typed->out, "type = %s\n", text_at(reply, "type"));
    else if (reply)
        print_plain(typed->out, "%s = %s\n", expression, text_at(reply, "text"));
    return finish(reply);
}

bool do_lanes(const Typed *typed)
{
    json_t *reply = ask_about(typed, "lanes", &(const char *){0});

    if (reply)
        print_plain(typed->out, "%s\n", text_at(reply, "text"));
    return finish(reply);
}

bool do_why(const Typed *typed)
{
    json_t *reply = ask_about(typed, "why", &(const char *){0});
    json_t *lines = session_host_lines(typed->session, reply);
    const json_t *call = json_array_get(lines, 0);
    int line = (int)number_at(call, "line");

    if (reply)
        print_plain(typed->out, "%s\n", text_at(reply, "text"));
    if (call) {
        print_plain(typed->out, "  which was called at %s:%d\n", path_name(text_at(call, "file")),
                    line);
        print_source_lines(text_at(call, "file"), line, line, 0, typed->out);
    }
    json_decref(lines);
    return finish(reply);
}

bool do_backtrace(const Typed *typed)
{
    json_t *reply = ask(typed, json_pack("{ss}", "do", "frames")), *frame;
    json_t *lines = session_host_lines(typed->session, reply);
    size_t index;

    json_array_foreach (json_object_get(reply, "frames"), index, frame)
        print_frame(frame, index, (json_int_t)index == number_at(typed->session->focus, "frame"),
                    typed->out);
    if (reply && !index)
        fputs("No thread is running.\n", typed->out);
    json_array_foreach (lines, index, frame)
        print_plain(typed->out, "  %-5s %s at %s:%lld\n",
                    index ? "" : "host:", text_at(frame, "function"),
                    path_name(text_at(frame, "file")), number_at(frame, "line"));
    json_decref(lines);
    return finish(reply);
}

bool do_frame(const Typed *typed)
{
    json_t *focus = typed->session->focus;
    json_int_t now = number_at(focus, "frame");
    int count = *typed->name == 'f' ? (int)now : 1;

    if (*typed->rest && !is_count(typed->rest, &count))
        return show_usage(typed);
    json_t *reply = ask(typed, json_pack("{ss}", "do", "frames"));
    json_int_t wanted = *typed->name == 'f'   ? count
                        : *typed->name == 'u' ? now + count
                                              : now - count;
    json_t *frame = wanted < 0 ? NULL : json_array_get(json_object_get(reply, "frames"), wanted);
    if (frame) {
        json_object_del(focus, "file");
        json_object_update(focus, frame);
        json_object_set_new(focus, "frame", json_integer(wanted));
        typed->session->listed_file = (Path){0};
        print_frame(frame, wanted, true, typed->out);
        print_focus("", focus, false, typed->out);
    } else if (reply) {
        fail(typed->error, "there is no such frame; `backtrace` lists them");
    }
    return finish(reply) && frame;
}

/* position: [`(`] n (`,` n)* [`)`]. Null if the text does not start with one. */
static json_t *take_position(const char **at)
{
    bool has_brackets = **at == '(';
    json_t *numbers = json_array();
    const char *next = *at + has_brackets;

    for (bool has_more = true; has_more && json_array_size(numbers) < 3;) {
        next += strspn(next, " \t");
        if (!isdigit((unsigned char)*next))
            break;
        json_array_append_new(numbers, json_integer(strtoll(next, (char **)&next, 10)));
        next += strspn(next, " \t");
        next += has_more = *next == ',';
    }
    if (!json_array_size(numbers) || (has_brackets && *next++ != ')')) {
        json_decref(numbers);
        return NULL;
    }
    *at = next + strspn(next, " \t");
    return numbers;
}

bool do_thread(const Typed *typed)
{
    Session *session = typed->session;
    const char *rest = typed->rest;
    json_t *first = take_position(&rest), *second = take_position(&rest);
    json_t *request = json_pack("{ss so* so*}", "do", "thread", "to_block", second ? first : NULL,
                                "to_thread", second ? second : first);

    if (*rest) {
        json_decref(request);
        return show_usage(typed);
    }
    json_t *reply = ask(typed, request), *focus = json_object_get(reply, "focus");
    if (focus) {
        json_decref(session->focus);
        session->focus = json_incref(focus);
        session->listed_file = (Path){0};
        print_focus("", focus, true, typed->out);
    }
    return finish(reply);
}

static bool list_variables(const Typed *typed, const char *scope)
{
    json_t *reply = ask(typed, json_pack("{ss ss}", "do", "variables", "scope", scope)), *row;
    size_t index;

    json_array_foreach (json_object_get(reply, "variables"), index, row)
        print_plain(typed->out, "%s = %s\n", text_at(row, "name"), text_at(row, "text"));
    if (reply && !index)
        print_plain(typed->out, "%s\n",
                    json_object_get(reply, "note") ? text_at(reply, "note") : "There are none.");
    return finish(reply);
}

bool do_info(const Typed *typed)
{
    const char *word = *typed->rest ? typed->rest : "?";

    if (starts_with("breakpoints", word) || starts_with("watchpoints", word))
        return list_breakpoints(typed);
    if (starts_with("locals", word) || starts_with("args", word))
        return list_variables(typed, *word == 'l' ? "locals" : "arguments");
    if (!starts_with("threads", word))
        return show_usage(typed);
    json_t *reply = ask(typed, json_pack("{ss}", "do", "threads"));
    if (reply)
        print_groups(reply, typed->out);
    return finish(reply);
}
