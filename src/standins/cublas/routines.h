/* The functions that serve cuBLAS's, each for all of its types and both widths of integer.
 * exports.py finds them here by name. */
#pragma once

#include "standins/common/numbers.h"
#include "standins/cublas/handle.h"

/* copies.c */
Status cublas_set_vector(int64_t n, int64_t size, const void *x, int64_t incx, void *y,
                         int64_t incy);
Status cublas_set_vector_async(int64_t n, int64_t size, const void *x, int64_t incx, void *y,
                               int64_t incy, CUstream stream);
Status cublas_set_matrix(int64_t rows, int64_t columns, int64_t size, const void *a, int64_t lda,
                         void *b, int64_t ldb);
Status cublas_set_matrix_async(int64_t rows, int64_t columns, int64_t size, const void *a,
                               int64_t lda, void *b, int64_t ldb, CUstream stream);

/* factors.c */
Status blas_getrf_batched(Type type, Handle *handle, int n, const void *a, int lda, int *pivots,
                          int *info, int count);
Status blas_getrs_batched(Type type, Handle *handle, cublasOperation_t op, int n, int columns,
                          const void *a, int lda, const int *pivots, const void *b, int ldb,
                          int *info, int count);
Status blas_getri_batched(Type type, Handle *handle, int n, const void *a, int lda,
                          const int *pivots, const void *c, int ldc, int *info, int count);
Status blas_matinv_batched(Type type, Handle *handle, int n, const void *a, int lda, const void *c,
                           int ldc, int *info, int count);
Status blas_geqrf_batched(Type type, Handle *handle, int m, int n, const void *a, int lda,
                          const void *tau, int *info, int count);

/* gemm.c */
Status blas_gemm(Type type, Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b,
                 int64_t m, int64_t n, int64_t k, const void *alpha, const void *a, int64_t lda,
                 const void *b, int64_t ldb, const void *beta, void *c, int64_t ldc);
Status blas_gemm_batched(Type type, Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b,
                         int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,
                         int64_t lda, const void *b, int64_t ldb, const void *beta, const void *c,
                         int64_t ldc, int64_t count);
Status blas_gemm_strided_batched(Type type, Handle *handle, cublasOperation_t op_a,
                                 cublasOperation_t op_b, int64_t m, int64_t n, int64_t k,
                                 const void *alpha, const void *a, int64_t lda, int64_t stride_a,
                                 const void *b, int64_t ldb, int64_t stride_b, const void *beta,
                                 void *c, int64_t ldc, int64_t stride_c, int64_t count);
Status cublas_gemm_ex(Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b, int64_t m,
                      int64_t n, int64_t k, const void *alpha, const void *a, Type a_type,
                      int64_t lda, const void *b, Type b_type, int64_t ldb, const void *beta,
                      void *c, Type c_type, int64_t ldc, cublasComputeType_t compute,
                      cublasGemmAlgo_t algorithm);
Status blas_gemm_ex(Type type, Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b,
                    int64_t m, int64_t n, int64_t k, const void *alpha, const void *a, Type a_type,
                    int64_t lda, const void *b, Type b_type, int64_t ldb, const void *beta, void *c,
                    Type c_type, int64_t ldc);
Status cublas_gemm_batched_ex(Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b,
                              int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,
                              Type a_type, int64_t lda, const void *b, Type b_type, int64_t ldb,
                              const void *beta, const void *c, Type c_type, int64_t ldc,
                              int64_t count, cublasComputeType_t compute,
                              cublasGemmAlgo_t algorithm);
Status cublas_gemm_strided_batched_ex(Handle *handle, cublasOperation_t op_a,
                                      cublasOperation_t op_b, int64_t m, int64_t n, int64_t k,
                                      const void *alpha, const void *a, Type a_type, int64_t lda,
                                      int64_t stride_a, const void *b, Type b_type, int64_t ldb,
                                      int64_t stride_b, const void *beta, void *c, Type c_type,
                                      int64_t ldc, int64_t stride_c, int64_t count,
                                      cublasComputeType_t compute, cublasGemmAlgo_t algorithm);

