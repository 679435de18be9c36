/* PTX is loose about operands. After this pass:
 *  - a register is of the class of its operand's type, and only a guard is negated;
 *  - only `mov` reads a special register, and a local's address is the frame plus a constant;
 *  - a shared address has 32 bits, and any other 64;
 *  - a local address that may have been cut to 32 bits goes through `cvta.local.wide`;
 *  - a kernel parameter's address that has been cut likewise gets its upper bits back;
 *  - the carry flag is a predicate: the last source or result of the instructions that use it;
 *  - 16-bit integer operations that depend on the sign have become 32-bit ones. */
#include "ptx/passes.h"

static PtxClass register_class(const Pass *pass, const PtxOperand *operand)
{
    return type_class(pass->function->registers.items[operand->index]);
}

static bool classes_fit(const Pass *pass, const PtxOperand *operands, unsigned count)
{
    for (const PtxOperand *operand = operands; operand < operands + count; operand++) {
        bool is_predicate = operand->type == TYPE_PRED;
        if (operand->kind != OPERAND_REGISTER)
            continue;
        if (is_predicate != (register_class(pass, operand) == CLASS_PRED) ||
            (is_predicate ? operand->is_address : operand->negated) ||
            type_class(operand->type) > register_class(pass, operand))
            return false;
    }
    return true;
}

static void redirect(PtxOperand *operand, PtxOperand to)
{
    operand->kind = OPERAND_REGISTER;
    operand->index = to.index;
    operand->negated = false;
    operand->symbol = NULL;
    if (!operand->is_address)
        operand->value = 0;
}

/* Passes a source through one more instruction. It runs in every lane: the result is a temporary,
 * and a guard would make it seem to be read before it is set. */
static void prepare_source(Pass *pass, const PtxInsn *in, PtxOperand *source, PtxOp op, PtxType to,
                           PtxType from)
{
    PtxOperand result = new_register(pass, to);
    PtxOperand plain = {.kind = source->kind, .type = from, .index = source->index};

    emit_unary(pass, in, op, result, plain)->guard = (PtxOperand){0};
    redirect(source, result);
}

static void take_local_address(Pass *pass, const PtxInsn *in, PtxOperand *source)
{
    PtxInsn add = derived_insn(pass, in, OP_add, TYPE_U64, 1, 2);

    add.guard = (PtxOperand){0};
    add.dst[0] = new_register(pass, TYPE_U64);
    add.src[0] = (PtxOperand){.kind = OPERAND_FRAME, .type = TYPE_U64};
    add.src[1] = *source;
    add.src[1].type = TYPE_U64;
    number_sources(emit(pass, add));
    redirect(source, add.dst[0]);
}

static void legalize_address(Pass *pass, const PtxInsn *in, PtxOperand *base)
{
    bool shared = insn_address_space(in, base->position) == SPACE_SHARED;
    PtxType wanted = shared ? TYPE_U32 : TYPE_U64;

    if (base->kind == OPERAND_SYMBOL && base->symbol->space == SPACE_LOCAL)
        base->kind = OPERAND_FRAME;
    else if (base->kind == OPERAND_REGISTER && register_class(pass, base) != type_class(wanted))
        prepare_source(pass, in, base, OP_cvt, wanted, shared ? TYPE_U64 : TYPE_U32);
    base->type = wanted;
}

static void legalize_source(Pass *pass, const PtxInsn *in, PtxOperand *source)
{
    bool is_placed = in->op == OP_call || (in->op == OP_add && in->src[0].kind == OPERAND_FRAME);

    if (source->kind == OPERAND_SPECIAL && (in->op != OP_mov || in->src_count + in->dst_count > 2))
        prepare_source(pass, in, source, OP_mov, source->type, source->type);
    else if (source->kind == OPERAND_SYMBOL && source->symbol->space == SPACE_LOCAL && !is_placed)
        take_local_address(pass, in, source);
    else if (source->kind == OPERAND_REGISTER && source->negated)
        prepare_source(pass, in, source, OP_not, TYPE_PRED, TYPE_PRED);
    if (source->kind == OPERAND_REGISTER && register_class(pass, source) > type_class(source->type))
        prepare_source(pass, in, source, OP_cvt, TYPE_U32, TYPE_U64);
}

/* A device function's parameters, and a call's, live in frames. */
static void move_parameter_to_frame(const Pass *pass, PtxInsn *in)
{
    const PtxSymbol *named = in->src_count ? in->src[0].symbol : NULL;

    if (insn_space(in) != SPACE_PARAM || (in->op != OP_ld && in->op != OP_st) ||
        (named ? named->space == SPACE_PARAM : pass->function->is_kernel))
        return;
    insn_set_space(in, named ? SPACE_LOCAL : SPACE_GENERIC);
    in->implicit = true;
}

static void expose_carry(Pass *pass, PtxInsn *in, PtxOperand *carry)
{
    bool reads = in->op == OP_addc || in->op == OP_subc || in->op == OP_madc;
    bool writes = insn_has(in, MOD_CC);

    if (!reads && !(writes && (in->op == OP_add || in->op == OP_sub || in->op == OP_mad)))
        return;
    if (!carry->kind)
        *carry = new_register(pass, TYPE_PRED);
    append_operand(pass, &in->src, &in->src_count, reads ? *carry : immediate(TYPE_PRED, 0));
    append_operand(pass, &in->dst, &in->dst_count,
                   writes ? *carry : (PtxOperand){.type = TYPE_PRED});
    modifiers_remove(&in->modifiers, MOD_CC);
    if (!reads)
        in->op = in->op == OP_add ? OP_addc : in->op == OP_sub ? OP_subc : OP_madc;
}

