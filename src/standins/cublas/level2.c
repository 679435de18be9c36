/* Matrix-vector routines. */
#include "standins/cublas/kernels.h"
#include "standins/cublas/routines.h"

static Status launch(Handle *handle, Call call)
{
    for (int i = A; i <= C; i++) {
        const Operand *operand = &call.operands[i];
        /* Unlike BLAS, cuBLAS lets a product read one element over and over. */
        if (operand->name && !operand->step && (call.kernel != multiply || operand->use & WRITE))
            return refuse("a vector's increment is zero",
                          "pass 1 for elements that lie side by side");
        call.is_empty |= operand->is_matrix && (!operand->rows || !operand->columns);
    }
    return call_launch(handle, call);
}

static Call gemv(Type type, cublasOperation_t op, int64_t m, int64_t n, const void *alpha,
                 const void *a, int64_t lda, const void *x, int64_t incx, const void *beta,
                 const void *y, int64_t incy)
{
    return (Call){multiply,
                  {matrix("A", READ_FOR_ALPHA, type, a, m, n, lda),
                   vector("x", READ_FOR_ALPHA, type, x, op == CUBLAS_OP_N ? n : m, incx),
                   vector("y", RESULT, type, y, op == CUBLAS_OP_N ? m : n, incy),
                   scalar("alpha", READ, type, alpha), scalar("beta", READ, type, beta)},
                  op};
}

Status blas_gemv(Type type, Handle *handle, cublasOperation_t op, int64_t m, int64_t n,
                 const void *alpha, const void *a, int64_t lda, const void *x, int64_t incx,
                 const void *beta, void *y, int64_t incy)
{
    Status status =
        launch(handle, as_product(gemv(type, op, m, n, alpha, a, lda, x, incx, beta, y, incy)));

    /* cuBLAS ignores a negative size without a word; the finding still stands. */
    return m < 0 || n < 0 ? CUBLAS_STATUS_SUCCESS : status;
}

Status blas_gemv_batched(Type type, Handle *handle, cublasOperation_t op, int64_t m, int64_t n,
                         const void *alpha, const void *a, int64_t lda, const void *x, int64_t incx,
                         const void *beta, const void *y, int64_t incy, int64_t count)
{
    return launch(
        handle,
        listed(as_product(gemv(type, op, m, n, alpha, a, lda, x, incx, beta, y, incy)), count));
}

Status blas_gemv_strided_batched(Type type, Handle *handle, cublasOperation_t op, int64_t m,
                                 int64_t n, const void *alpha, const void *a, int64_t lda,
                                 int64_t stride_a, const void *x, int64_t incx, int64_t stride_x,
                                 const void *beta, void *y, int64_t incy, int64_t stride_y,
                                 int64_t count)
{
    return launch(handle,
                  strided(as_product(gemv(type, op, m, n, alpha, a, lda, x, incx, beta, y, incy)),
                          count, stride_a, stride_x, stride_y));
}

Status blas_ger(Type type, bool conjugates, Handle *handle, int64_t m, int64_t n, const void *alpha,
                const void *x, int64_t incx, const void *y, int64_t incy, void *a, int64_t lda)
{
    return launch(handle, (Call){multiply,
                                 {vector("x", READ_FOR_ALPHA, type, x, m, incx),
                                  vector("y", READ_FOR_ALPHA, type, y, n, incy),
                                  matrix("A", UPDATE, type, a, m, n, lda),
                                  scalar("alpha", READ, type, alpha)},
                                 .op_b = conjugates ? CUBLAS_OP_C : CUBLAS_OP_T});
}

Status blas_symv(Type type, bool is_hermitian, Handle *handle, cublasFillMode_t fill, int64_t n,
                 const void *alpha, const void *a, int64_t lda, const void *x, int64_t incx,
                 const void *beta, void *y, int64_t incy)
{
    Call call = gemv(type, CUBLAS_OP_N, n, n, alpha, a, lda, x, incx, beta, y, incy);

    call.kernel = multiply_symmetric;
    call.operands[A].shape = TRIANGLE;
    call.fill = fill;
    call.is_hermitian = is_hermitian;
    return launch(handle, call);
}

Status blas_syr(Type type, bool is_hermitian, Handle *handle, cublasFillMode_t fill, int64_t n,
                const void *alpha, const void *x, int64_t incx, void *a, int64_t lda)
{
    return launch(handle,
                  (Call){update_symmetric,
                         {vector("x", READ_FOR_ALPHA, type, x, n, incx),
                          [C] = triangle(matrix("A", UPDATE, type, a, n, n, lda)),
                          scalar("alpha", READ, is_hermitian ? type_real(type) : type, alpha)},
                         .fill = fill,
                         .is_hermitian = is_hermitian});
}

Status blas_syr2(Type type, bool is_hermitian, Handle *handle, cublasFillMode_t fill, int64_t n,
                 const void *alpha, const void *x, int64_t incx, const void *y, int64_t incy,
                 void *a, int64_t lda)
{
    return launch(handle, (Call){update_symmetric,
                                 {vector("x", READ_FOR_ALPHA, type, x, n, incx),
                                  vector("y", READ_FOR_ALPHA, type, y, n, incy),
                                  triangle(matrix("A", UPDATE, type, a, n, n, lda)),
                                  scalar("alpha", READ, type, alpha)},
                                 .fill = fill,
                                 .is_hermitian = is_hermitian});
}

Status blas_trmv(Type type, Handle *handle, cublasFillMode_t fill, cublasOperation_t op,
                 cublasDiagType_t diagonal, int64_t n, const void *a, int64_t lda, void *x,
                 int64_t incx)
{
    return launch(handle, (Call){multiply_triangular,
                                 {triangle(matrix("A", READ, type, a, n, n, lda)),
                                  vector("x", UPDATE, type, x, n, incx)},
                                 op,
                                 .fill = fill,
                                 .diagonal = diagonal});
}

Status blas_trsv(Type type, Handle *handle, cublasFillMode_t fill, cublasOperation_t op,
                 cublasDiagType_t diagonal, int64_t n, const void *a, int64_t lda, void *x,
                 int64_t incx)
{
    return launch(handle, (Call){solve_triangular,
                                 {triangle(matrix("A", READ, type, a, n, n, lda)),
                                  vector("x", UPDATE, type, x, n, incx)},
                                 op,
                                 .fill = fill,
                                 .diagonal = diagonal});
}
