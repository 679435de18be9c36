/* A matrix descriptor holds a shared address shifted right by four. A card's address has nothing
 * above its 18 bits but the block's rank, so code may leave the shift unmasked; a static array's
 * address here carries the array's number too, which must not spill into the other fields. */
#include "ptx/passes.h"

enum { DESCRIPTOR_SHIFT = 4, CARDS_ADDRESS_BITS = 0x0f03ffff };

static bool is_static_address(const bool *holds_one, const PtxOperand *source)
{
    return source->kind == OPERAND_REGISTER
               ? holds_one[source->index]
               : source->symbol && source->symbol->space == SPACE_SHARED && source->symbol->defined;
}

static bool passes_address_on(const bool *holds_one, const PtxInsn *in)
{
    bool copies = in->op == OP_mov || in->op == OP_cvt || in->op == OP_cvta || in->op == OP_add ||
                  in->op == OP_selp;

    if (in->dst_count != 1 || in->dst->kind != OPERAND_REGISTER || holds_one[in->dst->index])
        return false;
    for (unsigned i = 0; i < in->src_count; i++)
        if ((copies || (in->op == OP_mad && i == 2)) && is_static_address(holds_one, &in->src[i]))
            return true;
    return false;
}

static bool multiplies(const PtxFunction *function)
{
    FOR_EACH (in, function->code)
        if (in->op == OP_wgmma)
            return true;
    return false;
}

void mask_descriptor_addresses(Pass *pass)
{
    if (!multiplies(pass->function))
        return;
    bool *holds_one = NEW_ARRAY(pass->arena, bool, pass->function->registers.count);

    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        FOR_EACH (in, pass->function->code)
            if (passes_address_on(holds_one, in))
                holds_one[in->dst->index] = has_grown = true;
    }
    FOR_EACH (in, pass->function->code) {
        if ((in->op == OP_shr || in->op == OP_bfe) && is_static_address(holds_one, in->src) &&
            in->src[1].kind == OPERAND_IMMEDIATE && in->src[1].value == DESCRIPTOR_SHIFT) {
            PtxType bits = type_class(in->types[0]) == CLASS_64 ? TYPE_B64 : TYPE_B32;
            PtxInsn mask = derived_insn(pass, in, OP_and, bits, 1, 2);
            mask.guard = (PtxOperand){0};
            mask.src[0] = in->src[0];
            mask.src[1] = immediate(bits, CARDS_ADDRESS_BITS);
            mask.dst[0] = new_register(pass, bits);
            number_sources(emit(pass, mask));
            in->src[0].kind = OPERAND_REGISTER;
            in->src[0].index = mask.dst->index;
        }
        emit(pass, *in);
    }
    finish_rewrite(pass);
}
