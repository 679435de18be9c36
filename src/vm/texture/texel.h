/* What texels are worth, alone and blended, to the card's last bit. */
#pragma once

#include "vm/texture/sampler.h"

enum { LARGEST_TEXEL = 16 };

/* The bits of a channel, as a 32-bit integer or a float. A null texel is the border. */
uint32_t texel_channel(const Texture *texture, const uint8_t *texel, unsigned channel);
/* The same for a whole lookup, given a texel for each tap. */
uint32_t texel_blend(const Texture *texture, const Taps *taps, const uint8_t *const *texels,
                     unsigned channel);
