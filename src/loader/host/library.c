#include "loader/host/host.h"

#include <features.h>
#include <string.h>

const HostHooks *_Atomic hooks;
_Atomic bool has_threads;

void *hidden_function(const char *name)
{
#if !__GLIBC_PREREQ(2, 36) && defined __x86_64__
    /* There dlsym() gives the oldest version, whose condition variables have another layout. */
    if (strcmp(name, "pthread_cond_wait") == 0 || strcmp(name, "pthread_cond_timedwait") == 0)
        return dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
    return dlsym(RTLD_NEXT, name);
}

static void install(const HostHooks *given)
{
    hooks = given;
}

static bool program_has_threads(void)
{
    return has_threads;
}

EXPORT const HostLibrary heddle_host_library = {install, claim_signal, program_has_threads,
                                                hold_over_forks};
