/* What the virtual GPU and its compiler, the plug-in in src/jit, know of each other. */
#pragma once

#include "vm/tier/records.h"
#include "vm/warp.h"

/* Whom the code serves besides the program. */
typedef enum { OBSERVATION_NONE, OBSERVATION_CHECKS, OBSERVATION_COUNTS } Observation;

/* A TaintView, as compiled code uses it. */
typedef struct {
    intptr_t distance; /* from the bytes to their shadow; zero if they have none */
    uint64_t clean;    /* in each byte */
} Shadow;

static inline Shadow shadow_in(TaintView view, const uint8_t *data)
{
    return (Shadow){view.bytes ? (intptr_t)view.bytes - (intptr_t)data : 0,
                    view.clean * UINT64_C(0x0101010101010101)};
}

/* The object that an instruction last accessed. An address is good if it lies a whole number of
 * the instruction's elements beyond `start`, and that number is below `limit`. */
typedef struct {
    uint64_t start, limit;
    uint8_t *data;
    uintptr_t origin; /* `data` less `start` */
    Shadow shadow;    /* but in shared memory */
} Window;

/* What became of an instruction that compiled code gave to its handler. */
typedef enum {
    HANDLED_NOT, /* it had no effect, and the interpreter must run it */
    HANDLED,
    HANDLED_FOR_TRACE, /* the interpreter must run what follows */
} Handled;

enum { MOST_LANE_BYTES_INLINE = 16 };

typedef enum {
    BAILOUT_AT_INSTRUCTION, /* one that it has no code for, or that must wait for other lanes */
    BAILOUT_TO_TRACE,
    BAILOUT_TO_YIELD,
    /* Cautious code would have gone on after these. */
    BAILOUT_AT_WRAP, /* neighbouring lanes' indices wrapped round */
    BAILOUT_OUTSIDE_BUFFER,
    BAILOUT_COUNT,
} Bailout;
ASSERT_CONSECUTIVE(BAILOUT_TO_YIELD, BAILOUT_AT_WRAP, BAILOUT_OUTSIDE_BUFFER, BAILOUT_COUNT);

/* Where a warp that takes turns has stopped. */
typedef struct {
    const Insn *at; /* null before its first turn */
    Mask lanes;
    unsigned yields; /* in a row */
} Suspension;

/* What compiled code is given. It serves one block at a time, for one launch. A service that
 * reads the saved bytes is passed them, or LLVM would put off its stores. */
typedef struct NativeFrame NativeFrame;
struct NativeFrame {
    /* Runs an instruction's handler on `registers`. It also aims the instruction's windows: each
     * word of `spans` that is not zero says how many bytes must be accessible. A collective that
     * would have to wait is not handled. The second runs it on trial, and tells no observer. */
    Handled (*step)(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask active, Mask alive,
                    uint64_t spans);
    Handled (*try_step)(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask active,
                        Mask alive, uint64_t spans);
    /* A quicker try_step(), for an instruction that only computes. */
    Handled (*compute)(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask active);
    /* Asked after every NATIVE_FUEL backward jumps, with the warp's state saved: should the
     * interpreter take over? */
    bool (*must_leave)(NativeFrame *frame, const uint8_t *saved, uint32_t warp);
    /* Where a pointer's bytes are, and how many may be read and written from there on. */
    uint8_t *(*find_buffer)(NativeFrame *frame, uint64_t pointer, uint64_t *room);
    uint8_t *registers;
    const Program *program;
    Dim3 position, grid;
    uint32_t stack_bytes;

    /* These serve code whose warps take turns. */
    uint32_t warp, fuel, rank_shift;
    uint32_t suspended_at;
    Mask suspended_lanes;
    void (*end_lanes)(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask lanes);

    /* These serve observed code. */
    Journal journals[JOURNAL_COUNT];
    void (*make_room)(NativeFrame *frame);
    /* Carries out the global store that the next two describe. The record's head has no form. */
    void (*store)(NativeFrame *frame, uint32_t form);
    _Alignas(64) uint8_t stored[WARP_SIZE * MOST_LANE_BYTES_INLINE];
    uint8_t store_record[sizeof(RecordHead) + WARP_SIZE * sizeof(uint64_t)];
    void (*open_barrier)(NativeFrame *frame, const uint8_t *saved);
    Shadow shared_shadow;
    Steps *steps;           /* for each of the kernel's own instructions */
    WarpTime *region_times; /* likewise; that of a region is at its first */
    WarpTime *warp_times;   /* the observer's, for each warp */
    void (*tell_odd_value)(Warp *w, OddValue value);
    struct Observed *observed;

