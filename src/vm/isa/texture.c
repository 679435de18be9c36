/* tex, tld4, suld, sust, txq and suq. They reach memory as loads and stores do, so that the
 * checkers see them. */
#include "vm/isa/texture.h"

#include "ptx/formats.h"
#include "vm/isa/lane_io.h"
#include "vm/memory/allocator.h"
#include "vm/texture/texel.h"

enum { LARGEST_SURFACE_ACCESS = 32 };

/* Does the work of the lanes that name one texture. */
typedef void Use(Warp *w, const Insn *in, const Texture *texture, Mask lanes);

static uint32_t word(const Warp *w, const Insn *in, unsigned source, unsigned lane)
{
    return (uint32_t)source_lane(w, in, source, lane);
}

static Step for_each_texture(Warp *w, const Insn *in, Mask active, Use *use)
{
    bool wants_surface = in->site->origin->qualifiers.proxy == PROXY_SURFACE;

    while (active &= w->alive) {
        uint64_t handle = source_lane(w, in, 0, first_lane(active));
        const Texture *texture = texture_find(handle);
        Mask lanes = 0;
        FOR_ACTIVE (l, active)
            lanes |= source_lane(w, in, 0, l) == handle ? lane_bit(l) : 0;
        active &= ~lanes;
        if (texture && texture->is_surface == wants_surface) {
            use(w, in, texture, lanes);
        } else {
            warp_fault(w, in, lanes, (Fault){FAULT_WILD_ADDRESS, .address = handle});
            warp_exit(w, in, lanes);
        }
    }
    return warp_continue(w, in);
}

static TextureLookup read_lookup(const Warp *w, const Insn *in, const Texture *texture,
                                 unsigned lane)
{
    TextureForm form = {.bits = in->mode};
    TextureLookup lookup = {form.axes, .by_index = form.by_index, .is_cube = form.is_cube,
                            .gathers = in->site->origin->op == OP_tld4,
                            .layer = form.is_layered ? word(w, in, 1, lane) : 0};
    float across[TEXTURE_AXES], down[TEXTURE_AXES];

    for (unsigned axis = 0; axis < form.axes; axis++) {
        uint32_t bits = word(w, in, 1 + form.is_layered + axis, lane);
        uint32_t offset = form.offsets ? word(w, in, form.offsets + axis, lane) : 0;
        lookup.at[axis] = bits_float(bits);
        lookup.index[axis] = (int32_t)(form.by_index ? bits + offset : offset);
        if (form.detail == DETAIL_GRADIENTS) {
            across[axis] = bits_float(word(w, in, form.after + axis, lane));
            down[axis] = bits_float(word(w, in, form.after + form.gradient + axis, lane));
        }
    }
    if (form.detail == DETAIL_GRADIENTS)
        lookup.level = sampler_level(texture, form.axes, across, down);
    if (form.detail == DETAIL_LEVEL) {
        uint32_t bits = word(w, in, form.after, lane);
        lookup.level = form.by_index ? (float)(int32_t)bits : bits_float(bits);
    }
    return lookup;
}

/* The texels that one lane reads. */
typedef struct {
    Taps taps;
    uint8_t texels[MOST_TAPS][LARGEST_TEXEL];
} Sample;

/* tld4 goes anticlockwise from the lower left, which has the greater y. */
static const uint8_t gathered[] = {2, 3, 1, 0}, gathered_as[] = {3, 2, 0, 1};

static void set_results(Warp *w, const Insn *in, const Texture *texture, const Sample *sample,
                        unsigned lane)
{
    const PtxInsn *ptx = in->site->origin;
    const uint8_t *texels[MOST_TAPS] = {0};

    for (unsigned tap = 0; tap < sample->taps.count; tap++)
        texels[tap] = sample->taps.addresses[tap] ? sample->texels[tap] : NULL;
    for (unsigned i = 0; i < MIN(ptx->dst_count, TEXTURE_CHANNELS); i++)
        set_result_lane(w, in, i, lane,
                        ptx->op == OP_tld4 ? texel_channel(texture, texels[gathered[i]],
                                                           (TextureForm){.bits = in->mode}.channel)
                                           : texel_blend(texture, &sample->taps, texels, i));
    /* A fifth result says that the texels were resident. */
    if (ptx->dst_count > TEXTURE_CHANNELS)
        set_result_lane(w, in, TEXTURE_CHANNELS, lane, true);
}

