/* The lives of streams, and what each work is ordered after. */
#include "driver/streams/capture.h"
#include "driver/streams/event.h"
#include "driver/streams/host_threads.h"

static Slots slots = SLOTS_FOR(Stream);
static Stream *streams;
static pthread_key_t thread_exit;
static _Thread_local char this_thread;

Stream *streams_first(void)
{
    return streams;
}

bool stream_is_blocking(const Stream *stream)
{
    return !(stream->flags & CU_STREAM_NON_BLOCKING) && stream != stream->context->legacy_stream;
}

/* What a destroyed stream did must still be followed by whoever would have waited for it. */
static void retire(Stream *stream)
{
    Stream *legacy = stream->context->legacy_stream;

    vclock_join(&legacy->departed, stream->progress.clock);
    if (stream_is_blocking(stream))
        vclock_join(&legacy->departed_blocking, stream->progress.clock);
    vclock_clear(&stream->progress.clock);
    vclock_clear(&stream->departed);
    vclock_clear(&stream->departed_blocking);
    vclock_clear(&stream->gate.clock);
    slot_vacate(&slots, stream);
}

static void retire_destroyed(void)
{
    for (Stream **link = &streams, *stream; (stream = *link);) {
        if (stream->destroyed && queue_is_idle(stream) && !stream->capture) {
            *link = stream->next;
            retire(stream);
        } else {
            link = &stream->next;
        }
    }
}

static Stream *create(Context *context, unsigned flags)
{
    static uint64_t last_id;
    Stream *stream = slot_take(&slots);

    if (!stream)
        return NULL;
    uint64_t count = stream->completed;
    memset(&stream->slot + 1, 0, sizeof *stream - sizeof stream->slot);
    stream->context = context;
    stream->flags = flags;
    stream->id = ++last_id;
    stream->waiting_policy = CU_SYNC_POLICY_AUTO;
    stream->domain_map.remote = 1;
    stream->submitted = stream->completed = count;
    stream->next = streams;
    return streams = stream;
}

Stream *stream_create(Context *context, unsigned flags)
{
    return LOCKED(create(context, flags));
}

static void destroy(Stream *stream)
{
    stream->destroyed = true;
    capture_abandon(stream);
}

void stream_destroy(Stream *stream)
{
    streams_lock();
    destroy(stream);
    retire_destroyed();
    streams_unlock();
}

static void destroy_thread_streams(void *thread)
{
    streams_lock();
    for (Stream *stream = streams; stream; stream = stream->next)
        if (stream->thread == thread)
            destroy(stream);
    retire_destroyed();
    streams_unlock();
}

__attribute__((constructor)) static void watch_thread_exits(void)
{
    pthread_key_create(&thread_exit, destroy_thread_streams);
}

static Stream *thread_stream(Context *context)
{
    Stream *stream = streams;

    while (stream &&
           (stream->thread != &this_thread || stream->context != context || stream->destroyed))
        stream = stream->next;
    if (!stream && (stream = create(context, CU_STREAM_DEFAULT))) {
        stream->thread = &this_thread;
        pthread_setspecific(thread_exit, &this_thread);
    }
    return stream;
}

CUresult stream_find(CUstream handle, Stream **stream)
{
    Context *context;

    if (!handle)
        handle = call_default_stream();
    if (handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) {
        TRY(context_current(&context));
        *stream =
            handle == CU_STREAM_LEGACY ? context->legacy_stream : LOCKED(thread_stream(context));
        return *stream ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
    }
    TRY(check_ready());
    if (!slot_is_taken(&slots, handle) || handle->destroyed)
        return CUDA_ERROR_INVALID_HANDLE;
    *stream = handle;
    return handle->context->sticky;
}

CUresult stream_follow(Stream *stream, const Mark *mark)
{
    stream->latest = (Moment){0};
    vclock_join(&stream->progress.clock, mark->clock);
    return queue_add_wait(stream, mark->stream, mark->count);
}

static CUresult follow_latest(Stream *stream, const Stream *other)
{
    vclock_join(&stream->progress.clock, other->progress.clock);
    return queue_add_wait(stream, other, other->submitted);
}

static bool holds_up(const Stream *other, const Stream *stream)
{
    return stream == other->context->legacy_stream && stream_is_blocking(other);
}

CUresult stream_prepare(Stream *stream)
{
    const Stream *legacy = stream->context->legacy_stream;

    queue_await_room(stream);
    host_lend_clock(&stream->progress.clock);
    if (legacy->gate.stream)
        TRY(stream_follow(stream, &legacy->gate));
    if (stream != legacy)
        return stream_is_blocking(stream) ? follow_latest(stream, legacy) : CUDA_SUCCESS;
    TRY(capture_forbids_in(stream));
    vclock_join(&stream->progress.clock, legacy->departed_blocking);
    for (const Stream *other = streams; other; other = other->next)
        if (holds_up(other, stream))
            TRY(follow_latest(stream, other));
    return CUDA_SUCCESS;
}

static CUresult submit(Stream *stream, Work *work)
{
    if (stream->capture)
        return capture_work(stream, work);
    CUresult result = stream_prepare(stream);
    if (result == CUDA_SUCCESS) {
        progress_tick(&stream->progress, &work->origin);
        work->origin.overlapped =
            work->may_start_early && stream->latest.tick ? stream->latest : stream->triggered_by;
        stream->latest = work->origin.moment;
        stream->triggered_by = (Moment){0};
        result = queue_run(stream, work);
        origin_release(&work->origin);
    }
    queue_advance(stream);
    return result;
}

