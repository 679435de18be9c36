/* All that is worked out about a kernel before any code is made. Nothing here uses LLVM.
 *
 * Compiled code keeps the interpreter's rule: the lanes with the lowest instruction run, and the
 * rest wait. So it visits the stretches in order, and skips those that no lane has come to. */
#pragma once

#include "jit/shapes.h"
#include "vm/tier/native.h"

typedef enum {
    /* A result's offsets follow from those of the sources. */
    DO_COPY,
    DO_ADD,
    DO_SUBTRACT,
    DO_NEGATE,
    DO_MULTIPLY, /* and add, if there is a third source */
    DO_RESIZE,   /* between 32 and 64 bits */
    DO_SHIFT_LEFT,
    DO_SHIFT_RIGHT,
    DO_AND,
    DO_OR,
    DO_XOR,
    DO_SPECIAL,
    DO_PARAMETER,
    /* Functions of whole values. */
    DO_INTEGER,
    DO_COMPARE,
    DO_SELECT,
    DO_DIVIDE,
    DO_FLOAT,
    DO_CONVERT,
    DO_HALF,
    DO_APPROXIMATE,
    /* The rest have effects, or need more than their own lane. */
    DO_LOAD,
    DO_STORE,
    DO_SHARED_ADD,
    DO_COPY_ASYNC,
    DO_COLLECTIVE,   /* of the whole warp */
    DO_GROUP_COPIES, /* which have happened already */
    DO_HANDLER,      /* the interpreter's */
    DO_GATHERED,     /* the same, if its members are all here */
    /* These end a stretch. */
    DO_BRANCH,
    DO_SWITCH,
    DO_EXIT,
    DO_BARRIER,
    DO_WAIT,  /* the warp is suspended, and its handler is run */
    DO_LEAVE, /* the rest of the block to the interpreter */
} Action;

/* The analyses test ranges of these. */
_Static_assert(DO_COPY == 0 && DO_XOR == DO_COPY + 10,
               "those whose offsets follow from their sources' come first");
ASSERT_CONSECUTIVE(DO_XOR, DO_SPECIAL, DO_PARAMETER, DO_INTEGER, DO_COMPARE, DO_SELECT);
ASSERT_CONSECUTIVE(DO_SELECT, DO_DIVIDE, DO_FLOAT, DO_CONVERT, DO_HALF, DO_APPROXIMATE);
ASSERT_CONSECUTIVE(DO_APPROXIMATE, DO_LOAD, DO_STORE, DO_SHARED_ADD, DO_COPY_ASYNC);
ASSERT_CONSECUTIVE(DO_BRANCH, DO_SWITCH, DO_EXIT, DO_BARRIER, DO_WAIT, DO_LEAVE);
_Static_assert(DO_GATHERED + 1 == DO_BRANCH, "those that end a stretch come last");

typedef struct {
    const Insn *insn;
    const PtxInsn *ptx;
    Action action;
    uint32_t stretch;
    struct Register *buffer; /* the parameter that an access is taken to be based on */
    /* Neighbouring accesses, as in an unrolled loop, share the bounds check of the first. */
    bool is_checked_earlier;
    uint32_t also_checks;       /* the bytes beyond its own */
    bool has_effect, tests_nan; /* see regions.c */
} Operation;

/* The host's. */
typedef struct {
    bool gathers, scatters; /* faster than lane by lane */
    bool converts_halves;
    bool directs_rounding;           /* in each instruction, as AVX-512 does */
    bool looks_up;                   /* a vector of entries in a small table */
    bool permutes_widely;            /* as AVX-512 does */
    bool masks_are_free;             /* a masked store costs no more than a plain one */
    unsigned narrowest_masked_store; /* in bytes */
} Abilities;

typedef uint64_t *RegisterSet;

/* Operations that are entered only at the first, and left only after the last. */
typedef struct {
    uint32_t first, end;
    uint32_t target;      /* of its branch */
    bool parks;           /* its branch may leave lanes waiting */
    uint32_t waited_from; /* lanes may wait here while this or a later stretch runs */
    uint32_t loop_end;    /* the last stretch that branches back here, plus one */
    uint32_t entry;       /* the progress at which a warp is taken over here, if one can be */
    RegisterSet live;     /* on entry */
    RegisterSet held;     /* by the lanes that may be waiting elsewhere */
} Stretch;

typedef struct Register {
    PtxClass class;
    Shape shape;
    uint32_t writes;
    const Operation *written_by;
    struct Register *buffer; /* the parameter that its latest value was based on */
    uint32_t widest_access;  /* in bytes, of those that are based on it */
    /* If its value depends only on the thread and the launch: how many operations give it. */
    uint32_t formula_size;
    bool crosses_stretches, crosses_barrier;
    bool is_in_memory; /* among the saved bytes */
    bool steers;       /* a branch may depend on it */
    bool may_be_unset; /* then a saved mask says which lanes are */
    bool any_nan;      /* any NaN in it stands for the card's one NaN */
    Ref ref;           /* its place among the interpreter's registers */
    uint32_t saved_at, unset_at;
} Register;

