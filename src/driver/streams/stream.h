/* Streams, and the work that they run in order.
 *
 * Work that has nothing to wait for runs at once on the caller's thread, which makes a launch cheap
 * and a run repeatable. A stream has a thread only while work is queued on it. Checkers judge order
 * by each work's clock, which holds what CUDA promises and not what happened to come first.
 */
#pragma once

#include "driver/core/machine.h"
#include "driver/core/slots.h"
#include "driver/streams/node_list.h"
#include "driver/streams/timeline.h"

typedef struct Work Work;
typedef struct Capture Capture;

/* The head of a block of `size` bytes that can be copied, as it is when it has to be queued. A
 * graph runs many copies of one block, so a block owns nothing until it runs. */
struct Work {
    /* If nonblocking, it may return false rather than wait, and is run again on another thread. */
    bool (*run)(Work *work, bool nonblocking);
    size_t size;
    Context *context;
    Origin origin;
    Stream *stream;
    Work *next;
    /* Tells the observers what it will use, when it has to wait. May be null. */
    void (*foresee)(const Work *work);
    bool may_start_early; /* see Origin */
};

/* A place in a stream. It stays valid when the stream has gone. The zero value has been reached.
 * One that is stored owns its clock: see mark_assign(). */
typedef struct {
    const Stream *stream;
    uint64_t count;
    VectorClock *clock;
} Mark;

struct CUstream_st {
    Slot slot;
    Context *context;
    unsigned flags;
    int priority;
    uint64_t id;
    const void *thread; /* whose default stream it is */
    _Atomic bool destroyed;

    /* The rest is under the streams' lock. */
    Stream *next;
    CUaccessPolicyWindow window;
    CUsynchronizationPolicy waiting_policy;
    CUlaunchMemSyncDomain domain;
    CUlaunchMemSyncDomainMap domain_map;
    Capture *capture;
    NodeList frontier; /* in a capture: what its next work depends on */
    Progress progress;
    Moment latest;       /* its work, unless it has waited for something since */
    Moment triggered_by; /* a launch whose early event its next work waits for */
    VectorClock *departed,
        *departed_blocking;        /* in a legacy stream: of the context's former streams */
    Mark gate;                     /* in a legacy stream: what all the context's work waits for */
    uint64_t submitted, completed; /* they carry on from the slot's former streams */
    Work *first, *last;
    bool busy;
    Stream *next_held;
};

/* Null if memory runs out. A context's first stream is its legacy stream. */
Stream *stream_create(Context *context, unsigned flags);
/* Takes the default streams' handles too. Any other stream may be of another context. */
CUresult stream_find(CUstream handle, Stream **stream);
/* Its work still runs. */
void stream_destroy(Stream *stream);

/* Fills in the work's context, stack and clock. The work itself is the caller's again on return.
 * A capturing stream only keeps a copy, so do not wait for it or stage its data. */
CUresult stream_submit(Stream *stream, Work *work);
bool stream_is_capturing(const Stream *stream);
/* Whether the context has no work left; or if a stream is given, none that it would wait for.
 * Streams that a seed holds back run first. */
bool streams_are_idle(const Context *context, const Stream *only);

/* These two wait for the work so far, but do not count the host as ordered after it. */
void stream_drain(Stream *stream);
void streams_drain_all(void);
void stream_synchronize(Stream *stream);
void streams_synchronize(Context *context);
/* Orders the stream's next work after all of the context's so far; and then the other way round. */
CUresult stream_follow_context(Stream *stream, const Context *context);
CUresult context_follow_stream(Context *context, const Stream *stream);
/* Runs some housekeeping after all of the context's work so far. It orders nothing. */
CUresult streams_append(Context *context, Work *work);
/* Waits for the context's work, then destroys its streams, the legacy one too, and its events. */
void streams_close(Context *context);
