/* A vector clock says more than what happened before. Each other fact about a thread's accesses has
 * a channel, with keys of its own, and so travels with the clock through every synchronisation. */
#pragma once

#include "base/vector_clock.h"

typedef enum {
    CHANNEL_PLAIN,
    /* They have been made, but an arrival that does not release them is all that says so. */
    CHANNEL_PERFORMED,
    /* A fence has come after them. */
    CHANNEL_INIT_FENCED,
    CHANNEL_SHARED_PROXY,
    CHANNEL_GLOBAL_PROXY,
    CHANNEL_MAP_RELEASED,
    CHANNEL_MAP_ACQUIRED,
    /* The asynchronous operations that were issued by then have been waited for. */
    CHANNEL_COPIED, /* cp.async */
    CHANNEL_BULK_READ,
    CHANNEL_BULK_WRITTEN,
    CHANNEL_MULTIPLIED,
    CHANNEL_WARPGROUP, /* by another warp of the same warpgroup */
    CHANNEL_MBARRIERS, /* and those after it, with a key for each of a block's mbarriers */
} ClockChannel;

static inline ThreadKey in_channel(unsigned channel, ThreadKey key)
{
    return (ThreadKey)channel << CHANNEL_SHIFT | key;
}

static inline ThreadKey mbarrier_key(ThreadKey block, uint32_t offset)
{
    uint32_t number = offset / sizeof(uint64_t);

    return in_channel(CHANNEL_MBARRIERS + number / MAX_BLOCK_THREADS,
                      block + number % MAX_BLOCK_THREADS);
}
