/* Races between pieces of work, and between them and the host.
 *
 * footprints.c gathers what a launch touches, and transfers.c what other work does. history.c keeps
 * that for each chunk of an allocation and finds the conflicts; works.c says which works are
 * ordered. reuse.c follows memory from one tensor to the next. guards.c says which of the host's
 * pages are in use, pages.c protects them, and host_races.c deals with its faults. All but the two
 * that gather need the lock held. */
#pragma once

#include "base/growth.h"
#include "check/common/sparse.h"
#include "check/streams/byte_set.h"
#include "events/host.h"
#include "findings/finding.h"

#include <sys/queue.h>

/* How a work uses some bytes. */
typedef enum {
    MANNER_WRITES = 1,
    MANNER_STRONG = 2,
    MANNER_SYSTEM = 4,    /* it is strong towards other cards and the host too */
    MANNER_AWAITS = 8,    /* the work acts on what it reads there */
    MANNER_LATE = 16,     /* it comes after such a read */
    MANNER_REPEATS = 32,  /* it writes what is there already */
    MANNER_FORESEEN = 64, /* it is the note of an early touch, and no access of the work's */
    MANNER_EARLY = 128,   /* it comes before the wait for a kernel that the work may overlap */
} Manner;

typedef struct History History;

/* Chunks of an allocation, from `low` and before `high`. */
typedef struct {
    History *history;
    size_t low, high;
} Stretch;

/* Chunks in which a work has pieces, and the host has not waited for it. */
typedef struct Guard {
    Stretch stretch;
    struct WorkRecord *work;
    bool is_foreseen; /* a kernel that has not run yet was given the allocation */
    LIST_ENTRY(Guard) in_work, in_history;
} Guard;

/* Chunks that the host may use for now, whatever guards them. */
typedef struct Pin {
    Stretch stretch;
    LIST_ENTRY(Pin) in_owner, in_history;
} Pin;

typedef LIST_HEAD(, Guard) Guards;
typedef LIST_HEAD(, Pin) Pins;

/* The host's first access to a page that a waiting kernel may use. */
typedef struct EarlyTouch {
    struct EarlyTouch *next;
    uint64_t serial, offset, size;
    bool writes;
    const HostStack *at;
} EarlyTouch;

typedef struct WorkRecord {
    size_t references;
    Origin origin; /* its thread is zero once that has ended */
    const char *kernel;
    int device;
    uint64_t began, ended; /* by stream_time(); it has not ended while it is only foreseen */
    bool can_signal;       /* what it does before a write is seen by whoever reads that */
    bool is_wait;          /* for a word, with cuStreamWaitValue */
    const struct WorkRecord *counted; /* the latest that signals have put before it */
    /* The first of the kernels, up to its origin's `overlapped`, that may be running when it
     * starts. */
    Tick overlaps_from;
    /* While the host has not waited for it. */
    bool is_unguarded;
    Guards guards;
    EarlyTouch *touches;
    struct WorkRecord *next_guarded, **guarded_link;
} WorkRecord;

/* An access record: what one work did, in one manner, in one chunk. */
typedef struct Piece {
    struct Piece *next;
    WorkRecord *work;
    const SourceLine *line; /* in a kernel: of the first instruction that did so */
    int ptx_line;
    unsigned manner;
    ByteSet bytes;
} Piece;

typedef struct {
    Piece *pieces;
    bool is_given_up; /* the host uses its other bytes too often to be watched */
} Chunk;

/* What has used the memory that a cache may hand out again. */
typedef VECTOR(struct FormerUse) FormerUses;

struct History {
    Allocation *allocation;
    SparseArray chunks;            /* aligned as pages are */
    WorkRecord *allocator, *freer; /* if a stream did that */
    FormerUses former_uses;        /* of a cached block */
    Guards guards, foreseen;
    Pins pins;
    size_t guarded_chunks; /* the sum of the guards' lengths, the foreseen among them */
    size_t foreseen_count, early_touches;
    bool was_guarded; /* so a fault there may be ours */
};

static inline Stretch whole_of(History *history)
{
    return (Stretch){history, 0, history->chunks.count};
}

static inline uint64_t chunk_skew(const Allocation *allocation)
{
    return allocation->address % CHUNK_BYTES;
}

static inline size_t chunk_count(const Allocation *allocation)
{
    return DIVIDE_UP(chunk_skew(allocation) + allocation->size, CHUNK_BYTES);
}

static inline size_t chunk_of(Extent extent)
{
    return (chunk_skew(extent.allocation) + extent.offset) / CHUNK_BYTES;
}

/* Of a chunk's byte, from the start of the allocation. */
static inline uint64_t offset_of(const Allocation *allocation, size_t chunk, unsigned byte)
{
    return chunk * CHUNK_BYTES + byte - chunk_skew(allocation);
}

/* The part of some bytes of an allocation that lies in a chunk. */
static inline ByteSet bytes_in_chunk(Extent extent, uint64_t size, size_t chunk)
{
    uint64_t low = chunk_skew(extent.allocation) + extent.offset, start = chunk * CHUNK_BYTES;
    return (ByteSet){MAX(low, start) - start, MIN(low + size - start, CHUNK_BYTES)};
}

#define FOR_CHUNKS(chunk, extent, size)                                                            \
    for (size_t chunk = chunk_of(extent);                                                          \
         (size) &&                                                                                 \
         (chunk) * CHUNK_BYTES < chunk_skew((extent).allocation) + (extent).offset + (size);       \
         (chunk)++)

