#include "standins/dense/factors.h"

#include <math.h>

static void fill_results_with_nans(Job *job)
{
    for (int which = 0; which < OPERAND_COUNT; which++) {
        const Operand *operand = &job->call->operands[which];
        bool is_integer = operand->type == CUDA_R_32I || operand->type == CUDA_R_64I;
        for (int64_t at = 0;
             operand->use & WRITE && !is_integer && at < operand->rows * operand->columns; at++)
            dense_set(&job->of[which], at, 0, NAN);
    }
}

int keep_info(Job *job, int info)
{
    job->lacks_memory |= info == LAPACK_WORK_MEMORY_ERROR;
    if (info < 0)
        fill_results_with_nans(job);
    if (job->of[INFO].values)
        job->of[INFO].values[0] = MAX(info, 0);
    return info;
}

/* For the caller to free. Null if memory runs out, or a pivot is no row. */
static lapack_int *pivots_of(Job *job, bool are_given)
{
    int count = MIN(job->a.rows, job->a.columns);
    const double *given = are_given ? job->of[PIVOTS].values : NULL;
    lapack_int *pivots = calloc(count + 1, sizeof *pivots);

    job->lacks_memory |= !pivots;
    for (int i = 0; pivots && i < count; i++) {
        if (given && !(given[i] >= 1 && given[i] <= count)) {
            job->bad_pivots = &job->call->operands[PIVOTS];
            job->bad_pivot = i;
            free(pivots);
            return NULL;
        }
        pivots[i] = given ? (lapack_int)given[i] : i + 1;
    }
    return pivots;
}

/* LAPACK has no such routine. */
static int eliminate_in_order(const Dense *a)
{
    int first_zero = 0;

    for (int k = 0; k < MIN(a->rows, a->columns); k++) {
        Number pivot = dense_at(a, k, k);
        first_zero = first_zero || pivot != 0 ? first_zero : k + 1;
        for (int i = k + 1; pivot != 0 && i < a->rows; i++)
            dense_set(a, i, k, dense_at(a, i, k) / pivot);
        for (int j = k + 1; j < a->columns; j++)
            for (int i = k + 1; i < a->rows; i++)
                dense_set(a, i, j, dense_at(a, i, j) - dense_at(a, i, k) * dense_at(a, k, j));
    }
    return first_zero;
}

static int factor_with(Job *job, lapack_int *pivots)
{
    return LAPACK(job, dgetrf, zgetrf, job->a.rows, job->a.columns, DENSE(job->a), pivots);
}

void factor_lu(Job *job)
{
    lapack_int *pivots = job->of[PIVOTS].values ? pivots_of(job, false) : NULL;

    if (!pivots) {
        keep_info(job, eliminate_in_order(&job->a));
        return;
    }
    factor_with(job, pivots);
    for (int i = 0; i < job->of[PIVOTS].rows; i++)
        job->of[PIVOTS].values[i] = pivots[i];
    free(pivots);
}

void solve_lu(Job *job)
{
    lapack_int *pivots = pivots_of(job, true);

    if (pivots)
        LAPACK(job, dgetrs, zgetrs, operation_letter(job), job->a.rows, job->b.columns,
               DENSE(job->a), pivots, DENSE(job->b));
    free(pivots);
}

static void invert_with(Job *job, const lapack_int *pivots)
{
    dense_copy(&job->c, CUBLAS_OP_N, &job->a);
    LAPACK(job, dgetri, zgetri, job->c.rows, DENSE(job->c), pivots);
}

void invert_lu(Job *job)
{
    lapack_int *pivots = pivots_of(job, true);

    if (pivots)
        invert_with(job, pivots);
    free(pivots);
}

void invert(Job *job)
{
    lapack_int *pivots = pivots_of(job, false);

    if (pivots && factor_with(job, pivots) >= 0)
        invert_with(job, pivots);
    free(pivots);
}

void factor_qr(Job *job)
{
    LAPACK(job, dgeqrf, zgeqrf, job->a.rows, job->a.columns, DENSE(job->a),
           (void *)job->of[TAU].values);
}
