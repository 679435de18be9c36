/* How trails pass through an instruction that works on each lane alone. Those that only move bytes
 * keep them apart, so that one half of a register is not taken for the other. */
#include "check/common/registers.h"
#include "debug/trails/tracer.h"

enum { MOST_MOVED_BYTES = 32 };

typedef struct {
    Tracer *tracer;
    TrailGraph *graph;
    const Trace *step;
    const PtxInsn *in;
    unsigned lane;
} Lane;

static Trail source_trail(const Lane *lane, unsigned index)
{
    return index < lane->in->src_count
               ? trail_in(lane->tracer, lane->step->warp, lane->step->site->src[index], lane->lane)
               : 0;
}

static uint64_t value_of(const Lane *lane, unsigned index)
{
    return source_value(lane->step->site, lane->step->banks, index, lane->lane);
}

static unsigned bytes_of(PtxType type)
{
    return MAX(MIN(type_bytes(type), WIDEST_VALUE), 1);
}

static bool is_pair(PtxType type)
{
    return type == TYPE_F16X2 || type == TYPE_BF16X2 || type == TYPE_F32X2 || type == TYPE_U16X2 ||
           type == TYPE_S16X2 || type == TYPE_E4M3X2 || type == TYPE_E5M2X2;
}

/* Of every source, or of this half of those that are pairs. */
static Trail mix_sources(const Lane *lane, int half)
{
    Trail parts[3] = {0};

    for (unsigned i = 0; i < lane->in->src_count; i++) {
        PtxType type = lane->in->src[i].type;
        bool is_halved = half >= 0 && is_pair(type);
        unsigned bytes = bytes_of(type) >> is_halved;
        if (i >= COUNT_OF(parts))
            parts[0] = trail_mix(lane->graph, parts[0], parts[1], parts[2]);
        parts[MIN(i, COUNT_OF(parts) - 1)] =
            trail_slice(lane->graph, source_trail(lane, i), is_halved * half * bytes, bytes);
    }
    return trail_mix(lane->graph, parts[0], parts[1], parts[2]);
}

/* A conversion to a pair takes its upper half from the first source. */
static Trail by_halves(const Lane *lane)
{
    bool packs = lane->in->op == OP_cvt && lane->in->src_count == 2;
    unsigned bytes = bytes_of(lane->in->types[0]) / 2;
    TrailByte result[WIDEST_VALUE];

    for (int half = 0; half < 2; half++)
        spread_trail(result + half * bytes,
                     packs ? trail_mix(lane->graph, source_trail(lane, !half), 0, 0)
                           : mix_sources(lane, half),
                     bytes);
    return trail_of_bytes(lane->graph, result, 2 * bytes);
}

static Trail permuted(const Lane *lane)
{
    uint64_t selector = value_of(lane, 2);
    TrailByte result[sizeof(uint32_t)];

    for (unsigned i = 0; i < COUNT_OF(result); i++, selector >>= 4)
        result[i] = (TrailByte){source_trail(lane, selector / 4 % 2), selector % 4};
    return trail_chosen(lane->graph, trail_of_bytes(lane->graph, result, COUNT_OF(result)),
                        source_trail(lane, 2));
}

/* Takes `count` bytes from one offset in the first source, to another in the result. */
static Trail moved(const Lane *lane, unsigned from, unsigned to, unsigned count, Trail rest)
{
    unsigned width = bytes_of(lane->in->types[0]);

    return from >= width || to >= width || !count
               ? rest
               : trail_splice(lane->graph, rest, width, to, MIN(count, width - from),
                              trail_slice(lane->graph, source_trail(lane, 0), from, count));
}

/* A byte that an untraced operand settles owes nothing to the other. */
static Trail by_bytes(const Lane *lane)
{
    unsigned width = bytes_of(lane->in->types[0]);
    TrailByte result[WIDEST_VALUE];

    for (unsigned at = 0; at < width; at++) {
        Trail parts[2];
        bool is_settled = false;
        for (unsigned i = 0; i < 2; i++) {
            uint8_t value = value_of(lane, i) >> 8 * at;
            parts[i] = trail_slice(lane->graph, source_trail(lane, i), at, 1);
            is_settled |= !parts[i] && lane->in->op != OP_xor &&
                          value == (lane->in->op == OP_and ? 0 : UINT8_MAX);
        }
        result[at] = is_settled ? (TrailByte){0}
                     : parts[0] && parts[1]
                         ? (TrailByte){trail_mix(lane->graph, parts[0], parts[1], 0)}
                         : (TrailByte){source_trail(lane, !parts[0]), at};
    }
    return trail_of_bytes(lane->graph, result, width);
}

static bool counts_bytes(const Lane *lane, unsigned index)
{
    return !source_trail(lane, index) && value_of(lane, index) % 8 == 0;
}

