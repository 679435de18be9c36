/* `cvt`. A narrow integer result is extended to 32 bits. */
#include "vm/isa/simd/floats.h"

enum {
    TO_NEAREST = MODE_OWN,
    TO_ZERO = MODE_OWN << 1,
    TO_FLOOR = MODE_OWN << 2,
    TO_CEILING = MODE_OWN << 3,
    RELU = MODE_OWN << 4,
    STAYS_FINITE = MODE_OWN << 5,
    TIES_AWAY = MODE_OWN << 6,
};

ALWAYS_INLINE PtxType to_type(const Insn *in)
{
    return in->site->origin->types[0];
}

ALWAYS_INLINE PtxType from_type(const Insn *in)
{
    return in->site->origin->types[1];
}

ALWAYS_INLINE void extend(int64_t values[WARP_SIZE], PtxType type)
{
    unsigned spare = 64 - ptx_type_bits[type];

    if (type_is_signed(type))
        FOR_LANES (l)
            values[l] = (int64_t)((uint64_t)values[l] << spare) >> spare;
    else
        FOR_LANES (l)
            values[l] = (int64_t)((uint64_t)values[l] << spare >> spare);
}

ALWAYS_INLINE void read_integers(const Warp *w, const Insn *in, int64_t values[WARP_SIZE])
{
    if (type_class(from_type(in)) == CLASS_64)
        copy_all(values, reg(w, in->src[0]), 8);
    else
        FOR_LANES (l)
            values[l] = WORD(0);
    extend(values, from_type(in));
}

ALWAYS_INLINE Step commit_integers(Warp *w, const Insn *in, int64_t values[WARP_SIZE], Mask active)
{
    uint32_t narrow[WARP_SIZE];

    if (type_class(to_type(in)) == CLASS_64)
        return commit(w, in->dst[0], values, 8, active);
    extend(values, to_type(in));
    FOR_LANES (l)
        narrow[l] = (uint32_t)values[l];
    return commit(w, in->dst[0], narrow, 4, active);
}

ALWAYS_INLINE uint64_t highest(PtxType type)
{
    return UINT64_MAX >> (64 - ptx_type_bits[type] + type_is_signed(type));
}

ALWAYS_INLINE int64_t lowest(PtxType type)
{
    return type_is_signed(type) ? (int64_t)~highest(type) : 0;
}

static Step integer_to_integer(Warp *w, const Insn *in, Mask active)
{
    int64_t values[WARP_SIZE], low = lowest(to_type(in));
    uint64_t high = highest(to_type(in));
    bool is_signed = type_is_signed(from_type(in));

    read_integers(w, in, values);
    if (in->mode & MODE_SAT)
        FOR_LANES (l)
            values[l] = is_signed && values[l] < 0 ? MAX(values[l], low)
                                                   : (int64_t)MIN((uint64_t)values[l], high);
    return commit_integers(w, in, values, active);
}

static Step integer_to_f32(Warp *w, const Insn *in, Mask active)
{
    int64_t values[WARP_SIZE];
    float out[WARP_SIZE];

    read_integers(w, in, values);
    if (from_type(in) == TYPE_U64)
        FOR_LANES (l)
            out[l] = (float)(uint64_t)values[l];
    else
        FOR_LANES (l)
            out[l] = (float)values[l];
    return commit_floats(w, in, out, active);
}

ALWAYS_INLINE Step commit_doubles(Warp *w, const Insn *in, double values[WARP_SIZE], Mask active)
{
    if (in->mode & MODE_SAT)
        FOR_LANES (l)
            values[l] = values[l] > 1 ? 1 : values[l] > 0 ? values[l] : 0;
    return commit(w, in->dst[0], values, 8, active);
}

