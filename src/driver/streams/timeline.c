#include "driver/streams/timeline.h"
#include "events/host.h"

static VectorClock host;
static _Atomic uint64_t waits;
static uint32_t ticks[TIMELINE_COUNT], owners[TIMELINE_COUNT];

/* Carrying on a timeline claims to follow all that is on it, so the best is one where that is true.
 */
static uint32_t spare_timeline(const VectorClock *after)
{
    static uint32_t turn;

    for (uint32_t line = 0; line < TIMELINE_COUNT; line++)
        if (!owners[line] && vector_clock_follows(after, line, ticks[line]))
            return line;
    uint32_t best = ++turn % TIMELINE_COUNT;
    for (uint32_t step = 1; step < TIMELINE_COUNT; step++)
        if (owners[(turn + step) % TIMELINE_COUNT] < owners[best])
            best = (turn + step) % TIMELINE_COUNT;
    return best;
}

uint32_t timeline_take(void)
{
    uint32_t timeline = spare_timeline(&host);

    owners[timeline]++;
    return timeline;
}

void timeline_give_back(uint32_t timeline)
{
    owners[timeline]--;
}

void vector_clock_tick(VectorClock *clock)
{
    clock->ticks[clock->timeline] = ++ticks[clock->timeline];
}

void vector_clock_tick_branch(VectorClock *clock)
{
    if (!vector_clock_follows(clock, clock->timeline, ticks[clock->timeline]))
        clock->timeline = spare_timeline(clock);
    vector_clock_tick(clock);
}

void vector_clock_catch_up(VectorClock *clock)
{
    for (uint32_t line = 0; line < TIMELINE_COUNT; line++)
        if (line != clock->timeline)
            clock->ticks[line] = ticks[line];
}

const VectorClock *host_clock(void)
{
    return &host;
}

void host_follow(const VectorClock *ended)
{
    vector_clock_join(&host, ended);
    waits++;
    ANNOUNCE(host_reached, &host);
}

uint64_t host_wait_count(void)
{
    return waits;
}
