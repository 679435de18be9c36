/* Making operands and instructions, for the passes. */
#include "ptx/passes.h"

PtxOperand new_register(Pass *pass, PtxType type)
{
    PUSH(pass->arena, pass->function->registers, type);
    return register_operand(pass, (uint32_t)pass->function->registers.count - 1);
}

PtxOperand register_operand(const Pass *pass, uint32_t index)
{
    return (PtxOperand){
        .kind = OPERAND_REGISTER, .type = pass->function->registers.items[index], .index = index};
}

PtxOperand immediate(PtxType type, uint64_t value)
{
    return (PtxOperand){.kind = OPERAND_IMMEDIATE, .type = type, .value = value};
}

PtxOperand frame_address(PtxSymbol *symbol)
{
    return (PtxOperand){
        .kind = OPERAND_FRAME, .type = TYPE_U64, .is_address = true, .symbol = symbol};
}

PtxSymbol *new_local(Pass *pass, const char *name, uint32_t offset, uint64_t size)
{
    PtxSymbol local = {
        .name = name, .space = SPACE_LOCAL, .size = size, .offset = offset, .defined = true};

    return arena_copy(pass->arena, &local, sizeof local);
}

PtxInsn derived_insn(Pass *pass, const PtxInsn *like, PtxOp op, PtxType type, unsigned dst_count,
                     unsigned src_count)
{
    return (PtxInsn){.op = op,
                     .types = {type},
                     .guard = like->guard,
                     .dst = NEW_ARRAY(pass->arena, PtxOperand, dst_count),
                     .src = NEW_ARRAY(pass->arena, PtxOperand, src_count),
                     .dst_count = dst_count,
                     .src_count = src_count,
                     .implicit = true,
                     .merged = like->merged,
                     .line = like->line,
                     .spelling = like->spelling,
                     .location = like->location,
                     .inlined_call = like->inlined_call};
}

void append_operand(Pass *pass, PtxOperand **operands, uint32_t *count, PtxOperand last)
{
    PtxOperand *longer = NEW_ARRAY(pass->arena, PtxOperand, *count + 1);

    memcpy(longer, *operands, *count * sizeof last);
    longer[(*count)++] = last;
    *operands = longer;
}

PtxInsn *emit(Pass *pass, PtxInsn in)
{
    PUSH(pass->arena, pass->output, in);
    return &pass->output.items[pass->output.count - 1];
}

PtxInsn *number_sources(PtxInsn *in)
{
    for (unsigned i = 0; i < in->src_count; i++)
        in->src[i].position = in->dst_count + i;
    return in;
}

PtxInsn *emit_unary(Pass *pass, const PtxInsn *like, PtxOp op, PtxOperand to, PtxOperand from)
{
    PtxInsn in = derived_insn(pass, like, op, to.type, 1, 1);

    in.dst[0] = to;
    in.src[0] = from;
    if (op == OP_cvt)
        in.types[1] = from.type;
    return emit(pass, in);
}

PtxInsn *emit_frame_load(Pass *pass, const PtxInsn *like, PtxOperand to, PtxSymbol *from)
{
    PtxInsn *in = emit_unary(pass, like, OP_ld, to, frame_address(from));

    insn_set_space(in, SPACE_LOCAL);
    return in;
}

PtxInsn *emit_frame_store(Pass *pass, const PtxInsn *like, PtxSymbol *to, PtxOperand from)
{
    PtxInsn in = derived_insn(pass, like, OP_st, from.type, 0, 2);

    insn_set_space(&in, SPACE_LOCAL);
    in.src[0] = frame_address(to);
    in.src[1] = from;
    in.src[1].position = 1;
    return emit(pass, in);
}

void finish_rewrite(Pass *pass)
{
    PtxCode spent = pass->function->code;

    pass->function->code = pass->output;
    pass->output = spent;
    pass->output.count = 0;
}

void refuse_insn(Pass *pass, PtxInsn *in, const char *why)
{
    in->spelling = slice_of(arena_format(pass->arena, "%.*s (%s)", SLICE_ARGS(in->spelling), why));
    in->op = OP_unknown;
    in->dst_count = in->src_count = 0;
}
