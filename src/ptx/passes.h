/* The passes between a parsed body and one that is ready to decode. prepare.c lists their order. */
#pragma once

#include "ptx/ptx.h"

typedef struct {
    PtxModule *module;
    Arena *arena;
    PtxFunction *function;
    PtxCode output; /* the rewritten code, while a pass is making it */
} Pass;

/* edit.c */

PtxOperand new_register(Pass *pass, PtxType type);
PtxOperand register_operand(const Pass *pass, uint32_t index);
PtxOperand immediate(PtxType type, uint64_t value);
PtxOperand frame_address(PtxSymbol *symbol);
PtxSymbol *new_local(Pass *pass, const char *name, uint32_t offset, uint64_t size);

/* An instruction with the source line and the guard of `like`. */
PtxInsn derived_insn(Pass *pass, const PtxInsn *like, PtxOp op, PtxType type, unsigned dst_count,
                     unsigned src_count);
void append_operand(Pass *pass, PtxOperand **operands, uint32_t *count, PtxOperand last);
/* These append such an instruction to the output, and return it. */
PtxInsn *emit_unary(Pass *pass, const PtxInsn *like, PtxOp op, PtxOperand to, PtxOperand from);
PtxInsn *emit_frame_load(Pass *pass, const PtxInsn *like, PtxOperand to, PtxSymbol *from);
PtxInsn *emit_frame_store(Pass *pass, const PtxInsn *like, PtxSymbol *to, PtxOperand from);
PtxInsn *emit(Pass *pass, PtxInsn in);
/* Gives each source a position of its own, so that none looks like part of a vector. */
PtxInsn *number_sources(PtxInsn *in);
/* Makes the output the function's code. */
void finish_rewrite(Pass *pass);
void refuse_insn(Pass *pass, PtxInsn *in, const char *why);

/* compounds.c */

void expand_compounds(Pass *pass);

/* calls.c */

void lower_driver_calls(Pass *pass);
void list_callees(Pass *pass);
void save_across_recursion(Pass *pass);

/* device_runtime.c */

/* Emits what stands for a call of this function, unless it returns false. */
bool lower_runtime_call(Pass *pass, const PtxInsn *call, const char *name);

/* descriptors.c */

void mask_descriptor_addresses(Pass *pass);

/* triton.c */

void adapt_to_triton(Pass *pass);

/* frames.c */

void lower_allocas(Pass *pass);
void place_locals(Pass *pass);
void split_depot(Pass *pass);
void place_arguments(Pass *pass);

/* legalize.c */

void legalize(Pass *pass);

/* flow.c */

void order_blocks(Pass *pass);
/* Finds the blocks again, after instructions have been added or removed. */
void index_blocks(Pass *pass);

/* fuse.c */

void fuse_multiply_add(Pass *pass);

/* lifetimes.c */

/* The span of instructions outside which a register holds nothing of use. */
typedef struct {
    uint32_t first, last;
    bool used, read_unset;
} Lifetime;

Lifetime *find_lifetimes(Pass *pass);
void zero_unset_registers(Pass *pass);

/* slots.c */

void assign_slots(Pass *pass);
