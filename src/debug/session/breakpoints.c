/* The list of breakpoints, and what can be said of one before any kernel runs. */
#include "debug/common/names.h"
#include "debug/common/syntax.h"
#include "debug/session/session.h"
#include "toolkit/library_files.h"

#include <stdlib.h>

enum { LONGEST_WATCH = 400, MOST_KERNELS_NAMED = 6 };

json_t *breakpoint_numbered(const Session *session, json_int_t number)
{
    json_t *entry;
    size_t index;

    json_array_foreach (session->breakpoints, index, entry)
        if (number_at(entry, "number") == number)
            return entry;
    return NULL;
}

void delete_breakpoint(Session *session, const json_t *entry)
{
    for (size_t index = json_array_size(session->breakpoints); index-- > 0;)
        if (json_array_get(session->breakpoints, index) == entry)
            json_array_remove(session->breakpoints, index);
    session->debuggee->board->breakpoint_changes++;
}

void print_breakpoint(const json_t *entry, FILE *out)
{
    if (json_object_get(entry, "file"))
        print_plain(out, "%s:%lld", path_name(text_at(entry, "file")), number_at(entry, "line"));
    else
        print_plain(out, "%s%s", text_at(entry, "function"), text_at(entry, "watch"));
    if (json_object_get(entry, "condition"))
        print_plain(out, " if %s", text_at(entry, "condition"));
}

typedef struct {
    Arena arena;
    const char *text;
} Parsing;

static void parse(void *argument)
{
    Parsing *parsing = argument;

    parse_expression(&parsing->arena, parsing->text);
}

static bool check_syntax(const char *text, Error *error)
{
    Parsing parsing = {.text = text};
    bool is_sound = arena_try(&parsing.arena, error, parse, &parsing);

    arena_release(&parsing.arena);
    return is_sound;
}

static bool add_note(json_t *entry, Phrase note)
{
    return json_object_set_new(entry, "note", json_text(note.text)) == 0;
}

static const char *file_named(const ProgramCode *code, const char *typed)
{
    const char *found = NULL;

    FOR_EACH (file, code->files)
        if (names_file(typed, *file) && (!found || is_library_file(found)))
            found = *file;
    return found;
}

/* Its kernels may be compiled or loaded as the program runs. */
static bool check_unknown_file(const ProgramCode *code, json_t *entry, Error *error)
{
    const char *typed = text_at(entry, "file");
    Blob text;
    const char *line = read_source_line(typed, number_at(entry, "line"), &text);
    bool exists = text.bytes, has_line = line && *line;

    free(text.bytes);
    if (exists && !has_line)
        return fail(error, "%s has no line %lld", typed, number_at(entry, "line"));
    for (size_t i = 0; code && !exists && i < code->files.count; i++)
        if (is_near_spelling(path_name(typed), path_name(code->files.items[i])))
            return fail(error, "there is no file %s; did you mean %s?", typed,
                        path_name(code->files.items[i]));
    if (code && !code->files.count)
        return add_note(
            entry,
            phrase("The program's kernels have no source lines; build it with -G or -lineinfo."));
    return (exists && !code) ||
           add_note(entry, phrase("%s %.300s, so it waits for a kernel that is loaded later.",
                                  code ? "The program has no kernel with code in"
                                       : "This folder has no file",
                                  typed));
}

static bool check_line(const ProgramCode *code, json_t *entry, Error *error)
{
    const char *file = code ? file_named(code, text_at(entry, "file")) : NULL;
    int wanted = (int)number_at(entry, "line"), next = 0, before = 0, after = 0;

    if (!file)
        return check_unknown_file(code, entry, error);
    FOR_EACH (each, code->lines) {
        if (each->file != file)
            continue;
        if (each->line == wanted)
            return json_object_set_new(entry, "is_verified", json_true()) == 0;
        before = each->line < wanted ? MAX(before, each->line) : before;
        after = each->line > wanted && (!after || each->line < after) ? each->line : after;
        if (each->function_line && each->function_line < wanted && wanted < each->line &&
            (!next || each->line < next))
            next = each->line;
    }
    if (!next)
        return fail(error, "%s:%d has no code that runs on the GPU; the nearest %s",
                    path_name(file), wanted,
                    (before && after ? phrase("lines with some are %d and %d", before, after)
                                     : phrase("line with some is %d", before + after))
                        .text);
    json_object_update_new(entry, json_pack("{si sb}", "line", next, "is_verified", true));
    return add_note(entry,
                    phrase("Line %d has no code, so it is on the next line that has.", wanted));
}

