#include "cli/debuggee.h"

#include "base/process.h"
#include "base/settings.h"
#include "cli/listener.h"
#include "cli/preflight.h"
#include "cli/run.h"
#include "cli/supervise.h"
#include "cli/tree.h"
#include "device/card_file.h"
#include "findings/json_values.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT_CHUNK = 16 << 10 };

/* A pipe from the program's standard output or error. */
typedef struct {
    const char *name;
    int ends[2];
    char bytes[OUTPUT_CHUNK];
    size_t held; /* the start of a character, whose rest has not come */
} Output;

static RunRequest *request;
static Streams streams;
static Listener listener;
static json_t *messages;
static Output outputs[] = {{"stdout", {-1, -1}}, {"stderr", {-1, -1}}};
static int wakeups[2] = {-1, -1};
static volatile sig_atomic_t is_interrupted;
static pid_t supervisor;
static int wait_status;
static bool has_exited;

static void wake(int number)
{
    int saved = errno;

    is_interrupted |= number == SIGINT;
    descriptor_write(wakeups[1], slice_of("!"));
    errno = saved;
}

/* The supervisor hears of it, and ends the program. */
static void end_by_signal(int number)
{
    unlink(listener.address.text + CHANNEL_TOKEN_BYTES);
    raise(number);
}

static bool take_interrupt(void)
{
    bool was_interrupted = is_interrupted;

    is_interrupted = false;
    return was_interrupted;
}

typedef struct {
    Arena arena;
    const Strings *given;
    Strings words;
} Copying;

static void copy_words(void *argument)
{
    Copying *copying = argument;

    PUSH(&copying->arena, copying->words, "debug");
    FOR_EACH (word, *copying->given)
        PUSH(&copying->arena, copying->words, arena_format(&copying->arena, "%s", *word));
    PUSH(&copying->arena, copying->words, NULL);
}

/* The options keep pointers to the words, so the copy is never freed. */
static bool configure(const Strings *words, Error *error)
{
    static Copying copying;

    if (words->count) {
        copying = (Copying){copying.arena, words};
        arena_release(&request->arena);
        if (!arena_try(&copying.arena, error, copy_words, &copying) ||
            !parse_debug_request(request, (char **)copying.words.items, (Option[]){{0}}, error))
            return false;
    }
    return request->command.count || fail(error, "`program` must name a .cu file or an executable");
}

static bool find_for_card(Path *program, Error *error)
{
    const Card *card = card_find(run_option_value("--device"), error);

    return card && find_program(request, card, program, error) &&
           program_reaches_heddle(program->text, error);
}

/* What nvcc says becomes part of the error. */
static bool find_quietly(Path *program, Error *error)
{
    int said = memfd_create("nvcc", MFD_CLOEXEC), own = dup(STDERR_FILENO);
    Blob text = {0};

    dup2(said, STDERR_FILENO);
    bool is_found = find_for_card(program, error);
    dup2(own, STDERR_FILENO);
    if (!is_found && lseek(said, 0, SEEK_SET) == 0 && descriptor_read(said, &text) && text.size)
        fail(error, "%s:\n%s", phrase("%s", error->message).text, text.bytes);
    free(text.bytes);
    close(said);
    close(own);
    return is_found;
}

static const char *build(Error *error)
{
    static Path program;

    return (request->command.count || fail(error, "no program has been named")) &&
                   (streams == STREAMS_AS_EVENTS ? find_quietly(&program, error)
                                                 : find_for_card(&program, error))
               ? program.text
               : NULL;
}

static const char *main_file(void)
{
    if (request->compiler.count)
        return request_target(request);
    FOR_EACH (word, request->command)
        if (*word && ends_with(*word, ".py"))
            return *word;
    return NULL;
}

static void replace_arguments(void *argument)
{
    const Strings *arguments = argument;

    request->command.count = 1;
    FOR_EACH (word, *arguments)
        PUSH(&request->arena, request->command, arena_format(&request->arena, "%s", *word));
    PUSH(&request->arena, request->command, NULL);
}

/* Ctrl-C reaches the whole terminal, and is meant for the debugger alone. */
static int supervise_in_child(void)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    close(listener.sockets[0]);
    close(listener.sockets[1]);
    if (streams != STREAMS_SHARED)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    for (int i = 0; streams == STREAMS_AS_EVENTS && i < 2; i++)
        dup2(outputs[i].ends[1], STDOUT_FILENO + i);
    setenv(SETTING_DEBUGGER, listener.address.text, true);
    return run_and_report(request);
}

static bool start(const Strings *arguments, bool has_breakpoints, Error *error)
{
    if ((arguments && !arena_try(&request->arena, error, replace_arguments, (void *)arguments)) ||
        !build(error))
        return false;
    request->mode = has_breakpoints ? "debug" : "check";
    fflush(NULL);
    if ((supervisor = fork()) == 0)
        _exit(supervise_in_child());
    return supervisor > 0 || fail(error, "cannot start the program: %m");
}

