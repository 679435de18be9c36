/* The tiling for f16 and bf16. The tensor cores have time to spare, so it only has to read each
 * element once and keep enough bytes on their way. */
#include "kernels/gemm/tiling.h"

enum { FRAGMENT = 8, LARGEST_TILE = 128, LONG_K_DEPTH = 32, LONG_K_STAGES = 3 };
/* A warp's share. Two wider ones still cover a tile of up to 80 columns. */
enum { LARGEST_SHARE_M = 64, LARGEST_SHARE_N = 32, WIDER_SHARE_N = 40 };
/* Small matrices are taken in groups, first by more warps and then by each warp in turn. */
enum { USUAL_BYTES = 12 << 10, USUAL_WARPS = 4, MOST_TURNS = 8, MOST_RESULTS_IN_TURNS = 1024 };

/* The shortest whole fragments that cover the size in this many parts. */
static int part_of(int64_t size, int64_t parts)
{
    return (int)ROUND_UP(DIVIDE_UP(MAX(size, 1), parts), FRAGMENT);
}

static void cover(int64_t size, int largest_share, int *share, int *workers)
{
    int tile = part_of(size, DIVIDE_UP(size, LARGEST_TILE));

    *workers = DIVIDE_UP(tile, largest_share);
    *share = part_of(tile, *workers);
}

Tiling tiling_for_halves(const Gpu *gpu, const HeddleGemm *gemm)
{
    Tiling tiling = {HALF_TENSOR_CORES, .group = 1, .depth = part_of(gemm->k, 1), .stages = 1,
                     .turns = 1};

    cover(gemm->m, LARGEST_SHARE_M, &tiling.share_m, &tiling.workers_m);
    cover(gemm->n, gemm->n <= (int64_t)2 * WIDER_SHARE_N ? WIDER_SHARE_N : LARGEST_SHARE_N,
          &tiling.share_n, &tiling.workers_n);
    if (gemm->k > LARGEST_TILE || tiling_shared_bytes(gemm, &tiling) > gpu->shared_per_block) {
        tiling.depth = LONG_K_DEPTH;
        tiling.stages = LONG_K_STAGES;
    }
    tiling.gathers_results =
        gemm->m % FRAGMENT && gemm->n <= tile_n(&tiling) && tiling_can_gather(gemm, &tiling);
    int bytes = tiling_shared_bytes(gemm, &tiling), warps = tiling.workers_m * tiling.workers_n;
    while (2 * tiling.group <= gemm->batch && 2 * tiling.group * bytes <= USUAL_BYTES) {
        if (2 * tiling.group * warps > USUAL_WARPS) {
            if (tiling.turns == MOST_TURNS ||
                2 * tiling.turns * tiling.share_m * tiling.share_n > MOST_RESULTS_IN_TURNS)
                break;
            tiling.turns *= 2;
        }
        tiling.group *= 2;
    }
    return tiling;
}
