/* Gathers the bytes that a launch uses in each allocation, and adds them to the history at its end.
 */
#include "base/map.h"
#include "check/checkers.h"
#include "check/common/shadow.h"
#include "check/common/stores.h"
#include "check/order/roles.h"
#include "check/streams/dependents.h"
#include "check/streams/marks.h"
#include "check/streams/streams.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    const LaunchInfo *info;
    const Roles *roles;
    uint64_t began;
    _Atomic bool holds_back; /* see find_overlap() */
    pthread_mutex_t lock;    /* of the rest */
    Arena arena;
    Map by_key;
    VECTOR(Footprint *) footprints;
    Pins pins;
} StreamLaunch;

typedef struct {
    StreamLaunch *launch;
    bool has_awaited;
    bool may_be_early;
    Waiters waiters, *peers[MAX_CLUSTER_BLOCKS];
    Footprint *recent[32];
    Marker marker;
} StreamSlot;

/* A kernel reaches registered memory by the host's own addresses. */
static void pin_for_launch(StreamLaunch *launch, Allocation *allocation)
{
    streams_checker_lock();
    History *history = history_of(allocation);
    if (history)
        pin(whole_of(history), &launch->pins);
    streams_checker_unlock();
}

static void open_footprint(StreamLaunch *launch, Footprint *footprint)
{
    if (!MAKE_ROOM(launch->footprints))
        checkers_lack_memory();
    else if (sparse_open(&footprint->chunks, chunk_count(footprint->allocation), sizeof(Marks)))
        launch->footprints.items[launch->footprints.count++] = footprint;
    if (footprint->allocation->kind == MEMORY_REGISTERED)
        pin_for_launch(launch, footprint->allocation);
}

static Footprint *find_footprint(StreamLaunch *launch, Allocation *allocation, unsigned manner)
{
    FootprintKey key = {allocation->serial, manner};
    bool is_new;

    pthread_mutex_lock(&launch->lock);
    Footprint *footprint =
        map_obtain(&launch->arena, &launch->by_key, KEY_OF(key), sizeof *footprint, &is_new);
    if (is_new) {
        *footprint = (Footprint){key, allocation, .first = SIZE_MAX};
        open_footprint(launch, footprint);
    }
    pthread_mutex_unlock(&launch->lock);
    if (!footprint)
        checkers_lack_memory();
    return footprint && footprint->chunks.branches ? footprint : NULL;
}

/* Null if memory runs out. */
ALWAYS_INLINE Footprint *footprint_of(StreamSlot *slot, Allocation *allocation, unsigned manner)
{
    Footprint **recent =
        &slot->recent[(allocation->serial * 7 + manner + manner / 16) % COUNT_OF(slot->recent)];

    if (UNLIKELY(!*recent || (*recent)->key.serial != allocation->serial ||
                 (*recent)->key.manner != manner))
        *recent = find_footprint(slot->launch, allocation, manner);
    return *recent;
}

static void on_extent(void *state, const Site *site, Allocation *allocation, uint64_t from,
                      uint64_t to)
{
    StreamSlot *slot = state;
    Footprint *footprint = footprint_of(slot, allocation, 0);
    uint64_t skew = chunk_skew(allocation);

    if (footprint)
        mark_run(&slot->marker, footprint, site->index, skew + from, skew + to);
}

static void mark(StreamSlot *slot, const Access *access, Mask lanes, unsigned manner)
{
    Footprint *footprint = footprint_of(slot, access->allocation, manner);

    if (footprint)
        mark_lanes(&slot->marker, footprint, chunk_skew(access->allocation) + access->base, access,
                   lanes);
}

static unsigned strong_manner(const Access *access, Role role)
{
    const PtxQualifiers *qualifiers = &access->site->origin->qualifiers;
    bool is_system = qualifiers->scope == SCOPE_SYSTEM || qualifiers->order == ORDER_VOLATILE;

    return MANNER_STRONG | (is_system ? MANNER_SYSTEM : 0) |
           (role.awaits ? MANNER_AWAITS | MANNER_LATE : 0);
}

