/* heddle debug. */
#include "base/growth.h"
#include "cli/command.h"
#include "cli/debuggee.h"
#include "debug/session/session.h"
#include "toolkit/tools.h"

#include <fcntl.h>
#include <unistd.h>

static Strings commands;

static bool add_command(const char *command, Error *error)
{
    if (!MAKE_ROOM(commands))
        return fail_out_of_memory(error);
    commands.items[commands.count++] = command;
    return true;
}

enum { EX, DAP };

static Option options[] = {
    [EX] = {"--ex", "COMMAND", "run it first; may be repeated. With no terminal, end after them",
            .check = add_command},
    [DAP] = {"--dap", NULL, "serve the Debug Adapter Protocol on standard input and output"},
    {0},
};

static void print_options(void)
{
    Session session = {0};

    for (const Option *option = options; option->name; option++)
        option_print(option);
    for (const RunOption *option = run_options; option; option = option->next)
        if (!is_refused_by_debugger(option->option.name))
            option_print(&option->option);
    puts("  -D, -I, -L, -l, -std, -arch and the like go to nvcc with the .cu files\n\nThe "
         "commands:");
    run_command(&session, "help", stdout, &(Error){0});
    printf("\nThe extension for VS Code is %s/share/heddle/heddle.vsix\n", own_prefix().text);
}

/* The protocol gets descriptors of its own, so that nothing else can write among its messages. */
static bool serve_protocol(Session *session, Error *error)
{
    int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    FILE *output = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");

    if (input < 0 || !output || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return fail(error, "cannot use the standard input and output: %m");
    bool has_served = serve_adapter(session, input, output, error);
    fclose(output);
    return has_served;
}

static bool serve(RunRequest *request, Error *error)
{
    Streams streams = options[DAP].value                       ? STREAMS_AS_EVENTS
                      : commands.count || isatty(STDIN_FILENO) ? STREAMS_SHARED
                                                               : STREAMS_NO_INPUT;
    Session session = {0};

    if (options[DAP].value && commands.count)
        return fail(error, "--ex is for the prompt, and cannot go with --dap");
    if (!options[DAP].value && !request->command.count)
        return fail(error, "usage: heddle debug " RUN_ARGUMENTS);
    bool has_served = (session.debuggee = debuggee_open(request, streams, error)) &&
                      (options[DAP].value ? serve_protocol(&session, error)
                                          : session.debuggee->build(error) != NULL);
    if (has_served && !options[DAP].value)
        serve_prompt(&session, &commands);
    debuggee_close();
    return has_served;
}

static int debug(int count, char **arguments)
{
    RunRequest request;
    Error error;
    bool has_served =
        parse_debug_request(&request, arguments, options, &error) && serve(&request, &error);

    arena_release(&request.arena);
    free((void *)commands.items);
    return has_served ? 0 : give_up("%s", error.message);
}

COMMAND(debug, 25, RUN_ARGUMENTS, "Step through a kernel, and ask where a value came from",
        print_options, debug)
