/* Findings are made when a launch ends. A checker says here when it first sees the cause of one, so
 * that a debugger can stop at that very step. */
#pragma once

#include "events/kernel.h"

/* Null but while this thread runs a launch again to find such a step. */
extern _Thread_local void (*on_suspicion)(const Site *site, uint32_t thread);

/* The thread is in the block that is running. */
static inline void raise_suspicion(const Site *site, uint32_t thread)
{
    if (on_suspicion)
        on_suspicion(site, thread);
}
