/* The general matrix product, in all its forms. */
#include "standins/cublas/kernels.h"
#include "standins/cublas/routines.h"

static Tf32Use tf32_use(const Handle *handle)
{
    unsigned mode = handle->math_mode % CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;

    return !handle->has_tf32                                                     ? TF32_NEVER
           : mode == CUBLAS_TF32_TENSOR_OP_MATH || mode == CUBLAS_TENSOR_OP_MATH ? TF32_BY_DEFAULT
                                                                                 : TF32_IF_ASKED;
}

static Types all(const Handle *handle, Type type)
{
    Types types = {type, type, type};

    choose_types(&types,
                 type == CUDA_R_16F              ? CUBLAS_COMPUTE_16F
                 : type_real(type) == CUDA_R_32F ? CUBLAS_COMPUTE_32F
                                                 : CUBLAS_COMPUTE_64F,
                 tf32_use(handle));
    return types;
}

/* The integer kernels read four bytes at a time. */
static Status launch_mixed(const Handle *handle, Call call)
{
    for (int i = A; call.operands[C].type == CUDA_R_32I && i <= B; i++) {
        const Operand *bytes = &call.operands[i];
        if ((bytes->ld | (bytes->is_list ? 0 : (intptr_t)bytes->address)) % 4) {
            heddle_routine_refuse(
                "an int8 matrix's address or leading dimension is not a multiple of 4",
                "pad its columns to a multiple of 4 bytes");
            return CUBLAS_STATUS_NOT_SUPPORTED;
        }
    }
    return call_launch(handle, call);
}

static Call gemm(Types types, cublasOperation_t op_a, cublasOperation_t op_b, int64_t m, int64_t n,
                 int64_t k, const void *alpha, const void *a, int64_t lda, const void *b,
                 int64_t ldb, const void *beta, const void *c, int64_t ldc)
{
    return as_product((Call){
        multiply,
        {matrix_under(op_a, matrix("A", READ_FOR_ALPHA, types.a, a, m, k, lda)),
         matrix_under(op_b, matrix("B", READ_FOR_ALPHA, types.b, b, k, n, ldb)),
         matrix("C", RESULT, types.c, c, m, n, ldc), scalar("alpha", READ, types.scalar, alpha),
         scalar("beta", READ, types.scalar, beta)},
        op_a,
        op_b,
        .arithmetic = types.arithmetic,
        .is_empty = !m || !n});
}

Status blas_gemm(Type type, Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b,
                 int64_t m, int64_t n, int64_t k, const void *alpha, const void *a, int64_t lda,
                 const void *b, int64_t ldb, const void *beta, void *c, int64_t ldc)
{
    return call_launch(
        handle, gemm(all(handle, type), op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc));
}

Status blas_gemm_batched(Type type, Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b,
                         int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,
                         int64_t lda, const void *b, int64_t ldb, const void *beta, const void *c,
                         int64_t ldc, int64_t count)
{
    return call_launch(handle, listed(gemm(all(handle, type), op_a, op_b, m, n, k, alpha, a, lda, b,
                                           ldb, beta, c, ldc),
                                      count));
}

Status blas_gemm_strided_batched(Type type, Handle *handle, cublasOperation_t op_a,
                                 cublasOperation_t op_b, int64_t m, int64_t n, int64_t k,
                                 const void *alpha, const void *a, int64_t lda, int64_t stride_a,
                                 const void *b, int64_t ldb, int64_t stride_b, const void *beta,
                                 void *c, int64_t ldc, int64_t stride_c, int64_t count)
{
    return call_launch(handle, strided(gemm(all(handle, type), op_a, op_b, m, n, k, alpha, a, lda,
                                            b, ldb, beta, c, ldc),
                                       count, stride_a, stride_b, stride_c));
}

Status cublas_gemm_ex(Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b, int64_t m,
                      int64_t n, int64_t k, const void *alpha, const void *a, Type a_type,
                      int64_t lda, const void *b, Type b_type, int64_t ldb, const void *beta,
                      void *c, Type c_type, int64_t ldc, cublasComputeType_t compute,
                      cublasGemmAlgo_t algorithm)
{
    Types types = {a_type, b_type, c_type};

    if (!choose_types(&types, compute, tf32_use(handle)))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    return launch_mixed(handle,
                        gemm(types, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc));
}

Status blas_gemm_ex(Type type, Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b,
                    int64_t m, int64_t n, int64_t k, const void *alpha, const void *a, Type a_type,
                    int64_t lda, const void *b, Type b_type, int64_t ldb, const void *beta, void *c,
                    Type c_type, int64_t ldc)
{
    if (type_is_complex(type) != type_is_complex(c_type))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    return cublas_gemm_ex(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta,
                          c, c_type, ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

Status cublas_gemm_batched_ex(Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b,
                              int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,
                              Type a_type, int64_t lda, const void *b, Type b_type, int64_t ldb,
                              const void *beta, const void *c, Type c_type, int64_t ldc,
                              int64_t count, cublasComputeType_t compute,
                              cublasGemmAlgo_t algorithm)
{
    Types types = {a_type, b_type, c_type};

    if (!choose_types(&types, compute, tf32_use(handle)))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    return launch_mixed(
        handle,
        listed(gemm(types, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), count));
}

Status cublas_gemm_strided_batched_ex(Handle *handle, cublasOperation_t op_a,
                                      cublasOperation_t op_b, int64_t m, int64_t n, int64_t k,
                                      const void *alpha, const void *a, Type a_type, int64_t lda,
                                      int64_t stride_a, const void *b, Type b_type, int64_t ldb,
                                      int64_t stride_b, const void *beta, void *c, Type c_type,
                                      int64_t ldc, int64_t stride_c, int64_t count,
                                      cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
{
    Types types = {a_type, b_type, c_type};

    if (!choose_types(&types, compute, tf32_use(handle)))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    return launch_mixed(
        handle, strided(gemm(types, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc),
                        count, stride_a, stride_b, stride_c));
}
