#include "driver/streams/shared_event.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* All that this process has recorded in shared events. Another's recording may have followed any of
 * it. */
static VectorClock *published;

/* It holds the segment, and so is never put in a graph. */
typedef struct {
    Work work;
    Segment *segment;
    uint32_t recording;
} Turn;

static bool has_reached(const Segment *segment, uint32_t recording)
{
    return (int32_t)(segment->header->event.completed - recording) >= 0;
}

static bool run_signal(Work *work, bool nonblocking)
{
    const Turn *turn = (Turn *)work;
    _Atomic uint32_t *completed = &turn->segment->header->event.completed;

    for (uint32_t seen = *completed; (int32_t)(seen - turn->recording) < 0;)
        atomic_compare_exchange_weak(completed, &seen, turn->recording);
    syscall(SYS_futex, completed, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    segment_let_go(turn->segment);
    return true;
}

/* A recording ends with its process, too. */
static bool run_wait(Work *work, bool nonblocking)
{
    const struct timespec patience = {.tv_nsec = 100 * 1000 * 1000};
    const Turn *turn = (Turn *)work;
    SegmentHeader *header = turn->segment->header;

    for (uint32_t seen = header->event.completed;
         !has_reached(turn->segment, turn->recording) && kill(header->event.recorder, 0) == 0;
         seen = header->event.completed) {
        if (nonblocking)
            return false;
        syscall(SYS_futex, &header->event.completed, FUTEX_WAIT, seen, &patience, NULL, 0);
    }
    segment_let_go(turn->segment);
    return true;
}

static Turn turn_of(const Event *event, bool (*run)(Work *, bool), uint32_t recording)
{
    event->segment->holders++;
    return (Turn){{run, sizeof(Turn)}, event->segment, recording};
}

static CUresult enqueue(Stream *stream, Turn turn)
{
    CUresult result = queue_add(stream, &turn.work);

    if (result != CUDA_SUCCESS)
        turn.work.run(&turn.work, false);
    return result;
}

CUresult shared_event_publish(Event *event, Stream *stream)
{
    SegmentHeader *header = event->segment->header;

    header->event.recorder = getpid();
    event->shared_recording = ++header->event.recorded;
    vclock_join(&published, event->mark.clock);
    return enqueue(stream, turn_of(event, run_signal, event->shared_recording));
}

bool event_is_foreign(const Event *event)
{
    return event->segment && event->segment->header->event.recorded != event->shared_recording;
}

CUresult foreign_event_enqueue_wait(const Event *event, Stream *stream, VectorClock **clock)
{
    vclock_join(clock, published);
    return enqueue(stream, turn_of(event, run_wait, event->segment->header->event.recorded));
}

CUresult foreign_event_reach(const Event *event, bool blocking, VectorClock **clock)
{
    Turn turn = turn_of(event, run_wait, event->segment->header->event.recorded);

    vclock_join(clock, published);
    streams_unlock();
    bool has_ended = run_wait(&turn.work, !blocking);
    streams_lock();
    if (!has_ended)
        segment_let_go(turn.segment);
    return has_ended ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuIpcGetEventHandle(CUipcEventHandle *handle, CUevent event)
{
    TRY(check_event(event));
    REQUIRE(handle);
    if (!event->segment || event->segment->is_foreign)
        return CUDA_ERROR_INVALID_HANDLE;
    segment_write_ticket(event->segment, handle);
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenEventHandle(CUevent *event, CUipcEventHandle handle)
{
    Context *context;
    Segment *segment;
    Ticket ticket = ticket_in(&handle);

    TRY(context_current(&context));
    REQUIRE(event);
    if (ticket.process == getpid())
        return CUDA_ERROR_INVALID_CONTEXT;
    CUresult result = segment_redeem(ticket, SEGMENT_EVENT, &segment);
    if (result != CUDA_SUCCESS)
        return result == CUDA_ERROR_INVALID_VALUE ? CUDA_ERROR_MAP_FAILED : result;
    return event_create(context, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING, segment, event);
}
