#include "vm/texture/texel.h"

#include "ptx/formats.h"

#include <float.h>

static int32_t integer_at(const Texture *texture, const uint8_t *texel, unsigned channel)
{
    unsigned spare_bits = 32 - 8 * texture->channel_bytes;
    uint32_t bits = 0;

    memcpy(&bits, texel + (size_t)channel * texture->channel_bytes, texture->channel_bytes);
    return texture->kind == CHANNEL_SIGNED ? (int32_t)(bits << spare_bits) >> spare_bits
                                           : (int32_t)bits;
}

int32_t scaled_integer(const Texture *texture, const uint8_t *texel, unsigned channel)
{
    int32_t one = full_scale(texture, texture->channel_bytes);
    float least = texture->kind == CHANNEL_SIGNED ? -1 : 0;

    return texel ? MAX(integer_at(texture, texel, channel), -one)
                 : (int32_t)lrintf(fminf(fmaxf(texture->border[channel], least), 1) * (float)one);
}

static bool is_srgb(const Texture *texture, unsigned channel)
{
    return texture->is_srgb && channel < 3;
}

static float from_srgb(float value)
{
    return value <= 0.04045F ? value / 12.92F : powf((value + 0.055F) / 1.055F, 2.4F);
}

uint32_t texel_channel(const Texture *texture, const uint8_t *texel, unsigned channel)
{
    if (channel >= texture->channels)
        return 0;
    if (texture->scales_values) {
        float value = (float)scaled_integer(texture, texel, channel) /
                      (float)full_scale(texture, texture->channel_bytes);
        return float_bits(is_srgb(texture, channel) ? from_srgb(value) : value);
    }
    if (!texel)
        return float_bits(texture->border[channel]);
    uint32_t bits = integer_at(texture, texel, channel);
    bool is_half = holds_halves(texture);
    return is_half ? float_bits(widened(bits, format_of(TYPE_F16))) : bits;
}

static float blend_integers(const Texture *texture, const Taps *taps, const uint8_t *const *texels,
                            unsigned channel)
{
    int32_t sum = 0;

    for (unsigned tap = 0; tap < taps->count; tap++)
        sum += taps->weights[tap] * scaled_integer(texture, texels[tap], channel);
    return blended_integer(texture, sum);
}

static int exponent_of(double value)
{
    return isnormal(value) ? ilogb(value) + 1 : FLT_MIN_EXP;
}

/* Each quad's texels are cut to the precision of its largest. The sum is rounded to the texels'
 * own format, with ties away from zero. */
static float blend_floats(const Texture *texture, const Taps *taps, const uint8_t *const *texels,
                          unsigned channel)
{
    bool is_half = holds_halves(texture);
    int digits = is_half ? HALF_DIGITS : FLT_MANT_DIG, exponents[MOST_QUADS];
    double values[MOST_TAPS], sum = 0;

    for (unsigned quad = 0; quad < MOST_QUADS; quad++)
        exponents[quad] = FLT_MIN_EXP;
    for (unsigned tap = 0; tap < taps->count; tap++) {
        values[tap] = bits_float(texel_channel(texture, texels[tap], channel));
        exponents[taps->quads[tap]] = MAX(exponents[taps->quads[tap]], exponent_of(values[tap]));
    }
    for (unsigned tap = 0; tap < taps->count; tap++) {
        double unit = ldexp(1, exponents[taps->quads[tap]] - digits - GUARD_BITS);
        sum += trunc(values[tap] / unit) * unit * taps->weights[tap] / WHOLE_WEIGHT;
    }
    double unit = ldexp(1, exponent_of(sum) - digits);
    return canonical((float)(round(sum / unit) * unit));
}

uint32_t texel_blend(const Texture *texture, const Taps *taps, const uint8_t *const *texels,
                     unsigned channel)
{
    bool blends = texture->blends_texels || taps->count > 1;

    if (!blends || channel >= texture->channels)
        return texel_channel(texture, texels[0], channel);
    return float_bits(texture->scales_values && !is_srgb(texture, channel)
                          ? blend_integers(texture, taps, texels, channel)
                          : blend_floats(texture, taps, texels, channel));
}
