/* The arithmetic of a texture unit: which texels a lookup reads, and their weights. */
#pragma once

#include "vm/texture/texture.h"

/* A quad is the 2 by 2 texels that are blended at once: those of one slice of one level. */
enum { QUAD_TAPS = 4, MOST_QUADS = 4, MOST_TAPS = MOST_QUADS * QUAD_TAPS };
/* Positions and weights have eight bits of fraction. */
enum { WEIGHT_BITS = 8, WHOLE_WEIGHT = 1 << WEIGHT_BITS };

typedef struct {
    unsigned axes;
    float at[TEXTURE_AXES];
    int32_t index[TEXTURE_AXES]; /* added to the texel that `at` selects */
    bool by_index;               /* `at` is not used, and nothing is filtered */
    bool is_cube;                /* `at` is a direction */
    bool gathers;                /* the four texels of a 2D blend are wanted apart */
    uint32_t layer;
    float level;
} TextureLookup;

typedef struct {
    unsigned count;
    uint64_t addresses[MOST_TAPS]; /* zero for the border */
    uint16_t weights[MOST_TAPS];   /* they add up to WHOLE_WEIGHT */
    uint8_t quads[MOST_TAPS];
} Taps;

/* A coordinate that runs from 0 to 1 is first cut to 21 bits, or more on a very large texture. */
static inline double coordinate_steps(uint32_t size)
{
    double steps = 0x1p21;

    while (steps < 128.0 * size)
        steps *= 2;
    return steps;
}

static inline unsigned part_of(unsigned weight, unsigned fraction)
{
    return (weight * fraction + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
}

void sampler_plan(const Texture *texture, TextureLookup lookup, Taps *taps);
/* The level at which one step across or down the screen is about one texel. */
float sampler_level(const Texture *texture, unsigned axes, const float *across, const float *down);
