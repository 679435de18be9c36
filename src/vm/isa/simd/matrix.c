/* Matrix products on tensor cores, with the H100's order of summation and its rounding. */
#include "vm/float_control.h"
#include "vm/isa/fragments.h"
#include "vm/isa/simd/floats.h"

enum {
    STRIP = 8, /* columns computed together */
    MAX_REAL_DEPTH = 32,
    KEPT_BITS = 25, /* of each term, below the largest exponent in its sum */
};

typedef struct {
    Fragment a, b, c, d;
    MatrixShape shape;
    unsigned block; /* products summed before each rounding */
    int rounding;   /* of f64 */
} Product;

static uint64_t element_of(const void *lanes, const Fragment *fragment, unsigned shift,
                           unsigned lane)
{
    if (fragment->bits == 64)
        return ((const uint64_t *)lanes)[lane];
    return ((const uint32_t *)lanes)[lane] >> shift & UINT32_MAX >> (32 - fragment->bits);
}

/* Where a matrix is kept while it is multiplied: cell (r, c) is at r * down + c * across. */
typedef struct {
    unsigned down, across;
} Strides;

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

static bool is_fp8(PtxType type)
{
    return type == TYPE_E4M3 || type == TYPE_E5M2;
}

/* The card multiplies fp8 as f16: the lower halves of all its registers, then the upper. */
static size_t place_of(const Fragment *fragment, Cell cell, Strides strides)
{
    size_t k = cell.column;

    if (is_fp8(fragment->type))
        k = k / 2 % 2 * fragment->columns / 2 + k / 4 * 2 + k % 2;
    return (size_t)cell.row * strides.down + k * strides.across;
}

static void read_reals(const Warp *w, const Insn *in, const Fragment *fragment, Strides strides,
                       double *matrix)
{
    unsigned each = DIVIDE_UP(32, fragment->bits), places[WARP_SIZE];
    double values[WARP_SIZE];

    FOR_LANES (l)
        places[l] = place_of(fragment, fragment_cell(fragment, (Cell){0}, l), strides);
    for (unsigned element = 0; element < fragment->elements; element++) {
        double *first = matrix + place_of(fragment, fragment_origin(fragment, element), strides);
        read_values(reg(w, in->site->src[fragment->first + element / each]), fragment,
                    element % each * fragment->bits, values);
        FOR_LANES (l)
            first[places[l]] = values[l];
    }
}

static void write_reals(Warp *w, const Insn *in, const Fragment *fragment, const double *matrix,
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
            commit(w, in->site->dst[element], values, 8, party);
        else
            commit(w, in->site->dst[element / each], out, 4, party);
    }
}

/* The power of two at or below a value. A subnormal has that of the least normal; zero has none. */
ALWAYS_INLINE double unit_of(double x, double least_normal)
{
    double unit = bits_double(double_bits(x) & UINT64_C(0x7ff) << 52);

    return x == 0 ? 0 : MAX(unit, least_normal);
}

ALWAYS_INLINE double least_normal_of(PtxType type)
{
    return power_of_two(1 - bias_of(format_of(is_fp8(type) ? TYPE_F16 : type)));
}

ALWAYS_INLINE double whole_part(double x)
{
    return (int32_t)(fabs(x) < 0x1p30 ? x : 0);
}

/* A sum for f32 is cut short, though it still overflows. One for f16 is rounded. Neither is -0. */
ALWAYS_INLINE double accumulator_value(double sum, bool is_half)
{
    double cut = bits_double(double_bits(sum) >> 29 << 29);

    if (is_half)
        return widened(narrowed(sum, format_of(TYPE_F16)), format_of(TYPE_F16));
    return fabs(sum) < 0x1p-126 ? whole_part(sum * 0x1p149) * 0x1p-149 : (float)cut;
}

typedef struct {
    double values[MAX_MATRIX_SIDE * MAX_REAL_DEPTH / 2],
        units[MAX_MATRIX_SIDE * MAX_REAL_DEPTH / 2];
} Factor;

/* Adds one block of products to STRIP sums. The terms are aligned to the largest exponent among
 * them, which for a product is the sum of its factors', and lose the bits that then fall off. */
