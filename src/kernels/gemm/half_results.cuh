// The way of f16 and bf16 results to C. A lane holds only 4 neighbouring bytes, so the tile goes
// through shared memory, as columns C_PITCH elements apart.
#pragma once

#include "kernels/gemm/half_engine.cuh"

inline char *result_at(const GemmProblem &problem, Tile tile, int matrix, int row, int column)
{
    char *address = const_cast<char *>(matrix_at(problem.c, tile.first_matrix + matrix)) +
                    (tile.column + column) * problem.c.ld + i64(tile.row + row) * ELEMENT_BYTES;
    __builtin_assume(__isGlobal(address));
    return address;
}

inline bool is_in_c(const GemmProblem &problem, Tile tile, int matrix, int row, int column)
{
    return matrix < matrices_from(tile.first_matrix, problem.batch) && row < problem.m - tile.row &&
           column < problem.n - tile.column;
}

inline char *staged_at(int matrix, int row, int column)
{
    return stage_of(0) + ((matrix * TILE_N + column) * C_PITCH + row) * ELEMENT_BYTES;
}

inline void stage_results(const GemmProblem &problem, const Engine &engine, Tile tile)
{
    engine.results([&](int matrix, int row, int column, const float *sums) {
        float values[2];
#pragma unroll
        for (int i = 0; i < 2; i++) {
            values[i] = SCALES ? float(problem.alpha[0]) * sums[i] : sums[i];
            if (READS_C && is_in_c(problem, tile, matrix, row + i, column)) {
                const Half old =
                    *reinterpret_cast<Half *>(result_at(problem, tile, matrix, row + i, column));
                values[i] = fmaf(problem.beta[0], old.widened(), values[i]);
            }
        }
        const u32 pair = rounded_pair(values[0], values[1]);
        if constexpr (C_AS_SPAN) {
            Half *copy =
                result_span(problem, tile).copy() + (matrix * problem.n + column) * problem.m + row;
#pragma unroll
            for (int i = 0; i < 2; i++)
                if (row + i < problem.m && column < problem.n - tile.column)
                    copy[i].bits = pair >> 16 * i;
        } else {
            *reinterpret_cast<u32 *>(staged_at(matrix, row, column)) = pair;
        }
    });
}

inline void write_tile(const GemmProblem &problem, const Engine &engine, Tile tile, bool has_work)
{
    using Piece = Pack<Half, C_COPY_BYTES / ELEMENT_BYTES>;
    constexpr u32 RUN = C_COPY_BYTES / ELEMENT_BYTES;
    constexpr u32 DOWN = smaller(TILE_M, MOST_ROWS) / RUN, COLUMNS = smaller(TILE_N, MOST_COLUMNS);

    __syncthreads();
    if (has_work)
        stage_results(problem, engine, tile);
    __syncthreads();
    if constexpr (C_AS_SPAN)
        return result_span(problem, tile).store();
#pragma unroll 8
    for (u32 piece = threadIdx.x; piece < GROUP * COLUMNS * DOWN; piece += THREADS) {
        const int row = piece % DOWN * RUN, column = piece / DOWN % COLUMNS;
        const int matrix = GROUP == 1 ? 0 : piece / (DOWN * COLUMNS);
        if (!is_in_c(problem, tile, matrix, row, column))
            continue;
        const Piece values = *reinterpret_cast<Piece *>(staged_at(matrix, row, column));
        char *target = result_at(problem, tile, matrix, row, column);
        if (is_aligned<C_COPY_BYTES>(target))
            *reinterpret_cast<Piece *>(target) = values;
        else
            for (u32 i = 0; i < RUN; i++)
                reinterpret_cast<Half *>(target)[i] = values.at[i];
    }
}
