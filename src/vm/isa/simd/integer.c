/* Integer arithmetic. A 16-bit value lives in 32 bits whose upper half does not matter. */
#include "vm/isa/simd/lanes.h"

ALWAYS_INLINE int32_t clamp_s32(int64_t x)
{
    return (int32_t)MAX(MIN(x, INT32_MAX), INT32_MIN);
}

ALWAYS_INLINE uint32_t high_u32(uint32_t a, uint32_t b)
{
    return (uint64_t)a * b >> 32;
}

ALWAYS_INLINE int32_t high_s32(int32_t a, int32_t b)
{
    return (int32_t)((int64_t)a * b >> 32);
}

ALWAYS_INLINE uint64_t high_u64(uint64_t a, uint64_t b)
{
    return (unsigned __int128)a * b >> 64;
}

ALWAYS_INLINE uint64_t high_s64(int64_t a, int64_t b)
{
    return (uint64_t)((__int128)a * b >> 64);
}

ALWAYS_INLINE uint64_t product_u24(uint32_t a, uint32_t b)
{
    return (uint64_t)(a & 0xffffff) * (b & 0xffffff);
}

ALWAYS_INLINE int64_t product_s24(uint32_t a, uint32_t b)
{
    return (int64_t)((int32_t)(a << 8) >> 8) * ((int32_t)(b << 8) >> 8);
}

/* A double holds the quotient of two words exactly enough, and unlike `/` it vectorises.
 * Dividing by zero gives all ones, as on the card. */
ALWAYS_INLINE uint32_t quotient_u32(uint32_t a, uint32_t b)
{
    return (uint32_t)((double)a / (b | (b == 0))) | -(uint32_t)(b == 0);
}

ALWAYS_INLINE uint32_t magnitude(int32_t a)
{
    return a < 0 ? -(uint32_t)a : (uint32_t)a;
}

ALWAYS_INLINE uint32_t quotient_s32(int32_t a, int32_t b)
{
    uint32_t q = quotient_u32(magnitude(a), magnitude(b));
    return ((a ^ b) < 0 ? -q : q) | -(uint32_t)(b == 0);
}

LANEWISE(add_32, uint32_t, uint32_t, a + b)
LANEWISE(add_64, uint64_t, uint64_t, a + b)
LANEWISE(add_sat_s32, int32_t, int32_t, clamp_s32((int64_t)a + b))
LANEWISE(sub_32, uint32_t, uint32_t, a - b)
LANEWISE(sub_64, uint64_t, uint64_t, a - b)
LANEWISE(sub_sat_s32, int32_t, int32_t, clamp_s32((int64_t)a - b))
LANEWISE(neg_32, uint32_t, uint32_t, -a)
LANEWISE(neg_64, uint64_t, uint64_t, -a)
LANEWISE(abs_s32, uint32_t, int32_t, magnitude(a))
LANEWISE(abs_s64, uint64_t, int64_t, a < 0 ? -(uint64_t)a : (uint64_t)a)

LANEWISE(mul_lo_32, uint32_t, uint32_t, a *b)
LANEWISE(mul_lo_64, uint64_t, uint64_t, a *b)
LANEWISE(mul_hi_u16, uint32_t, uint32_t, (a & 0xffff) * (b & 0xffff) >> 16)
LANEWISE(mul_hi_s16, int32_t, int32_t, (int16_t)a *(int16_t)b >> 16)
LANEWISE(mul_hi_u32, uint32_t, uint32_t, high_u32(a, b))
LANEWISE(mul_hi_s32, int32_t, int32_t, high_s32(a, b))
LANEWISE(mul_hi_u64, uint64_t, uint64_t, high_u64(a, b))
LANEWISE(mul_hi_s64, uint64_t, int64_t, high_s64(a, b))
LANEWISE(mul_wide_u32, uint64_t, uint32_t, (uint64_t)a *b)
LANEWISE(mul_wide_s32, int64_t, int32_t, (int64_t)a *b)

LANEWISE(mad_lo_32, uint32_t, uint32_t, a *b + c)
LANEWISE(mad_lo_64, uint64_t, uint64_t, a *b + c)
LANEWISE(mad_hi_u16, uint32_t, uint32_t, ((a & 0xffff) * (b & 0xffff) >> 16) + c)
LANEWISE(mad_hi_s16, uint32_t, uint32_t, ((int16_t)a * (int16_t)b >> 16) + c)
LANEWISE(mad_hi_u32, uint32_t, uint32_t, high_u32(a, b) + c)
LANEWISE(mad_hi_s32, uint32_t, int32_t, high_s32(a, b) + (uint32_t)c)
LANEWISE(mad_hi_sat_s32, int32_t, int32_t, clamp_s32((int64_t)high_s32(a, b) + c))
LANEWISE(mad_hi_u64, uint64_t, uint64_t, high_u64(a, b) + c)
LANEWISE(mad_hi_s64, uint64_t, int64_t, high_s64(a, b) + c)
LANEWISE(mad_wide_u32, uint64_t, uint32_t, (uint64_t)a *b + doublewords(w, in->src[2])[l])
LANEWISE(mad_wide_s32, uint64_t, int32_t, (int64_t)a *b + doublewords(w, in->src[2])[l])

