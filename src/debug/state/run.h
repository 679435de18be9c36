/* A launch that the debugger steers, and what it keeps for each resident block. */
#pragma once

#include "debug/state/code.h"
#include "debug/state/history.h"
#include "debug/trails/tracer.h"

typedef struct Run Run;

typedef struct {
    uint8_t *const *banks;
    const uint64_t *frame_bases;
    bool has_begun;
    const Site *shown_site; /* the latest that had a line of the user's */
    /* These lanes have run an instruction that sets variables, which have yet to be noted. */
    Mask assigning;
    const Site *assignments[WARP_SIZE];
    const Site *stopped_before; /* so it does not stop there again on its way on */
} WarpState;

typedef struct Slot {
    Run *run;
    struct Slot *next;
    Block *block;
    uint64_t index;
    bool is_resident, is_steered;
    Tracer *tracer;
    Arena arena; /* of the rest, for as long as the block lasts */
    Map variables, notes;
    WarpState warps[];
} Slot;

/* Any but `steers` may be null. */
typedef struct {
    bool (*wants)(Run *run, uint64_t cluster); /* to be run at all */
    bool (*steers)(Run *run, uint64_t cluster);
    /* These two hear of every block, and the rest only of those that are steered. */
    void (*global_access)(Slot *slot,
                          const Access *access); /* of loads, perhaps only the first at each site */
    void (*block_ends)(Slot *slot);
    void (*before_step)(Slot *slot, const Trace *step);
    void (*after_step)(Slot *slot, const Trace *step);
    void (*access)(Slot *slot, const Access *access);
    void (*faulted)(Slot *slot, const Fault *fault);
    void (*launch_ends)(Run *run);
} RunHooks;

/* A bit for each number, such as a cluster's. The zero value is empty. */
typedef struct {
    Arena arena;
    Map words;
    uint64_t count;
} NumberSet;

bool numbers_add(NumberSet *set, uint64_t number);
bool numbers_have(const NumberSet *set, uint64_t number);

struct Run {
    const RunHooks *hooks;
    void *owner;
    Work *work;
    const KernelCode *code;
    uint64_t low, high; /* the addresses whose stores the tracers list */
    Steering steering;
    _Atomic bool is_abandoned;
    Slot *slots;
    NumberSet started, ended;
    bool steers_next, is_summoning, has_missed_memory;
    Slot *stepping_slot; /* and the step that it is taking */
    const Trace *step;
};

/* Set the members above `steering` first. Its state is a Run, which it does not free. */
extern const Observer run_observer;
void run_release(Run *run);
/* Null unless the block is resident and steered. */
Slot *slot_of(const Run *run, uint64_t block);
/* The index of a block in the same cluster. */
uint64_t block_of_rank(const Slot *slot, unsigned rank);
/* Starts the block first if need be. Null if it has ended, or memory runs out. */
Slot *summon_block(Run *run, uint64_t block);

/* variables.c */

typedef struct {
    uint64_t bits;
    Trail trail;
    const Site *set_at; /* null if the thread has not set it */
} HeldValue;

/* For the run's own use: notes what these lanes' last instructions have set. */
void note_assignments(Slot *slot, uint32_t warp, Mask lanes);
HeldValue held_value(Slot *slot, uint32_t thread, uint64_t frame_base, const Variable *variable);

/* frames.c */

/* A call on a thread's stack, or an inlined one. */
typedef struct {
    const Level *level;
    const Site *site;
    uint64_t base;
    unsigned depth; /* of the level, among the site's */
} Frame;

typedef VECTOR(Frame) Frames;

/* False if the thread has ended. */
bool group_of(const Slot *slot, uint32_t thread, LaneGroup *group);
/* Innermost first, and empty if the thread has ended. It works inside arena_try(). */
Frames frames_of(Arena *arena, const Slot *slot, uint32_t thread);

/* rerun.c */

/* Counts the launches that run without the lock, since memory cannot be wound back under them. */
extern _Atomic unsigned unsteered_launches;

/* Runs it again on memory as it was, and undoes that. `use` calls controls->rerun(), with a new
 * work that must save its pages. */
bool with_rerun(Work *launch, bool (*use)(Work *rerun, void *argument), void *argument,
                Error *error);
/* For such a `use`, with a run whose hooks are set. The launch may be the one that is ending. */
bool rerun_steered(Run *run, Work *rerun, const LaunchInfo *launch, const Observers *others,
                   const _Atomic bool *is_cancelled);
