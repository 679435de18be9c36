/* Keeps the driver's handlers of faults in place and unblocked, and the program unaware of that. */
#include "loader/host/host.h"

#include <pthread.h>

/* SIGTRAP ends the one step that an access to a guarded page is allowed. */
static const int kept[] = {SIGSEGV, SIGTRAP};

enum { KEPT_COUNT = sizeof kept / sizeof *kept };

static struct sigaction *_Atomic programs_actions[KEPT_COUNT];
static _Thread_local bool seems_blocked[KEPT_COUNT];

void claim_signal(int number, const struct sigaction *action, struct sigaction *programs)
{
    NEXT(sigaction)(number, action, programs);
    for (int i = 0; i < KEPT_COUNT; i++)
        if (kept[i] == number)
            programs_actions[i] = programs;
}

static struct sigaction *programs_action(int number)
{
    for (int i = 0; i < KEPT_COUNT; i++)
        if (kept[i] == number)
            return programs_actions[i];
    return NULL;
}

static sigset_t without_kept(sigset_t set)
{
    for (int i = 0; i < KEPT_COUNT; i++)
        sigdelset(&set, kept[i]);
    return set;
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    struct sigaction *programs = programs_action(number), given;

    if (action)
        given = *action;
    if (programs) {
        if (before)
            *before = *programs;
        if (action)
            *programs = given;
        return 0;
    }
    if (action)
        given.sa_mask = without_kept(given.sa_mask);
    return NEXT(sigaction)(number, action ? &given : NULL, before);
}

static sighandler_t set_handler(struct sigaction *programs, sighandler_t handler, int flags)
{
    sighandler_t before = programs->sa_handler;

    *programs = (struct sigaction){.sa_handler = handler, .sa_flags = flags};
    return before;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    struct sigaction *programs = programs_action(number);
    return programs ? set_handler(programs, handler, SA_RESTART) : NEXT(signal)(number, handler);
}

/* What signal() is in a program built as strict ISO C. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) /* NOLINT(*-reserved-*) */
{
    struct sigaction *programs = programs_action(number);
    return programs ? set_handler(programs, handler, (int)(SA_RESETHAND | SA_NODEFER))
                    : NEXT(__sysv_signal)(number, handler);
}

static int change_mask(int (*change)(int, const sigset_t *, sigset_t *), int how,
                       const sigset_t *set, sigset_t *before)
{
    sigset_t given, allowed;

    if (set) {
        given = *set;
        allowed = how == SIG_UNBLOCK ? given : without_kept(given);
    }
    int result = change(how, set ? &allowed : NULL, before);
    for (int i = 0; result == 0 && i < KEPT_COUNT; i++) {
        if (before && seems_blocked[i])
            sigaddset(before, kept[i]);
        if (set && (how == SIG_SETMASK || sigismember(&given, kept[i])))
            seems_blocked[i] = how != SIG_UNBLOCK && sigismember(&given, kept[i]);
    }
    return result;
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *before)
{
    return change_mask(NEXT(sigprocmask), how, set, before);
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *before)
{
    return change_mask(NEXT(pthread_sigmask), how, set, before);
}

/* A mask outlives exec(). */
__attribute__((constructor)) static void unblock_inherited(void)
{
    sigset_t inherited;

    if (NEXT(pthread_sigmask)(SIG_BLOCK, NULL, &inherited) == 0)
        pthread_sigmask(SIG_SETMASK, &inherited, NULL);
}
