#include "check/streams/history.h"

#include "check/describe.h"
#include "check/shadow.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_IMPRINTS = 64 }; /* on one allocation; the oldest go */

enum { LARGE_BYTES = 1 << 19 };

typedef struct Trail {
    Allocation *allocation;
    Imprint *imprints; /* newest first */
    struct Trail *next, **link;
} Trail;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Trail *trails;
static Moment host;
static _Atomic bool has_streams;

/* Following a kernel through a large buffer is dear, so that waits until there is a second stream.
 */
bool imprints_matter(const Allocation *allocation)
{
    return allocation->kind != MEMORY_HEAP &&
           (has_streams || can_guard(allocation) || allocation->size < LARGE_BYTES);
}

void imprints_expect_streams(void)
{
    has_streams = true;
}

static void drop(Trail *trail, Imprint **link)
{
    Imprint *imprint = *link;

    *link = imprint->next;
    if (imprint->guarded)
        guard_pages(trail->allocation, trail->imprints, imprint->low, imprint->high);
    shadow_free(imprint->bits);
    free(imprint);
}

static void close_if_empty(Trail *trail)
{
    if (trail->imprints)
        return;
    trail->allocation->shadow[SHADOW_STREAMS] = NULL;
    if ((*trail->link = trail->next))
        trail->next->link = trail->link;
    free(trail);
}

static Trail *trail_of(Allocation *allocation)
{
    Trail *trail = allocation->shadow[SHADOW_STREAMS];

    if (trail || !(trail = malloc(sizeof *trail)))
        return trail;
    *trail = (Trail){allocation, NULL, trails, &trails};
    if (trails)
        trails->link = &trail->next;
    return allocation->shadow[SHADOW_STREAMS] = trails = trail;
}

static bool find_overlap(const Imprint *a, const Imprint *b, uint64_t *offset)
{
    for (uint64_t at = MAX(a->low, b->low), end = MIN(a->high, b->high); at < end; at++) {
        if (!((a->bits ? a->bits[at / 8] : UINT8_MAX) & (b->bits ? b->bits[at / 8] : UINT8_MAX)))
            at |= 7;
        else if (imprint_has(a, at) && imprint_has(b, *offset = at))
            return true;
    }
    return false;
}

static Phrase actor(const Imprint *imprint)
{
    return imprint->kernel ? phrase("the kernel %.100s", demangled(imprint->kernel).text)
                           : phrase("%s", imprint->call);
}

static const char *deed(const Imprint *imprint)
{
    return imprint->deed ? imprint->deed : describe_access(imprint->kind);
}

static void add_places(const Imprint *imprint, bool is_other, Location *places)
{
    const char *role = is_other ? "other access" : "access";

    places[0] = imprint->kernel ? imprint->site : (Location){.stack = imprint->at};
    places[0].role = role;
    if (imprint->kernel)
        places[1] = (Location){is_other ? "other launch" : "launch", .stack = imprint->at};
}

static void report_race(const Allocation *allocation, const Imprint *later, const Imprint *earlier,
                        uint64_t offset)
{
    Finding finding = {
        .kind = KIND_STREAM_RACE,
        .message = phrase(
            "%s %s byte %s of %s, and %s %s it at {other access}, with nothing to order the two",
            actor(later).text, deed(later), grouped(offset).text,
            describe_allocation(allocation, 1).text, actor(earlier).text, deed(earlier)),
        .hint = phrase("put them in one stream, or record an event after the first and have the "
                       "second's stream wait for "
                       "it with cudaStreamWaitEvent; in a graph, add a dependency"),
        .kernel = later->kernel,
        .locations[4] = allocation_location(allocation)};

    add_places(later, false, &finding.locations[0]);
    add_places(earlier, true, &finding.locations[2]);
    report_finding(&finding);
}

static bool conflict(const Imprint *a, const Imprint *b)
{
    return (a->kind != b->kind || a->kind == ACCESS_STORE) && !(a->signals && b->signals);
}

/* Whatever races with the older one will most likely race with the newer too. */
static bool supersedes(const Imprint *newer, const Imprint *older)
{
    return newer->timeline == older->timeline && newer->kind == older->kind &&
           newer->low <= older->low && newer->high >= older->high &&
           (!newer->bits || newer->site.ptx_line == older->site.ptx_line);
}

static void add_to_trail(Trail *trail, const Moment *moment, Imprint *imprint)
{
    unsigned kept = 0;
    uint64_t offset = 0;

    imprint->next = trail->imprints;
    trail->imprints = imprint;
    for (Imprint **link = &imprint->next, *older; (older = *link);) {
        if (!moment_follows(moment, older->timeline, older->tick) && conflict(imprint, older) &&
            find_overlap(imprint, older, &offset))
            report_race(trail->allocation, imprint, older, offset);
        if (supersedes(imprint, older) || ++kept >= MOST_IMPRINTS)
            drop(trail, link);
        else
            link = &older->next;
    }
    if (imprint->guarded)
        guard_pages(trail->allocation, trail->imprints, imprint->low, imprint->high);
}

