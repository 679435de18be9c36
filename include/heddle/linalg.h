/* Reductions, batched matrix products and sparse matrix-vector products. */
#pragma once

#include "heddle/core.h"

/* Reductions of f32, f64, i32 and i64. The result is one element of the same type, except that the
 * sum and the dot product of i32 are an i64. Integers wrap around. A floating-point result depends
 * only on the values and their order: not on the run, the card, the alignment or the form of the
 * call. A NaN anywhere gives NaN. With no elements, the minimum is the type's highest value
 * (infinity, if it has one) and the maximum its lowest. */
HEDDLE_API HeddleStatus heddle_sum(HeddleType type, size_t count, const void *x, void *result,
                                   HeddleStream stream);
HEDDLE_API HeddleStatus heddle_min(HeddleType type, size_t count, const void *x, void *result,
                                   HeddleStream stream);
HEDDLE_API HeddleStatus heddle_max(HeddleType type, size_t count, const void *x, void *result,
                                   HeddleStream stream);
HEDDLE_API HeddleStatus heddle_dot(HeddleType type, size_t count, const void *x, const void *y,
                                   void *result, HeddleStream stream);

HEDDLE_API HeddleStatus heddle_sum_host(HeddleType type, size_t count, const void *x, void *result);
HEDDLE_API HeddleStatus heddle_min_host(HeddleType type, size_t count, const void *x, void *result);
HEDDLE_API HeddleStatus heddle_max_host(HeddleType type, size_t count, const void *x, void *result);
HEDDLE_API HeddleStatus heddle_dot_host(HeddleType type, size_t count, const void *x, const void *y,
                                        void *result);

typedef enum {
    HEDDLE_OP_NONE = 0,
    HEDDLE_OP_TRANSPOSE = 1,
    HEDDLE_OP_CONJUGATE_TRANSPOSE = 2,
    HEDDLE_OP_CONJUGATE = 3,
} HeddleOp;

/* Rounded to the type of the sums. For a real type, `imaginary` must be 0. */
typedef struct {
    double real, imaginary;
} HeddleScalar;

/* C = alpha op(A) op(B) + beta C for each of `batch` column-major matrices, as in BLAS: op(A) is m
 * by k, and op(B) is k by n. With beta = 0, C is not read; with alpha = 0, A and B are not. */
typedef struct {
    HeddleType type; /* f32, f64, c32 or c64; or f16 or bf16, whose sums are in f32 */
    HeddleOp op_a, op_b;
    int64_t m, n, k, batch;
    int64_t lda, ldb, ldc;                /* elements from one column to the next */
    int64_t stride_a, stride_b, stride_c; /* from one matrix to the next; 0 shares one A or B */
    HeddleScalar alpha, beta;
} HeddleGemm;

/* C = A B for matrices that lie one after another with no gaps. */
HEDDLE_API HeddleGemm heddle_gemm_packed(HeddleType type, int64_t m, int64_t n, int64_t k,
                                         int64_t batch);

HEDDLE_API HeddleStatus heddle_gemm(const HeddleGemm *gemm, const void *a, const void *b, void *c,
                                    HeddleStream stream);
/* Takes device arrays of `batch` device pointers, and ignores the strides. The arrays are checked,
 * but the pointers in them cannot be, since the call does not wait for the stream. */
HEDDLE_API HeddleStatus heddle_gemm_pointers(const HeddleGemm *gemm, const void *const *a,
                                             const void *const *b, void *const *c,
                                             HeddleStream stream);
HEDDLE_API HeddleStatus heddle_gemm_host(const HeddleGemm *gemm, const void *a, const void *b,
                                         void *c);

typedef enum {
    HEDDLE_SPARSE_AUTO = 0,       /* chosen by the lengths of the rows */
    HEDDLE_SPARSE_ELL = 1,        /* every row is padded to the longest */
    HEDDLE_SPARSE_SLICED_ELL = 2, /* every 32 rows are padded to the longest of them */
    HEDDLE_SPARSE_HYBRID = 3,     /* sliced ELL for short rows, and whole warps for long ones */
} HeddleSparseFormat;

/* The entries may come in any order within a row, and in COO in any order at all. Duplicates add
 * up. Each array may be on the host or on the device. */
typedef struct {
    HeddleType type; /* f32 or f64 */
    HeddleSparseFormat format;
    int64_t rows, columns, entries; /* each below 2^31 */
    int index_base;                 /* 0, or 1 as in Fortran */
    const int32_t *row_indices;     /* COO: one for each entry. CSR: rows + 1 offsets */
    const int32_t *column_indices;
    const void *values;
} HeddleSparseInput;

/* A matrix on the device. It never changes, so any number of streams may use it at once. */
typedef struct HeddleSparse HeddleSparse;

/* Both wait for the stream, check every index, and keep no pointer to the input. */
HEDDLE_API HeddleStatus heddle_sparse_from_csr(const HeddleSparseInput *input,
                                               HeddleSparse **matrix, HeddleStream stream);
HEDDLE_API HeddleStatus heddle_sparse_from_coo(const HeddleSparseInput *input,
                                               HeddleSparse **matrix, HeddleStream stream);
HEDDLE_API HeddleStatus heddle_sparse_destroy(HeddleSparse *matrix);

typedef struct {
    HeddleSparseFormat format; /* never HEDDLE_SPARSE_AUTO */
    int64_t stored_entries;    /* with the padding */
    size_t device_bytes;
} HeddleSparseInfo;

HEDDLE_API HeddleStatus heddle_sparse_info(const HeddleSparse *matrix, HeddleSparseInfo *info);

/* y = alpha A x + beta y. With beta = 0, y is not read; with alpha = 0, x is not. */
HEDDLE_API HeddleStatus heddle_spmv(const HeddleSparse *matrix, double alpha, const void *x,
                                    double beta, void *y, HeddleStream stream);
HEDDLE_API HeddleStatus heddle_spmv_host(const HeddleSparse *matrix, double alpha, const void *x,
                                         double beta, void *y);
