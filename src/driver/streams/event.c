#include "driver/streams/event.h"

#include "base/clock.h"
#include "driver/streams/capture.h"
#include "driver/streams/host_threads.h"
#include "driver/streams/shared_event.h"

static Slots slots = SLOTS_FOR(Event);

typedef struct {
    Work work;
    Event *event;
    uint64_t recording;
} Stamp;

bool event_exists(const Event *event)
{
    return slot_is_taken(&slots, event);
}

CUresult check_event(const Event *event)
{
    TRY(check_ready());
    return event_exists(event) ? event->context->sticky : CUDA_ERROR_INVALID_HANDLE;
}

CUresult event_create(Context *context, unsigned flags, Segment *segment, Event **made)
{
    streams_lock();
    Event *event = *made = slot_take_clean(&slots);
    if (event) {
        event->context = context;
        event->flags = flags;
        event->segment = segment;
    }
    streams_unlock();
    if (!event)
        segment_let_go(segment);
    return event ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    const unsigned known = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
    Context *context;

    TRY(context_current(&context));
    if (!event || flags & ~known ||
        (flags & CU_EVENT_INTERPROCESS && !(flags & CU_EVENT_DISABLE_TIMING)))
        return CUDA_ERROR_INVALID_VALUE;
    Segment *segment = NULL;
    if (flags & CU_EVENT_INTERPROCESS)
        TRY(segment_create(SEGMENT_EVENT, 0, true, &segment));
    return event_create(context, flags, segment, event);
}

static CUresult destroy(Event *event)
{
    if (!event_exists(event))
        return CUDA_ERROR_INVALID_HANDLE;
    list_clear(&event->frontier);
    vclock_clear(&event->mark.clock);
    segment_let_go(event->segment);
    slot_vacate(&slots, event);
    return event->context->sticky;
}

CUresult cuEventDestroy(CUevent event)
{
    TRY(host_function_forbids());
    return LOCKED(destroy(event));
}

void events_close(const Context *context)
{
    size_t index = 0;

    for (Event *event; (event = slot_next(&slots, &index));)
        if (event->context == context)
            destroy(event);
}

static bool run_stamp(Work *work, bool nonblocking)
{
    const Stamp *stamp = (Stamp *)work;

    streams_lock();
    if (stamp->event->recording == stamp->recording)
        stamp->event->time = clock_ns();
    streams_unlock();
    return true;
}

CUresult event_enqueue(Event *event, Stream *stream, VectorClock *clock)
{
    static uint64_t recordings;
    Stamp stamp = {{run_stamp, sizeof stamp}, event, ++recordings};

    if (!queue_is_idle(stream) && !(event->flags & CU_EVENT_DISABLE_TIMING))
        TRY(queue_add(stream, &stamp.work));
    event->capture_id = 0;
    event->trigger = (Moment){0};
    event->recording = stamp.recording;
    event->time = clock_ns();
    mark_assign(&event->mark, (Mark){stream, stream->submitted, clock});
    return event->segment ? shared_event_publish(event, stream) : CUDA_SUCCESS;
}

CUresult event_enqueue_wait(const Event *event, Stream *stream, VectorClock **clock)
{
    if (event_is_foreign(event))
        return foreign_event_enqueue_wait(event, stream, clock);
    vclock_join(clock, event->mark.clock);
    return queue_add_wait(stream, event->mark.stream, event->mark.count);
}

static CUresult record(Event *event, Stream *stream, unsigned flags)
{
    if (stream->capture)
        return capture_record(stream, event, flags == CU_EVENT_RECORD_EXTERNAL);
    if (flags == CU_EVENT_RECORD_EXTERNAL)
        return CUDA_ERROR_ILLEGAL_STATE;
    CUresult result = stream_prepare(stream);
    if (result == CUDA_SUCCESS)
        result = event_enqueue(event, stream, stream->progress.clock);
    queue_advance(stream);
    /* Another process cannot make this one run what a seed holds back. */
    if (event->segment)
        queues_release_held(NULL);
    return result;
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream handle, unsigned flags)
{
    Stream *stream;

    TRY(stream_find(handle, &stream));
    TRY(check_event(event));
    if (flags > CU_EVENT_RECORD_EXTERNAL)
        return CUDA_ERROR_INVALID_VALUE;
    if (event->context != stream->context)
        return CUDA_ERROR_INVALID_HANDLE;
    return LOCKED(record(event, stream, flags));
}

