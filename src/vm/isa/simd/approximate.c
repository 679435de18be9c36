/* The `.approx` and `.full` instructions, as an H100 computes them. A unit takes subnormals for
 * zero and gives none; without `.ftz` its operand is scaled out of that range first. */
#include "device/curves.h"
#include "vm/isa/simd/floats.h"

enum { FRACTION = (1 << 23) - 1, ALONG = (1 << SEGMENT_BITS) - 1 };

typedef void Unit(float x[WARP_SIZE]);

/* To 15 bits. The card leaves out the partial products that lie below them. */
ALWAYS_INLINE uint16_t rough_square(uint16_t upper_bits)
{
    uint16_t sum = 0;

#pragma GCC unroll 7
    for (unsigned i = 0; i < 7; i++)
        sum += (int16_t)(upper_bits << (i + 1)) < 0
                   ? (uint16_t)((upper_bits >> i & 0x3fff >> 2 * i) + (0x2000 >> 2 * i))
                   : 0;
    return sum;
}

/* A position is a segment's number, then SEGMENT_BITS for the way along it. */
ALWAYS_INLINE void look_up(const int32_t *table, unsigned segments,
                           const uint32_t positions[WARP_SIZE], int32_t *restrict out)
{
#ifdef __AVX512F__
    for (int l = 0; l < WARP_SIZE; l += 16) {
        __m512i at = _mm512_srli_epi32(_mm512_loadu_si512(positions + l), SEGMENT_BITS), found = at;
#pragma GCC unroll 4
        for (unsigned first = 0; first < segments; first += 32)
            found = _mm512_mask_mov_epi32(
                found, _mm512_cmpge_epu32_mask(at, _mm512_set1_epi32((int)first)),
                _mm512_permutex2var_epi32(_mm512_load_si512(table + first), at,
                                          _mm512_load_si512(table + first + 16)));
        _mm512_storeu_si512(out + l, found);
    }
#elif defined __AVX2__
    for (const uint32_t *at = positions; at < positions + WARP_SIZE; at += 8, out += 8)
        _mm256_storeu_si256(
            (void *)out,
            _mm256_setr_epi32(table[at[0] >> SEGMENT_BITS], table[at[1] >> SEGMENT_BITS],
                              table[at[2] >> SEGMENT_BITS], table[at[3] >> SEGMENT_BITS],
                              table[at[4] >> SEGMENT_BITS], table[at[5] >> SEGMENT_BITS],
                              table[at[6] >> SEGMENT_BITS], table[at[7] >> SEGMENT_BITS]));
#else
    FOR_LANES (l)
        out[l] = table[positions[l] >> SEGMENT_BITS];
#endif
}

/* The value, in units of 2^-26, and the 15 bits below those. */
typedef struct {
    int32_t high[WARP_SIZE], low[WARP_SIZE];
} Fixed;

ALWAYS_INLINE void interpolate(const Curve *curve, unsigned segments,
                               const uint32_t positions[WARP_SIZE], Fixed *restrict out)
{
    int32_t constant[WARP_SIZE], linear[WARP_SIZE], square[WARP_SIZE];
    uint16_t squared[WARP_SIZE];

    look_up(curve->constant, segments, positions, constant);
    look_up(curve->linear, segments, positions, linear);
    look_up(curve->square, segments, positions, square);
    FOR_LANES (l)
        squared[l] = rough_square((positions[l] & ALONG) >> 2);
    /* The linear term takes more than a word, so it is added in two parts. */
    FOR_LANES (l) {
        int32_t x = (int32_t)(positions[l] & ALONG);
        int32_t lower = curve->bias + 4 * square[l] * squared[l] + linear[l] * (x & 0x1ff);
        int32_t upper = linear[l] * (x >> 9) + (lower >> 9);
        out->high[l] = constant[l] + (upper >> 6);
        out->low[l] = (upper & 0x3f) << 9 | (lower & 0x1ff);
    }
}

ALWAYS_INLINE double exact(const Fixed *y, unsigned lane)
{
    return y->high[lane] * 0x1p-26 + y->low[lane] * 0x1p-41;
}

ALWAYS_INLINE float truncated(double x)
{
    return (float)bits_double(double_bits(x) >> 29 << 29);
}

