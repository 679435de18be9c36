/* Positive definite and triangular matrices. Only the triangle that is named is read or written. */
#include "standins/cusolver/routines.h"
#include "standins/dense/factors.h"

static void factor(Job *job)
{
    LAPACK(job, dpotrf, zpotrf, fill_letter(job), job->a.rows, DENSE(job->a));
}

static void solve(Job *job)
{
    LAPACK(job, dpotrs, zpotrs, fill_letter(job), job->a.rows, job->b.columns, DENSE(job->a),
           DENSE(job->b));
}

static void invert_factored(Job *job)
{
    LAPACK(job, dpotri, zpotri, fill_letter(job), job->a.rows, DENSE(job->a));
}

static void invert_triangle(Job *job)
{
    LAPACK(job, dtrtri, ztrtri, fill_letter(job),
           job->call->diagonal == CUBLAS_DIAG_UNIT ? 'U' : 'N', job->a.rows, DENSE(job->a));
}

static Call on_triangle(void (*kernel)(Job *), Use use, Type type, cublasFillMode_t fill, int64_t n,
                        const void *a, int64_t lda)
{
    return (Call){kernel, {triangle(matrix("A", use, type, a, n, n, lda))}, .fill = fill};
}

Outcome solver_potrf(Type type, Handle *handle, cublasFillMode_t uplo, int64_t n, const void *a,
                     int64_t lda, Workspace workspace, int *info, int64_t batch)
{
    Call call = on_triangle(factor, UPDATE, type, uplo, n, a, lda);

    call.operands[A].is_list = batch != NO_BATCH;
    return launch(handle, call, workspace, info, batch);
}

/* A batch has one `info`, for its arguments. */
Outcome solver_potrs(Type type, Handle *handle, cublasFillMode_t uplo, int64_t n, int64_t nrhs,
                     const void *a, int64_t lda, const void *b, int64_t ldb, int *info,
                     int64_t batch)
{
    Call call = on_triangle(solve, READ, type, uplo, n, a, lda);

    if (batch != NO_BATCH && nrhs != 1)
        return refuse_value("a batch takes one right-hand side for each matrix",
                            "call it once for each");
    call.operands[B] = matrix("B", UPDATE, type, b, n, nrhs, ldb);
    call.operands[A].is_list = call.operands[B].is_list = batch != NO_BATCH;
    call.operands[INFO] = scalar("info", WRITE, CUDA_R_32I, info);
    return launch(handle, call, (Workspace){0}, info, batch);
}

Outcome solver_potri(Type type, Handle *handle, cublasFillMode_t uplo, int64_t n, const void *a,
                     int64_t lda, Workspace workspace, int *info)
{
    return launch(handle, on_triangle(invert_factored, UPDATE, type, uplo, n, a, lda), workspace,
                  info, NO_BATCH);
}

Outcome solver_trtri(Type type, Handle *handle, cublasFillMode_t uplo, cublasDiagType_t diag,
                     int64_t n, const void *a, int64_t lda, Workspace workspace, int *info)
{
    Call call = on_triangle(invert_triangle, UPDATE, type, uplo, n, a, lda);

    call.diagonal = diag;
    return launch(handle, call, workspace, info, NO_BATCH);
}
