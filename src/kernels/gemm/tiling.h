/* How a GEMM is divided among blocks, and among the workers of each. */
#pragma once

#include "heddle/linalg.h"
#include "kernels/core/gpu.h"
#include "kernels/core/span_slack.cuh"

/* A worker is a thread for plain FMAs, and a warp on the tensor cores. */
typedef enum { PLAIN_FMAS, F64_TENSOR_CORES, THREE_PRODUCTS, HALF_TENSOR_CORES } Engine;

typedef struct {
    Engine engine;
    int share_m, share_n;     /* the elements of C that one worker owns */
    int workers_m, workers_n; /* the workers on each matrix */
    int group;                /* the matrices that a block takes at once */
    int depth;                /* the part of k in one stage of shared memory */
    int stages;
    int gathers_results; /* in shared memory, if C is packed */
    int turns;           /* how many of the group one worker multiplies */
} Tiling;

/* One of A and B in shared memory. */
typedef struct {
    bool along_k;    /* its lines run along k */
    int pitch;       /* elements from one line to the next */
    int bytes;       /* of one stage */
    bool through_l1; /* its copies wait in the L1 cache */
} Staging;

static inline bool uses_tensor_cores(const Tiling *tiling)
{
    return tiling->engine != PLAIN_FMAS;
}

static inline int tile_m(const Tiling *tiling)
{
    return tiling->share_m * tiling->workers_m;
}

static inline int tile_n(const Tiling *tiling)
{
    return tiling->share_n * tiling->workers_n;
}

/* Whether the matrices of C follow each other with no gaps, and are only written. */
static inline bool has_packed_results(const HeddleGemm *gemm)
{
    return gemm->ldc == gemm->m && gemm->stride_c == gemm->m * gemm->n && gemm->beta.real == 0 &&
           gemm->beta.imaginary == 0;
}

static inline bool op_transposes(HeddleOp op)
{
    return op == HEDDLE_OP_TRANSPOSE || op == HEDDLE_OP_CONJUGATE_TRANSPOSE;
}

/* Whether blocks should ask the L2 cache ahead. Narrow copies wait long for memory, but what a
 * block takes in several chunks would be gone again before its turn. */
bool tiling_prefetches(const HeddleGemm *gemm, const Tiling *tiling);
Staging staging_of_a(const HeddleGemm *gemm, const Tiling *tiling);
Staging staging_of_b(const HeddleGemm *gemm, const Tiling *tiling);
/* Halves go through shared memory on their way out too. */
int staged_result_pitch(const Tiling *tiling);
/* Whether a block's results lie side by side in a packed C. */
bool tiling_can_gather(const HeddleGemm *gemm, const Tiling *tiling);
/* The part of k that a worker multiplies at once. */
int tiling_step(const HeddleGemm *gemm, const Tiling *tiling);
int tiling_threads(const Tiling *tiling);
int tiling_shared_bytes(const HeddleGemm *gemm, const Tiling *tiling);
/* How many blocks the compiler should leave room for on a multiprocessor. */
int tiling_resident_blocks(const Gpu *gpu, const HeddleGemm *gemm, const Tiling *tiling);
int64_t tiling_tiles(const HeddleGemm *gemm, const Tiling *tiling);

typedef void TilingVisitor(void *state, const Tiling *tiling);
/* Calls `visit` for each tiling that is worth considering. */
void tilings_visit(const Gpu *gpu, const HeddleGemm *gemm, TilingVisitor *visit, void *state);
Tiling tiling_choose(const Gpu *gpu, const HeddleGemm *gemm);
/* For f16 and bf16, which memory alone bounds. */
Tiling tiling_for_halves(const Gpu *gpu, const HeddleGemm *gemm);
