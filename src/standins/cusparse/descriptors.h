/* What a program tells cuSPARSE about its arrays. A vector is a matrix of one column. */
#pragma once

#include "standins/common/library.h"
#include "standins/common/numbers.h"

#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>

typedef cusparseStatus_t Status;
typedef cusparseOperation_t Op;

typedef struct cusparseContext {
    Queue queue;
    cusparsePointerMode_t pointer_mode;
} Handle;

/* The format of a sparse vector, beside those of matrices. */
#define FORMAT_VECTOR ((cusparseFormat_t)0)

typedef struct cusparseSpMatDescr {
    const char *name; /* in the call that uses it; null if the call has none */
    cusparseFormat_t format;
    int64_t rows, columns, nnz;
    /* `outer` is the offsets, or COO's rows; `inner` has an index for each value. */
    void *outer, *inner, *values;
    cusparseIndexType_t outer_type, inner_type;
    cusparseIndexBase_t base;
    Type type;
    int64_t slice_size, padded_size; /* of sliced ELL */
    cusparseFillMode_t fill;
    cusparseDiagType_t diagonal;
    int batch_size;
    int64_t outer_stride, inner_stride;
} Sparse;

typedef struct cusparseDnMatDescr {
    const char *name;
    int64_t rows, columns, ld;
    void *values;
    Type type;
    cusparseOrder_t order;
    bool is_vector;
    int batch_size;
    int64_t batch_stride;
} Dense;

/* The older routines' descriptor. */
typedef struct cusparseMatDescr {
    cusparseMatrixType_t kind;
    cusparseFillMode_t fill;
    cusparseDiagType_t diagonal;
    cusparseIndexBase_t base;
} Properties;

/* Reports a bad argument, and returns the status. */
Status refuse(Status status, const char *cause, const char *hint);
#define INVALID CUSPARSE_STATUS_INVALID_VALUE
#define SET(...) SET_OR(INVALID, __VA_ARGS__)
#define ANSWER(...) ANSWER_OR(INVALID, __VA_ARGS__)
#define WITH_HANDLE(...) (handle ? (Status)(__VA_ARGS__) : INVALID)

Status check_aligned(const void *values, Type type);
/* Puts a copy of the bytes on the heap, and its address in `*place`. */
Status make_copy(void *place, const void *bytes, size_t size);

/* With 32-bit indices, as the older routines take them. */
Sparse plain_sparse(const char *name, cusparseFormat_t format, const int sizes[3],
                    const void *const arrays[3], cusparseIndexBase_t base, Type type);

static inline int64_t value_count(const Sparse *matrix)
{
    return matrix->format == CUSPARSE_FORMAT_SLICED_ELLPACK ? matrix->padded_size : matrix->nnz;
}

static inline int64_t outer_count(const Sparse *matrix)
{
    switch (matrix->format) {
    case CUSPARSE_FORMAT_CSR:
        return matrix->rows + 1;
    case CUSPARSE_FORMAT_CSC:
        return matrix->columns + 1;
    case CUSPARSE_FORMAT_SLICED_ELLPACK:
        return (matrix->rows + matrix->slice_size - 1) / matrix->slice_size + 1;
    case CUSPARSE_FORMAT_COO:
        return matrix->nnz;
    default:
        return 0;
    }
}

static inline Type index_type(cusparseIndexType_t type)
{
    return type == CUSPARSE_INDEX_64I ? CUDA_R_64I : CUDA_R_32I;
}

#define ROWS_UNDER(op, matrix) ((op) ? (matrix).columns : (matrix).rows)
#define COLUMNS_UNDER(op, matrix) ((op) ? (matrix).rows : (matrix).columns)
