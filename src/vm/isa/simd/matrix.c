/* `mma` and `wmma`, whose operands are all in a warp's registers. */
#include "vm/float_control.h"
#include "vm/isa/simd/fragments.h"
#include "vm/isa/simd/tiles.h"

typedef struct {
    ProductFragments fragments;
    ProductPlan plan;
    int rounding; /* of f64 */
} Product;

static ProductPlan plan_for(const Warp *w, const Insn *in, Choices *choices)
{
    const Product *product = in->extra;
    const PtxInsn *origin = in->site->origin;
    ProductPlan plan = product->plan;

    if (is_sparse_product(origin)) {
        VARIANT(read_choices)(&product->fragments.a, reg(w, in->site->src[origin->src_count - 2]),
                              (unsigned)origin->src[origin->src_count - 1].value, choices);
        plan.choices = choices;
    }
    return plan;
}

static Step multiply_narrow(Warp *w, const Insn *in, Mask party)
{
    const ProductFragments *f = &((const Product *)in->extra)->fragments;
    Choices choices;
    ProductPlan plan = plan_for(w, in, &choices);
    Factor a, b;
    double sums[MOST_SUMS];

    VARIANT(read_reals)(w, in, &f->a, (Strides){plan.depth, 1}, a.values);
    VARIANT(read_reals)(w, in, &f->b, (Strides){1, plan.n}, b.values);
    VARIANT(read_reals)(w, in, &f->c, (Strides){plan.n, 1}, sums);
    VARIANT(find_units)(&a, plan.m * plan.depth, f->a.type);
    VARIANT(find_units)(&b, plan.n * f->b.columns, f->b.type);
    VARIANT(add_real_product)(&plan, &a, &b, sums);
    VARIANT(write_reals)(w, in, &f->d, sums, party);
    return STEP_NEXT;
}

static Step multiply_quickly(Warp *w, const Insn *in, Mask party)
{
    const Product *product = in->extra;
    const ProductFragments *f = &product->fragments;
    Registers a, b;
    Rows rows;
    Columns columns[MAX_MATRIX_SIDE / TILE_SIDE];

    VARIANT(find_registers)(w, in, &f->a, a);
    VARIANT(find_registers)(w, in, &f->b, b);
    VARIANT(read_rows)(&f->a, a, false, &rows);
    VARIANT(read_columns)(&f->b, b, columns);
    return VARIANT(multiply_tiles)(w, in, &product->plan, f, &rows, columns, true, party)
               ? STEP_NEXT
               : multiply_narrow(w, in, party);
}

/* Two products of f16, of the lower halves of A's registers and then the upper. C comes last. */
static Step multiply_by_halves(Warp *w, const Insn *in, Mask party)
{
    const ProductFragments *f = &((const Product *)in->extra)->fragments;
    Choices given, reordered;
    ProductPlan plan = plan_for(w, in, &given);
    Factor a, b;
    double sums[MOST_SUMS] = {0}, held[MOST_FACTOR_CELLS];

    VARIANT(read_reals)(w, in, &f->a, (Strides){plan.depth, 1}, held);
    for (unsigned at = 0; at < plan.m * plan.depth; at++) {
        unsigned k = at % plan.depth, to = at - k + k / 2 % 2 * plan.depth / 2 + k / 4 * 2 + k % 2;
        a.values[to] = held[at];
        reordered.of[to] = plan.choices ? given.of[at] : k;
    }
    plan.choices = &reordered;
    plan.summation.products = plan.depth / 2;
    VARIANT(read_reals)(w, in, &f->b, (Strides){1, plan.n}, b.values);
    VARIANT(find_units)(&a, plan.m * plan.depth, TYPE_F16);
    VARIANT(find_units)(&b, plan.n * f->b.columns, TYPE_F16);
    VARIANT(add_real_product)(&plan, &a, &b, sums);
    VARIANT(read_reals)(w, in, &f->c, (Strides){plan.n, 1}, held);
    for (unsigned at = 0; at < plan.m * plan.n; at++)
        sums[at] += held[at];
    VARIANT(write_reals)(w, in, &f->d, sums, party);
    return STEP_NEXT;
}

