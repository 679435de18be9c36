#include "driver/streams/timeline.h"

#include "driver/streams/host_threads.h"
#include "findings/failure.h"

#include <stdlib.h>

enum { CANDIDATES = 8 };

static Tick *latest; /* by timeline */
static size_t timeline_count, capacity;

uint64_t annotation_count;

static bool can_carry_on(const VectorClock *clock, uint64_t timeline)
{
    return timeline < timeline_count && vclock_follows(clock, (Moment){timeline, latest[timeline]});
}

/* Reuse keeps clocks small in a program that makes a stream for each job. */
static bool find_timeline(Progress *progress)
{
    static size_t turn;

    for (size_t i = 0; i < MIN(CANDIDATES, timeline_count); i++)
        if (can_carry_on(progress->clock, progress->timeline = ++turn % timeline_count))
            return true;
    if (timeline_count == capacity) {
        Tick *larger = reallocarray(latest, 2 * capacity + CANDIDATES, sizeof *latest);
        if (!larger)
            return false;
        latest = larger;
        capacity = 2 * capacity + CANDIDATES;
    }
    latest[progress->timeline = timeline_count++] = 0;
    return true;
}

void progress_tick(Progress *progress, Origin *origin)
{
    origin->annotations = annotation_count;
    if (!host_order_is_kept())
        return;
    if (!can_carry_on(progress->clock, progress->timeline) && !find_timeline(progress)) {
        report_failure("the host has too little memory to follow the order of streams");
        return;
    }
    HostView view = host_view();
    origin->thread = view.thread;
    origin->moment = (Moment){progress->timeline, ++latest[progress->timeline]};
    vclock_add_moment(&progress->clock, origin->moment);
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
