/* The elements of dense matrices. */
#pragma once

#include "standins/dense/call.h"

#include <cblas.h>
#include <stdlib.h>

/* As BLAS and LAPACK take one. */
#define DENSE(matrix) (void *)(matrix).values, (matrix).ld

static inline Number dense_at(const Dense *matrix, size_t row, size_t column)
{
    size_t at = column * matrix->ld + row;

    if (matrix->is_single)
        return matrix->is_complex ? ((float complex *)matrix->singles)[at] : matrix->singles[at];
    return matrix->is_complex ? ((Number *)matrix->values)[at] : matrix->values[at];
}

static inline Number dense_get(cublasOperation_t op, const Dense *matrix, size_t i, size_t j)
{
    return op == CUBLAS_OP_N   ? dense_at(matrix, i, j)
           : op == CUBLAS_OP_T ? dense_at(matrix, j, i)
                               : conj(dense_at(matrix, j, i));
}

static inline void dense_set(const Dense *matrix, size_t row, size_t column, Number value)
{
    size_t at = column * matrix->ld + row;

    if (matrix->is_single && matrix->is_complex)
        ((float complex *)matrix->singles)[at] = (float complex)value;
    else if (matrix->is_single)
        matrix->singles[at] = (float)creal(value);
    else if (matrix->is_complex)
        ((Number *)matrix->values)[at] = value;
    else
        matrix->values[at] = creal(value);
}

/* As much of `to` as `from` has. */
static inline void dense_copy(const Dense *to, cublasOperation_t op, const Dense *from)
{
    int rows = op == CUBLAS_OP_N ? from->rows : from->columns,
        columns = op == CUBLAS_OP_N ? from->columns : from->rows;

    for (int j = 0; j < MIN(to->columns, columns); j++)
        for (int i = 0; i < MIN(to->rows, rows); i++)
            dense_set(to, i, j, dense_get(op, from, i, j));
}

/* Zeros, for the caller to free. If memory runs out the job is told, and it has no values. */
static inline Dense dense_create(Job *job, int rows, int columns, const Dense *like)
{
    size_t size = (like->is_single ? sizeof(float) : sizeof(double)) << like->is_complex;
    Dense made = {{calloc((size_t)rows * columns + 1, size)},
                  rows,
                  columns,
                  MAX(rows, 1),
                  like->is_complex,
                  like->is_single};

    job->lacks_memory |= !made.values;
    return made;
}

static inline enum CBLAS_TRANSPOSE transposition(cublasOperation_t op, bool is_complex)
{
    return op == CUBLAS_OP_N                 ? CblasNoTrans
           : op == CUBLAS_OP_C && is_complex ? CblasConjTrans
                                             : CblasTrans;
}

static inline int inner_size(const Job *job)
{
    return job->call->op_a == CUBLAS_OP_N ? job->a.columns : job->a.rows;
}
