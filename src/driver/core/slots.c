#include "driver/core/slots.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_SHELF = 16, QUARANTINE = 256 };

static size_t shelf_length(int shelf)
{
    return (size_t)FIRST_SHELF << shelf;
}

static Slot *slot_at(Slots *slots, size_t index)
{
    int shelf = 0;

    while (shelf < SLOT_SHELVES && index >= shelf_length(shelf))
        index -= shelf_length(shelf++);
    if (shelf == SLOT_SHELVES)
        return NULL;
    if (!slots->shelves[shelf])
        slots->shelves[shelf] = calloc(shelf_length(shelf), slots->size);
    return slots->shelves[shelf] ? (Slot *)(slots->shelves[shelf] + index * slots->size) : NULL;
}

void *slot_take(Slots *slots)
{
    Slot *slot;

    pthread_mutex_lock(&slots->lock);
    if (slots->vacant > QUARANTINE) {
        slot = slots->oldest_vacant;
        slots->oldest_vacant = slot->next_vacant;
        slots->vacant--;
    } else {
        slot = slot_at(slots, slots->opened);
        slots->opened += slot != NULL;
    }
    if (slot)
        slot->taken = true;
    pthread_mutex_unlock(&slots->lock);
    return slot;
}

void *slot_take_clean(Slots *slots)
{
    Slot *slot = slot_take(slots);

    if (slot)
        memset(slot + 1, 0, slots->size - sizeof *slot);
    return slot;
}

void slot_vacate(Slots *slots, void *object)
{
    Slot *slot = object;

    pthread_mutex_lock(&slots->lock);
    slot->taken = false;
    *(slots->vacant++ ? &slots->newest_vacant->next_vacant : &slots->oldest_vacant) = slot;
    slots->newest_vacant = slot;
    pthread_mutex_unlock(&slots->lock);
}

bool slot_is_taken(const Slots *slots, const void *handle)
{
    for (int shelf = 0; shelf < SLOT_SHELVES && slots->shelves[shelf]; shelf++) {
        uintptr_t offset = (uintptr_t)handle - (uintptr_t)slots->shelves[shelf];
        if (offset < shelf_length(shelf) * slots->size)
            return offset % slots->size == 0 && ((const Slot *)handle)->taken;
    }
    return false;
}

void *slot_next(Slots *slots, size_t *index)
{
    Slot *found = NULL;

    pthread_mutex_lock(&slots->lock);
    while (!found && *index < slots->opened) {
        Slot *slot = slot_at(slots, (*index)++);
        found = slot->taken ? slot : NULL;
    }
    pthread_mutex_unlock(&slots->lock);
    return found;
}