void imprint_add(Allocation *allocation, const Origin *origin, Imprint imprint)
{
    Imprint *kept = malloc(sizeof *kept);

    imprint.call = origin->call;
    imprint.at = origin->at;
    imprint.timeline = origin->moment.timeline;
    imprint.tick = origin->moment.ticks[imprint.timeline];
    /* In registered memory, each kernel would fault on the guards of the one before. */
    imprint.guarded = can_guard(allocation) && !imprint.signals &&
                      !(imprint.kernel && allocation->kind == MEMORY_REGISTERED);
    pthread_mutex_lock(&lock);
    Trail *trail =
        kept && allocation->usable && !moment_follows(&host, imprint.timeline, imprint.tick)
            ? trail_of(allocation)
            : NULL;
    if (trail) {
        *kept = imprint;
        add_to_trail(trail, &origin->moment, kept);
    } else {
        shadow_free(imprint.bits);
        free(kept);
    }
    pthread_mutex_unlock(&lock);
}

void imprints_forget(const Moment *moment)
{
    pthread_mutex_lock(&lock);
    moment_join(&host, moment);
    for (Trail *trail = trails, *next; trail; trail = next) {
        next = trail->next;
        for (Imprint **link = &trail->imprints; *link;) {
            if (moment_follows(&host, (*link)->timeline, (*link)->tick))
                drop(trail, link);
            else
                link = &(*link)->next;
        }
        close_if_empty(trail);
    }
    pthread_mutex_unlock(&lock);
}

void imprints_release(Allocation *allocation)
{
    pthread_mutex_lock(&lock);
    Trail *trail = allocation->shadow[SHADOW_STREAMS];
    while (trail && trail->imprints)
        drop(trail, &trail->imprints);
    if (trail)
        close_if_empty(trail);
    pthread_mutex_unlock(&lock);
}

void imprints_make_way(Allocation *allocation, uint64_t low, uint64_t high, AccessKind kind)
{
    pthread_mutex_lock(&lock);
    const Trail *trail = allocation->shadow[SHADOW_STREAMS];
    for (Imprint *work = trail ? trail->imprints : NULL; work; work = work->next) {
        if (!guard_may_hinder(work, low, high) || (kind == ACCESS_LOAD && work->kind == kind))
            continue;
        work->guarded = false;
        guard_pages(allocation, trail->imprints, work->low, work->high);
    }
    pthread_mutex_unlock(&lock);
}

static void report_host_race(const Allocation *allocation, const Imprint *work, uint64_t offset,
                             const HostStack *at)
{
    Finding finding = {
        .kind = KIND_STREAM_RACE,
        .message = phrase(
            "the host %s byte %s of %s without waiting for %s, which %s it at {other access}",
            work->kind == ACCESS_LOAD ? "writes" : "uses", grouped(offset).text,
            describe_allocation(allocation, 1).text, actor(work).text, deed(work)),
        .hint = phrase("%s returns before its work is done: call cudaStreamSynchronize, or "
                       "cudaDeviceSynchronize, first",
                       work->kernel ? "a launch" : work->call),
        .locations = {{"access", .stack = at}, [3] = allocation_location(allocation)}};

    add_places(work, true, &finding.locations[1]);
    report_finding(&finding);
}

/* A fault does not say whether it was a write. It must have been, if nothing forbade reading. */
bool imprints_blame_host(Allocation *allocation, uint64_t offset, const HostStack *at)
{
    uint64_t page = (uint64_t)getpagesize(),
             end = offset + page - (allocation->address + offset) % page;
    const Imprint *blamed = NULL;
    bool unreadable = false;

    pthread_mutex_lock(&lock);
    const Trail *trail = allocation->shadow[SHADOW_STREAMS];
    for (Imprint *work = trail ? trail->imprints : NULL; work; work = work->next) {
        if (!work->guarded || work->low >= end || work->high + page <= end)
            continue;
        if (imprint_has(work, offset) && (!blamed || blamed->kind == ACCESS_LOAD))
            blamed = work;
        unreadable |= work->kind != ACCESS_LOAD;
        work->guarded = false;
    }
    if (at && blamed && (blamed->kind != ACCESS_LOAD || !unreadable))
        report_host_race(allocation, blamed, offset, at);
    bool lifted = guard_pages(allocation, trail ? trail->imprints : NULL, 0, allocation->size);
    pthread_mutex_unlock(&lock);
    return lifted;
}
