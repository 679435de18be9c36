/* Looks for endless loops among one worker's blocks, when none of them has ended for a while. */
#pragma once

#include "vm/schedule/stall.h"
#include "vm/warp.h"

/* The zero value is ready. */
typedef struct {
    uint64_t due_ns, started_ns; /* of the next probing, and of the one under way */
    bool is_probing;
    StallMember member;
} Watch;

typedef enum {
    WATCH_PROGRESSES,
    WATCH_STUCK,   /* all the blocks wait for something else to change memory */
    WATCH_ENDLESS, /* one of them waits for what nothing else can change */
} WatchVerdict;

/* After each round of turns in which no block started or ended. */
WatchVerdict watch_blocks(Watch *watch, Block *resident);
/* For blocks that are stuck, when no more can start: whether they always will be. */
bool watch_is_final(Watch *watch, const Block *resident);
/* After any other round. */
void watch_reset(Watch *watch, Block *resident);