/* works.c */

void streams_checker_lock(void);
void streams_checker_unlock(void);
uint64_t stream_time(void);

/* The caller releases it. Null if memory runs out. */
WorkRecord *work_of(const Origin *origin);
WorkRecord *work_retain(WorkRecord *work);
void work_release(WorkRecord **work);

/* The waiter, and all that follows it, is after this clock. For the waiter itself that holds from
 * its wait on, unless the order is assumed. */
void add_edge(const WorkRecord *waiter, VectorClock *after, bool is_assumed);
void tell_host(VectorClock *reached);
bool host_was_told(const WorkRecord *work);
void note_host_progress(const HostView *view);
VectorClock *all_awaited(void);
/* Whether nothing can race with it any more. */
bool is_settled(const WorkRecord *work);

bool is_plainly_before(const WorkRecord *earlier, const WorkRecord *later);
/* Sets `overlaps_from`. One that holds back waits before it lets the next kernel start. */
void find_overlap(WorkRecord *work, bool holds_back);
bool may_overlap(const WorkRecord *earlier, const WorkRecord *later);
/* Counting the edges too. */
bool is_before(const WorkRecord *earlier, const WorkRecord *later, bool is_late);

/* history.c */

/* One side of a conflict. */
typedef struct {
    WorkRecord *work;
    const SourceLine *line;
    int ptx_line;
    const char *deed; /* "reads", "frees" */
} Party;

typedef struct {
    Party later, earlier;
    const Allocation *allocation;
    uint64_t offset;
    enum { CLASH_HARMLESS, CLASH_RACE, CLASH_AFTER_FREE } kind;
    bool is_early; /* the later one has not made its wait for the earlier */
} Clash;

/* Some of a work's accesses, on their way into the history. */
typedef struct {
    WorkRecord *work;
    VECTOR(Clash) clashes; /* with each timeline's latest work that it races with */
} Entry;

/* Null if memory runs out, or the allocation has been freed. */
History *history_of(Allocation *allocation);
/* Joins works that signal to each other. It comes before any of the work's pieces are added. */
void history_find_signals(History *history, size_t chunk, const Piece *piece);
void history_add(Entry *entry, History *history, size_t chunk, const Piece *piece);
/* Only keeps it, for the guards. */
void history_keep(History *history, size_t chunk, const Piece *piece);
/* False if the host's touch of that chunk has been noted for the work already. */
bool history_note_touch(History *history, size_t chunk, WorkRecord *work);
void history_drop_touch(History *history, size_t chunk, const WorkRecord *work);
bool history_has_unordered_write(const History *history, size_t chunk, const Piece *piece);
void history_allocate(Entry *entry, History *history);
void history_free(Entry *entry, History *history);
void history_release(Allocation *allocation);
/* Reports the clashes, and releases the work. */
void entry_end(Entry *entry);
Party party_of(const Piece *piece);

/* reuse.c */

typedef struct FormerUse {
    Party party;
    const HostStack *freed_at; /* of the tensor that it used */
    bool outlasts_free;
} FormerUse;

/* The piece's block, which is a cached one, is being freed by this work. */
void reuse_note_use(const Allocation *allocation, const Piece *piece, const WorkRecord *freer);
void reuse_inherit(History *history, const WorkRecord *allocator);
void reuse_check_write(History *history, const Piece *piece);
void reuse_forget(FormerUses *uses);

/* guards.c */

bool can_guard(const Allocation *allocation);
bool is_guarding(const Piece *piece);
/* Protects the host's view of the work's pieces there, until its thread has waited for it. */
void guard(WorkRecord *work, Stretch stretch);
void unguard(WorkRecord *work);
/* Protects all of it for a kernel that waits for its turn, each page until the host has touched it.
 */
void guard_foreseen(WorkRecord *work, History *history);
void unguard_foreseen(WorkRecord *work);
WorkRecord *first_guarded(void);
void forget_guards(History *history);
/* A work has told the host, through memory, that this clock has been reached. */
void signal_host(VectorClock *reached);

/* pages.c */

/* Sets the protection of the pages by their guards and pins. */
void refresh_guards(Stretch stretch);
bool has_open_edge(Stretch stretch);
void open_red_zone(uint64_t address);
void pin(Stretch stretch, Pins *owner);
void unpin(Pins *owner);
void forget_pins(History *history);
/* The chunks that share a page with these bytes. */
Stretch stretch_of(History *history, uint64_t offset, uint64_t size);

/* host_races.c; these take the lock */

void on_will_reach(Extent extent, uint64_t size);
void on_host_left(void);
GuardAnswer on_host_fault(const HostAccess *access, bool can_step);
void on_host_used(const HostAccess *access);
void on_host_reached(const HostView *view);
void on_host_thread_ended(uint64_t thread);
void on_host_function_ended(const Origin *origin, const HostView *view);

/* transfers.c */

extern const HostObserver transfer_observer;

/* findings.c */

void report_clash(const Clash *clash);
void report_host_race(const Allocation *allocation, Party work, const EarlyTouch *touch,
                      bool is_doubtful);
void report_reuse(const Allocation *allocation, Party writer, const FormerUse *former);
void report_shared_resource(WorkRecord *later, WorkRecord *earlier, const char *what,
                            const char *fix);
