#include "vm/texture/sampler.h"

#include "base/macros.h"

#include <math.h>

#define FARTHEST 0x1p40

/* Where a lookup falls along one axis: between two texels, of which -1 is the border. */
typedef struct {
    int64_t texels[2];
    unsigned fraction;
} Between;

static int64_t modulo(int64_t n, int64_t size)
{
    return (n % size + size) % size;
}

static int64_t apply_edge(Edge edge, int64_t texel, int64_t size)
{
    if (texel >= 0 && texel < size)
        return texel;
    switch (edge) {
    case EDGE_WRAP:
        return modulo(texel, size);
    case EDGE_MIRROR:
        texel = modulo(texel, 2 * size);
        return texel < size ? texel : 2 * size - 1 - texel;
    case EDGE_CLAMP:
        return texel < 0 ? 0 : size - 1;
    default:
        return -1;
    }
}

static double in_texels(double at, uint32_t size)
{
    double steps = coordinate_steps(size);

    return floor(at * steps) / steps * size;
}

static Between place_on_axis(const Texture *texture, const TextureLookup *lookup, unsigned axis,
                             uint32_t size)
{
    bool is_scaled = !lookup->by_index && (texture->scales_coordinates || lookup->is_cube);
    Edge edge = texture->edges[axis];
    double at = lookup->by_index || isnan(lookup->at[axis]) ? 0 : lookup->at[axis];
    unsigned fraction = 0;

    if (lookup->is_cube || (!is_scaled && edge != EDGE_BORDER))
        edge = EDGE_CLAMP;
    if (is_scaled)
        at = in_texels(at, size);
    at = at < -FARTHEST ? -FARTHEST : at > FARTHEST ? FARTHEST : at;
    if (!lookup->by_index && (texture->blends_texels || lookup->gathers)) {
        at = floor((at - 0.5) * WHOLE_WEIGHT + 0.5) / WHOLE_WEIGHT;
        fraction = (unsigned)((at - floor(at)) * WHOLE_WEIGHT);
    }
    int64_t texel = (int64_t)floor(at) + lookup->index[axis];
    if (edge == EDGE_CLAMP && (texel < 0 || texel >= size - 1))
        fraction = 0;
    return (Between){{apply_edge(edge, texel, size), apply_edge(edge, texel + 1, size)}, fraction};
}

/* The weight is split between the columns and then within each, so the parts are whole numbers too.
 * A texel with none is not read, so that it cannot be taken for a race or an undefined value. */
static void add_quad(const Texture *texture, const TextureLookup *lookup, const TextureLevel *level,
                     const Between *places, int64_t slice, unsigned weight, Taps *taps)
{
    unsigned right = part_of(weight, places[0].fraction), left = weight - right;
    unsigned first = part_of(left, WHOLE_WEIGHT - places[1].fraction);
    unsigned last = part_of(right, places[1].fraction);
    const unsigned weights[QUAD_TAPS] = {first, right - last, left - first, last};
    unsigned quad = taps->count ? taps->quads[taps->count - 1] + 1 : 0;

    for (unsigned corner = 0; corner < QUAD_TAPS; corner++) {
        int64_t x = places[0].texels[corner % 2], y = places[1].texels[corner / 2];
        uint64_t address = level->address + (lookup->layer + slice) * level->slice_pitch +
                           y * level->pitch + x * texel_bytes(texture);
        if (weights[corner] || lookup->gathers) {
            taps->addresses[taps->count] = x < 0 || y < 0 || slice < 0 ? 0 : address;
            taps->weights[taps->count] = weights[corner];
            taps->quads[taps->count++] = quad;
        }
    }
}

static void add_level(const Texture *texture, const TextureLookup *lookup, unsigned number,
                      unsigned weight, Taps *taps)
{
    const TextureLevel *level = &texture->levels[number];
    Between places[TEXTURE_AXES] = {0};

    for (unsigned axis = 0; axis < lookup->axes; axis++)
        places[axis] = place_on_axis(texture, lookup, axis, level->size[axis]);
    unsigned far = part_of(weight, places[2].fraction);
    add_quad(texture, lookup, level, places, places[2].texels[0], weight - far, taps);
    if (far)
        add_quad(texture, lookup, level, places, places[2].texels[1], far, taps);
}

/* Turns a direction into a place on the face that it points at, and returns the face. */
static unsigned project(float at[TEXTURE_AXES])
{
    float x = at[0], y = at[1], z = at[2];
    unsigned axis = fabsf(x) > fabsf(y) && fabsf(x) > fabsf(z) ? 0 : fabsf(y) > fabsf(z) ? 1 : 2;
    unsigned face = 2 * axis + (at[axis] < 0);
    const float across[CUBE_FACES] = {-z, z, x, x, x, -x},
                down[CUBE_FACES] = {-y, -y, z, -z, -y, -y};
    float distance = fabsf(at[axis]);

    at[0] = (across[face] / distance + 1) / 2;
    at[1] = (down[face] / distance + 1) / 2;
    return face;
}

void sampler_plan(const Texture *texture, TextureLookup lookup, Taps *taps)
{
    uint32_t slices = texture->levels[0].size[2];

    if (lookup.is_cube) {
        lookup.layer = MIN(lookup.layer, MAX(slices / CUBE_FACES, 1) - 1) * CUBE_FACES;
        lookup.layer += project(lookup.at);
        lookup.axes = 2;
    }
    /* The card reads a line as a plane at y = 0, which matters where the edge in y is a border. */
    if (lookup.axes == 1 && !lookup.by_index)
        lookup.axes = 2;
    lookup.layer = MIN(lookup.layer, slices - 1);
    taps->count = 0;
    if (texture->level_count == 1 || lookup.gathers) {
        add_level(texture, &lookup, 0, WHOLE_WEIGHT, taps);
        return;
    }
    float level =
        fminf(fmaxf(lookup.level + texture->level_bias, texture->least_level), texture->most_level);
    level = fminf(fmaxf(level, 0), (float)texture->level_count - 1);
    level = texture->blends_levels ? level : roundf(level);
    unsigned coarse = (unsigned)(level * WHOLE_WEIGHT) % WHOLE_WEIGHT;
    add_level(texture, &lookup, (unsigned)level, WHOLE_WEIGHT - coarse, taps);
    if (coarse)
        add_level(texture, &lookup, (unsigned)level + 1, coarse, taps);
}

float sampler_level(const Texture *texture, unsigned axes, const float *across, const float *down)
{
    float wide = 0, tall = 0;

    for (unsigned axis = 0; axis < axes; axis++) {
        float size = texture->scales_coordinates ? (float)texture->levels[0].size[axis] : 1;
        wide = hypotf(wide, across[axis] * size);
        tall = hypotf(tall, down[axis] * size);
    }
    return log2f(fmaxf(wide, tall));
}
