/* Comparisons. Any two values are less, equal, greater or unordered; a test is a set of those. */
#include "vm/isa/simd/floats.h"

enum {
    LESS = MODE_OWN,
    EQUAL = LESS << 1,
    GREATER = LESS << 2,
    UNORDERED = LESS << 3,
    WITH_AND = LESS << 4,
    WITH_OR = LESS << 5,
    WITH_XOR = LESS << 6,
    NOT_PLAIN = LESS << 7, /* it combines, has a second result, or is `set` */
    SETS = LESS << 8,
};

static Mask combined(const Warp *w, const Insn *in, Mask holds)
{
    return in->mode & WITH_AND   ? holds & predicate(w, in->src[2])
           : in->mode & WITH_OR  ? holds | predicate(w, in->src[2])
           : in->mode & WITH_XOR ? holds ^ predicate(w, in->src[2])
                                 : holds;
}

/* What `set` gives for true, in each element. */
static uint32_t truth_of(const PtxInsn *set)
{
    if (type_is_integer(set->types[0]))
        return (F16X2 | BF16X2) >> set->types[1] & 1 ? 0xffff : UINT32_MAX;
    return narrowed(1, format_of(set->types[0]));
}

static Step conclude_slowly(Warp *w, const Insn *in, Mask holds, Mask active)
{
    Mask first = combined(w, in, holds), second = combined(w, in, ~holds);
    uint32_t out[WARP_SIZE];

    if (!(in->mode & SETS)) {
        commit_predicate(w, in->dst[1], second, active);
        return commit_predicate(w, in->dst[0], first, active);
    }
    uint32_t truth = truth_of(in->site->origin);
    FOR_LANES (l)
        out[l] = first >> l & 1 ? truth : 0;
    return commit(w, in->dst[0], out, sizeof out[0], active);
}

ALWAYS_INLINE Mask passing(uint32_t test, Mask less, Mask greater, Mask unordered)
{
    return (less & -!!(test & LESS)) | (greater & -!!(test & GREATER)) |
           (unordered & -!!(test & UNORDERED)) |
           (~(less | greater | unordered) & -!!(test & EQUAL));
}

ALWAYS_INLINE Step conclude(Warp *w, const Insn *in, Mask less, Mask greater, Mask unordered,
                            Mask active)
{
    Mask holds = passing(in->mode, less, greater, unordered);

    if (UNLIKELY(in->mode & NOT_PLAIN))
        return conclude_slowly(w, in, holds, active);
    return commit_predicate(w, in->dst[0], holds, active);
}

static Step compare_u32(Warp *w, const Insn *in, Mask active)
{
    const uint32_t *a = reg(w, in->src[0]), *b = reg(w, in->src[1]);
    return conclude(w, in, LANES_WHERE(a[l] < b[l]), LANES_WHERE(a[l] > b[l]), 0, active);
}

static Step compare_s32(Warp *w, const Insn *in, Mask active)
{
    const int32_t *a = reg(w, in->src[0]), *b = reg(w, in->src[1]);
    return conclude(w, in, LANES_WHERE(a[l] < b[l]), LANES_WHERE(a[l] > b[l]), 0, active);
}

static Step compare_u64(Warp *w, const Insn *in, Mask active)
{
    const uint64_t *a = reg(w, in->src[0]), *b = reg(w, in->src[1]);
    return conclude(w, in, LANES_WHERE(a[l] < b[l]), LANES_WHERE(a[l] > b[l]), 0, active);
}

static Step compare_s64(Warp *w, const Insn *in, Mask active)
{
    const int64_t *a = reg(w, in->src[0]), *b = reg(w, in->src[1]);
    return conclude(w, in, LANES_WHERE(a[l] < b[l]), LANES_WHERE(a[l] > b[l]), 0, active);
}

static Step compare_f32(Warp *w, const Insn *in, Mask active)
{
    float a[WARP_SIZE], b[WARP_SIZE];

    read_floats(w, in, 0, a);
    read_floats(w, in, 1, b);
    return conclude(w, in, LANES_WHERE(a[l] < b[l]), LANES_WHERE(a[l] > b[l]),
                    LANES_WHERE(isunordered(a[l], b[l])), active);
}

static Step compare_f64(Warp *w, const Insn *in, Mask active)
{
    const double *a = reg(w, in->src[0]), *b = reg(w, in->src[1]);
    return conclude(w, in, LANES_WHERE(a[l] < b[l]), LANES_WHERE(a[l] > b[l]),
                    LANES_WHERE(isunordered(a[l], b[l])), active);
}

