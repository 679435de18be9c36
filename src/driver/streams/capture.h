/* Capturing streams' work into a graph. A call that a capture forbids also invalidates it. */
#pragma once

#include "driver/graphs/graph.h"
#include "driver/streams/queue.h"

/* For calls, such as an allocation, that a replay of the graph would not repeat. */
CUresult capture_forbids_unsafe_call(void);
/* For calls that wait for all of a context's work. */
CUresult capture_forbids_waiting(const Context *context);

/* The rest need the streams' lock held. */

/* For calls on a stream that cannot be captured, and for any use of the legacy stream. */
CUresult capture_forbids_in(const Stream *stream);
CUresult capture_forbids_reading(const struct CUevent_st *event);

CUresult capture_work(Stream *stream, const Work *work);
/* Takes the action over, even if it fails. */
CUresult capture_action(Stream *stream, Action action);
CUresult capture_record(Stream *stream, CUevent event, bool external);
/* For when the stream is capturing, or the event was captured. */
CUresult capture_wait(Stream *stream, CUevent event, bool external);
/* Drops the capture that began in this stream, if there is one. */
void capture_abandon(Stream *stream);
