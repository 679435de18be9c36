/* Running each stream's queue. Apart from the first four, these need the streams' lock held, and
 * those that wait or run work let go of it meanwhile. */
#pragma once

#include "driver/streams/stream.h"

void streams_lock(void);
void streams_unlock(void);
/* On the heap, with its stack filled in. Null if memory runs out. */
Work *work_copy(const Work *work);
/* Whether the process has begun to exit. If so, all the work that has not begun is dropped. */
bool queues_give_up_at_exit(void);

/* Runs an expression with the lock held. */
#define LOCKED(...)                                                                                \
    ({                                                                                             \
        streams_lock();                                                                            \
        __auto_type locked_ = (__VA_ARGS__);                                                       \
        streams_unlock();                                                                          \
        locked_;                                                                                   \
    })

static inline Mark mark_of(const Stream *stream)
{
    return (Mark){stream, stream->submitted, stream->progress.clock};
}

static inline void mark_assign(Mark *mark, Mark value)
{
    mark->stream = value.stream;
    mark->count = value.count;
    vclock_assign(&mark->clock, value.clock);
}

static inline bool queue_is_idle(const Stream *stream)
{
    return stream->completed == stream->submitted;
}

static inline bool mark_is_reached(const Mark *mark)
{
    return !mark->stream || mark->stream->completed >= mark->count;
}

/* Waits until the stream has completed this many works. */
void queue_await(const Stream *stream, uint64_t count);
/* Waits while the queue is very long, as a card's driver does. */
void queue_await_room(const Stream *stream);

/* These two only add to the queue: call queue_advance() afterwards, even if they fail. */
CUresult queue_add(Stream *stream, const Work *work);
CUresult queue_add_wait(Stream *stream, const Stream *other, uint64_t count);

/* Runs the work at once if the stream is idle, and adds it otherwise. */
CUresult queue_run(Stream *stream, Work *work);
/* Runs what it can on this thread, and leaves the rest to the stream's. */
void queue_advance(Stream *stream);

/* From now on the process waits at exit for the work that is left. */
void queues_finish_at_exit(void);

/* Under a seed, a stream's work may be held back while other streams go on. In holds.c. */

void queues_seed(uint64_t seed);
/* Before new work: it may hold this stream, if it is idle. */
void queue_perhaps_hold(Stream *stream);
/* Runs this stream if it is held; or for null, all that are. */
void queues_release_held(const Stream *stream);

/* The rules of order, in stream.c. */

/* Orders the stream's next work after the host and, by the legacy rules, after other streams. */
CUresult stream_prepare(Stream *stream);
CUresult stream_follow(Stream *stream, const Mark *mark);
/* Records all the context's work in the event. */
CUresult streams_record(Context *context, CUevent event);
/* Makes all the context's later work wait for the mark. */
CUresult streams_follow(Context *context, const Mark *mark);
/* The streams that have not been destroyed, or that have work left. */
Stream *streams_first(void);
/* Whether the legacy stream of its context waits for it, and it for the legacy stream. */
bool stream_is_blocking(const Stream *stream);
/* If all its work has ended, the host is ordered after that. */
bool stream_poll(Stream *stream);
