/* A family has one shadow, with records for each line of memory. A record is of one member, or in a
 * member that launches, of some lanes at a tick, since only part of that one comes before a child.
 */
#include "check/races/nested.h"

#include "base/map.h"
#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/common/pool.h"
#include "check/common/shadow.h"
#include "check/common/stores.h"
#include "check/order/roles.h"
#include "events/nesting.h"

#include <pthread.h>

enum { LINE_BYTES = 128, RECENT_RECORDS = 4 };

typedef unsigned __int128 Bytes; /* a bit for each of a line's */

typedef enum { WEAK_READS, WEAK_WRITES, STRONG_ACCESSES, LIST_COUNT } List;

typedef struct Record {
    Bytes bytes;
    struct Record *next;
    const Party *party;
    const Site *site; /* null for a copy or a fill */
    ThreadKey warp;
    Tick tick;
    LaneRange range; /* in the line */
    Mask lanes;
    uint8_t lane_bytes;
    bool writes;
} Record;

typedef struct {
    Record *lists[LIST_COUNT];
    Bytes used[LIST_COUNT]; /* at least those of each list's records */
} Line;

typedef struct {
    pthread_mutex_t lock;
    Arena arena;
    Map lines, parties, reported;
    Pool records;
} Shadow;

/* A member, as its records remember it. */
struct Party {
    Shadow *shadow;
    uint64_t number;
    const char *kernel, *call; /* the first is null for a copy or a fill */
    const HostStack *at;
    const Roles *roles;
    bool launches;
    VectorClock *ended; /* as it started, if it can signal */
    /* These two are valid only while it runs. */
    Nesting *nesting;
    const LaunchInfo *launch;
};

/* One access's part of a line. */
typedef struct {
    Party *party;
    const Allocation *allocation;
    uint64_t line; /* its address, in lines */
    Record record;
    Role role;
    bool changes;
} Visit;

static Bytes bytes_between(uint64_t low, uint64_t high)
{
    return (high - low == LINE_BYTES ? ~(Bytes)0 : ((Bytes)1 << (high - low)) - 1) << low;
}

static unsigned first_byte(Bytes bytes)
{
    return (uint64_t)bytes ? __builtin_ctzll((uint64_t)bytes)
                           : 64 + __builtin_ctzll((uint64_t)(bytes >> 64));
}

static Bytes bytes_of_lanes(const Record *record, Mask lanes)
{
    Bytes bytes = 0;

    FOR_ACTIVE (l, lanes) {
        uint32_t offset = range_offset(record->range, l);
        bytes |= bytes_between(offset, offset + record->lane_bytes);
    }
    return bytes;
}

/* Those of the record's bytes whose accesses are not sure to come before the member's. */
static Bytes unordered_bytes(const Record *record, const Party *party, bool *is_ancestors)
{
    const Nesting *heir = party->nesting;

    if (record->party == party || has_ended_before(record->party->number, heir))
        return 0;
    while (heir->running && heir->running->number != record->party->number)
        heir = heir->running;
    if (!(*is_ancestors = heir->running))
        return record->bytes;
    Mask lanes = record->lanes & ~vclock_covers(heir->past, record->warp, record->tick);
    return record->bytes & bytes_of_lanes(record, lanes);
}

static Phrase actor(const Party *party)
{
    return describe_work(party->kernel, party->call);
}

static Location place_of(const char *role, const Record *record)
{
    return record->site ? site_location(role, record->site)
                        : (Location){role, .stack = record->party->at};
}

static const char *advice_for(const Visit *visit, const Record *other, bool is_ancestors)
{
    if (!is_ancestors)
        return "launch both into one stream, or order their streams with an event; each block has "
               "a default stream of its own, and cudaStreamFireAndForget orders nothing";
    return other->writes && !visit->record.writes
               ? "a child sees only what came before its launch: write before it, with "
                 "__syncthreads() in between if another thread writes; or launch into "
                 "cudaStreamTailLaunch, which waits for the whole grid"
               : "a child may run at any time after its launch, and its parent cannot wait for it: "
                 "move the parent's access before the launch, or into a kernel that it launches "
                 "into cudaStreamTailLaunch";
}