    const struct Native *native;
    Block *block;
    void (*note_bailout)(NativeFrame *frame, Bailout why, const Insn *at);
    struct Variant *variant;
    Bailout why; /* after a hand-over */
    const Insn *left_at;
    Suspension suspensions[MAX_BLOCK_WARPS];
    uint8_t *saved; /* what warps keep across barriers, and leave for the interpreter */
    uint32_t polls, yields;
    uint64_t refuels, fingerprint; /* see must_leave() */
    unsigned traced;               /* by the observers that the last handler told */
    bool any_stopped;
    Mask stopped[MAX_BLOCK_WARPS]; /* lanes that a fault has ended */
    Window windows[];              /* one for each address that has code of its own */
};

enum { NATIVE_FUEL = 1024, NATIVE_ENDED = -1, NATIVE_SUSPENDED = -2 };

/* A warp's progress is zero, then one more than the number of its last barrier, and then this. */
#define WARP_ENDED UINT32_MAX

/* A kernel, compiled for one size of block. */
typedef struct Native {
    /* Runs a block; or if warps take turns, the frame's one. Returns NATIVE_ENDED,
     * NATIVE_SUSPENDED, or the warp that needed the interpreter. */
    int32_t (*run)(NativeFrame *frame, uint8_t *saved, const uint8_t *parameters, uint8_t *shared);
    /* Puts a block that has just been started in the state where `run` left it. */
    void (*hand_over)(const struct Native *native, NativeFrame *frame, uint32_t warp);
    /* The same for one that takes turns. If it is suspended, those lanes have their groups. */
    void (*hand_over_warp)(const struct Native *native, NativeFrame *frame, Warp *w,
                           bool is_suspended);
    /* Saves the state of an interpreted warp, if it is at the head of a loop and `run` can go on
     * from there. */
    bool (*take_over)(const struct Native *native, NativeFrame *frame, Warp *w);
    /* A digest of the saved registers that decide where the warp goes next. */
    uint64_t (*fingerprint)(const struct Native *native, NativeFrame *frame, uint32_t warp);
    void (*release)(struct Native *native);
    size_t saved_bytes;
    uint32_t progress_at, alive_at; /* among the saved bytes, a word for each warp */
    const uint32_t *barriers;       /* their operations */
    Observation observation;
    const RecordForm *forms;
    uint32_t form_count, largest_record;
    const uint32_t *windows;   /* by operation, the first of its own; and then their count */
    const bool *starts_region; /* by operation */
    bool takes_turns;
    bool was_cached;
    uint64_t improving_ns; /* what better code would cost; zero if there can be none */
    struct Native *replaced;
} Native;

typedef struct {
    const Program *program;
    Dim3 block;
    Observation observation;
    bool in_cluster;      /* of several blocks */
    bool waits_on_memory; /* so its warps take turns at every poll */
    bool cautious;
    bool takes_over; /* warps that the interpreter has begun */
    bool only_if_cached;
    uint64_t affordable_ns; /* if good code would take longer to make, it is made quickly */
    const _Atomic bool *is_unwanted; /* null if the caller waits for it */
} NativeRequest;

static inline bool is_unwanted(const NativeRequest *request)
{
    return request->is_unwanted && *request->is_unwanted;
}

/* The plug-in's one symbol; one thread at a time may call it. It gives null, and either a reason
 * or, for code that is missing from the cache or no longer wanted, an empty message. */
typedef Native *NativeCompiler(const NativeRequest *request, Error *error);
#define NATIVE_COMPILER "heddle_compile"

static inline size_t own_instructions(const Program *program)
{
    return program->code + program->kernel.site_count - program->entry;
}

static inline size_t window_bytes(const Native *native, const Program *program)
{
    return native->windows[own_instructions(program)] * sizeof(Window);
}

static inline void shut_windows(NativeFrame *frame)
{
    memset(frame->windows, 0, window_bytes(frame->native, frame->program));
}

/* native.c */

typedef void BailoutNote(NativeFrame *frame, Bailout why, const Insn *at);

/* Runs a block, or a cluster, that has not been started. Returns false if the scheduler must finish
 * it. */
bool native_run(const Native *native, Block *first, uint64_t index, struct Variant *variant,
                BailoutNote *note);
/* Returns whether compiled code will run the rest of an interpreted warp. */
bool native_take_over(const Native *native, Warp *w, struct Variant *variant, BailoutNote *note);

/* turns.c */

/* For a block that has been started. */
void begin_turns(NativeFrame *frame, Mask warps);
void end_lanes(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask lanes);
