/* Which threads of a block have waited for the kernel that theirs may overlap. A wait counts for
 * other threads once they have synchronised with one that has made it. */
#pragma once

#include "events/kernel.h"

/* The zero value is that of a block that has just begun. */
typedef struct Waiters {
    Mask lanes[MAX_BLOCK_WARPS];
    Mask barriers;      /* that a waiter has arrived at */
    bool has_signalled; /* a waiter has arrived at one of its mbarriers, or its cluster's barrier */
    bool has_triggered; /* it has let the next kernel start */
    bool waited_first;  /* it waited before that */
} Waiters;

/* `peers` are those of the cluster, by rank. */
void follow_waiters(Waiters *const *peers, unsigned count, Waiters *own, const Sync *sync);

static inline bool is_early(const Waiters *waiters, const Access *access)
{
    Mask threads = access->async ? access->async->issuers : access->active;

    return threads & ~waiters->lanes[access->warp];
}