static Wishes on_access(void *state, const Access *access)
{
    StreamSlot *slot = state;
    Role role = slot->launch->roles->of[access->site->index];
    unsigned manner =
        (access->kind == ACCESS_LOAD ? 0 : MANNER_WRITES) | (slot->has_awaited ? MANNER_LATE : 0);
    Mask unchanged = 0;

    if (access->async && access->kind == ACCESS_ATOMIC) {
        manner |= MANNER_STRONG;
    } else if (is_strong(role.in_global) && role.in_global != STRENGTH_BLOCK) {
        manner |= strong_manner(access, role);
        slot->has_awaited |= role.awaits;
    } else if (role.feeds_swap && role.in_global == STRENGTH_PEEK) {
        manner |= MANNER_STRONG | MANNER_SYSTEM;
    } else if (access->stored && access->allocation->kind != MEMORY_REGISTERED) {
        unchanged = lanes_unchanged(access);
    }
    if (UNLIKELY(slot->may_be_early) && !slot->has_awaited && is_early(&slot->waiters, access))
        manner |= MANNER_EARLY;
    if (unchanged)
        mark(slot, access, unchanged, manner | MANNER_REPEATS);
    if (access->active & ~unchanged)
        mark(slot, access, access->active & ~unchanged, manner);
    return manner || slot->launch->roles->signals || slot->may_be_early ? WISH_NOTHING
                                                                        : WISH_EXTENTS;
}

static void *begin_launch(const LaunchInfo *info)
{
    const Roles *roles = kernel_roles(info->kernel);
    StreamLaunch *launch = roles ? malloc(sizeof *launch) : NULL;

    if (launch)
        *launch = (StreamLaunch){info, roles, stream_time(), .lock = PTHREAD_MUTEX_INITIALIZER};
    return launch;
}

/* Only a launch that may start early has waits to follow. Lanes pass a wait on in any collective,
 * which matters once an mbarrier can have let only some of them through. */
static void narrow_interests(void *state, Interests *interests)
{
    const StreamLaunch *launch = state;
    const LaunchInfo *info = launch->info;

    /* Without these, other work would seem to lack the order that this launch gives it. */
    if (info->is_left_out && !info->kernel->communicates && !info->has_registered_memory &&
        !info->origin.overlapped.tick)
        interests->spaces = 0;
    if (!info->origin.overlapped.tick)
        interests->syncs = 0;
    else
        interests->needs_interpreter = launch->roles->has_phases;
}

static void *open_slot(void *launch)
{
    StreamSlot *slot = calloc(1, sizeof *slot);

    if (!slot)
        return NULL;
    slot->launch = launch;
    slot->may_be_early = slot->launch->info->origin.overlapped.tick;
    slot->peers[0] = &slot->waiters;
    return slot;
}

static void join_cluster(void *state, void *const *peers, unsigned own_rank)
{
    StreamSlot *slot = state;

    for (unsigned rank = 0; rank < slot->launch->info->cluster_size; rank++)
        slot->peers[rank] = &((StreamSlot *)peers[rank])->waiters;
}

static void begin_block(void *state, uint64_t block)
{
    StreamSlot *slot = state;

    slot->has_awaited = false;
    if (slot->may_be_early)
        slot->waiters = (Waiters){0};
}

static void on_sync(void *state, const Sync *sync)
{
    StreamSlot *slot = state;

    follow_waiters(slot->peers, slot->launch->info->cluster_size, &slot->waiters, sync);
    if (sync->kind == SYNC_GRID_DEPENDENCY && slot->waiters.waited_first)
        slot->launch->holds_back = true;
}

static void close_slot(void *launch, void *slot)
{
    marker_finish(&((StreamSlot *)slot)->marker);
    free(slot);
}

/* A launch at its end. */
typedef struct {
    const StreamLaunch *launch;
    Entry entry;
    const Site *site; /* the latest whose line has been kept */
    const SourceLine *line;
} Ending;

/* Records outlive the launch, and perhaps its module. */
static Piece piece_of(Ending *ending, const Footprint *footprint, size_t chunk)
{
    const Marks *marks = marks_of(footprint, chunk);
    const Site *site = &ending->launch->info->kernel->sites[marks->after_site - 1];

    if (site != ending->site)
        ending->line = source_line_keep(site->origin->location);
    ending->site = site;
    return (Piece){NULL,
                   ending->entry.work,
                   ending->line,
                   site->origin->line,
                   footprint->key.manner,
                   marked_bytes(marks)};
}

static History *live_history(const Footprint *footprint)
{
    Allocation *allocation = footprint->allocation;
    return allocation->serial == footprint->key.serial ? history_of(allocation) : NULL;
}

/* Returns whether the kernel and the host may signal to each other. */
static bool find_signals(Ending *ending, const Footprint *footprint, History *history)
{
    const unsigned signal = MANNER_SYSTEM | MANNER_WRITES;
    WorkRecord *work = ending->entry.work;
    unsigned manner = footprint->key.manner;
    bool is_hosts = host_can_use(history->allocation) && manner & MANNER_SYSTEM;

    FOR_MARKED (chunk, footprint) {
        Piece piece = piece_of(ending, footprint, chunk);
        history_find_signals(history, chunk, &piece);
    }
    if (is_hosts && manner & MANNER_AWAITS)
        add_edge(work, all_awaited(), false);
    if (is_hosts && (manner & signal) == signal && ending->launch->roles->releases_to_host)
        signal_host(work->origin.clock);
    return is_hosts && manner & MANNER_AWAITS;
}

