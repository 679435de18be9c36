#include "standins/cublasLt/epilogue.h"

#include "standins/dense/matrix.h"
#include "standins/dense/products.h"

#include <math.h>

static double element_or(const Job *job, int which, int index, double otherwise)
{
    return job->of[which].values ? creal(dense_at(&job->of[which], index, 0)) : otherwise;
}

/* For the row of op(A), or the column of op(B). Those of blocks have been applied already. */
static double outer_scale(const Job *job, int side, int index)
{
    cublasLtMatmulMatrixScale_t mode = OPTIONS_OF(job->call, MatmulOptions)->scale_modes[side];

    if (mode > CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F)
        return 1;
    return element_or(job, FIRST_SCALE + side, mode ? index : 0, 1);
}

/* Whether the stored matrix has the product's inner dimension down its columns. */
static bool runs_inward(const Job *job, int side)
{
    return side == OF_A ? job->call->op_a != CUBLAS_OP_N : job->call->op_b == CUBLAS_OP_N;
}

static void apply_block_scales(const Job *job, int side)
{
    cublasLtMatmulMatrixScale_t mode = OPTIONS_OF(job->call, MatmulOptions)->scale_modes[side];
    const Dense *factor = &job->of[side], *scales = &job->of[FIRST_SCALE + side];

    for (int j = 0; mode > CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F && j < factor->columns; j++) {
        for (int i = 0; i < factor->rows; i++) {
            int inner = runs_inward(job, side) ? i : j, outer = i + j - inner;
            Number scale = mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F
                               ? dense_at(scales, outer, inner / SCALE_BLOCK)
                               : dense_at(scales, inner / SCALE_BLOCK, outer / SCALE_BLOCK);
            dense_set(factor, i, j, creal(scale) * dense_at(factor, i, j));
        }
    }
}

static void add_to_bias(const Job *job, int index, Number value)
{
    dense_set(&job->of[BIAS], index, 0, dense_at(&job->of[BIAS], index, 0) + value);
}

static void sum_inward(const Job *job, int side)
{
    const Dense *factor = &job->of[side];

    for (int j = 0; j < factor->columns; j++)
        for (int i = 0; i < factor->rows; i++)
            add_to_bias(job, runs_inward(job, side) ? j : i, dense_at(factor, i, j));
}

/* cuBLASLt's GELU is the approximation by tanh. */
static const double GELU_CUBE = 0.044715, GELU_SLOPE = M_2_SQRTPI * M_SQRT1_2;

static double gelu_gate(double x)
{
    return tanh(GELU_SLOPE * (x + GELU_CUBE * x * x * x));
}

static double gelu_derivative(double x)
{
    double gate = gelu_gate(x);

    return (1 + gate + x * (1 - gate * gate) * GELU_SLOPE * (1 + 3 * GELU_CUBE * x * x)) / 2;
}

/* A NaN stays. */
static void raise_amax(const Job *job, int which, double value)
{
    double *amax = job->of[which].values;

    if (amax && !isnan(*amax) && !(fabs(value) <= *amax))
        *amax = fabs(value);
}

/* The auxiliary matrix of a ReLU has a bit for each element. */
static double activate(const Job *job, unsigned epilogue, int i, int j, double x)
{
    const Dense *aux = &job->of[AUX];

    if (epilogue & DOES_DRELU)
        return lrint(creal(dense_at(aux, i / 8, j))) >> i % 8 & 1 ? x : 0;
    if (epilogue & DOES_DGELU)
        return x * gelu_derivative(creal(dense_at(aux, i, j)));
    if (epilogue & HAS_AUX && epilogue & DOES_RELU && x >= 0)
        dense_set(aux, i / 8, j, dense_at(aux, i / 8, j) + (1 << i % 8));
    if (epilogue & HAS_AUX && epilogue & DOES_GELU) {
        raise_amax(job, AMAX_AUX, x);
        dense_set(aux, i, j, x * element_or(job, FIRST_SCALE + OF_AUX, 0, 1));
    }
    if (epilogue & DOES_GELU)
        return x * (1 + gelu_gate(x)) / 2;
    return epilogue & DOES_RELU && x <= 0 ? 0 : x;
}

static Number scaled_sum(const Job *job, const Dense *product, int i, int j)
{
    double alpha = element_or(job, ALPHAS, i, 1) * outer_scale(job, OF_A, i) *
                   outer_scale(job, OF_B, j),
           beta = element_or(job, BETAS, i, 1) * element_or(job, FIRST_SCALE + OF_C, 0, 1);
    Number old =
        beta != 0 ? dense_get(OPTIONS_OF(job->call, MatmulOptions)->op_c, &job->c, i, j) : 0;

    if (product->is_complex)
        return job->alpha * alpha * dense_at(product, i, j) + job->beta * beta * old;
    return creal(job->alpha) * alpha * creal(dense_at(product, i, j)) +
           creal(job->beta) * beta * creal(old);
}

static void finish(const Job *job, const Dense *product, int i, int j)
{
    const MatmulOptions *options = OPTIONS_OF(job->call, MatmulOptions);
    Number value = scaled_sum(job, product, i, j);

    if (options->epilogue & ADDS_BIAS)
        value += dense_at(&job->of[BIAS], i, 0);
    if (!product->is_complex)
        value = activate(job, options->epilogue, i, j, creal(value));
    if (options->epilogue & SUMS_D)
        add_to_bias(job, i, value);
    raise_amax(job, AMAX_D, creal(value));
    value *= element_or(job, FIRST_SCALE + OF_D, 0, 1);
    if (options->op_d == CUBLAS_OP_N)
        dense_set(&job->of[D], i, j, value);
    else
        dense_set(&job->of[D], j, i, value);
}

void multiply_with_epilogue(Job *job)
{
    const MatmulOptions *options = OPTIONS_OF(job->call, MatmulOptions);
    const Dense *d = &job->of[D];
    bool is_plain = options->op_d == CUBLAS_OP_N;
    Job bare = {job->call, .a = job->a, .b = job->b, .alpha = 1};

    bare.c = dense_create(job, is_plain ? d->rows : d->columns, is_plain ? d->columns : d->rows,
                          &job->a);
    if (!bare.c.values)
        return;
    for (int side = OF_A; side <= OF_B; side++) {
        if (options->epilogue & (side == OF_A ? SUMS_A : SUMS_B))
            sum_inward(job, side);
        apply_block_scales(job, side);
    }
    multiply(&bare);
    job->lacks_memory |= bare.lacks_memory;
    for (int j = 0; j < bare.c.columns; j++)
        for (int i = 0; i < bare.c.rows; i++)
            finish(job, &bare.c, i, j);
    free(bare.c.values);
}
