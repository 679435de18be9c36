#include "driver/watch.h"

#include "base/settings.h"
#include "check/shadow.h"
#include "driver/memory/mempool.h"
#include "events/host.h"
#include "vm/memory/allocator.h"
#include "vm/vm.h"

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
    if (!shadow_in_use())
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
    shadow_launch_began();
    return (void *)launch;
}

/* It comes last, when the other observers have had their say. */
static void end_launch(void *state)
{
    const LaunchInfo *launch = state;

    for (size_t i = 0; i < launch->fault_count; i++)
        if (launch->faults[i].kind >= FAULT_WILD_ADDRESS)
            kernel_failed = true;
    if (shadow_launch_ended() && stopping_signal)
        kill(getpid(), stopping_signal);
}

static const Observer lifetime_observer = {"lifetime", .begin_launch = begin_launch,
                                           .end_launch = end_launch};

Observers watch_start(Mode mode)
{
    Observers observers = observers_for(mode);

    observers.items[observers.count++] = &lifetime_observer;
    owner = getpid();
    if (enabled_checks)
        memory_on_free(host_releases);
    if (enabled_checks & CHECK_STREAM_RACES)
        memory_mirror_host_zone();
    if (getenv(SETTING_SPOOL)) {
        catch_unless_handled(SIGINT);
        catch_unless_handled(SIGTERM);
    }
    return observers;
}

static void note_leak(void *unused, Allocation *allocation)
{
    if (!mempool_keeps(allocation))
        host_leaked(allocation);
}

/* This runs after the program's own destructors. Once a kernel has failed, nothing can be freed. */
__attribute__((destructor)) static void find_leaks(void)
{
    if (enabled_checks & CHECK_LEAKS && owner == getpid() && !kernel_failed)
        memory_each(note_leak, NULL);
}
