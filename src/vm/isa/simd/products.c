#include "vm/isa/simd/products.h"

#include "base/bits.h"

ALWAYS_INLINE void read_values(const void *lanes, const Fragment *fragment, unsigned shift,
                               double values[WARP_SIZE])
{
    const uint32_t *word = lanes;
    unsigned spare = 32 - fragment->bits;
    Format format = format_of(fragment->type);

    if (fragment->type == TYPE_F64)
        copy_all(values, lanes, 8);
    else if (fragment->type == TYPE_TF32)
        FOR_LANES (l)
            values[l] = bits_float(word[l] >> 13 << 13);
    else
        FOR_LANES (l)
            values[l] = widened(word[l] >> shift & UINT32_MAX >> spare, format);
}

static size_t place_of(Cell cell, Strides strides)
{
    return (size_t)cell.row * strides.down + (size_t)cell.column * strides.across;
}

void VARIANT(read_reals)(const Warp *w, const Insn *in, const Fragment *fragment, Strides strides,
                         double *matrix)
{
    unsigned each = DIVIDE_UP(32, fragment->bits), places[WARP_SIZE];
    double values[WARP_SIZE];

    FOR_LANES (l)
        places[l] = place_of(fragment_cell(fragment, (Cell){0}, l), strides);
    for (unsigned element = 0; element < fragment->elements; element++) {
        double *first = matrix + place_of(fragment_origin(fragment, element), strides);
        read_values(reg(w, in->site->src[fragment->first + element / each]), fragment,
                    element % each * fragment->bits, values);
        FOR_LANES (l)
            first[places[l]] = values[l];
    }
}

void VARIANT(write_reals)(Warp *w, const Insn *in, const Fragment *fragment, const double *matrix,
                          Mask party)
{
    unsigned each = DIVIDE_UP(32, fragment->bits);
    double values[WARP_SIZE];
    uint32_t out[WARP_SIZE] = {0};

    for (unsigned element = 0; element < fragment->elements; element++) {
        Cell origin = fragment_origin(fragment, element);
        FOR_LANES (l) {
            Cell cell = fragment_cell(fragment, origin, l);
            values[l] = matrix[cell.row * fragment->columns + cell.column];
        }
        if (fragment->type == TYPE_F32)
            FOR_LANES (l)
                out[l] = float_bits(canonical((float)values[l]));
        else if (fragment->type == TYPE_F16)
            FOR_LANES (l)
                out[l] = out[l] >> 16 | narrowed(values[l], format_of(TYPE_F16)) << 16;
        if (fragment->type == TYPE_F64)
            commit(w, in->site->dst[fragment->first + element], values, 8, party);
        else
            commit(w, in->site->dst[fragment->first + element / each], out, 4, party);
    }
}

/* The power of two at or below a value. A subnormal has that of the least normal; zero has none. */
ALWAYS_INLINE double unit_of(double x, double least_normal)
{
    double unit = bits_double(double_bits(x) & UINT64_C(0x7ff) << 52);

    return x == 0 ? 0 : MAX(unit, least_normal);
}

void VARIANT(find_units)(Factor *factor, unsigned count, PtxType type)
{
    double least_normal = power_of_two(1 - bias_of(format_of(type)));

    for (unsigned i = 0; i < count; i++)
        factor->units[i] = unit_of(factor->values[i], least_normal);
}

ALWAYS_INLINE double whole_part(double x)
{
    return (int32_t)(fabs(x) < 0x1p30 ? x : 0);
}

/* A sum for f32 is cut short, though it still overflows. One for f16 is rounded. Neither is -0. */
ALWAYS_INLINE double accumulator_value(double sum, unsigned fraction_bits, bool is_half)
{
    double cut = bits_double(double_bits(sum) >> (52 - fraction_bits) << (52 - fraction_bits));
    double least = power_of_two(-126 - (int64_t)fraction_bits);

    if (is_half)
        return widened(narrowed(sum, format_of(TYPE_F16)), format_of(TYPE_F16));
    return fabs(sum) < 0x1p-126 ? whole_part(sum / least) * least : (float)cut;
}

/* Some cells of a row of A, and where in B the STRIP cells that each meets begin. */
typedef struct {
    const Factor *a, *b;
    size_t a_at, count;
    uint16_t b_at[MAX_REAL_DEPTH];
} Terms;

/* Adds one block of products to STRIP sums. The terms are aligned to the largest exponent among
 * them, which for a product is the sum of its factors', and lose the bits that then fall off. */
