/* Works, and the order between them that goes through memory or the host and so is in no clock. */
#include "base/forks.h"
#include "base/map.h"
#include "check/common/describe.h"
#include "check/common/shadow.h"
#include "check/streams/streams.h"

#include <pthread.h>
#include <stdlib.h>

/* Twice a tick is the start of that work, and one more is its wait. */
typedef struct {
    Tick from;
    VectorClock *after; /* it includes those of the edges before it */
} Edge;

typedef struct {
    uint64_t timeline;
    Edge *items;
    size_t count, capacity;
} Edges;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena arena;
static Map seen_edges, assumed_edges; /* by timeline */
static Map works;                     /* by moment */
static VectorClock *told, *awaited, *settled;

void streams_checker_lock(void)
{
    pthread_mutex_lock(&lock);
}

void streams_checker_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A forked child may still read a guarded buffer. */
__attribute__((constructor)) static void survive_forks(void)
{
    hold_over_forks(streams_checker_lock, streams_checker_unlock);
}

uint64_t stream_time(void)
{
    static _Atomic uint64_t time;
    return ++time;
}

WorkRecord *work_retain(WorkRecord *work)
{
    work->references++;
    return work;
}

void work_release(WorkRecord **reference)
{
    WorkRecord *work = *reference;

    *reference = NULL;
    if (!work || --work->references)
        return;
    map_remove(&works, KEY_OF(work->origin.moment));
    vclock_clear(&work->origin.clock);
    vclock_clear(&work->origin.awaited);
    for (EarlyTouch *touch = work->touches, *next; touch; touch = next) {
        next = touch->next;
        free(touch);
    }
    free(work);
}

WorkRecord *work_of(const Origin *origin)
{
    WorkRecord **known = (WorkRecord **)map_obtain(&arena, &works, KEY_OF(origin->moment),
                                                   sizeof(WorkRecord *), NULL);

    if (known && !*known && (*known = malloc(sizeof **known))) {
        **known = (WorkRecord){.origin = *origin, .device = -1, .began = stream_time()};
        vclock_retain(origin->clock);
        vclock_retain(origin->awaited);
    }
    if (known && *known)
        return work_retain(*known);
    checkers_lack_memory();
    return NULL;
}

void add_edge(const WorkRecord *waiter, VectorClock *after, bool is_assumed)
{
    Moment moment = waiter->origin.moment;
    Edges *edges = map_obtain(&arena, is_assumed ? &assumed_edges : &seen_edges,
                              KEY_OF(moment.timeline), sizeof *edges, NULL);
    Tick from = 2 * moment.tick + !is_assumed;

    if (!edges || !MAKE_ROOM(*edges)) {
        checkers_lack_memory();
        return;
    }
    Edge *items = edges->items;
    size_t place = edges->count;
    edges->timeline = moment.timeline;
    while (place && items[place - 1].from >= from)
        place--;
    if (place == edges->count || items[place].from != from) {
        memmove(items + place + 1, items + place, (edges->count++ - place) * sizeof *items);
        items[place] = (Edge){from, place ? vclock_retain(items[place - 1].after) : NULL};
    }
    for (; place < edges->count; place++)
        vclock_join(&items[place].after, after);
}

typedef struct {
    Moment moment;
    Tick reached; /* as an edge's `from` */
    VectorClock *clock;
} Closure;

static bool has_passed(const Closure *closure, uint64_t timeline, Tick from)
{
    return timeline == closure->moment.timeline
               ? from <= closure->reached
               : vclock_follows(closure->clock, (Moment){timeline, from / 2});
}

static bool follow_edges(Closure *closure, const Map *by_timeline)
{
    uint64_t before = vclock_identity(closure->clock);
    size_t cursor = 0;

    for (const Edges *edges; (edges = map_next(by_timeline, &cursor));) {
        size_t passed = 0;
        for (size_t end = edges->count; passed < end;) {
            size_t middle = (passed + end) / 2;
            if (has_passed(closure, edges->timeline, edges->items[middle].from))
                passed = middle + 1;
            else
                end = middle;
        }
        if (passed && !vclock_includes(closure->clock, edges->items[passed - 1].after))
            vclock_join(&closure->clock, edges->items[passed - 1].after);
    }
    return vclock_identity(closure->clock) != before;
}

bool is_plainly_before(const WorkRecord *earlier, const WorkRecord *later)
{
    return vclock_follows(later->origin.clock, earlier->origin.moment);
}

void find_overlap(WorkRecord *work, bool holds_back)
{
    /* For each timeline, the latest launch that lets the next overlap all that it does itself. */
    static Map chains;
    struct {
        Tick last, overlaps_from;
    } *chain;
    Moment before = work->origin.overlapped, own = work->origin.moment;

    if (!before.tick)
        return;
    chain = map_get(&chains, KEY_OF(before.timeline));
    work->overlaps_from = chain && chain->last == before.tick ? chain->overlaps_from : before.tick;
    if (holds_back || own.timeline != before.timeline)
        return;
    if ((chain = map_obtain(&arena, &chains, KEY_OF(own.timeline), sizeof *chain, NULL))) {
        chain->last = own.tick;
        chain->overlaps_from = work->overlaps_from;
    } else {
        checkers_lack_memory();
    }
}

bool may_overlap(const WorkRecord *earlier, const WorkRecord *later)
{
    Moment moment = earlier->origin.moment, last = later->origin.overlapped;

    return earlier->kernel && moment.timeline == last.timeline &&
           later->overlaps_from <= moment.tick && moment.tick <= last.tick &&
           !vclock_follows(later->origin.awaited, moment);
}

bool is_before(const WorkRecord *earlier, const WorkRecord *later, bool is_late)
{
    Moment moment = earlier->origin.moment;

    if (is_plainly_before(earlier, later))
        return true;
    Closure closure = {later->origin.moment, 2 * later->origin.moment.tick + is_late,
                       vclock_retain(later->origin.clock)};
    while (follow_edges(&closure, &assumed_edges)) {
    }
    bool is_assumed = vclock_follows(closure.clock, moment);
    while (!is_assumed &&
           (follow_edges(&closure, &seen_edges) || follow_edges(&closure, &assumed_edges))) {
    }
    bool is_signalled = !is_assumed && (vclock_follows(closure.clock, moment) ||
                                        (host_was_told(earlier) && earlier->ended < later->began));
    vclock_clear(&closure.clock);
    if (is_signalled && later->counted != earlier) {
        ((WorkRecord *)later)->counted = earlier;
        count_unchecked(UNCHECKED_SIGNALS);
    }
    return is_assumed || is_signalled;
}

void tell_host(VectorClock *reached)
{
    vclock_join(&told, reached);
}

bool host_was_told(const WorkRecord *work)
{
    return vclock_follows(told, work->origin.moment);
}

void note_host_progress(const HostView *view)
{
    vclock_assign(&awaited, view->awaited);
    if (view->is_alone)
        vclock_assign(&settled, view->known);
}

VectorClock *all_awaited(void)
{
    return awaited;
}

bool is_settled(const WorkRecord *work)
{
    return vclock_follows(settled, work->origin.moment);
}
