#include "driver/observers.h"

#include "check/checkers.h"
#include "debug/agent/debugger.h"
#include "driver/memory/host_fault.h"
#include "driver/memory/mempool.h"
#include "driver/memory/physical.h"
#include "driver/streams/host_threads.h"
#include "events/subscribers.h"
#include "findings/failure.h"
#include "findings/progress.h"
#include "profile/observers.h"
#include "vm/memory/allocator.h"
#include "vm/vm.h"

#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static pid_t owner;
static _Atomic int stopping_signal;
static _Atomic bool kernel_failed;

/* The signal then does what it would have done without us. SA_RESETHAND is not enough: a library
 * such as NVRTC may have put this handler back without it. */
static void on_stop(int number)
{
    signal(number, SIG_DFL);
    stopping_signal = number;
    launches_interrupt();
    if (!progress_running_launches())
        raise(number);
}

static void catch_unless_handled(int number)
{
    struct sigaction before, action = {.sa_handler = on_stop, .sa_flags = SA_RESTART};

    if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(number, &action, NULL);
}

static void *begin_launch(const LaunchInfo *launch)
{
    progress_launch_begins(launch->kernel->function->symbol->name, launch->number);
    return (void *)launch;
}

/* It comes last, when the other observers have had their say. */
static void end_launch(void *state)
{
    const LaunchInfo *launch = state;
    bool was_checked =
             (checked_mode == MODE_CHECK || checked_mode == MODE_DEBUG) && !launch->is_left_out,
         was_interrupted = false;

    for (size_t i = 0; i < launch->fault_count; i++) {
        FaultKind kind = launch->faults[i].kind;
        if (fails_launch(kind))
            kernel_failed = true;
        was_checked &= kind != FAULT_UNSUPPORTED && kind != FAULT_NO_MEMORY;
        was_interrupted |= kind == FAULT_INTERRUPTED;
    }
    progress_count_launch(launch->kernel->function->symbol->name, was_checked, launch->is_left_out);
    if (progress_launch_ends() == 0 && (stopping_signal || was_interrupted))
        kill(getpid(), stopping_signal ? stopping_signal : SIGTERM);
}

static const Observer lifetime_observer = {"lifetime", .begin_launch = begin_launch,
                                           .end_launch = end_launch};

static void count_unprotected(void)
{
    count_unchecked("freed pinned or managed buffers, beyond the 8,192 runs of them that can be "
                    "protected at once, in which the host's accesses were not watched");
}

static void announce_free(Allocation *allocation)
{
    ANNOUNCE(will_free, allocation);
}

static void watch_host(void)
{
    static HostHooks hooks;
    const HostLibrary *library =
        checked_mode == MODE_CHECK ? dlsym(RTLD_DEFAULT, HOST_LIBRARY_SYMBOL) : NULL;

    host_threads_start(library, &hooks);
    host_faults_start(library, &hooks);
    if (library)
        library->install(&hooks);
}

void observers_start(Mode mode)
{
    checkers_subscribe(mode);
    if (mode == MODE_CHECK)
        subscribe(&launch_list_observer, NULL);
    if (mode == MODE_PROFILE) {
        profile_choose_card(machine.card);
        subscribe(&counter_observer, &counter_host_observer);
    }
    if (getenv(SETTING_DEBUGGER) && (mode == MODE_CHECK || mode == MODE_DEBUG))
        debugger_subscribe(&launch_controls);
    subscribe(&lifetime_observer, NULL);
    for (unsigned i = 0; i < kernel_observers.count; i++)
        if (kernel_observers.items[i]->odd_value)
            kernels_watch_values();
    owner = getpid();
    memory_on_free(announce_free);
    if (IS_WANTED(guards_host_pages))
        memory_mirror_host_zone(count_unprotected);
    watch_host();
    launches_show_percent(progress_percent());
    if (progress_stop_flag()) {
        launches_interrupt_when(progress_stop_flag());
        catch_unless_handled(SIGINT);
        catch_unless_handled(SIGTERM);
    }
}

/* For `heddle bench`. Not a number, unless the launches are being profiled. */
EXPORT double heddle_take_estimate(void);
double heddle_take_estimate(void)
{
    return machine.mode == MODE_PROFILE ? profile_take_lap() : NAN;
}

static void announce_if_owed(void *unused, Allocation *allocation)
{
    if (!mempool_keeps(allocation))
        ANNOUNCE(left_allocated, allocation);
}

/* This runs after the program's own destructors. Once a kernel has failed, nothing can be freed. */
__attribute__((destructor)) static void announce_what_is_left(void)
{
    if (IS_WANTED(left_allocated) && owner == getpid() && !kernel_failed) {
        memory_each(announce_if_owed, NULL);
        physicals_announce_left();
    }
}
