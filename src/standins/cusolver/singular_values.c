#include "standins/cusolver/routines.h"
#include "standins/dense/factors.h"

#include <string.h>

enum { VALUES = FIRST_SOLVERS_OWN, LEFT, RIGHT };

typedef struct {
    char left, right; /* LAPACK's jobs */
    bool gives_v;     /* and not its conjugate transpose */
} Vectors;

static void decompose(Job *job)
{
    const Vectors *wanted = OPTIONS_OF(job->call, Vectors);
    const Dense *left = &job->of[LEFT], *right = &job->of[RIGHT];
    Dense vt = wanted->gives_v ? dense_create(job, right->columns, right->rows, right) : *right;
    double *unconverged = calloc(job->of[VALUES].rows + 1, sizeof *unconverged);

    job->lacks_memory |= !unconverged;
    if (!job->lacks_memory &&
        LAPACK(job, dgesvd, zgesvd, wanted->left, wanted->right, job->a.rows, job->a.columns,
               DENSE(job->a), job->of[VALUES].values, (void *)left->values, MAX(left->ld, 1),
               (void *)vt.values, MAX(vt.ld, 1), unconverged) >= 0 &&
        wanted->gives_v)
        dense_copy(right, CUBLAS_OP_C, &vt);
    if (wanted->gives_v)
        free(vt.values);
    free(unconverged);
}

static Call decomposition(Type type, Vectors wanted, int64_t m, int64_t n, const void *a,
                          int64_t lda, const void *s, const void *u, int64_t ldu, const void *v,
                          int64_t ldv)
{
    bool overwrites = wanted.left == 'O' || wanted.right == 'O';
    int64_t rank = MIN(m, n), right_count = wanted.right == 'A' ? n : rank;
    Call call = {
        decompose,
        {matrix("A", overwrites ? UPDATE : READ | SPOIL, type, a, m, n, lda), [VALUES] = vector(
                                                                                  "S", WRITE,
                                                                                  type_real(type),
                                                                                  s, rank, 1)}};

    *OPTIONS_OF(&call, Vectors) = wanted;
    if (strchr("AS", wanted.left))
        call.operands[LEFT] = matrix("U", WRITE, type, u, m, wanted.left == 'A' ? m : rank, ldu);
    if (strchr("AS", wanted.right))
        call.operands[RIGHT] = wanted.gives_v ? matrix("V", WRITE, type, v, n, right_count, ldv)
                                              : matrix("VT", WRITE, type, v, right_count, n, ldv);
    return call;
}

Outcome solver_gesvd(Type type, Handle *handle, signed char jobu, signed char jobvt, int64_t m,
                     int64_t n, const void *a, int64_t lda, const void *s, const void *u,
                     int64_t ldu, const void *vt, int64_t ldvt, Workspace workspace, int *info)
{
    if (!jobu || !jobvt || !strchr("ASON", jobu) || !strchr("ASON", jobvt) ||
        (jobu == 'O' && jobvt == 'O'))
        return refuse_value("jobu or jobvt is not one that it takes",
                            "pass 'A', 'S', 'O' or 'N', and 'O' at most once");
    if (m < n)
        return refuse_value("A has fewer rows than columns",
                            "decompose its transpose, or use gesvdj");
    return launch(handle,
                  decomposition(type, (Vectors){jobu, jobvt}, m, n, a, lda, s, u, ldu, vt, ldvt),
                  workspace, info, NO_BATCH);
}

Outcome solver_gesvdj(Type type, Handle *handle, cusolverEigMode_t jobz, int econ, int64_t m,
                      int64_t n, const void *a, int64_t lda, const void *s, const void *u,
                      int64_t ldu, const void *v, int64_t ldv, Workspace workspace, int *info,
                      Jacobi *jacobi, int64_t batch)
{
    enum { LARGEST_IN_A_BATCH = 32 };
    char job = jobz == CUSOLVER_EIG_MODE_NOVECTOR ? 'N' : econ ? 'S' : 'A';
    Call call =
        decomposition(type, (Vectors){job, job, job != 'N'}, m, n, a, lda, s, u, ldu, v, ldv);

    if (jobz > CUSOLVER_EIG_MODE_VECTOR || !jacobi)
        return refuse_value("jobz is not one that it takes, or params is null",
                            "check the order of the arguments");
    if (batch != NO_BATCH && MAX(m, n) > LARGEST_IN_A_BATCH)
        return refuse_value("a batch takes matrices of at most 32 x 32",
                            "call gesvdj for each of them");
    for (Operand *each = call.operands; batch != NO_BATCH && each <= &call.operands[RIGHT]; each++)
        each->batch_stride = each->is_matrix ? each->ld * each->columns : each->rows;
    jacobi->has_run = true;
    return launch(handle, call, workspace, info, batch);
}
