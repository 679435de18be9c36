#include "base/forks.h"

#include "base/host_hooks.h"

#include <dlfcn.h>
#include <pthread.h>

void hold_over_forks(void (*take)(void), void (*release)(void))
{
    const HostLibrary *library = dlsym(RTLD_DEFAULT, HOST_LIBRARY_SYMBOL);

    if (!library || !library->hold_over_forks(take, release))
        pthread_atfork(take, release, release);
}
