#include "cli/watch.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/settings.h"
#include "cli/tree.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_SECONDS = 5, NOTICE_SECONDS = 2, TICK_MILLISECONDS = 20, LINES_A_SECOND = 5 };

/* A stop goes through the last three in order, each until it has worked or its grace is over. */
typedef enum { RUNNING, INTERRUPTING_KERNELS, TERMINATING, KILLING } Phase;

typedef struct {
    Listener *listener;
    Outcome *outcome;
    int signals;
    pid_t program; /* zero once it has ended */
    Phase phase;
    double phase_ends, times_out, program_ended;
    int signal_passed_on; /* and not yet followed up */
    double follow_up;
    uint64_t launches_at_signal;
    bool has_told_of_wait;
    StatusLine *line;
    double line_is_due;
} Watch;

static double now(void)
{
    return (double)clock_ns() / NS_PER_SECOND;
}

static void enter(Watch *watch, Phase phase)
{
    if (watch->phase >= phase)
        return;
    watch->phase = phase;
    watch->phase_ends = now() + GRACE_SECONDS;
    watch->listener->board->is_stopping = true;
    if (phase == TERMINATING)
        tree_signal(SIGTERM);
}

bool is_ended_by_debugger(int status)
{
    return status == 128 + SIGKILL && getenv(SETTING_DEBUGGER);
}

static void reap(Watch *watch)
{
    int status;

    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended != watch->program)
            continue;
        watch->program = 0;
        watch->program_ended = now();
        watch->outcome->status = process_exit_status(status);
        if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE &&
            !is_ended_by_debugger(watch->outcome->status))
            fprintf(stderr, "heddle: the program was ended by a signal: %s\n",
                    strsignal(WTERMSIG(status)));
    }
}

/* The program hears of it first, since it may have a use for Ctrl-C. One from the terminal has
 * reached it already. */
static void pass_on(Watch *watch, const struct signalfd_siginfo *signal)
{
    if (signal->ssi_code != SI_KERNEL)
        tree_signal((int)signal->ssi_signo);
    if (!watch->program && !watch->outcome->status)
        watch->outcome->status = 128 + (int)signal->ssi_signo;
    if (watch->signal_passed_on)
        return;
    watch->signal_passed_on = (int)signal->ssi_signo;
    watch->launches_at_signal = watch->listener->board->launches;
    watch->follow_up = now() + (signal->ssi_signo == SIGINT ? NOTICE_SECONDS : GRACE_SECONDS);
}

/* A program may outlive Ctrl-C, as an interpreter does, but not by being stuck in a kernel. */
static void follow_signal_up(Watch *watch)
{
    const Board *board = watch->listener->board;

    if (watch->program && now() < watch->follow_up)
        return;
    if (!watch->program || watch->signal_passed_on != SIGINT ||
        (board->launches_running && board->launches == watch->launches_at_signal))
        enter(watch, INTERRUPTING_KERNELS);
    watch->signal_passed_on = 0;
}

/* The shell gets its whole terminal back. */
static void stop_self(Watch *watch)
{
    status_line_hide(watch->line);
    raise(SIGSTOP);
}

static void renew_line(Watch *watch)
{
    const Listener *listener = watch->listener;

    if (now() < watch->line_is_due)
        return;
    watch->line_is_due = now() + 1.0 / LINES_A_SECOND;
    if (listener->board->processes)
        status_line_show(watch->line, listener->count_findings(listener->taker));
}