static void add_footprint(Ending *ending, const Footprint *footprint, History *history)
{
    bool is_guarded = !(footprint->key.manner & MANNER_SYSTEM);
    Stretch run = {history};

    FOR_MARKED (chunk, footprint) {
        Piece piece = piece_of(ending, footprint, chunk);
        history_add(&ending->entry, history, chunk, &piece);
        if (is_guarded && run.high && chunk != run.high)
            guard(ending->entry.work, run);
        run = (Stretch){history, chunk == run.high ? run.low : chunk, chunk + 1};
    }
    if (is_guarded && run.high)
        guard(ending->entry.work, run);
}

static bool clashes_with(Ending *ending, const Footprint *footprint, const EarlyTouch *touch)
{
    Extent extent = {footprint->allocation, touch->offset};
    unsigned manner = footprint->key.manner, first;

    if (footprint->key.serial != touch->serial || manner & MANNER_SYSTEM ||
        !(touch->writes || manner & MANNER_WRITES))
        return false;
    size_t chunk = chunk_of(extent);
    if (!marks_of(footprint, chunk))
        return false;
    Piece piece = piece_of(ending, footprint, chunk);
    ByteSet touched = bytes_in_chunk(extent, touch->size, chunk);
    if (!bytes_overlap(&piece.bytes, &touched, &first))
        return false;
    report_host_race(extent.allocation, party_of(&piece), touch, false);
    return true;
}

/* The host went on while the kernel waited for its turn, or ran on its stream's thread. */
static void judge_early_touches(Ending *ending)
{
    for (const EarlyTouch *touch = ending->entry.work->touches; touch; touch = touch->next)
        FOR_EACH (each, ending->launch->footprints)
            if (live_history(*each) && clashes_with(ending, *each, touch))
                return;
}

/* So that findings do not depend on which worker came first. */
static int latest_allocation_first(const void *left, const void *right)
{
    FootprintKey a = (*(Footprint *const *)left)->key, b = (*(Footprint *const *)right)->key;

    return a.serial != b.serial ? (a.serial < b.serial) - (a.serial > b.serial)
                                : (int)b.manner - (int)a.manner;
}

static void add_launch(const StreamLaunch *launch, WorkRecord *work)
{
    Ending ending = {launch, {work}};
    bool awaits_host = false;
    History *history;

    /* What a kernel launches is part of its work. */
    if (!work->kernel) {
        work->kernel = source_name_keep(launch->info->kernel->function->symbol->name);
        work->device = launch->info->device;
        work->began = launch->began;
        find_overlap(work, launch->holds_back);
    }
    work->ended = stream_time();
    work->can_signal |= launch->roles->leaves_cluster;
    unguard_foreseen(work);
    FOR_EACH (each, launch->footprints)
        if ((*each)->key.manner & (MANNER_STRONG | MANNER_WRITES) &&
            (history = live_history(*each)))
            awaits_host |= find_signals(&ending, *each, history);
    if (!awaits_host && !host_was_told(work))
        judge_early_touches(&ending);
    FOR_EACH (each, launch->footprints)
        if ((history = live_history(*each)))
            add_footprint(&ending, *each, history);
    entry_end(&ending.entry);
}

static void end_launch(void *state)
{
    StreamLaunch *launch = state;

    if (launch->footprints.count)
        qsort((void *)launch->footprints.items, launch->footprints.count, sizeof(Footprint *),
              latest_allocation_first);
    streams_checker_lock();
    WorkRecord *work = launch->info->origin.clock ? work_of(&launch->info->origin) : NULL;
    if (work)
        add_launch(launch, work);
    unpin(&launch->pins);
    streams_checker_unlock();
    FOR_EACH (each, launch->footprints)
        footprint_close(*each);
    free((void *)launch->footprints.items);
    arena_release(&launch->arena);
    free(launch);
}

static const Observer kernel_events = {
    .name = "stream races",
    .spaces = 1 << SPACE_GLOBAL,
    .hears_left_out = true,
    .begin_launch = begin_launch,
    .open_slot = open_slot,
    .narrow_interests = narrow_interests,
    .join_cluster = join_cluster,
    .begin_block = begin_block,
    .access = on_access,
    .sync = on_sync,
    .extent = on_extent,
    .close_slot = close_slot,
    .end_launch = end_launch,
};

const Checker stream_checker = {&kernel_events, &transfer_observer};
