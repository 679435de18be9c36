#include "check/streams/history.h"

#include "check/common/describe.h"
#include "check/common/shadow.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_RECORDS = 64 }; /* on one allocation; the oldest go */

enum { LARGE_BYTES = 1 << 19 };

typedef struct History {
    Allocation *allocation;
    AccessRecord *records; /* newest first */
    struct History *next, **link;
} History;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static History *histories;
static VectorClock host;
static _Atomic bool has_streams;

/* Following a kernel through a large buffer is dear, so that waits until there is a second stream.
 */
bool history_matters(const Allocation *allocation)
{
    return allocation->kind != MEMORY_HEAP &&
           (has_streams || can_guard(allocation) || allocation->size < LARGE_BYTES);
}

void history_expect_streams(void)
{
    has_streams = true;
}

static void drop(History *history, AccessRecord **link)
{
    AccessRecord *record = *link;

    *link = record->next;
    if (record->guarded)
        guard_pages(history->allocation, history->records, record->low, record->high);
    shadow_free(record->bits);
    free(record);
}

static void close_if_empty(History *history)
{
    if (history->records)
        return;
    history->allocation->shadow[SHADOW_STREAMS] = NULL;
    if ((*history->link = history->next))
        history->next->link = history->link;
    free(history);
}

static History *history_of(Allocation *allocation)
{
    History *history = allocation->shadow[SHADOW_STREAMS];

    if (history || !(history = malloc(sizeof *history)))
        return history;
    *history = (History){allocation, NULL, histories, &histories};
    if (histories)
        histories->link = &history->next;
    return allocation->shadow[SHADOW_STREAMS] = histories = history;
}

static bool find_overlap(const AccessRecord *a, const AccessRecord *b, uint64_t *offset)
{
    for (uint64_t at = MAX(a->low, b->low), end = MIN(a->high, b->high); at < end; at++) {
        if (!((a->bits ? a->bits[at / 8] : UINT8_MAX) & (b->bits ? b->bits[at / 8] : UINT8_MAX)))
            at |= 7;
        else if (record_has(a, at) && record_has(b, *offset = at))
            return true;
    }
    return false;
}

static Phrase actor(const AccessRecord *record)
{
    return record->kernel ? phrase("the kernel %.100s", demangled(record->kernel).text)
                          : phrase("%s", record->call);
}

static const char *deed(const AccessRecord *record)
{
    return record->deed ? record->deed : describe_access(record->kind);
}

static void add_places(const AccessRecord *record, bool is_other, Location *places)
{
    const char *role = is_other ? "other access" : "access";

    places[0] = record->kernel ? record->site : (Location){.stack = record->at};
    places[0].role = role;
    if (record->kernel)
        places[1] = (Location){is_other ? "other launch" : "launch", .stack = record->at};
}

static void report_race(const Allocation *allocation, const AccessRecord *later,
                        const AccessRecord *earlier, uint64_t offset)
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

static bool conflict(const AccessRecord *a, const AccessRecord *b)
{
    return (a->kind != b->kind || a->kind == ACCESS_STORE) && !(a->signals && b->signals);
}

/* Whatever races with the older one will most likely race with the newer too. */
static bool supersedes(const AccessRecord *newer, const AccessRecord *older)
{
    return newer->timeline == older->timeline && newer->kind == older->kind &&
           newer->low <= older->low && newer->high >= older->high &&
           (!newer->bits || newer->site.ptx_line == older->site.ptx_line);
}

static void add_to_history(History *history, const VectorClock *clock, AccessRecord *record)
{
    unsigned kept = 0;
    uint64_t offset = 0;

    record->next = history->records;
    history->records = record;
    for (AccessRecord **link = &record->next, *older; (older = *link);) {
        if (!vector_clock_follows(clock, older->timeline, older->tick) && conflict(record, older) &&
            find_overlap(record, older, &offset))
            report_race(history->allocation, record, older, offset);
        if (supersedes(record, older) || ++kept >= MOST_RECORDS)
            drop(history, link);
        else
            link = &older->next;
    }
    if (record->guarded)
        guard_pages(history->allocation, history->records, record->low, record->high);
}

void history_add(Allocation *allocation, const Origin *origin, AccessRecord record)
{
    AccessRecord *kept = malloc(sizeof *kept);

    record.call = origin->call;
    record.at = origin->at;
    record.timeline = origin->clock.timeline;
    record.tick = origin->clock.ticks[record.timeline];
    /* In registered memory, each kernel would fault on the guards of the one before. */
    record.guarded = can_guard(allocation) && !record.signals &&
                     !(record.kernel && allocation->kind == MEMORY_REGISTERED);
    pthread_mutex_lock(&lock);
    History *history =
        kept && allocation->usable && !vector_clock_follows(&host, record.timeline, record.tick)
            ? history_of(allocation)
            : NULL;
    if (history) {
        *kept = record;
        add_to_history(history, &origin->clock, kept);
    } else {
        shadow_free(record.bits);
        free(kept);
    }
    pthread_mutex_unlock(&lock);
}

void history_forget(const VectorClock *clock)
{
    pthread_mutex_lock(&lock);
    vector_clock_join(&host, clock);
    for (History *history = histories, *next; history; history = next) {
        next = history->next;
        for (AccessRecord **link = &history->records; *link;) {
            if (vector_clock_follows(&host, (*link)->timeline, (*link)->tick))
                drop(history, link);
            else
                link = &(*link)->next;
        }
        close_if_empty(history);
    }
    pthread_mutex_unlock(&lock);
}

void history_release(Allocation *allocation)
{
    pthread_mutex_lock(&lock);
    History *history = allocation->shadow[SHADOW_STREAMS];
    while (history && history->records)
        drop(history, &history->records);
    if (history)
        close_if_empty(history);
    pthread_mutex_unlock(&lock);
}

void history_make_way(Allocation *allocation, uint64_t low, uint64_t high, AccessKind kind)
{
    pthread_mutex_lock(&lock);
    const History *history = allocation->shadow[SHADOW_STREAMS];
    for (AccessRecord *work = history ? history->records : NULL; work; work = work->next) {
        if (!guard_may_hinder(work, low, high) || (kind == ACCESS_LOAD && work->kind == kind))
            continue;
        work->guarded = false;
        guard_pages(allocation, history->records, work->low, work->high);
    }
    pthread_mutex_unlock(&lock);
}

static void report_host_race(const Allocation *allocation, const AccessRecord *work,
                             uint64_t offset, const HostStack *at)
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
bool history_blame_host(Allocation *allocation, uint64_t offset, const HostStack *at)
{
    uint64_t page = (uint64_t)getpagesize(),
             end = offset + page - (allocation->address + offset) % page;
    const AccessRecord *blamed = NULL;
    bool unreadable = false;

    pthread_mutex_lock(&lock);
    const History *history = allocation->shadow[SHADOW_STREAMS];
    for (AccessRecord *work = history ? history->records : NULL; work; work = work->next) {
        if (!work->guarded || work->low >= end || work->high + page <= end)
            continue;
        if (record_has(work, offset) && (!blamed || blamed->kind == ACCESS_LOAD))
            blamed = work;
        unreadable |= work->kind != ACCESS_LOAD;
        work->guarded = false;
    }
    if (at && blamed && (blamed->kind != ACCESS_LOAD || !unreadable))
        report_host_race(allocation, blamed, offset, at);
    bool lifted = guard_pages(allocation, history ? history->records : NULL, 0, allocation->size);
    pthread_mutex_unlock(&lock);
    return lifted;
}
