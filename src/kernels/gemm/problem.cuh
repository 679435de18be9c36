// The argument of the GEMM kernel. This file is C too, so that the host shares it.
#pragma once

typedef struct {
    const char *base; // the first matrix, or an array of pointers to each
    long ld, stride;  // bytes
    long bytes;       // of the batch, and
    unsigned share;   // of one block, for prefetch_share()
} GemmMatrices;

typedef struct {
    GemmMatrices a, b, c;
    long batch;
    int m, n, k;
    unsigned blocks_ahead; // 0 unless blocks prefetch
    double alpha[2], beta[2];
} GemmProblem;
