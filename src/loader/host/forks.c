/* Before a fork a library may wait for its threads, as OpenBLAS does, and those pass through our
 * locks as they end. So we take ours last, by being the first to ask. */
#include "loader/host/host.h"

#include <pthread.h>

typedef void Handler(void);

/* What pthread_atfork() calls, which is linked into each library. */
int __register_atfork(Handler *prepare, Handler *parent, Handler *child, void *library);

static struct {
    Handler *take, *release;
} locks[8];
static _Atomic unsigned lock_count;
static _Thread_local unsigned taken;

static void take_all(void)
{
    taken = lock_count;
    for (unsigned i = taken; i-- > 0;)
        locks[i].take();
}

static void release_all(void)
{
    for (unsigned i = 0; i < taken; i++)
        locks[i].release();
}

static void ask_first(void)
{
    NEXT(__register_atfork)(take_all, release_all, release_all, NULL);
}

static pthread_once_t asked = PTHREAD_ONCE_INIT;

EXPORT int __register_atfork(Handler *prepare, Handler *parent, Handler *child, void *library)
{
    NEXT(pthread_once)(&asked, ask_first);
    return NEXT(__register_atfork)(prepare, parent, child, library);
}

/* The driver calls it only as it starts, on one thread. */
bool hold_over_forks(Handler *take, Handler *release)
{
    if (lock_count == COUNT_OF(locks))
        return false;
    NEXT(pthread_once)(&asked, ask_first);
    locks[lock_count].take = take;
    locks[lock_count].release = release;
    lock_count++;
    return true;
}