static void report(const Visit *visit, const Record *other, Bytes shared, bool is_ancestors)
{
    const Party *party = visit->party;
    const Record *own = &visit->record;
    bool is_harmless = own->writes && other->writes && !visit->changes, is_new;
    const void *key[] = {own->site ? (void *)own->site : (void *)party->at,
                         other->site ? (void *)other->site : (void *)other->party->at,
                         is_harmless ? party->shadow : NULL};
    FindingKind kind = is_ancestors ? KIND_GLOBAL_RACE : KIND_STREAM_RACE;

    if (!is_checked(kind) ||
        !map_obtain(&party->shadow->arena, &party->shadow->reported, KEY_OF(key), 1, &is_new) ||
        !is_new)
        return;
    Finding finding = own->site ? kernel_finding(kind, party->launch, key_block(own->warp),
                                                 key_thread(own->warp) + first_lane(own->lanes))
                                : (Finding){kind};
    uint64_t offset = visit->line * LINE_BYTES + first_byte(shared) - visit->allocation->address;
    finding.is_warning = is_harmless;
    finding.message = phrase(
        "%s %s byte %s of %s, and %s%s %s it at {other access}, with nothing to order the two%s",
        actor(party).text, own->writes ? "writes" : "reads", grouped(offset).text,
        describe_allocation(visit->allocation, 1).text, actor(other->party).text,
        is_ancestors ? ", from which it descends," : "", other->writes ? "writes" : "reads",
        is_harmless ? "; both wrote the same in this run" : "");
    finding.hint = phrase("%s", advice_for(visit, other, is_ancestors));
    finding.locations[0] = place_of("access", own);
    finding.locations[1] = place_of("other access", other);
    if (other->site && !is_ancestors)
        finding.locations[2] = (Location){"other launch", .stack = other->party->at};
    finding.locations[3] = allocation_location(visit->allocation);
    report_finding(&finding);
}

static void compare(const Visit *visit, const Record *list)
{
    for (const Record *other = list; other; other = other->next) {
        bool is_ancestors = false;
        Bytes shared = other->bytes & visit->record.bytes;
        if (shared && (other->writes || visit->record.writes) &&
            (shared &= unordered_bytes(other, visit->party, &is_ancestors)))
            report(visit, other, shared, is_ancestors);
    }
}

/* As between streams, a member that acts on another's strong write follows all of that one. */
static void follow_signals(const Visit *visit, const Record *list)
{
    Nesting *nesting = visit->party->nesting;

    for (const Record *other = list; other; other = other->next) {
        const Party *writer = other->party;
        if (!(other->bytes & visit->record.bytes) || !other->writes || writer == visit->party ||
            !writer->roles->leaves_cluster)
            continue;
        if (has_ended_before(writer->number, nesting))
            return;
        vclock_join(&nesting->ended, writer->ended);
        add_ended(&nesting->ended, writer->number);
        count_unchecked(UNCHECKED_SIGNALS);
    }
}

/* A weak write comes after every earlier access to its bytes, or has been reported with it. */
static void forget(Shadow *shadow, Line *line, List list, Bytes bytes)
{
    if (!(line->used[list] & bytes))
        return;
    line->used[list] &= ~bytes;
    for (Record **link = &line->lists[list], *record; (record = *link);) {
        if (record->bytes &= ~bytes) {
            link = &record->next;
            continue;
        }
        *link = record->next;
        pool_return(&shadow->records, record, sizeof *record);
    }
}

/* Whether one record can now stand for both. */
static bool absorbs(Record *older, const Visit *visit)
{
    const Record *own = &visit->record;
    Record *next = older->next;

    if (older->writes != own->writes)
        return false;
    if (older->party == visit->party && !visit->party->launches) {
        older->bytes |= older->site == own->site ? own->bytes : 0;
        return !(own->bytes & ~older->bytes);
    }
    bool is_same_lanes = older->party == visit->party && older->warp == own->warp &&
                         older->lanes == own->lanes && older->range.start == own->range.start &&
                         older->range.stride == own->range.stride;
    if (older->bytes & ~own->bytes ||
        (!is_same_lanes && !has_ended_before(older->party->number, visit->party->nesting)))
        return false;
    *older = *own;
    older->next = next;
    return true;
}

static void keep(Shadow *shadow, Line *line, List list, const Visit *visit)
{
    Record *record = line->lists[list];

    line->used[list] |= visit->record.bytes;
    for (unsigned i = 0; record && i < RECENT_RECORDS; i++, record = record->next)
        if (absorbs(record, visit))
            return;
    if (!(record = pool_take(&shadow->records, sizeof *record)))
        return;
    *record = visit->record;
    record->next = line->lists[list];
    line->lists[list] = record;
}

static void visit_line(const Visit *visit)
{
    Shadow *shadow = visit->party->shadow;
    uint64_t key[] = {visit->allocation->serial, visit->line};
    Line *line = map_obtain(&shadow->arena, &shadow->lines, KEY_OF(key), sizeof *line, NULL);
    List own = is_strong(visit->role.in_global) ? STRONG_ACCESSES
               : visit->record.writes           ? WEAK_WRITES
                                                : WEAK_READS;

    if (!line) {
        checkers_lack_memory();
        return;
    }
    if (visit->role.awaits)
        follow_signals(visit, line->lists[STRONG_ACCESSES]);
    for (List list = 0; list < LIST_COUNT; list++)
        if (line->used[list] & visit->record.bytes &&
            (list == WEAK_READS ? visit->record.writes : list != own || own == WEAK_WRITES))
            compare(visit, line->lists[list]);
    for (List list = 0; own == WEAK_WRITES && list < LIST_COUNT; list++)
        forget(shadow, line, list, visit->record.bytes);
    keep(shadow, line, own, visit);
}

