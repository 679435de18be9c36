/* Which streams a capture has spread to, and what it forbids. A call that a capture forbids also
 * invalidates it. The graph that it builds is the recorder's business. */
#pragma once

#include "driver/streams/queue.h"

/* Its functions are called with the streams' lock held. The first two add a node after the stream's
 * frontier. */
typedef struct {
    CUresult (*add_work)(Stream *stream, const Work *work);
    CUresult (*add_event)(Stream *stream, CUgraphNodeType type, CUevent event);
    void (*discard)(Capture *capture);
} Recorder;

struct Capture {
    const Recorder *recorder;
    Stream *origin;
    CUstreamCaptureMode mode;
    CUgraph graph;
    bool owns_graph, invalidated;

    /* capture_open() fills in the rest. */
    uint64_t id;
    pthread_t thread;
    Capture *next;
};

/* For calls, such as an allocation, that a replay of the graph would not repeat. */
CUresult capture_forbids_unsafe_call(void);
/* For calls that wait for all of a context's work. */
CUresult capture_forbids_waiting(const Context *context);

/* The rest need the streams' lock held. */

/* Starts it in its origin, and ends it in every stream. */
void capture_open(Capture *capture);
void capture_close(const Capture *capture);
/* Fails once it has been invalidated. */
CUresult capture_check_active(const Capture *capture);
/* Fails for a legacy stream that would have to wait for a blocking stream's captured work. */
CUresult capture_check_legacy(const Stream *stream, bool invalidating);

/* For calls on a stream that cannot be captured, and for any use of the legacy stream. */
CUresult capture_forbids_in(const Stream *stream);
CUresult capture_forbids_reading(const struct CUevent_st *event);

CUresult capture_work(Stream *stream, const Work *work);
CUresult capture_record(Stream *stream, CUevent event, bool external);
/* For when the stream is capturing, or the event was captured. */
CUresult capture_wait(Stream *stream, CUevent event, bool external);
/* Drops the capture that began in this stream, if there is one. */
void capture_abandon(Stream *stream);
