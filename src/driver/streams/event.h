/* Events. Call these with the streams' lock held. */
#pragma once

#include "driver/core/segment.h"
#include "driver/streams/queue.h"

typedef struct CUevent_st Event;

struct CUevent_st {
    Slot slot;
    Context *context;
    unsigned flags;
    Mark mark;
    uint64_t recording;        /* tells its latest recording from every other */
    uint64_t time;             /* in nanoseconds, once the mark is reached */
    Moment trigger;            /* the launch that may fire it before it ends, if one was given it */
    Segment *segment;          /* if it is for several processes */
    uint32_t shared_recording; /* the latest there that is this process's */
    /* If it was last recorded in a capture. */
    uint64_t capture_id;
    NodeList frontier;
};

/* These three take the lock, or need none. The first takes the segment over, even if it fails. */
CUresult event_create(Context *context, unsigned flags, Segment *segment, Event **made);
bool event_exists(const Event *event);
CUresult check_event(const Event *event);

/* Records it, with this clock, at the end of the stream's queue. Call queue_advance() afterwards.
 */
CUresult event_enqueue(Event *event, Stream *stream, VectorClock *clock);
/* Makes the stream wait for it, and adds it to the clock. Call queue_advance() afterwards. */
CUresult event_enqueue_wait(const Event *event, Stream *stream, VectorClock **clock);
void events_close(const Context *context);
