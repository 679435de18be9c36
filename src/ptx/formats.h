/* The card's ways with floating-point values: one NaN, flushing, saturation, and the formats that
 * the host lacks. Nothing here needs a branch, so that loops over lanes vectorise. */
#pragma once

#include "ptx/ir.h"

#include <float.h>
#include <math.h>

#define CANONICAL_NAN UINT32_C(0x7fffffff)
#define INVALID_F64 UINT64_C(0xfff8000000000000)
#define SIGN32 UINT32_C(0x80000000)
#define SIGN64 (UINT64_C(1) << 63)

ALWAYS_INLINE uint32_t float_bits(float value)
{
    return (union {
               float f;
               uint32_t u;
           }){.f = value}
        .u;
}

ALWAYS_INLINE float bits_float(uint32_t bits)
{
    return (union {
               float f;
               uint32_t u;
           }){.u = bits}
        .f;
}

ALWAYS_INLINE uint64_t double_bits(double value)
{
    return (union {
               double f;
               uint64_t u;
           }){.f = value}
        .u;
}

ALWAYS_INLINE double bits_double(uint64_t bits)
{
    return (union {
               double f;
               uint64_t u;
           }){.u = bits}
        .f;
}

ALWAYS_INLINE float flushed(float x)
{
    return bits_float(float_bits(x) & 0x7f800000 ? float_bits(x) : float_bits(x) & SIGN32);
}

ALWAYS_INLINE float canonical(float x)
{
    return isnan(x) ? bits_float(CANONICAL_NAN) : x;
}

ALWAYS_INLINE float saturated(float x)
{
    return x > 1 ? 1 : x > 0 ? x : 0;
}

/* A NaN loses to a number, and -0 is less than +0. */
ALWAYS_INLINE float least(float a, float b)
{
    return a == b ? bits_float(float_bits(a) | float_bits(b)) : a < b || isnan(b) ? a : b;
}

ALWAYS_INLINE float greatest(float a, float b)
{
    return a == b ? bits_float(float_bits(a) & float_bits(b)) : a > b || isnan(b) ? a : b;
}

/* Of several f64 NaNs the card passes on the second operand's, or else the third's. */
ALWAYS_INLINE double unless_nan(double value, double stronger)
{
    return isnan(stronger) ? stronger : value;
}

/* An f64 NaN that came from no operand, as in 0 / 0, is negative on the card and on x86 alone. */
ALWAYS_INLINE double with_invalid(double result, double a, double b)
{
#ifdef __x86_64__
    return result;
#else
    return isnan(result) && !isunordered(a, b) ? bits_double(INVALID_F64) : result;
#endif
}

ALWAYS_INLINE double card_fma(double a, double b, double c)
{
    double addend = unless_nan(c, b);

    return with_invalid(fma(unless_nan(a, addend), b, addend), a, addend);
}

typedef struct {
    uint32_t exponent_bits, fraction_bits;
    uint32_t largest; /* the bits of its greatest finite value */
} Format;

/* Of one element, if the type is a pair. */
ALWAYS_INLINE Format format_of(PtxType type)
{
    switch (type) {
    case TYPE_F16:
    case TYPE_F16X2:
        return (Format){5, 10, 0x7bff};
    case TYPE_BF16:
    case TYPE_BF16X2:
        return (Format){8, 7, 0x7f7f};
    case TYPE_TF32:
        return (Format){8, 10, 0x3fbff};
    case TYPE_E4M3:
    case TYPE_E4M3X2:
        return (Format){4, 3, 0x7e};
    case TYPE_E5M2:
    case TYPE_E5M2X2:
        return (Format){5, 2, 0x7b};
    default:
        return (Format){8, 23, 0x7f7fffff};
    }
}

ALWAYS_INLINE uint32_t sign_of(Format format)
{
    return 1U << (format.exponent_bits + format.fraction_bits);
}

ALWAYS_INLINE int32_t bias_of(Format format)
{
    return (1 << (format.exponent_bits - 1)) - 1;
}

ALWAYS_INLINE double power_of_two(int64_t exponent)
{
    return bits_double((uint64_t)(exponent + 1023) << 52);
}

/* Exact. It takes no bits above the format's. */
ALWAYS_INLINE float widened(uint32_t bits, Format format)
{
    uint32_t magnitude = bits & (sign_of(format) - 1);
    uint32_t moved = magnitude << (23 - format.fraction_bits);
    float finite = bits_float(moved) * bits_float((uint32_t)(254 - bias_of(format)) << 23);

    return bits_float((magnitude > format.largest ? moved | 0x7f800000 : float_bits(finite)) |
                      (bits & sign_of(format) ? SIGN32 : 0));
}

/* Rounds as the host does at present: adding a large number pushes the unwanted bits out. Any NaN
 * gives the one with every bit but the sign. */
ALWAYS_INLINE uint32_t narrowed(double x, Format format)
{
    double least_normal = power_of_two(1 - bias_of(format));
    double beyond = power_of_two(bias_of(format) + 2);
    double inside = copysign(fabs(x) < beyond ? x : beyond, x);
    double unit = bits_double(double_bits(inside) & UINT64_C(0x7ff) << 52);
    double large =
        copysign(MAX(unit, least_normal) * power_of_two(52 - (int64_t)format.fraction_bits), x);
    double rounded = fabs(inside + large - large);
    float rebiased = (float)(rounded * power_of_two(bias_of(format) - 127));
    uint32_t magnitude = float_bits(rebiased) >> (23 - format.fraction_bits);
    uint32_t on_overflow = format.largest + (fabs(x * DBL_MAX) > DBL_MAX);

    magnitude = magnitude > format.largest || rounded > FLT_MAX ? on_overflow : magnitude;
    return isnan(x) ? sign_of(format) - 1
                    : magnitude | (double_bits(x) >> 63 ? sign_of(format) : 0);
}

/* The sum, with its last bit set if it is inexact, so that narrowing it does not round twice. */
ALWAYS_INLINE double sticky_sum(double a, double b)
{
    double sum = a + b, b_kept = sum - a, lost = (a - (sum - b_kept)) + (b - b_kept);
    uint64_t bits = double_bits(sum);

    return fabs(lost) > 0 ? bits_double((bits - ((bits ^ double_bits(lost)) >> 63)) | 1) : sum;
}