static void advance(Watch *watch)
{
    for (struct signalfd_siginfo signal; read(watch->signals, &signal, sizeof signal) > 0;)
        if (signal.ssi_signo == SIGCHLD)
            reap(watch);
        else if (signal.ssi_signo == SIGTSTP)
            stop_self(watch);
        else if (signal.ssi_signo != SIGPIPE)
            pass_on(watch, &signal);
    if (watch->signal_passed_on)
        follow_signal_up(watch);
    if (watch->phase == RUNNING && now() >= watch->times_out) {
        watch->outcome->timed_out = true;
        enter(watch, INTERRUPTING_KERNELS);
    }
    if (watch->phase == INTERRUPTING_KERNELS &&
        (!watch->listener->board->launches_running || now() >= watch->phase_ends))
        enter(watch, TERMINATING);
    if (watch->phase == TERMINATING && now() >= watch->phase_ends)
        enter(watch, KILLING);
    if (watch->phase == KILLING)
        tree_signal(SIGKILL);
}

/* A daemon, such as a compiler's cache, may never end. It has left the session. */
static bool is_worth_waiting_for(const Watch *watch, const Descendant *member)
{
    if (watch->phase != RUNNING)
        return watch->phase != KILLING || now() < watch->phase_ends;
    return now() < watch->program_ended + 2 * GRACE_SECONDS || member->session == getsid(0) ||
           tree_member_has_joined(member);
}

static bool has_stragglers(Watch *watch)
{
    Descendants tree = tree_list();
    const Descendant *awaited = NULL;

    FOR_EACH (member, tree)
        if (!awaited && is_worth_waiting_for(watch, member))
            awaited = member;
    if (awaited && watch->phase == RUNNING && !watch->has_told_of_wait &&
        now() >= watch->program_ended + NOTICE_SECONDS) {
        watch->has_told_of_wait = true;
        print_plain(stderr,
                    "heddle: waiting for %s (process %d), which the program left running; Ctrl-C "
                    "stops it\n",
                    awaited->name, awaited->id);
    }
    watch->outcome->left_running = (unsigned)tree.count;
    free(tree.items);
    return awaited;
}

static int patience(const Watch *watch)
{
    if (!watch->program || watch->phase != RUNNING || watch->signal_passed_on)
        return TICK_MILLISECONDS;
    double due = fmin(watch->times_out, watch->line_is_due);
    return isinf(due) ? -1 : (int)ceil(fmax(due - now(), 0) * 1000);
}

/* Listing the tree is dear, so it waits for a lull in the messages. */
static void serve(Watch *watch)
{
    for (pid_t before = watch->program;; before = watch->program) {
        bool was_busy = listener_serve(watch->listener, &watch->signals, 1, patience(watch));
        advance(watch);
        renew_line(watch);
        if (!watch->program && (before || !was_busy) && !has_stragglers(watch))
            break;
    }
    while (listener_serve(watch->listener, NULL, 0, 0)) {
    }
    status_line_hide(watch->line);
}

/* Returns the mask as it was. A signal that is ignored, as under nohup, stays so. */
static sigset_t take_signals(Watch *watch)
{
    const int numbers[] = {SIGINT,  SIGTERM,
                           SIGHUP,  SIGQUIT,
                           SIGPIPE, watch->listener->board->wants_activity ? SIGTSTP : SIGPIPE};
    struct sigaction action;
    sigset_t taken, before;

    sigemptyset(&taken);
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&taken, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&taken, numbers[i]);
    sigprocmask(SIG_BLOCK, &taken, &before);
    watch->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    return before;
}

bool watch_program(const char *program, const char *const *words, double timeout,
                   Listener *listener, StatusLine *line, Outcome *outcome, Error *error)
{
    Watch watch = {
        listener, outcome, .times_out = timeout > 0 ? now() + timeout : INFINITY, .line = line,
        .line_is_due = listener->board->wants_activity ? now() + NOTICE_SECONDS : INFINITY};
    sigset_t mask = take_signals(&watch);
    posix_spawnattr_t attributes;

    *outcome = (Outcome){0};
    if (watch.signals < 0)
        return fail(error, "cannot watch for signals: %s", strerror(errno));
    tree_begin();
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int problem =
        posix_spawn(&watch.program, program, NULL, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    if (!problem)
        serve(&watch);
    close(watch.signals);
    return !problem || fail(error, "cannot run %s: %s", program, strerror(problem));
}