CUresult stream_submit(Stream *stream, Work *work)
{
    work->context = stream->context;
    if (machine.mode == MODE_CHECK)
        work->origin.at = host_stack_here();
    return LOCKED(submit(stream, work));
}

bool stream_is_capturing(const Stream *stream)
{
    return LOCKED(stream->capture != NULL);
}

/* The streams that the host waits for: all of a context's, or one and those that hold it up. */
typedef struct {
    const Context *context;
    const Stream *only;
} Scope;

static bool in_scope(const Stream *stream, Scope scope)
{
    return (!scope.context || stream->context == scope.context) &&
           (!scope.only || stream == scope.only || holds_up(stream, scope.only));
}

/* The caller owns it. */
static VectorClock *clock_of(Scope scope)
{
    const Stream *legacy = scope.context->legacy_stream;
    VectorClock *clock =
        vclock_retain(!scope.only ? legacy->departed : scope.only->departed_blocking);

    for (const Stream *stream = streams; stream; stream = stream->next)
        if (in_scope(stream, scope))
            vclock_join(&clock, stream->progress.clock);
    return clock;
}

static const Stream *first_unfinished(Scope scope, uint64_t below_id)
{
    const Stream *stream = streams;

    while (stream && (stream->id >= below_id || !in_scope(stream, scope) || queue_is_idle(stream)))
        stream = stream->next;
    return stream;
}

/* The list may change during a wait, but it stays in falling order of ids. */
static void drain(Scope scope)
{
    uint64_t id = UINT64_MAX;

    for (const Stream *stream; (stream = first_unfinished(scope, id));) {
        id = stream->id;
        queue_await(stream, stream->submitted);
    }
}

static void synchronize(Scope scope)
{
    streams_lock();
    VectorClock *clock = clock_of(scope);
    drain(scope);
    host_follow(clock);
    vclock_clear(&clock);
    retire_destroyed();
    streams_unlock();
    printed_flush();
}

bool stream_poll(Stream *stream)
{
    Scope scope = {stream->context, stream};

    if (first_unfinished(scope, UINT64_MAX)) {
        queues_release_held(NULL);
        return false;
    }
    VectorClock *clock = clock_of(scope);
    host_follow(clock);
    vclock_clear(&clock);
    return true;
}

bool streams_are_idle(const Context *context, const Stream *only)
{
    return LOCKED(queues_release_held(NULL), !first_unfinished((Scope){context, only}, UINT64_MAX));
}

void stream_drain(Stream *stream)
{
    streams_lock();
    drain((Scope){stream->context, stream});
    streams_unlock();
}

void streams_drain_all(void)
{
    streams_lock();
    drain((Scope){0});
    streams_unlock();
}

void stream_synchronize(Stream *stream)
{
    synchronize((Scope){stream->context, stream});
}

void streams_synchronize(Context *context)
{
    if (host_function_forbids() == CUDA_SUCCESS)
        synchronize((Scope){context});
}

static CUresult follow_context(Stream *stream, const Context *context)
{
    vclock_join(&stream->progress.clock, context->legacy_stream->departed);
    host_lend_clock(&stream->progress.clock);
    for (const Stream *other = streams; other; other = other->next)
        if (other->context == context)
            TRY(follow_latest(stream, other));
    return CUDA_SUCCESS;
}

CUresult streams_record(Context *context, CUevent event)
{
    Stream *gatherer = create(context, CU_STREAM_NON_BLOCKING);

    if (!gatherer)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = follow_context(gatherer, context);
    if (result == CUDA_SUCCESS)
        result = event_enqueue(event, gatherer, gatherer->progress.clock);
    queue_advance(gatherer);
    destroy(gatherer);
    retire_destroyed();
    return result;
}

CUresult streams_follow(Context *context, const Mark *mark)
{
    Stream *gate = create(context, CU_STREAM_NON_BLOCKING), *legacy = context->legacy_stream;

    if (!gate)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = stream_follow(gate, &legacy->gate);
    if (result == CUDA_SUCCESS)
        result = stream_follow(gate, mark);
    mark_assign(&legacy->gate, mark_of(gate));
    queue_advance(gate);
    destroy(gate);
    retire_destroyed();
    return result;
}

static CUresult append(Context *context, Work *work)
{
    Stream *keeper = create(context, CU_STREAM_NON_BLOCKING);

    if (!keeper)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = CUDA_SUCCESS;
    for (const Stream *other = streams; other && !result; other = other->next)
        if (other->context == context)
            result = queue_add_wait(keeper, other, other->submitted);
    result = result ? result : queue_add(keeper, work);
    queue_advance(keeper);
    destroy(keeper);
    retire_destroyed();
    return result;
}

CUresult streams_append(Context *context, Work *work)
{
    work->context = context;
    return LOCKED(append(context, work));
}

CUresult stream_follow_context(Stream *stream, const Context *context)
{
    streams_lock();
    CUresult result = follow_context(stream, context);
    queue_advance(stream);
    streams_unlock();
    return result;
}

CUresult context_follow_stream(Context *context, const Stream *stream)
{
    streams_lock();
    Mark mark = mark_of(stream);
    CUresult result = streams_follow(context, &mark);
    streams_unlock();
    return result;
}

void streams_close(Context *context)
{
    streams_synchronize(context);
    streams_lock();
    for (Stream *stream = streams; stream; stream = stream->next)
        if (stream->context == context)
            destroy(stream);
    retire_destroyed();
    events_close(context);
    streams_unlock();
}
