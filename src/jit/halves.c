/* f16 and bf16, single and in pairs. They are worked out in f32, which has digits enough that
 * rounding twice does no harm. A result that is not finite is the handler's job. */
#include "jit/emit.h"
#include "ptx/type_sets.h"

static bool is_brain(PtxType type)
{
    return type_is_among(type, BF16 | BF16X2);
}

static unsigned members(PtxType type)
{
    return type_is_among(type, F16X2 | BF16X2) ? 2 : 1;
}

static LLVMTypeRef half_type(const Emitter *e, unsigned width)
{
    LLVMTypeRef half = LLVMHalfTypeInContext(e->context);

    return width == 1 ? half : LLVMVectorType(half, width);
}

/* A pair gives twice as many elements. */
static Value widen(const Emitter *e, Value words, PtxType type)
{
    unsigned width = width_of(words) * members(type);
    Value bits = members(type) == 2
                     ? LLVMBuildBitCast(e->builder, words, integers(e, 16, width), "")
                     : resize(e, words, 16, false);

    if (is_brain(type))
        return as_reals(e, apply_number(e, LLVMShl, resize(e, bits, 32, false), 16));
    Value halves = LLVMBuildBitCast(e->builder, bits, half_type(e, width), "");
    Value wide = LLVMBuildFPExt(e->builder, halves, reals(e, 32, width), "");
    /* Without this, LLVM does what follows in f16, which the host lacks, a lane at a time. */
    return INTRINSIC(e, "llvm.arithmetic.fence", wide);
}

/* To the nearest, as halfwords. */
static Value narrow(const Emitter *e, Value x, PtxType type)
{
    Value bits = as_integers(e, x);

    if (!is_brain(type))
        return LLVMBuildBitCast(e->builder,
                                LLVMBuildFPTrunc(e->builder, x, half_type(e, width_of(x)), ""),
                                integers(e, 16, width_of(x)), "");
    Value is_odd = apply_number(e, LLVMAnd, apply_number(e, LLVMLShr, bits, 16), 1);
    Value rounded = apply(e, LLVMAdd, apply_number(e, LLVMAdd, bits, 0x7fff), is_odd);
    return resize(e, apply_number(e, LLVMLShr, rounded, 16), 16, false);
}

/* Whether it is a NaN, or would round to an infinity. */
static Value is_too_large(const Emitter *e, Value x, PtxType type)
{
    return test_reals(e, LLVMRealUGE, INTRINSIC(e, "llvm.fabs", x),
                      real_like(x, is_brain(type) ? 0x1.ffp127 : 0x1.ffep15));
}

/* For each word, whether either of its halves has the flag. */
static Value either_member(const Emitter *e, Value flags)
{
    Value words = LLVMBuildBitCast(e->builder, resize(e, flags, 16, true),
                                   integers(e, 32, width_of(flags) / 2), "");

    return compare_number(e, LLVMIntNE, words, 0);
}

static Outcome as_result(const Emitter *e, Value x, PtxType type, Value needs_handler)
{
    Value halves = narrow(e, x, type), odd = is_too_large(e, x, type);

    odd = needs_handler ? apply(e, LLVMOr, odd, needs_handler) : odd;
    if (members(type) == 1)
        return (Outcome){{resize(e, halves, 32, false)}, .needs_handler = odd};
    return (Outcome){{LLVMBuildBitCast(e->builder, halves, integers(e, 32, width_of(x) / 2), "")},
                     .needs_handler = either_member(e, odd)};
}

/* With its last bit set if it is inexact. */
static Value sticky_sum(const Emitter *e, Value a, Value b)
{
    Value sum = apply(e, LLVMFAdd, a, b), lost = lost_in_sum(e, a, b, sum),
          bits = as_integers(e, sum);
    Value was_raised = apply_number(e, LLVMLShr, apply(e, LLVMXor, bits, as_integers(e, lost)), 31);
    Value odd = apply_number(e, LLVMOr, apply(e, LLVMSub, bits, was_raised), 1);

    return choose(e, test_reals(e, LLVMRealONE, lost, real_like(lost, 0)), as_reals(e, odd), sum);
}

/* A product of bf16 is exact in f32 unless it is near the bottom of its range. */
static Value may_underflow(const Emitter *e, Value a, Value b, Value product)
{
    Value zero = real_like(a, 0);
    Value is_small =
        test_reals(e, LLVMRealOLT, INTRINSIC(e, "llvm.fabs", product), real_like(a, 0x1p-100));

    return apply(e, LLVMAnd, is_small,
                 apply(e, LLVMAnd, test_reals(e, LLVMRealONE, a, zero),
                       test_reals(e, LLVMRealONE, b, zero)));
}

Outcome evaluate_half(const Emitter *e, const PtxInsn *in, const Value *sources)
{
    PtxType type = in->types[0];
    Value x[MAX_READS] = {0};

    for (unsigned i = 0; i < in->src_count; i++)
        x[i] = widen(e, sources[i], type);
    if (in->op != OP_mul && in->op != OP_fma)
        return as_result(e, real_function(e, in->op, x[0], x[1], NULL), type, NULL);
    Value product = apply(e, LLVMFMul, x[0], x[1]);
    return as_result(e, in->op == OP_fma ? sticky_sum(e, product, x[2]) : product, type,
                     is_brain(type) ? may_underflow(e, x[0], x[1], product) : NULL);
}

Outcome evaluate_half_conversion(const Emitter *e, const PtxInsn *in, const Value *sources)
{
    PtxType to = in->types[0], from = in->types[1], member = is_brain(to) ? TYPE_BF16 : TYPE_F16;

    if (to == TYPE_F32) {
        Value bits = as_integers(e, widen(e, sources[0], from));
        return (Outcome){{is_brain(from) ? bits : with_the_cards_nan(e, bits)}};
    }
    Outcome upper = as_result(e, as_reals(e, sources[0]), member, NULL);
    if (members(to) == 1)
        return upper;
    Outcome lower = as_result(e, as_reals(e, sources[1]), member, upper.needs_handler);
    lower.results[0] =
        apply(e, LLVMOr, lower.results[0], apply_number(e, LLVMShl, upper.results[0], 16));
    return lower;
}
