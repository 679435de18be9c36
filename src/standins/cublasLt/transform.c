/* C = alpha op(A) + beta op(B), between any types and orders. */
#include "standins/cublasLt/descriptors.h"
#include "standins/dense/matrix.h"

/* Transposes a factor, as it is stored, into C as that is. */
static Number term(const Job *job, int which, int i, int j)
{
    cublasOperation_t op = which == A ? job->call->op_a : job->call->op_b;
    const Dense *factor = &job->of[which];

    if (!factor->values)
        return 0;
    Number value = dense_get(op, factor, i, j);
    return OPTIONS_OF(job->call, bool)[which] ? conj(value) : value;
}

static void transform(Job *job)
{
    for (int j = 0; j < job->c.columns; j++)
        for (int i = 0; i < job->c.rows; i++)
            dense_set(&job->c, i, j,
                      job->alpha * term(job, A, i, j) + job->beta * term(job, B, i, j));
}

static Status add_term(Call *call, int which, const void *address, const Layout *layout,
                       cublasOperation_t op, const Layout *result)
{
    Operand *operand = &call->operands[which];
    bool transposes = (op != CUBLAS_OP_N) ^ is_by_rows(layout) ^ is_by_rows(result);

    TRY_STATUS(layout_operand(layout, which == A ? "A" : "B",
                              which == A ? READ_FOR_ALPHA : READ_FOR_BETA, address, operand));
    Operand turned = matrix_under(transposes ? CUBLAS_OP_T : CUBLAS_OP_N, *operand);
    if (turned.rows != call->operands[C].rows || turned.columns != call->operands[C].columns ||
        layout->batch_size != result->batch_size)
        return refuse("op(A), op(B) and C are not of one shape",
                      "a layout describes its matrix as it is stored, before any transposition");
    *(which == A ? &call->op_a : &call->op_b) = transposes ? CUBLAS_OP_T : CUBLAS_OP_N;
    OPTIONS_OF(call, bool)[which] = op == CUBLAS_OP_C;
    operand->in_place = !transposes;
    return CUBLAS_STATUS_SUCCESS;
}

Status cublasLtMatrixTransform(cublasLtHandle_t handle, cublasLtMatrixTransformDesc_t descriptor,
                               const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                               const void *beta, const void *b, cublasLtMatrixLayout_t b_layout,
                               void *c, cublasLtMatrixLayout_t c_layout, CUstream stream)
{
    const Transform *given = (Transform *)descriptor;
    const Layout *result = (Layout *)c_layout;

    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (!given || !result)
        return refuse("a descriptor is null", "create it first");
    Call call = {transform, .is_batch = result->batch_size != 1, .batch_size = result->batch_size,
                 .is_empty = !result->rows || !result->columns};
    TRY_STATUS(layout_operand(result, "C", WRITE, c, &call.operands[C]));
    if (a_layout) {
        TRY_STATUS(add_term(&call, A, a, (Layout *)a_layout, given->op_a, result));
        call.operands[ALPHA] = scalar("alpha", READ, given->scale_type, alpha);
    }
    if (b_layout) {
        TRY_STATUS(add_term(&call, B, b, (Layout *)b_layout, given->op_b, result));
        call.operands[BETA] = scalar("beta", READ, given->scale_type, beta);
    }
    return submit(stream, given->pointer_mode == CUBLASLT_POINTER_MODE_HOST, &call);
}
