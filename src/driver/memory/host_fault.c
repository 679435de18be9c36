/* Catches the host's faults on addresses that the driver handed out. */
#include "driver/memory/host_fault.h"
#include "driver/memory/allocation.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <ucontext.h>

static struct sigaction previous;

typedef struct {
    char *instruction;
    const char *verb;
} Cause;

static Cause cause_of(const ucontext_t *state)
{
#ifdef __x86_64__
    enum { WAS_WRITE = 2 };
    const greg_t *registers = state->uc_mcontext.gregs;
    return (Cause){(char *)registers[REG_RIP], registers[REG_ERR] & WAS_WRITE ? "writes" : "reads"};
#else
    enum { WAS_WRITE = 1 << 6 };
    Cause cause = {(char *)state->uc_mcontext.pc, "uses"};

    for (const struct _aarch64_ctx *record = (const void *)state->uc_mcontext.__reserved;
         record->size; record = (const void *)((const char *)record + record->size))
        if (record->magic == ESR_MAGIC)
            cause.verb = ((const struct esr_context *)record)->esr & WAS_WRITE ? "writes" : "reads";
    return cause;
#endif
}

/* Leaves out the handler's frames. The instruction is made to read like a return address. */
static const HostStack *stack_from(char *instruction)
{
    void *frames[2 * HOST_STACK_DEPTH];
    int count = backtrace(frames, COUNT_OF(frames)), at = 0;
    HostStack stack = {1, {instruction + 1}};

    while (at < count && frames[at++] != instruction) {
    }
    while (at < count && stack.depth < HOST_STACK_DEPTH)
        stack.frames[stack.depth++] = frames[at++];
    return host_stack_keep(&stack);
}

/* Kernels reach registered memory by the host's own addresses, so they meet its guards too. */
static bool passes_through_heddle(const HostStack *stack)
{
    Dl_info heddle, frame;

    if (!dladdr(&previous, &heddle))
        return false;
    for (int i = 0; i < stack->depth; i++)
        if (dladdr(stack->frames[i], &frame) && frame.dli_fbase == heddle.dli_fbase)
            return true;
    return false;
}

static void pass_on(int number, siginfo_t *info, void *state)
{
    bool is_default = previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN;

    if (is_default || previous.sa_flags & SA_RESETHAND)
        signal(number, SIG_DFL);
    if (is_default)
        raise(number);
    else if (previous.sa_flags & SA_SIGINFO)
        previous.sa_sigaction(number, info, state);
    else
        previous.sa_handler(number);
}

/* The fault is the program's own, at a known address, so it holds none of the locks used here. */
static void on_fault(int number, siginfo_t *info, void *state)
{
    uint64_t address = (uint64_t)info->si_addr;
    Allocation *allocation = info->si_code > 0 ? memory_find(address) : NULL;

    if (allocation) {
        Cause cause = cause_of(state);
        const HostStack *stack = stack_from(cause.instruction);
        bool is_work = allocation->kind == MEMORY_REGISTERED && passes_through_heddle(stack);
        if (ASK(lifts_guard, allocation, address, is_work ? NULL : stack))
            return;
        if (!host_can_use(allocation) || !allocation->usable)
            ANNOUNCE(host_faulted, allocation, address, cause.verb, stack);
    }
    pass_on(number, info, state);
}

static void install(void)
{
    struct sigaction action = {.sa_sigaction = on_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};

    sigaction(SIGSEGV, &action, &previous);
}

void watch_host_faults(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, install);
}
