/* Events that several processes hold. Their segment counts recordings, and those that have been
 * reached. Call these with the streams' lock held. */
#pragma once

#include "driver/streams/event.h"

/* After event_enqueue(): tells the other processes when the stream gets there. */
CUresult shared_event_publish(Event *event, Stream *stream);
/* Whether another process made its latest recording. */
bool event_is_foreign(const Event *event);
/* These two wait for such a recording, and add to the clock what it may have followed. */
CUresult foreign_event_enqueue_wait(const Event *event, Stream *stream, VectorClock **clock);
CUresult foreign_event_reach(const Event *event, bool blocking, VectorClock **clock);
