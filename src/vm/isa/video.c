/* Integers packed in a word: the video instructions, pairs of halfwords, and `cvt.pack`. */
#include "vm/isa/lane_io.h"

#include <stdlib.h>

typedef enum { ADD, SUB, AVERAGE, DISTANCE, LEAST, GREATEST, LEFT, RIGHT, TEST, MAD } Kind;

enum { LESS = 1, EQUAL = 2, GREATER = 4 };

/* Elements of `bits` each; nibble i of `order` says which becomes the i-th. */
typedef struct {
    uint32_t bits, order;
    bool is_signed, negated;
} Selection;

typedef struct Video {
    uint32_t (*compute)(const struct Video *video, uint32_t a, uint32_t b, uint32_t c);
    Kind kind;
    unsigned count; /* of elements */
    Selection d, a, b;
    uint32_t written; /* a bit for each element */
    uint32_t test, scale;
    PtxModifier secondary;
    bool saturates, wraps, plus_one, relu, negates_c;
} Video;

static int64_t extended(uint64_t value, unsigned bits, bool is_signed)
{
    value <<= 64 - bits;
    return is_signed ? (int64_t)value >> (64 - bits) : (int64_t)(value >> (64 - bits));
}

static int64_t element(Selection from, uint64_t word, unsigned i)
{
    return extended(word >> (from.order >> 4 * i & 7) * from.bits % 64, from.bits, from.is_signed);
}

static int64_t clamped(__int128 value, Selection to)
{
    int64_t high = (INT64_C(1) << (to.bits - to.is_signed)) - 1, low = to.is_signed ? ~high : 0;

    return (int64_t)MAX(MIN(value, high), low);
}

static uint32_t merged(uint32_t whole, uint64_t part, unsigned bits, unsigned index)
{
    uint32_t mask = UINT32_MAX >> (32 - bits), shift = index * bits % 32;

    return (whole & ~(mask << shift)) | ((uint32_t)part & mask) << shift;
}

static int64_t apply(const Video *video, int64_t a, int64_t b)
{
    unsigned shift = video->wraps ? b & 31 : MIN((uint64_t)b, 32);

    switch (video->kind) {
    case ADD:
        return a + b;
    case SUB:
        return a - b;
    case AVERAGE:
        return (a + b + (a + b >= 0)) >> 1;
    case DISTANCE:
        return llabs(a - b);
    case LEAST:
        return MIN(a, b);
    case GREATEST:
        return MAX(a, b);
    case LEFT:
        return extended((uint64_t)a << shift, 34, true);
    case RIGHT:
        return a >> shift;
    default:
        return (video->test & (a < b ? LESS : a > b ? GREATER : EQUAL)) != 0;
    }
}

static uint32_t scalar(const Video *video, uint32_t a, uint32_t b, uint32_t c)
{
    int64_t value = apply(video, element(video->a, a, 0), element(video->b, b, 0));
    int64_t other = extended(c, 32, video->d.is_signed);

    value = video->saturates ? clamped(value, video->d) : value;
    switch (video->secondary) {
    case MOD_ADD:
        return (uint32_t)(value + other);
    case MOD_MIN:
        return (uint32_t)MIN(value, other);
    case MOD_MAX:
        return (uint32_t)MAX(value, other);
    default:
        return merged(c, value, video->d.bits, video->d.order);
    }
}

static uint32_t multiply_add(const Video *video, uint32_t a, uint32_t b, uint32_t c)
{
    bool negates = video->a.negated != video->b.negated;
    bool is_signed = video->a.is_signed || video->b.is_signed || negates || video->negates_c;
    __int128 product = (__int128)element(video->a, a, 0) * element(video->b, b, 0);
    int64_t addend = extended(c, 32, is_signed);
    __int128 value = ((negates ? -product : product) + (video->negates_c ? -addend : addend) +
                      video->plus_one) >>
                     video->scale;

    return (uint32_t)(video->saturates ? clamped(value, (Selection){32, 0, is_signed}) : value);
}

static uint32_t packed(const Video *video, uint32_t a, uint32_t b, uint32_t c)
{
    uint64_t both = (uint64_t)b << 32 | a;

    for (unsigned i = 0; i < video->count; i++) {
        int64_t value = apply(video, element(video->a, both, i), element(video->b, both, i));
        value = video->saturates ? clamped(value, video->d) : value;
        value = video->relu ? MAX(value, 0) : value;
        if (video->written >> i & 1)
            c = video->secondary ? c + (uint32_t)value : merged(c, value, video->d.bits, i);
    }
    return c;
}

static uint32_t pack(const Video *video, uint32_t a, uint32_t b, uint32_t c)
{
    unsigned bits = video->d.bits;
    uint32_t out = (uint32_t)((uint64_t)c << 2 * bits);

    out = merged(out, clamped((int32_t)a, video->d), bits, 1);
    return merged(out, clamped((int32_t)b, video->d), bits, 0);
}

static Step run_video(Warp *w, const Insn *in, Mask active)
{
    const Video *video = in->extra;
    const uint32_t *a = reg(w, in->src[0]), *b = reg(w, in->src[1]), *c = reg(w, in->src[2]);
    uint32_t *out = reg(w, in->dst[0]);

    FOR_ACTIVE (l, active)
        out[l] = video->compute(video, a[l], b[l], c[l]);
    return STEP_NEXT;
}

