// The elements of a GEMM, and the way of A and B from global into shared memory.
#pragma once

#include "kernels/core/span.cuh"
#include "kernels/gemm/problem.cuh"

#if IS_HALF
#include "kernels/gemm/half.cuh"
#endif

// For a large batch the sizes are compiled in, which removes most of the index arithmetic.
#ifdef KNOWN_SIZES
constexpr i64 SIZES[] = {KNOWN_SIZES};
constexpr int MOST_ROWS = SIZES[0], MOST_COLUMNS = SIZES[1], KNOWN_COLUMNS = SIZES[1];
#else
constexpr int MOST_ROWS = TILE_M, MOST_COLUMNS = TILE_N, KNOWN_COLUMNS = 0;
#endif

constexpr int PARTS = IS_COMPLEX ? 2 : 1;
using Element = Pack<Real, PARTS>;
constexpr int ELEMENT_BYTES = sizeof(Element);

// Where a block works: TILE_M by TILE_N elements of each of GROUP matrices.
struct Tile {
    i64 first_matrix;
    int row, column;
};

inline int matrices_from(i64 first_matrix, i64 batch)
{
    return GROUP == 1 ? 1 : smaller<i64>(batch - first_matrix, GROUP);
}

inline const char *matrix_at(const GemmMatrices &matrices, i64 index)
{
    return INDIRECT ? reinterpret_cast<const char *const *>(matrices.base)[index]
                    : matrices.base + index * matrices.stride;
}

// The host has checked the alignment of everything but the pointers of an indirect batch.
template <int BYTES> bool is_aligned(const void *pointer)
{
    return !INDIRECT || BYTES == sizeof(Real) || reinterpret_cast<size_t>(pointer) % BYTES == 0;
}

// A or B in one stage of shared memory: WIDTH by DEPTH elements of each matrix, addressed as (x,
// k), where x is a row of op(A) or a column of op(B). It keeps the direction that it has in global
// memory, as lines that are PITCH elements apart. Whatever lies outside the matrix is zero.
template <int WIDTH, bool K_IS_CONTIGUOUS, bool IS_CONJUGATED, int PITCH, int COPY_BYTES,
          bool AS_SPAN, bool THROUGH_L1>
struct Operand {
    static constexpr bool ALONG_K = K_IS_CONTIGUOUS, IS_SPAN = AS_SPAN;
    static constexpr int LINES = ALONG_K ? WIDTH : DEPTH;
    static constexpr int LINE_BYTES = (ALONG_K ? DEPTH : WIDTH) * ELEMENT_BYTES;
    static constexpr int BYTES = round_up(GROUP * LINES * PITCH * ELEMENT_BYTES, 16);

    static int offset(int matrix, int x, int k)
    {
        return (matrix * LINES * PITCH + (ALONG_K ? x * PITCH + k : k * PITCH + x)) * ELEMENT_BYTES;
    }

    // COUNT neighbours along a line. Callers keep what depends on the thread in `origin`, so that
    // the rest becomes a constant in the instruction.
    template <int COUNT> static Pack<Element, COUNT> read(const char *origin, int x, int k)
    {
        auto values = *reinterpret_cast<const Pack<Element, COUNT> *>(origin + offset(0, x, k));
        if constexpr (IS_COMPLEX && IS_CONJUGATED) {
            for (Element &value : values.at)
                value.at[PARTS - 1] = -value.at[PARTS - 1];
        }
        return values;
    }

    static void copy_piece(char *target, const char *source, bool is_inside)
    {
        if (is_aligned<COPY_BYTES>(source))
            return start_copy<COPY_BYTES, THROUGH_L1>(target, source, is_inside);
        for (int done = 0; done < COPY_BYTES; done += sizeof(Real))
            start_copy<sizeof(Real)>(target + done, source + done, is_inside);
    }

    // Packed matrices whose lines are not aligned to 4 bytes are copied just as they lie.
    static auto span(const char *stage, const GemmMatrices &from, i64 first_matrix, i64 batch)
    {
        return Span<Real, false, BYTES - SPAN_SLACK, THREADS>(
            matrix_at(from, first_matrix), matrices_from(first_matrix, batch) * u32(from.stride),
            const_cast<char *>(stage));
    }

