/* Turning a plan into LLVM's IR. A value is a shape's bases: a scalar if there is one, or else a
 * vector. Floats are held as integers, predicates as single bits, and sets of lanes as words. */
#pragma once

#include "jit/plan.h"

#include <llvm-c/Core.h>

typedef LLVMValueRef Value;
typedef LLVMBasicBlockRef Label;

/* Where the compiled code leaves a warp's state. Each is an array with an element for each warp. */
typedef struct {
    uint32_t bytes;
    uint32_t progress;
    uint32_t alive;
    uint32_t left_at, left_in; /* an operation, and its stretch */
    uint32_t why, running;
    uint32_t waiting; /* such an array for each of the plan's waits */
    /* The rest are for the whole block. */
    uint32_t ayes, noes; /* the votes at the barrier that opened last */
    uint32_t completed;  /* the warp that the completion is to save */
    uint32_t live;       /* room for a set of registers */
} SavedLayout;

typedef struct {
    Value variable;
    Value recomputed; /* in this block */
    Label recomputed_in;
    bool needs_completing;
    Value data, room; /* if accesses are based on it: where it points, and the bytes from there */
} Home;

/* A register that a record holds. */
typedef struct {
    uint32_t index, width, at;
} RecordedBases;

/* One that is being written to a journal. */
typedef struct {
    Value start; /* null until it has an entry */
    uint32_t bytes;
    VECTOR(Entry) entries;
    VECTOR(RecordedBases) bases;
} Record;

/* What a register held at the start of the region. Either may be null. */
typedef struct {
    uint32_t index;
    Value bases, unset;
} Undoing;

typedef struct {
    uint32_t operation;
    Value lanes; /* that it lets through */
} Guard;

/* The one whose code is being made. */
typedef struct {
    bool is_open;
    uint32_t first, stretch;
    VECTOR(Undoing) undoings;
    Label way_out;
    Value why;
    Value doubted_lanes, doubted_flags;
    Record records[2]; /* of global loads and of shared ones */
    VECTOR(Guard) guards;
    Value lanes; /* that the current operation's guard lets through */
} Region;

typedef struct {
    Plan *plan;
    SavedLayout layout;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef pointer;

    Value function, frame, saved, parameters, shared, warp;
    Value warps_saved[9]; /* by the logarithm of an entry's size, the warp's entry at offset zero */
    Value lane;           /* the one that is running; zero if they run together */
    Label prologue;
    Value running, alive, fuel; /* variables */
    Value *waiting;             /* a variable for each stretch where lanes may wait */
    Home *homes;
    Value buffers[2];
    RegisterSet scratch_set;

    const Operation *op;
    Value active;

    Region region;
    Value handled; /* a variable: what became of the operation that ended the last region */
    VECTOR(RecordForm) forms;
    uint32_t largest_record;
} Emitter;

/* build.c: shorter ways to say things to LLVM. */

LLVMTypeRef integers(const Emitter *e, unsigned bits, unsigned width);
LLVMTypeRef reals(const Emitter *e, unsigned bits, unsigned width);
unsigned width_of(Value value);
unsigned bits_of(Value value);
Value word(const Emitter *e, uint32_t value);
Value doubleword(const Emitter *e, uint64_t value);
/* The number in every element of a value of the same type. */
Value like(Value model, uint64_t number);
Value real_like(Value model, double number);
Value constants(const Emitter *e, unsigned bits, const int64_t *numbers, unsigned count);

Value apply(const Emitter *e, LLVMOpcode opcode, Value a, Value b);
Value apply_number(const Emitter *e, LLVMOpcode opcode, Value a, uint64_t b);
Value compare(const Emitter *e, LLVMIntPredicate test, Value a, Value b);
Value compare_number(const Emitter *e, LLVMIntPredicate test, Value a, uint64_t b);
Value choose(const Emitter *e, Value condition, Value yes, Value no);
Value invert(const Emitter *e, Value value);
Value resize(const Emitter *e, Value value, unsigned bits, bool is_signed);
Value as_reals(const Emitter *e, Value value);
Value as_integers(const Emitter *e, Value value);
/* Repeats each element until there are `width`. */
Value spread(const Emitter *e, Value value, unsigned width);
Value element(const Emitter *e, Value value, Value index);
Value rearrange(const Emitter *e, Value a, Value b, const int64_t *indices, unsigned count);
Value subvector(const Emitter *e, Value value, unsigned first, unsigned count);
/* The parts are of one width, and `count` is a power of two. */
Value concatenate(const Emitter *e, const Value *parts, unsigned count);
Value mask_from_flags(const Emitter *e, Value flags);
Value flags_from_mask(const Emitter *e, Value mask);
Value all_hold(const Emitter *e, Value flags);
Value lowest_lane(const Emitter *e, Value mask);
Value highest_lane(const Emitter *e, Value mask);

/* The first arguments give the types of an overloaded intrinsic. */
Value call_intrinsic(const Emitter *e, const char *name, LLVMTypeRef *types, unsigned type_count,
                     Value *arguments, unsigned count);
