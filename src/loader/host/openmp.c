/* The synchronisation of GCC's OpenMP runtime, which waits by means of its own. */
#include "loader/host/host.h"

#include <stdlib.h>

typedef struct {
    void (*function)(void *);
    void *data;
    void *runtime; /* a handle to find its functions through */
    char started, ended, met;
} Region;

static _Thread_local Region *current;

/* A library that was opened privately has a runtime that only it can see, and maybe a copy of its
 * own. */
static void *runtime_of(const void *code)
{
    static _Atomic bool is_global;
    Dl_info image;

    if (is_global || (is_global = hidden_function("GOMP_parallel")))
        return RTLD_NEXT;
    void *handle = dladdr(code, &image) ? dlopen(image.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (handle)
        dlclose(handle);
    return handle && dlsym(handle, "GOMP_parallel")
               ? handle
               : dlopen("libgomp.so.1", RTLD_LAZY | RTLD_LOCAL);
}

#define FROM(runtime, name)                                                                        \
    ({                                                                                             \
        void *runtime_ = (runtime);                                                                \
        runtime_ == RTLD_NEXT ? NEXT(name) : (__typeof__(&(name)))dlsym(runtime_, #name);          \
    })

#define OWN_RUNTIME (current ? current->runtime : runtime_of(CALLER))

static void run_region(void *given)
{
    Region *region = given, *outer = current;

    current = region;
    acquire(&region->started, NULL);
    region->function(region->data);
    release(&region->ended, NULL);
    current = outer;
}

/* The runtime may start the program's first thread, so the release cannot wait for there to be one.
 */
#define PARALLEL(name, parameters, ...)                                                            \
    EXPORT void name parameters;                                                                   \
    EXPORT void name parameters                                                                    \
    {                                                                                              \
        Region region = {function, data, runtime_of((const void *)function)};                      \
        CALL_HOOK(released, &region.started, NULL);                                                \
        FROM(region.runtime, name)(run_region, &region, __VA_ARGS__);                              \
        acquire(&region.ended, NULL);                                                              \
        CALL_HOOK(forgotten, &region.started);                                                     \
        CALL_HOOK(forgotten, &region.ended);                                                       \
        CALL_HOOK(forgotten, &region.met);                                                         \
    }

#define BODY void (*function)(void *), void *data, unsigned threads

#define CHUNKED_LOOP(name)                                                                         \
    PARALLEL(name, (BODY, long start, long end, long step, long chunk, unsigned flags), threads,   \
             start, end, step, chunk, flags)

#define RUNTIME_LOOP(name)                                                                         \
    PARALLEL(name, (BODY, long start, long end, long step, unsigned flags), threads, start, end,   \
             step, flags)

PARALLEL(GOMP_parallel, (BODY, unsigned flags), threads, flags)
PARALLEL(GOMP_parallel_sections, (BODY, unsigned count, unsigned flags), threads, count, flags)
CHUNKED_LOOP(GOMP_parallel_loop_static)
CHUNKED_LOOP(GOMP_parallel_loop_dynamic)
CHUNKED_LOOP(GOMP_parallel_loop_guided)
CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic)
CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_guided)
RUNTIME_LOOP(GOMP_parallel_loop_runtime)
RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

#define BARRIER(name)                                                                              \
    EXPORT void name(void);                                                                        \
    EXPORT void name(void)                                                                         \
    {                                                                                              \
        if (current)                                                                               \
            release(&current->met, NULL);                                                          \
        FROM(OWN_RUNTIME, name)();                                                                 \
        if (current)                                                                               \
            acquire(&current->met, NULL);                                                          \
    }

BARRIER(GOMP_barrier)
BARRIER(GOMP_loop_end)
BARRIER(GOMP_sections_end)

#define SECTION(enter, leave, object, parameters, ...)                                             \
    EXPORT void enter parameters;                                                                  \
    EXPORT void enter parameters                                                                   \
    {                                                                                              \
        FROM(OWN_RUNTIME, enter)(__VA_ARGS__);                                                     \
        acquire(object, NULL);                                                                     \
    }                                                                                              \
    EXPORT void leave parameters;                                                                  \
    EXPORT void leave parameters                                                                   \
    {                                                                                              \
        release(object, NULL);                                                                     \
        FROM(OWN_RUNTIME, leave)(__VA_ARGS__);                                                     \
    }

static const char critical, ordered;

SECTION(GOMP_critical_start, GOMP_critical_end, &critical, (void))
SECTION(GOMP_ordered_start, GOMP_ordered_end, &ordered, (void))
SECTION(GOMP_critical_name_start, GOMP_critical_name_end, (const void *)name, (void **name), name)
