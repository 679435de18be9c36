/* A multiprocessor is limited by memory, by its arithmetic units, by the instructions that move
 * data, or by waiting. The estimate is a smooth maximum of the limits. */
#include "kernels/gemm/cost.h"

#include "kernels/core/smooth_maximum.h"
#include "kernels/core/types.h"

#include <math.h>

const CostWeights h100_weights = {
    .dram_byte = 0.0872,
    .reread_byte = 0.0111,
    .l2_byte = 0.0216,
    .short_line = 7.7,
    .partial_sector = 0.0519,
    .l2_run = 0.298,
    .tensor_fma = 0.00726,
    .plain_fma = 0.0196,
    .operand = 0.249,
    .widened_operand = 0.0524,
    .three_products = 12.8,
    .tail = 0.502,
    .copy = 0.202,
    .store_run = 0.0327,
    .chunk = 25.1,
    .tile = 0.314,
    .memory_latency = 1.35e+03,
    .prefetched_latency = 278,
    .l1_latency = 6.46e+03,
    .copy_latency = 122,
    .chunk_latency = 409,
    .block_start = 7.08,
    .lone_warp = 0.71,
    .lone_byte = 0.0227,
    .gathered_byte = 0.0914,
    .core_overlap = 4.2,
    .overlap = 6.17,
};

enum { WARP_SIZE = 32, QUARTERS = 4, SECTOR = 32, CACHE_LINE = 128, L1_AT_LEAST = 24 << 10 };

/* The work of one block on one tile. */
typedef struct {
    double tiles, chunks, warps, resident;
    double dram_bytes, l1_bytes, l2_bytes, short_lines;
    double fmas, copies, result_bytes, store_runs, partial_sectors, gathered_bytes;
} Load;

static double access_bytes(int64_t lengths, size_t element_bytes)
{
    return 1 << __builtin_ctzll(lengths * element_bytes | 16);
}

static void add_operand(Load *load, const HeddleGemm *gemm, const Tiling *tiling, bool along_k,
                        int64_t size, int width, int64_t ld)
{
    size_t element_bytes = heddle_type_size(gemm->type);
    int64_t line = along_k ? gemm->k : size, tile_line = along_k ? tiling->depth : width;
    double staged = (double)tiling->group * width * tiling->depth * load->chunks;
    double fetched =
        (double)tiling->group * (double)gemm->k * (double)size / (double)DIVIDE_UP(size, width);

    load->l2_bytes += fetched * (double)element_bytes;
    double access = access_bytes(ld | line | tile_line, element_bytes);
    load->copies += staged * (double)element_bytes / access;
    if (access < 16)
        load->l1_bytes += fetched * (double)element_bytes;
    bool splits_cache_lines =
        line * element_bytes % CACHE_LINE == 0 && tile_line * element_bytes % CACHE_LINE;
    if (tile_line < line)
        load->short_lines += fetched / (double)tile_line * (splits_cache_lines ? 2 : 1);
}

/* A run is what neighbouring lanes write side by side. Where it starts or ends within a sector, the
 * L2 cache has to merge it with its neighbour. */
static void add_results(Load *load, const HeddleGemm *gemm, const Tiling *tiling)
{
    int64_t size = (int64_t)heddle_type_size(gemm->type);
    int own = op_transposes(gemm->op_a) ? 1 : uses_tensor_cores(tiling) ? 2 : tiling->share_m;
    double own_bytes = access_bytes(own, size);
    double access = access_bytes(gemm->m | gemm->ldc | own, size);
    int64_t run = MIN((int64_t)own_bytes * (uses_tensor_cores(tiling) ? 8 : tiling->workers_m),
                      gemm->m * size);
    int64_t starts = run | gemm->ldc * size | gemm->m * size;
    double bytes = load->result_bytes * own_bytes / access;

    if (!uses_tensor_cores(tiling) && run == gemm->m * size &&
        (!op_transposes(gemm->op_b) || tiling->share_n % 2)) {
        run *= tiling->workers_n;
        starts = run | gemm->m * gemm->n * size;
    }
    double misalignment = 1 - (double)(1 << __builtin_ctzll(starts | SECTOR)) / SECTOR;
    load->store_runs = bytes / (double)MIN(run, CACHE_LINE);
    load->partial_sectors =
        access < own_bytes ? bytes / SECTOR : bytes / (double)run * 2 * misalignment;
    if (tiling->gathers_results) {
        load->gathered_bytes = load->result_bytes;
        load->partial_sectors = 0;
    }
}

