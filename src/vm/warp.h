/* Warps, and the blocks and launches that hold them.
 *
 * The lanes with the lowest instruction run, and the rest wait in groups. The order of the code
 * (see ptx/flow.c) makes that rule bring diverged lanes together again. */
#pragma once

#include "vm/program.h"

typedef struct Probe Probe;

typedef enum {
    GROUP_READY,
    GROUP_YIELDED,       /* until the other threads have had a turn */
    GROUP_AT_BARRIER,    /* `pc` is the barrier instruction */
    GROUP_AT_COLLECTIVE, /* `pc` is the collective instruction */
    GROUP_BLOCKED,       /* until block_wake(); it then tries the instruction at `pc` again */
} GroupState;

typedef struct {
    const Insn *pc;
    Mask lanes;
    GroupState state;
    uint32_t barrier;
} Group;

enum { POLL_SLOTS = 8, LAPS_BETWEEN_OFFERS = 128 };

#define TRACED_BY_PROBE (1U << MAX_OBSERVERS)

struct Warp {
    uint8_t *banks[2]; /* registers; and constants, less one byte since their refs are odd */
    const Insn *pc;    /* valid between instructions only after STEP_MOVED */
    const Insn *limit; /* where the running lanes must stop and choose again */
    Mask running, alive;
    int fuel;            /* backward jumps until it yields */
    unsigned laps;       /* backward jumps since compiled code was last offered it */
    unsigned holds;      /* turns in which lanes were held for its loops */
    bool has_polled;     /* since it was last given fuel */
    unsigned traced;     /* a bit for each observer */
    unsigned awaits_end; /* likewise: those to be told when the access under way has happened */
    unsigned observed;   /* a bit for each space whose accesses are told */
    uint32_t index;
    Block *block;
    const Launch *launch;
    uint8_t *stacks;
    unsigned group_count;
    Group groups[WARP_SIZE];
    uint64_t polls[POLL_SLOTS];
    /* At the cluster's barrier: the lanes that have arrived, and those whose wait would succeed. */
    Mask cluster_arrived, cluster_passes;
    uint64_t product_groups; /* of `wgmma`, committed so far */
};

typedef struct {
    Mask arrived;            /* warps */
    uint32_t expected_warps; /* zero: all that are alive */
    uint32_t votes, voters;
} Barrier;

/* Evenly spaced rows of memory. */
typedef struct {
    uint64_t address; /* generic */
    uint32_t pitch, rows;
    uint32_t row_bytes; /* a multiple of eight */
} Patch;

/* While compiled code runs a block, its handlers' events go to these instead of the observers. */
typedef struct {
    void (*access)(Warp *w, const Access *access);
    void (*sync)(Warp *w, const Sync *sync);
    /* In place of a load's accesses. False if the observers need to know which lane reads what. */
    bool (*patch)(Warp *w, const Site *site, const Patch *patch);
} Relay;

/* A handler on trial may have no effect but its results. One that would have any has failed. */
typedef enum { TRIAL_NONE, TRIAL_UNDER_WAY, TRIAL_FAILED } Trial;

struct Block {
    Launch *launch;
    uint64_t index;
    Dim3 position;
    uint8_t *shared;
    Mask alive, runnable; /* warps */
    bool is_steered;
    bool spins;          /* since its turn began, a warp has waited for memory to change */
    bool has_advanced;   /* and one of its mbarriers has ended a phase */
    bool holds_lanes;    /* and lanes were kept waiting for a sibling's loop */
    bool releases_lanes; /* for the rest of the launch, since such a loop seemed to wait for them */
    uint32_t rank;
    Block *peers[MAX_CLUSTER_BLOCKS]; /* its cluster by rank, itself included */
    uint32_t cluster_absent; /* in rank 0: the threads that the cluster's barrier still waits for */
    Barrier barriers[BARRIER_COUNT];
    void *slots[MAX_OBSERVERS];
    struct NativeFrame *frame; /* once compiled code has used the block */
    void (*close_frame)(Block *block);
    void (*tell_arrears)(struct NativeFrame *frame);
    Attention attention;
    /* Warps that compiled code runs by turns, how it does so, and how it gives them all up. */
    Mask native_warps;
    bool has_gone_on; /* one of them has got past a wait */
    bool (*run_native)(Warp *w);
    void (*leave_native)(Block *block);
    /* If the interpreter has begun the block: how compiled code is offered a warp that loops. */
    bool (*offer)(Warp *w);
    struct Variant *variant;
    uint64_t offered_ns;
    Mask taken_over; /* warps. One that is handed back stays with the interpreter. */
    const Relay *relay;
    Trial trial;
    Probe *probe;    /* while it is suspected of looping for ever */
    uint64_t random; /* under a seed */
    Block *next;
    Warp warps[];
};

typedef struct {
    _Alignas(64) uint32_t of[3][WARP_SIZE];
} ThreadIds;

typedef struct Scheduler Scheduler;