ALWAYS_INLINE int32_t exponent_of(float x)
{
    return (int32_t)(float_bits(x) >> 23 & 0xff) - 127;
}

/* For a value of 24 bits or more, which is cut short. The result must be normal. With its first
 * unwanted bit clear, a number rounds down. */
ALWAYS_INLINE float scaled(int32_t high, int32_t exponent)
{
    return bits_float(float_bits((float)(high & ~(high >> FLT_MANT_DIG))) +
                      ((uint32_t)(exponent - 26) << 23));
}

static void reciprocal_unit(float x[WARP_SIZE])
{
    uint32_t positions[WARP_SIZE];
    Fixed y;

    FOR_LANES (l)
        positions[l] = (float_bits(x[l]) & FRACTION) << 1;
    interpolate(&reciprocal_curve, MOST_SEGMENTS, positions, &y);
    FOR_LANES (l) {
        float size = fabsf(x[l]), value = scaled(y.high[l], -exponent_of(size));
        value = size < FLT_MIN ? INFINITY : size > 0x1p126F ? 0 : value;
        x[l] = isnan(size) ? size : copysignf(value, x[l]);
    }
}

/* An odd exponent selects the second half of the curve. */
ALWAYS_INLINE uint32_t root_position(float x)
{
    return (float_bits(x) ^ (FRACTION + 1)) & (2 * FRACTION + 1);
}

static void reciprocal_root_unit(float x[WARP_SIZE])
{
    uint32_t positions[WARP_SIZE];
    Fixed y;

    FOR_LANES (l)
        positions[l] = root_position(x[l]);
    interpolate(&reciprocal_root_curve, MOST_SEGMENTS, positions, &y);
    FOR_LANES (l) {
        float value = scaled(positions[l] ? y.high[l] : 1 << 26, -(exponent_of(x[l]) >> 1));
        value = x[l] > FLT_MAX ? 0 : x[l] > 0 ? value : NAN;
        x[l] = fabsf(x[l]) < FLT_MIN ? copysignf(INFINITY, x[l]) : value;
    }
}

static void root_unit(float x[WARP_SIZE])
{
    uint32_t positions[WARP_SIZE];
    Fixed y;

    FOR_LANES (l)
        positions[l] = root_position(x[l]);
    interpolate(&root_curve, MOST_SEGMENTS, positions, &y);
    FOR_LANES (l) {
        float value = scaled(y.high[l], exponent_of(x[l]) >> 1);
        value = x[l] > FLT_MAX ? INFINITY : x[l] > 0 ? value : NAN;
        x[l] = fabsf(x[l]) < FLT_MIN ? copysignf(0, x[l]) : value;
    }
}

/* A negative operand with a fraction is negated by complementing its bits. */
void VARIANT(exponential_unit)(float x[WARP_SIZE])
{
    uint32_t positions[WARP_SIZE];
    int32_t whole[WARP_SIZE];
    Fixed y;

    FOR_LANES (l) {
        int32_t fixed = (int32_t)((fabsf(x[l]) < 128 ? x[l] : 0) * 0x1p23F);
        fixed -= (fixed < 0) & ((fixed & FRACTION) != 0);
        positions[l] = fixed & FRACTION;
        whole[l] = fixed >> 23;
    }
    interpolate(&exponential_curve, FEWEST_SEGMENTS, positions, &y);
    FOR_LANES (l) {
        float value = x[l] >= 128 ? INFINITY : x[l] < -126 ? 0 : scaled(y.high[l], whole[l] + 1);
        x[l] = isnan(x[l]) ? x[l] : value;
    }
}

/* So is a negative result, which has 37 bits after the point. */
static void logarithm_unit(float x[WARP_SIZE])
{
    uint32_t positions[WARP_SIZE];
    Fixed y;

    FOR_LANES (l)
        positions[l] = float_bits(x[l]) & FRACTION;
    interpolate(&logarithm_curve, FEWEST_SEGMENTS, positions, &y);
    FOR_LANES (l) {
        double fraction = bits_double(double_bits(exact(&y, l) + 2) >> 14 << 14) - 2;
        float value = truncated(fraction + exponent_of(x[l]) + (x[l] < 1 ? 0x1p-37 : 0));
        value = x[l] > FLT_MAX ? INFINITY : x[l] == 1 ? 0 : x[l] > 0 ? value : NAN;
        x[l] = fabsf(x[l]) < FLT_MIN ? -INFINITY : value;
    }
}

