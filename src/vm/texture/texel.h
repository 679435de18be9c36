/* What texels are worth, alone and blended, to the card's last bit. */
#pragma once

#include "vm/texture/sampler.h"

enum { LARGEST_TEXEL = 16 };

/* The bits of a channel, as a 32-bit integer or a float. A null texel is the border. */
uint32_t texel_channel(const Texture *texture, const uint8_t *texel, unsigned channel);
/* The same for a whole lookup, given a texel for each tap. */
uint32_t texel_blend(const Texture *texture, const Taps *taps, const uint8_t *const *texels,
                     unsigned channel);

enum { HALF_DIGITS = 11, GUARD_BITS = 4 };

static inline bool holds_halves(const Texture *texture)
{
    return texture->kind == CHANNEL_FLOAT && texture->channel_bytes == 2;
}

/* The integer of this many bytes that stands for 1. */
static inline int32_t full_scale(const Texture *texture, unsigned bytes)
{
    return (1 << (8 * bytes - (texture->kind == CHANNEL_SIGNED))) - 1;
}

/* The border's colour, for a null texel, is stored as a texel would be. */
int32_t scaled_integer(const Texture *texture, const uint8_t *texel, unsigned channel);

/* From the weighted sum of scaled integers. The result has 16 bits, whatever the texels have. */
static inline float blended_integer(const Texture *texture, int32_t sum)
{
    if (texture->channel_bytes == 2)
        sum = (sum + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    else if (texture->kind == CHANNEL_UNSIGNED)
        sum += (sum + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    else /* the card's short way to multiply by 32767 / (127 * 256) */
        sum += ((sum >> 4) + (sum >> 12) + 4) >> 3;
    return (float)sum / (float)full_scale(texture, 2);
}
