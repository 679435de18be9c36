// The two ends of a trip: a pass's lines in global memory, reached directly or through a copy in
// shared memory.
//
// AHEAD    if not 0, each block asks the L2 cache for the input of the block this far ahead
// SHARE    if not 0, the blocks read the input from end to end, this many bytes each
#pragma once

#include "kernels/core/prefetch.cuh"
#include "kernels/core/span.cuh"
#include "kernels/fft/pass.cuh"

// Whether every block's first element starts a sector.
template <const PassShape &S> constexpr bool starts_sector(i64 Dimension::*stride, int reals)
{
    constexpr PassShape shape = S;
    for (int d = 0; d < shape.dimension_count; d++)
        if (shape.dimensions[d].*stride * (d == 0 ? shape.lines : 1) * reals * sizeof(Real) % 32)
            return false;
    return ALIGNED;
}

template <const PassShape &S, i64 Dimension::*STRIDE, int REALS, u32 COUNT>
auto span_of(const void *array, const Tile<S> &tile, Point *work)
{
    constexpr u32 element_bytes = REALS * sizeof(Real);
    constexpr Dimension along = S.dimensions[0];
    const Origin first = tile[0];
    constexpr bool is_aligned = starts_sector<S>(STRIDE, REALS);
    constexpr u32 line_bytes = along.*STRIDE * element_bytes;
    constexpr bool is_padded =
        is_aligned && COUNT * element_bytes == S.lines * line_bytes && staged_padding(line_bytes);

    return Span<Real, is_aligned, COUNT * element_bytes, THREADS, is_padded ? line_bytes : 0>(
        static_cast<const char *>(array) +
            (STRIDE == &Dimension::in ? first.in : first.out) * element_bytes,
        (COUNT - tile.missing_steps() * u32(along.*STRIDE)) * element_bytes, work);
}

// One request for each cache line of a later block's input.
template <const PassShape &S> void prefetch_tile(const PassArguments &arguments)
{
    constexpr bool ACROSS = S.loads == Walk::across_lines;
    constexpr u32 PAIRED = S.opens && S.spacing > 1 && S.reals_in() == 1 && S.is_halved() ? 2 : 1;
    constexpr u32 ELEMENTS = !S.opens            ? S.factor
                             : S.kind == TO_REAL ? S.length / 2 + 1
                                                 : S.length / PAIRED;
    constexpr u32 COUNT = S.opens ? divide_up(ELEMENTS, S.spacing) : ELEMENTS;
    constexpr u32 RUN = 128 / (sizeof(Real) * S.reals_in() * PAIRED);
    constexpr u32 RUNS = divide_up(ACROSS ? S.lines : COUNT, RUN);

    if (blockIdx.x + AHEAD >= gridDim.x)
        return;
    const Tile<S> tile(arguments.lines, blockIdx.x + AHEAD);
#pragma unroll 1
    for (u32 item = threadIdx.x; item < RUNS * (ACROSS ? COUNT : S.lines); item += THREADS) {
        const Origin origin = tile[ACROSS ? item % RUNS * RUN : item / RUNS];
        const u32 i = ACROSS ? item / RUNS : item % RUNS * RUN;
        const u32 element =
            S.opens ? smaller(origin.phase + i * S.spacing, ELEMENTS - 1) * PAIRED : i;
        prefetch_line(static_cast<const Real *>(arguments.in) +
                      (origin.in + element * S.in_step) * S.reals_in());
    }
}

// Calls body(source, after_loads).
template <const PassShape &S, class Body>
__forceinline__ void with_input(const Pass<S> &pass, const PassArguments &arguments, Point *work,
                                Body body)
{
    constexpr int REALS = S.reals_in();

    if constexpr (AHEAD > 0 && SHARE == 0)
        prefetch_tile<S>(arguments);
    else if (AHEAD > 0 && threadIdx.x == 0)
        prefetch_share(arguments.in, arguments.in_bytes, SHARE, AHEAD);
    if constexpr (S.staged_in > 0) {
        const auto span =
            span_of<S, &Dimension::in, REALS, S.staged_in>(arguments.in, pass.tile, work);
        span.start_loading();
        commit_copies();
        pass.prepare();
        wait_for_copies<0>();
        __syncthreads();
        body(
            [&](int line) {
                return Reader<S.in_step>{
                    span.copy(u32(pass.tile[line].in - pass.tile[0].in) * REALS * sizeof(Real))};
            },
            Barrier{});
    } else {
        pass.prepare();
        body(
            [&](int line) {
                return Reader<S.in_step>{static_cast<const Real *>(arguments.in) +
                                         pass.tile[line].in * REALS};
            },
            NoPause{});
    }
}

// Calls body(sink, before_stores).
template <const PassShape &S, class Body>
__forceinline__ void with_output(const Pass<S> &pass, const PassArguments &arguments, Point *work,
                                 Body body)
{
    constexpr int REALS = S.reals_out();

    if constexpr (S.staged_out > 0) {
        const auto span =
            span_of<S, &Dimension::out, REALS, S.staged_out>(arguments.out, pass.tile, work);
        body(
            [&](int line) {
                return Writer<S.out_step>{
                    span.copy(u32(pass.tile[line].out - pass.tile[0].out) * REALS * sizeof(Real))};
            },
            Barrier{});
        if constexpr (S.needs_mirror())
            __syncthreads();
        span.store();
    } else {
        body(
            [&](int line) {
                return Writer<S.out_step>{static_cast<Real *>(arguments.out) +
                                          pass.tile[line].out * REALS};
            },
            NoPause{});
    }
}
