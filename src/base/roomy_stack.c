#include "base/roomy_stack.h"

#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>

typedef struct {
    _Alignas(16) char stack[1 << 20];
    ucontext_t caller, callee;
    void (*function)(void *argument);
    void *argument;
} Room;

static _Thread_local Room *room_in_use;

bool is_on_signal_stack(void)
{
    stack_t stack;

    return sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK;
}

static void enter(void)
{
    room_in_use->function(room_in_use->argument);
}

bool call_with_room(void (*function)(void *argument), void *argument)
{
    room_in_use = mmap(NULL, sizeof(Room), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (room_in_use == MAP_FAILED)
        return false;
    room_in_use->function = function;
    room_in_use->argument = argument;
    getcontext(&room_in_use->callee);
    room_in_use->callee.uc_stack =
        (stack_t){.ss_sp = room_in_use->stack, .ss_size = sizeof room_in_use->stack};
    room_in_use->callee.uc_link = &room_in_use->caller;
    /* Another handler would take the alternate stack to be free. */
    sigfillset(&room_in_use->callee.uc_sigmask);
    makecontext(&room_in_use->callee, enter, 0);
    swapcontext(&room_in_use->caller, &room_in_use->callee);
    munmap(room_in_use, sizeof(Room));
    return true;
}