static Step integer_to_f64(Warp *w, const Insn *in, Mask active)
{
    int64_t values[WARP_SIZE];
    double out[WARP_SIZE];

    read_integers(w, in, values);
    if (from_type(in) == TYPE_U64)
        FOR_LANES (l)
            out[l] = values[l] ? (double)(uint64_t)values[l] : 0;
    else
        FOR_LANES (l)
            out[l] = (double)values[l];
    return commit_doubles(w, in, out, active);
}

ALWAYS_INLINE void read_reals(const Warp *w, const Insn *in, double values[WARP_SIZE])
{
    float narrow[WARP_SIZE];

    if (from_type(in) == TYPE_F64) {
        copy_all(values, reg(w, in->src[0]), 8);
    } else {
        if (from_type(in) == TYPE_F32)
            read_floats(w, in, 0, narrow);
        else
            FOR_LANES (l)
                narrow[l] = widened(WORD(0) & 0xffff, format_of(from_type(in)));
        FOR_LANES (l)
            values[l] = in->mode & MODE_FTZ ? canonical(narrow[l]) : narrow[l];
    }
    if (in->mode & TO_NEAREST)
        FOR_LANES (l)
            values[l] = nearbyint(values[l]);
    else if (in->mode & TO_ZERO)
        FOR_LANES (l)
            values[l] = trunc(values[l]);
    else if (in->mode & TO_FLOOR)
        FOR_LANES (l)
            values[l] = floor(values[l]);
    else if (in->mode & TO_CEILING)
        FOR_LANES (l)
            values[l] = ceil(values[l]);
}

static Step real_to_f64(Warp *w, const Insn *in, Mask active)
{
    double values[WARP_SIZE];

    read_reals(w, in, values);
    /* Not every way that the host rounds to a whole number makes a signalling NaN quiet. */
    if (in->mode & (TO_ZERO | TO_FLOOR | TO_CEILING))
        FOR_LANES (l)
            values[l] = isnan(values[l]) ? values[l] + values[l] : values[l];
    return commit_doubles(w, in, values, active);
}

static Step real_to_f32(Warp *w, const Insn *in, Mask active)
{
    double values[WARP_SIZE];
    float out[WARP_SIZE];
    bool keeps_payload = from_type(in) == TYPE_F64;

    read_reals(w, in, values);
    FOR_LANES (l)
        out[l] = keeps_payload ? (float)values[l] : canonical((float)values[l]);
    return commit_floats(w, in, out, active);
}

/* It always saturates. A NaN gives zero, or only the top bit when either side has 64 bits. */
static Step real_to_integer(Warp *w, const Insn *in, Mask active)
{
    PtxType to = to_type(in);
    bool wide = from_type(in) == TYPE_F64 || type_class(to) == CLASS_64;
    int64_t out[WARP_SIZE], low = lowest(to), high = (int64_t)highest(to);
    int64_t for_nan = (int64_t)((uint64_t)wide << (ptx_type_bits[to] - 1));
    double values[WARP_SIZE], limit = (double)highest(to);

    read_reals(w, in, values);
    FOR_LANES (l) {
        double x = values[l];
        double inside = x > (double)low && x < limit ? x : 0;
        int64_t exact = inside < 0x1p63 ? (int64_t)inside : (int64_t)(inside - 0x1p64);
        out[l] = isnan(x) ? for_nan : x >= limit ? high : x <= (double)low ? low : exact;
    }
    return commit_integers(w, in, out, active);
}

static void narrow_lanes(const Insn *in, double values[WARP_SIZE], uint32_t out[WARP_SIZE])
{
    Format format = format_of(to_type(in));
    uint32_t sign = sign_of(format);

    if (in->mode & MODE_SAT)
        FOR_LANES (l)
            values[l] = values[l] > 1 ? 1 : values[l] > 0 ? values[l] : 0;
    if (in->mode & RELU)
        FOR_LANES (l)
            values[l] = values[l] <= 0 ? 0 : values[l];
    FOR_LANES (l)
        out[l] = narrowed(values[l], format);
    if (in->mode & STAYS_FINITE)
        FOR_LANES (l)
            out[l] -= (out[l] & (sign - 1)) > format.largest && !isnan(values[l]);
}