LANEWISE(mul24_lo_u32, uint32_t, uint32_t, product_u24(a, b))
LANEWISE(mul24_lo_s32, uint32_t, uint32_t, product_s24(a, b))
LANEWISE(mul24_hi_u32, uint32_t, uint32_t, product_u24(a, b) >> 16)
LANEWISE(mul24_hi_s32, uint32_t, uint32_t, product_s24(a, b) >> 16)
LANEWISE(mad24_lo_u32, uint32_t, uint32_t, product_u24(a, b) + c)
LANEWISE(mad24_lo_s32, uint32_t, uint32_t, product_s24(a, b) + c)
LANEWISE(mad24_hi_u32, uint32_t, uint32_t, (product_u24(a, b) >> 16) + c)
LANEWISE(mad24_hi_s32, uint32_t, uint32_t, (product_s24(a, b) >> 16) + c)
LANEWISE(mad24_hi_sat_s32, int32_t, int32_t, clamp_s32((product_s24(a, b) >> 16) + c))

LANEWISE(div_u32, uint32_t, uint32_t, quotient_u32(a, b))
LANEWISE(div_s32, uint32_t, int32_t, quotient_s32(a, b))
LANEWISE(div_u64, uint64_t, uint64_t, b ? a / b : UINT64_MAX)
LANEWISE(div_s64, int64_t, int64_t, b == 0 ? -1 : b == -1 ? (int64_t)-(uint64_t)a : a / b)
LANEWISE(rem_u32, uint32_t, uint32_t, (a - quotient_u32(a, b) * b) | -(uint32_t)(b == 0))
LANEWISE(rem_s32, uint32_t, int32_t, (a - quotient_s32(a, b) * b) | -(uint32_t)(b == 0))
LANEWISE(rem_u64, uint64_t, uint64_t, b ? a % b : UINT64_MAX)
LANEWISE(rem_s64, int64_t, int64_t, b == 0 ? -1 : b == -1 ? 0 : a % b)

LANEWISE(min_u32, uint32_t, uint32_t, MIN(a, b))
LANEWISE(min_s32, int32_t, int32_t, MIN(a, b))
LANEWISE(min_relu_s32, int32_t, int32_t, MAX(MIN(a, b), 0))
LANEWISE(min_u64, uint64_t, uint64_t, MIN(a, b))
LANEWISE(min_s64, int64_t, int64_t, MIN(a, b))
LANEWISE(max_u32, uint32_t, uint32_t, MAX(a, b))
LANEWISE(max_s32, int32_t, int32_t, MAX(a, b))
LANEWISE(max_relu_s32, int32_t, int32_t, MAX(MAX(a, b), 0))
LANEWISE(max_u64, uint64_t, uint64_t, MAX(a, b))
LANEWISE(max_s64, int64_t, int64_t, MAX(a, b))

LANEWISE(sad_u32, uint32_t, uint32_t, c + MAX(a, b) - MIN(a, b))
LANEWISE(sad_s32, uint32_t, int32_t, (uint32_t)c + MAX(a, b) - MIN(a, b))
LANEWISE(sad_u64, uint64_t, uint64_t, c + MAX(a, b) - MIN(a, b))
LANEWISE(sad_s64, uint64_t, int64_t, (uint64_t)c + MAX(a, b) - MIN(a, b))

enum { FIRST_SIGNED = 1, SECOND_SIGNED = 2, UPPER_BYTES = 4 };

ALWAYS_INLINE int32_t field(uint32_t word, unsigned index, unsigned bits, bool is_signed)
{
    uint32_t top = word << (32 - bits - index * bits);
    return is_signed ? (int32_t)top >> (32 - bits) : (int32_t)(top >> (32 - bits));
}

ALWAYS_INLINE uint32_t dot(uint32_t a, uint32_t b, unsigned count, uint32_t mode)
{
    uint32_t sum = 0;

    b >>= mode & UPPER_BYTES ? 16 : 0;
    for (unsigned i = 0; i < count; i++)
        sum += field(a, i, 32 / count, mode & FIRST_SIGNED) * field(b, i, 8, mode & SECOND_SIGNED);
    return sum;
}

LANEWISE(dp4a, uint32_t, uint32_t, c + dot(a, b, 4, in->mode))
LANEWISE(dp2a, uint32_t, uint32_t, c + dot(a, b, 2, in->mode))

