#include "driver/streams/capture.h"

#include "driver/streams/event.h"

static Capture *_Atomic captures;
static _Thread_local CUstreamCaptureMode thread_mode;

static CUresult invalidate(Capture *capture, CUresult cause)
{
    capture->invalidated = true;
    return cause;
}

static bool binds_this_thread(const Capture *capture)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
        capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    return pthread_equal(capture->thread, pthread_self()) ||
           (thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
            capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

CUresult capture_forbids_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;

    if (!captures)
        return result;
    streams_lock();
    for (Capture *capture = captures; capture; capture = capture->next)
        if (binds_this_thread(capture))
            result = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    streams_unlock();
    return result;
}

CUresult capture_forbids_waiting(const Context *context)
{
    CUresult result = CUDA_SUCCESS;

    streams_lock();
    for (const Stream *stream = captures ? streams_first() : NULL; stream; stream = stream->next)
        if (stream->capture && stream->context == context)
            result = invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    streams_unlock();
    return result;
}

CUresult capture_check_legacy(const Stream *stream, bool invalidating)
{
    CUresult result = CUDA_SUCCESS;

    for (const Stream *other = captures ? streams_first() : NULL; other; other = other->next) {
        if (other->capture && other->context->legacy_stream == stream &&
            stream_is_blocking(other)) {
            other->capture->invalidated |= invalidating;
            result = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
        }
    }
    return result;
}

CUresult capture_forbids_in(const Stream *stream)
{
    return stream->capture ? invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : capture_check_legacy(stream, true);
}

static Capture *capture_of(const Event *event)
{
    Capture *capture = captures;

    while (capture && capture->id != event->capture_id)
        capture = capture->next;
    return capture;
}

CUresult capture_forbids_reading(const Event *event)
{
    Capture *capture = capture_of(event);

    if (capture)
        return invalidate(capture, CUDA_ERROR_CAPTURED_EVENT);
    REQUIRE(!event->capture_id);
    return CUDA_SUCCESS;
}

CUresult capture_check_active(const Capture *capture)
{
    return capture->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult capture_work(Stream *stream, const Work *work)
{
    return stream->capture->recorder->add_work(stream, work);
}

CUresult capture_record(Stream *stream, Event *event, bool external)
{
    if (external)
        return stream->capture->recorder->add_event(stream, CU_GRAPH_NODE_TYPE_EVENT_RECORD, event);
    TRY(capture_check_active(stream->capture));
    event->capture_id = stream->capture->id;
    event->frontier.count = 0;
    return list_merge(&event->frontier, &stream->frontier);
}

CUresult capture_wait(Stream *stream, Event *event, bool external)
{
    Capture *theirs = capture_of(event), *ours = stream->capture;

    if (external)
        return ours ? stream->capture->recorder->add_event(stream, CU_GRAPH_NODE_TYPE_WAIT_EVENT,
                                                           event)
                    : CUDA_ERROR_ILLEGAL_STATE;
    if (!event->capture_id)
        return event->recording ? invalidate(ours, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                                : capture_check_active(ours);
    REQUIRE(theirs);
    if (ours && ours != theirs)
        return invalidate(ours, invalidate(theirs, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    if (stream == stream->context->legacy_stream)
        return invalidate(theirs, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    TRY(capture_check_active(theirs));
    stream->capture = theirs;
    return list_merge(&stream->frontier, &event->frontier);
}

void capture_open(Capture *capture)
{
    static uint64_t last_id;

    capture->id = ++last_id;
    capture->thread = pthread_self();
    capture->next = captures;
    captures = capture->origin->capture = capture;
}

void capture_close(const Capture *capture)
{
    for (Stream *stream = streams_first(); stream; stream = stream->next) {
        if (stream->capture == capture) {
            stream->capture = NULL;
            list_clear(&stream->frontier);
        }
    }
    if (captures == capture)
        captures = capture->next;
    for (Capture *other = captures; other; other = other->next)
        if (other->next == capture)
            other->next = capture->next;
}

void capture_abandon(Stream *stream)
{
    if (stream->capture && stream->capture->origin == stream)
        stream->capture->recorder->discard(stream->capture);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode before = thread_mode;

    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}
