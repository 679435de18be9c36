/* Matrix-matrix routines other than the general product. */
#include "standins/cublas/kernels.h"
#include "standins/cublas/routines.h"

/* The square factor of a product that is m by n. */
static Operand square_factor(Type type, cublasSideMode_t side, int64_t m, int64_t n, const void *a,
                             int64_t lda)
{
    int64_t order = side == CUBLAS_SIDE_LEFT ? m : n;
    return triangle(matrix("A", READ_FOR_ALPHA, type, a, order, order, lda));
}

Status blas_symm(Type type, bool is_hermitian, Handle *handle, cublasSideMode_t side,
                 cublasFillMode_t fill, int64_t m, int64_t n, const void *alpha, const void *a,
                 int64_t lda, const void *b, int64_t ldb, const void *beta, void *c, int64_t ldc)
{
    return call_launch(
        handle, (Call){multiply_symmetric,
                       {square_factor(type, side, m, n, a, lda),
                        matrix("B", READ_FOR_ALPHA, type, b, m, n, ldb),
                        matrix("C", RESULT, type, c, m, n, ldc), scalar("alpha", READ, type, alpha),
                        scalar("beta", READ, type, beta)},
                       .fill = fill,
                       .side = side,
                       .is_hermitian = is_hermitian,
                       .is_empty = !m || !n});
}

static Call syrk(Type type, bool is_hermitian, cublasFillMode_t fill, cublasOperation_t op,
                 int64_t n, int64_t k, const void *alpha, const void *a, int64_t lda,
                 const void *beta, void *c, int64_t ldc)
{
    Type scalar_type = is_hermitian ? type_real(type) : type;

    return (Call){update_symmetric,
                  {matrix_under(op, matrix("A", READ_FOR_ALPHA, type, a, n, k, lda)),
                   [C] = triangle(matrix("C", RESULT, type, c, n, n, ldc)),
                   scalar("alpha", READ, scalar_type, alpha),
                   scalar("beta", READ, scalar_type, beta)},
                  op,
                  .fill = fill,
                  .is_hermitian = is_hermitian,
                  .is_empty = !n};
}

Status blas_syrk(Type type, bool is_hermitian, Handle *handle, cublasFillMode_t fill,
                 cublasOperation_t op, int64_t n, int64_t k, const void *alpha, const void *a,
                 int64_t lda, const void *beta, void *c, int64_t ldc)
{
    return call_launch(handle,
                       syrk(type, is_hermitian, fill, op, n, k, alpha, a, lda, beta, c, ldc));
}

Status blas_syr2k(Type type, bool is_hermitian, Handle *handle, cublasFillMode_t fill,
                  cublasOperation_t op, int64_t n, int64_t k, const void *alpha, const void *a,
                  int64_t lda, const void *b, int64_t ldb, const void *beta, void *c, int64_t ldc)
{
    Call call = syrk(type, is_hermitian, fill, op, n, k, alpha, a, lda, beta, c, ldc);

    call.operands[B] = matrix_under(op, matrix("B", READ_FOR_ALPHA, type, b, n, k, ldb));
    call.operands[ALPHA].type = type;
    return call_launch(handle, call);
}

static Call trsm(Type type, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t op,
                 cublasDiagType_t diagonal, int64_t m, int64_t n, const void *alpha, const void *a,
                 int64_t lda, const void *b, int64_t ldb)
{
    return (Call){solve_triangular,
                  {square_factor(type, side, m, n, a, lda),
                   matrix("B", READ_FOR_ALPHA | WRITE, type, b, m, n, ldb),
                   [ALPHA] = scalar("alpha", READ, type, alpha)},
                  op,
                  .fill = fill,
                  .side = side,
                  .diagonal = diagonal,
                  .is_empty = !m || !n};
}

Status blas_trsm(Type type, Handle *handle, cublasSideMode_t side, cublasFillMode_t fill,
                 cublasOperation_t op, cublasDiagType_t diagonal, int64_t m, int64_t n,
                 const void *alpha, const void *a, int64_t lda, void *b, int64_t ldb)
{
    return call_launch(handle, trsm(type, side, fill, op, diagonal, m, n, alpha, a, lda, b, ldb));
}

Status blas_trsm_batched(Type type, Handle *handle, cublasSideMode_t side, cublasFillMode_t fill,
                         cublasOperation_t op, cublasDiagType_t diagonal, int64_t m, int64_t n,
                         const void *alpha, const void *a, int64_t lda, const void *b, int64_t ldb,
                         int64_t count)
{
    return call_launch(
        handle, listed(trsm(type, side, fill, op, diagonal, m, n, alpha, a, lda, b, ldb), count));
}

/* Unlike BLAS's, it has an output of its own. */
Status blas_trmm(Type type, Handle *handle, cublasSideMode_t side, cublasFillMode_t fill,
                 cublasOperation_t op, cublasDiagType_t diagonal, int64_t m, int64_t n,
                 const void *alpha, const void *a, int64_t lda, const void *b, int64_t ldb, void *c,
                 int64_t ldc)
{
    Call call = trsm(type, side, fill, op, diagonal, m, n, alpha, a, lda, b, ldb);

    call.kernel = multiply_triangular;
    call.operands[B].use = READ_FOR_ALPHA;
    call.operands[B].in_place = true;
    call.operands[C] = matrix("C", WRITE, type, c, m, n, ldc);
    return call_launch(handle, call);
}

Status blas_geam(Type type, Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b,
                 int64_t m, int64_t n, const void *alpha, const void *a, int64_t lda,
                 const void *beta, const void *b, int64_t ldb, void *c, int64_t ldc)
{
    if ((c == a && (op_a != CUBLAS_OP_N || lda != ldc)) ||
        (c == b && (op_b != CUBLAS_OP_N || ldb != ldc)))
        return refuse("C is also an input, which is transposed or has another leading dimension",
                      "write the result to another buffer");
    return call_launch(
        handle,
        (Call){add_matrices,
               {in_place_if(op_a == CUBLAS_OP_N,
                            matrix_under(op_a, matrix("A", READ_FOR_ALPHA, type, a, m, n, lda))),
                in_place_if(op_b == CUBLAS_OP_N,
                            matrix_under(op_b, matrix("B", READ_FOR_BETA, type, b, m, n, ldb))),
                matrix("C", WRITE, type, c, m, n, ldc), scalar("alpha", READ, type, alpha),
                scalar("beta", READ, type, beta)},
               op_a,
               op_b,
               .is_empty = !m || !n});
}

Status blas_dgmm(Type type, Handle *handle, cublasSideMode_t side, int64_t m, int64_t n,
                 const void *a, int64_t lda, const void *x, int64_t incx, void *c, int64_t ldc)
{
    return call_launch(handle,
                       (Call){multiply_diagonal,
                              {in_place_if(true, matrix("A", READ, type, a, m, n, lda)),
                               vector("x", READ, type, x, side == CUBLAS_SIDE_LEFT ? m : n, incx),
                               matrix("C", WRITE, type, c, m, n, ldc)},
                              .side = side,
                              .is_empty = !m || !n});
}