/* The angle becomes a fraction of a turn, with 25 bits. */
static void wave(float x[WARP_SIZE], bool is_cosine)
{
    const double turns_per_radian = 0.15915494F;
    uint32_t positions[WARP_SIZE], angles[WARP_SIZE];
    Fixed y;

    FOR_LANES (l) {
        float turns = truncated(fabsf(x[l]) * turns_per_radian);
        turns = turns < 0x1p23F ? turns : 0;
        angles[l] = (int32_t)((turns - (float)(int32_t)turns) * 0x1p25F) + (is_cosine << 23);
        positions[l] = (angles[l] ^ -(angles[l] >> 23 & 1)) & FRACTION;
    }
    interpolate(&sine_curve, FEWEST_SEGMENTS, positions, &y);
    FOR_LANES (l) {
        uint32_t sign = (angles[l] << 7 ^ (is_cosine ? 0 : float_bits(x[l]))) & SIGN32;
        x[l] =
            fabsf(x[l]) <= FLT_MAX ? bits_float(float_bits(truncated(exact(&y, l))) | sign) : NAN;
    }
}

ALWAYS_INLINE Step commit_canonical(Warp *w, const Insn *in, float x[WARP_SIZE], Mask active)
{
    FOR_LANES (l)
        x[l] = canonical(x[l]);
    return commit(w, in->dst[0], x, sizeof x[0], active);
}

/* What brings a subnormal into range. With `.ftz` there is none left. */
ALWAYS_INLINE float lift(float x)
{
    return fabsf(x) < FLT_MIN ? 0x1p24F : 1;
}

/* A subnormal operand is lifted; its result is then multiplied by `factor`, and `term` is added. */
static Step run_unit(Warp *w, const Insn *in, Mask active, Unit *unit, float factor, float term)
{
    float a[WARP_SIZE], x[WARP_SIZE];

    read_floats(w, in, 0, a);
    FOR_LANES (l)
        x[l] = a[l] * lift(a[l]);
    unit(x);
    FOR_LANES (l)
        x[l] = fabsf(a[l]) < FLT_MIN ? x[l] * factor + term : x[l];
    return commit_canonical(w, in, x, active);
}

static Step sqrt_approx(Warp *w, const Insn *in, Mask active)
{
    return run_unit(w, in, active, root_unit, 0x1p-12F, -0.0F);
}

static Step rsqrt_approx(Warp *w, const Insn *in, Mask active)
{
    return run_unit(w, in, active, reciprocal_root_unit, 0x1p12F, -0.0F);
}

static Step lg2_approx(Warp *w, const Insn *in, Mask active)
{
    return run_unit(w, in, active, logarithm_unit, 1, -24);
}

static Step ex2_approx(Warp *w, const Insn *in, Mask active)
{
    const float *a = reg(w, in->src[0]);
    float x[WARP_SIZE], lowest = in->mode & MODE_FTZ ? -INFINITY : -126;

    FOR_LANES (l)
        x[l] = a[l] < lowest ? a[l] / 2 : a[l];
    VARIANT(exponential_unit)(x);
    FOR_LANES (l)
        x[l] *= a[l] < lowest ? x[l] : 1;
    return commit_canonical(w, in, x, active);
}

static Step sin_or_cos(Warp *w, const Insn *in, Mask active)
{
    float x[WARP_SIZE];

    read_floats(w, in, 0, x);
    wave(x, in->site->origin->op == OP_cos);
    return commit_canonical(w, in, x, active);
}

/* The mode says that a divisor is scaled down if its reciprocal would be subnormal. */
enum { FULL_RANGE = MODE_OWN };