static uint32_t nan_with_payload(uint64_t nan, Format format)
{
    uint32_t kept = (nan | UINT64_C(1) << 51) >> (52 - format.fraction_bits);

    return (kept & (sign_of(format) - 1)) | (nan >> 63 ? sign_of(format) : 0);
}

static Step real_to_half(Warp *w, const Insn *in, Mask active)
{
    double values[WARP_SIZE];
    uint32_t out[WARP_SIZE];

    read_reals(w, in, values);
    narrow_lanes(in, values, out);
    if (from_type(in) == TYPE_F64)
        FOR_ACTIVE (l, LANES_WHERE(isnan(values[l])))
            out[l] = nan_with_payload(double_bits(values[l]), format_of(to_type(in)));
    return commit(w, in->dst[0], out, 4, active);
}

static Step integer_to_half(Warp *w, const Insn *in, Mask active)
{
    int64_t values[WARP_SIZE];
    double reals[WARP_SIZE];
    uint32_t out[WARP_SIZE];

    read_integers(w, in, values);
    FOR_ACTIVE (l, ALL_LANES) {
        bool negative = values[l] < 0 && from_type(in) != TYPE_U64;
        uint64_t size = negative ? -(uint64_t)values[l] : (uint64_t)values[l];
        /* Bits that a double cannot hold still decide the rounding. */
        uint64_t kept = size >> 53 ? (size | ((size & 0x7ff) + 0x7ff)) & ~UINT64_C(0x7ff) : size;
        reals[l] = copysign((double)kept, negative ? -1 : 1);
    }
    narrow_lanes(in, reals, out);
    return commit(w, in->dst[0], out, 4, active);
}

/* The upper (0) or lower (1) value of a pair: a source of its own, or half of the only one. */
static void read_member(const Warp *w, const Insn *in, unsigned member, double values[WARP_SIZE])
{
    const float *floats = reg(w, in->src[member]);
    unsigned bits = ptx_type_bits[from_type(in)] / 2;
    Format format = format_of(from_type(in));

    if (from_type(in) == TYPE_F32)
        FOR_LANES (l)
            values[l] = floats[l];
    else
        FOR_LANES (l)
            values[l] = widened(WORD(0) >> (1 - member) * bits & ((1U << bits) - 1), format);
}

static Step to_pair(Warp *w, const Insn *in, Mask active)
{
    double values[WARP_SIZE];
    uint32_t out[2][WARP_SIZE];

    for (unsigned member = 0; member < 2; member++) {
        read_member(w, in, member, values);
        narrow_lanes(in, values, out[member]);
    }
    FOR_LANES (l)
        out[0][l] = out[0][l] << ptx_type_bits[to_type(in)] / 2 | out[1][l];
    return commit(w, in->dst[0], out[0], 4, active);
}

static Step to_tf32(Warp *w, const Insn *in, Mask active)
{
    double values[WARP_SIZE];
    uint32_t out[WARP_SIZE];

    read_reals(w, in, values);
    narrow_lanes(in, values, out);
    FOR_LANES (l)
        out[l] <<= 13;
    return commit(w, in->dst[0], out, 4, active);
}

/* The card does this with integer arithmetic, which shows in what becomes of a NaN. */
ALWAYS_INLINE uint32_t tf32_away(uint32_t a, uint32_t mode)
{
    uint32_t rounded = (isfinite(bits_float(a)) ? a + 0x1000 : a) >> 13 << 13;

    return mode & STAYS_FINITE && !isfinite(bits_float(rounded)) ? rounded - 0x2000 : rounded;
}

LANEWISE(to_tf32_away, uint32_t, uint32_t, tf32_away(a, in->mode))

