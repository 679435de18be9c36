/* `tex` for a whole warp at once, where there is one level and no cube. It gives the bits that
 * vm/texture gives a lane at a time, and leaves the rest to vm/isa/texture.c. */
#include "vm/isa/texture.h"
#include "vm/isa/lane_io.h"
#include "vm/isa/simd/floats.h"
#include "vm/texture/sampler.h"
#include "vm/texture/texel.h"

enum { MOST_CORNERS = 2 * QUAD_TAPS, FARTHEST = 1 << 22 };

typedef int32_t Integers[WARP_SIZE] __attribute__((aligned(64)));

/* Where the lanes fall along one axis: between two texels, of which -1 is the border. */
typedef struct {
    Integers texels[2], fractions;
} Axis;

/* The texels at one corner of each lane's lookup. */
typedef struct {
    Integers weights;
    Mask read; /* the rest are of the border, or have no weight */
    _Alignas(64) uint8_t texels[WARP_SIZE * LARGEST_TEXEL];
} Corner;

ALWAYS_INLINE void apply_edge(Edge edge, int32_t size, int32_t *texels)
{
    int32_t period = edge == EDGE_MIRROR ? 2 * size : size;

    if (edge == EDGE_CLAMP) {
        FOR_LANES (l)
            texels[l] = MAX(MIN(texels[l], size - 1), 0);
    } else if (edge == EDGE_BORDER) {
        FOR_LANES (l)
            texels[l] = (uint32_t)texels[l] < (uint32_t)size ? texels[l] : -1;
    } else {
        FOR_LANES (l) {
            int32_t inside = texels[l] - (int32_t)floor((double)texels[l] / period) * period;
            texels[l] = inside < size ? inside : period - 1 - inside;
        }
    }
}

/* In 256ths of a texel. False if a lane is too far out for a word to say where. */
static bool find_positions(const Texture *texture, const float *at, uint32_t size, Mask active,
                           int32_t *positions)
{
    double steps = coordinate_steps(size), scale = size / steps;
    float reach = (float)FARTHEST / (texture->scales_coordinates ? (float)size : 1);
    /* Rounding to the nearest, after the step back by half a texel. */
    double shift = texture->blends_texels ? 0.5 - 0.5 * WHOLE_WEIGHT : 0;
    _Alignas(64) float near[WARP_SIZE];

    FOR_LANES (l)
        near[l] = fabsf(at[l]) < reach ? at[l] : 0;
    if (texture->scales_coordinates)
        FOR_LANES (l)
            positions[l] = (int32_t)floor(floor(near[l] * steps) * scale * WHOLE_WEIGHT + shift);
    else if (texture->blends_texels)
        FOR_LANES (l)
            positions[l] = (int32_t)floor((double)near[l] * WHOLE_WEIGHT + shift);
    else
        FOR_LANES (l)
            positions[l] = (int32_t)floorf(near[l] * WHOLE_WEIGHT);
    return !(active & ~LANES_WHERE(fabsf(at[l]) < reach));
}

/* A null source stands for zeros. */
static bool place_on_axis(const Texture *texture, bool by_index, unsigned number,
                          const void *source, Mask active, Axis *axis)
{
    static const float zeros[WARP_SIZE];
    int32_t size = (int32_t)texture->levels[0].size[number];
    bool is_scaled = !by_index && texture->scales_coordinates;
    Edge edge =
        is_scaled || texture->edges[number] == EDGE_BORDER ? texture->edges[number] : EDGE_CLAMP;
    Integers positions;

    if (by_index) {
        copy_all(axis->texels[0], source, 4);
        apply_edge(edge, size, axis->texels[0]);
        return true;
    }
    if (!find_positions(texture, source ? source : zeros, size, active, positions))
        return false;
    FOR_LANES (l)
        axis->texels[0][l] = positions[l] >> WEIGHT_BITS;
    if (texture->blends_texels) {
        uint32_t blended = edge == EDGE_CLAMP ? (uint32_t)size - 1 : 0;
        FOR_LANES (l) {
            bool is_beyond = (edge == EDGE_CLAMP) & ((uint32_t)axis->texels[0][l] >= blended);
            axis->fractions[l] = is_beyond ? 0 : positions[l] & (WHOLE_WEIGHT - 1);
            axis->texels[1][l] = axis->texels[0][l] + 1;
        }
        apply_edge(edge, size, axis->texels[1]);
    }
    apply_edge(edge, size, axis->texels[0]);
    return true;
}

