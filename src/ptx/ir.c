#include "ptx/ir.h"

#include "ptx/type_sets.h"

const uint8_t ptx_type_bits[TYPE_COUNT] = {
#define TYPE(name, spelling, bits) [TYPE_##name] = (bits),
#include "ptx/types.def"
#undef TYPE
};

const PtxOpInfo ptx_ops[OP_COUNT] = {
#define OP(name, spelling, types, operands, category, family)                                      \
    [OP_##name] = {spelling, types, operands, CATEGORY_##category},
#include "ptx/ops.def"
#undef OP
};

const PtxCategoryInfo ptx_categories[] = {
#define CATEGORY(name, effects, order, scope, proxy, traits)                                       \
    {EFFECT_##effects, ORDER_##order, SCOPE_##scope, PROXY_##proxy, TRAIT_##traits},
#include "ptx/categories.def"
#undef CATEGORY
};

/* A copy's operands are its destination, its source, and then perhaps an mbarrier. */
PtxSpace insn_address_space(const PtxInsn *in, unsigned position)
{
    if (position == 0 || !insn_has(in, MOD_SECOND_SPACE))
        return in->qualifiers.space;
    return position == 1 ? in->qualifiers.source_space : SPACE_SHARED;
}

void insn_set_space(PtxInsn *in, PtxSpace space)
{
    in->qualifiers.space = space;
    (space == SPACE_GENERIC ? modifiers_remove : modifiers_add)(&in->modifiers, MOD_SPACE);
}

unsigned insn_sources_at(const PtxInsn *in, unsigned position)
{
    unsigned count = 0;

    for (unsigned i = 0; i < in->src_count; i++)
        count += in->src[i].position == position;
    return count;
}

unsigned insn_first_source_at(const PtxInsn *in, unsigned position)
{
    unsigned index = 0;

    while (index < in->src_count && in->src[index].position < position)
        index++;
    return index;
}
