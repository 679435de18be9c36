/* Which products cuBLASLt has an algorithm for. */
#pragma once

#include "standins/cublasLt/descriptors.h"
#include "standins/dense/products.h"

typedef struct {
    const Matmul *matmul;
    const Layout *a, *b, *c, *d;
} Problem;

/* The program's descriptors. C's may be null. */
static inline Problem problem_of(cublasLtMatmulDesc_t matmul, cublasLtMatrixLayout_t a,
                                 cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c,
                                 cublasLtMatrixLayout_t d)
{
    return (Problem){(Matmul *)matmul, (Layout *)a, (Layout *)b, (Layout *)(c ? c : d),
                     (Layout *)d};
}

static inline uint64_t inner_size_of(Problem problem)
{
    return problem.matmul->op_a == CUBLAS_OP_N ? problem.a->columns : problem.a->rows;
}

bool takes_types(Types *types, Type d, cublasComputeType_t compute, Type scale_type);
/* Blames the call for what is invalid. What only has no algorithm gets a cause. */
Status check_problem(Problem problem, Types *types, const char **cause);
Type bias_type_of(Problem problem);
