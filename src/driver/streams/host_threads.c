#include "driver/streams/host_threads.h"

#include "base/file.h"
#include "base/forks.h"
#include "base/image.h"
#include "base/map.h"
#include "exports/libraries.h"
#include "findings/failure.h"

#include <pthread.h>
#include <stdatomic.h>

enum { CODE_PAGES = 256, CODE_PAGE_BYTES = 4096 };

typedef struct {
    uint64_t id;
    VectorClock *known;
    bool is_counted;
} HostThread;

static const HostLibrary *library;
static bool is_kept;
static _Atomic uint64_t waits;
static _Atomic int servers;
static pthread_key_t thread_exit;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of every clock here */
static VectorClock *awaited;
static Arena arena;
static Map objects; /* by address: the clock that has been released through a mutex or the like */

static _Thread_local HostThread own_thread;
static _Thread_local Moment own_function;
static _Thread_local bool is_in_function, is_in_hook;

static HostThread *this_thread(void)
{
    static HostThread all = {1};
    static _Atomic uint64_t last_id = 1;

    if (!own_thread.id) {
        own_thread.id = ++last_id;
        pthread_setspecific(thread_exit, &own_thread);
    }
    if (library || is_in_function)
        return &own_thread;
    if (own_thread.id > 2 && !own_thread.is_counted)
        count_unchecked("host threads taken to be one, since " HOST_LIBRARY_FILE
                        " is not preloaded");
    own_thread.is_counted = true;
    return &all;
}

bool host_order_is_kept(void)
{
    return is_kept;
}

/* The lock is itself a mutex that the hooks hear of. */
static void lock_clocks(void)
{
    is_in_hook = true;
    pthread_mutex_lock(&lock);
}

static void unlock_clocks(void)
{
    pthread_mutex_unlock(&lock);
    is_in_hook = false;
}

HostView host_view(void)
{
    const HostThread *thread = this_thread();

    lock_clocks();
    HostView view = {thread->id,
                     vclock_retain(thread->known),
                     vclock_retain(awaited),
                     .is_alone = !servers && library && !library->has_threads(),
                     .is_function = is_in_function,
                     .function = own_function};
    unlock_clocks();
    return view;
}

void host_view_release(HostView *view)
{
    vclock_clear(&view->known);
    vclock_clear(&view->awaited);
}

void host_lend_clock(VectorClock **into)
{
    if (!is_kept)
        return;
    const HostThread *thread = this_thread();
    lock_clocks();
    vclock_join(into, thread->known);
    unlock_clocks();
}

static void announce_progress(void)
{
    HostView view = host_view();

    ANNOUNCE(host_reached, &view);
    host_view_release(&view);
}

void host_follow(VectorClock *ended)
{
    waits++;
    if (!is_kept)
        return;
    HostThread *thread = this_thread();
    lock_clocks();
    vclock_join(&thread->known, ended);
    vclock_join(&awaited, thread->known);
    unlock_clocks();
    announce_progress();
}

uint64_t host_wait_count(void)
{
    return waits;
}

void host_count_servers(int change)
{
    servers += change;
}

void host_enter_function(const Origin *origin)
{
    is_in_function = true;
    own_function = origin->moment;
    if (!is_kept)
        return;
    vclock_assign(&this_thread()->known, origin->clock);
    lock_clocks();
    vclock_join(&awaited, origin->clock);
    unlock_clocks();
}

void host_leave_function(const Origin *origin)
{
    if (is_kept) {
        HostView view = host_view();
        ANNOUNCE(host_function_ended, origin, &view);
        host_view_release(&view);
        vclock_clear(&own_thread.known);
    }
    is_in_function = false;
}

/* CUDA's libraries, their stand-ins and the unwinder take locks that promise the program nothing.
 */
static bool is_own_image(const char *path)
{
    return vendor_library_of(path) || starts_with(path_name(path), "libheddle.so") ||
           starts_with(path_name(path), "libgcc_s.so");
}

static bool is_own_code(const void *address)
{
    static _Atomic uintptr_t pages[CODE_PAGES]; /* each with its answer in the lowest bit */
    uintptr_t page = (uintptr_t)address / CODE_PAGE_BYTES * CODE_PAGE_BYTES;
    _Atomic uintptr_t *slot = &pages[page / CODE_PAGE_BYTES % CODE_PAGES];
    uintptr_t known = atomic_load_explicit(slot, memory_order_relaxed);

    if ((known | 1) == (page | 1))
        return page && known & 1;
    bool is_own = is_own_image(image_part_at(address).path);
    *slot = page | is_own;
    return is_own;
}

/* A host function that ends by unlocking may seem to do so from here, as a tail call. */
static void released(const void *object, const void *caller)
{
    if (!own_thread.known || is_in_hook || (!is_in_function && is_own_code(caller)))
        return;
    lock_clocks();
    VectorClock **clock =
        (VectorClock **)map_obtain(&arena, &objects, KEY_OF(object), sizeof(VectorClock *), NULL);
    if (clock)
        vclock_join(clock, own_thread.known);
    unlock_clocks();
    if (!clock)
        report_failure("the host has too little memory to follow the order of its threads");
}

static void acquired(const void *object, const void *caller)
{
    if (is_in_hook || is_own_code(caller))
        return;
    HostThread *thread = this_thread();
    lock_clocks();
    uint64_t before = vclock_identity(thread->known);
    VectorClock **clock = (VectorClock **)map_get(&objects, KEY_OF(object));
    if (clock)
        vclock_join(&thread->known, *clock);
    unlock_clocks();
    if (vclock_identity(thread->known) != before)
        announce_progress();
}

static void forgotten(const void *object)
{
    lock_clocks();
    VectorClock **clock = (VectorClock **)map_get(&objects, KEY_OF(object));
    if (clock) {
        vclock_clear(clock);
        map_remove(&objects, KEY_OF(object));
    }
    unlock_clocks();
}

static void end_thread(void *thread)
{
    ANNOUNCE(host_thread_ended, own_thread.id);
    vclock_clear(&own_thread.known);
}

void host_threads_start(const HostLibrary *given, HostHooks *hooks)
{
    is_kept = IS_WANTED(host_reached);
    library = given;
    pthread_key_create(&thread_exit, end_thread);
    hold_over_forks(lock_clocks, unlock_clocks);
    hooks->is_own_code = is_own_code;
    hooks->released = released;
    hooks->acquired = acquired;
    hooks->forgotten = forgotten;
}
