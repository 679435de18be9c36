#include "standins/dense/products.h"

#include "standins/dense/matrix.h"

enum { TERMS_IN_A_STEP = 16 }; /* of a tensor core */

Call as_product(Call call)
{
    Type type = type_real(call.operands[A].type);
    bool is_single = call.arithmetic != ARITHMETIC_HALF && type != CUDA_R_64F && type != CUDA_R_8I;

    for (int i = A; i <= C; i++) {
        call.operands[i].is_single = is_single;
        call.operands[i].is_borrowed = i != C && call.arithmetic == ARITHMETIC_FULL;
    }
    return call;
}

static size_t number_count(const Dense *matrix)
{
    return (size_t)matrix->rows * matrix->columns << matrix->is_complex;
}

static void multiply_in_half(Job *job)
{
    const Dense *a = &job->a, *b = &job->b;
    enum CBLAS_TRANSPOSE op_a = transposition(job->call->op_a, false),
                         op_b = transposition(job->call->op_b, false);
    Dense sums = dense_create(job, job->c.rows, job->c.columns, &job->c);

    for (int first = 0; sums.values && first < inner_size(job); first += TERMS_IN_A_STEP) {
        cblas_dgemm(CblasColMajor, op_a, op_b, sums.rows, sums.columns,
                    MIN(TERMS_IN_A_STEP, inner_size(job) - first), 1,
                    a->values + (size_t)first * (op_a == CblasNoTrans ? a->ld : 1), a->ld,
                    b->values + (size_t)first * (op_b == CblasNoTrans ? 1 : b->ld), b->ld, 1,
                    DENSE(sums));
        round_to_half(sums.values, number_count(&sums));
    }
    for (size_t i = 0; sums.values && i < number_count(&sums); i++)
        job->c.values[i] = creal(job->alpha) * sums.values[i] + creal(job->beta) * job->c.values[i];
    free(sums.values);
}

void multiply(Job *job)
{
    const Dense *c = &job->c;
    float complex alpha = (float complex)job->alpha, beta = (float complex)job->beta;

    /* A product with a vector does not go to the tensor cores. */
    if (job->call->arithmetic == ARITHMETIC_TF32 && c->rows > 1 && c->columns > 1) {
        round_to_tf32(job->a.singles, number_count(&job->a));
        round_to_tf32(job->b.singles, number_count(&job->b));
    }
#define GEMM(routine, alpha, beta)                                                                 \
    routine(CblasColMajor, transposition(job->call->op_a, c->is_complex),                          \
            transposition(job->call->op_b, c->is_complex), c->rows, c->columns, inner_size(job),   \
            alpha, DENSE(job->a), DENSE(job->b), beta, DENSE(*c))
    if (job->call->arithmetic == ARITHMETIC_HALF)
        multiply_in_half(job);
    else if (c->is_single && c->is_complex)
        GEMM(cblas_cgemm, &alpha, &beta);
    else if (c->is_single)
        GEMM(cblas_sgemm, crealf(alpha), crealf(beta));
    else if (c->is_complex)
        GEMM(cblas_zgemm, &job->alpha, &job->beta);
    else
        GEMM(cblas_dgemm, creal(job->alpha), creal(job->beta));
}