ALWAYS_INLINE void add_block(const Product *product, const Factor *a, size_t a_at, const Factor *b,
                             size_t b_at, double *restrict sums, bool is_half)
{
    double scale[STRIP], total[STRIP], plain[STRIP];
    size_t n = product->shape.n;

    for (int j = 0; j < STRIP; j++)
        scale[j] = MAX(unit_of(sums[j], is_half ? 0x1p-14 : 0x1p-126), 0x1p-133);
    for (size_t k = 0; k < product->block; k++) {
#pragma GCC unroll 1
        for (int j = 0; j < STRIP; j++) {
            double unit = a->units[a_at + k] * b->units[b_at + k * n + j];
            scale[j] = unit > scale[j] ? unit : scale[j];
        }
    }
    for (int j = 0; j < STRIP; j++) {
        scale[j] = power_of_two(KEPT_BITS) / scale[j];
        plain[j] = sums[j];
        total[j] = whole_part(sums[j] * scale[j]);
    }
    for (size_t k = 0; k < product->block; k++) {
#pragma GCC unroll 1
        for (int j = 0; j < STRIP; j++) {
            double term = a->values[a_at + k] * b->values[b_at + k * n + j];
            plain[j] += term;
            total[j] += whole_part(term * scale[j]);
        }
    }
    for (int j = 0; j < STRIP; j++)
        sums[j] =
            isfinite(plain[j]) ? accumulator_value(total[j] / scale[j], is_half) + 0.0 : plain[j];
}

static void read_factor(const Warp *w, const Insn *in, const Fragment *fragment, Strides strides,
                        Factor *factor)
{
    double least_normal = least_normal_of(fragment->type);

    read_reals(w, in, fragment, strides, factor->values);
    for (unsigned i = 0; i < fragment->rows * fragment->columns; i++)
        factor->units[i] = unit_of(factor->values[i], least_normal);
}

static Step multiply_narrow(Warp *w, const Insn *in, Mask party)
{
    const Product *product = in->extra;
    size_t m = product->shape.m, n = product->shape.n, depth = product->shape.k;
    Factor a, b;
    double sums[MAX_MATRIX_SIDE * STRIP] = {0}, c[MAX_MATRIX_SIDE * STRIP];
    bool adds_c_last = is_fp8(product->a.type);

    read_factor(w, in, &product->a, (Strides){depth, 1}, &a);
    read_factor(w, in, &product->b, (Strides){1, n}, &b);
    read_reals(w, in, &product->c, (Strides){n, 1}, adds_c_last ? c : sums);
    for (size_t k = 0; k < depth; k += product->block) {
        for (size_t at = 0; at < m * n; at += STRIP) {
            if (product->d.type == TYPE_F16 && product->c.type == TYPE_F16)
                add_block(product, &a, at / n * depth + k, &b, k * n + at % n, sums + at, true);
            else
                add_block(product, &a, at / n * depth + k, &b, k * n + at % n, sums + at, false);
        }
    }
    for (size_t at = 0; adds_c_last && at < m * n; at++)
        sums[at] += c[at];
    write_reals(w, in, &product->d, sums, party);
    return STEP_NEXT;
}

/* A chain of ordinary fused multiply-adds. */
static Step multiply_f64(Warp *w, const Insn *in, Mask party)
{
    const Product *product = in->extra;
    size_t n = product->shape.n, depth = product->shape.k;
    Factor a, b;
    double sums[MAX_MATRIX_SIDE * STRIP];

    read_reals(w, in, &product->a, (Strides){depth, 1}, a.values);
    read_reals(w, in, &product->b, (Strides){1, n}, b.values);
    read_reals(w, in, &product->c, (Strides){n, 1}, sums);
    float_control_round(product->rounding);
    for (size_t i = 0; i < product->shape.m; i++)
        for (size_t k = 0; k < depth; k++)
            for (size_t j = 0; j < n; j++)
                sums[i * n + j] =
                    card_fma(a.values[i * depth + k], b.values[k * n + j], sums[i * n + j]);
    write_reals(w, in, &product->d, sums, party);
    float_control_round(FE_TONEAREST);
    return STEP_NEXT;
}

