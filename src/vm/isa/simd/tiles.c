#include "vm/isa/simd/tiles.h"

#if defined __AVX512F__
enum { WIDTH = 16 };
#elif defined __AVX2__
enum { WIDTH = 8 };
#else
enum { WIDTH = 4 };
#endif

enum { VECTORS_IN_WARP = WARP_SIZE / WIDTH, QUAD = 4, EXPONENT_BITS = 0x7f800000 };

typedef float Floats __attribute__((vector_size(4 * WIDTH), aligned(4)));
typedef int32_t Ints __attribute__((vector_size(4 * WIDTH), aligned(4)));
/* Sums are unsigned, because those of a declined lane may wrap. */
typedef uint32_t Words __attribute__((vector_size(4 * WIDTH), aligned(4)));

/* Between these, no term that counts can underflow or overflow. */
#define LEAST_UNIT 0x1p-90F
#define GREATEST_UNIT 0x1p100F
#define TINY_FACTOR 0x1p-45F

ALWAYS_INLINE Floats repeat_quad(const float *quad)
{
#if defined __AVX512F__
    return _mm512_broadcast_f32x4(_mm_loadu_ps(quad));
#elif defined __AVX2__
    return _mm256_broadcast_ps((const __m128 *)quad);
#else
    return *(const Floats *)quad;
#endif
}

/* Each quad of lanes gets the value of one of them. */
ALWAYS_INLINE void repeat_in_quads(const float *from, unsigned which, float *to)
{
    for (unsigned l = 0; l < WARP_SIZE; l += WIDTH) {
#if defined __AVX512F__
        _mm512_storeu_ps(
            to + l, _mm512_permutevar_ps(_mm512_loadu_ps(from + l), _mm512_set1_epi32((int)which)));
#elif defined __AVX2__
        _mm256_storeu_ps(
            to + l, _mm256_permutevar_ps(_mm256_loadu_ps(from + l), _mm256_set1_epi32((int)which)));
#else
        *(Floats *)(to + l) = (Floats){1, 1, 1, 1} * from[l + which];
#endif
    }
}

/* Of values that are not negative, and so are in the order of their bits. */
ALWAYS_INLINE Floats larger(Floats a, Floats b)
{
#if defined __AVX512F__
    return (Floats)_mm512_max_epi32((__m512i)a, (__m512i)b);
#elif defined __AVX2__
    return (Floats)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    Ints wins = (Ints)a > (Ints)b;
    return (Floats)(((Ints)a & wins) | ((Ints)b & ~wins));
#endif
}

ALWAYS_INLINE float unit_of(float x, float least_normal)
{
    float unit = bits_float(float_bits(x) & EXPONENT_BITS);

    return x == 0 ? 0 : unit > least_normal ? unit : least_normal;
}

static float least_normal_of(PtxType type)
{
    return (float)power_of_two(1 - bias_of(format_of(type)));
}

ALWAYS_INLINE void widen_lanes(const uint32_t *restrict word, unsigned shift, PtxType type,
                               float *restrict out)
{
    Format format = format_of(type);

    if (type == TYPE_F32 || type == TYPE_TF32)
        FOR_LANES (l)
            out[l] = bits_float(type == TYPE_F32 ? word[l] : word[l] >> 13 << 13);
    else if (type == TYPE_BF16)
        FOR_LANES (l)
            out[l] = bits_float(word[l] >> shift << 16);
    else if (type == TYPE_F16)
        widen_halves(word, shift, out);
    else
        FOR_LANES (l)
            out[l] = widened(word[l] >> shift & UINT8_MAX, format);
}

ALWAYS_INLINE void read_element(const Fragment *fragment, Registers registers, unsigned element,
                                float *out)
{
    unsigned at = element * fragment->bits;

    widen_lanes(registers[at / 32], at % 32, fragment->type, out);
}

typedef struct {
    Mask nonfinite, tiny;
} Extremes;

ALWAYS_INLINE void find_units(const float *restrict values, float least_normal,
                              float *restrict units, Extremes *extremes)
{
    FOR_LANES (l)
        units[l] = unit_of(values[l], least_normal);
    extremes->nonfinite |= LANES_WHERE(units[l] > FLT_MAX);
    if (least_normal < TINY_FACTOR)
        extremes->tiny |= LANES_WHERE((units[l] > 0) & (units[l] < TINY_FACTOR));
}

bool VARIANT(suits_tiles)(const ProductPlan *plan, const ProductFragments *f)
{
    return !f->c.transposed && f->a.columns == f->b.columns && plan->depth <= MOST_TILE_DEPTH &&
           plan->m / TILE_SIDE * plan->depth <= MOST_ROW_CELLS && !plan->summation.is_by_halves &&
           type_is_among(f->a.type, F16 | BF16 | TF32 | E4M3 | E5M2);
}