typedef struct {
    uint64_t block, order;
    Slice text;
    const Site *site;
} Printed;

/* Each has a bit for each observer that wants such events. */
typedef struct {
    unsigned accesses[SPACE_CODE + 1], syncs[SYNC_KINDS];
    unsigned stores, block_starts, block_ends;
    unsigned episodes; /* see Interests */
    unsigned views, steps, extents, repeats, attentions;
    uint32_t period;
    const WarpTime *site_times;
    bool need_interpreter;
} Listeners;

struct Launch {
    LaunchInfo info;
    Gpu *gpu;
    const Program *program;
    uint64_t grid_workspace;
    DeviceRuntime *runtime;
    uint32_t card_stack_bytes; /* what a thread would have on a card */
    uint64_t reachable;        /* a bit for each device whose memory it may use */
    SharedObject *shared;
    uint32_t shared_count;
    ThreadIds *thread_ids; /* for each warp */
    Observers observers;
    void *observer_states[MAX_OBSERVERS];
    Listeners listeners;
    unsigned observed, traced;
    Steering *steering;
    unsigned steerer;   /* the observer */
    const Rerun *rerun; /* null unless it is one */
    uint64_t schedule;  /* what a seed is mixed with */
    uint64_t (*count_resident)(void *function, const LaunchInfo *launch);
    void *function;
    _Atomic FaultKind failure;
    Scheduler *scheduler;

    pthread_mutex_t lock; /* of the rest */
    Arena arena;
    VECTOR(Fault) faults;
    VECTOR(Printed) printed;
    size_t printed_bytes;
};

