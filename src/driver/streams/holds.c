/* Under a seed, holds some streams back until something waits for them. A held stream is
 * busy, with no thread of its own, so the order is the same on every run. */
#include "base/clock.h"
#include "base/random.h"
#include "driver/streams/queue.h"

/* The host may wait for a kernel by watching memory, which makes no call. */
enum { LONGEST_HOLD_NS = 500 * NS_PER_MS };

static bool is_seeded, has_timer;
static uint64_t random_state, hold_count;
static Stream *held;
static unsigned held_count;

void queues_seed(uint64_t seed)
{
    is_seeded = true;
    random_state = seed;
}

static void release(Stream **link)
{
    Stream *stream = *link;

    *link = stream->next_held;
    held_count--;
    stream->busy = false;
    queue_advance(stream);
}

static void release_any(void)
{
    Stream **link = &held;

    for (uint64_t skipped = random_next(&random_state) % held_count; skipped; skipped--)
        link = &(*link)->next_held;
    release(link);
}

void queues_release_held(const Stream *stream)
{
    Stream **link = &held;

    while (!stream && held)
        release_any();
    while (*link && *link != stream)
        link = &(*link)->next_held;
    if (*link)
        release(link);
}

static void *release_in_time(void *unused)
{
    streams_lock();
    while (held) {
        uint64_t before = hold_count;
        streams_unlock();
        nanosleep(&(struct timespec){.tv_nsec = LONGEST_HOLD_NS}, NULL);
        streams_lock();
        if (hold_count == before)
            queues_release_held(NULL);
    }
    has_timer = false;
    streams_unlock();
    return NULL;
}

static bool start_timer(void)
{
    pthread_t thread;

    if (!has_timer && (has_timer = pthread_create(&thread, NULL, release_in_time, NULL) == 0))
        pthread_detach(thread);
    return has_timer;
}

void queue_perhaps_hold(Stream *stream)
{
    if (!is_seeded || stream->busy || stream->first || random_next(&random_state) % 2 ||
        !start_timer())
        return;
    queues_finish_at_exit();
    stream->busy = true;
    stream->next_held = held;
    held = stream;
    held_count++;
    hold_count++;
}