/* The first member makes the shadow before any other runs. */
static Party *party_of(const Origin *origin)
{
    Nesting *nesting = origin->nesting;
    Shadow *shadow = *nesting->shadow;

    if (!shadow && (*nesting->shadow = shadow = malloc(sizeof *shadow)))
        *shadow = (Shadow){PTHREAD_MUTEX_INITIALIZER};
    Party *party =
        shadow ? WITH_LOCK(&shadow->lock, map_obtain(&shadow->arena, &shadow->parties,
                                                     KEY_OF(nesting->number), sizeof *party, NULL))
               : NULL;
    if (!party)
        checkers_lack_memory();
    else if (!party->shadow)
        *party =
            (Party){shadow, nesting->number, .call = origin->call, origin->at, .nesting = nesting};
    return party;
}

Party *nested_begin_launch(const LaunchInfo *launch)
{
    Party *party = party_of(&launch->origin);

    if (!party)
        return NULL;
    party->launch = launch;
    party->kernel = launch->kernel->function->symbol->name;
    party->launches = launch->kernel->calls_runtime;
    party->roles = kernel_roles(launch->kernel);
    if (party->roles->leaves_cluster)
        party->ended = vclock_retain(party->nesting->ended);
    return party;
}

/* Those of the lanes that are in the first one's line; or that one alone, unless they are a range.
 */
static Mask place_lanes(Visit *visit, const Access *access, Mask lanes)
{
    uint64_t base = access->allocation->address + access->base;
    uint64_t first = base + lane_offset(access, first_lane(lanes));
    Record *record = &visit->record;
    Mask together = lane_bit(first_lane(lanes));

    visit->line = first / LINE_BYTES;
    record->lanes = lane_bit(access_thread(access, first_lane(lanes)) % WARP_SIZE);
    record->range = (LaneRange){(int64_t)(first % LINE_BYTES)};
    if (access->is_range && !access->async) {
        FOR_ACTIVE (l, lanes)
            together |= (Mask)((base + lane_offset(access, l)) / LINE_BYTES == visit->line) << l;
        record->lanes = together;
        record->range = access->range;
        record->range.start += (int64_t)(base - visit->line * LINE_BYTES);
    }
    record->bytes = bytes_of_lanes(record, record->lanes);
    return together;
}

void nested_access(Party *party, const Access *access, ThreadKey warp, Tick tick)
{
    Visit visit = {party, access->allocation,
                   .record = {.party = party,
                              .site = access->site,
                              .warp = warp,
                              .tick = tick,
                              .lane_bytes = access->bytes,
                              .writes = access->kind != ACCESS_LOAD},
                   party->roles->of[access->site->index]};
    Mask unchanged = access->stored ? lanes_unchanged(access) : 0;

    if (access->allocation->kind == MEMORY_ARGUMENTS || is_read_only(access->allocation))
        return;
    if (visit.role.feeds_swap || (access->async && access->kind == ACCESS_ATOMIC))
        visit.role.in_global = STRENGTH_DEVICE;
    pthread_mutex_lock(&party->shadow->lock);
    for (Mask lanes = access->active, placed; lanes; lanes &= ~placed) {
        placed = place_lanes(&visit, access, lanes);
        visit.changes = placed & ~unchanged;
        visit_line(&visit);
    }
    pthread_mutex_unlock(&party->shadow->lock);
}

static void visit_extent(Party *party, Extent extent, uint64_t size, bool writes)
{
    uint64_t start = extent.allocation ? extent.allocation->address + extent.offset : 0;

    for (uint64_t at = start, next; start && at < start + size; at = next) {
        uint64_t line = at / LINE_BYTES;
        next = MIN((line + 1) * LINE_BYTES, start + size);
        visit_line(&(Visit){party,
                            extent.allocation,
                            line,
                            {bytes_between(at % LINE_BYTES, next - line * LINE_BYTES),
                             .party = party, .writes = writes},
                            .changes = true});
    }
}

void nested_transfer(const Transfer *transfer)
{
    Party *party = transfer->origin->nesting ? party_of(transfer->origin) : NULL;

    if (!party)
        return;
    pthread_mutex_lock(&party->shadow->lock);
    visit_extent(party, transfer->from, transfer->size, false);
    visit_extent(party, transfer->to, transfer->size, true);
    pthread_mutex_unlock(&party->shadow->lock);
}

void nested_end_family(void *state)
{
    Shadow *shadow = state;
    size_t cursor = 0;

    if (!shadow)
        return;
    for (Party *party; (party = map_next(&shadow->parties, &cursor));)
        vclock_clear(&party->ended);
    pool_release(&shadow->records);
    arena_release(&shadow->arena);
    free(shadow);
}