static unsigned byte_count(const Lane *lane, unsigned index)
{
    return MIN((uint32_t)value_of(lane, index) / 8, WIDEST_VALUE);
}

static Trail result_of(const Lane *lane)
{
    const PtxInsn *in = lane->in;

    if (in->op == OP_selp)
        return trail_chosen(lane->graph, source_trail(lane, !value_of(lane, 2)),
                            source_trail(lane, 2));
    if (in->op == OP_prmt && modifiers_are_empty(&in->modifiers))
        return permuted(lane);
    if (in->op == OP_shl && counts_bytes(lane, 1))
        return moved(lane, 0, byte_count(lane, 1), WIDEST_VALUE, 0);
    if (in->op == OP_shr && counts_bytes(lane, 1))
        return moved(lane, byte_count(lane, 1), 0, WIDEST_VALUE, 0);
    if (in->op == OP_bfe && counts_bytes(lane, 1) && counts_bytes(lane, 2))
        return moved(lane, byte_count(lane, 1), 0, byte_count(lane, 2), 0);
    if (in->op == OP_bfi && counts_bytes(lane, 2) && counts_bytes(lane, 3))
        return moved(lane, 0, byte_count(lane, 2), byte_count(lane, 3), source_trail(lane, 1));
    if (in->op == OP_cvt && type_is_integer(in->types[0]) && type_is_integer(in->types[1]) &&
        !insn_has(in, MOD_SAT))
        return moved(lane, 0, 0, bytes_of(in->types[1]), 0);
    if ((in->op == OP_and || in->op == OP_or || in->op == OP_xor) && in->types[0] != TYPE_PRED)
        return by_bytes(lane);
    return is_pair(in->types[0]) && in->dst[0].type != TYPE_PRED ? by_halves(lane)
                                                                 : mix_sources(lane, -1);
}

/* It may pack or unpack a vector. */
static void move_bytes(const Lane *lane)
{
    const PtxInsn *in = lane->in;
    unsigned total = MAX(type_bytes(in->types[0]), 1);
    unsigned from = MAX(total / in->src_count, 1), to = MAX(total / in->dst_count, 1);
    TrailByte bytes[MOST_MOVED_BYTES];
    Trail results[MOST_MOVED_BYTES];

    if (insn_has(in, MOD_V2) || insn_has(in, MOD_V4))
        from = to = total;
    for (unsigned i = 0; i < in->src_count && (i + 1) * from <= COUNT_OF(bytes); i++)
        spread_trail(bytes + i * from, source_trail(lane, i), from);
    unsigned count = MIN(in->dst_count, MIN(in->src_count * from, COUNT_OF(bytes)) / to);
    for (unsigned i = 0; i < count; i++)
        results[i] = trail_of_bytes(lane->graph, bytes + i * to, to);
    for (unsigned i = 0; i < count; i++)
        set_trail(lane->tracer, lane->step->warp, lane->step->site->dst[i], lane->lane, results[i]);
}

/* Most steps copy a register, or do arithmetic on whole floats. */
static bool trace_quickly(Tracer *tracer, const Trace *step, Mask lanes)
{
    static const RegisterTrails none;
    const Site *site = step->site;
    const PtxInsn *in = site->origin;
    bool copies = (in->op == OP_mov || in->op == OP_cvta) && in->src_count == 1;
    bool is_arithmetic =
        (in->types[0] == TYPE_F32 || in->types[0] == TYPE_F64) && in->src_count <= 3 &&
        (in->op == OP_add || in->op == OP_sub || in->op == OP_mul || in->op == OP_fma);
    const RegisterTrails *sources[3];

    if (in->dst_count != 1 || !site->dst[0] || !(copies || is_arithmetic))
        return false;
    for (unsigned i = 0; i < COUNT_OF(sources); i++)
        sources[i] = i < in->src_count ? register_trails(tracer, step->warp, site->src[i]) : &none;
    RegisterTrails *result = register_trails(tracer, step->warp, site->dst[0]);
    FOR_ACTIVE (l, lanes)
        result->of[l] = copies ? sources[0]->of[l]
                               : trail_mix(&tracer->cluster->graph, lane_trail(sources[0], l),
                                           lane_trail(sources[1], l), lane_trail(sources[2], l));
    result->lanes |= lanes;
    return true;
}

void trace_lanewise(Tracer *tracer, const Trace *step, Mask lanes)
{
    const PtxInsn *in = step->site->origin;
    Lane lane = {tracer, &tracer->cluster->graph, step, in};

    FOR_ACTIVE (l, in->dst_count && !trace_quickly(tracer, step, lanes) ? lanes : 0) {
        lane.lane = l;
        if (in->op == OP_mov) {
            move_bytes(&lane);
            continue;
        }
        Trail result = result_of(&lane);
        for (unsigned i = 0; i < in->dst_count; i++)
            set_trail(tracer, step->warp, step->site->dst[i], l, result);
    }
}
