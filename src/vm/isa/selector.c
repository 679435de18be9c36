/* What the selectors share. */
#include "vm/isa/selector.h"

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
        if (rule->op != d->ptx->op || !(rule->types >> d->type & 1) ||
            !can_take(d, rule->needs[0]) || !can_take(d, rule->needs[1]))
            continue;
        take(d, rule->needs[0]);
        take(d, rule->needs[1]);
        return has_vector_operand(d->ptx) ? NULL : rule->run;
    }
    return NULL;
}

bool take_ordering(Decoding *d)
{
    static const PtxModifier strong[] = {MOD_VOLATILE, MOD_RELAXED, MOD_ACQUIRE, MOD_RELEASE,
                                         MOD_ACQ_REL,  MOD_SC,      MOD_MMIO,    MOD_CTA,
                                         MOD_CLUSTER,  MOD_GPU,     MOD_GL,      MOD_SYS};
    bool any = false;

    take(d, MOD_WEAK);
    for (size_t i = 0; i < COUNT_OF(strong); i++)
        any |= take(d, strong[i]);
    d->program->kernel.communicates |= any;
    return any;
}

PtxSpace take_space(Decoding *d)
{
    return take(d, MOD_SHARED)   ? SPACE_SHARED
           : take(d, MOD_GLOBAL) ? SPACE_GLOBAL
           : take(d, MOD_LOCAL)  ? SPACE_LOCAL
           : take(d, MOD_CONST)  ? SPACE_CONST
           : take(d, MOD_PARAM)  ? SPACE_PARAM
                                 : SPACE_GENERIC;
}

const Routine *routine_of(const Program *program, const PtxFunction *function)
{
    FOR_EACH (routine, program->routines)
        if ((*routine)->function == function)
            return *routine;
    return NULL;
}