/* What one run of the instruction has worked out. */
typedef struct {
    Warp *w;
    const Insn *in;
    const Texture *texture;
    Mask active;
    unsigned axis_count, corner_count;
    Axis axes[TEXTURE_AXES]; /* the last has the layer, if there is no third */
    Corner corners[MOST_CORNERS];
} Fetch;

static void read_corner(Fetch *fetch, unsigned number, Mask lanes)
{
    const TextureLevel *level = fetch->texture->levels;
    const int32_t *x = fetch->axes[0].texels[number % 2],
                  *y = fetch->axes[1].texels[number / 2 % 2];
    const int32_t *z = fetch->axes[2].texels[number / QUAD_TAPS];
    uint32_t bytes = texel_bytes(fetch->texture), pitch = level->pitch, slice = level->slice_pitch;
    Corner *corner = &fetch->corners[number];
    _Alignas(64) uint32_t offsets[WARP_SIZE];

    FOR_LANES (l)
        offsets[l] = x[l] * bytes + y[l] * pitch + z[l] * slice;
    corner->read = lanes & ~LANES_WHERE((x[l] | y[l] | z[l]) < 0);
    if (corner->read != ALL_LANES)
        memset(corner->texels, 0, (size_t)WARP_SIZE * bytes);
    if (corner->read)
        VARIANT(load_near)(fetch->w, fetch->in, level->address, offsets, corner->read, bytes, 0,
                           corner->texels);
}

static void weigh_corners(Fetch *fetch)
{
    const int32_t *across = fetch->axes[0].fractions, *down = fetch->axes[1].fractions;

    for (size_t first = 0; first < fetch->corner_count; first += QUAD_TAPS) {
        Corner *quad = &fetch->corners[first];
        FOR_LANES (l) {
            unsigned far = fetch->axes[2].fractions[l], weight = first ? far : WHOLE_WEIGHT - far;
            unsigned right = part_of(weight, across[l]), left = weight - right;
            unsigned upper = part_of(left, WHOLE_WEIGHT - down[l]), lower = part_of(right, down[l]);
            quad[0].weights[l] = (int32_t)upper;
            quad[1].weights[l] = (int32_t)(right - lower);
            quad[2].weights[l] = (int32_t)(left - upper);
            quad[3].weights[l] = (int32_t)lower;
        }
    }
}

#define READ_CHANNEL(Type)                                                                         \
    ({                                                                                             \
        const Type *values = (const Type *)corner->texels + channel;                               \
        if (texture->channels == 1)                                                                \
            FOR_LANES (l)                                                                          \
                out[l] = (int32_t)values[l];                                                       \
        else if (texture->channels == 2)                                                           \
            FOR_LANES (l)                                                                          \
                out[l] = (int32_t)values[2 * (size_t)l];                                           \
        else                                                                                       \
            FOR_LANES (l)                                                                          \
                out[l] = (int32_t)values[4 * (size_t)l];                                           \
    })

