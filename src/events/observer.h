/* What an observer of kernels provides. */
#pragma once

#include "events/kernel.h"

/* What an observer asks for, on hearing of an access. */
typedef enum {
    WISH_NOTHING = 0,
    WISH_TRACE = 1, /* the warp's steps from here on */
    WISH_END = 2,   /* end_access(), once the bytes have been used; the Access lasts until then */
    /* Of this site's later accesses to this allocation, the slot needs nothing; or only extents().
     * It may still be told of them. */
    WISH_NO_MORE = 4,
    WISH_EXTENTS = 8,
} Wishes;

/* The state of a launch that an observer does not want to hear of. */
static inline void *declined_launch(const LaunchInfo *launch)
{
    return (void *)&launch->origin;
}

/* How long a warp takes if nothing is in its way: so many cycles, and so many waits for memory. */
typedef struct {
    uint64_t cycles, waits;
} WarpTime;

/* What an observer wants to hear of one launch. */
typedef struct {
    unsigned spaces; /* a bit for each PtxSpace */
    unsigned syncs;  /* a bit for each SyncKind */
    /* What it makes of shared accesses, stores and syncs depends on those of the block alone. It
     * may then hear of them late, and not at all where they repeat an episode; see review(). */
    bool judges_episodes;
    /* If it has repeat(): global loads cost alike when they lie a multiple of this apart. */
    uint32_t period;
    const WarpTime *site_times; /* if it has warp_times(): what each site adds to its warp's */
    bool needs_interpreter;     /* compiled code does not tell of shuffles, votes and the like */
    struct Steering *steering;  /* for a debugger, of which there can be one */
} Interests;

/* An episode is what a block does from one of its barriers to the next. */
typedef enum {
    REVIEW_ROUTINE = 0,    /* the same again would show nothing, whatever values it stored */
    REVIEW_EVENTFUL = 1,   /* or it might */
    REVIEW_UNFINISHED = 2, /* the observer carries something of it into the next */
} Review;

/* What an observer needs of compiled code for the block that is about to begin. */
typedef enum {
    ATTEND_AS_USUAL = 0,
    ATTEND_TO_ARREARS = 1,    /* first, to be told all that it was spared of earlier global loads */
    ATTEND_TO_EVERY_LOAD = 2, /* to be spared none of this block's */
} Attention;

/* How often an instruction has run. All but the first count what departs from a whole warp. */
typedef struct {
    uint64_t runs, idle_lanes, guarded_lanes, splits;
} Steps;

/* A byte for each of some memory's, which is `clean` unless a load of it must be traced. */
typedef struct {
    uint8_t *bytes; /* null if all are clean */
    uint8_t clean;
} TaintView;

/* This much may be read on either side of the view of shared memory. */
enum { VIEW_SLACK = 512 };

/* Rises when an allocation's view, which had no bytes, gets them. */
extern _Atomic unsigned taint_view_changes;

/* Any callback may be null. A block slot holds one resident block at a time, and is used by one
 * thread at a time, so its state needs no lock. The slots of a cluster stay together, on one
 * thread: all its blocks begin before any runs, and none ends before all have left.
 *
 * Compiled code may tell of a weak load late, though before the block's next store or sync. */
typedef struct {
    const char *name;
    unsigned spaces; /* a bit for each PtxSpace whose accesses it wants */
    bool traces_every_warp;
    bool hears_left_out; /* launches; so do all that have no slots */

    /* These two return the state that the others get, or null if memory runs out. Without
     * `begin_launch` the launch's state is its LaunchInfo; without `open_slot`, so is a slot's. */
    void *(*begin_launch)(const LaunchInfo *launch);
    void *(*open_slot)(void *launch_state);
    /* They start as its `spaces`, and every sync if it has sync(). */
    void (*narrow_interests)(void *launch_state, Interests *interests);

    /* Only in clusters of several blocks. `peers` has their slots by rank, and does not last. */
    void (*join_cluster)(void *slot, void *const *peers, unsigned rank);
    /* Asked between blocks, until it agrees: may other threads start to run this launch's blocks?
     * While one thread runs them all, events come in the same order on every run. */
    bool (*may_spread)(void *launch_state);

    void (*begin_block)(void *slot, uint64_t block);
    Wishes (*access)(void *slot, const Access *access);
    void (*end_access)(void *slot);
    /* These lanes store to, or update, shared or global memory. */
    void (*store)(void *slot, const Site *site, uint32_t warp, Mask lanes);
    /* Returns whether the observer wants the warp traced from here on. */
    bool (*step)(void *slot, const Trace *trace);
    bool (*odd_value)(void *slot, const OddValue *value); /* likewise */
    void (*sync)(void *slot, const Sync *sync);
    void (*end_block)(void *slot);

    /* The rest of the slot's callbacks let compiled code spare it events. */

    /* The site has loaded all the bytes between these offsets, in some block of the slot's. Inside
     * one page, it may stand for later sites too. An empty one comes before a late load of
     * registered memory. */
    void (*extent)(void *slot, const Site *site, Allocation *allocation, uint64_t from,
                   uint64_t to);
    /* In place of step(). The numbers wrap round, so some may be taken back. */
    void (*add_steps)(void *slot, const Site *site, const Steps *steps);
    /* With add_steps(): one for each warp, to which compiled code adds as it runs. */
    WarpTime *(*warp_times)(void *slot);
    /* Asked before begin_block(). */
    Attention (*attention)(void *slot, uint64_t block);
    /* Of what it has heard since it was last asked. Asked after begin_block(), and each episode. */
    Review (*review)(void *slot);
    /* Until the next call, each access stands for so many that it was spared. */
    void (*repeat)(void *slot, uint64_t times);
    /* Of an allocation, of the block's shared memory, or of its threads' stacks in turn. Compiled
     * code looks there instead of telling it of a load, and cleans the shared and local bytes that
     * it stores to. */
    TaintView (*view)(void *slot, PtxSpace space, Allocation *allocation);
    /* Whether a load that the view left in doubt needs no trace. */
    bool (*is_clean)(void *slot, const Access *access);

    /* These two are called from one thread, after every block has ended. */
    void (*close_slot)(void *launch_state, void *slot);
    void (*end_launch)(void *launch_state);
} Observer;

enum { MAX_OBSERVERS = 31 }; /* a warp has a bit for each, and one more */

typedef struct {
    const Observer *items[MAX_OBSERVERS];
    unsigned count;
} Observers;
