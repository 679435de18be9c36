/* The commands that name places in the source, or let the program run. */
#include "debug/common/names.h"
#include "debug/session/command.h"
#include "toolkit/library_files.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>
#include <wordexp.h>

enum { LISTED_LINES = 10 };

/* A file and a line; or else a function. */
typedef struct {
    const char *file, *function;
    int line;
} Spot;

static const char *default_file(Session *session)
{
    return json_object_get(session->focus, "file") ? text_at(session->focus, "file")
                                                   : session->debuggee->main_file();
}

/* With no file of its own to go by, the one that has the first kernel. */
static const char *some_file(Session *session)
{
    const char *file = default_file(session);
    const ProgramCode *code = file ? NULL : session_code(session);

    for (size_t i = 0; code && !file && i < code->functions.count; i++) {
        const CodeFunction *function = &code->functions.items[i];
        file = function->is_kernel && function->file && !is_library_file(function->file)
                   ? function->file
                   : NULL;
    }
    return file;
}

static bool read_spot(const Typed *typed, char *text, Spot *spot)
{
    char *colon = strrchr(text, ':');

    *spot = (Spot){0};
    if (!*text) {
        *spot = (Spot){default_file(typed->session),
                       .line = (int)number_at(typed->session->focus, "line")};
        return (spot->file && spot->line) || show_usage(typed);
    }
    if (is_count(text, &spot->line)) {
        spot->file = some_file(typed->session);
    } else if (colon && is_count(colon + 1, &spot->line)) {
        *colon = '\0';
        spot->file = text;
    } else if (colon && (colon == text || colon[-1] != ':')) {
        return fail(typed->error, "a line's number should follow `%.*s`", (int)(colon + 1 - text),
                    text);
    } else {
        spot->function = text;
        return true;
    }
    if (!spot->file || !*spot->file)
        return fail(typed->error, "name the file too, as in FILE:%d", spot->line);
    return spot->line || fail(typed->error, "lines are counted from 1");
}

/* Cuts it off the text. */
static char *take_condition(char *text)
{
    for (char *at = text; (at = strstr(at, "if")); at++) {
        if ((at > text && !isspace((unsigned char)at[-1])) || !strchr(" \t(", at[2]))
            continue;
        for (char *end = at; end >= text && (end == at || isspace((unsigned char)*end)); end--)
            *end = '\0';
        return at + 2 + strspn(at + 2, " \t");
    }
    return NULL;
}

static bool announce(const Typed *typed, const json_t *entry)
{
    if (!entry)
        return false;
    fprintf(typed->out,
            json_object_get(entry, "watch") ? "Watchpoint %lld on " : "Breakpoint %lld at ",
            number_at(entry, "number"));
    print_breakpoint(entry, typed->out);
    print_plain(typed->out, "%s%s\n", json_object_get(entry, "note") ? "\n" : "",
                text_at(entry, "note"));
    return true;
}

bool do_break(const Typed *typed)
{
    const char *condition = take_condition(typed->rest);
    Spot spot;

    return read_spot(typed, typed->rest, &spot) &&
           announce(typed, spot.function ? break_in_function(typed->session, spot.function,
                                                             condition, typed->error)
                                         : break_at_line(typed->session, spot.file, spot.line,
                                                         condition, typed->error));
}

bool do_watch(const Typed *typed)
{
    return *typed->rest
               ? announce(typed, watch_expression(typed->session, typed->rest, NULL, typed->error))
               : show_usage(typed);
}

bool do_delete(const Typed *typed)
{
    Session *session = typed->session;
    char *rest = typed->rest;
    int number;

    while (!*typed->rest && json_array_size(session->breakpoints))
        delete_breakpoint(session, json_array_get(session->breakpoints, 0));
    for (const char *word; (word = strsep(&rest, " \t,"));) {
        if (!*word)
            continue;
        if (!is_count(word, &number) || !breakpoint_numbered(session, number))
            return fail(typed->error, "there is no breakpoint %s; `info breakpoints` lists them",
                        word);
        delete_breakpoint(session, breakpoint_numbered(session, number));
    }
    return true;
}

