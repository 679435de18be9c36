#include "vm/memory/registered.h"

#include <pthread.h>
#include <search.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static void *tree;
static _Atomic size_t count;

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
    const Allocation *a = left, *b = right;

    return a->address < b->address ? -(b->address - a->address >= a->size)
                                   : a->address - b->address >= b->size;
}

/* A child's read() and write() look here, and its only thread holds nothing. */
static void renew_lock(void)
{
    lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
}

__attribute__((constructor)) static void survive_forks(void)
{
    pthread_atfork(NULL, NULL, renew_lock);
}

bool registered_add(Allocation *allocation)
{
    pthread_rwlock_wrlock(&lock);
    Allocation **node = (Allocation **)tsearch(allocation, &tree, compare_ranges);
    bool is_added = node && *node == allocation;
    count += is_added;
    pthread_rwlock_unlock(&lock);
    return is_added;
}

void registered_remove(const Allocation *allocation)
{
    pthread_rwlock_wrlock(&lock);
    tdelete(allocation, &tree, compare_ranges);
    count--;
    pthread_rwlock_unlock(&lock);
}

/* The lock is refused to a signal handler that has interrupted a change. */
Allocation *memory_find_registered(uint64_t address)
{
    if (!count || pthread_rwlock_rdlock(&lock) != 0)
        return NULL;
    Allocation **node = (Allocation **)tfind(&(Allocation){address, 1}, &tree, compare_ranges);
    Allocation *found = node ? *node : NULL;
    pthread_rwlock_unlock(&lock);
    return found;
}

bool memory_has_registered(void)
{
    return count;
}
