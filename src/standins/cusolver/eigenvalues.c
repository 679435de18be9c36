/* Symmetric and Hermitian matrices. A triangle of A is read, and the vectors replace all of it. */
#include "standins/cusolver/routines.h"
#include "standins/dense/factors.h"

enum { VALUES = FIRST_SOLVERS_OWN, FOUND };

typedef struct {
    double above, up_to;
    int first, last; /* from one; zeros if the values are chosen by size */
    int problem;
} Choice;

static char vectors_letter(const Job *job)
{
    return job->c.values ? 'V' : 'N';
}

static void find_all(Job *job)
{
    LAPACK(job, dsyevd, zheevd, vectors_letter(job), fill_letter(job), job->a.rows, DENSE(job->a),
           job->of[VALUES].values);
    dense_copy(&job->c, CUBLAS_OP_N, &job->a);
}

static void find_generalised(Job *job)
{
    LAPACK(job, dsygvd, zhegvd, OPTIONS_OF(job->call, Choice)->problem, vectors_letter(job),
           fill_letter(job), job->a.rows, DENSE(job->a), DENSE(job->b), job->of[VALUES].values);
    dense_copy(&job->c, CUBLAS_OP_N, &job->a);
}

static void find_some(Job *job)
{
    const Choice *choice = OPTIONS_OF(job->call, Choice);
    double *values = job->of[VALUES].values;
    int found = 0;

    find_all(job);
    for (int j = 0; j < job->a.rows; j++) {
        if (choice->last ? j + 1 < choice->first || j >= choice->last
                         : !(values[j] > choice->above && values[j] <= choice->up_to))
            continue;
        for (int i = 0; i < job->c.rows; i++)
            dense_set(&job->c, i, found, dense_at(&job->a, i, j));
        values[found++] = values[j];
    }
    job->of[FOUND].values[0] = found;
}

static Outcome describe(Call *call, Type type, cusolverEigMode_t jobz, int64_t n, const void *a,
                        int64_t lda, const void *w)
{
    bool has_vectors = jobz == CUSOLVER_EIG_MODE_VECTOR;

    if (jobz > CUSOLVER_EIG_MODE_VECTOR)
        return refuse_value("jobz is not one that it takes", "check the order of the arguments");
    call->operands[A] = in_place_if(
        has_vectors, triangle(matrix("A", has_vectors ? READ : READ | SPOIL, type, a, n, n, lda)));
    if (has_vectors)
        call->operands[C] = matrix("A", WRITE, type, a, n, n, lda);
    call->operands[VALUES] = vector("W", WRITE, type_real(type), w, n, 1);
    return CUSOLVER_STATUS_SUCCESS;
}

Outcome solver_syevd(Type type, Handle *handle, cusolverEigMode_t jobz, cublasFillMode_t uplo,
                     int64_t n, const void *a, int64_t lda, const void *w, Workspace workspace,
                     int *info, Jacobi *jacobi, int64_t batch)
{
    Call call = {find_all, .fill = uplo};

    TRY_STATUS(describe(&call, type, jobz, n, a, lda, w));
    if (batch != NO_BATCH) {
        call.operands[A].batch_stride = call.operands[C].batch_stride = lda * n;
        call.operands[VALUES].batch_stride = n;
    }
    if (jacobi)
        jacobi->has_run = true;
    return launch(handle, call, workspace, info, batch);
}

Outcome solver_syevdx(Type type, Type index_type, Handle *handle, cusolverEigMode_t jobz,
                      cusolverEigRange_t range, cublasFillMode_t uplo, int64_t n, const void *a,
                      int64_t lda, const void *vl, const void *vu, int64_t il, int64_t iu,
                      void *meig, const void *w, Workspace workspace, int *info)
{
    Call call = {find_some, .fill = uplo};
    Choice choice = {.first = 1, .last = (int)n};

    if (range == CUSOLVER_EIG_RANGE_I)
        choice = (Choice){.first = (int)il, .last = (int)iu};
    if (range == CUSOLVER_EIG_RANGE_V && vl && vu)
        choice =
            (Choice){creal(number_at(type_real(type), vl)), creal(number_at(type_real(type), vu))};
    bool is_valid = range == CUSOLVER_EIG_RANGE_V   ? choice.above < choice.up_to
                    : range == CUSOLVER_EIG_RANGE_I ? il >= 1 && il <= MAX(iu, 1) && iu <= n
                                                    : range == CUSOLVER_EIG_RANGE_ALL;
    if (!is_valid || !meig)
        return refuse_value("its range of eigenvalues is not valid, or meig is null",
                            "keep vl < vu, or 1 <= il <= iu <= n");
    TRY_STATUS(describe(&call, type, jobz, n, a, lda, w));
    *OPTIONS_OF(&call, Choice) = choice;
    call.operands[FOUND] = vector("meig", WRITE, index_type, meig, 1, 1);
    call.operands[FOUND].is_on_host = true;
    return launch(handle, call, workspace, info, NO_BATCH);
}

Outcome solver_sygvd(Type type, Handle *handle, cusolverEigType_t itype, cusolverEigMode_t jobz,
                     cublasFillMode_t uplo, int64_t n, const void *a, int64_t lda, const void *b,
                     int64_t ldb, const void *w, Workspace workspace, int *info, Jacobi *jacobi)
{
    Call call = {
        find_generalised, {[B] = triangle(matrix("B", UPDATE, type, b, n, n, ldb))}, .fill = uplo};

    if (itype < CUSOLVER_EIG_TYPE_1 || itype > CUSOLVER_EIG_TYPE_3)
        return refuse_value("itype is not one that it takes", "check the order of the arguments");
    TRY_STATUS(describe(&call, type, jobz, n, a, lda, w));
    OPTIONS_OF(&call, Choice)->problem = itype;
    if (jacobi)
        jacobi->has_run = true;
    return launch(handle, call, workspace, info, NO_BATCH);
}
