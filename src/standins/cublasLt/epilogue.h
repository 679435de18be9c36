/* A product, and all that cuBLASLt does to it on its way into D. */
#pragma once

#include "standins/cublasLt/descriptors.h"

/* The further operands. The scales are in the order of OF_A and the rest. */
enum {
    D = FIRST_OTHER,
    BIAS,
    AUX,
    ALPHAS,
    BETAS,
    AMAX_D,
    AMAX_AUX,
    FIRST_SCALE,
};
_Static_assert(FIRST_SCALE + OF_AUX < OPERAND_COUNT, "a call has room for them");

/* The bits that a cublasLtEpilogue_t is made of. */
enum {
    DOES_RELU = 2,
    ADDS_BIAS = 4,
    DOES_DRELU = 8,
    SUMS_D = 16,
    DOES_GELU = 32,
    DOES_DGELU = 64,
    HAS_AUX = 128,
    SUMS_A = 256,
    SUMS_B = 512,
    HAS_BIAS = ADDS_BIAS | SUMS_D | SUMS_A | SUMS_B,
};

enum { SCALE_BLOCK = 128 };

typedef struct {
    unsigned epilogue;
    cublasOperation_t op_c, op_d; /* as they are stored */
    cublasLtMatmulMatrixScale_t scale_modes[2];
} MatmulOptions;

void multiply_with_epilogue(Job *job);
