#include "check/order/replicas.h"

#include "check/order/uses.h"
#include "events/kernel.h"

#include <stdlib.h>

/* What holds of a register in every lane of one warp. */
typedef struct {
    uint32_t ones; /* bits that are sure to be set; in a predicate, that it is true */
    bool is_false;
} Known;

typedef struct {
    const PtxFunction *kernel;
    uint32_t *settings; /* by register: how often it is set; under a guard counts twice */
    Known *known;       /* likewise, for the warp in hand */
    uint32_t *runs;     /* by instruction: the warps whose guard may let it run */
    uint32_t warp;
} Analysis;

static Known known_of(const Analysis *analysis, const PtxOperand *operand)
{
    if (operand->kind == OPERAND_IMMEDIATE)
        return (Known){(uint32_t)operand->value, !operand->value};
    if (operand->kind == OPERAND_SPECIAL && operand->index == SPECIAL_TID_X)
        return (Known){analysis->warp * WARP_SIZE};
    return operand->kind == OPERAND_REGISTER ? analysis->known[operand->index] : (Known){0};
}

static Known compare(const PtxInsn *in, Known a, uint32_t constant)
{
    bool differs = a.ones & ~constant;

    if (in->src_count != 2 ||
        (in->types[0] != TYPE_B32 && in->types[0] != TYPE_U32 && in->types[0] != TYPE_S32))
        return (Known){0};
    if (insn_has(in, MOD_LT) && in->types[0] == TYPE_U32)
        return (Known){0, a.ones >= constant};
    return (Known){insn_has(in, MOD_NE) && differs, insn_has(in, MOD_EQ) && differs};
}

static Known evaluate(const Analysis *analysis, const PtxInsn *in)
{
    Known a = known_of(analysis, in->src),
          b = in->src_count > 1 ? known_of(analysis, in->src + 1) : a;
    bool is_constant = in->src_count > 1 && in->src[1].kind == OPERAND_IMMEDIATE;
    bool shifts = is_constant && b.ones < 32 && type_class(in->types[0]) == CLASS_32;

    switch (in->op) {
    case OP_mov:
        return in->src_count + in->dst_count == 2 ? a : (Known){0};
    case OP_shfl:
        return a;
    case OP_and:
        return (Known){a.ones & b.ones, a.is_false || b.is_false};
    case OP_or:
        return (Known){a.ones | b.ones, a.is_false && b.is_false};
    case OP_not:
        return in->types[0] == TYPE_PRED ? (Known){a.is_false, a.ones} : (Known){0};
    case OP_shr:
        return (Known){shifts ? a.ones >> b.ones : 0};
    case OP_bfe:
        return (Known){shifts && in->src[2].kind == OPERAND_IMMEDIATE && in->src[2].value < 32
                           ? a.ones >> b.ones & ((UINT32_C(1) << in->src[2].value) - 1)
                           : 0};
    case OP_setp:
        return is_constant ? compare(in, a, b.ones) : (Known){0};
    default:
        return (Known){0};
    }
}

static void count_settings(Analysis *analysis)
{
    FOR_EACH (in, analysis->kernel->code)
        for (const PtxOperand *result = in->dst; result < in->dst + in->dst_count; result++)
            if (result->kind == OPERAND_REGISTER)
                analysis->settings[result->index] += in->guard.kind == OPERAND_REGISTER ? 2 : 1;
}

static void find_runs(Analysis *analysis)
{
    const PtxCode *code = &analysis->kernel->code;

    memset(analysis->known, 0, analysis->kernel->registers.count * sizeof(Known));
    FOR_EACH (in, *code) {
        Known guard = in->guard.kind == OPERAND_REGISTER && in->op != OP_label
                          ? known_of(analysis, &in->guard)
                          : (Known){0};
        if (!(in->guard.negated ? guard.ones : guard.is_false))
            analysis->runs[in - code->items] |= UINT32_C(1) << analysis->warp;
        if (in->dst_count && in->src_count && in->dst->kind == OPERAND_REGISTER &&
            analysis->settings[in->dst->index] == 1)
            analysis->known[in->dst->index] = evaluate(analysis, in);
    }
}

static bool pass_back(const PtxInsn *in, uint32_t runs, uint32_t *live_warps)
{
    bool only_gives = !(insn_effects(in) & ~(EFFECT_READS | EFFECT_WARP)) && in->op != OP_wgmma &&
                      !insn_is_strong(in);
    uint32_t warps = only_gives ? runs & result_uses(in, live_warps) : runs;
    bool changed = in->op != OP_label && mark_use(live_warps, &in->guard, warps);

    for (unsigned i = 0; i < in->src_count; i++)
        changed |= mark_use(live_warps, &in->src[i], warps);
    return changed;
}

uint32_t *find_live_warps(const PtxFunction *kernel)
{
    size_t registers = kernel->registers.count + 1;
    Analysis analysis = {kernel, calloc(registers, sizeof(uint32_t)),
                         calloc(registers, sizeof(Known)),
                         calloc(kernel->code.count + 1, sizeof(uint32_t))};
    uint32_t *live_warps = analysis.settings && analysis.known && analysis.runs
                               ? calloc(registers, sizeof(uint32_t))
                               : NULL;

    if (live_warps)
        count_settings(&analysis);
    for (; live_warps && analysis.warp < MIN(DIVIDE_UP(kernel->required_block[0], WARP_SIZE), 32);
         analysis.warp++)
        find_runs(&analysis);
    for (bool changed = live_warps; changed;) {
        changed = false;
        for (size_t i = kernel->code.count; i-- > 0;)
            changed |= pass_back(&kernel->code.items[i], analysis.runs[i], live_warps);
    }
    free(analysis.settings);
    free(analysis.known);
    free(analysis.runs);
    return live_warps;
}