static Phrase list_kernels(const ProgramCode *code)
{
    Phrase list = {0};
    unsigned count = 0;

    FOR_EACH (function, code->functions) {
        Phrase name = phrase(" %.60s,", bare_name(function->name).text);
        if (function->is_kernel && !strstr(list.text, name.text) && count++ < MOST_KERNELS_NAMED)
            list = phrase("%s%s", list.text, name.text);
    }
    return phrase("%.*s%s", (int)MAX(strlen(list.text), 1) - 1, list.text,
                  count > MOST_KERNELS_NAMED ? " and others" : "");
}

static bool check_function(const ProgramCode *code, json_t *entry, Error *error)
{
    const char *typed = text_at(entry, "function");

    if (!code)
        return true;
    FOR_EACH (function, code->functions)
        if (names_function(typed, function->name))
            return json_object_set_new(entry, "is_verified", json_true()) == 0;
    FOR_EACH (function, code->functions)
        if (function->file && !is_library_file(function->file) &&
            is_near_spelling(bare_name(typed).text, bare_name(function->name).text))
            return fail(error, "there is no kernel or device function `%s`; did you mean `%s`?",
                        typed, demangled(function->name).text);
    return add_note(
        entry,
        phrase("The program has no kernel or device function `%.60s`, so it waits for one that is "
               "loaded later. Its kernels are%.380s.",
               typed, list_kernels(code).text));
}

bool check_breakpoint(Session *session, json_t *entry, Error *error)
{
    json_object_del(entry, "note");
    session->debuggee->board->breakpoint_changes++;
    return json_object_get(entry, "watch") ||
           (json_object_get(entry, "file") ? check_line : check_function)(session_code(session),
                                                                          entry, error);
}

static json_t *add_entry(Session *session, json_t *entry, const char *expression, Error *error)
{
    if ((expression && !check_syntax(expression, error)) ||
        !check_breakpoint(session, entry, error)) {
        json_decref(entry);
        return NULL;
    }
    json_object_set_new(entry, "number", json_integer(++session->last_number));
    json_array_append_new(session->breakpoints, entry);
    return entry;
}

json_t *break_at_line(Session *session, const char *file, int line, const char *condition,
                      Error *error)
{
    return add_entry(session,
                     json_pack("{so si so*}", "file", json_text(file), "line", line, "condition",
                               condition ? json_text(condition) : NULL),
                     condition, error);
}

json_t *break_in_function(Session *session, const char *name, const char *condition, Error *error)
{
    return add_entry(session,
                     json_pack("{so so*}", "function", json_text(name), "condition",
                               condition ? json_text(condition) : NULL),
                     condition, error);
}

json_t *watch_expression(Session *session, const char *expression, const json_t *where,
                         Error *error)
{
    if (strlen(expression) > LONGEST_WATCH) {
        fail(error, "a watched expression may have %d characters", LONGEST_WATCH);
        return NULL;
    }
    json_t *entry =
        add_entry(session, json_pack("{so}", "watch", json_text(expression)), expression, error);
    if (!entry || session->state != SESSION_STOPPED)
        return entry;
    json_t *request = where ? json_deep_copy(where) : json_object();
    json_object_update_new(request,
                           json_pack("{ss si}", "do", "watch", "number", session->last_number));
    json_t *reply = session_ask(session, request, error);
    if (!reply) {
        delete_breakpoint(session, entry);
        return NULL;
    }
    json_object_update_new(entry, json_pack("{sb sO*}", "is_placed", true, "has_scope",
                                            json_object_get(reply, "has_scope")));
    json_decref(reply);
    return entry;
}
