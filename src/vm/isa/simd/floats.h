/* Floating-point operands and results, under an instruction's modifiers. */
#pragma once

#include "ptx/formats.h"
#include "vm/isa/simd/lanes.h"

/* The bits of a floating-point instruction's mode. The rest are the handler's own. */
enum {
    MODE_FTZ = 1,
    MODE_SAT = 2,
    MODE_TOWARD_ZERO = 4,
    MODE_DOWNWARD = 8,
    MODE_UPWARD = 16,
    MODE_DIRECTED = MODE_TOWARD_ZERO | MODE_DOWNWARD | MODE_UPWARD,
    MODE_OWN = 32,
};

/* Of `min` and `max`. */
enum { MODE_MAX = MODE_OWN, MODE_KEEPS_NAN = MODE_OWN << 1, MODE_XORSIGN = MODE_OWN << 2 };

static inline uint32_t take_extreme_mode(Decoding *d)
{
    if (d->ptx->op == OP_min || d->ptx->op == OP_max)
        d->insn->mode |= (d->ptx->op == OP_max) * MODE_MAX |
                         take(d, MOD_KEEP_NAN) * MODE_KEEPS_NAN |
                         (take(d, MOD_XORSIGN) && take(d, MOD_ABS)) * MODE_XORSIGN;
    return d->insn->mode;
}

ALWAYS_INLINE float extreme(float a, float b, uint32_t mode)
{
    uint32_t sign = mode & MODE_XORSIGN ? SIGN32 : 0;
    float x = bits_float(float_bits(a) & ~sign), y = bits_float(float_bits(b) & ~sign);
    float chosen = mode & MODE_MAX ? greatest(x, y) : least(x, y);

    chosen = bits_float(float_bits(chosen) | ((float_bits(a) ^ float_bits(b)) & sign));
    return mode & MODE_KEEPS_NAN && isunordered(a, b) ? NAN : chosen;
}

ALWAYS_INLINE void read_floats(const Warp *w, const Insn *in, unsigned source, float out[WARP_SIZE])
{
    copy_all(out, reg(w, in->src[source]), sizeof(float));
    if (UNLIKELY(in->mode & MODE_FTZ))
        FOR_LANES (l)
            out[l] = flushed(out[l]);
}

/* The f16 at this shift in each word. A NaN stays one. */
ALWAYS_INLINE void widen_halves(const uint32_t *restrict word, unsigned shift, float *restrict out)
{
#if defined __AVX512F__
    for (int l = 0; l < WARP_SIZE; l += 16)
        _mm512_storeu_ps(out + l,
                         _mm512_cvtph_ps(_mm512_cvtepi32_epi16(_mm512_srl_epi32(
                             _mm512_loadu_si512(word + l), _mm_cvtsi32_si128((int)shift)))));
#else
    FOR_LANES (l)
        out[l] = widened(word[l] >> shift & UINT16_MAX, format_of(TYPE_F16));
#endif
}

/* The lower (0) or upper (1) 16-bit values of a source. */
ALWAYS_INLINE void read_halves(const Warp *w, const Insn *in, unsigned source, unsigned half,
                               Format format, float out[WARP_SIZE])
{
    const uint32_t *bits = words(w, in->src[source]);
    uint32_t least_kept = in->mode & MODE_FTZ ? 1U << format.fraction_bits : 0;

    FOR_LANES (l) {
        uint32_t value = bits[l] >> 16 * half & 0xffff;
        out[l] = widened((value & 0x7fff) < least_kept ? value & 0x8000 : value, format);
    }
}

ALWAYS_INLINE Step commit_floats(Warp *w, const Insn *in, float out[WARP_SIZE], Mask active)
{
    if (UNLIKELY(in->mode & MODE_FTZ))
        FOR_LANES (l)
            out[l] = flushed(out[l]);
    if (UNLIKELY(in->mode & MODE_SAT))
        FOR_LANES (l)
            out[l] = saturated(out[l]);
    return commit(w, in->dst[0], out, sizeof(float), active);
}

/* `.ftz` judges a result as if the exponent had no lower limit. Of lanes whose result was rounded
 * to the least normal value, gives those for which it would then have been less. */
Mask VARIANT(barely_subnormal)(const Insn *in, const float *a, const float *b, const float *c,
                               Mask lanes);

/* Like LANEWISE, for f32 with `.ftz` and `.sat`. */
#define FLOATWISE(name, ...)                                                                       \
    ALWAYS_INLINE float name##_lane(float a, float b, float c)                                     \
    {                                                                                              \
        return canonical(__VA_ARGS__);                                                             \
    }                                                                                              \
    LANEWISE(name##_plain, float, float, name##_lane(a, b, c))                                     \
    static Step name(Warp *w, const Insn *in, Mask active)                                         \
    {                                                                                              \
        float a[WARP_SIZE], b[WARP_SIZE], c[WARP_SIZE], out[WARP_SIZE];                            \
                                                                                                   \
        if (LIKELY(!(in->mode & (MODE_FTZ | MODE_SAT))))                                           \
            return name##_plain(w, in, active);                                                    \
        read_floats(w, in, 0, a);                                                                  \
        read_floats(w, in, 1, b);                                                                  \
        read_floats(w, in, 2, c);                                                                  \
        FOR_LANES (l)                                                                              \
            out[l] = name##_lane(a[l], b[l], c[l]);                                                \
        Mask doubtful = LANES_WHERE(fabsf(out[l]) == FLT_MIN);                                     \
        if (UNLIKELY(doubtful && in->mode & MODE_FTZ))                                             \
            FOR_ACTIVE (l, VARIANT(barely_subnormal)(in, a, b, c, doubtful))                       \
                out[l] *= 0;                                                                       \
        return commit_floats(w, in, out, active);                                                  \
    }

/* Takes `.ftz`, `.sat` and the rounding. For a direction other than nearest, returns a handler that
 * runs this one with the host rounding that way. */
Handler *VARIANT(with_float_mode)(Decoding *d, Handler *handler);

/* Replaces each x with the card's approximation of 2^x. */
void VARIANT(exponential_unit)(float x[WARP_SIZE]);