/* A scaled value stays an integer, and a half becomes a float. */
static void read_channel(const Texture *texture, const Corner *corner, unsigned channel,
                         int32_t *restrict out)
{
    bool is_signed = texture->kind == CHANNEL_SIGNED;

    if (texture->channel_bytes == 4)
        READ_CHANNEL(int32_t);
    else if (texture->channel_bytes == 2)
        is_signed ? READ_CHANNEL(int16_t) : READ_CHANNEL(uint16_t);
    else
        is_signed ? READ_CHANNEL(int8_t) : READ_CHANNEL(uint8_t);
    if (holds_halves(texture))
        FOR_LANES (l)
            out[l] = (int32_t)float_bits(widened(out[l], format_of(TYPE_F16)));
    int32_t least =
        texture->scales_values ? -full_scale(texture, texture->channel_bytes) : INT32_MIN;
    if (texture->scales_values)
        FOR_LANES (l)
            out[l] = MAX(out[l], least);
    if (corner->read == ALL_LANES)
        return;
    int32_t border = texture->scales_values ? scaled_integer(texture, NULL, channel)
                                            : (int32_t)float_bits(texture->border[channel]);
    FOR_LANES (l)
        out[l] = corner->read >> l & 1 ? out[l] : border;
}

static void blend_integers(const Fetch *fetch, unsigned channel, int32_t *out)
{
    Integers sums = {0}, values;

    for (const Corner *corner = fetch->corners; corner < fetch->corners + fetch->corner_count;
         corner++) {
        read_channel(fetch->texture, corner, channel, values);
        FOR_LANES (l)
            sums[l] += corner->weights[l] * values[l];
    }
    FOR_LANES (l)
        out[l] = (int32_t)float_bits(blended_integer(fetch->texture, sums[l]));
}

/* Twice the power of two at or below it; and for zero or what is not finite, twice f32's least. */
ALWAYS_INLINE double ceiling_of(double x)
{
    double unit = bits_double(double_bits(x) & UINT64_C(0x7ff) << 52);

    return 2 * (unit > 0 && unit <= DBL_MAX ? unit : (double)FLT_MIN);
}

/* Of a power of two. */
ALWAYS_INLINE double inverse_of(double unit)
{
    return bits_double((UINT64_C(0x7fe) << 52) - double_bits(unit));
}

static void blend_floats(const Fetch *fetch, unsigned channel, int32_t *out)
{
    double last_digit = power_of_two(-(holds_halves(fetch->texture) ? HALF_DIGITS : FLT_MANT_DIG));
    double sums[WARP_SIZE] = {0}, units[WARP_SIZE];
    Integers values[QUAD_TAPS];

    for (const Corner *quad = fetch->corners; quad < fetch->corners + fetch->corner_count;
         quad += QUAD_TAPS) {
        Integers largest = {0};
        for (unsigned i = 0; i < QUAD_TAPS; i++) {
            read_channel(fetch->texture, &quad[i], channel, values[i]);
            FOR_LANES (l) {
                int32_t exponent =
                    (values[i][l] = quad[i].weights[l] ? values[i][l] : 0) & 0x7f800000;
                largest[l] = MAX(largest[l], exponent < 0x7f800000 ? exponent : 0);
            }
        }
        FOR_LANES (l)
            units[l] = ceiling_of(bits_float(largest[l])) * last_digit / (1 << GUARD_BITS);
        for (unsigned i = 0; i < QUAD_TAPS; i++)
            FOR_LANES (l)
                sums[l] += trunc(bits_float(values[i][l]) * inverse_of(units[l])) * units[l] *
                           quad[i].weights[l] / WHOLE_WEIGHT;
    }
    FOR_LANES (l) {
        double unit = ceiling_of(sums[l]) * last_digit, digits = sums[l] * inverse_of(unit);
        out[l] =
            (int32_t)float_bits(canonical((float)(trunc(digits + copysign(0.5, digits)) * unit)));
    }
}

static void give_channel(const Fetch *fetch, unsigned channel, int32_t *out)
{
    const Texture *texture = fetch->texture;

    if (texture->blends_texels) {
        (texture->scales_values ? blend_integers : blend_floats)(fetch, channel, out);
    } else {
        read_channel(texture, fetch->corners, channel, out);
        float one = texture->scales_values ? (float)full_scale(texture, texture->channel_bytes) : 1;
        if (texture->scales_values)
            FOR_LANES (l)
                out[l] = (int32_t)float_bits((float)out[l] / one);
    }
}

