/* A vector clock over all the threads of a launch, or all timelines: for each, the tick before
 * which its accesses are known to have happened.
 *
 * A grid may have billions of threads, so it is a Patricia trie in which one node can speak for a
 * warp or a block. Clocks never change and share their nodes, which makes a copy free and a join
 * cost only what differs. Null is the empty clock. Any thread may use any clock. */
#pragma once

#include "base/geometry.h"

#include <stdbool.h>

/* Each block counts its own, from one. */
typedef uint64_t Tick;

/* A thread of a launch: its block's index, then its own. A warp or block is known by its first. */
typedef uint64_t ThreadKey;

/* The bits of a key from CHANNEL_SHIFT up part a clock into channels. */
enum { WARP_BITS = 5, BLOCK_BITS = 10, CHANNEL_SHIFT = 52 };

static inline ThreadKey thread_key(uint64_t block, uint32_t thread)
{
    return block << BLOCK_BITS | thread;
}

static inline uint64_t key_block(ThreadKey key)
{
    return key >> BLOCK_BITS;
}

static inline uint32_t key_thread(ThreadKey key)
{
    return key % MAX_BLOCK_THREADS;
}

typedef struct VectorClock VectorClock;

/* Whether memory has run out, so that some clock says less than it should. */
bool vclock_has_run_out(void);

VectorClock *vclock_retain(VectorClock *clock);
/* A variable that holds a clock owns a reference. These replace the clock in one. */
void vclock_assign(VectorClock **to, VectorClock *clock);
void vclock_join(VectorClock **into, VectorClock *other);
void vclock_add_block(VectorClock **into, ThreadKey block, Tick before);
void vclock_add_lanes(VectorClock **into, ThreadKey warp, Mask lanes, Tick before);

/* Adds what one channel of a clock says, as another's. */
void vclock_join_moved(VectorClock **into, VectorClock *clock, unsigned from, unsigned to);
/* Adds every channel but the first. */
void vclock_join_upper_channels(VectorClock **into, VectorClock *clock);

static inline void vclock_clear(VectorClock **clock)
{
    if (*clock)
        vclock_assign(clock, 0);
}

/* Exact for clocks of whole blocks, as those of timelines are. */
bool vclock_includes(const VectorClock *clock, const VectorClock *part);
/* No other clock ever has the same. Zero for the empty one. */
uint64_t vclock_identity(const VectorClock *clock);
/* The lanes of a warp whose accesses at this tick the clock covers. */
Mask vclock_covers(const VectorClock *clock, ThreadKey warp, Tick tick);
