/* f32 and f64. An f32 NaN is made the card's when a register is written or
 * read. An f64 NaN has a payload that depends on the operands' order, so it is the handler's job.
 */
#include "jit/emit.h"

Value test_reals(const Emitter *e, LLVMRealPredicate predicate, Value a, Value b)
{
    return LLVMBuildFCmp(e->builder, predicate, a, b, "");
}

static Value is_nan(const Emitter *e, Value x)
{
    return test_reals(e, LLVMRealUNO, x, x);
}

static Value flushed(const Emitter *e, const PtxInsn *in, Value bits)
{
    if (!insn_has(in, MOD_FTZ))
        return bits;
    Value tiny = compare_number(e, LLVMIntEQ, apply_number(e, LLVMAnd, bits, 0x7f800000), 0);
    return choose(e, tiny, apply_number(e, LLVMAnd, bits, 0x80000000), bits);
}

/* A NaN loses to a number, and -0 is less than +0. */
static Value extreme(const Emitter *e, Value a, Value b, bool greatest)
{
    Value tie = apply(e, greatest ? LLVMAnd : LLVMOr, as_integers(e, a), as_integers(e, b));
    Value wins =
        apply(e, LLVMOr, test_reals(e, greatest ? LLVMRealOGT : LLVMRealOLT, a, b), is_nan(e, b));

    return choose(e, test_reals(e, LLVMRealOEQ, a, b), as_reals(e, tie), choose(e, wins, a, b));
}

Value real_function(const Emitter *e, PtxOp op, Value a, Value b, Value c)
{
    switch (op) {
    case OP_add:
        return apply(e, LLVMFAdd, a, b);
    case OP_sub:
        return apply(e, LLVMFSub, a, b);
    case OP_mul:
        return apply(e, LLVMFMul, a, b);
    case OP_fma:
        return INTRINSIC(e, "llvm.fma", a, b, c);
    case OP_div:
        return apply(e, LLVMFDiv, a, b);
    case OP_rcp:
        return apply(e, LLVMFDiv, real_like(a, 1), a);
    case OP_sqrt:
        return INTRINSIC(e, "llvm.sqrt", a);
    case OP_abs:
        return INTRINSIC(e, "llvm.fabs", a);
    case OP_neg:
        return LLVMBuildFNeg(e->builder, a, "");
    default:
        return extreme(e, a, b, op == OP_max);
    }
}

Value lost_in_sum(const Emitter *e, Value a, Value b, Value sum)
{
    Value b_kept = apply(e, LLVMFSub, sum, a);

    return apply(e, LLVMFAdd, apply(e, LLVMFSub, a, apply(e, LLVMFSub, sum, b_kept)),
                 apply(e, LLVMFSub, b, b_kept));
}

/* Moves the nearest f32 by a step, if the exact result lies on the side that is asked for. A result
 * at either end of the range is the handler's job. */
static Outcome round_directed(const Emitter *e, const PtxInsn *in, const Value *x, Value nearest)
{
    LLVMTypeRef doubles = reals(e, 64, width_of(nearest));
    Value wide[MAX_READS] = {0}, bits = as_integers(e, nearest);

    for (unsigned i = 0; i < in->src_count; i++)
        wide[i] = LLVMBuildFPExt(e->builder, x[i], doubles, "");
    bool multiplies = in->op == OP_mul || in->op == OP_fma;
    Value a = multiplies ? apply(e, LLVMFMul, wide[0], wide[1]) : wide[0];
    Value b = in->op == OP_sub ? LLVMBuildFNeg(e->builder, wide[1], "") : wide[multiplies ? 2 : 1];
    Value sum = b ? apply(e, LLVMFAdd, a, b) : a;
    Value beyond = apply(e, LLVMFSub, sum, LLVMBuildFPExt(e->builder, nearest, doubles, ""));
    beyond = b ? apply(e, LLVMFAdd, beyond, lost_in_sum(e, a, b, sum)) : beyond;
    Value is_negative = compare_number(e, LLVMIntSLT, bits, 0);
    Value is_above = test_reals(e, LLVMRealOGT, beyond, real_like(beyond, 0));
    Value is_below = test_reals(e, LLVMRealOLT, beyond, real_like(beyond, 0));
    Value moves = insn_has(in, MOD_RM)   ? is_below
                  : insn_has(in, MOD_RP) ? is_above
                                         : choose(e, is_negative, is_above, is_below);
    Value step =
        choose(e, compare(e, LLVMIntEQ, is_negative, is_below), like(bits, 1), like(bits, -1));
    Value size = apply_number(e, LLVMSub, apply_number(e, LLVMAnd, bits, INT32_MAX), 0x01000000);
    return (Outcome){{choose(e, moves, apply(e, LLVMAdd, bits, step), bits)},
                     .needs_handler = compare_number(e, LLVMIntUGE, size, 0x7e000000)};
}

