/* The table of commands, and the reading of a line. */
#include "base/text.h"
#include "debug/session/command.h"

#include <ctype.h>
#include <stdlib.h>

static Action do_help;

typedef struct {
    const char *name, *short_name;
    Action *action;
    const char *arguments, *summary;
    bool repeats;
} PromptCommand;

static const PromptCommand commands[] = {
    {"break", "b", do_break, "[FILE:]LINE|FUNCTION [if EXPR]",
     "stop there, in the first thread for which EXPR holds"},
    {"watch", "wa", do_watch, "EXPR", "stop the thread that changes it"},
    {"delete", "d", do_delete, "[NUMBER...]", "remove these breakpoints and watchpoints, or all"},
    {"run", "r", do_run, "[ARGS]", "start the program, or start it again"},
    {"continue", "c", do_resume, "", "go on to the next stop", true},
    {"next", "n", do_resume, "[COUNT]", "run the warp to the thread's next line, over calls", true},
    {"step", "s", do_resume, "[COUNT]", "the same, but into calls", true},
    {"finish", "fin", do_resume, "", "run until the function returns, or the kernel's launch ends",
     true},
    {"until", "u", do_until, "[FILE:]LINE", "run the warp until the thread comes to that line"},
    {"backtrace", "bt", do_backtrace, "", "show the thread's calls, and the host's behind them"},
    {"frame", "f", do_frame, "[NUMBER]", "choose one of those calls"},
    {"up", "up", do_frame, "[COUNT]", "choose the caller", true},
    {"down", "down", do_frame, "[COUNT]", "choose the callee", true},
    {"list", "l", do_list, "[[FILE:]LINE[,LAST]|FUNCTION]", "show the source", true},
    {"thread", "t", do_thread, "[[BLOCK] THREAD]", "move the focus; each is N, X,Y or X,Y,Z"},
    {"info", "i", do_info, "threads|locals|args|breakpoints", "list them"},
    {"print", "p", do_print, "[/x|/t|/d|/c] EXPR",
     "show a value; ELEMENT@COUNT is a run of elements"},
    {"whatis", "ptype", do_print, "EXPR", "show a value's type"},
    {"lanes", "lanes", do_lanes, "[/x|/t|/d|/c] EXPR", "show a value in each lane of the warp"},
    {"why", "why", do_why, "EXPR",
     "show who last wrote it, and from which elements it was computed"},
    {"kill", "k", do_kill, "", "end the program"},
    {"help", "h", do_help, "[COMMAND]", "show this"},
    {"quit", "q", do_quit, "", "leave"},
};

static const struct {
    const char *word, *name;
} synonyms[] = {{"where", "backtrace"}, {"advance", "until"}, {"exit", "quit"}};

const char *command_name(size_t index)
{
    return index < COUNT_OF(commands) ? commands[index].name : NULL;
}

static Phrase first_word(const char *line)
{
    size_t length = 0;

    line += strspn(line, " \t");
    while (isalpha((unsigned char)line[length]))
        length++;
    return phrase("%.*s", (int)length, line);
}

static const PromptCommand *command_called(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        word = strcmp(word, synonyms[i].word) == 0 ? synonyms[i].name : word;
    for (const PromptCommand *each = commands; each < commands + COUNT_OF(commands); each++)
        if (strcmp(word, each->name) == 0 || strcmp(word, each->short_name) == 0)
            return each;
    return NULL;
}

/* Any start of a name will do, if no other has it. */
static const PromptCommand *find_command(const char *word, Error *error)
{
    const PromptCommand *found = command_called(word), *near = NULL;

    for (const PromptCommand *each = found ? NULL : commands;
         each && each < commands + COUNT_OF(commands); each++) {
        if (found && starts_with(each->name, word)) {
            fail(error, "`%s` may be `%s` or `%s`", word, found->name, each->name);
            return NULL;
        }
        found = starts_with(each->name, word) ? each : found;
        near = !near && is_near_spelling(word, each->name) ? each : near;
    }
    if (!found)
        fail(error, "there is no command `%s`; %s", word,
             near ? phrase("did you mean `%s`?", near->name).text : "`help` lists them");
    return found;
}

bool is_command(const char *line)
{
    Phrase word = first_word(line);
    const PromptCommand *command = command_called(word.text);
    const char *rest = line + strspn(line, " \t") + strlen(word.text);

    /* `b[3]` and `c` are more likely the program's. */
    return command && strlen(word.text) > 1 && (!*rest || strchr(" /", *rest));
}

Phrase repetition_of(const char *line)
{
    Phrase word = first_word(line);
    const PromptCommand *command = *word.text ? find_command(word.text, &(Error){0}) : NULL;

    return phrase("%s", !command || !command->repeats ? ""
                        : command->action == do_list  ? "list"
                                                      : line);
}

static void print_usage(const PromptCommand *command, FILE *out)
{
    fprintf(out, "  %-37s %s\n", phrase("%s %s", command->name, command->arguments).text,
            command->summary);
}

static bool do_help(const Typed *typed)
{
    const PromptCommand *asked = *typed->rest ? find_command(typed->rest, typed->error) : NULL;

    for (const PromptCommand *each = commands; each < commands + COUNT_OF(commands); each++)
        if (each == asked || !*typed->rest)
            print_usage(each, typed->out);
    return asked || !*typed->rest;
}

bool show_usage(const Typed *typed)
{
    const char *arguments = command_called(typed->name)->arguments;

    return fail(typed->error, "usage: %s%s%s", typed->name, *arguments ? " " : "", arguments);
}

bool is_count(const char *text, int *count)
{
    char *end;
    long long number = strtoll(text, &end, 10);

    *count = (int)MIN(MAX(number, 0), INT_MAX);
    return isdigit((unsigned char)*text) && !*end && number <= INT_MAX;
}

bool run_command(Session *session, const char *line, FILE *out, Error *error)
{
    line += strspn(line, " \t\r\n");
    if (!*line || *line == '#')
        return true;
    Phrase word = first_word(line);
    const PromptCommand *command = find_command(*word.text ? word.text : line, error);
    char *copy = command ? strdup(line + strlen(word.text)) : NULL;
    if (!copy)
        return command && fail_out_of_memory(error);
    for (char *end = copy + strlen(copy); end > copy && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    Typed typed = {session, command->name, copy + strspn(copy, " \t"), out, error};
    bool is_done =
        *typed.rest && !*command->arguments ? show_usage(&typed) : command->action(&typed);
    free(copy);
    return is_done;
}