static void fetch(Warp *w, const Insn *in, const Texture *texture, Mask lanes)
{
    uint32_t bytes = texel_bytes(texture);
    Sample samples[WARP_SIZE];
    unsigned most = 0;

    FOR_ACTIVE (l, lanes) {
        sampler_plan(texture, read_lookup(w, in, texture, l), &samples[l].taps);
        most = MAX(most, samples[l].taps.count);
    }
    for (unsigned tap = 0; tap < most; tap++) {
        uint64_t addresses[WARP_SIZE] = {0};
        uint8_t texels[WARP_SIZE * LARGEST_TEXEL];
        Mask inside = 0;
        FOR_ACTIVE (l, lanes) {
            addresses[l] = tap < samples[l].taps.count ? samples[l].taps.addresses[tap] : 0;
            inside |= addresses[l] ? lane_bit(l) : 0;
        }
        load_part(w, in, addresses, inside, bytes, texels,
                  gathered_as[tap % COUNT_OF(gathered_as)]);
        FOR_ACTIVE (l, inside)
            memcpy(samples[l].texels[tap], texels + (size_t)l * bytes, bytes);
    }
    FOR_ACTIVE (l, lanes)
        set_results(w, in, texture, &samples[l], l);
}

/* Across a surface, a place is counted in bytes. Returns zero for one that is outside. */
static uint64_t surface_address(Warp *w, const Insn *in, const Texture *surface, unsigned lane)
{
    TextureForm form = {.bits = in->mode};
    const TextureLevel *level = surface->levels;
    const uint64_t steps[] = {1, level->pitch, level->slice_pitch};
    int64_t at[TEXTURE_AXES] = {0};
    uint64_t address = level->address;

    for (unsigned axis = 0; axis < form.axes; axis++)
        at[axis] = (int32_t)word(w, in, 1 + form.is_layered + axis, lane);
    if (form.is_layered)
        at[2] = word(w, in, 1, lane);
    for (unsigned axis = 0; axis < TEXTURE_AXES; axis++) {
        int64_t size = (int64_t)level->size[axis] * (axis ? 1 : texel_bytes(surface));
        int64_t last = size - (axis ? 1 : in->bytes);
        bool outside = at[axis] < 0 || at[axis] > last;
        if (outside && form.outside == OUTSIDE_TRAPS) {
            const Allocation *array = memory_find(level->address);
            warp_fault(w, in, lane_bit(lane),
                       (Fault){FAULT_WILD_ADDRESS, .space = SPACE_GLOBAL, .bytes = in->bytes,
                               .access = in->site->origin->dst_count ? ACCESS_LOAD : ACCESS_STORE,
                               .address = axis, .offset = at[axis], .farthest = at[axis],
                               .object = {.size = size,
                                          .usable = size,
                                          .serial = array->serial,
                                          .kind = MEMORY_ARRAY,
                                          .made_at = array->made_at}});
        }
        if (outside && (form.outside != OUTSIDE_CLAMPS || last < 0))
            return 0;
        address += MIN(MAX(at[axis], 0), last) * steps[axis];
    }
    return address;
}

static void move_surface(Warp *w, const Insn *in, const Texture *surface, Mask lanes)
{
    const PtxInsn *ptx = in->site->origin;
    size_t part = type_bytes(ptx->types[0]), parts = in->bytes / part;
    uint64_t addresses[WARP_SIZE] = {0};
    uint8_t values[WARP_SIZE * LARGEST_SURFACE_ACCESS] = {0};
    Mask inside = 0;

    FOR_ACTIVE (l, lanes)
        inside |= (addresses[l] = surface_address(w, in, surface, l)) ? lane_bit(l) : 0;
    if (ptx->op == OP_suld)
        load_lanes(w, in, addresses, inside, in->bytes, values);
    FOR_ACTIVE (l, lanes) {
        for (unsigned i = 0; i < parts; i++) {
            uint8_t *bytes = values + (l * parts + i) * part;
            uint64_t value = 0;
            if (ptx->op == OP_suld) {
                memcpy(&value, bytes, part);
                set_result_lane(w, in, i, l, value);
            } else {
                value = source_lane(w, in, (TextureForm){.bits = in->mode}.after + i, l);
                memcpy(bytes, &value, part);
            }
        }
    }
    if (ptx->op == OP_sust)
        store_lanes(w, in, addresses, inside, in->bytes, values);
}

static void measure(Warp *w, const Insn *in, const Texture *texture, Mask lanes)
{
    TextureForm form = {.bits = in->mode};

    FOR_ACTIVE (l, lanes) {
        uint32_t level = form.detail == DETAIL_LEVEL ? word(w, in, 1, l) : 0;
        set_result_lane(w, in, 0, l,
                        level < texture->level_count ? texture->levels[level].size[form.channel]
                                                     : 0);
    }
}

