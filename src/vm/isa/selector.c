/* What the selectors share. */
#include "vm/isa/selector.h"
#include "vm/warp.h"

static bool shares_position(const PtxOperand *operands, unsigned count)
{
    for (unsigned i = 1; i < count; i++)
        if (operands[i].position == operands[i - 1].position && operands[i].type != TYPE_PRED)
            return true;
    return false;
}

bool has_vector_operand(const PtxInsn *in)
{
    return shares_position(in->dst, in->dst_count) || shares_position(in->src, in->src_count);
}

static bool can_take(const Decoding *d, PtxModifier modifier)
{
    return modifier == MOD_NONE || modifiers_have(&d->left, modifier);
}

Handler *apply_rules(Decoding *d, const Rule *rules, size_t count)
{
    for (const Rule *rule = rules; rule < rules + count; rule++) {
        if (rule->op != d->ptx->op || !type_is_among(d->type, rule->types) ||
            !can_take(d, rule->needs[0]) || !can_take(d, rule->needs[1]))
            continue;
        take(d, rule->needs[0]);
        take(d, rule->needs[1]);
        return has_vector_operand(d->ptx) ? NULL : rule->run;
    }
    return NULL;
}

void take_ordering(Decoding *d)
{
    take(d, MOD_ORDERING);
    take(d, MOD_MMIO);
}

PtxSpace take_space(Decoding *d)
{
    take(d, MOD_SPACE);
    return insn_space(d->ptx);
}

const Routine *routine_of(const Program *program, const PtxFunction *function)
{
    FOR_EACH (routine, program->routines)
        if ((*routine)->function == function)
            return *routine;
    return NULL;
}

Step run_unsupported(Warp *w, const Insn *in, Mask active)
{
    return warp_fail(w, in, active, FAULT_UNSUPPORTED);
}