static Mask passing_halves(const Warp *w, const Insn *in, unsigned half)
{
    Format format = format_of(in->site->origin->types[in->mode & SETS ? 1 : 0]);
    float a[WARP_SIZE], b[WARP_SIZE];

    read_halves(w, in, 0, half, format, a);
    read_halves(w, in, 1, half, format, b);
    return passing(in->mode, LANES_WHERE(a[l] < b[l]), LANES_WHERE(a[l] > b[l]),
                   LANES_WHERE(isunordered(a[l], b[l])));
}

static Step compare_half(Warp *w, const Insn *in, Mask active)
{
    return conclude_slowly(w, in, passing_halves(w, in, 0), active);
}

static Step compare_pair(Warp *w, const Insn *in, Mask active)
{
    Mask low = combined(w, in, passing_halves(w, in, 0));
    Mask high = combined(w, in, passing_halves(w, in, 1));
    uint32_t out[WARP_SIZE];

    if (!(in->mode & SETS)) {
        commit_predicate(w, in->dst[1], high, active);
        return commit_predicate(w, in->dst[0], low, active);
    }
    uint32_t truth = truth_of(in->site->origin);
    FOR_LANES (l)
        out[l] = ((low >> l & 1) | (high >> l & 1) << 16) * truth;
    return commit(w, in->dst[0], out, sizeof out[0], active);
}

/* The mode has a bit for each class of value that passes. */
static Step testp(Warp *w, const Insn *in, Mask active)
{
    const float *narrow = reg(w, in->src[0]);
    const double *wide = reg(w, in->src[0]);
    Mask holds = 0;

    FOR_ACTIVE (l, active)
        holds |= (in->mode >> (in->bytes == 4 ? fpclassify(narrow[l]) : fpclassify(wide[l])) & 1)
                 << l;
    return commit_predicate(w, in->dst[0], holds, active);
}

enum {
    IS_NORMAL = 1 << FP_NORMAL | 1 << FP_ZERO,
    IS_FINITE = IS_NORMAL | 1 << FP_SUBNORMAL,
};

static const struct {
    PtxModifier name;
    uint32_t passes;
} tests[] = {
    {MOD_EQ, EQUAL},
    {MOD_NE, LESS | GREATER},
    {MOD_LT, LESS},
    {MOD_LE, LESS | EQUAL},
    {MOD_GT, GREATER},
    {MOD_GE, GREATER | EQUAL},
    {MOD_LO, LESS},
    {MOD_LS, LESS | EQUAL},
    {MOD_HI, GREATER},
    {MOD_HS, GREATER | EQUAL},
    {MOD_EQU, UNORDERED | EQUAL},
    {MOD_NEU, UNORDERED | LESS | GREATER},
    {MOD_LTU, UNORDERED | LESS},
    {MOD_LEU, UNORDERED | LESS | EQUAL},
    {MOD_GTU, UNORDERED | GREATER},
    {MOD_GEU, UNORDERED | GREATER | EQUAL},
    {MOD_NUM, LESS | EQUAL | GREATER},
    {MOD_UNORDERED, UNORDERED},
    {MOD_FINITE, IS_FINITE},
    {MOD_INFINITE, 1 << FP_INFINITE},
    {MOD_NUMBER, IS_FINITE | 1 << FP_INFINITE},
    {MOD_NOTANUMBER, 1 << FP_NAN},
    {MOD_NORMAL, IS_NORMAL},
    {MOD_SUBNORMAL, 1 << FP_SUBNORMAL},
};

static uint32_t take_test(Decoding *d)
{
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        if (take(d, tests[i].name))
            return tests[i].passes;
    return 0;
}

SELECTOR(compare)
{
    static Handler *const by_type[TYPE_COUNT] = {
        [TYPE_B32] = compare_u32,   [TYPE_U32] = compare_u32,    [TYPE_S32] = compare_s32,
        [TYPE_B64] = compare_u64,   [TYPE_U64] = compare_u64,    [TYPE_S64] = compare_s64,
        [TYPE_F32] = compare_f32,   [TYPE_F64] = compare_f64,    [TYPE_F16] = compare_half,
        [TYPE_BF16] = compare_half, [TYPE_F16X2] = compare_pair, [TYPE_BF16X2] = compare_pair,
    };
    bool sets = d->ptx->op == OP_set;
    uint32_t test = d->insn->mode = take_test(d);

    if (!test || has_vector_operand(d->ptx))
        return NULL;
    d->insn->bytes = type_bytes(d->type);
    if (d->ptx->op == OP_testp)
        return testp;
    uint32_t extra = take(d, MOD_AND) * WITH_AND | take(d, MOD_OR) * WITH_OR |
                     take(d, MOD_XOR) * WITH_XOR | sets * SETS;
    d->insn->mode |=
        extra | take(d, MOD_FTZ) * MODE_FTZ | (extra || d->ptx->dst_count > 1) * NOT_PLAIN;
    return by_type[d->ptx->types[sets]];
}
