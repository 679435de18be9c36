/* The routines that exports.py calls, each for several of cuSPARSE's functions. */
#pragma once

#include "standins/cusparse/call.h"

#include <string.h>

Status sparse_multiply(const Handle *handle, Stage stage, Op op_a, Op op_b, const void *alpha,
                       const void *a, const void *x, const void *beta, void *z, Type type,
                       unsigned algorithm);
Status sparse_sample(const Handle *handle, Stage stage, Op op_a, Op op_b, const void *alpha,
                     const void *x, const void *y, const void *beta, void *c, Type type);

/* What the analysis of a triangular matrix leaves in its descriptor. */
typedef struct {
    Sparse matrix;
    Op op;
    void *buffer;
    int64_t id;
} Analysis;

Status sparse_solve(const Handle *handle, Stage stage, Op op_a, Op op_b, const void *alpha,
                    const void *a, const void *x, void *z, Type type, void *analysis);
Status sparse_update(const Handle *handle, void *analysis, void *values, bool is_diagonal);

Status sparse_to_dense(const Handle *handle, Stage stage, const void *a, void *z);
Status dense_to_sparse(const Handle *handle, Stage stage, const void *x, void *c);

typedef struct {
    Queue queue; /* of the last call that used it */
    int zero_pivot;
    bool boosts;
    double tolerance;
    Number boost;
} Factorisation;

Status sparse_factor(const Handle *handle, Stage stage, bool is_cholesky, Type type, int order,
                     int nnz, const Properties *properties, const void *values, const int *offsets,
                     const int *columns, void *info);
Status set_boost(const Handle *handle, Type type, void *info, int is_enabled,
                 const double *tolerance, const void *boost);
Status zero_pivot(const Handle *handle, void *info, int *position);
Status destroy_factorisation(void *info);