/* handle.c */
Status cublas_create(Handle **made);
Status cublas_destroy(Handle *handle);
Status cublas_get_version(Handle *handle, int *version);
Status cublas_get_property(libraryPropertyType property, int *value);
Status cublas_set_stream(Handle *handle, CUstream stream);
Status cublas_get_stream(Handle *handle, CUstream *stream);
Status cublas_set_pointer_mode(Handle *handle, cublasPointerMode_t mode);
Status cublas_get_pointer_mode(Handle *handle, cublasPointerMode_t *mode);
Status cublas_set_math_mode(Handle *handle, cublasMath_t mode);
Status cublas_get_math_mode(Handle *handle, cublasMath_t *mode);
Status cublas_set_atomics_mode(Handle *handle, cublasAtomicsMode_t mode);
Status cublas_get_atomics_mode(Handle *handle, cublasAtomicsMode_t *mode);
Status cublas_set_sm_count_target(Handle *handle, int count);
Status cublas_get_sm_count_target(Handle *handle, int *count);
Status cublas_set_workspace(Handle *handle, void *workspace, size_t size);

/* level1.c */
Status blas_amax(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, void *result,
                 Type index_type);
Status blas_amin(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, void *result,
                 Type index_type);
Status blas_asum(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, void *result);
Status cublas_nrm2_ex(Handle *handle, int64_t n, const void *x, Type type, int64_t incx,
                      void *result, Type result_type, Type working_type);
Status blas_nrm2(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, void *result);
Status blas_dot(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, const void *y,
                int64_t incy, void *result);
Status blas_dotc(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, const void *y,
                 int64_t incy, void *result);
Status cublas_dot_ex(Handle *handle, int64_t n, const void *x, Type type, int64_t incx,
                     const void *y, Type y_type, int64_t incy, void *result, Type result_type,
                     Type working_type);
Status cublas_dotc_ex(Handle *handle, int64_t n, const void *x, Type type, int64_t incx,
                      const void *y, Type y_type, int64_t incy, void *result, Type result_type,
                      Type working_type);
Status cublas_axpy_ex(Handle *handle, int64_t n, const void *alpha, Type alpha_type, const void *x,
                      Type x_type, int64_t incx, void *y, Type y_type, int64_t incy,
                      Type working_type);
Status blas_axpy(Type type, Handle *handle, int64_t n, const void *alpha, const void *x,
                 int64_t incx, void *y, int64_t incy);
Status cublas_scal_ex(Handle *handle, int64_t n, const void *alpha, Type alpha_type, void *x,
                      Type type, int64_t incx, Type working_type);
Status blas_scal(Type type, Handle *handle, int64_t n, const void *alpha, void *x, int64_t incx);
Status blas_real_scal(Type type, Handle *handle, int64_t n, const void *alpha, void *x,
                      int64_t incx);
Status blas_copy(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, void *y,
                 int64_t incy);
Status blas_swap(Type type, Handle *handle, int64_t n, void *x, int64_t incx, void *y,
                 int64_t incy);
Status blas_rot(Type type, Handle *handle, int64_t n, void *x, int64_t incx, void *y, int64_t incy,
                const void *c, const void *s);
Status blas_real_rot(Type type, Handle *handle, int64_t n, void *x, int64_t incx, void *y,
                     int64_t incy, const void *c, const void *s);

/* level2.c */
Status blas_gemv(Type type, Handle *handle, cublasOperation_t op, int64_t m, int64_t n,
                 const void *alpha, const void *a, int64_t lda, const void *x, int64_t incx,
                 const void *beta, void *y, int64_t incy);
Status blas_gemv_batched(Type type, Handle *handle, cublasOperation_t op, int64_t m, int64_t n,
                         const void *alpha, const void *a, int64_t lda, const void *x, int64_t incx,
                         const void *beta, const void *y, int64_t incy, int64_t count);
Status blas_gemv_strided_batched(Type type, Handle *handle, cublasOperation_t op, int64_t m,
                                 int64_t n, const void *alpha, const void *a, int64_t lda,
                                 int64_t stride_a, const void *x, int64_t incx, int64_t stride_x,
                                 const void *beta, void *y, int64_t incy, int64_t stride_y,
                                 int64_t count);
Status blas_ger(Type type, bool conjugates, Handle *handle, int64_t m, int64_t n, const void *alpha,
                const void *x, int64_t incx, const void *y, int64_t incy, void *a, int64_t lda);
