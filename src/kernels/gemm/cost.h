/* An estimate of a tiling's time, good enough to rank tilings. */
#pragma once

#include "kernels/gemm/tiling.h"

/* Clocks of a multiprocessor, unless they are ratios. */
typedef struct {
    /* Memory, and the L2 cache. */
    double dram_byte, reread_byte, l2_byte, short_line, partial_sector, l2_run;
    /* Arithmetic. `tail` is the share by which a chunk that is not full runs slower. */
    double tensor_fma, plain_fma, operand, widened_operand, three_products, tail;
    /* The instructions that move data. */
    double copy, store_run, chunk, tile;
    /* The waits of a block that nothing else hides. */
    double memory_latency, prefetched_latency, l1_latency, copy_latency, chunk_latency;
    double block_start, lone_warp, lone_byte, gathered_byte;
    /* The orders of the smooth maxima: within the multiprocessor, and beside memory. */
    double core_overlap, overlap;
} CostWeights;

/* Fitted to timings on an H100; `make tune-gemm` fits them again. */
extern const CostWeights h100_weights;

double tiling_cost(const Gpu *gpu, const HeddleGemm *gemm, const Tiling *tiling,
                   const CostWeights *weights);
