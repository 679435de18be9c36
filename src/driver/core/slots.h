/* Homes for objects whose addresses the program holds as handles. Safe to call from any thread.
 *
 * A slot is never freed and is reused as late as possible, so a stale or wild handle is recognised
 * without being followed, and pending work may keep a pointer to an object that has gone. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* The first member of the object. */
typedef struct Slot {
    _Atomic bool taken;
    struct Slot *next_vacant;
} Slot;

enum { SLOT_SHELVES = 24 };

typedef struct {
    size_t size;
    pthread_mutex_t lock;
    char *_Atomic shelves[SLOT_SHELVES]; /* each twice as long as the one before */
    size_t opened, vacant;
    Slot *oldest_vacant, *newest_vacant;
} Slots;

#define SLOTS_FOR(Type) {sizeof(Type), PTHREAD_MUTEX_INITIALIZER}

/* Zeroed the first time, and after that as it was left. Null if memory runs out. */
void *slot_take(Slots *slots);
/* Always zeroed. */
void *slot_take_clean(Slots *slots);
void slot_vacate(Slots *slots, void *object);
bool slot_is_taken(const Slots *slots, const void *handle);
/* The first taken slot from `*index` on, which is moved past it. Null at the end. */
void *slot_next(Slots *slots, size_t *index);
