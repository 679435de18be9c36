/* The synchronisation of POSIX threads, on which that of C++ and Python is built. */
#include "loader/host/host.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

typedef struct {
    void *(*function)(void *);
    void *argument;
    const void *creator;
} Start;

static void end_thread(void *creator)
{
    release((const void *)pthread_self(), creator);
}

static void *start_thread(void *given)
{
    Start start = *(Start *)given;
    void *result;

    acquire(given, start.creator);
    CALL_HOOK(forgotten, given);
    /* An earlier thread that was never joined may have had the same id. */
    CALL_HOOK(forgotten, (const void *)pthread_self());
    free(given);
    pthread_cleanup_push(end_thread, (void *)start.creator);
    result = start.function(start.argument);
    pthread_cleanup_pop(true);
    return result;
}

/* Heddle's own threads would make every program seem to have some. */
static bool is_heddles(const void *caller)
{
    const HostHooks *installed = hooks;
    return installed && installed->is_own_code(caller);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument)
{
    if (is_heddles((const void *)function))
        return NEXT(pthread_create)(thread, attributes, function, argument);
    Start *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (Start){function, argument, (const void *)function};
    has_threads = true;
    release(start, start->creator);
    int problem = NEXT(pthread_create)(thread, attributes, start_thread, start);
    if (problem)
        free(start);
    return problem;
}

/* These two define a function that acquires an object if it succeeds, or releases it first. */
#define ACQUIRES(name, object, parameters, ...)                                                    \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        int result = NEXT(name)(__VA_ARGS__);                                                      \
        if (result == 0)                                                                           \
            acquire((const void *)(object), CALLER);                                               \
        return result;                                                                             \
    }

#define RELEASES(name, Type)                                                                       \
    EXPORT int name(Type *object) /* NOLINT(bugprone-macro-parentheses) */                         \
    {                                                                                              \
        release((const void *)object, CALLER);                                                     \
        return NEXT(name)(object);                                                                 \
    }

#define WAITS(name, timed, clocked, Type)                                                          \
    ACQUIRES(name, object, (Type * object), object)                                                \
    ACQUIRES(timed, object, (Type * object, const struct timespec *until), object, until)          \
    ACQUIRES(clocked, object, (Type * object, clockid_t clock, const struct timespec *until),      \
             object, clock, until)

#define TRIES(name, Type) ACQUIRES(name, object, (Type * object), object)

ACQUIRES(pthread_join, thread, (pthread_t thread, void **value), thread, value)
ACQUIRES(pthread_tryjoin_np, thread, (pthread_t thread, void **value), thread, value)
ACQUIRES(pthread_timedjoin_np, thread,
         (pthread_t thread, void **value, const struct timespec *until), thread, value, until)

WAITS(pthread_mutex_lock, pthread_mutex_timedlock, pthread_mutex_clocklock, pthread_mutex_t)
TRIES(pthread_mutex_trylock, pthread_mutex_t)
RELEASES(pthread_mutex_unlock, pthread_mutex_t)

WAITS(pthread_rwlock_rdlock, pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock,
      pthread_rwlock_t)
WAITS(pthread_rwlock_wrlock, pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock,
      pthread_rwlock_t)
TRIES(pthread_rwlock_tryrdlock, pthread_rwlock_t)
TRIES(pthread_rwlock_trywrlock, pthread_rwlock_t)
RELEASES(pthread_rwlock_unlock, pthread_rwlock_t)

TRIES(pthread_spin_lock, pthread_spinlock_t)
TRIES(pthread_spin_trylock, pthread_spinlock_t)
RELEASES(pthread_spin_unlock, pthread_spinlock_t)

WAITS(sem_wait, sem_timedwait, sem_clockwait, sem_t)
TRIES(sem_trywait, sem_t)
RELEASES(sem_post, sem_t)

/* It lets go of an object, and has it again afterwards however it ends. */
#define PASSES(name, object, parameters, ...)                                                      \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        release(object, CALLER);                                                                   \
        int result = NEXT(name)(__VA_ARGS__);                                                      \
        acquire(object, CALLER);                                                                   \
        return result;                                                                             \
    }

PASSES(pthread_barrier_wait, barrier, (pthread_barrier_t * barrier), barrier)
PASSES(pthread_cond_wait, mutex, (pthread_cond_t * condition, pthread_mutex_t *mutex), condition,
       mutex)
PASSES(pthread_cond_timedwait, mutex,
       (pthread_cond_t * condition, pthread_mutex_t *mutex, const struct timespec *until),
       condition, mutex, until)
PASSES(pthread_cond_clockwait, mutex,
       (pthread_cond_t * condition, pthread_mutex_t *mutex, clockid_t clock,
        const struct timespec *until),
       condition, mutex, clock, until)

typedef struct {
    pthread_once_t *once;
    void (*function)(void);
} Once;

static _Thread_local Once pending;

static void run_once(void)
{
    Once own = pending;

    own.function();
    release(own.once, (const void *)own.function);
}

EXPORT int pthread_once(pthread_once_t *once, void (*function)(void))
{
    pending = (Once){once, function};
    int result = NEXT(pthread_once)(once, run_once);
    acquire(once, (const void *)function);
    return result;
}