void VARIANT(find_registers)(const Warp *w, const Insn *in, const Fragment *fragment,
                             Registers registers)
{
    for (unsigned i = 0; i < fragment->registers; i++)
        registers[i] = reg(w, in->site->src[fragment->first + i]);
}

void VARIANT(read_rows)(const Fragment *a, Registers registers, bool negates, Rows *rows)
{
    float least_normal = least_normal_of(a->type);
    Extremes extremes = {0};
    _Alignas(64) Lanes values, units;

    for (unsigned element = 0; element < a->elements; element++) {
        __auto_type origin = a->origins[element];
        unsigned first = origin.row / TILE_SIDE * a->columns + origin.column;
        read_element(a, registers, element, values);
        if (negates)
            FOR_LANES (l)
                values[l] = -values[l];
        find_units(values, least_normal, units, &extremes);
#pragma GCC unroll 4
        for (unsigned which = 0; which < QUAD; which++) {
            repeat_in_quads(values, which, rows->values[first + which * a->run]);
            repeat_in_quads(units, which, rows->units[first + which * a->run]);
        }
    }
    rows->is_finite = !extremes.nonfinite;
    rows->has_tiny = extremes.tiny;
}

/* A lane has a column's value at one of four steps. Each step gets its even columns, then its odd.
 */
ALWAYS_INLINE void sort_by_step(const float *restrict lanes, float *restrict steps, size_t apart)
{
#ifdef __AVX512F__
    __m512i order = _mm512_setr_epi32(0, 8, 16, 24, 4, 12, 20, 28, 1, 9, 17, 25, 5, 13, 21, 29);
    __m512 low = _mm512_loadu_ps(lanes), high = _mm512_loadu_ps(lanes + WIDTH);

    for (size_t step = 0; step < QUAD; step += 2) {
        __m512 two = _mm512_permutex2var_ps(
            low, _mm512_add_epi32(order, _mm512_set1_epi32((int)step)), high);
        _mm256_storeu_ps(steps + step * apart, _mm512_castps512_ps256(two));
        _mm256_storeu_ps(steps + (step + 1) * apart, _mm512_extractf32x8_ps(two, 1));
    }
#else
#pragma GCC unroll 32
    for (size_t l = 0; l < WARP_SIZE; l++)
        steps[l % QUAD * apart + l / QUAD % 2 * QUAD + l / TILE_SIDE] = lanes[l];
#endif
}

void VARIANT(read_columns)(const Fragment *b, Registers registers, Columns *columns)
{
    float least_normal = least_normal_of(b->type);
    Extremes extremes = {0};
    _Alignas(64) Lanes values, units;

    for (unsigned element = 0; element < b->elements; element++) {
        __auto_type origin = b->origins[element];
        Columns *panel = &columns[origin.row / TILE_SIDE];
        size_t first = (size_t)origin.column * TILE_SIDE, apart = (size_t)b->run * TILE_SIDE;
        read_element(b, registers, element, values);
        find_units(values, least_normal, units, &extremes);
        sort_by_step(values, panel->values + first, apart);
        sort_by_step(units, panel->units + first, apart);
    }
    columns->is_finite = !extremes.nonfinite;
    columns->has_tiny = extremes.tiny;
}

/* One block of products, for the two sums that each lane has in a tile. */
typedef struct {
    const Lanes *a_values, *a_units;
    const float *b_values, *b_units;
    size_t count;
    bool has_tiny;
} Terms;

#define FOR_SUMS(side, part)                                                                       \
    _Pragma("GCC unroll 2") for (size_t side = 0; (side) < 2; (side)++)                            \
        _Pragma("GCC unroll 8") for (size_t part = 0; (part) < VECTORS_IN_WARP; (part)++)

/* Toward zero. With its first unwanted bit clear, a number rounds down. */
ALWAYS_INLINE Floats cut_to_float(Ints whole, unsigned fraction_bits)
{
    Ints sign = whole >> 31, size = (Ints)((Words)(whole ^ sign) - (Words)sign);
    Ints cut = (Ints) __builtin_convertvector(size & ~(size >> FLT_MANT_DIG), Floats);

    return (Floats)((cut & (-1 * (1 << (FLT_MANT_DIG - 1 - fraction_bits)))) | (sign & INT32_MIN));
}

static void round_to_halves(const int32_t *restrict totals, const float *restrict steps,
                            float *restrict sums)
{
    for (size_t at = 0; at < (size_t)2 * WARP_SIZE; at++)
        sums[at] = widened(narrowed((double)totals[at] * steps[at], format_of(TYPE_F16)),
                           format_of(TYPE_F16)) +
                   0.0F;
}

