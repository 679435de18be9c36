/* The timelines that vector clocks count along. Call these with the streams' lock held. */
#pragma once

#include "base/origin.h"

/* For a stream to keep until it gives it back. */
uint32_t timeline_take(void);
void timeline_give_back(uint32_t timeline);

/* Advances the clock to a new tick of its own timeline. */
void vector_clock_tick(VectorClock *clock);
/* The same for a node of a graph, which moves to a spare timeline if a sibling has taken its own.
 */
void vector_clock_tick_branch(VectorClock *clock);

/* Makes it follow all that has been submitted on other timelines. */
void vector_clock_catch_up(VectorClock *clock);

/* What the host knows to have ended. It is one for all the host's threads, since how they order
 * themselves cannot be seen from here. */
const VectorClock *host_clock(void);
void host_follow(const VectorClock *ended);
/* How often that has been called. Needs no lock. */
uint64_t host_wait_count(void);