bool list_breakpoints(const Typed *typed)
{
    const json_t *entry;
    size_t index;

    json_array_foreach (typed->session->breakpoints, index, entry) {
        fprintf(typed->out, "%3lld  %s ", number_at(entry, "number"),
                json_object_get(entry, "watch") ? "watch" : "break");
        print_breakpoint(entry, typed->out);
        fprintf(typed->out, ", hit %s\n", counted(number_at(entry, "hits"), "time").text);
    }
    if (!index)
        fputs("There are no breakpoints.\n", typed->out);
    return true;
}

bool do_run(const Typed *typed)
{
    wordexp_t words;

    if (!*typed->rest)
        return session_start(typed->session, NULL, false, typed->error);
    if (wordexp(typed->rest, &words, WRDE_NOCMD) != 0)
        return fail(typed->error,
                    "the arguments need their quotes closed, and cannot redirect or run a command");
    bool has_started =
        session_start(typed->session, &(Strings){(const char **)words.we_wordv, words.we_wordc},
                      false, typed->error);
    wordfree(&words);
    return has_started;
}

bool do_kill(const Typed *typed)
{
    if (typed->session->state == SESSION_IDLE)
        return fail(typed->error, "the program is not running");
    session_kill(typed->session);
    return true;
}

bool do_quit(const Typed *typed)
{
    return typed->session->wants_to_quit = true;
}

bool do_resume(const Typed *typed)
{
    int count = 1;

    if (*typed->rest && (!is_count(typed->rest, &count) || !count))
        return show_usage(typed);
    typed->session->steps_left = count - 1;
    typed->session->step_word = typed->name;
    return session_resume(typed->session, json_pack("{ss}", "how", typed->name), typed->error);
}

bool do_until(const Typed *typed)
{
    Spot spot;

    if (!*typed->rest)
        return show_usage(typed);
    if (!read_spot(typed, typed->rest, &spot))
        return false;
    return spot.function ? show_usage(typed)
                         : session_resume(typed->session,
                                          json_pack("{ss so si}", "how", "until", "file",
                                                    json_text(spot.file), "line", spot.line),
                                          typed->error);
}

/* Gives it a path that can be opened, and a function its line. */
static bool resolve_spot(const Typed *typed, Spot *spot)
{
    const ProgramCode *code =
        spot->function || access(spot->file, R_OK) != 0 ? session_code(typed->session) : NULL;

    for (size_t i = 0; code && i < code->functions.count; i++) {
        const CodeFunction *function = &code->functions.items[i];
        if (spot->function && function->file && names_function(spot->function, function->name))
            *spot = (Spot){function->file, .line = function->line};
    }
    for (size_t i = 0; code && spot->file && i < code->files.count; i++)
        if (names_file(spot->file, code->files.items[i]))
            spot->file = code->files.items[i];
    if (spot->function)
        return fail(typed->error, "the line of a function `%s` is not known", spot->function);
    return access(spot->file, R_OK) == 0 || fail(typed->error, "cannot read %s: %m", spot->file);
}

bool do_list(const Typed *typed)
{
    Session *session = typed->session;
    char *comma = strrchr(typed->rest, ',');
    int last = 0;
    Spot spot = {session->listed_file.text, .line = session->listed_line + LISTED_LINES / 2};
    Blob text;

    if (comma && is_count(comma + 1 + strspn(comma + 1, " "), &last))
        *comma = '\0';
    if (!*typed->rest && !*spot.file && !json_object_get(session->focus, "file"))
        spot = (Spot){some_file(session), .line = 1};
    else if ((*typed->rest || !*spot.file) && !read_spot(typed, typed->rest, &spot))
        return false;
    if (!spot.file && !spot.function)
        return show_usage(typed);
    if (!resolve_spot(typed, &spot))
        return false;
    int first = last ? spot.line : MAX(spot.line - LISTED_LINES / 2, 1);
    const char *line = read_source_line(spot.file, first, &text);
    bool has_line = line && *line;
    free(text.bytes);
    if (!has_line)
        return fail(typed->error, "%s has no line %d", path_name(spot.file), first);
    last = last ? last : first + LISTED_LINES - 1;
    print_source_lines(spot.file, first, last,
                       names_file(spot.file, text_at(session->focus, "file"))
                           ? (int)number_at(session->focus, "line")
                           : 0,
                       typed->out);
    session->listed_file = path_format("%s", spot.file);
    session->listed_line = MIN(last, INT_MAX - LISTED_LINES) + 1;
    return true;
}
