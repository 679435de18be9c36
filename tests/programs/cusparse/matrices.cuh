// One 4 x 5 matrix in each format, and short ways to describe arrays to cuSPARSE.
//   1 . 2 . 3
//   . 4 . . .
//   . . . . .
//   5 . 6 7 .
#pragma once

#define DISABLE_CUSPARSE_DEPRECATED
#include "../arrays.cuh"

#include <cuda_fp16.h>
#include <cusparse.h>

using Sparse = cusparseSpMatDescr_t;
const auto N = CUSPARSE_OPERATION_NON_TRANSPOSE, T = CUSPARSE_OPERATION_TRANSPOSE,
           H = CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE;
const auto I32 = CUSPARSE_INDEX_32I, I64 = CUSPARSE_INDEX_64I;
const auto FROM_0 = CUSPARSE_INDEX_BASE_ZERO, FROM_1 = CUSPARSE_INDEX_BASE_ONE;
const auto BY_ROWS = CUSPARSE_ORDER_ROW, BY_COLUMNS = CUSPARSE_ORDER_COL;
const auto F32 = CUDA_R_32F, F64 = CUDA_R_64F;
const auto SPMV = CUSPARSE_SPMV_ALG_DEFAULT;
const auto SPMM = CUSPARSE_SPMM_ALG_DEFAULT;
const auto SPSV = CUSPARSE_SPSV_ALG_DEFAULT;
const auto SPGEMM = CUSPARSE_SPGEMM_DEFAULT;
const auto LEVELS = CUSPARSE_SOLVE_POLICY_USE_LEVEL;

static cusparseHandle_t handle;
static const float one = 1, two = 2, zero = 0;
static size_t size;

// The tests do not destroy their many descriptors.
extern "C" const char *__lsan_default_suppressions()
{
    return "leak:make_copy";
}

inline Sparse csr_of(int rows, int columns, int nnz, int *offsets, int *indices, void *values,
                     cudaDataType type = F32, cusparseIndexBase_t base = FROM_0)
{
    Sparse made = nullptr;
    CALL(cusparseCreateCsr(&made, rows, columns, nnz, offsets, indices, values, I32, I32, base,
                           type));
    return made;
}

template <class Value>
cusparseDnVecDescr_t vector_of(const Array<Value> &values, cudaDataType type = F32)
{
    cusparseDnVecDescr_t made = nullptr;
    CALL(cusparseCreateDnVec(&made, values.count, values.data, type));
    return made;
}

inline cusparseDnMatDescr_t dense_of(int rows, int columns, int ld, float *values,
                                     cusparseOrder_t order)
{
    cusparseDnMatDescr_t made = nullptr;
    CALL(cusparseCreateDnMat(&made, rows, columns, ld, values, F32, order));
    return made;
}

struct Example {
    Array<int> offsets{0, 3, 4, 4, 7}, columns{0, 2, 4, 1, 0, 2, 3}, rows{0, 0, 0, 1, 3, 3, 3};
    Array<float> values{1, 2, 3, 4, 5, 6, 7}, by_columns{1, 5, 4, 2, 6, 7, 3};
    Array<long> column_offsets{1, 3, 4, 6, 7, 8}, column_rows{1, 4, 2, 1, 4, 4, 1};
    Array<int> slices{0, 6, 12}, padded_columns{0, 1, 2, -1, 4, -1, -1, 0, -1, 2, -1, 3};
    Array<float> padded{1, 4, 2, 0, 3, 0, 0, 5, 0, 6, 0, 7};
    Sparse csr = csr_of(4, 5, 7, offsets, columns, values), csc, coo, ell;

    Example()
    {
        CALL(cusparseCreateCsc(&csc, 4, 5, 7, column_offsets, column_rows, by_columns, I64, I64,
                               FROM_1, F32));
        CALL(cusparseCreateCoo(&coo, 4, 5, 7, rows, columns, values, I32, FROM_0, F32));
        CALL(cusparseCreateSlicedEll(&ell, 4, 5, 7, 12, 2, slices, padded_columns, padded, I32, I32,
                                     FROM_0, F32));
    }
};

// Symmetric and positive definite, with an entry that a complete factorisation would fill in.
struct Square {
    Array<int> offsets{0, 3, 6, 9, 12}, columns{0, 1, 3, 0, 1, 2, 1, 2, 3, 0, 2, 3};
    Array<float> values{4, -1, -2, -1, 4, -1, -1, 8, -1, -2, -1, 4};
    Sparse csr = csr_of(4, 4, 12, offsets, columns, values);

    void use(cusparseFillMode_t fill, cusparseDiagType_t diagonal)
    {
        CALL(cusparseSpMatSetAttribute(csr, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
        CALL(cusparseSpMatSetAttribute(csr, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    }
};
