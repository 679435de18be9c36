/* The clocks behind every Moment. Call these with the streams' lock held. */
#pragma once

#include "base/origin.h"

/* For a stream to keep until it gives it back. */
uint32_t timeline_take(void);
void timeline_give_back(uint32_t timeline);

/* Makes the moment a new one on its own timeline. */
void moment_tick(Moment *moment);
/* The same for a node of a graph, which moves to a spare timeline if a sibling has taken its own.
 */
void moment_tick_branch(Moment *moment);

/* Makes it follow all that has been submitted on other timelines. */
void moment_catch_up(Moment *moment);

/* What the host knows to have ended. It is one for all the host's threads, since how they order
 * themselves cannot be seen from here. */
const Moment *host_moment(void);
void host_follow(const Moment *ended);
/* How often that has been called. Needs no lock. */
uint64_t host_wait_count(void);
