#include "driver/streams/queue.h"

#include "driver/streams/host_threads.h"
#include "findings/failure.h"

#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_QUEUE = 16384, EXIT_PATIENCE_SECONDS = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progressed = PTHREAD_COND_INITIALIZER;
static unsigned server_count;
static pid_t serving_process;
static bool exiting, given_up;
static _Thread_local bool serving;

typedef struct {
    Work work;
    const Stream *other;
    uint64_t count;
} Wait;

void streams_lock(void)
{
    pthread_mutex_lock(&lock);
}

void streams_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

Work *work_copy(const Work *work)
{
    Work *copy = malloc(work->size);

    if (!copy)
        return NULL;
    memcpy(copy, work, work->size);
    copy->next = NULL;
    origin_retain(&copy->origin);
    if (!copy->origin.at)
        copy->origin.at = host_stack_here();
    return copy;
}

void queue_await(const Stream *stream, uint64_t count)
{
    if (stream->completed < count)
        queues_release_held(stream);
    if (stream->completed < count)
        queues_release_held(NULL);
    while (stream->completed < count && !given_up)
        pthread_cond_wait(&progressed, &lock);
}

void queue_await_room(const Stream *stream)
{
    if (stream->submitted - stream->completed > LONGEST_QUEUE)
        queue_await(stream, stream->submitted - LONGEST_QUEUE / 2);
}

static void append(Stream *stream, Work *work)
{
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
}

static void prepend(Stream *stream, Work *work)
{
    work->next = stream->first;
    stream->last = stream->first ? stream->last : work;
    stream->first = work;
}

static void foresee(const Work *work)
{
    if (work->foresee && work->origin.clock)
        work->foresee(work);
}

CUresult queue_add(Stream *stream, const Work *work)
{
    Work *copy = work_copy(work);

    if (!copy)
        return CUDA_ERROR_OUT_OF_MEMORY;
    append(stream, copy);
    if (stream->busy)
        foresee(copy);
    stream->submitted++;
    return CUDA_SUCCESS;
}

static bool run_wait(Work *work, bool nonblocking)
{
    const Wait *wait = (Wait *)work;

    streams_lock();
    if (wait->other->completed < wait->count)
        queues_release_held(wait->other);
    if (!nonblocking)
        queue_await(wait->other, wait->count);
    bool ended = !nonblocking || wait->other->completed >= wait->count;
    streams_unlock();
    return ended;
}

CUresult queue_add_wait(Stream *stream, const Stream *other, uint64_t count)
{
    static const HostStack unused;

    if (!other || other == stream || other->completed >= count)
        return CUDA_SUCCESS;
    return queue_add(stream,
                     &(Wait){{run_wait, sizeof(Wait), .origin.at = &unused}, other, count}.work);
}

static bool run_unlocked(Stream *stream, Work *work, bool nonblocking)
{
    bool ended = given_up;

    if (!ended) {
        streams_unlock();
        work->stream = stream;
        ended = work->run(work, nonblocking);
        streams_lock();
    }
    stream->completed += ended;
    pthread_cond_broadcast(&progressed);
    return ended;
}

static void run_queued(Stream *stream, bool nonblocking)
{
    for (Work *work; (work = stream->first); free(work)) {
        stream->first = work->next;
        if (!run_unlocked(stream, work, nonblocking)) {
            prepend(stream, work);
            return;
        }
        origin_release(&work->origin);
    }
    stream->busy = false;
}

static void *serve(void *stream)
{
    serving = true;
    streams_lock();
    run_queued(stream, false);
    server_count--;
    host_count_servers(-1);
    pthread_cond_broadcast(&progressed);
    streams_unlock();
    return NULL;
}

static void await_servers(int seconds)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    while (server_count > serving &&
           pthread_cond_clockwait(&progressed, &lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
}

/* Kernels get the time to end, so that their faults are reported, and then as long again to show
 * that they never will. They cannot hold up the exit. */
static void finish_at_exit(void)
{
    if (getpid() != serving_process)
        return;
    streams_lock();
    exiting = true;
    given_up |= serving;
    queues_release_held(NULL);
    await_servers(EXIT_PATIENCE_SECONDS);
    given_up |= server_count > 0;
    if (server_count > serving) {
        launches_expect_no_release();
        pthread_cond_broadcast(&progressed);
        await_servers(EXIT_PATIENCE_SECONDS);
    }
    if (server_count > serving)
        count_unchecked("streams whose work was still running when the program ended");
    exiting = false;
    pthread_cond_broadcast(&progressed);
    streams_unlock();
}

void queues_finish_at_exit(void)
{
    if (!serving_process) {
        serving_process = getpid();
        atexit(finish_at_exit);
    }
}

bool queues_give_up_at_exit(void)
{
    return LOCKED(given_up |= exiting);
}

/* The stream is busy, and stays so until its queue is empty. */
static void hand_over(Stream *stream)
{
    pthread_t thread;

    for (const Work *work = stream->first; work; work = work->next)
        foresee(work);
    queues_finish_at_exit();
    if (pthread_create(&thread, NULL, serve, stream) == 0) {
        pthread_detach(thread);
        server_count++;
        host_count_servers(1);
    } else {
        run_queued(stream, false);
    }
}

void queue_advance(Stream *stream)
{
    if (stream->busy || !stream->first)
        return;
    stream->busy = true;
    run_queued(stream, true);
    if (stream->busy)
        hand_over(stream);
}

CUresult queue_run(Stream *stream, Work *work)
{
    queue_perhaps_hold(stream);
    if (stream->busy || stream->first)
        return queue_add(stream, work);
    stream->submitted++;
    stream->busy = true;
    if (!run_unlocked(stream, work, true)) {
        Work *rest = work_copy(work);
        if (rest) {
            prepend(stream, rest);
            hand_over(stream);
            return CUDA_SUCCESS;
        }
        run_unlocked(stream, work, false);
    }
    stream->busy = false;
    return CUDA_SUCCESS;
}
