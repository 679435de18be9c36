/* What the virtual GPU and its compiler, the plug-in in src/jit, know of each other. */
#pragma once

#include "vm/warp.h"

/* The object that an instruction last accessed. An address is good if it lies a whole number of
 * the instruction's elements beyond `start`, and that number is below `limit`. */
typedef struct {
    uint64_t start, limit;
    uint8_t *data;
    uintptr_t origin; /* `data` less `start` */
} Window;

/* What compiled code is given. It serves one block at a time, for one launch. */
typedef struct NativeFrame NativeFrame;
struct NativeFrame {
    /* Runs an instruction's handler on `registers`. If `span` is not zero, it also aims the
     * instruction's window so that this many bytes can be accessed. Returns false, having done
     * nothing, for a collective that would have to wait. */
    bool (*step)(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask active, Mask alive,
                 uint32_t span);
    /* Asked after every NATIVE_FUEL backward jumps: should the interpreter take over? */
    bool (*must_leave)(NativeFrame *frame);
    /* Where a pointer's bytes are, and how many may be read and written from there on. */
    uint8_t *(*find_buffer)(NativeFrame *frame, uint64_t pointer, uint64_t *room);
    uint8_t *registers;
    const Program *program;
    Dim3 position, grid;

    const struct Native *native;
    Block *block;
    uint8_t *saved; /* what warps keep across barriers, and leave for the interpreter */
    uint32_t polls, yields;
    bool any_stopped;
    Mask stopped[MAX_BLOCK_WARPS]; /* lanes that a fault has ended */
    Window windows[];              /* one for each of the kernel's own instructions */
};

enum { NATIVE_FUEL = 1024, NATIVE_ENDED = -1 };

typedef enum {
    BAILOUT_AT_INSTRUCTION, /* one that it has no code for, or that must wait for other lanes */
    BAILOUT_TO_YIELD,
    /* Cautious code would have gone on after these. */
    BAILOUT_AT_WRAP, /* neighbouring lanes' indices wrapped round */
    BAILOUT_OUTSIDE_BUFFER,
    BAILOUT_COUNT,
} Bailout;
ASSERT_CONSECUTIVE(BAILOUT_TO_YIELD, BAILOUT_AT_WRAP, BAILOUT_OUTSIDE_BUFFER, BAILOUT_COUNT);

/* A kernel, compiled for one size of block. */
typedef struct Native {
    /* Runs a block. Returns NATIVE_ENDED, or the warp that needed the interpreter. */
    int32_t (*run)(NativeFrame *frame, uint8_t *saved, const uint8_t *parameters, uint8_t *shared);
    /* Puts a block that has just been started in the state where `run` left it. */
    Bailout (*hand_over)(const struct Native *native, NativeFrame *frame, uint32_t warp,
                         const Insn **at);
    void (*release)(struct Native *native);
    size_t saved_bytes;
    bool was_cached;
} Native;

typedef struct {
    const Program *program;
    Dim3 block;
    bool cautious;
    bool only_if_cached;
} NativeRequest;

/* The plug-in's one symbol; one thread at a time may call it. It gives null, and either a reason
 * or, for code that is only missing from the cache, an empty message. */
typedef Native *NativeCompiler(const NativeRequest *request, Error *error);
#define NATIVE_COMPILER "heddle_compile"

/* native.c */

/* Runs a block that has not been started. Returns false if the interpreter must finish it. */
bool native_run(const Native *native, Block *block, uint64_t index, Bailout *why, const Insn **at);