    // Neighbouring threads take neighbouring pieces of a line, and then of the next line.
    static void load(char *stage, const GemmMatrices &from, i64 first_matrix, i64 batch, int x,
                     int width, int k, int depth)
    {
        constexpr int ACROSS = smaller(LINE_BYTES / COPY_BYTES, THREADS), DOWN = THREADS / ACROSS;
        const int own_line = threadIdx.x / ACROSS, own_byte = threadIdx.x % ACROSS * COPY_BYTES;
        const int lines_left = ALONG_K ? width - x : depth - k;
        const int bytes_left = smaller(ALONG_K ? depth - k : width - x, 4096) * ELEMENT_BYTES;
        const int matrices = matrices_from(first_matrix, batch);
        const i64 corner =
            (ALONG_K ? x : k) * from.ld + i64(ALONG_K ? k : x) * ELEMENT_BYTES + own_byte;
        const char *first = matrix_at(from, first_matrix) + corner + own_line * from.ld;
        char *target = stage + own_line * PITCH * ELEMENT_BYTES + own_byte;

        if constexpr (IS_SPAN)
            return span(stage, from, first_matrix, batch).start_loading();
        if (THREADS % ACROSS && own_line >= DOWN)
            return;
// Unrolled any further, the copies' addresses would be kept in registers that the sums need.
#pragma unroll COPY_BYTES < 4 ? 32 : 8
        for (int step = 0; step < GROUP * LINES; step += DOWN) {
            if (step + DOWN > GROUP * LINES && own_line >= GROUP * LINES - step)
                break;
            const int matrix = GROUP == 1 ? 0 : u32(own_line + step) / LINES;
            const int line = own_line + step - matrix * LINES;
            const char *source = first + (step - matrix * LINES) * from.ld + matrix * from.stride;
            if constexpr (INDIRECT && GROUP > 1)
                source = matrix_at(from, first_matrix + smaller(matrix, matrices - 1)) + corner +
                         line * from.ld;
#pragma unroll
            for (int byte = 0; byte < LINE_BYTES; byte += ACROSS * COPY_BYTES) {
                if (byte + ACROSS * COPY_BYTES <= LINE_BYTES || own_byte < LINE_BYTES - byte)
                    copy_piece(target + (step * PITCH * ELEMENT_BYTES + byte), source + byte,
                               matrix < matrices && line < lines_left &&
                                   own_byte < bytes_left - byte);
            }
        }
    }
};

using OperandA =
    Operand<TILE_M, A_ALONG_K, A_CONJUGATED, A_PITCH, A_COPY_BYTES, A_AS_SPAN, A_THROUGH_L1>;
using OperandB =
    Operand<TILE_N, B_ALONG_K, B_CONJUGATED, B_PITCH, B_COPY_BYTES, B_AS_SPAN, B_THROUGH_L1>;

constexpr int STAGE_BYTES = OperandA::BYTES + OperandB::BYTES;

inline char *stage_of(u32 chunk)
{
    extern __shared__ __align__(128) char shared[];
    return shared + chunk % STAGES * STAGE_BYTES;
}

// With C_AS_SPAN, a block's results lie side by side in C, and are gathered in shared memory first.
inline auto result_span(const GemmProblem &problem, Tile tile)
{
    const u32 columns = GROUP > 1 ? matrices_from(tile.first_matrix, problem.batch) * problem.n
                                  : smaller(TILE_N, problem.n - tile.column);
    return Span<Real, false, GROUP * smaller(TILE_N, MOST_COLUMNS) * MOST_ROWS * ELEMENT_BYTES,
                THREADS>(matrix_at(problem.c, tile.first_matrix) + tile.column * problem.c.ld,
                         columns * u32(problem.c.ld), stage_of(0));
}

// The workers of a block, threads or warps, cover the tile of each matrix in a grid.
struct Worker {
    int matrix, down, across;

    explicit Worker(u32 index)
        : matrix(GROUP == 1 ? 0 : index / (WORKERS_M * WORKERS_N)), down(index % WORKERS_M),
          across(index / WORKERS_M % WORKERS_N)
    {
    }
};

#if !IS_HALF
inline void multiply_add(Element &sum, Element a, Element b)
{
    sum.at[0] = fma(a.at[0], b.at[0], sum.at[0]);
    if constexpr (IS_COMPLEX) {
        constexpr int IM = PARTS - 1;
        sum.at[0] = fma(-a.at[IM], b.at[IM], sum.at[0]);
        sum.at[IM] = fma(a.at[0], b.at[IM], sum.at[IM]);
        sum.at[IM] = fma(a.at[IM], b.at[0], sum.at[IM]);
    }
}
#endif