CUresult cuEventRecord(CUevent event, CUstream handle)
{
    return cuEventRecordWithFlags(event, handle, CU_EVENT_RECORD_DEFAULT);
}

static CUresult wait_for(Stream *stream, Event *event, unsigned flags)
{
    if (stream->capture || event->capture_id)
        return capture_wait(stream, event, flags == CU_EVENT_WAIT_EXTERNAL);
    if (flags == CU_EVENT_WAIT_EXTERNAL)
        return CUDA_ERROR_ILLEGAL_STATE;
    CUresult result = stream_prepare(stream);
    stream->latest = (Moment){0};
    if (result == CUDA_SUCCESS)
        result = event_enqueue_wait(event, stream, &stream->progress.clock);
    if (event->trigger.tick)
        stream->triggered_by = event->trigger;
    queue_advance(stream);
    return result;
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags)
{
    Stream *stream;

    TRY(stream_find(handle, &stream));
    TRY(check_event(event));
    return flags > CU_EVENT_WAIT_EXTERNAL ? CUDA_ERROR_INVALID_VALUE
                                          : LOCKED(wait_for(stream, event, flags));
}

static CUresult reach_foreign(const Event *event, bool blocking)
{
    VectorClock *clock = NULL;
    CUresult result = foreign_event_reach(event, blocking, &clock);

    if (result == CUDA_SUCCESS)
        host_follow(clock);
    vclock_clear(&clock);
    return result;
}

static CUresult reach(const Event *event, bool blocking)
{
    Mark mark = event->mark;
    const Context *context = event->context;

    if (event_is_foreign(event))
        return reach_foreign(event, blocking);
    if (!mark_is_reached(&mark) && !blocking) {
        queues_release_held(NULL);
        return CUDA_ERROR_NOT_READY;
    }
    vclock_retain(mark.clock);
    if (!mark_is_reached(&mark))
        queue_await(mark.stream, mark.count);
    host_follow(mark.clock);
    vclock_clear(&mark.clock);
    return context->sticky;
}

static CUresult check_to_reach(const Event *event)
{
    TRY(check_event(event));
    TRY(LOCKED(capture_forbids_reading(event)));
    return capture_forbids_unsafe_call();
}

CUresult cuEventQuery(CUevent event)
{
    TRY(check_to_reach(event));
    CUresult result = LOCKED(reach(event, false));
    if (result != CUDA_ERROR_NOT_READY)
        printed_flush();
    return result;
}

CUresult cuEventSynchronize(CUevent event)
{
    TRY(check_to_reach(event));
    CUresult result = LOCKED(reach(event, true));
    printed_flush();
    return result;
}

static CUresult measure(float *milliseconds, const Event *start, const Event *end)
{
    TRY(capture_forbids_reading(start));
    TRY(capture_forbids_reading(end));
    if (!start->recording || !end->recording || start->context != end->context ||
        (start->flags | end->flags) & CU_EVENT_DISABLE_TIMING)
        return CUDA_ERROR_INVALID_HANDLE;
    /* On a card it would as likely have failed, so its success orders nothing. */
    if (!mark_is_reached(&start->mark) || !mark_is_reached(&end->mark))
        return CUDA_ERROR_NOT_READY;
    TRY(end->context->sticky);
    *milliseconds = (float)((double)(int64_t)(end->time - start->time) / NS_PER_MS);
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    if (!milliseconds)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(check_event(start));
    TRY(check_event(end));
    return LOCKED(measure(milliseconds, start, end));
}

static CUresult check_with_context(CUcontext handle, const Event *event, Context **context)
{
    TRY(context_find(handle, context));
    TRY(check_event(event));
    return capture_forbids_waiting(*context);
}

CUresult cuCtxRecordEvent(CUcontext handle, CUevent event)
{
    Context *context;

    TRY(check_with_context(handle, event, &context));
    return event->context == context ? LOCKED(streams_record(context, event))
                                     : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuCtxWaitEvent(CUcontext handle, CUevent event)
{
    Context *context;

    TRY(check_with_context(handle, event, &context));
    if (LOCKED(capture_forbids_reading(event)) != CUDA_SUCCESS)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (event_is_foreign(event))
        return cuEventSynchronize(event);
    return LOCKED(streams_follow(context, &event->mark));
}
