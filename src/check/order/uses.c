#include "check/order/uses.h"

#include <stdlib.h>

/* A loop is contiguous, so a branch leaves one if it jumps back, or over a jump back that spans it.
 */
static bool controls_loop(const PtxFunction *function, const PtxInsn *jump)
{
    const PtxInsn *end = jump->op == OP_bra ? branch_target(function, jump)
                                            : function->code.items + function->code.count;

    for (const PtxInsn *in = jump + 1; in < end; in++)
        if (in->op == OP_bra && branch_target(function, in) <= jump)
            return true;
    return end <= jump;
}

bool mark_use(uint32_t *uses, const PtxOperand *operand, unsigned use)
{
    if (operand->kind != OPERAND_REGISTER || !(use & ~uses[operand->index]))
        return false;
    uses[operand->index] |= use;
    return true;
}

unsigned result_uses(const PtxInsn *in, const uint32_t *uses)
{
    unsigned use = 0;

    for (unsigned i = 0; i < in->dst_count; i++)
        use |= in->dst[i].kind == OPERAND_REGISTER ? uses[in->dst[i].index] : 0;
    return use;
}

/* A value that is passed to another function may do anything. */
static unsigned direct_use(const PtxInsn *in, unsigned source)
{
    if (in->implicit && in->op == OP_st && source)
        return USE_ANY;
    if (in->op == OP_atom && insn_has(in, MOD_CAS) && in->src[source].position == 2)
        return USE_COMPARAND;
    if (in->op == OP_brx)
        return USE_BRANCH;
    bool only_computes = insn_effects(in) == EFFECT_PURE || insn_effects(in) == EFFECT_WARP;
    return only_computes || in->op == OP_bar_red ? 0 : USE_DATA;
}

static void mark_direct_uses(const PtxFunction *function, uint32_t *uses)
{
    FOR_EACH (in, function->code) {
        bool jumps = insn_effects(in) & (EFFECT_JUMPS | EFFECT_ENDS);
        if (in->guard.kind == OPERAND_REGISTER && in->op != OP_label)
            mark_use(uses, &in->guard,
                     USE_BRANCH | (jumps && controls_loop(function, in) ? USE_LOOP : 0));
        for (unsigned i = 0; i < in->src_count; i++)
            mark_use(uses, &in->src[i], direct_use(in, i));
    }
}

static bool pass_back(const PtxInsn *in, uint32_t *uses)
{
    unsigned use = result_uses(in, uses);
    bool changed = false;

    /* A compare-and-swap checks a value, and not a test that was made of one. */
    if (in->op == OP_setp || in->op == OP_set)
        use &= ~USE_COMPARAND;
    for (unsigned i = 0; i < in->src_count && !(insn_effects(in) & EFFECT_UPDATES); i++)
        changed |= mark_use(uses, &in->src[i], use);
    return changed;
}

uint32_t *find_uses(const PtxFunction *function)
{
    const PtxInsn *code = function->code.items;
    uint32_t *uses = calloc(function->registers.count + 1, sizeof *uses);

    if (!uses)
        return NULL;
    mark_direct_uses(function, uses);
    for (bool changed = true; changed;) {
        changed = false;
        for (const PtxInsn *in = code + function->code.count; in-- > code;)
            changed |= pass_back(in, uses);
    }
    return uses;
}

bool have_same_address(const PtxInsn *a, const PtxInsn *b)
{
    return a->src[0].kind == b->src[0].kind && a->src[0].index == b->src[0].index &&
           a->src[0].symbol == b->src[0].symbol && a->src[0].value == b->src[0].value;
}