static bool depends_on_sign(const PtxInsn *in)
{
    switch (in->op) {
    case OP_mul:
    case OP_mad:
        return insn_has(in, MOD_WIDE);
    case OP_abs:
    case OP_cnot:
    case OP_div:
    case OP_max:
    case OP_min:
    case OP_rem:
    case OP_sad:
    case OP_set:
    case OP_setp:
    case OP_shr:
        return true;
    default:
        return false;
    }
}

static void widen_halfwords(Pass *pass, PtxInsn *in)
{
    PtxType *type = &in->types[in->op == OP_set], narrow = *type;

    if (!type_is_integer(narrow) || type_bytes(narrow) != 2 || !depends_on_sign(in))
        return;
    *type = narrow + 1;
    for (PtxOperand *source = in->src; source < in->src + in->src_count; source++) {
        if (source->type != narrow)
            continue;
        if (source->kind == OPERAND_REGISTER)
            prepare_source(pass, in, source, OP_cvt, *type, narrow);
        else
            source->value =
                narrow == TYPE_S16 ? (uint64_t)(int16_t)source->value : (uint16_t)source->value;
        source->type = *type;
    }
    if (insn_has(in, MOD_WIDE)) {
        modifiers_remove(&in->modifiers, MOD_WIDE);
        modifiers_add(&in->modifiers, MOD_LO);
    }
}

/* A load or conversion extends its result to 32 bits; a wider register takes one more step. */
static void emit_with_results(Pass *pass, PtxInsn in)
{
    emit(pass, in);
    for (PtxOperand *result = in.dst; in.dst && result < in.dst + in.dst_count; result++) {
        if (result->kind != OPERAND_REGISTER ||
            register_class(pass, result) == type_class(result->type))
            continue;
        bool is_signed = type_is_signed(result->type);
        PtxOperand narrow = new_register(pass, is_signed ? TYPE_S32 : TYPE_U32), wide = *result;
        wide.type = is_signed ? TYPE_S64 : TYPE_U64;
        redirect(result, narrow);
        emit_unary(pass, &in, OP_cvt, wide, narrow);
    }
}

static bool takes_pointer(const PtxInsn *in, PtxSpace space)
{
    return insn_space(in) == space && in->src_count && in->src->kind == OPERAND_REGISTER &&
           (in->src->is_address || (in->op == OP_cvta && !insn_has(in, MOD_TO)));
}

static bool has_short_pointers(const Pass *pass, PtxSpace space)
{
    bool *is_extended = NEW_ARRAY(pass->arena, bool, pass->function->registers.count + 1);

    FOR_EACH (in, pass->function->code) {
        const PtxSymbol *named = in->op == OP_mov && in->src_count ? in->src->symbol : NULL;
        if (named && named->space == space && type_class(in->types[0]) == CLASS_32)
            return true;
        if (in->op == OP_cvt && in->dst_count && in->dst->kind == OPERAND_REGISTER)
            is_extended[in->dst->index] = type_class(in->types[1]) == CLASS_32;
        if (takes_pointer(in, space) &&
            (register_class(pass, in->src) == CLASS_32 || is_extended[in->src->index]))
            return true;
    }
    return false;
}

static void widen_local_pointer(Pass *pass, const PtxInsn *in)
{
    prepare_source(pass, in, in->src, OP_cvta, TYPE_U64, TYPE_U64);
    PtxInsn *widening = &pass->output.items[pass->output.count - 1];
    insn_set_space(widening, SPACE_LOCAL);
    modifiers_add(&widening->modifiers, MOD_WIDE);
}

/* The first parameter's address has no other bits. */
static void widen_parameter_pointer(Pass *pass, const PtxInsn *in)
{
    PtxInsn joining = derived_insn(pass, in, OP_or, TYPE_B64, 1, 2);

    joining.guard = (PtxOperand){0};
    joining.dst[0] = new_register(pass, TYPE_B64);
    joining.src[0] = register_operand(pass, in->src->index);
    joining.src[1] = (PtxOperand){
        .kind = OPERAND_SYMBOL, .type = TYPE_B64, .symbol = pass->function->parameters.items[0]};
    number_sources(emit(pass, joining));
    redirect(in->src, joining.dst[0]);
}

void legalize(Pass *pass)
{
    bool has_short_locals = has_short_pointers(pass, SPACE_LOCAL);
    bool has_short_parameters = pass->function->is_kernel && pass->function->parameters.count &&
                                has_short_pointers(pass, SPACE_PARAM);
    PtxOperand carry = {0};

    FOR_EACH (in, pass->function->code) {
        bool may_be_short = has_short_locals && takes_pointer(in, SPACE_LOCAL);
        if (!classes_fit(pass, in->dst, in->dst_count) ||
            !classes_fit(pass, in->src, in->src_count))
            refuse_insn(pass, in, "a register does not fit its operand's type");
        move_parameter_to_frame(pass, in);
        for (unsigned i = 0; i < in->src_count; i++) {
            if (in->src[i].is_address)
                legalize_address(pass, in, &in->src[i]);
            else
                legalize_source(pass, in, &in->src[i]);
        }
        if (may_be_short && takes_pointer(in, SPACE_LOCAL))
            widen_local_pointer(pass, in);
        if (has_short_parameters && takes_pointer(in, SPACE_PARAM))
            widen_parameter_pointer(pass, in);
        expose_carry(pass, in, &carry);
        widen_halfwords(pass, in);
        emit_with_results(pass, *in);
    }
    finish_rewrite(pass);
}
