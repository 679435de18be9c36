/* f32 and f64 arithmetic that is correctly rounded. */
#include "vm/float_control.h"
#include "vm/isa/simd/floats.h"

SELECTOR(half);
SELECTOR(approximate);

FLOATWISE(add_f32, a + b)
FLOATWISE(sub_f32, a - b)
FLOATWISE(mul_f32, a *b)
FLOATWISE(fma_f32, fmaf(a, b, c))
FLOATWISE(div_f32, a / b)
FLOATWISE(abs_f32, fabsf(a))
FLOATWISE(neg_f32, -a)
FLOATWISE(min_f32, least(a, b))
FLOATWISE(max_f32, greatest(a, b))
FLOATWISE(rcp_f32, 1 / a)
FLOATWISE(sqrt_f32, sqrtf(a))
LANEWISE(copysign_f32, uint32_t, uint32_t, (a & SIGN32) | (b & ~SIGN32))

LANEWISE(add_f64, double, double, with_invalid(unless_nan(a, b) + b, a, b))
LANEWISE(sub_f64, double, double, with_invalid(unless_nan(a, b) - b, a, b))
LANEWISE(mul_f64, double, double, with_invalid(unless_nan(a, b) * b, a, b))
LANEWISE(fma_f64, double, double, card_fma(a, b, c))
LANEWISE(div_f64, double, double, with_invalid(a / unless_nan(b, a), a, b))
LANEWISE(abs_f64, double, double, isnan(a) ? a + a : fabs(a))
LANEWISE(neg_f64, double, double, isnan(a) ? a + a : -a)
LANEWISE(min_f64, double, double,
         a == b      ? bits_double(double_bits(a) | double_bits(b))
         : a < b     ? a
         : !isnan(b) ? b
         : isnan(a)  ? b + b
                     : a)
LANEWISE(max_f64, double, double,
         a == b      ? bits_double(double_bits(a) & double_bits(b))
         : a > b     ? a
         : !isnan(b) ? b
         : isnan(a)  ? b + b
                     : a)
LANEWISE(rcp_f64, double, double, 1 / a)
LANEWISE(sqrt_f64, double, double, with_invalid(sqrt(a), a, a))
LANEWISE(copysign_f64, uint64_t, uint64_t, (a & SIGN64) | (b & ~SIGN64))

Mask VARIANT(barely_subnormal)(const Insn *in, const float *a, const float *b, const float *c,
                               Mask lanes)
{
    PtxOp op = in->site->origin->op;
    Mask subnormal = 0;

    FOR_ACTIVE (l, lanes) {
        float doubled = op == OP_mul                   ? 2 * a[l] * b[l]
                        : op == OP_div                 ? 2 * a[l] / b[l]
                        : op == OP_rcp                 ? 2 / a[l]
                        : op == OP_fma || op == OP_mad ? fmaf(2 * a[l], b[l], 2 * c[l])
                                                       : 1;
        subnormal |= fabsf(doubled) < 2 * FLT_MIN ? lane_bit(l) : 0;
    }
    return subnormal;
}

static Step extreme_f32(Warp *w, const Insn *in, Mask active)
{
    float a[WARP_SIZE], b[WARP_SIZE];

    read_floats(w, in, 0, a);
    read_floats(w, in, 1, b);
    FOR_LANES (l)
        a[l] = canonical(extreme(a[l], b[l], in->mode));
    return commit_floats(w, in, a, active);
}

static Step run_rounded(Warp *w, const Insn *in, Mask active)
{
    float_control_round(in->mode & MODE_TOWARD_ZERO ? FE_TOWARDZERO
                        : in->mode & MODE_DOWNWARD  ? FE_DOWNWARD
                                                    : FE_UPWARD);
    Step step = in->inner(w, in, active);
    float_control_round(FE_TONEAREST);
    return step;
}

Handler *VARIANT(with_float_mode)(Decoding *d, Handler *handler)
{
    take(d, MOD_RN);
    d->insn->mode |= take(d, MOD_FTZ) * MODE_FTZ | take(d, MOD_SAT) * MODE_SAT |
                     take(d, MOD_RZ) * MODE_TOWARD_ZERO | take(d, MOD_RM) * MODE_DOWNWARD |
                     take(d, MOD_RP) * MODE_UPWARD;
    d->insn->inner = handler;
    return handler && d->insn->mode & MODE_DIRECTED ? run_rounded : handler;
}

static const Rule rules[] = {
    {OP_add, F32, add_f32},           {OP_add, F64, add_f64},   {OP_sub, F32, sub_f32},
    {OP_sub, F64, sub_f64},           {OP_mul, F32, mul_f32},   {OP_mul, F64, mul_f64},
    {OP_mad, F32, fma_f32},           {OP_mad, F64, fma_f64},   {OP_fma, F32, fma_f32},
    {OP_fma, F64, fma_f64},           {OP_div, F32, div_f32},   {OP_div, F64, div_f64},
    {OP_abs, F32, abs_f32},           {OP_abs, F64, abs_f64},   {OP_neg, F32, neg_f32},
    {OP_neg, F64, neg_f64},           {OP_min, F32, min_f32},   {OP_min, F64, min_f64},
    {OP_max, F32, max_f32},           {OP_max, F64, max_f64},   {OP_copysign, F32, copysign_f32},
    {OP_copysign, F64, copysign_f64}, {OP_rcp, F32, rcp_f32},   {OP_rcp, F64, rcp_f64},
    {OP_sqrt, F32, sqrt_f32},         {OP_sqrt, F64, sqrt_f64},
};

SELECTOR(floating)
{
    if (type_is_among(d->type, HALVES))
        return VARIANT(select_half)(d);
    if (insn_has(d->ptx, MOD_APPROX) || insn_has(d->ptx, MOD_FULL))
        return VARIANT(select_approximate)(d);
    if (d->type == TYPE_F32 && take_extreme_mode(d) & (MODE_KEEPS_NAN | MODE_XORSIGN))
        return VARIANT(with_float_mode)(d, extreme_f32);
    return VARIANT(with_float_mode)(d, apply_rules(d, rules, COUNT_OF(rules)));
}
