#include "driver/streams/timeline.h"
#include "events/host.h"

static Moment host;
static _Atomic uint64_t waits;
static uint32_t ticks[TIMELINE_COUNT], owners[TIMELINE_COUNT];

/* Carrying on a timeline claims to follow all that is on it, so the best is one where that is true.
 */
static uint32_t spare_timeline(const Moment *after)
{
    static uint32_t turn;

    for (uint32_t line = 0; line < TIMELINE_COUNT; line++)
        if (!owners[line] && moment_follows(after, line, ticks[line]))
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

void moment_tick(Moment *moment)
{
    moment->ticks[moment->timeline] = ++ticks[moment->timeline];
}

void moment_tick_branch(Moment *moment)
{
    if (!moment_follows(moment, moment->timeline, ticks[moment->timeline]))
        moment->timeline = spare_timeline(moment);
    moment_tick(moment);
}

void moment_catch_up(Moment *moment)
{
    for (uint32_t line = 0; line < TIMELINE_COUNT; line++)
        if (line != moment->timeline)
            moment->ticks[line] = ticks[line];
}

const Moment *host_moment(void)
{
    return &host;
}

void host_follow(const Moment *ended)
{
    moment_join(&host, ended);
    waits++;
    ANNOUNCE(host_reached, &host);
}

uint64_t host_wait_count(void)
{
    return waits;
}
