#include "driver/core/handle.h"

#include <pthread.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static void *trees[HANDLE_KIND_COUNT];

static int compare(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

bool handle_add(HandleKind kind, const void *handle)
{
    pthread_rwlock_wrlock(&lock);
    bool added = tsearch(handle, &trees[kind], compare);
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
    bool found = tfind(handle, &trees[kind], compare);
    pthread_rwlock_unlock(&lock);
    return found;
}

bool handle_remove(HandleKind kind, const void *handle)
{
    pthread_rwlock_wrlock(&lock);
    bool found = tdelete(handle, &trees[kind], compare);
    pthread_rwlock_unlock(&lock);
    return found;
}