/* See add_block() in products.c. Sets the top bit of a lane of `declined` if it cannot be done. */
ALWAYS_INLINE void add_terms(const Terms *terms, const ProductPlan *plan, Floats *sums,
                             Ints *declined)
{
    Floats units[2][VECTORS_IN_WARP], scales[2][VECTORS_IN_WARP], none = {0};
    Floats least_normal = none + (plan->is_half ? 0x1p-14F : FLT_MIN);
    Words totals[2][VECTORS_IN_WARP];
    int32_t kept = (int32_t)plan->summation.kept_bits << (FLT_MANT_DIG - 1);

    FOR_SUMS(side, part)
    {
        Floats sum = sums[side * VECTORS_IN_WARP + part];
        units[side][part] =
            (Floats)((Ints)larger((Floats)((Ints)sum & EXPONENT_BITS), least_normal) & (sum != 0));
        totals[side][part] = (Words){0};
    }
    for (size_t k = 0; k < terms->count; k++)
        FOR_SUMS(side, part)
    units[side][part] =
        larger(units[side][part], ((const Floats *)terms->a_units[k])[part] *
                                      repeat_quad(terms->b_units + k * TILE_SIDE + side * QUAD));
    FOR_SUMS(side, part)
    {
        Floats unit = units[side][part];
        *declined |=
            (unit > GREATEST_UNIT) | ((unit < LEAST_UNIT) & ((unit > 0) | -terms->has_tiny));
        unit = larger(unit, none + LEAST_UNIT);
        scales[side][part] = (Floats)(0x7f000000 - (Ints)unit + kept);
        units[side][part] = (Floats)((Ints)unit - kept);
    }
    for (size_t k = 0; k < terms->count; k++)
        FOR_SUMS(side, part)
    totals[side][part] += (Words) __builtin_convertvector(
        ((const Floats *)terms->a_values[k])[part] *
            repeat_quad(terms->b_values + k * TILE_SIDE + side * QUAD) * scales[side][part],
        Ints);
    FOR_SUMS(side, part)
    {
        Floats *sum = &sums[side * VECTORS_IN_WARP + part];
        Ints products = (Ints)totals[side][part];
        Ints old = __builtin_convertvector(*sum * scales[side][part], Ints);
        Ints total = (Ints)(totals[side][part] += (Words)old);
        *declined |= ((total ^ products) & (total ^ old)) | (total == INT32_MIN);
        *sum = cut_to_float(total, plan->summation.result_bits) * units[side][part];
    }
    if (plan->is_half)
        round_to_halves((const int32_t *)totals, (const float *)units, (float *)sums);
}

static void write_sums(Warp *w, const Insn *in, const Fragment *d, Lanes *sums, Mask party)
{
    uint32_t pairs[WARP_SIZE];

    for (size_t i = 0; i < d->registers && d->type == TYPE_F32; i++)
        commit(w, in->site->dst[d->first + i], sums[i], 4, party);
    for (size_t i = 0; i < d->registers && d->type == TYPE_F16; i++) {
        FOR_LANES (l)
            pairs[l] = narrowed(sums[2 * i][l], format_of(TYPE_F16)) |
                       narrowed(sums[2 * i + 1][l], format_of(TYPE_F16)) << 16;
        commit(w, in->site->dst[d->first + i], pairs, 4, party);
    }
}

bool VARIANT(multiply_tiles)(Warp *w, const Insn *in, const ProductPlan *plan,
                             const ProductFragments *f, const Rows *rows, const Columns *columns,
                             bool accumulates, Mask party)
{
    _Alignas(64) Lanes sums[MOST_FRAGMENT_REGISTERS];
    size_t count = MIN(plan->summation.products, plan->depth);
    Registers c;
    Ints declined = {0};

    if (!rows->is_finite || !columns->is_finite)
        return false;
    VARIANT(find_registers)(w, in, &f->c, c);
    for (unsigned element = 0; element < f->c.elements; element++) {
        if (accumulates)
            read_element(&f->c, c, element, sums[element]);
        else
            memset(sums[element], 0, sizeof(Lanes));
    }
    for (unsigned element = 0; element < f->c.elements; element += 2) {
        const Columns *panel = &columns[f->c.origins[element].column / TILE_SIDE];
        size_t row = (size_t)f->c.origins[element].row / TILE_SIDE * plan->depth;
        for (size_t k = 0; k < plan->depth; k += count)
            add_terms(&(Terms){rows->values + row + k, rows->units + row + k,
                               panel->values + k * TILE_SIDE, panel->units + k * TILE_SIDE, count,
                               rows->has_tiny || columns->has_tiny},
                      plan, (Floats *)sums[element], &declined);
    }
    int32_t any = 0;
    for (unsigned i = 0; i < WIDTH; i++)
        any |= declined[i];
    if (any < 0)
        return false;
    write_sums(w, in, &f->d, sums, party);
    return true;
}