static const Rule rules[] = {
    {OP_add, S32, add_sat_s32, {MOD_SAT}},
    {OP_add, INT32, add_32},
    {OP_add, INT64, add_64},
    {OP_sub, S32, sub_sat_s32, {MOD_SAT}},
    {OP_sub, INT32, sub_32},
    {OP_sub, INT64, sub_64},
    {OP_neg, INT32, neg_32},
    {OP_neg, INT64, neg_64},
    {OP_abs, S32, abs_s32},
    {OP_abs, S64, abs_s64},
    {OP_mul, INT32, mul_lo_32, {MOD_LO}},
    {OP_mul, INT64, mul_lo_64, {MOD_LO}},
    {OP_mul, U16, mul_hi_u16, {MOD_HI}},
    {OP_mul, S16, mul_hi_s16, {MOD_HI}},
    {OP_mul, U32, mul_hi_u32, {MOD_HI}},
    {OP_mul, S32, mul_hi_s32, {MOD_HI}},
    {OP_mul, U64, mul_hi_u64, {MOD_HI}},
    {OP_mul, S64, mul_hi_s64, {MOD_HI}},
    {OP_mul, U32, mul_wide_u32, {MOD_WIDE}},
    {OP_mul, S32, mul_wide_s32, {MOD_WIDE}},
    {OP_mad, INT32, mad_lo_32, {MOD_LO}},
    {OP_mad, INT64, mad_lo_64, {MOD_LO}},
    {OP_mad, U16, mad_hi_u16, {MOD_HI}},
    {OP_mad, S16, mad_hi_s16, {MOD_HI}},
    {OP_mad, U32, mad_hi_u32, {MOD_HI}},
    {OP_mad, S32, mad_hi_sat_s32, {MOD_HI, MOD_SAT}},
    {OP_mad, S32, mad_hi_s32, {MOD_HI}},
    {OP_mad, U64, mad_hi_u64, {MOD_HI}},
    {OP_mad, S64, mad_hi_s64, {MOD_HI}},
    {OP_mad, U32, mad_wide_u32, {MOD_WIDE}},
    {OP_mad, S32, mad_wide_s32, {MOD_WIDE}},
    {OP_mul24, U32, mul24_lo_u32, {MOD_LO}},
    {OP_mul24, S32, mul24_lo_s32, {MOD_LO}},
    {OP_mul24, U32, mul24_hi_u32, {MOD_HI}},
    {OP_mul24, S32, mul24_hi_s32, {MOD_HI}},
    {OP_mad24, U32, mad24_lo_u32, {MOD_LO}},
    {OP_mad24, S32, mad24_lo_s32, {MOD_LO}},
    {OP_mad24, U32, mad24_hi_u32, {MOD_HI}},
    {OP_mad24, S32, mad24_hi_sat_s32, {MOD_HI, MOD_SAT}},
    {OP_mad24, S32, mad24_hi_s32, {MOD_HI}},
    {OP_div, U32, div_u32},
    {OP_div, S32, div_s32},
    {OP_div, U64, div_u64},
    {OP_div, S64, div_s64},
    {OP_rem, U32, rem_u32},
    {OP_rem, S32, rem_s32},
    {OP_rem, U64, rem_u64},
    {OP_rem, S64, rem_s64},
    {OP_min, U32, min_u32},
    {OP_min, S32, min_relu_s32, {MOD_RELU}},
    {OP_min, S32, min_s32},
    {OP_min, U64, min_u64},
    {OP_min, S64, min_s64},
    {OP_max, U32, max_u32},
    {OP_max, S32, max_relu_s32, {MOD_RELU}},
    {OP_max, S32, max_s32},
    {OP_max, U64, max_u64},
    {OP_max, S64, max_s64},
    {OP_sad, U32, sad_u32},
    {OP_sad, S32, sad_s32},
    {OP_sad, U64, sad_u64},
    {OP_sad, S64, sad_s64},
    {OP_dp4a, U32 | S32, dp4a},
    {OP_dp2a, U32 | S32, dp2a, {MOD_LO}},
    {OP_dp2a, U32 | S32, dp2a, {MOD_HI}},
};

SELECTOR(integer)
{
    d->insn->mode = type_is_signed(d->type) * FIRST_SIGNED |
                    type_is_signed(d->ptx->types[1]) * SECOND_SIGNED |
                    insn_has(d->ptx, MOD_HI) * UPPER_BYTES;
    return apply_rules(d, rules, COUNT_OF(rules));
}

SELECTOR(arithmetic)
{
    if (type_is_among(d->type, PAIRS))
        return select_video(d);
    return type_is_integer(d->type) ? VARIANT(select_integer)(d) : VARIANT(select_floating)(d);
}
