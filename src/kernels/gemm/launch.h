#pragma once

#include "kernels/core/kernel.h"
#include "kernels/gemm/tiling.h"

/* A product that has been checked and is not empty. If alpha is 0, so is k. */
typedef struct {
    HeddleGemm gemm;
    const void *a, *b;
    void *c;
    bool indirect; /* a, b and c are arrays of pointers */
} GemmCall;

/* The macros that specialise gemm.cu. */
typedef struct {
    char text[4 * sizeof(Phrase)];
} GemmDefines;

GemmDefines gemm_defines(const Gpu *gpu, const GemmCall *call, const Tiling *tiling);
HeddleStatus gemm_launch(Gpu *gpu, const GemmCall *call, const Tiling *tiling, CUstream stream);
