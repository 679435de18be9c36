/* Events. Call these with the streams' lock held. */
#pragma once

#include "driver/streams/queue.h"

typedef struct CUevent_st Event;

struct CUevent_st {
    Slot slot;
    Context *context;
    unsigned flags;
    Mark mark;
    uint64_t recording; /* tells its latest recording from every other */
    uint64_t time;      /* in nanoseconds, once the mark is reached */
    Moment trigger;     /* the launch that may fire it before it ends, if one was given it */
    /* If it was last recorded in a capture. */
    uint64_t capture_id;
    NodeList frontier;
};

bool event_exists(const Event *event);
/* Records it, with this clock, at the end of the stream's queue. Call queue_advance() afterwards.
 */
CUresult event_enqueue(Event *event, Stream *stream, VectorClock *clock);
void events_close(const Context *context);