Status blas_symv(Type type, bool is_hermitian, Handle *handle, cublasFillMode_t fill, int64_t n,
                 const void *alpha, const void *a, int64_t lda, const void *x, int64_t incx,
                 const void *beta, void *y, int64_t incy);
Status blas_syr(Type type, bool is_hermitian, Handle *handle, cublasFillMode_t fill, int64_t n,
                const void *alpha, const void *x, int64_t incx, void *a, int64_t lda);
Status blas_syr2(Type type, bool is_hermitian, Handle *handle, cublasFillMode_t fill, int64_t n,
                 const void *alpha, const void *x, int64_t incx, const void *y, int64_t incy,
                 void *a, int64_t lda);
Status blas_trmv(Type type, Handle *handle, cublasFillMode_t fill, cublasOperation_t op,
                 cublasDiagType_t diagonal, int64_t n, const void *a, int64_t lda, void *x,
                 int64_t incx);
Status blas_trsv(Type type, Handle *handle, cublasFillMode_t fill, cublasOperation_t op,
                 cublasDiagType_t diagonal, int64_t n, const void *a, int64_t lda, void *x,
                 int64_t incx);

/* level3.c */
Status blas_symm(Type type, bool is_hermitian, Handle *handle, cublasSideMode_t side,
                 cublasFillMode_t fill, int64_t m, int64_t n, const void *alpha, const void *a,
                 int64_t lda, const void *b, int64_t ldb, const void *beta, void *c, int64_t ldc);
Status blas_syrk(Type type, bool is_hermitian, Handle *handle, cublasFillMode_t fill,
                 cublasOperation_t op, int64_t n, int64_t k, const void *alpha, const void *a,
                 int64_t lda, const void *beta, void *c, int64_t ldc);
Status blas_syr2k(Type type, bool is_hermitian, Handle *handle, cublasFillMode_t fill,
                  cublasOperation_t op, int64_t n, int64_t k, const void *alpha, const void *a,
                  int64_t lda, const void *b, int64_t ldb, const void *beta, void *c, int64_t ldc);
Status blas_trsm(Type type, Handle *handle, cublasSideMode_t side, cublasFillMode_t fill,
                 cublasOperation_t op, cublasDiagType_t diagonal, int64_t m, int64_t n,
                 const void *alpha, const void *a, int64_t lda, void *b, int64_t ldb);
Status blas_trsm_batched(Type type, Handle *handle, cublasSideMode_t side, cublasFillMode_t fill,
                         cublasOperation_t op, cublasDiagType_t diagonal, int64_t m, int64_t n,
                         const void *alpha, const void *a, int64_t lda, const void *b, int64_t ldb,
                         int64_t count);
Status blas_trmm(Type type, Handle *handle, cublasSideMode_t side, cublasFillMode_t fill,
                 cublasOperation_t op, cublasDiagType_t diagonal, int64_t m, int64_t n,
                 const void *alpha, const void *a, int64_t lda, const void *b, int64_t ldb, void *c,
                 int64_t ldc);
Status blas_geam(Type type, Handle *handle, cublasOperation_t op_a, cublasOperation_t op_b,
                 int64_t m, int64_t n, const void *alpha, const void *a, int64_t lda,
                 const void *beta, const void *b, int64_t ldb, void *c, int64_t ldc);
Status blas_dgmm(Type type, Handle *handle, cublasSideMode_t side, int64_t m, int64_t n,
                 const void *a, int64_t lda, const void *x, int64_t incx, void *c, int64_t ldc);

/* xt.c */
Status cublas_xt_create(Handle **made);
Status cublas_xt_destroy(Handle *handle);
Status cublas_xt_device_select(Handle *handle, int count, const int *devices);
Status cublas_xt_set_block_dim(Handle *handle, int side);
Status cublas_xt_get_block_dim(Handle *handle, int *side);
Status cublas_xt_set_pinning_mem_mode(Handle *handle, int mode);
Status cublas_xt_get_pinning_mem_mode(Handle *handle, void *mode);
Status cublas_xt_set_cpu_routine(Handle *handle, int routine, int type, void *function);
Status cublas_xt_set_cpu_ratio(Handle *handle, int routine, int type, float ratio);