ALWAYS_INLINE void add_block(const Terms *terms, Summation summation, double *restrict sums,
                             bool is_half)
{
    const Factor *a = terms->a, *b = terms->b;
    double scale[STRIP], total[STRIP], plain[STRIP];

    for (int j = 0; j < STRIP; j++)
        scale[j] = MAX(unit_of(sums[j], is_half ? 0x1p-14 : 0x1p-126), 0x1p-133);
    for (size_t k = 0; k < terms->count; k++) {
        const double *units = b->units + terms->b_at[k];
#pragma GCC unroll 1
        for (int j = 0; j < STRIP; j++) {
            double unit = a->units[terms->a_at + k] * units[j];
            scale[j] = unit > scale[j] ? unit : scale[j];
        }
    }
    for (int j = 0; j < STRIP; j++) {
        scale[j] = power_of_two(summation.kept_bits) / scale[j];
        plain[j] = sums[j];
        total[j] = whole_part(sums[j] * scale[j]);
    }
    for (size_t k = 0; k < terms->count; k++) {
        const double *values = b->values + terms->b_at[k];
#pragma GCC unroll 1
        for (int j = 0; j < STRIP; j++) {
            double term = a->values[terms->a_at + k] * values[j];
            plain[j] += term;
            total[j] += whole_part(term * scale[j]);
        }
    }
    for (int j = 0; j < STRIP; j++)
        sums[j] = isfinite(plain[j])
                      ? accumulator_value(total[j] / scale[j], summation.result_bits, is_half) + 0.0
                      : plain[j];
}

void VARIANT(add_real_product)(const ProductPlan *plan, const Factor *a, const Factor *b,
                               double *sums)
{
    Terms terms = {a, b, .count = MIN(plan->summation.products, plan->depth)};
    size_t n = plan->n;

    for (size_t first = 0; first < plan->depth; first += terms.count) {
        for (size_t at = 0; at < plan->m * n; at += STRIP) {
            terms.a_at = at / n * plan->depth + first;
            for (size_t k = 0; k < terms.count && (plan->choices || n > STRIP || !at); k++)
                terms.b_at[k] =
                    (plan->choices ? plan->choices->of[terms.a_at + k] : first + k) * n + at % n;
            if (plan->is_half)
                add_block(&terms, plan->summation, sums + at, true);
            else
                add_block(&terms, plan->summation, sums + at, false);
        }
    }
}

void VARIANT(read_integers)(const Warp *w, const Insn *in, const Fragment *fragment,
                            Integers matrix)
{
    unsigned each = 32 / fragment->bits;

    for (unsigned element = 0; element < fragment->elements; element++) {
        const uint32_t *lanes = reg(w, in->site->src[fragment->first + element / each]);
        Cell origin = fragment_origin(fragment, element);
        FOR_ACTIVE (l, ALL_LANES) {
            Cell cell = fragment_cell(fragment, origin, l);
            matrix[cell.row][cell.column] = integer_value(
                lanes[l] >> element % each * fragment->bits & low_bits(fragment->bits),
                fragment->type);
        }
    }
}

static int32_t dot_product(const ProductPlan *plan, const int16_t *a, const int16_t *b,
                           unsigned row, bool differs)
{
    int32_t dot = 0;

    if (plan->choices)
        for (unsigned k = 0; k < plan->depth; k++)
            dot += a[k] * b[plan->choices->of[row * plan->depth + k]];
    else
        for (unsigned k = 0; k < plan->depth; k++)
            dot += differs ? a[k] ^ b[k] : a[k] * b[k];
    return dot;
}

void VARIANT(add_integer_product)(Warp *w, const Insn *in, const ProductPlan *plan,
                                  const ProductFragments *fragments, Integers a, Integers b,
                                  Mask accumulate, Mask party)
{
    const Fragment *d = &fragments->d;
    bool differs = insn_has(in->site->origin, MOD_XOR);
    bool saturates = insn_has(in->site->origin, MOD_SATFINITE);
    int32_t out[STRIP][WARP_SIZE];

    for (unsigned element = 0; element < d->elements; element++) {
        const int32_t *c = reg(w, in->site->src[fragments->c.first + element]);
        Cell origin = fragment_origin(d, element);
        FOR_ACTIVE (l, party) {
            Cell cell = fragment_cell(d, origin, l);
            int32_t dot = dot_product(plan, a[cell.row], b[cell.column], cell.row, differs);
            if (__builtin_add_overflow(accumulate >> l & 1 ? c[l] : 0, dot, &out[element][l]) &&
                saturates)
                out[element][l] = dot < 0 ? INT32_MIN : INT32_MAX;
        }
    }
    for (unsigned element = 0; element < d->elements; element++)
        commit(w, in->site->dst[d->first + element], out[element], 4, party);
}

void VARIANT(read_choices)(const Fragment *a, const uint32_t metadata[WARP_SIZE], unsigned selector,
                           Choices *choices)
{
    for (unsigned row = 0; row < a->rows; row++)
        for (unsigned column = 0; column < a->columns; column++)
            choices->of[row * a->columns + column] =
                dense_column(a, metadata, selector, (Cell){row, column});
}
