#include "kernels/gemm/tiling.h"

#include "kernels/core/kernel.h"
#include "kernels/core/occupancy.h"

enum { WARP_SIZE = 32, WIDEST_ACCESS = 16, CACHE_LINE = 128, F64_MMA_DEPTH = 4, HALF_FRAGMENT = 8 };
enum { FEWEST_TENSOR_REGISTERS = 64 }; /* with fewer, ptxas refuses an f64 mma */
enum { MOST_THREADS = 1536, MOST_BLOCKS = 16 };

bool tiling_prefetches(const HeddleGemm *gemm, const Tiling *tiling)
{
    size_t size = heddle_type_size(gemm->type);

    return size <= sizeof(float) && (gemm->lda | gemm->ldb) * size % WIDEST_ACCESS && gemm->k > 0 &&
           gemm->k <= tiling->depth &&
           gemm->m + gemm->n <= PREFETCH_BYTES / 8 / (int64_t)size / gemm->k;
}

int tiling_step(const HeddleGemm *gemm, const Tiling *tiling)
{
    int step = WIDEST_ACCESS / (int)heddle_type_size(gemm->type);

    if (uses_tensor_cores(tiling))
        return tiling->engine == HALF_TENSOR_CORES ? HALF_FRAGMENT : F64_MMA_DEPTH;
    while (tiling->depth % step)
        step /= 2;
    return step;
}

static int odd_multiple(int at_least, int unit)
{
    return (DIVIDE_UP(at_least, unit) | 1) * unit;
}

/* Lines are padded so that the lanes that read together fall in different banks. */
static int pitch_of(const HeddleGemm *gemm, const Tiling *tiling, int width, bool along_k)
{
    if (along_k)
        return odd_multiple(tiling->depth, tiling_step(gemm, tiling));
    if (tiling->engine == HALF_TENSOR_CORES)
        return odd_multiple(width, HALF_FRAGMENT);
    return uses_tensor_cores(tiling) ? odd_multiple(width, 32 / (int)heddle_type_size(gemm->type))
                                     : width;
}

/* Narrow copies must. Past the L1 cache, each short line would be a request of its own to the L2,
 * as would the sectors that the lines of a small c64 matrix share. */
static bool goes_through_l1(int element_bytes, int line, int64_t ld)
{
    bool shares_sectors = element_bytes == WIDEST_ACCESS && ld % 2 && line <= WARP_SIZE;

    return ld * element_bytes % WIDEST_ACCESS || line * element_bytes < CACHE_LINE ||
           shares_sectors;
}

static Staging staging_of(const HeddleGemm *gemm, const Tiling *tiling, int width, bool along_k,
                          int64_t ld)
{
    int element_bytes = (int)heddle_type_size(gemm->type);
    int pitch = pitch_of(gemm, tiling, width, along_k);
    int lines = tiling->group * (along_k ? width : tiling->depth);

    return (Staging){along_k, pitch, ROUND_UP(lines * pitch * element_bytes, WIDEST_ACCESS),
                     goes_through_l1(element_bytes, along_k ? tiling->depth : width, ld)};
}

Staging staging_of_a(const HeddleGemm *gemm, const Tiling *tiling)
{
    return staging_of(gemm, tiling, tile_m(tiling), op_transposes(gemm->op_a), gemm->lda);
}

Staging staging_of_b(const HeddleGemm *gemm, const Tiling *tiling)
{
    return staging_of(gemm, tiling, tile_n(tiling), !op_transposes(gemm->op_b), gemm->ldb);
}

int staged_result_pitch(const Tiling *tiling)
{
    return tiling->engine == HALF_TENSOR_CORES ? odd_multiple(tile_m(tiling), HALF_FRAGMENT) : 0;
}

bool tiling_can_gather(const HeddleGemm *gemm, const Tiling *tiling)
{
    return has_packed_results(gemm) && gemm->m <= tile_m(tiling) &&
           (tiling->group == 1 || gemm->n <= tile_n(tiling));
}

int tiling_threads(const Tiling *tiling)
{
    int workers = tiling->workers_m * tiling->workers_n * tiling->group / tiling->turns;
    return uses_tensor_cores(tiling) ? workers * WARP_SIZE : ROUND_UP(workers, WARP_SIZE);
}

int tiling_shared_bytes(const HeddleGemm *gemm, const Tiling *tiling)
{
    int stage = staging_of_a(gemm, tiling).bytes + staging_of_b(gemm, tiling).bytes;
    int results = tiling->group * tile_n(tiling) * staged_result_pitch(tiling);
    int gathered =
        tiling->gathers_results ? tiling->group * (int)(MIN(tile_n(tiling), gemm->n) * gemm->m) : 0;
    int size = (int)heddle_type_size(gemm->type);

    return MAX(MAX(tiling->stages * stage, results * size),
               gathered ? gathered * size + SPAN_SLACK : 0);
}

/* A product whose k is one chunk keeps no addresses for later copies. */
static int tensor_registers(const HeddleGemm *gemm, const Tiling *tiling, int parts)
{
    int held = parts * (tiling->share_m * tiling->share_n / 16 + tiling->share_m / 4 + 6);

    if (gemm->k > tiling->depth)
        return MAX(held + 30 + 12 * parts, FEWEST_TENSOR_REGISTERS);
    if (parts == 2)
        return held + 52;
    return MAX(held + 14, MIN(MAX(held + 36, FEWEST_TENSOR_REGISTERS), 88));
}

/* The sums, one step's operands, and the addresses. */
static int registers_needed(const HeddleGemm *gemm, const Tiling *tiling)
{
    int area = tiling->share_m * tiling->share_n, words = (int)heddle_type_size(gemm->type) / 4;
    int parts = gemm->type == HEDDLE_C32 || gemm->type == HEDDLE_C64 ? 2 : 1;

    if (tiling->engine == HALF_TENSOR_CORES)
        return tiling->turns * tiling->share_m * ROUND_UP(tiling->share_n, 16) / WARP_SIZE + 44;
    if (tiling->engine == THREE_PRODUCTS)
        return 3 * area / 16 + tiling->share_m / 2 + tiling->share_n / 2 + 48;
    if (uses_tensor_cores(tiling))
        return tensor_registers(gemm, tiling, parts);
    return area * words + 2 * words * tiling->share_m + 4 * tiling->share_n + 20;
}

int tiling_resident_blocks(const Gpu *gpu, const HeddleGemm *gemm, const Tiling *tiling)
{
    int threads = tiling_threads(tiling), shared_bytes = tiling_shared_bytes(gemm, tiling);
    int blocks = (int)resident_blocks(gpu, threads, shared_bytes, registers_needed(gemm, tiling));

    if (staging_of_a(gemm, tiling).through_l1 || staging_of_b(gemm, tiling).through_l1)
        blocks = MIN(blocks, MAX((int)blocks_beside_l1(gpu, shared_bytes), 2));
    return MIN(blocks, MIN(MOST_THREADS / threads, MOST_BLOCKS));
}

int64_t tiling_tiles(const HeddleGemm *gemm, const Tiling *tiling)
{
    return DIVIDE_UP(gemm->m, tile_m(tiling)) * DIVIDE_UP(gemm->n, tile_n(tiling)) *
           DIVIDE_UP(gemm->batch, tiling->group);
}
