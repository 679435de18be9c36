/* A guess at the machine code that ptxas would make of a kernel, from its PTX alone: what each
 * instruction becomes, what it waits for, and in which order they issue. */
#pragma once

#include "events/kernel.h"
#include "profile/ptxas/merges.h"

typedef enum {
#define OPERATION(name, ...) OPERATION_##name,
#include "profile/ptxas/operations.def"
#undef OPERATION
} Operation;

typedef enum {
    WAITS_FOR_MEMORY,
    WAITS_FOR_SHARED,
    WAITS_FOR_ARITHMETIC,
    WAITS_FOR_BRANCH,
    WAITS_FOR_BARRIER,
    WAIT_KINDS
} Wait;

typedef enum { PIPE_LOGIC, PIPE_MULTIPLY, PIPE_FLOAT, PIPE_DOUBLE, PIPE_SPECIAL, PIPE_COUNT } Pipe;

typedef struct {
    double slots, pipes[PIPE_COUNT], latency;
    Wait wait;
    enum { FLOW_STRAIGHT, FLOW_BRANCHES } flow;
} OperationInfo;

extern const OperationInfo operations[];

#define NO_SITE UINT32_MAX

typedef enum {
    LOOP_WORKS,
    LOOP_POLLS,       /* until another warp or a copy has done something */
    LOOP_LOCKS,       /* until it has a lock */
    LOOP_RETRIES,     /* a compare-and-swap, until no other comes between */
    LOOP_TAKES_TASKS, /* from a counter that all share */
} LoopRole;

/* Its sites are consecutive, and only the last jumps back. */
typedef struct Loop {
    uint32_t head, latch;
    const struct Loop *outer;
    bool has_inner;
    LoopRole role;
    uint32_t unrolling;     /* how many of its turns ptxas makes into one */
    uint32_t carried_words; /* in registers, from one turn to the next */
    uint32_t loaded_words;  /* in a turn, if those of several turns can be in flight; else zero */
} Loop;

typedef struct {
    Operation operation;
    uint32_t target;     /* of a branch */
    uint32_t issuer;     /* it is issued whenever this site is: itself, unless it is predicated */
    uint32_t uses;       /* of its results */
    const Loop *loop;    /* the innermost around it, or null */
    uint32_t *producers; /* of its sources. A later site is meant in the loop's turn before */
    uint32_t producer_count;
    bool is_joined;      /* a branch leads to it */
    bool has_fused;      /* it does the work of an earlier site too */
    bool is_carried;     /* its results are, to its loop's next turn */
    bool steps_loop;     /* it is needed once, however many turns are made into one */
    bool varies;         /* its results may differ between lanes */
    bool address_varies; /* likewise */
    bool is_loaded;      /* its results depend on what was read from memory */
    bool address_is_loaded;
} MachineSite;

typedef struct {
    const Kernel *kernel;
    MachineSite *sites;
    uint32_t *order; /* of issue. A site stays between the same two branches */
} MachineCode;

static inline const PtxInsn *insn_at(const MachineCode *code, uint32_t site)
{
    return code->kernel->sites[site].origin;
}

static inline const OperationInfo *operation_at(const MachineCode *code, uint32_t site)
{
    return &operations[code->sites[site].operation];
}

/* Its turns are only a way to wait. */
static inline bool is_spinning(const Loop *loop)
{
    return loop && (loop->role == LOOP_POLLS || loop->role == LOOP_LOCKS);
}

/* An atomic that is tried until it succeeds. */
static inline bool is_contested(const MachineCode *code, uint32_t site)
{
    const Loop *loop = code->sites[site].loop;
    const PtxInsn *in = insn_at(code, site);

    return loop && (loop->role == LOOP_LOCKS || loop->role == LOOP_RETRIES) && in->op == OP_atom &&
           code->sites[site].uses;
}

MachineCode machine_code_of(Arena *arena, const Kernel *kernel, const Merge *merges);
/* Copies all that it has into one block of memory, which must have room for so many bytes. */
MachineCode machine_code_copy(const MachineCode *code, void *room);
size_t machine_code_bytes(const MachineCode *code);

/* These make it, in this order. */

/* dataflow.c. Finds the branches' targets, the loops, and where each value comes from. */
void trace_dataflow(Arena *arena, MachineCode *code);
/* idioms.c */
void find_loop_roles(MachineCode *code);
/* selection.c */
void select_operations(MachineCode *code, const Merge *merges);
/* predication.c. Short branches become predicates. */
void predicate_branches(MachineCode *code);
/* ordering.c */
void order_issue(Arena *arena, MachineCode *code);

/* selection.c. The multiply-adds of one warp's product, as if its factors had 16 bits. */
double product_size(const PtxInsn *in);
/* The 32-bit registers that a lane gets from it. */
unsigned result_words(const PtxInsn *in);
/* Whether it may fetch from beyond the multiprocessor, as far as the code tells. */
bool may_load_global(const PtxInsn *in);

static inline bool ends_loop(const MachineCode *code, uint32_t site)
{
    return code->sites[site].loop && code->sites[site].loop->latch == site;
}
