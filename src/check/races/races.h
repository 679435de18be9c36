/* What the race checker's files share.
 *
 * races.c follows the events, and shared.c puts off what it can in shared memory, with the help of
 * claims.c. rows.c deals with regular accesses, and cells.c with the rest: conflicts.c compares
 * each with a word's records, and retention.c decides which to keep. flags.c carries clocks through
 * memory. gathering.c collects the races, and findings.c groups them and finds the words. */
#pragma once

#include "check/async/async.h"
#include "check/common/occurrences.h"
#include "check/common/pool.h"
#include "check/common/targets.h"
#include "check/order/order.h"
#include "check/races/lines.h"
#include "check/races/nested.h"
#include "events/host.h"

#include <pthread.h>

/* What is missing. */
typedef enum {
    CAUSE_NO_ORDER,
    CAUSE_NO_ACQUIRE,
    CAUSE_NARROW_ATOMIC,
    CAUSE_COPY_IN_FLIGHT,
    CAUSE_WEAK_ARRIVAL, /* only an arrival that releases nothing to the cluster comes between */
    CAUSE_STALE_CACHE,  /* not a race: a cached load of what the launch has written */
} Cause;

/* Why a race is not an error. */
typedef enum { EXCUSE_NONE, EXCUSE_UNCHANGED, EXCUSE_UNCACHED, EXCUSE_GUARD } Excuse;

typedef struct {
    const Site *site,
        *other; /* the read and the write, or else the later write in the code first */
    uint16_t space, reach, cause, excuse;
} RaceKey;

typedef struct {
    RaceKey key;
    bool writes, read_came_first;
    bool write_came_first; /* in any of them */
    uint64_t count;
    ThreadKey thread, other_thread;
    AccessPlace place;
} Race;

/* The zero value is empty. */
typedef struct {
    Arena arena;
    Map by_key;
    Race *latest;
} Races;

typedef struct {
    _Atomic Tick sealed_from, sealed_to;
    _Atomic bool has_ended;
} BlockStatus;

/* A store to an allocation whose reads went unrecorded. */
typedef struct {
    const Site *site;
    ThreadKey thread;
} Stray;

enum { SEQUEL_ATOMIC = 1, SEQUEL_SWAP = 2 };

typedef struct {
    const LaunchInfo *info;
    const Roles *roles;
    unsigned spaces; /* a bit for each that this observer judges */
    Targets targets;
    CellLayout layout;
    AsyncLaunch *async; /* null unless it is needed */
    Party *party;       /* null unless it is of a family */
    bool shares_memory; /* its blocks may use each other's shared memory */
    Shadow *_Atomic shadows;
    BlockStatus *blocks; /* null unless blocks can signal to each other */
    uint64_t blocks_begun;
    _Atomic bool blocks_race, has_spread;
    _Atomic bool is_irregular; /* in its use of shared memory */
    _Atomic uint8_t *sequels;  /* by number: how a peek's warp has gone on to update its word */
    pthread_mutex_t lock;      /* of the next three */
    Arena arena;
    Map untargeted; /* by serial: what has been done to allocations that are not among the targets
                     */
    Stray stray;
    Races races;
} RaceLaunch;

/* What a slot has added to shadows: those of global memory, or that of its shared memory. */
typedef struct {
    Pool pool;
    struct Flag *flags;
} Additions;

typedef struct {
    uint64_t serial;
    Shadow *shadow; /* null if it is only read */
    bool is_target;
} RecentShadow;

typedef struct RaceSlot {
    RaceLaunch *launch;
    BlockOrder *order;
    AsyncSlot *async;
    struct RaceSlot *peers[MAX_CLUSTER_BLOCKS]; /* its cluster by rank, itself included */
    struct SharedMemory *shared;
    Additions global;
    RecentShadow recent[16];
    HeldLines held;
    Arena arena; /* of the next, which lasts for a block */
    /* By flag in global memory: what has been released to this block alone; and in rank 0, to its
     * cluster. */
    Map narrow_flags[IN_GRID];
    Races races;
    bool is_eventful; /* it has met accesses that race, or would with other values */
    bool is_lockstep;
    Mask lanes_in_simd[WARP_SIZE]; /* of each warp, if so */
} RaceSlot;

/* An access, on its way through a shadow. */
typedef struct {
    RaceSlot *slot;
    const Access *access;
    Shadow *shadow;
    Additions *additions;
    Role role;
    Record record; /* but for its lanes and bytes */
    const Ranges *ranges;
    Mask lanes;     /* those that need looking at */
    Mask unchanged; /* the lanes that write back what is there */
    enum { TOUCH_COMPARES = 1, TOUCH_RECORDS = 2, TOUCH_FULLY = 3 } does;
} Touch;