static Step divide(Warp *w, const Insn *in, Mask active)
{
    bool has_dividend = in->site->origin->op == OP_div, flushes = in->mode & MODE_FTZ;
    float a[WARP_SIZE], b[WARP_SIZE], large = in->mode & FULL_RANGE ? 0.25F : 1;

    read_floats(w, in, 0, a);
    read_floats(w, in, has_dividend, b);
    FOR_LANES (l) {
        float scale = fabsf(b[l]) > 0x1p126F ? large : flushes ? 1 : lift(b[l]);
        a[l] = (has_dividend ? a[l] : 1) * scale;
        b[l] *= scale;
    }
    reciprocal_unit(b);
    FOR_LANES (l) {
        float dividend = flushes ? flushed(a[l]) : a[l];
        bool is_tiny = fabsf(2 * dividend * b[l]) < 2 * FLT_MIN;
        b[l] = flushes && is_tiny ? copysignf(0, dividend * b[l]) : dividend * b[l];
    }
    return commit_canonical(w, in, b, active);
}

/* The coarse f64 forms see and give only the upper word, and no subnormals. */
static void coarse(const double *a, bool takes_root, double out[WARP_SIZE])
{
    int32_t exponents[WARP_SIZE];
    float x[WARP_SIZE];

    FOR_ACTIVE (l, ALL_LANES) {
        double upper = bits_double(double_bits(a[l]) >> 32 << 32);
        exponents[l] =
            isnormal(upper) ? ((int32_t)(double_bits(upper) >> 52 & 0x7ff) - 1023) & ~1 : 0;
        x[l] = (float)(upper * power_of_two(-exponents[l] / 2) * power_of_two(-exponents[l] / 2));
    }
    (takes_root ? reciprocal_root_unit : reciprocal_unit)(x);
    FOR_ACTIVE (l, ALL_LANES) {
        double step = power_of_two(-exponents[l] / 2),
               value = x[l] * step * (takes_root ? 1 : step);
        uint64_t kept = fabs(value) < DBL_MIN ? SIGN64 : UINT64_MAX << 32;
        out[l] =
            bits_double(isnan(value) ? (uint64_t)CANONICAL_NAN << 32 : double_bits(value) & kept);
    }
}

static Step coarse_f64(Warp *w, const Insn *in, Mask active)
{
    double out[WARP_SIZE];

    coarse(reg(w, in->src[0]), in->site->origin->op == OP_rsqrt, out);
    return commit(w, in->dst[0], out, sizeof out[0], active);
}

/* One step of refinement from the coarse value. */
static Step rsqrt_f64(Warp *w, const Insn *in, Mask active)
{
    const double *a = reg(w, in->src[0]);
    double x[WARP_SIZE], out[WARP_SIZE];

    FOR_LANES (l)
        x[l] = a[l] < DBL_MIN ? a[l] * 0x1p54 : a[l];
    coarse(x, true, out);
    FOR_ACTIVE (l, active) {
        double y = out[l], error = fma(x[l], -(y * y), 1);
        y = fma(fma(error, 0.375, 0.5), y * error, y) * (a[l] < DBL_MIN ? 0x1p27 : 1);
        out[l] = a[l] > 0 && a[l] <= DBL_MAX ? y : with_invalid(1 / sqrt(a[l]), a[l], a[l]);
    }
    return commit(w, in->dst[0], out, sizeof out[0], active);
}

/* The nearest value, which is within the error that PTX allows but need not be the card's. */
LANEWISE(tanh_approx, float, float, canonical(tanhf(a)))

static const Rule rules[] = {
    {OP_div, F32, divide},
    {OP_rcp, F32, divide},
    {OP_rcp, F64, coarse_f64, {MOD_FTZ}},
    {OP_sqrt, F32, sqrt_approx},
    {OP_rsqrt, F32, rsqrt_approx},
    {OP_rsqrt, F64, coarse_f64, {MOD_FTZ}},
    {OP_rsqrt, F64, rsqrt_f64},
    {OP_sin, F32, sin_or_cos},
    {OP_cos, F32, sin_or_cos},
    {OP_lg2, F32, lg2_approx},
    {OP_ex2, F32, ex2_approx},
    {OP_tanh, F32, tanh_approx},
};

SELECTOR(approximate)
{
    bool full = take(d, MOD_FULL);
    Handler *handler = apply_rules(d, rules, COUNT_OF(rules));
    bool flushes = take(d, MOD_FTZ);

    take(d, MOD_APPROX);
    d->insn->mode = flushes * MODE_FTZ | (full || (d->ptx->op == OP_rcp && !flushes)) * FULL_RANGE;
    return handler;
}
