/* Who asked for a piece of work, and what is sure to have ended before it starts. */
#pragma once

#include "base/host_stack.h"

#include <stdbool.h>
#include <stdint.h>

/* Each stream, and each branch of a graph, has a timeline. When there are more of them than this
 * they share, which can hide a race but never invents one. */
enum { TIMELINE_COUNT = 64 };

typedef struct {
    uint32_t timeline;
    uint32_t ticks[TIMELINE_COUNT];
} VectorClock;

typedef struct {
    const char *call;    /* the API function */
    const HostStack *at; /* null while the caller is still on the stack, unless checkers are on */
    VectorClock clock;
} Origin;

static inline void vector_clock_join(VectorClock *clock, const VectorClock *earlier)
{
    for (int i = 0; i < TIMELINE_COUNT; i++)
        clock->ticks[i] = clock->ticks[i] > earlier->ticks[i] ? clock->ticks[i] : earlier->ticks[i];
}

static inline bool vector_clock_follows(const VectorClock *clock, uint32_t timeline, uint32_t tick)
{
    return clock->ticks[timeline] >= tick;
}