static Step run_fetch(Warp *w, const Insn *in, Mask active)
{
    return for_each_texture(w, in, active, fetch);
}

static Step run_surface(Warp *w, const Insn *in, Mask active)
{
    return for_each_texture(w, in, active, move_surface);
}

static Step run_query(Warp *w, const Insn *in, Mask active)
{
    return for_each_texture(w, in, active, measure);
}

/* The index of the one that it has, or `count` if it has none. */
static unsigned take_one_of(Decoding *d, const PtxModifier *choices, unsigned count)
{
    unsigned index = 0;

    while (index < count && !take(d, choices[index]))
        index++;
    return index;
}

#define TAKE_ONE_OF(d, ...)                                                                        \
    take_one_of(d, (PtxModifier[]){__VA_ARGS__},                                                   \
                sizeof((PtxModifier[]){__VA_ARGS__}) / sizeof(PtxModifier))

/* Coordinates come in vectors of 1, 2 or 4. Any other count means a separate sampler. */
static bool take_geometry(Decoding *d, TextureForm *form)
{
    static const TextureForm geometries[] = {
        {{1}}, {{2}}, {{3}}, {{1, true}}, {{2, true}}, {{3, false, true}}, {{3, true, true}},
        {{0}}};

    *form = geometries[TAKE_ONE_OF(d, MOD_ONE_D, MOD_TWO_D, MOD_THREE_D, MOD_LAYERED_1D,
                                   MOD_LAYERED_2D, MOD_CUBE, MOD_LAYERED_CUBE)];
    unsigned needed = form->axes + form->is_layered;
    form->after = 1 + (needed == 3 ? 4 : needed);
    return form->axes && insn_sources_at(d->ptx, d->ptx->src[0].position) == form->after;
}

static Handler *select_fetch(Decoding *d, TextureForm *form)
{
    const PtxInsn *ptx = d->ptx;

    if (!take_geometry(d, form) || !take(d, MOD_V4) || type_bytes(d->type) != 4 ||
        ptx->dst_count < TEXTURE_CHANNELS)
        return NULL;
    form->by_index = ptx->types[1] != TYPE_F32;
    form->detail = TAKE_ONE_OF(d, MOD_BASE, MOD_LEVEL, MOD_GRAD) % 3;
    if (ptx->op == OP_tld4)
        form->channel = TAKE_ONE_OF(d, MOD_R, MOD_G, MOD_B, MOD_A);
    unsigned vector = form->axes == 3 ? 4 : form->axes;
    unsigned end = form->after + (form->detail == DETAIL_GRADIENTS ? 2 * vector : form->detail);
    form->gradient = vector;
    /* What may follow is the offsets; a depth to compare with is not supported. */
    form->offsets = ptx->src_count == end + vector && ptx->src[end].type != TYPE_F32 ? end : 0;
    if ((ptx->src_count != end && !form->offsets) ||
        (form->is_cube && (form->detail == DETAIL_GRADIENTS || form->by_index)) ||
        (ptx->op == OP_tld4 && form->axes - form->is_cube != 2))
        return NULL;
    return run_fetch;
}

static Handler *select_surface(Decoding *d, TextureForm *form)
{
    const PtxInsn *ptx = d->ptx;
    unsigned parts = take(d, MOD_V4) ? 4 : take(d, MOD_V2) ? 2 : 1;

    if (!take_geometry(d, form) || form->is_cube || !take(d, MOD_B) ||
        !type_is_among(d->type, B8 | BITS))
        return NULL;
    form->outside = TAKE_ONE_OF(d, MOD_TRAP, MOD_CLAMP, MOD_ZERO) % 3;
    d->insn->bytes = parts * type_bytes(d->type);
    return ptx->dst_count + ptx->src_count == form->after + parts ? run_surface : NULL;
}

static Handler *select_query(Decoding *d, TextureForm *form)
{
    form->channel = TAKE_ONE_OF(d, MOD_WIDTH, MOD_HEIGHT, MOD_DEPTH);
    form->detail = take(d, MOD_LEVEL) ? DETAIL_LEVEL : DETAIL_BASE;
    return form->channel < TEXTURE_AXES && d->ptx->src_count == 1U + form->detail ? run_query
                                                                                  : NULL;
}

Handler *select_texture(Decoding *d)
{
    PtxOp op = d->ptx->op;
    TextureForm form = {0};
    Handler *run = op == OP_tex || op == OP_tld4    ? select_fetch(d, &form)
                   : op == OP_suld || op == OP_sust ? select_surface(d, &form)
                                                    : select_query(d, &form);

    d->insn->mode = form.bits;
    return run;
}
