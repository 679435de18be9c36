#include "driver/core/handle.h"
#include "base/map.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static Arena arena;
static Map handles[HANDLE_KIND_COUNT];

bool handle_add(HandleKind kind, const void *handle)
{
    pthread_rwlock_wrlock(&lock);
    bool added = map_obtain(&arena, &handles[kind], KEY_OF(handle), 0, NULL);
    pthread_rwlock_unlock(&lock);
    return added;
}

void *handle_allocate(HandleKind kind, size_t size)
{
    void *object = calloc(1, size);

    if (object && handle_add(kind, object))
        return object;
    free(object);
    return NULL;
}

bool handle_is(HandleKind kind, const void *handle)
{
    pthread_rwlock_rdlock(&lock);
    bool found = map_get(&handles[kind], KEY_OF(handle));
    pthread_rwlock_unlock(&lock);
    return found;
}

bool handle_remove(HandleKind kind, const void *handle)
{
    pthread_rwlock_wrlock(&lock);
    bool found = map_remove(&handles[kind], KEY_OF(handle));
    pthread_rwlock_unlock(&lock);
    return found;
}