typedef int16_t Integers[MAX_MATRIX_SIDE][MAX_MATRIX_DEPTH];

static void read_integers(const Warp *w, const Insn *in, const Fragment *fragment, Integers matrix)
{
    unsigned each = 32 / fragment->bits;
    int sign = (S8 | S4) >> fragment->type & 1 ? 1 << (fragment->bits - 1) : 0;

    for (unsigned element = 0; element < fragment->elements; element++) {
        const void *lanes = reg(w, in->site->src[fragment->first + element / each]);
        Cell origin = fragment_origin(fragment, element);
        FOR_ACTIVE (l, ALL_LANES) {
            Cell cell = fragment_cell(fragment, origin, l);
            int bits = (int)element_of(lanes, fragment, element % each * fragment->bits, l);
            matrix[cell.row][cell.column] = (int16_t)((bits ^ sign) - sign);
        }
    }
}

static Step multiply_integers(Warp *w, const Insn *in, Mask party)
{
    const Product *product = in->extra;
    bool differs = insn_has(in->site->origin, MOD_XOR);
    bool saturates = insn_has(in->site->origin, MOD_SATFINITE);
    Integers a, b;
    int32_t out[STRIP][WARP_SIZE];

    read_integers(w, in, &product->a, a);
    read_integers(w, in, &product->b, b);
    for (unsigned element = 0; element < product->d.elements; element++) {
        const int32_t *c = reg(w, in->site->src[product->c.first + element]);
        Cell origin = fragment_origin(&product->d, element);
        FOR_ACTIVE (l, party) {
            Cell cell = fragment_cell(&product->d, origin, l);
            int32_t dot = 0;
            for (unsigned k = 0; k < product->shape.k; k++)
                dot += differs ? a[cell.row][k] ^ b[cell.column][k]
                               : a[cell.row][k] * b[cell.column][k];
            if (__builtin_add_overflow(c[l], dot, &out[element][l]) && saturates)
                out[element][l] = dot < 0 ? INT32_MIN : INT32_MAX;
        }
    }
    for (unsigned element = 0; element < product->d.elements; element++)
        commit(w, in->site->dst[element], out[element], 4, party);
    return STEP_NEXT;
}

static Handler *select_product(Decoding *d)
{
    Product *product = NEW(&d->program->arena, Product);
    const PtxInsn *in = d->ptx;
    MatrixShape shape = take_shape(d);
    ProductFragments fragments;

    take(d, MOD_ROW);
    take(d, MOD_COL);
    d->insn->extra = product;
    if (!shape.k || !describe_product(in, &fragments))
        return NULL;
    *product = (Product){fragments.a, fragments.b, fragments.c, fragments.d, shape};
    PtxType a = fragments.a.type, c = fragments.c.type;
    if (d->type == TYPE_S32) {
        if (!take(d, MOD_SATFINITE) && take(d, MOD_POPC) && !take(d, MOD_XOR))
            take(d, MOD_AND);
        return c == TYPE_S32 && product->a.bits <= 8 && product->b.bits <= 8 ? multiply_integers
                                                                             : NULL;
    }
    if (shape.k > MAX_REAL_DEPTH || (a == TYPE_F64) != (d->type == TYPE_F64))
        return NULL;
    product->block = a == TYPE_TF32 && in->op == OP_wmma_mma ? 4
                     : is_fp8(a)                             ? shape.k / 2
                                                             : shape.k;
    if (a != TYPE_F64)
        return multiply_narrow;
    take(d, MOD_RN);
    product->rounding = take(d, MOD_RZ)   ? FE_TOWARDZERO
                        : take(d, MOD_RM) ? FE_DOWNWARD
                        : take(d, MOD_RP) ? FE_UPWARD
                                          : FE_TONEAREST;
    return multiply_f64;
}

SELECTOR(matrix)
{
    bool multiplies = d->ptx->op == OP_mma || d->ptx->op == OP_wmma_mma;
    Handler *handler = multiplies ? select_product(d) : select_matrix_move(d);

    take(d, MOD_SYNC);
    take(d, MOD_ALIGNED);
    d->insn->inner = handler;
    return handler ? converge_warp : NULL;
}