/* The supervisor is spared, to write the report. If it has yet to start the program, it is told. */
static void send_signal(int number)
{
    Descendants tree = tree_list();
    size_t signalled = 0;

    FOR_EACH (member, tree)
        signalled += member->id != supervisor && kill(member->id, number) == 0;
    if (!signalled && supervisor > 0)
        kill(supervisor, SIGTERM);
    free(tree.items);
}

/* The listener is about to close its own descriptor. */
static Blob take_message(void *unused, Slice text)
{
    json_t *message = json_loadb(text.start, text.length, 0, NULL);

    if (json_is_object(message)) {
        json_object_set_new(message, "connection",
                            json_integer(fcntl(listener.sender, F_DUPFD_CLOEXEC, 0)));
        json_array_append(messages, message);
    }
    json_decref(message);
    return (Blob){0};
}

static void answer(const json_t *message, json_t *value)
{
    int connection = (int)number_at(message, "connection");
    char *text = json_dumps(value, JSON_COMPACT);

    listener_answer(connection, (Blob){text, text ? strlen(text) : 0});
    close(connection);
    json_decref(value);
}

static json_t *read_output(Output *output)
{
    ssize_t got = read(output->ends[0], output->bytes + output->held,
                       sizeof output->bytes - output->held - 1);

    if (got <= 0)
        return NULL;
    size_t size = output->held + got, whole = size;
    while (whole && size - whole < 3 && (output->bytes[whole - 1] & 0xc0) == 0x80)
        whole--;
    unsigned char lead = whole ? output->bytes[whole - 1] : 0;
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    whole = lead >= 0xc0 && size - whole + 1 < length ? whole - 1 : size;
    char *text = strndup(output->bytes, whole);
    json_t *event = json_pack("{ss ss so}", "event", "output", "stream", output->name, "text",
                              json_text(text ? text : ""));
    memmove(output->bytes, output->bytes + whole, output->held = size - whole);
    free(text);
    return event;
}

/* Output comes first, since what a process printed came before its stop or its end. */
static json_t *next_event(void)
{
    json_t *event = NULL;

    while (read(wakeups[0], (char[64]){0}, 64) > 0) {
    }
    if (supervisor > 0 && !has_exited)
        has_exited = waitpid(supervisor, &wait_status, WNOHANG) > 0;
    if (take_interrupt())
        return json_pack("{ss}", "event", "interrupt");
    for (size_t i = 0; !event && i < COUNT_OF(outputs); i++)
        event = read_output(&outputs[i]);
    if (!event && (event = json_incref(json_array_get(messages, 0))))
        json_array_remove(messages, 0);
    if (event || !has_exited)
        return event;
    has_exited = false;
    supervisor = 0;
    return json_pack("{ss si}", "event", "exited", "status", process_exit_status(wait_status));
}

static bool is_readable(int descriptor)
{
    return poll(&(struct pollfd){descriptor, POLLIN}, 1, 0) > 0;
}

/* The descriptor comes before all else, so that a flood of output cannot hold back a pause. */
static json_t *await(int descriptor)
{
    const int others[] = {descriptor, wakeups[0], outputs[0].ends[0], outputs[1].ends[0]};
    json_t *event = NULL;

    while (!is_readable(descriptor) && !(event = next_event()))
        listener_serve(&listener, others, COUNT_OF(others), -1);
    return event;
}

static void catch_signals(void)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = wake}, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = end_by_signal, .sa_flags = SA_RESETHAND},
              NULL);
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = end_by_signal, .sa_flags = SA_RESETHAND},
              NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = end_by_signal, .sa_flags = SA_RESETHAND},
              NULL);
}

const Debuggee *debuggee_open(RunRequest *given, Streams chosen, Error *error)
{
    static Debuggee debuggee = {configure,   build, main_file, start,
                                send_signal, await, answer,    take_interrupt};

    request = given;
    streams = chosen;
    messages = json_array();
    if (!listener_open(&listener, error))
        return NULL;
    listener.take = take_message;
    debuggee.board = listener.board;
    bool has_pipes = pipe2(wakeups, O_CLOEXEC | O_NONBLOCK) == 0;
    for (size_t i = 0; has_pipes && streams == STREAMS_AS_EVENTS && i < COUNT_OF(outputs); i++)
        has_pipes = pipe2(outputs[i].ends, O_CLOEXEC) == 0 &&
                    fcntl(outputs[i].ends[0], F_SETFL, O_NONBLOCK) == 0;
    if (!has_pipes) {
        fail(error, "cannot make a pipe: %m");
        return NULL;
    }
    tree_begin();
    catch_signals();
    return &debuggee;
}

void debuggee_close(void)
{
    listener_close(&listener);
    json_decref(messages);
}