/* The commonest forms, without the detour through 64 bits. */
LANEWISE(u32_to_64, uint64_t, uint32_t, a)
LANEWISE(s32_to_64, int64_t, int32_t, a)
LANEWISE(copy_word, uint32_t, uint32_t, a)
LANEWISE(low_word, uint32_t, uint64_t, a)
LANEWISE(zero_extend_16, uint32_t, uint32_t, a & 0xffff)
LANEWISE(s32_to_f32, float, int32_t, (float)a)
LANEWISE(u32_to_f32, float, uint32_t, (float)a)
LANEWISE(f32_to_s32, int32_t, float,
         a >= 0x1p31F ? INT32_MAX
                      : (int32_t)(a > -0x1p31F ? a
                                  : isnan(a)   ? 0
                                               : -0x1p31F))

LANEWISE(f16_to_f32, float, uint32_t, canonical(widened(a & 0xffff, format_of(TYPE_F16))))
LANEWISE(bf16_to_f32, uint32_t, uint32_t, a << 16)

static const struct {
    TypeSet to, from;
    uint32_t mode;
    Handler *run;
} shortcuts[] = {
    {INT64, U32 | B32, 0, u32_to_64},
    {INT64, S32, 0, s32_to_64},
    {B32 | U32 | S32, INT64, 0, low_word},
    {B32 | U32 | S32 | U16, U16 | B16, 0, zero_extend_16},
    {U16, B32 | U32 | S32, 0, zero_extend_16},
    {F32, S32, 0, s32_to_f32},
    {F32, U32, 0, u32_to_f32},
    {S32, F32, TO_ZERO, f32_to_s32},
    {F32, F32, 0, copy_word},
    {F32, F16, 0, f16_to_f32},
    {F32, BF16, 0, bf16_to_f32},
};

static Handler *general_form(PtxType to, PtxType from, uint32_t mode)
{
    bool from_integer = type_is_integer(from);

    if (type_is_among(to, F16X2 | BF16X2 | E4M3X2 | E5M2X2))
        return type_is_among(from, F32 | F16X2 | E4M3X2 | E5M2X2) ? to_pair : NULL;
    if (to == TYPE_B128 || from == TYPE_B128 ||
        !(from_integer || type_is_among(from, FLOATS | F16 | BF16)))
        return NULL;
    if (to == TYPE_F16 || to == TYPE_BF16)
        return from_integer ? integer_to_half : real_to_half;
    if (to == TYPE_TF32)
        return from != TYPE_F32 ? NULL : mode & TIES_AWAY ? to_tf32_away : to_tf32;
    if (type_is_integer(to))
        return from_integer ? integer_to_integer : real_to_integer;
    if (to == TYPE_F32)
        return from_integer ? integer_to_f32 : real_to_f32;
    return to != TYPE_F64 ? NULL : from_integer ? integer_to_f64 : real_to_f64;
}

SELECTOR(convert)
{
    PtxType to = d->type, from = d->ptx->types[1];

    if (has_vector_operand(d->ptx))
        return NULL;
    d->insn->mode = take(d, MOD_RNI) * TO_NEAREST | take(d, MOD_RZI) * TO_ZERO |
                    take(d, MOD_RMI) * TO_FLOOR | take(d, MOD_RPI) * TO_CEILING;
    if (!type_is_integer(to) && !type_is_among(to, FLOATS))
        d->insn->mode |= take(d, MOD_RELU) * RELU | take(d, MOD_SATFINITE) * STAYS_FINITE |
                         take(d, MOD_RNA) * TIES_AWAY;
    Handler *handler = VARIANT(with_float_mode)(d, general_form(to, from, d->insn->mode));
    if (to == TYPE_F16) /* the card ignores it there */
        d->insn->mode &= ~MODE_FTZ;
    for (size_t i = 0; i < COUNT_OF(shortcuts); i++)
        if (type_is_among(to, shortcuts[i].to) && type_is_among(from, shortcuts[i].from) &&
            shortcuts[i].mode == d->insn->mode)
            return shortcuts[i].run;
    return handler;
}