#define FOR_PEERS(peer, block)                                                                     \
    for (Block *const *peer##_at = (block)->peers, *peer;                                          \
         peer##_at < (block)->peers + (block)->launch->info.cluster_size && ((peer) = *peer##_at); \
         peer##_at++)

static inline void *reg(const Warp *w, Ref ref)
{
    return w->banks[ref & 1] + ref;
}

/* schedule/warp.c */

/* Runs until no lanes are ready, and returns true; or until it has woken an earlier warp. */
bool warp_run(Warp *w);
/* For compiled code: runs a kernel's call until all the running lanes are back or have stopped. */
void warp_run_call(Warp *w, const Insn *call);
/* Makes the ready lanes with the lowest instruction the running ones. False if there are none. */
bool warp_choose_lanes(Warp *w);
/* Runs one instruction for the running lanes. */
void warp_step(Warp *w);
void warp_refuel(Warp *w);
/* For when its fuel has run out. */
void warp_hold_siblings(Warp *w);
void warp_wake_yielded(Warp *w);
/* Takes lanes out of the running ones, to go on from `pc`. */
Group *warp_park(Warp *w, Mask lanes, const Insn *pc, GroupState state);
Step warp_jump(Warp *w, const Insn *in, Mask lanes, const Insn *target);
Step warp_exit(Warp *w, const Insn *in, Mask lanes);
/* Lets the other threads run before the running lanes go on to the next instruction. */
Step warp_yield(Warp *w, const Insn *in);
/* Yields if the instruction saw the same as last time: the lanes may be waiting for a change. */
Step warp_poll(Warp *w, const Insn *in, uint64_t seen);
/* The lanes wait, and then try the same instruction again. */
Step warp_block(Warp *w, const Insn *in, Mask lanes);

/* schedule/tell.c */

void listeners_add(Launch *launch, unsigned observer);
/* These three tell only the observer, or the mask of them, that they are given. */
Wishes tell_one_of_access(Warp *w, const Access *access, unsigned observer);
void tell_of_store(const Block *block, const Site *site, uint32_t warp, Mask lanes,
                   unsigned observers);
void tell_of_sync(Warp *w, const Sync *sync, unsigned observers);
/* These tell all that listen. */
void tell_access(Warp *w, const Insn *in, const Access *access);
void tell_access_ended(Warp *w);
void tell_sync(Warp *w, Sync *sync);
void tell_odd_value(Warp *w, OddValue value);
void take_back_step(const Warp *w, const Site *site, Mask lanes);
void tell_steps(const Block *block, const Site *site, const Steps *steps);
void tell_weight(const Block *block, uint64_t times);
void tell_block_begins(Block *block);
void tell_block_ends(const Block *block);

static inline bool is_told_as_store(const Access *access)
{
    return access->kind != ACCESS_LOAD && !access->async &&
           (access->space == SPACE_GLOBAL || access->space == SPACE_SHARED);
}

static inline void warp_tell(Warp *w, Sync sync)
{
    if (w->launch->listeners.syncs[sync.kind] || UNLIKELY(w->block->is_steered))
        tell_sync(w, &sync);
}

/* A bit for each space whose accesses are told. */
static inline unsigned observed_in(const Block *block)
{
    return block->is_steered ? UINT32_MAX : block->launch->observed;
}

/* For what a handler on trial may not do. Returns whether it is on one. */
static inline bool fails_trial(Block *block)
{
    if (block->trial)
        block->trial = TRIAL_FAILED;
    return block->trial;
}

static inline void start_tracing(Warp *w, unsigned observer)
{
    /* An untraced warp runs in a loop that does not look; this makes it leave that loop. */
    if (!w->traced)
        w->limit = w->launch->program->code;
    w->traced |= lane_bit(observer);
}

/* What a handler returns when it may have parked or stopped some of the running lanes. */
static inline Step warp_continue(Warp *w, const Insn *in)
{
    w->pc = in + 1;
    return STEP_MOVED;
}

/* schedule/barrier.c */

/* The bits of a barrier instruction's mode. */
enum { BARRIER_ONLY_ARRIVES = 1, BARRIER_POPC = 2, BARRIER_AND = 4, BARRIER_OR = 8 };

Step barrier_wait(Warp *w, const Insn *in, Mask lanes, uint32_t id, uint32_t threads, Mask votes);
/* Threads that have exited are no longer waited for. */
void barriers_recheck(Warp *w);

/* schedule/converge.c */

/* These wait for the lanes in the last source, or for the whole warp, and then run `inner`. */
Handler converge_members, converge_warp;
/* Runs the collectives that can go on; or, if forced, the first that cannot. */
bool collectives_recheck(Warp *w, bool forced);

/* schedule/faults.c */

/* Records that these lanes have the fault. What it says of an access is about the first of them. */
void warp_fault(Warp *w, const Insn *in, Mask lanes, Fault fault);
/* These record a fault that fails the launch, and stop the lanes. */
Step warp_misuse(Warp *w, const Insn *in, Mask lanes, Misuse misuse, uint64_t value);
Step warp_fail(Warp *w, const Insn *in, Mask lanes, FaultKind kind);
void launch_fail(Launch *launch, FaultKind kind);
/* Whether it has failed, or been interrupted or abandoned. */
bool launch_is_ending(const Launch *launch);
bool launch_is_interrupted(const Launch *launch);
/* Moves out to the lane's calling frame. False if there is none. */
bool warp_unwind(const Warp *w, unsigned lane, StackFrame *frame);

static inline bool launch_is_abandoned(const Launch *launch)
{
    return launch->rerun && (*launch->rerun->is_abandoned || *launch->rerun->is_cancelled);
}

/* schedule/block.c */

typedef enum { BLOCK_ENDED, BLOCK_STUCK, BLOCK_SPINS, BLOCK_BUSY } BlockState;
ASSERT_CONSECUTIVE(BLOCK_ENDED, BLOCK_STUCK, BLOCK_SPINS, BLOCK_BUSY); /* a cluster's is the last */

/* Null if memory runs out. */
Block *block_create(Launch *launch, uint32_t rank);
/* Puts its warps at the kernel's start. The second also tells the observers. */
void block_reset(Block *block, uint64_t index);
void block_start(Block *block, uint64_t index);
BlockState block_run(Block *block);
void block_wake(Block *block);
/* Ends it now, with a fault where each thread is unless `why` is FAULT_NONE. */
void block_abandon(Block *block, FaultKind why);
void block_destroy(Block *block);

/* schedule/cluster.c. What is scheduled is a cluster, be it of one block. Its first stands for it.
 */

/* Null if memory runs out. */
Block *cluster_create(Launch *launch);
void cluster_start(Block *first, uint64_t index);
/* It is never stuck: it ends with a fault instead. */
BlockState cluster_run(Block *first);
void cluster_abandon(Block *first, FaultKind why);
void cluster_destroy(Block *first);
/* At its barrier. */
void cluster_arrive(Warp *w, const Insn *in, Mask lanes);
Step cluster_wait(Warp *w, const Insn *in, Mask lanes);
/* Threads that have exited are no longer waited for. */
void cluster_leave(Warp *w, Mask lanes);

/* schedule/seeded.c */

bool launches_are_seeded(void);
/* The index of the cluster that starts at this turn. */
uint64_t seeded_cluster(const Launch *launch, uint64_t turn);
void seed_block(Block *block);
/* Runs the block's warps for a while. */
void run_seeded_warps(Block *block);

/* schedule/steered.c */

/* For a cluster that is about to start. */
void choose_steering(Block *first, uint64_t cluster);
/* Runs one instruction: of this warp's running lanes, unless the debugger favours others. */
void steer(Warp *own);
void run_steered_warps(Block *block);

/* launch.c */

bool launch_rerun(Rerun *rerun);

/* scheduler.c */

Scheduler *scheduler_create(Launch *launch);
/* For a steered launch, between two steps. False if memory runs out. */
bool scheduler_start_early(Scheduler *scheduler, uint64_t cluster);
void scheduler_destroy(Scheduler *scheduler);

/* schedule/print.c */

void launch_print(Launch *launch, const Site *site, uint64_t block, Slice text);
void launch_flush_printed(Launch *launch);