static Load load_of(const Gpu *gpu, const HeddleGemm *gemm, const Tiling *tiling)
{
    const TypeInfo *type = type_info(gemm->type);
    double m = (double)gemm->m, n = (double)gemm->n, k = (double)gemm->k, size = (double)type->size;
    double parts = type->is_complex ? 2 : 1;
    double depth = (double)ROUND_UP(gemm->k, tiling_step(gemm, tiling));
    double tiles_per_matrix = ceil(m / tile_m(tiling)) * ceil(n / tile_n(tiling));
    Load load = {.tiles = (double)tiling_tiles(gemm, tiling),
                 .chunks = ceil(k / tiling->depth),
                 .warps = (double)tiling_threads(tiling) / WARP_SIZE,
                 .resident = tiling_resident_blocks(gpu, gemm, tiling)};
    double workers = uses_tensor_cores(tiling) ? load.warps : load.warps * WARP_SIZE;
    double results = workers * tiling->share_m * tiling->share_n;

    /* Fragments beyond the last column are left out, which repays about half of them. */
    if (uses_tensor_cores(tiling))
        results *=
            (1 + (double)ROUND_UP(gemm->n, 8) / (ceil(n / tile_n(tiling)) * tile_n(tiling))) / 2;

    load.dram_bytes = tiling->group * (m * k + k * n + m * n) * size / tiles_per_matrix;
    add_operand(&load, gemm, tiling, op_transposes(gemm->op_a), gemm->m, tile_m(tiling), gemm->lda);
    add_operand(&load, gemm, tiling, !op_transposes(gemm->op_b), gemm->n, tile_n(tiling),
                gemm->ldb);
    load.fmas = results * depth * (tiling->engine == THREE_PRODUCTS ? 3 : parts * parts);
    load.result_bytes = tiling->group * m * n * size / tiles_per_matrix;
    add_results(&load, gemm, tiling);
    return load;
}

static double arithmetic_time(const HeddleGemm *gemm, const Tiling *tiling, const Load *load,
                              const CostWeights *weights)
{
    const TypeInfo *type = type_info(gemm->type);
    int64_t step = tiling_step(gemm, tiling), depth = ROUND_UP(gemm->k, step);

    if (!uses_tensor_cores(tiling))
        return load->fmas * weights->plain_fma * (double)type->part_size / 4;
    double operands = (tiling->share_m + tiling->share_n) / 8.0 * (type->is_complex ? 2 : 1);
    double each_step = operands * (type->part_size == sizeof(float) ? weights->widened_operand
                                                                    : weights->operand) +
                       (tiling->engine == THREE_PRODUCTS ? weights->three_products : 0);
    double tail = (double)(depth % tiling->depth) / (double)MAX(gemm->k, 1);
    return load->fmas * weights->tensor_fma * (1 + tail * weights->tail) +
           load->warps * (double)depth / (double)step * each_step;
}

/* What one block spends on a tile when no other hides its waits. */
static double time_alone(const HeddleGemm *gemm, const Tiling *tiling, const Load *load,
                         double busy, const CostWeights *weights)
{
    double working =
        busy * weights->lone_warp * ROUND_UP((int)load->warps, QUARTERS) / load->warps +
        load->chunks * weights->chunk_latency + load->gathered_bytes * weights->gathered_byte +
        load->copies / (load->warps * WARP_SIZE) * weights->copy_latency;
    double latency =
        tiling_prefetches(gemm, tiling) ? weights->prefetched_latency : weights->memory_latency;
    double first_and_last_bytes = load->l2_bytes / fmax(load->chunks, 1) + load->result_bytes;
    double start = weights->block_start + latency + first_and_last_bytes * weights->lone_byte;
    double later_chunks = load->chunks - 1;

    if (tiling->stages == 1)
        return start + working + later_chunks * latency;
    return start + hypot(working, later_chunks * latency / (tiling->stages - 1));
}

double tiling_cost(const Gpu *gpu, const HeddleGemm *gemm, const Tiling *tiling,
                   const CostWeights *weights)
{
    Load load = load_of(gpu, gemm, tiling);
    double rounds = ceil(load.tiles / gpu->multiprocessors);
    double warps = load.warps * load.resident;
    double arithmetic = arithmetic_time(gemm, tiling, &load, weights);
    double issue = load.copies * weights->copy + load.store_runs * weights->store_run +
                   load.warps * (load.chunks * weights->chunk + weights->tile);
    /* Narrow copies pass through the L1 cache, which has what shared memory leaves. */
    double l1_size = gpu->shared_per_multiprocessor + L1_AT_LEAST -
                     load.resident * tiling_shared_bytes(gemm, tiling);
    const double of_core[] = {
        arithmetic * ceil(warps / QUARTERS) * QUARTERS / warps,
        issue + (uses_tensor_cores(tiling) ? 0 : arithmetic),
        time_alone(gemm, tiling, &load, arithmetic + issue, weights) / fmin(load.resident, rounds),
    };
    const double limits[] = {
        load.dram_bytes * weights->dram_byte +
            (load.l2_bytes + load.result_bytes - load.dram_bytes) * weights->reread_byte,
        load.l2_bytes * weights->l2_byte + load.short_lines * weights->short_line +
            load.partial_sectors * weights->partial_sector + load.store_runs * weights->l2_run,
        load.l1_bytes * weights->l1_latency / l1_size,
        smooth_maximum(of_core, COUNT_OF(of_core), weights->core_overlap),
    };

    return rounds * smooth_maximum(limits, COUNT_OF(limits), weights->overlap);
}
