/* A launch from the host, and all that its kernel starts in turn, are a family. To the rest of the
 * program they are one work, with one moment. This says how its members are ordered. */
#pragma once

#include "base/vector_clock.h"

#include <stdint.h>

typedef struct Nesting {
    uint64_t number;    /* from one. In `ended`, a member is the block of that number, at tick 1 */
    VectorClock *ended; /* the members that are sure to have, when it starts */
    /* The nearest ancestor that is not among them, and what that one's threads did before it. */
    const struct Nesting *running;
    VectorClock *past;
    void **shadow; /* the family's, which an observer owns */
} Nesting;

static inline bool has_ended_before(uint64_t number, const Nesting *member)
{
    return vclock_covers(member->ended, thread_key(number, 0), 1);
}

static inline void add_ended(VectorClock **ended, uint64_t number)
{
    vclock_add_block(ended, thread_key(number, 0), 2);
}
