/* What libheddle-host.so, which `check` preloads, lets the driver see of the host's own doings. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each may be called from any thread. `caller` is an address in the code that called the C library.
 */
typedef struct {
    /* What a thread did before it releases an object is before what another does after acquiring
     * it. */
    void (*released)(const void *object, const void *caller);
    void (*acquired)(const void *object, const void *caller);
    void (*forgotten)(const void *object);
    bool (*is_own_code)(const void *address);

    /* The kernel is about to use a buffer, and would fail where the program would fault. True if
     * the next two are wanted: what it has used, and that the call is over. */
    bool (*will_pass)(uintptr_t buffer, size_t size);
    void (*passed)(uintptr_t buffer, size_t size, bool is_written);
    void (*returned)(void);

    /* Whether it is CUDA's memory, which this call of the C library must then leave alone. */
    bool (*refuses_to_free)(uintptr_t address, const char *call);
} HostHooks;

typedef struct {
    void (*install)(const HostHooks *hooks);
    /* Sets a handler for SIGSEGV or SIGTRAP that the program can neither replace nor block. What
     * the program takes to be the signal's action is kept in `programs`. */
    void (*claim_signal)(int number, const struct sigaction *action, struct sigaction *programs);
    /* Whether the program has ever started a thread. */
    bool (*has_threads)(void);
    /* As in base/forks.h, but inside all other handlers. False if it has no room. */
    bool (*hold_over_forks)(void (*take)(void), void (*release)(void));
} HostLibrary;

#define HOST_LIBRARY_FILE "libheddle-host.so"
#define HOST_LIBRARY_SYMBOL "heddle_host_library"
