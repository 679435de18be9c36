#include "standins/cusolver/routines.h"
#include "standins/dense/factors.h"

Outcome solver_getrf(Type type, Type index_type, Handle *handle, int64_t m, int64_t n,
                     const void *a, int64_t lda, const void *pivots, Workspace workspace, int *info)
{
    Call call = {factor_lu, {matrix("A", UPDATE, type, a, m, n, lda)}};

    if (pivots)
        call.operands[PIVOTS] = vector("ipiv", WRITE, index_type, pivots, MIN(m, n), 1);
    return launch(handle, call, workspace, info, NO_BATCH);
}

Outcome solver_getrs(Type type, Type index_type, Handle *handle, cublasOperation_t trans, int64_t n,
                     int64_t nrhs, const void *a, int64_t lda, const void *pivots, const void *b,
                     int64_t ldb, int *info)
{
    Call call = {
        solve_lu,
        {matrix("A", READ, type, a, n, n, lda), matrix("B", UPDATE, type, b, n, nrhs, ldb)},
        trans};

    if (pivots)
        call.operands[PIVOTS] = vector("ipiv", READ, index_type, pivots, n, 1);
    return launch(handle, call, (Workspace){0}, info, NO_BATCH);
}

Outcome solver_geqrf(Type type, Handle *handle, int64_t m, int64_t n, const void *a, int64_t lda,
                     const void *tau, Workspace workspace, int *info)
{
    return launch(
        handle,
        (Call){factor_qr,
               {matrix("A", UPDATE, type, a, m, n, lda), [TAU] = vector("tau", WRITE, type, tau,
                                                                        MIN(m, n), 1)}},
        workspace, info, NO_BATCH);
}

static void form_q(Job *job)
{
    dense_copy(&job->c, CUBLAS_OP_N, &job->a);
    LAPACK(job, dorgqr, zungqr, job->c.rows, job->c.columns, job->a.columns, DENSE(job->c),
           (void *)job->of[TAU].values);
}

static void apply_q(Job *job)
{
    LAPACK(job, dormqr, zunmqr, job->call->side == CUBLAS_SIDE_LEFT ? 'L' : 'R',
           operation_letter(job), job->c.rows, job->c.columns, job->a.columns, DENSE(job->a),
           (void *)job->of[TAU].values, DENSE(job->c));
}

/* They lie below the diagonal of A's first columns. */
static Call with_reflectors(void (*kernel)(Job *), Type type, int64_t rows, int64_t k,
                            const void *a, int64_t lda, const void *tau)
{
    return (Call){
        kernel,
        {triangle(matrix("A", READ, type, a, rows, k, lda)), [TAU] = vector("tau", READ, type, tau,
                                                                            k, 1)},
        .fill = CUBLAS_FILL_MODE_LOWER,
        .diagonal = CUBLAS_DIAG_UNIT};
}

Outcome solver_orgqr(Type type, Handle *handle, int64_t m, int64_t n, int64_t k, const void *a,
                     int64_t lda, const void *tau, Workspace workspace, int *info)
{
    Call call = with_reflectors(form_q, type, m, k, a, lda, tau);

    if (n > m || k > n)
        return refuse_value("Q has more columns than rows, or more reflectors than columns",
                            "keep k <= n <= m");
    call.operands[A].in_place = true;
    call.operands[C] = matrix("A", WRITE, type, a, m, n, lda);
    return launch(handle, call, workspace, info, NO_BATCH);
}

Outcome solver_ormqr(Type type, Handle *handle, cublasSideMode_t side, cublasOperation_t trans,
                     int64_t m, int64_t n, int64_t k, const void *a, int64_t lda, const void *tau,
                     const void *c, int64_t ldc, Workspace workspace, int *info)
{
    int64_t order = side == CUBLAS_SIDE_LEFT ? m : n;
    Call call = with_reflectors(apply_q, type, order, k, a, lda, tau);

    if (k > order)
        return refuse_value("Q has more reflectors than rows", "pass as k the length of tau");
    if (trans == (type_is_complex(type) ? CUBLAS_OP_T : CUBLAS_OP_C))
        return refuse_value("its operation does not suit its type",
                            "pass CUBLAS_OP_T for a real Q, and CUBLAS_OP_C for a complex one");
    call.side = side;
    call.op_a = trans;
    call.operands[C] = matrix("C", UPDATE, type, c, m, n, ldc);
    return launch(handle, call, workspace, info, NO_BATCH);
}
