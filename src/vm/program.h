/* A kernel and all that it may call, decoded into one array of instructions. */
#pragma once

#include "vm/vm.h"

typedef struct Warp Warp;
typedef struct Insn Insn;

/* STEP_MOVED: the handler has set where the running lanes go next, or has parked them all. */
typedef enum { STEP_NEXT, STEP_MOVED } Step;

/* `active` is never empty. */
typedef Step Handler(Warp *w, const Insn *in, Mask active);

enum { INSN_RESULTS = 2, INSN_SOURCES = 4 };

struct Insn {
    Handler *run;
    Ref guard;
    Mask flip;                                /* all ones for a negated guard */
    Ref dst[INSN_RESULTS], src[INSN_SOURCES]; /* the site lists any more */
    uint32_t mode;                            /* the handler's own */
    uint32_t bytes;                           /* that each lane accesses */
    uint64_t displacement;                    /* of the first address */
    const Site *site;
    Handler *inner; /* when `run` only prepares for it */
    union {
        const Insn *target;
        const void *extra; /* the handler's own, in the program's arena */
    };
};

/* The fixed registers: where unwanted results go, and the thread's frame. */
enum { REF_SINK = 0, REF_FRAME = 256, FIRST_FREE_REF = 512 };

typedef struct {
    const PtxFunction *function;
    const Insn *entry;
    uint32_t first_slot[CLASS_COUNT], end_slot[CLASS_COUNT];
    const Insn **blocks; /* by the index of the function's block */
} Routine;

/* A constant that is an address in the block's own shared memory, and so depends on its rank. */
typedef struct {
    Ref ref;
    PtxClass class;
} SharedConstant;

/* Callees come before their callers, so lanes inside a call run before those that skipped it. */
typedef struct {
    Kernel kernel;
    Module *module;
    Arena arena;
    Insn *code;
    const Insn *entry;
    VECTOR(Routine *) routines;
    uint8_t *constants;
    uint32_t constant_bytes;
    VECTOR(SharedConstant) shared_constants;
    VECTOR(SharedObject) shared; /* by the number in a shared address; dynamic memory is first */
    uint32_t dynamic_shared_offset;
    struct Variant *_Atomic variants; /* see tier.c */
} Program;

/* The module is locked, and the kernel is prepared. */
Program *program_decode(Module *module, const Card *card, const PtxFunction *kernel, Error *error);
void program_free(Program *program);
/* Frees its compiled code, once the compiler has stopped reading it. */
void tier_forget(Program *program);

/* The address of a global or constant variable, or of a function. The module is locked. */
bool module_resolve(void *module, const PtxSymbol *symbol, uint64_t *address, Error *error);
/* The same, but it locks the module, and gives zero if it fails. */
uint64_t module_address(Module *module, const PtxSymbol *symbol);
