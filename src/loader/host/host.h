/* libheddle-host.so stands before the C library and the OpenMP runtime. Until a driver installs its
 * hooks, each function only calls the one that it hides. */
#pragma once

#include "base/host_hooks.h"
#include "base/macros.h"

#include <dlfcn.h>
#include <errno.h>

extern const HostHooks *_Atomic hooks;
extern _Atomic bool has_threads;

void *hidden_function(const char *name);

/* The function that this library's one of the same name hides. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic next_;                                                                \
        (__typeof__(&(name)))(next_ ? next_ : (next_ = hidden_function(#name)));                   \
    })

#define CALL_HOOK(hook, ...)                                                                       \
    do {                                                                                           \
        const HostHooks *installed_ = hooks;                                                       \
        if (installed_) {                                                                          \
            int error_ = errno;                                                                    \
            installed_->hook(__VA_ARGS__);                                                         \
            errno = error_;                                                                        \
        }                                                                                          \
    } while (0)

static inline void release(const void *object, const void *caller)
{
    if (has_threads)
        CALL_HOOK(released, object, caller);
}

static inline void acquire(const void *object, const void *caller)
{
    if (has_threads)
        CALL_HOOK(acquired, object, caller);
}

#define CALLER __builtin_return_address(0)

void claim_signal(int number, const struct sigaction *action, struct sigaction *programs);
bool hold_over_forks(void (*take)(void), void (*release)(void));