static const struct {
    PtxOp ops[4]; /* on one element, two, four, and the ordinary instruction on a pair */
    Kind kind;
} kinds[] = {
    {{OP_vadd, OP_vadd2, OP_vadd4, OP_add}, ADD},
    {{OP_vsub, OP_vsub2, OP_vsub4, OP_unknown}, SUB},
    {{OP_unknown, OP_vavrg2, OP_vavrg4, OP_unknown}, AVERAGE},
    {{OP_vabsdiff, OP_vabsdiff2, OP_vabsdiff4, OP_unknown}, DISTANCE},
    {{OP_vmin, OP_vmin2, OP_vmin4, OP_min}, LEAST},
    {{OP_vmax, OP_vmax2, OP_vmax4, OP_max}, GREATEST},
    {{OP_vset, OP_vset2, OP_vset4, OP_unknown}, TEST},
    {{OP_vshl, OP_unknown, OP_unknown, OP_unknown}, LEFT},
    {{OP_vshr, OP_unknown, OP_unknown, OP_unknown}, RIGHT},
    {{OP_vmad, OP_unknown, OP_unknown, OP_unknown}, MAD},
};

static void find_kind(PtxOp op, Video *video)
{
    static const unsigned counts[] = {1, 2, 4, 2};

    video->count = 1;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (size_t form = 0; form < COUNT_OF(counts); form++) {
            if (kinds[i].ops[form] == op) {
                video->kind = kinds[i].kind;
                video->count = counts[form];
            }
        }
    }
}

static uint32_t suffix_of(const PtxOperand *operand)
{
    return operand->kind == OPERAND_REGISTER ? (uint32_t)operand->value : 0;
}

static unsigned digits_in(uint32_t suffix)
{
    return suffix >> PART_COUNT_SHIFT & 7;
}

static Selection selection_of(const PtxOperand *operand, PtxType type, unsigned count,
                              uint32_t usual_order)
{
    uint32_t suffix = suffix_of(operand);
    Selection selection = {32 / count, usual_order, type == TYPE_S32 || type == TYPE_S16X2,
                           (suffix & PART_NEGATED) != 0};

    if (digits_in(suffix)) {
        selection.bits = suffix & PART_OF_HALVES ? 16 : 8;
        selection.order = suffix & 0xffff;
    }
    return selection;
}

static void select_elements(const PtxInsn *in, Video *video)
{
    const PtxType *types = in->types;
    unsigned count = video->count, first = types[2] ? 1 : 0, second = types[1] ? first + 1 : 0;
    uint32_t suffix = suffix_of(&in->dst[0]);

    video->d = selection_of(&in->dst[0], video->kind == TEST ? TYPE_U32 : types[0], count,
                            count == 1 ? 0 : 0x3210);
    video->a = selection_of(&in->src[0], types[first], count, 0x3210);
    video->b = selection_of(&in->src[1], types[second], count,
                            count == 4   ? 0x7654
                            : count == 2 ? 0x32
                                         : 0);
    video->negates_c = in->src_count > 2 && suffix_of(&in->src[2]) & PART_NEGATED;
    for (unsigned i = 0; i < (digits_in(suffix) ? digits_in(suffix) : count); i++)
        video->written |= 1U << (video->d.order >> 4 * i & 7);
}

static void take_options(Decoding *d, Video *video)
{
    video->wraps = take(d, MOD_WRAP);
    take(d, MOD_CLAMP);
    video->plus_one = take(d, MOD_PO);
    video->relu = take(d, MOD_RELU);
    video->scale = take(d, MOD_SHR7) ? 7 : take(d, MOD_SHR15) * 15;
    video->secondary = take(d, MOD_ADD)   ? MOD_ADD
                       : take(d, MOD_MIN) ? MOD_MIN
                       : take(d, MOD_MAX) ? MOD_MAX
                                          : MOD_NONE;
    video->test = take(d, MOD_EQ) * EQUAL | take(d, MOD_NE) * (LESS | GREATER) |
                  take(d, MOD_LT) * LESS | take(d, MOD_LE) * (LESS | EQUAL) |
                  take(d, MOD_GT) * GREATER | take(d, MOD_GE) * (GREATER | EQUAL);
}

static bool select_pack(Decoding *d, Video *video)
{
    bool signed_2 = take(d, MOD_S2);

    video->compute = pack;
    video->d.bits = signed_2 || take(d, MOD_U2) ? 2 : ptx_type_bits[d->type];
    video->d.is_signed =
        video->d.bits == 2 ? signed_2 : type_is_signed(d->type) || d->type == TYPE_S4;
    return video->d.bits <= 16;
}

Handler *select_video(Decoding *d)
{
    Video *video = NEW(&d->program->arena, Video);

    d->insn->extra = video;
    video->saturates = take(d, MOD_SAT);
    if (d->ptx->op == OP_cvt_pack)
        return select_pack(d, video) ? run_video : NULL;
    find_kind(d->ptx->op, video);
    select_elements(d->ptx, video);
    take_options(d, video);
    video->compute = video->count > 1 ? packed : video->kind == MAD ? multiply_add : scalar;
    return run_video;
}
