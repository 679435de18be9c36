#include "driver/streams/timeline.h"

#include "base/growth.h"
#include "driver/streams/host_threads.h"
#include "findings/failure.h"

enum { CANDIDATES = 8 };

static VECTOR(Tick) latest; /* by timeline */

uint64_t annotation_count;

static bool can_carry_on(const VectorClock *clock, uint64_t timeline)
{
    return timeline < latest.count &&
           vclock_follows(clock, (Moment){timeline, latest.items[timeline]});
}

/* Reuse keeps clocks small in a program that makes a stream for each job. */
static bool find_timeline(Progress *progress)
{
    static size_t turn;

    for (size_t i = 0; i < MIN(CANDIDATES, latest.count); i++)
        if (can_carry_on(progress->clock, progress->timeline = ++turn % latest.count))
            return true;
    if (!MAKE_ROOM(latest))
        return false;
    latest.items[progress->timeline = latest.count++] = 0;
    return true;
}

/* Gives the last of the ticks. That is zero if no order is kept. */
static Moment advance(Progress *progress, Tick ticks)
{
    if (!host_order_is_kept())
        return (Moment){0};
    if (!can_carry_on(progress->clock, progress->timeline) && !find_timeline(progress)) {
        report_failure("the host has too little memory to follow the order of streams");
        return (Moment){0};
    }
    Moment last = {progress->timeline, latest.items[progress->timeline] += ticks};
    vclock_add_moment(&progress->clock, last);
    return last;
}

Moment progress_set_aside(Progress *progress, Tick ticks)
{
    Moment last = advance(progress, ticks);

    return (Moment){last.timeline, last.tick - ticks};
}

void progress_tick(Progress *progress, Origin *origin)
{
    origin->annotations = annotation_count;
    if (!(origin->moment = advance(progress, 1)).tick)
        return;
    HostView view = host_view();
    origin->thread = view.thread;
    vclock_assign(&origin->clock, progress->clock);
    vclock_assign(&origin->awaited, view.awaited);
    host_view_release(&view);
}

void origin_retain(Origin *origin)
{
    vclock_retain(origin->clock);
    vclock_retain(origin->awaited);
}

void origin_release(Origin *origin)
{
    vclock_clear(&origin->clock);
    vclock_clear(&origin->awaited);
}
