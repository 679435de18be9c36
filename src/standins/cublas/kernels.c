#include "standins/cublas/kernels.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <string.h>

static enum CBLAS_UPLO fill_of(const Job *job)
{
    return job->call->fill == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper;
}

static enum CBLAS_SIDE side_of(const Job *job)
{
    return job->call->side == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight;
}

void multiply_symmetric(Job *job)
{
    if (job->c.is_complex)
        (job->call->is_hermitian ? cblas_zhemm : cblas_zsymm)(
            CblasColMajor, side_of(job), fill_of(job), job->c.rows, job->c.columns, &job->alpha,
            DENSE(job->a), DENSE(job->b), &job->beta, DENSE(job->c));
    else
        cblas_dsymm(CblasColMajor, side_of(job), fill_of(job), job->c.rows, job->c.columns,
                    creal(job->alpha), DENSE(job->a), DENSE(job->b), creal(job->beta),
                    DENSE(job->c));
}

void update_symmetric(Job *job)
{
    enum CBLAS_TRANSPOSE op = transposition(job->call->op_a, job->call->is_hermitian);
    enum CBLAS_UPLO fill = fill_of(job);
    int n = job->c.rows, k = inner_size(job);
    double alpha = creal(job->alpha), beta = creal(job->beta);
    bool has_b = job->call->operands[B].name;

    if (job->call->is_hermitian && has_b)
        cblas_zher2k(CblasColMajor, fill, op, n, k, &job->alpha, DENSE(job->a), DENSE(job->b), beta,
                     DENSE(job->c));
    else if (job->call->is_hermitian)
        cblas_zherk(CblasColMajor, fill, op, n, k, alpha, DENSE(job->a), beta, DENSE(job->c));
    else if (job->c.is_complex && has_b)
        cblas_zsyr2k(CblasColMajor, fill, op, n, k, &job->alpha, DENSE(job->a), DENSE(job->b),
                     &job->beta, DENSE(job->c));
    else if (job->c.is_complex)
        cblas_zsyrk(CblasColMajor, fill, op, n, k, &job->alpha, DENSE(job->a), &job->beta,
                    DENSE(job->c));
    else if (has_b)
        cblas_dsyr2k(CblasColMajor, fill, op, n, k, alpha, DENSE(job->a), DENSE(job->b), beta,
                     DENSE(job->c));
    else
        cblas_dsyrk(CblasColMajor, fill, op, n, k, alpha, DENSE(job->a), beta, DENSE(job->c));
}

static void apply_triangular(Job *job, __typeof__(cblas_dtrmm) on_real,
                             __typeof__(cblas_ztrmm) on_complex)
{
    enum CBLAS_TRANSPOSE op = transposition(job->call->op_a, job->b.is_complex);
    enum CBLAS_DIAG diagonal = job->call->diagonal == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit;

    if (job->b.is_complex)
        on_complex(CblasColMajor, side_of(job), fill_of(job), op, diagonal, job->b.rows,
                   job->b.columns, &job->alpha, DENSE(job->a), DENSE(job->b));
    else
        on_real(CblasColMajor, side_of(job), fill_of(job), op, diagonal, job->b.rows,
                job->b.columns, creal(job->alpha), DENSE(job->a), DENSE(job->b));
}

void multiply_triangular(Job *job)
{
    apply_triangular(job, cblas_dtrmm, cblas_ztrmm);
    if (job->c.values)
        memcpy(job->c.values, job->b.values,
               (sizeof(double) << job->c.is_complex) * job->c.rows * job->c.columns);
}

void solve_triangular(Job *job)
{
    apply_triangular(job, cblas_dtrsm, cblas_ztrsm);
}

void add_matrices(Job *job)
{
    for (int j = 0; j < job->c.columns; j++)
        for (int i = 0; i < job->c.rows; i++)
            dense_set(&job->c, i, j,
                      job->alpha * dense_get(job->call->op_a, &job->a, i, j) +
                          job->beta * dense_get(job->call->op_b, &job->b, i, j));
}

void multiply_diagonal(Job *job)
{
    for (int j = 0; j < job->c.columns; j++)
        for (int i = 0; i < job->c.rows; i++)
            dense_set(&job->c, i, j,
                      dense_at(&job->a, i, j) *
                          dense_at(&job->b, job->call->side == CUBLAS_SIDE_LEFT ? i : j, 0));
}

void add_vector(Job *job)
{
    for (int i = 0; i < job->a.rows; i++)
        dense_set(&job->b, i, 0, job->alpha * dense_at(&job->a, i, 0) + dense_at(&job->b, i, 0));
}

void scale_vector(Job *job)
{
    for (int i = 0; i < job->a.rows; i++)
        dense_set(&job->a, i, 0, job->alpha * dense_at(&job->a, i, 0));
}

void swap_vectors(Job *job)
{
    Dense x = job->a;

    job->a = job->b;
    job->b = x;
}

void rotate_vectors(Job *job)
{
    for (int i = 0; i < job->a.rows; i++) {
        Number x = dense_at(&job->a, i, 0), y = dense_at(&job->b, i, 0);
        dense_set(&job->a, i, 0, job->alpha * x + job->beta * y);
        dense_set(&job->b, i, 0, job->alpha * y - conj(job->beta) * x);
    }
}

/* Doubles keep a long sum as exact as a card's tree does, but a card's floats overflow. */
void find_dot(Job *job)
{
    multiply(job);
    for (int i = 0; type_real(job->call->operands[A].type) != CUDA_R_64F && i < job->a.rows; i++) {
        Number term = dense_get(job->call->op_a, &job->a, 0, i) * dense_at(&job->b, i, 0);
        if (fabs(creal(term)) > FLT_MAX || fabs(cimag(term)) > FLT_MAX)
            dense_set(&job->c, 0, 0, dense_at(&job->c, 0, 0) + (float complex)term);
    }
}

void find_norm(Job *job)
{
    dense_set(&job->c, 0, 0,
              job->a.is_complex ? cblas_dznrm2(job->a.rows, job->a.values, 1)
                                : cblas_dnrm2(job->a.rows, job->a.values, 1));
}

/* As BLAS measures a complex number. */
static double magnitude(const Job *job, int i)
{
    return fabs(creal(dense_at(&job->a, i, 0))) + fabs(cimag(dense_at(&job->a, i, 0)));
}

void sum_magnitudes(Job *job)
{
    for (int i = 0; i < job->a.rows; i++)
        job->c.values[0] += magnitude(job, i);
}

/* Positions count from 1, and an empty vector gives 0. */
static void find_extreme(Job *job, double sign)
{
    int best = 0;

    for (int i = 1; i < job->a.rows; i++)
        if (sign * magnitude(job, i) > sign * magnitude(job, best))
            best = i;
    dense_set(&job->c, 0, 0, job->a.rows ? best + 1 : 0);
}

void find_largest(Job *job)
{
    find_extreme(job, 1);
}

void find_smallest(Job *job)
{
    find_extreme(job, -1);
}