/* A chain of ordinary fused multiply-adds. */
static Step multiply_f64(Warp *w, const Insn *in, Mask party)
{
    const Product *product = in->extra;
    size_t n = product->plan.n, depth = product->plan.depth;
    Factor a, b;
    double sums[MOST_SUMS];

    VARIANT(read_reals)(w, in, &product->fragments.a, (Strides){depth, 1}, a.values);
    VARIANT(read_reals)(w, in, &product->fragments.b, (Strides){1, n}, b.values);
    VARIANT(read_reals)(w, in, &product->fragments.c, (Strides){n, 1}, sums);
    float_control_round(product->rounding);
    for (size_t i = 0; i < product->plan.m; i++)
        for (size_t k = 0; k < depth; k++)
            for (size_t j = 0; j < n; j++)
                sums[i * n + j] =
                    card_fma(a.values[i * depth + k], b.values[k * n + j], sums[i * n + j]);
    VARIANT(write_reals)(w, in, &product->fragments.d, sums, party);
    float_control_round(FE_TONEAREST);
    return STEP_NEXT;
}

static Step multiply_integers(Warp *w, const Insn *in, Mask party)
{
    const ProductFragments *f = &((const Product *)in->extra)->fragments;
    Choices choices;
    ProductPlan plan = plan_for(w, in, &choices);
    Integers a, b;

    VARIANT(read_integers)(w, in, &f->a, a);
    VARIANT(read_integers)(w, in, &f->b, b);
    VARIANT(add_integer_product)(w, in, &plan, f, a, b, ALL_LANES, party);
    return STEP_NEXT;
}

static Handler *select_f64(Decoding *d, Product *product)
{
    take(d, MOD_RN);
    product->rounding = take(d, MOD_RZ)   ? FE_TOWARDZERO
                        : take(d, MOD_RM) ? FE_DOWNWARD
                        : take(d, MOD_RP) ? FE_UPWARD
                                          : FE_TONEAREST;
    return multiply_f64;
}

/* A sparse product has two more operands: the metadata, and which lanes' counts. */
static bool take_sparsity(Decoding *d, const Fragment *a)
{
    if (!take(d, MOD_SPARSE) && !take(d, MOD_SPARSE_ORDERED))
        return !insn_sources_at(d->ptx, 4);
    return insn_sources_at(d->ptx, 4) == 1 && insn_sources_at(d->ptx, 5) == 1 && a->rows == 16 &&
           a->bits >= 4 && a->bits <= 32 && a->columns <= MAX_REAL_DEPTH;
}

static Handler *select_product(Decoding *d)
{
    Product *product = NEW(&d->program->arena, Product);
    const ProductFragments *f = &product->fragments;
    MatrixShape shape = VARIANT(take_shape)(d);

    take(d, MOD_ROW);
    take(d, MOD_COL);
    d->insn->extra = product;
    if (!shape.k || !describe_product(d->ptx, &product->fragments) || !take_sparsity(d, &f->a))
        return NULL;
    product->plan =
        (ProductPlan){shape.m, shape.n, f->a.columns, tensor_summation(d->card, f->a.bits, false),
                      f->c.type == TYPE_F16 && f->d.type == TYPE_F16};
    if (d->type == TYPE_S32) {
        if (!take(d, MOD_SATFINITE) && take(d, MOD_POPC) && !take(d, MOD_XOR))
            take(d, MOD_AND);
        return f->c.type == TYPE_S32 && f->a.bits <= 8 && f->b.bits <= 8 ? multiply_integers : NULL;
    }
    if (f->a.bits < 8 || MAX(shape.m * f->a.columns, shape.n * f->b.columns) > MOST_FACTOR_CELLS ||
        (f->a.type == TYPE_F64) != (d->type == TYPE_F64))
        return NULL;
    if (f->a.type == TYPE_F64)
        return select_f64(d, product);
    /* It is made of the instructions for a depth of 4. */
    if (f->a.type == TYPE_TF32 && d->ptx->op == OP_wmma_mma)
        product->plan.summation.products = 4;
    if (VARIANT(suits_tiles)(&product->plan, f))
        return multiply_quickly;
    return product->plan.summation.is_by_halves ? multiply_by_halves : multiply_narrow;
}

SELECTOR(matrix)
{
    bool multiplies = d->ptx->op == OP_mma || d->ptx->op == OP_wmma_mma;
    Handler *handler = multiplies ? select_product(d) : VARIANT(select_matrix_move)(d);

    take(d, MOD_SYNC);
    take(d, MOD_ALIGNED);
    d->insn->inner = handler;
    return handler ? converge_warp : NULL;
}