Outcome evaluate_float(const Emitter *e, const PtxInsn *in, const Value *sources)
{
    Value x[MAX_READS] = {0};

    for (unsigned i = 0; i < in->src_count; i++)
        x[i] = as_reals(e, flushed(e, in, sources[i]));
    Value result = real_function(e, in->op, x[0], x[1], x[2]);
    if (insn_has(in, MOD_RZ) || insn_has(in, MOD_RM) || insn_has(in, MOD_RP))
        return round_directed(e, in, x, result);
    Outcome out = {{flushed(e, in, as_integers(e, result))}};
    if (in->types[0] == TYPE_F64)
        out.needs_handler = is_nan(e, result);
    /* The card flushes what was subnormal before it was rounded. */
    if (insn_has(in, MOD_FTZ) &&
        (in->op == OP_mul || in->op == OP_fma || in->op == OP_div || in->op == OP_rcp))
        out.needs_handler = test_reals(e, LLVMRealOEQ, INTRINSIC(e, "llvm.fabs", result),
                                       real_like(result, 0x1p-126));
    return out;
}

Value compare_floats(const Emitter *e, const PtxInsn *in, Value a, Value b)
{
    static const struct {
        PtxModifier name;
        LLVMRealPredicate predicate;
    } rows[] = {
        {MOD_EQ, LLVMRealOEQ},  {MOD_NE, LLVMRealONE},        {MOD_LT, LLVMRealOLT},
        {MOD_LE, LLVMRealOLE},  {MOD_GT, LLVMRealOGT},        {MOD_GE, LLVMRealOGE},
        {MOD_EQU, LLVMRealUEQ}, {MOD_NEU, LLVMRealUNE},       {MOD_LTU, LLVMRealULT},
        {MOD_LEU, LLVMRealULE}, {MOD_GTU, LLVMRealUGT},       {MOD_GEU, LLVMRealUGE},
        {MOD_NUM, LLVMRealORD}, {MOD_UNORDERED, LLVMRealUNO},
    };
    unsigned row = 0;

    while (!insn_has(in, rows[row].name))
        row++;
    return test_reals(e, rows[row].predicate, as_reals(e, flushed(e, in, a)),
                      as_reals(e, flushed(e, in, b)));
}

/* A narrow integer, extended to fill its register. */
static Value narrowed(const Emitter *e, Value value, PtxType type)
{
    Value narrow = resize(e, value, ptx_type_bits[type], false);

    return resize(e, narrow, MAX(ptx_type_bits[type], 32), type_is_signed(type));
}

static Value rounded(const Emitter *e, const PtxInsn *in, Value x)
{
    return INTRINSIC(e,
                     insn_has(in, MOD_RNI)   ? "llvm.rint"
                     : insn_has(in, MOD_RMI) ? "llvm.floor"
                     : insn_has(in, MOD_RPI) ? "llvm.ceil"
                                             : "llvm.trunc",
                     x);
}

/* What would saturate is the handler's job too. */
static Outcome real_to_word(const Emitter *e, const PtxInsn *in, Value x)
{
    bool is_signed = type_is_signed(in->types[0]);
    Value whole = LLVMBuildFreeze(e->builder, insn_has(in, MOD_RZI) ? x : rounded(e, in, x), "");
    Value fits =
        apply(e, LLVMAnd, test_reals(e, LLVMRealOGT, whole, real_like(x, is_signed ? -0x1p31 : -1)),
              test_reals(e, LLVMRealOLT, whole, real_like(x, is_signed ? 0x1p31 : 0x1p32)));
    Value result =
        LLVMBuildCast(e->builder, is_signed ? LLVMFPToSI : LLVMFPToUI,
                      choose(e, fits, whole, real_like(x, 0)), integers(e, 32, width_of(x)), "");

    return (Outcome){{result}, .needs_handler = invert(e, fits)};
}

static Value saturated(const Emitter *e, Value x)
{
    Value one = real_like(x, 1), zero = real_like(x, 0);

    return choose(e, test_reals(e, LLVMRealOGT, x, one), one,
                  choose(e, test_reals(e, LLVMRealOGT, x, zero), x, zero));
}

Outcome evaluate_conversion(const Emitter *e, const PtxInsn *in, Value source)
{
    PtxType to = in->types[0], from = in->types[1];
    bool is_signed = type_is_signed(from);

    if (type_is_integer(from) && type_is_integer(to))
        return (Outcome){{narrowed(
            e, resize(e, narrowed(e, source, from), MAX(ptx_type_bits[to], 32), is_signed), to)}};
    source = type_is_integer(from) ? source : flushed(e, in, source);
    if (type_is_integer(to))
        return real_to_word(e, in, as_reals(e, source));
    if (insn_has(in, MOD_SAT))
        return (Outcome){{as_integers(e, saturated(e, as_reals(e, source)))}};
    LLVMTypeRef type = reals(e, ptx_type_bits[to], width_of(source));
    if (type_is_integer(from))
        return (Outcome){
            {as_integers(e, LLVMBuildCast(e->builder, is_signed ? LLVMSIToFP : LLVMUIToFP,
                                          narrowed(e, source, from), type, ""))}};
    Value x = as_reals(e, source);
    Value result = to == from ? rounded(e, in, x) : LLVMBuildFPCast(e->builder, x, type, "");
    return (Outcome){{as_integers(e, result)}, .needs_handler = is_nan(e, x)};
}