#define INTRINSIC(e, name, first, ...)                                                             \
    call_intrinsic(e, name, (LLVMTypeRef[]){LLVMTypeOf(first)}, 1,                                 \
                   (Value[]){first, ##__VA_ARGS__}, COUNT_OF(((Value[]){first, ##__VA_ARGS__})))

Value offset_by(const Emitter *e, Value pointer, Value bytes);
Value field(const Emitter *e, Value pointer, size_t offset);
Value load(const Emitter *e, LLVMTypeRef type, Value pointer);
/* For what does not change while a block runs. */
Value load_fixed(const Emitter *e, LLVMTypeRef type, Value pointer);
void store(const Emitter *e, Value pointer, Value value);
Value new_variable(const Emitter *e, LLVMTypeRef type);
Value get(const Emitter *e, Value variable);

/* A function that the frame points to. The result's type is null if it has none. */
Value call_service(const Emitter *e, size_t offset, LLVMTypeRef result, Value *arguments,
                   unsigned count);
#define CALL_SERVICE(e, name, result, ...)                                                         \
    call_service(e, offsetof(NativeFrame, name), result, (Value[]){__VA_ARGS__},                   \
                 COUNT_OF(((Value[]){__VA_ARGS__})))

Label new_label(const Emitter *e);
void go_to(const Emitter *e, Label label);
void place(const Emitter *e, Label label);
void branch(const Emitter *e, Value condition, Label yes, Label no);
/* Goes on if the condition holds, as it nearly always does. */
void expect(const Emitter *e, Value condition, Label otherwise);

/* registers.c */

uint32_t reserve_saved(Emitter *e, uint32_t bytes);
void begin_warp(Emitter *e, Value warp);
Value saved_for_warp(const Emitter *e, uint32_t offset, uint32_t bytes);
Value saved_word(const Emitter *e, uint32_t offset);
uint32_t saved_size(const Register *reg);
void save_register(Emitter *e, uint32_t index);
/* Tells LLVM that no lane needs what it holds. */
void load_register(Emitter *e, uint32_t index);
void forget_register(Emitter *e, uint32_t index);

Value reshape(const Emitter *e, Value bases, const Shape *from, const Shape *to);
Value read_register(Emitter *e, uint32_t index);
/* All of its lanes, in its own shape. */
void set_register(Emitter *e, uint32_t index, Value bases);
/* What the block's rank in its cluster adds to a shared address. */
Value rank_shift(const Emitter *e);
Value read_source(Emitter *e, const Operation *op, unsigned source, const Shape *shape);
/* A source of the current operation, with a value for each lane. */
Value read_lanes(Emitter *e, unsigned source);
void write_result(Emitter *e, unsigned result, Value bases, const Shape *shape);
Value with_the_cards_nan(const Emitter *e, Value floats);

/* arithmetic.c, floats.c, halves.c and approximate.c */

typedef struct {
    Value results[4];
    Value keeps_shape;   /* if not null, whether no lane's offset wrapped as it was widened */
    Value needs_handler; /* if not null, flags for the values that the results are wrong for */
} Outcome;

Outcome evaluate(Emitter *e, const Operation *op, const Inference *inference);
Outcome evaluate_float(const Emitter *e, const PtxInsn *in, const Value *sources);
Outcome evaluate_half(const Emitter *e, const PtxInsn *in, const Value *sources);
Outcome evaluate_half_conversion(const Emitter *e, const PtxInsn *in, const Value *sources);
Outcome evaluate_approximation(const Emitter *e, const PtxInsn *in, const Value *sources);
Outcome evaluate_conversion(const Emitter *e, const PtxInsn *in, Value source);
Value test_reals(const Emitter *e, LLVMRealPredicate predicate, Value a, Value b);
Value real_function(const Emitter *e, PtxOp op, Value a, Value b, Value c);
/* What rounding has taken from the sum, exactly. */
Value lost_in_sum(const Emitter *e, Value a, Value b, Value sum);
Value compare_floats(const Emitter *e, const PtxInsn *in, Value a, Value b);

/* handlers.c */

/* Has the interpreter run the current operation. Its results have this many bases. */
void call_handler(Emitter *e, unsigned width, uint64_t spans);
/* The two halves of that: into the interpreter's registers, and out of them. */
void pass_sources(Emitter *e);
void take_results(Emitter *e, unsigned width);
/* Leaves unless all the lanes that a collective needs are here. */
void require_members(Emitter *e);

/* bounds.c, memory.c and collectives.c */

/* Looks up the buffers that the plan has guessed, once for the block. */
void find_buffers(Emitter *e);
void emit_access(Emitter *e, const Inference *inference);
void emit_copy(Emitter *e);
/* Writes down a load that the open region has. */
void observe_load(Emitter *e, Value lanes);
void emit_collective(Emitter *e, const Inference *inference);

/* leave.c */

Value waiting_place(const Emitter *e, size_t wait);
void save_state(Emitter *e, uint32_t operation, uint32_t stretch, Value why);
/* Unless the condition holds, leaves the block to the interpreter, before this operation or its
 * region. */
void leave_unless(Emitter *e, Value condition, const Operation *op, Bailout why);
/* Adds the function that saves what `run` recomputes, since the interpreter cannot. */
void emit_completion(Emitter *e);

/* observing.c */

void open_region(Emitter *e, uint32_t first, uint32_t stretch);
void abandon_unless(Emitter *e, Value condition, Bailout why);
/* Before and after the code of each operation. */
void observe_sources(Emitter *e);
void observe_results(Emitter *e);
/* What it has done then stands. */
void close_region(Emitter *e);

/* records.c */

/* The register has changed. */
void forget_base(Record *record, uint32_t index);
void commit_records(Emitter *e, const Record records[2]);
void record_sync(const Emitter *e, SyncKind kind, Value lanes, uint32_t id);
void record_copy_group(const Emitter *e);

/* operations.c */

/* Any operation but a branch, an exit or a barrier. */
void emit_operation(Emitter *e);
/* Whether none of the active lanes has its flag set. */
Value none_active(const Emitter *e, Value flags);
/* Whether the current operation's guard holds, as a flag or as flags. */
Value read_guard(Emitter *e);
/* Whether lanes that are alive may be missing from the current operation. */
bool some_may_wait(const Emitter *e);

/* control.c */

#define RUN_NAME "run"
#define COMPLETION_NAME "complete"

void begin_function(Emitter *e, const char *name);
void emit_kernel(Emitter *e);
