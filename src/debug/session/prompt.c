/* The session at a terminal, or from a list of commands. */
#include "base/text.h"
#include "debug/session/session.h"

#include <editline/readline.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#define PROMPT "(heddle) "

enum { HISTORY_LINES = 1000 };

/* What the last stop was in, so that a step can leave out what has not changed. */
static Phrase focus_key(const json_t *focus)
{
    return phrase("%lld %lld %lld %s", number_at(focus, "frame_count") - number_at(focus, "frame"),
                  number_at(focus, "block"), number_at(focus, "thread"),
                  text_at(focus, "function"));
}

static void tell(Session *session, const json_t *event)
{
    const char *kind = text_at(event, "event");
    Phrase *last = session->front, now = focus_key(session->focus);

    if (strcmp(kind, "stopped") == 0)
        print_focus(text_at(event, "text"), session->focus, strcmp(last->text, now.text) != 0,
                    stdout);
    else if (strcmp(kind, "note") == 0)
        print_plain(stdout, "%s\n", text_at(event, "text"));
    else if (strcmp(kind, "exited") == 0 && !json_is_true(json_object_get(event, "was_killed")))
        printf("The program has ended, with status %lld.\n", number_at(event, "status"));
    *last = session->focus ? now : *last;
    fflush(stdout);
}

static void obey(Session *session, const char *line)
{
    Error error;

    fflush(stdout);
    *(Phrase *)session->front = focus_key(session->focus);
    if (!run_command(session, line, stdout, &error))
        print_plain(stdout, "error: %s\n", error.message);
    fflush(stdout);
    while (session->state == SESSION_RUNNING)
        session_serve(session, -1);
}

static void echo_and_obey(Session *session, const char *line)
{
    print_plain(stdout, PROMPT "%.*s\n", (int)strcspn(line, "\r\n"), line);
    obey(session, line);
}

static char *next_completion(const char *start, int has_begun)
{
    static size_t index;
    const char *name;

    for (index = has_begun ? index : 0; (name = command_name(index++));)
        if (starts_with(name, start))
            return strdup(name);
    return NULL;
}

static char **complete(const char *start, int from, int to)
{
    return from ? NULL : rl_completion_matches(start, next_completion);
}

/* Empty if there is nowhere to keep it. */
static Path history_path(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    Path folder = state && *state ? path_format("%s/heddle", state)
                  : home          ? path_format("%s/.local/state/heddle", home)
                                  : (Path){0};

    return *folder.text && folder_create(folder.text, &(Error){0})
               ? path_format("%s/debug-history", folder.text)
               : (Path){0};
}

static void read_terminal(Session *session)
{
    Path history = history_path();
    Phrase again = {0};

    setlocale(LC_CTYPE, "");
    rl_readline_name = "heddle";
    rl_attempted_completion_function = complete;
    using_history();
    stifle_history(HISTORY_LINES);
    read_history(history.text);
    while (!session->wants_to_quit) {
        char *line = readline(PROMPT);
        bool is_interrupted = session->debuggee->take_interrupt();
        if (!line)
            putchar('\n');
        if (!line && !is_interrupted)
            break;
        if (line && line[strspn(line, " \t")]) {
            add_history(line);
            write_history(history.text);
            again = repetition_of(line);
            obey(session, line);
        } else if (line) {
            obey(session, again.text);
        }
        free(line);
    }
}

static void read_script(Session *session)
{
    char *line = NULL;

    for (size_t size = 0; !session->wants_to_quit && getline(&line, &size, stdin) > 0;)
        if (line[strspn(line, " \t\r\n")])
            echo_and_obey(session, line);
    free(line);
}

void serve_prompt(Session *session, const Strings *commands)
{
    bool has_terminal = isatty(STDIN_FILENO);
    Phrase last_focus = {0};

    session->tell = tell;
    session->front = &last_focus;
    session_open(session);
    FOR_EACH (command, *commands)
        if (!session->wants_to_quit)
            echo_and_obey(session, *command);
    if (has_terminal && !commands->count)
        puts("`break KERNEL` and `run` make a start, and `help` lists the commands.");
    if (has_terminal)
        read_terminal(session);
    else if (!commands->count)
        read_script(session);
    session_close(session);
}
