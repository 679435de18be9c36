/* cuBLAS for programs on the virtual GPU. exports.py routes the exported functions: cublasSgemm_v2
 * and its kin call blas_gemm() with their type, and cublasGemmEx calls cublas_gemm_ex(). */
#pragma once

#include "standins/dense/call.h"

typedef struct cublasContext Handle;

struct cublasContext {
    Queue queue;
    cublasPointerMode_t pointer_mode;
    cublasMath_t math_mode;
    cublasAtomicsMode_t atomics_mode;
    int multiprocessor_target;
    bool has_tf32;
    /* The rest are cuBLASXt's. */
    bool is_xt, has_devices;
    int block_side, pinning;
};

Status call_launch(const Handle *handle, Call call);

#define SET(...) SET_OR(CUBLAS_STATUS_INVALID_VALUE, __VA_ARGS__)
#define ANSWER(...) ANSWER_OR(CUBLAS_STATUS_INVALID_VALUE, __VA_ARGS__)
