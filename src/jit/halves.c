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

/* For each word of f16, whether it has a NaN or an infinity. */
static Value has_special(const Emitter *e, Value words)
{
    Value carried =
        apply_number(e, LLVMAdd, apply_number(e, LLVMAnd, words, 0x7c007c00), 0x04000400);

    return compare_number(e, LLVMIntNE, apply_number(e, LLVMAnd, carried, 0x80008000), 0);
}

/* Whether it is a NaN, or would round to an infinity in bf16. */
static Value is_too_large(const Emitter *e, Value x)
{
    return test_reals(e, LLVMRealUGE, INTRINSIC(e, "llvm.fabs", x), real_like(x, 0x1.ffp127));
}

/* For each word, whether either of its halves has the flag. */
static Value either_member(const Emitter *e, Value flags)
{
    Value words = LLVMBuildBitCast(e->builder, resize(e, flags, 16, true),
                                   integers(e, 32, width_of(flags) / 2), "");

    return compare_number(e, LLVMIntNE, words, 0);
}

static Value either(const Emitter *e, Value flags, Value more)
{
    return more ? apply(e, LLVMOr, flags, more) : flags;
}

/* Only bf16 has `doubts`, one for each element. */
static Outcome as_result(const Emitter *e, Value x, PtxType type, Value doubts)
{
    Value halves = narrow(e, x, type);
    Value words = members(type) == 1
                      ? resize(e, halves, 32, false)
                      : LLVMBuildBitCast(e->builder, halves, integers(e, 32, width_of(x) / 2), "");

    if (!is_brain(type))
        return (Outcome){{words}, .needs_handler = has_special(e, words)};
    doubts = either(e, is_too_large(e, x), doubts);
    return (Outcome){{words},
                     .needs_handler = members(type) == 1 ? doubts : either_member(e, doubts)};
}

enum { WIDEST = 16, DOWNWARDS = 9, UPWARDS = 10 };

static Value directed_sum(const Emitter *e, Value a, Value b, unsigned rounding)
{
    return as_integers(e, call_intrinsic(e, "llvm.x86.avx512.add.ps.512", NULL, 0,
                                         (Value[]){a, b, word(e, rounding)}, 3));
}

/* Of the sums rounded down and up, the odd one. */
static Value odd_sum(const Emitter *e, Value a, Value b)
{
    unsigned width = width_of(a);
    Value parts[2];

    if (width == WIDEST) {
        Value lower = directed_sum(e, a, b, DOWNWARDS);
        Value is_odd = compare_number(e, LLVMIntNE, apply_number(e, LLVMAnd, lower, 1), 0);
        return as_reals(e, choose(e, is_odd, lower, directed_sum(e, a, b, UPWARDS)));
    }
    for (size_t i = 0; i < 2; i++)
        parts[i] = odd_sum(e, subvector(e, a, i * width / 2, width / 2),
                           subvector(e, b, i * width / 2, width / 2));
    return concatenate(e, parts, COUNT_OF(parts));
}

/* With its last bit set if it is inexact. */
static Value sticky_sum(const Emitter *e, Value a, Value b)
{
    if (e->plan->abilities.directs_rounding && width_of(a) >= WIDEST)
        return odd_sum(e, a, b);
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
    Outcome lower = as_result(e, as_reals(e, sources[1]), member, NULL);
    lower.needs_handler = either(e, lower.needs_handler, upper.needs_handler);
    lower.results[0] =
        apply(e, LLVMOr, lower.results[0], apply_number(e, LLVMShl, upper.results[0], 16));
    return lower;
}