static bool place_lanes(Fetch *fetch, TextureForm form)
{
    const Texture *texture = fetch->texture;
    const Ref *sources = fetch->in->site->src + 1;
    const uint32_t *layers = words(fetch->w, sources[0]);
    uint32_t last = form.is_layered ? texture->levels[0].size[2] - 1 : 0;

    memset(fetch->axes[1].texels[0], 0, sizeof(Integers));
    FOR_LANES (l) {
        fetch->axes[2].texels[0][l] = (int32_t)MIN(layers[l], last);
        fetch->axes[2].fractions[l] = 0;
    }
    /* The card reads a line as a plane at y = 0, which matters where the edge in y is a border. */
    for (unsigned axis = 0; axis < MAX(form.axes, form.by_index ? 1U : 2U); axis++)
        if (!place_on_axis(texture, form.by_index, axis,
                           axis < form.axes ? reg(fetch->w, sources[form.is_layered + axis]) : NULL,
                           fetch->active, &fetch->axes[axis]))
            return false;
    return true;
}

static bool is_plain(const Texture *texture, TextureForm form)
{
    const TextureLevel *level = texture->levels;

    return !texture->is_surface && texture->level_count == 1 && !texture->is_srgb &&
           !(form.by_index && texture->blends_texels) && texture->channels != 3 &&
           (level->size[2] - 1) * level->slice_pitch + (level->size[1] - 1) * level->pitch +
                   (uint64_t)level->size[0] * texel_bytes(texture) <=
               INT32_MAX;
}

static bool all_hold(const uint64_t *handles, uint64_t handle, Mask active)
{
    uint64_t differences = 0;

    FOR_LANES (l)
        differences |= handles[l] ^ handle;
    return !differences || !(active & LANES_WHERE(handles[l] != handle));
}

static Step fetch_together(Warp *w, const Insn *in, Mask active)
{
    TextureForm form = {.bits = in->mode};
    const uint64_t *handles = doublewords(w, in->src[0]);
    uint64_t handle = handles[first_lane(active)];
    Fetch fetch;
    static const Integers zeros;
    Integers results;

    fetch.w = w;
    fetch.in = in;
    fetch.active = active;
    fetch.texture = texture_find(handle);
    if (!fetch.texture || !all_hold(handles, handle, active) || !is_plain(fetch.texture, form) ||
        !place_lanes(&fetch, form))
        return in->inner(w, in, active);
    fetch.corner_count = !fetch.texture->blends_texels ? 1
                         : form.axes == 3              ? MOST_CORNERS
                                                       : QUAD_TAPS;
    if (fetch.corner_count == 1)
        read_corner(&fetch, 0, active);
    else
        weigh_corners(&fetch);
    for (unsigned i = 0; fetch.corner_count > 1 && i < fetch.corner_count; i++)
        read_corner(&fetch, i, active & LANES_WHERE(fetch.corners[i].weights[l] != 0));
    for (unsigned channel = 0; channel < TEXTURE_CHANNELS; channel++) {
        if (channel < fetch.texture->channels)
            give_channel(&fetch, channel, results);
        commit(w, in->site->dst[channel], channel < fetch.texture->channels ? results : zeros, 4,
               active);
    }
    return warp_continue(w, in);
}

SELECTOR(texture)
{
    Handler *handler = d->insn->inner = select_texture(d);
    TextureForm form = {.bits = d->insn->mode};

    return handler && d->ptx->op == OP_tex && !form.is_cube && !form.offsets &&
                   d->ptx->dst_count == TEXTURE_CHANNELS &&
                   type_class(d->ptx->src[0].type) == CLASS_64
               ? fetch_together
               : handler;
}
