/* Choosing an instruction's handler. Each family in ops.def has a selector. */
#pragma once

#include "ptx/type_sets.h"
#include "vm/program.h"

typedef struct {
    const PtxInsn *ptx;
    PtxType type;      /* its first */
    PtxModifiers left; /* any that the selector does not take get the instruction refused */
    Insn *insn;        /* its operands are filled in already */
    const uint64_t *displacements; /* for each source that is an address */
    Program *program;
    const Routine *routine;
    bool watches_values;
    const Card *card;
} Decoding;

/* Returns null if it does not support this form. */
typedef Handler *Selector(Decoding *d);

static inline bool take(Decoding *d, PtxModifier modifier)
{
    bool present = modifiers_have(&d->left, modifier);

    modifiers_remove(&d->left, modifier);
    return present;
}

typedef struct {
    PtxOp op;
    TypeSet types;
    Handler *run;
    PtxModifier needs[2];
} Rule;

/* The first rule that fits wins, and takes its modifiers. Rules are for operands that are not
 * vectors. */
Handler *apply_rules(Decoding *d, const Rule *rules, size_t count);
bool has_vector_operand(const PtxInsn *in);

/* Takes the memory order and scope. */
void take_ordering(Decoding *d);
PtxSpace take_space(Decoding *d);

const Routine *routine_of(const Program *program, const PtxFunction *function);

/* The handler of an instruction that no selector took. */
Handler run_unsupported;

/* The families that gain nothing from vectors, and so are compiled once. */
Selector select_bulk, select_cluster, select_mbarrier, select_proxy, select_tensor, select_video,
    select_wide_atomic;

/* The instructions, compiled for each width of vector. */
Selector select_instruction_baseline, select_instruction_avx2, select_instruction_avx512;
