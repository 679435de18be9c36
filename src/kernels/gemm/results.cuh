// The way of the results from an engine's registers to C.
#pragma once

#if THREE_PRODUCTS
#include "kernels/gemm/three_products.cuh"
using Engine = ThreeProductEngine;
#elif USES_TENSOR_CORES
#include "kernels/gemm/tensor_engine.cuh"
using Engine = TensorEngine;
#else
#include "kernels/gemm/fma_engine.cuh"
using Engine = FmaEngine;
#endif

inline Element scalar(const double (&parts)[2])
{
    Element value;
    for (int i = 0; i < PARTS; i++)
        value.at[i] = parts[i];
    return value;
}

// Updates COUNT elements of C, in accesses of BYTES each.
template <int COUNT, int BYTES>
void update(const GemmProblem &problem, char *target, const Element *products)
{
    using Piece = Pack<Real, BYTES / sizeof(Real)>;
    union {
        Element elements[COUNT];
        Piece pieces[COUNT * ELEMENT_BYTES / BYTES];
    } old, result = {};

#pragma unroll
    for (int i = 0; READS_C && i < COUNT * ELEMENT_BYTES / BYTES; i++)
        old.pieces[i] = reinterpret_cast<const Piece *>(target)[i];
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        if constexpr (READS_C)
            multiply_add(result.elements[i], scalar(problem.beta), old.elements[i]);
        if constexpr (READS_C || SCALES)
            multiply_add(result.elements[i], scalar(problem.alpha), products[i]);
        else
            result.elements[i] = products[i];
    }
#pragma unroll
    for (int i = 0; i < COUNT * ELEMENT_BYTES / BYTES; i++)
        reinterpret_cast<Piece *>(target)[i] = result.pieces[i];
}

template <int BYTES>
void write_results(const GemmProblem &problem, const Engine &engine, Tile tile, char *corner)
{
    constexpr int COUNT = larger(BYTES / ELEMENT_BYTES, 1);
    const int rows = problem.m - tile.row - engine.first_row();
    const int columns = problem.n - tile.column - engine.first_column();
    char *first =
        corner + engine.first_column() * problem.c.ld + engine.first_row() * ELEMENT_BYTES;

    engine.results([&](int row, int column, const Element *products) {
#pragma unroll
        for (int i = 0; i < Engine::RESULT_RUN; i += COUNT) {
            if (row + i < rows && column < columns)
                update<COUNT, BYTES>(problem,
                                     first + (column * problem.c.ld + (row + i) * ELEMENT_BYTES),
                                     products + i);
        }
    });
}

inline void write_tile(const GemmProblem &problem, const Engine &engine, Tile tile, bool has_work)
{
    constexpr int BYTES = smaller(C_COPY_BYTES, Engine::RESULT_RUN * ELEMENT_BYTES);
    const i64 matrix = tile.first_matrix + engine.worker.matrix;

    has_work &= GROUP == 1 || matrix < problem.batch;
    if constexpr (C_AS_SPAN) {
        const auto span = result_span(problem, tile);
        __syncthreads();
        if (has_work)
            write_results<BYTES>(problem, engine, tile,
                                 reinterpret_cast<char *>(span.copy()) +
                                     engine.worker.matrix * int(problem.c.stride));
        __syncthreads();
        return span.store();
    }
    if (!has_work)
        return;
    char *corner = const_cast<char *>(matrix_at(problem.c, matrix)) + tile.column * problem.c.ld +
                   i64(tile.row) * ELEMENT_BYTES;
    __builtin_assume(__isGlobal(corner));
    if (is_aligned<BYTES>(corner))
        write_results<BYTES>(problem, engine, tile, corner);
    else
        write_results<sizeof(Real)>(problem, engine, tile, corner);
}
