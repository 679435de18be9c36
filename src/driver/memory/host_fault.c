/* Catches the host's faults and system calls on addresses that the driver handed out. */
#include "driver/memory/host_fault.h"

#include "base/roomy_stack.h"
#include "driver/memory/allocation.h"
#include "driver/streams/host_threads.h"

#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <ucontext.h>

static const HostLibrary *library;
static struct sigaction programs_fault, programs_trap;
static _Thread_local bool is_stepping;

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
static void unwind_from(char *instruction, HostStack *stack)
{
    void *frames[2 * HOST_STACK_DEPTH];
    int count = backtrace(frames, COUNT_OF(frames)), at = 0;

    *stack = (HostStack){1, .frames = {instruction + 1}};
    while (at < count && frames[at++] != instruction) {
    }
    while (at < count && stack->depth < HOST_STACK_DEPTH)
        stack->frames[stack->depth++] = frames[at++];
}

#ifdef __x86_64__
enum { CAN_STEP = true };

static void set_stepping(ucontext_t *state, bool steps)
{
    const greg_t trap_flag = 0x100;
    greg_t *flags = &state->uc_mcontext.gregs[REG_EFL];

    *flags = steps ? *flags | trap_flag : *flags & ~trap_flag;
    is_stepping = steps;
}
#else
enum { CAN_STEP = false };

static void set_stepping(ucontext_t *state, bool steps)
{
}
#endif

static void set_action(int number, const struct sigaction *action, struct sigaction *before)
{
    if (library)
        library->claim_signal(number, action, before);
    else
        sigaction(number, action, before);
}

static void claim(int number, void (*handler)(int, siginfo_t *, void *), struct sigaction *programs)
{
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};

    set_action(number, &action, programs);
}

static void pass_on(struct sigaction *programs, int number, siginfo_t *info, void *state)
{
    struct sigaction action = *programs;

    if (action.sa_handler == SIG_IGN && info->si_code <= 0)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        set_action(number, &(struct sigaction){.sa_handler = SIG_DFL}, &action);
        raise(number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        *programs = (struct sigaction){.sa_handler = SIG_DFL};
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, state);
    else
        action.sa_handler(number);
}

typedef struct {
    HostAccess access;
    Cause cause;
    HostStack stack; /* empty until it is needed */
    GuardAnswer answer;
} HostFault;

static const HostStack *stack_of_fault(const HostAccess *access)
{
    HostFault *fault = (HostFault *)access;

    if (!fault->stack.depth)
        unwind_from(fault->cause.instruction, &fault->stack);
    return host_stack_keep(&fault->stack);
}

static void judge_fault(void *argument)
{
    HostFault *fault = argument;
    const Allocation *allocation = fault->access.extent.allocation;
    HostView view = host_view();

    fault->access.view = &view;
    FOR_HOST_OBSERVERS (each)
        if (!fault->answer && (*each)->lifts_guard)
            fault->answer = (*each)->lifts_guard(&fault->access, CAN_STEP && library);
    host_view_release(&view);
    if (!fault->answer && (!host_can_use(allocation) || !allocation->usable))
        ANNOUNCE(host_faulted, allocation, allocation->address + fault->access.extent.offset,
                 fault->cause.verb, stack_of_fault(&fault->access));
}

static GuardAnswer answer_fault(Extent extent, Cause cause)
{
    HostFault fault = {{extent, 1, strcmp(cause.verb, "writes") == 0, .stack = stack_of_fault},
                       cause};

    if (is_on_signal_stack()) {
        unwind_from(cause.instruction, &fault.stack);
        call_with_room(judge_fault, &fault);
    } else {
        judge_fault(&fault);
    }
    return fault.answer;
}

/* The fault is the program's own, at a known address, so it holds none of the locks used here. */
static void on_fault(int number, siginfo_t *info, void *state)
{
    uint64_t address = (uint64_t)info->si_addr;
    Allocation *allocation = info->si_code > 0 ? memory_find(address) : NULL;
    int error = errno;
    GuardAnswer answer =
        allocation ? answer_fault(extent_at(allocation, address), cause_of(state)) : GUARD_NOT_OURS;

    if (answer == GUARD_LIFTED_FOR_A_STEP)
        set_stepping(state, true);
    errno = error;
    if (!answer)
        pass_on(&programs_fault, number, info, state);
}

static void on_trap(int number, siginfo_t *info, void *state)
{
    int error = errno;

    if (!is_stepping) {
        pass_on(&programs_trap, number, info, state);
        return;
    }
    set_stepping(state, false);
    ANNOUNCE(host_left);
    errno = error;
}

static void install(void)
{
    claim(SIGSEGV, on_fault, &programs_fault);
    if (CAN_STEP && library)
        claim(SIGTRAP, on_trap, &programs_trap);
}

void watch_host_faults(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, install);
}

/* The part of a buffer that lies in memory that a kernel can use. */
static uint64_t shared_part(uint64_t start, size_t size, Extent *extent)
{
    Allocation *allocation = size ? memory_find(start) : NULL;

    allocation = allocation || !size ? allocation : memory_find(start + size - 1);
    if (!allocation || !host_can_use(allocation))
        return 0;
    uint64_t low = MAX(start, allocation->address);
    uint64_t high = MIN(start + size, allocation->address + allocation->usable);
    *extent = extent_at(allocation, low);
    return high > low ? high - low : 0;
}

static bool will_pass(uintptr_t buffer, size_t size)
{
    Extent extent;
    uint64_t part = shared_part(buffer, size, &extent);

    if (part)
        ANNOUNCE(will_reach, extent, part);
    return part;
}

static const HostStack *stack_of_call(const HostAccess *access)
{
    return host_stack_here();
}

static void passed(uintptr_t buffer, size_t size, bool is_written)
{
    HostView view = host_view();
    HostAccess access = {.writes = is_written, .view = &view, .stack = stack_of_call};

    if ((access.size = shared_part(buffer, size, &access.extent)))
        ANNOUNCE(host_used, &access);
    host_view_release(&view);
}

static void returned(void)
{
    ANNOUNCE(host_left);
}

/* Registered memory is the C library's own. */
static bool refuses_to_free(uintptr_t address, const char *call)
{
    const Allocation *allocation = memory_is_ours(address) ? memory_find(address) : NULL;

    if (allocation)
        ANNOUNCE(free_refused, call, MEMORY_REGISTERED, address, allocation);
    return allocation;
}

void host_faults_start(const HostLibrary *given, HostHooks *hooks)
{
    library = given;
    hooks->will_pass = will_pass;
    hooks->passed = passed;
    hooks->returned = returned;
    hooks->refuses_to_free = refuses_to_free;
}
