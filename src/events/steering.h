/* What an observer needs in order to be a debugger: a say in which warp runs, a view of threads
 * that stand still, and a way to run a launch again. */
#pragma once

#include "events/observer.h"

typedef struct Block Block;

/* Such a launch runs on one thread. The clusters that are steered are interpreted, an instruction
 * at a time, and the rest run as usual. */
typedef struct Steering {
    void (*meet_block)(void *slot, Block *block);              /* once, after open_slot() */
    bool (*passes_over)(void *launch_state, uint64_t cluster); /* which then does not start */
    bool (*steers)(void *launch_state, uint64_t cluster);      /* asked just before it starts */

    /* The rest are told only of steered blocks, and whatever the observer's interests. */

    /* If it favours another warp or abandons the launch, the step is put off. */
    void (*before_step)(void *slot, const Trace *step);
    void (*step)(void *slot, const Trace *step);
    void (*access)(void *slot, const Access *access);
    void (*sync)(void *slot, const Sync *sync);
    void (*faulted)(void *slot, const Fault *fault); /* before the thread is stopped */
    void (*after_step)(void *slot, const Trace *step);

    /* The observer changes these as it goes. This warp runs whenever it can, and failing that the
     * rest of its cluster. For so many steps, their loops do not yield. */
    Block *favoured;
    uint32_t favoured_warp, patience;
} Steering;

typedef enum { WAIT_NONE, WAIT_AT_BARRIER, WAIT_FOR_LANES, WAIT_FOR_EVENT } WaitKind;

/* Lanes of a warp that are at one instruction, which they will run next or are waiting in. */
typedef struct {
    const Site *site;
    Mask lanes;
    WaitKind wait;
    uint32_t barrier;
    Mask absent_warps; /* from that barrier */
} LaneGroup;

typedef struct {
    Mask alive;
    unsigned group_count;
    LaneGroup groups[WARP_SIZE];
} WarpPosition;

/* A call on a thread's stack. `base` is zero in the kernel, and rises with each call. */
typedef struct {
    const Site *site;
    uint64_t base;
} StackFrame;

/* Where an address leads. The offset is as an Access would give it, with its `base`. */
typedef struct {
    PtxSpace space;
    Allocation *allocation;
    const SharedObject *object;
    uint32_t owner;
    uint64_t offset;
    const uint8_t *bytes;
    uint64_t room; /* from there to the end of the allocation, the stack or the shared memory */
} MemoryPlace;

/* Another run of a launch, on memory as it is now. What it prints is dropped, what it allocates is
 * freed at its end, and it frees nothing else. */
typedef struct {
    const LaunchInfo *original;
    const Observer *observer;
    void *state;             /* in place of what its begin_launch() would give */
    const Observers *others; /* they hear each event first; may be null */
    const _Atomic bool *is_abandoned, *is_cancelled; /* either ends it */
    bool has_missed_memory; /* set if it tried to use some that has been freed */
} Rerun;

/* These may be called from Steering's callbacks, about steered blocks. */
typedef struct {
    void (*position_of)(const Block *block, uint32_t warp, WarpPosition *position);
    uint8_t *const *(*banks_of)(const Block *block, uint32_t warp);
    const uint64_t *(*frame_bases_of)(const Block *block, uint32_t warp); /* for each lane */
    /* Moves out to the caller's frame. False if there is none. */
    bool (*unwind)(const Block *block, uint32_t thread, StackFrame *frame);
    /* Makes a cluster resident before its turn. It is steered, and must then be passed over. */
    bool (*start_early)(Block *any, uint64_t cluster);

    /* The rest may be called at any time. */

    /* Generic. Zero if the kernel has no such variable. */
    uint64_t (*address_of)(const Kernel *kernel, const PtxSymbol *symbol, uint32_t rank,
                           uint64_t frame_base);
    /* False if the address leads nowhere. Shared and local memory need a block. */
    bool (*locate)(const LaunchInfo *launch, const Block *block, uint32_t thread, uint64_t address,
                   MemoryPlace *place);
    /* False if memory runs out. */
    bool (*rerun)(Rerun *rerun);
    /* Lends freed device memory, as zeros, until it is retired. False if it has been reused. */
    bool (*revive)(Allocation *allocation, uint64_t serial);
    void (*retire)(Allocation *revived);
} Controls;