typedef struct {
    Arena *arena;
    const Program *program;
    Dim3 block;
    unsigned warps, rows;
    Observation observation;
    bool cautious, in_cluster, waits_on_memory, takes_over; /* see NativeRequest */
    bool takes_turns;
    Abilities abilities;
    bool lane_by_lane; /* one lane runs at a time, so every value is uniform */
    Shape thread_ids[3];
    Operation *operations;
    uint32_t operation_count;
    Register *registers;
    uint32_t register_count;
    VECTOR(Stretch) stretches;
    VECTOR(uint32_t) barriers; /* operations; or the waits, if warps take turns */
    VECTOR(uint32_t) waits;    /* the stretches where lanes may wait, in order */
    uint32_t *windows;         /* by operation, the first of its own; and then their count */
    bool *starts_region;       /* by operation, if it is observed */
} Plan;

/* plan.c. Fails through the arena, with the reason, for a kernel that cannot be compiled. */
void plan_kernel(Plan *plan);
/* Whether it is worked out again at each use, and so is never stored. */
bool is_recomputed(const Register *reg);

/* Whether the time to compile it matters more than the speed of its scattered accesses. */
bool is_long(const Plan *plan);

/* actions.c */
void choose_actions(Plan *plan);
/* Whether it looks for another thread's doing, and never blocks. */
bool only_polls(const PtxInsn *in);
bool is_f32_arithmetic(const Operation *op);
/* Whether its first result is its first source, perhaps from another lane. */
bool moves_value(const Operation *op);

/* buffers.c. For a kernel whose lanes run one at a time. */
void guess_buffers(Plan *plan);

/* regions.c */
void plan_regions(Plan *plan);
/* Whether it copies a register that may be unset, which is not yet a use of it. */
bool passes_unset_on(const Plan *plan, const Operation *op);

/* flow.c */
void find_stretches(Plan *plan);
/* The stretch that a switch goes to for this index. */
uint32_t arm_of(const Plan *plan, const Operation *op, unsigned index);
void find_live_registers(Plan *plan);
/* Puts in memory what warps keep while they wait. */
void find_kept_registers(Plan *plan);
/* Uses what is known so far of the guards' shapes. Returns whether anything changed. */
bool find_waits(Plan *plan);
bool may_wait_during(const Plan *plan, uint32_t waiting_at, uint32_t running);
RegisterSet live_before(const Plan *plan, uint32_t operation, RegisterSet set);
/* The same, but the operation may be the stretch's end. */
RegisterSet live_at(const Plan *plan, uint32_t stretch, uint32_t operation, RegisterSet set);
/* Turns those that are live after it into those that are live before it. */
void step_back(const PtxInsn *in, RegisterSet set);
void find_steering_registers(Plan *plan);
RegisterSet new_register_set(const Plan *plan);

static inline size_t set_words(const Plan *plan)
{
    return DIVIDE_UP(plan->register_count, 64);
}

static inline bool set_has(const uint64_t *set, uint32_t reg)
{
    return set[reg / 64] >> reg % 64 & 1;
}

/* The first register from this one that is in either set, or else their count. */
uint32_t next_member(const Plan *plan, const uint64_t *a, const uint64_t *b, uint32_t from);

#define FOR_MEMBERS(index, plan, a, b)                                                             \
    for (uint32_t index = next_member(plan, a, b, 0); (index) < (plan)->register_count;            \
         (index) = next_member(plan, a, b, (index) + 1))

/* infer.c */

enum { MAX_READS = 4 };

/* Applying the operation to the bases of sources in these shapes gives the bases of the result. */
typedef struct {
    Shape reads[MAX_READS], result;
} Inference;

Shape source_shape(const Plan *plan, const Operation *op, unsigned source);
/* One check of its bases can stand for all the lanes. */
Shape address_shape(const Plan *plan, const Operation *op, unsigned source);
uint64_t displacement_of(const Operation *op, unsigned source);
bool guard_varies(const Plan *plan, const Operation *op);
/* The result's width is zero if that of a source still is. */
void infer(const Plan *plan, const Operation *op, Inference *inference);
ASSERT_CONSECUTIVE(SPECIAL_LANEMASK_EQ, SPECIAL_LANEMASK_LE, SPECIAL_LANEMASK_LT,
                   SPECIAL_LANEMASK_GE, SPECIAL_LANEMASK_GT);

static inline bool is_lane_mask(PtxSpecial name)
{
    return name >= SPECIAL_LANEMASK_EQ && name <= SPECIAL_LANEMASK_GT;
}

/* Whether it extends 32-bit sources to 64 bits. */
bool widens(const Operation *op);
/* Whether an operand is the address of a variable, which differs from run to run. */
bool is_relocated(const PtxOperand *operand);
