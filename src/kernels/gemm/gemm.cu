// Batched GEMM. A block takes one tile and walks through k, while the copies into shared memory run
// STAGES - 1 chunks ahead. launch.c sets the macros.
#include "kernels/core/prefetch.cuh"
#if IS_HALF
#include "kernels/gemm/half_results.cuh"
#else
#include "kernels/gemm/results.cuh"
#endif

// The tiles of one matrix go to neighbouring blocks, so that the L2 cache serves what they share.
inline Tile own_tile(const GemmProblem &problem)
{
    const u32 down = divide_up(problem.m, TILE_M), across = divide_up(problem.n, TILE_N);
    const u32 strip = blockIdx.x / down;

    return {i64(strip / across) * GROUP, int(blockIdx.x % down * TILE_M),
            int(strip % across * TILE_N)};
}

inline void load_chunk(const GemmProblem &problem, Tile tile, int chunk)
{
    const int k = chunk * DEPTH;

    if (k < problem.k) {
        OperandA::load(stage_of(chunk), problem.a, tile.first_matrix, problem.batch, tile.row,
                       problem.m, k, problem.k);
        OperandB::load(stage_of(chunk) + OperandA::BYTES, problem.b, tile.first_matrix,
                       problem.batch, tile.column, problem.n, k, problem.k);
    }
    commit_copies();
}

// With several stages, one barrier both publishes this chunk and frees the one before it.
inline void wait_for_chunk(const GemmProblem &problem, Tile tile, int chunk)
{
    if constexpr (STAGES == 1) {
        if (chunk > 0)
            __syncthreads();
        load_chunk(problem, tile, chunk);
    }
    wait_for_copies<larger(STAGES - 2, 0)>();
    __syncthreads();
    if constexpr (STAGES > 1)
        load_chunk(problem, tile, chunk + STAGES - 1);
}

// Calls step(stage of A, stage of B, k) for each STEP of a chunk.
template <class Step> void multiply_chunk(const GemmProblem &problem, int chunk, Step step)
{
    const char *stage = stage_of(chunk);
    const int depth_left = problem.k - chunk * DEPTH;

    if (round_up(problem.k, STEP) % DEPTH == 0 || depth_left > DEPTH - STEP) {
#pragma unroll Engine::STEPS_UNROLLED
        for (int k = 0; k < DEPTH; k += STEP)
            step(stage, stage + OperandA::BYTES, k);
    } else {
#pragma unroll 1
        for (int k = 0; k < depth_left; k += STEP)
            step(stage, stage + OperandA::BYTES, k);
    }
}

// Calls multiply(chunk) as each arrives.
template <class Multiply>
__forceinline__ void walk_through_k(const GemmProblem &problem, Tile tile, bool has_work,
                                    Multiply multiply)
{
#pragma unroll 1
    for (int chunk = 0; chunk < STAGES - 1; chunk++)
        load_chunk(problem, tile, chunk);
#pragma unroll 1
    for (int chunk = 0; chunk * DEPTH < problem.k; chunk++) {
        wait_for_chunk(problem, tile, chunk);
        if (has_work)
            multiply(chunk);
    }
}

inline GemmProblem with_known_sizes(GemmProblem problem)
{
#ifdef KNOWN_SIZES
    problem.m = SIZES[0];
    problem.n = SIZES[1];
    problem.k = SIZES[2];
    problem.a.ld = SIZES[3];
    problem.b.ld = SIZES[4];
    problem.c.ld = SIZES[5];
    problem.a.stride = SIZES[6];
    problem.b.stride = SIZES[7];
    problem.c.stride = SIZES[8];
#endif
    return problem;
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM) gemm(const GemmProblem given)
{
    const GemmProblem problem = with_known_sizes(given);
    const Tile tile = own_tile(problem);
    const int rows = problem.m - tile.row, columns = problem.n - tile.column;

    if (problem.blocks_ahead && threadIdx.x == 0) {
        prefetch_share(problem.a.base, problem.a.bytes, problem.a.share, problem.blocks_ahead);
        prefetch_share(problem.b.base, problem.b.bytes, problem.b.share, problem.blocks_ahead);
    }
#if IS_HALF
    Engine engine(problem, tile);
#else
    Engine engine;
#endif
    const bool has_work = engine.has_work(rows, columns);
    walk_through_k(problem, tile, has_work, [&](int chunk) {
        if (engine.is_narrow(columns))
            multiply_chunk(problem, chunk, [&](auto... at) { engine.step<true>(at...); });
        else
            multiply_chunk(problem, chunk, [&](auto... at) { engine.step<false>(at...); });
    });
#if THREE_PRODUCTS
    const bool is_accurate =
        engine.combine(rows, columns) || tile.first_matrix + engine.worker.matrix >= problem.batch;
    if (!__syncthreads_and(is_accurate)) {
        engine.forget_imaginary_parts();
        walk_through_k(problem, tile, has_work, [&](int chunk) {
            multiply_chunk(problem, chunk, [&](auto... at) { engine.step_imaginary(at...); });
        });
    }
#endif
    write_tile(problem, engine, tile, has_work);
}