/* The ranges must last as long as the touch. */
ALWAYS_INLINE void begin_touch(Touch *touch, Ranges *ranges, RaceSlot *slot, const Access *access,
                               Tick tick)
{
    Role role = slot->launch->roles->of[access->site->index];

    /* A copy's only atomic here is on the mbarrier that counts its bytes. */
    if (UNLIKELY(role.is_async) && access->kind == ACCESS_ATOMIC)
        role = (Role){role.number, STRENGTH_DEVICE, STRENGTH_DEVICE, .on_mbarrier = true};
    ranges->count = access->is_range;
    ranges->lanes[0] = access->active;
    ranges->of[0] = access->range;
    touch->slot = slot;
    touch->access = access;
    touch->shadow = NULL;
    touch->additions = &slot->global;
    touch->role = role;
    touch->record = (Record){.warp = order_warp_key(slot->order, access->warp),
                             .tick = tick,
                             .number = role.number,
                             .strength = strength_in(role, access->space),
                             .is_current = true};
    touch->ranges = ranges;
    touch->lanes = access->active;
    touch->unchanged = 0;
    touch->does = TOUCH_FULLY;
}

static inline Role role_of_record(const RaceLaunch *launch, const Record *record)
{
    return launch->roles->of[launch->roles->memory_sites[record->number]->index];
}

/* Whether the threads of two atomics, one of a narrow scope, are each within the other's. */
static inline bool share_scope(const RaceLaunch *launch, const Record *a, const Record *b)
{
    uint64_t first = key_block(a->warp), second = key_block(b->warp);

    return first == second ||
           (launch->info->cluster_size > 1 &&
            cluster_of(launch->info, first) == cluster_of(launch->info, second) &&
            (a->strength != STRENGTH_BLOCK || role_of_record(launch, a).spans_cluster) &&
            (b->strength != STRENGTH_BLOCK || role_of_record(launch, b).spans_cluster));
}

/* lockstep.c */

/* The lanes of an access that stand for threads of the source. */
Mask lockstep_threads(RaceSlot *slot, const Access *access);

/* rows.c */

/* Reports its races with earlier accesses, and records it. Returns whether rows sufficed. */
bool touch_shadow(const Touch *touch);
/* Turns a line's rows into cells. */
void expand_line(const Touch *touch, Line *line);

/* cells.c */

/* The records of one side of a word, opened for change. */
typedef struct RecordList {
    uint32_t count, capacity;
    uint32_t outdated;   /* none before this is current */
    uint32_t strengths;  /* a bit for each that may be among them */
    uint64_t covered_by; /* the identity of a clock that covers them all, or zero */
    Record items[];
} RecordList;

typedef struct {
    Record *items;
    size_t count;
    RecordList *list; /* if they are in one */
    Record near[3];
} Records;

/* Some lanes' access to one word. */
typedef struct {
    const Touch *touch;
    Record record;
    Side side;
    Line *line;
    unsigned word;
    bool changes;     /* it writes, and not what is there already */
    bool is_in_order; /* it is happening now, so the lanes' knowledge is its own */
    bool is_observed; /* see follows_observer() */
    Records sides[SIDE_COUNT];
} Visit;

/* These are false if memory runs out. */
bool records_grow(Records *records, Pool *pool);
bool records_append(Records *records, const Record *record, Pool *pool);

/* Takes the lanes whose words are saturated out of the touch. */
void skip_saturated(Touch *touch);
/* For a scattered access whose lines are held, so that its cache misses overlap. */
void cells_prefetch(const Touch *touch);
void touch_cells(const Touch *touch, Mask lanes);
/* Whether a record of the line, of this block's weak access, is older than this. */
bool line_was_touched(const Visit *visit, Tick before);
/* For an access that was compared when it happened. */
void record_in_cells(const Touch *touch, Line *line, unsigned word, Side side, Record record);

/* conflicts.c */

/* A bit for each strength of access, on `other` side, that may race with this one. */
unsigned rivals_of(Strength strength, Side side, Side other, PtxSpace space);
/* The earlier record's lanes that are before any of the visit's. */
Mask lanes_before(const Visit *visit, const Record *earlier);
/* Whether the visit is ordered after a strong read that saw all of the word's strong writes. */
bool follows_observer(const Visit *visit);
void compare_with_records(const Visit *visit);

/* retention.c */

/* Whether a strong read by the visit's block could observe this write. */
bool is_observable(const Visit *visit, const Record *write);
/* Adds the visit's record, and drops those that can reveal no race that the rest would not. */
void retain_record(Visit *visit);
/* Marks the records whose bytes the visit changes, and drops the reads that it stands for. */
void outdate_records(Visit *visit);

/* flags.c */

/* For lanes that touch one place. */
void pass_clocks(const Touch *touch, Line *line, Mask lanes);
void forget_narrow_flags(RaceSlot *slot);
void release_additions(Additions *additions);

/* shared.c */

struct SharedMemory *shared_create(uint32_t bytes);
void shared_destroy(struct SharedMemory *shared);
void shared_begin(RaceSlot *slot);
/* Forgets every access, but for copies that are in flight unless the block has ended. */
void shared_forget(RaceSlot *slot, bool block_ends);
bool shared_has_copies(const struct SharedMemory *shared);
void shared_access(Touch *touch);
void shared_sync(RaceSlot *slot, const Sync *sync);

/* gathering.c */

/* The touch's lane races with an earlier access. */
typedef struct {
    unsigned lane;
    const Site *site;
    ThreadKey thread;
    bool writes;
    Cause cause;
    Excuse excuse;
} Conflict;

void add_race(const Touch *touch, const Conflict *conflict);
/* Empties `from`. */
void merge_races(Races *races, Races *from);

/* findings.c */

void report_races(RaceLaunch *launch);
void report_overlap(const Origin *origin, const char *written, const char *other, Extent first);
