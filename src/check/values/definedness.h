/* Which bits of memory are tainted, and their marks. */
#pragma once

#include "check/values/taint.h"
#include "events/host.h"

/* The latest call that has left bytes of an allocation undefined. */
typedef struct {
    const char *call; /* null for none */
    const HostStack *at;
    uint64_t offset, size;
} Spoiler;

typedef struct {
    uint8_t *bits; /* a byte for each of memory's; null if none is tainted */
    uint8_t clean; /* what one with no taint holds, chosen so that fresh zero pages are right */
    size_t size;
    Mark *_Atomic marks; /* likewise; null until there is one */

    /* The rest are an allocation's. */
    const Allocation *host_writes; /* if the host's own stores may have defined any of it */
    struct Unread *_Atomic unread; /* see sources.c */
    Spoiler spoiler;
    void *shared_room; /* if `bits` lie in there, and other addresses or processes have them too */
} ValueShadow;

static inline uint8_t tainted_bits(const ValueShadow *shadow, size_t at)
{
    return shadow->bits[at] ^ shadow->clean;
}

static inline Mark mark_at(const ValueShadow *shadow, size_t at)
{
    const Mark *marks = shadow->marks;
    return marks ? marks[at] : 0;
}

/* The first tainted byte from `at`, or else `end`. */
size_t next_tainted(const ValueShadow *shadow, size_t at, size_t end);
/* For up to eight bytes. */
Taint shadow_read(const ValueShadow *shadow, size_t at, unsigned size);
void shadow_write(ValueShadow *shadow, size_t at, unsigned size, Taint taint);

/* Null if nothing in it is tainted, unless it is `to_be_tainted`; or if memory runs out. */
ValueShadow *allocation_shadow(Allocation *allocation, bool to_be_tainted);
/* Null also if nothing has used it. */
ValueShadow *existing_shadow(const Allocation *allocation);
/* Takes the shadow away, for the caller to release. All is then defined, or else as when new. */
ValueShadow *detach_shadow(Allocation *allocation, bool is_defined);
/* For all of it, or all that is mapped. */
void define_allocation(Allocation *allocation, void (*before)(ValueShadow *shadow));
/* See HostObserver's `shared`. */
void share_shadow(Extent extent, uint64_t size, uint8_t *shared, bool is_first);
void shadow_release(ValueShadow *shadow);
/* Zero, unless that is why this byte is undefined. */
Spoiler spoiler_of(const Allocation *allocation, uint64_t offset);
bool starts_unwritten(const Allocation *allocation);

/* The host's stores to pinned and managed memory are not events. So each word starts with a value
 * of its own, and one that no longer has it has been written. */
void mark_unwritten_words(const Allocation *allocation, size_t start, size_t size);
void learn_host_writes(ValueShadow *shadow, size_t at, size_t size);

/* By a sample of its bytes: whether what is tainted is little enough to be padding. */
bool is_mostly_defined(Allocation *allocation);
