/* The timelines that the clocks of work count along. Call these with the streams' lock held. */
#pragma once

#include "base/origin.h"

/* Where a stream, or a node of a graph, has got to. The zero value has done nothing. */
typedef struct {
    VectorClock *clock;
    uint64_t timeline; /* of its latest work, which its next will carry on if it can */
} Progress;

extern uint64_t annotation_count; /* see Origin */

/* Advances it by a work of this thread's, and gives the work references to its clocks. */
void progress_tick(Progress *progress, Origin *origin);
/* Advances it by ticks for works that may come. Gives the moment before the first of them. */
Moment progress_set_aside(Progress *progress, Tick ticks);

void origin_retain(Origin *origin);
void origin_release(Origin *origin);
