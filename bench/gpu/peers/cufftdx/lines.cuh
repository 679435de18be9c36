// cuFFTDx's ways to run a job of jobs/line_jobs.cuh, with each line in the registers of its
// threads.
#pragma once

#include "../../jobs/line_jobs.cuh"

#include <cufftdx.hpp>

#include <algorithm>

namespace dx = cufftdx;

template <class Real, int N, dx::fft_type TYPE>
using Line = decltype(dx::Size<N>() + dx::Precision<Real>() + dx::Type<TYPE>() + dx::SM<DX_ARCH>() +
                      dx::Block());

template <class Real, int N, dx::fft_direction DIRECTION = dx::fft_direction::forward>
using ComplexLine = decltype(Line<Real, N, dx::fft_type::c2c>() + dx::Direction<DIRECTION>());

template <class Fft, int ELEMENTS, int LINES>
using Shaped = decltype(Fft() + dx::ElementsPerThread<ELEMENTS>() + dx::FFTsPerBlock<LINES>());

// Calls `visit(i, n)` for each of the thread's registers i that holds a point n of the line.
template <class Fft, int HELD, int LENGTH, class Visit> __device__ void for_each_held(Visit visit)
{
#pragma unroll
    for (int i = 0; i < HELD; i++)
        if (const int n = threadIdx.x + i * Fft::stride;
            (i + 1) * Fft::stride <= LENGTH || n < LENGTH)
            visit(i, n);
}

template <class Fft, class Job>
__global__ void __launch_bounds__(Fft::max_threads_per_block) transform_lines(Job job)
{
    extern __shared__ __align__(16) char shared[];
    const size_t line = line_in_grid(job, Fft::ffts_per_block, threadIdx.y);
    using Point = typename Fft::value_type;
    Point points[Fft::storage_size];

    for_each_held<Fft, Fft::input_ept, Fft::input_length>([&](int i, int n) {
        const auto x = job.load(line, n);
        points[i] = Point(x.x, x.y);
    });
    Fft().execute(points, shared);
    if constexpr (Filters<Job>) {
        using Inverse = Shaped<ComplexLine<float, Fft::input_length, dx::fft_direction::inverse>,
                               Fft::elements_per_thread, Fft::ffts_per_block>;
        static_assert(Inverse::shared_memory_size <= Fft::shared_memory_size);

        for_each_held<Fft, Fft::output_ept, Fft::output_length>([&](int i, int k) {
            const float2 x = job.filter(k, {points[i].x, points[i].y});
            points[i] = Point(x.x, x.y);
        });
        Inverse().execute(points, shared);
    }
    for_each_held<Fft, Fft::output_ept, Fft::output_length>(
        [&](int i, int n) { job.store(line, n, {points[i].x, points[i].y}); });
}

// `make_job(arrays, kept)` may put in `kept` memory that the job needs.
template <class Fft, class MakeJob> Side cufftdx_side(MakeJob make_job)
{
    const auto prepare = [make_job](const Arrays &arrays) -> Work {
        DeviceMemory kept;
        const auto job = make_job(arrays, kept);
        const Work launch =
            launcher(transform_lines<Fft, std::decay_t<decltype(job)>>, Fft::block_dim,
                     Fft::ffts_per_block, Fft::shared_memory_size, job);
        return [launch, kept] { launch(); };
    };
    return {"cuFFTDx",
            std::to_string(dx::size_of<Fft>::value) + " points, " +
                std::to_string(Fft::elements_per_thread) + " a thread, " +
                std::to_string(Fft::ffts_per_block) + " lines a block",
            prepare};
}

// The shape that cuFFTDx suggests, and for a power of two, 8, 16 and 32 complex points a thread.
template <class Fft, class MakeJob> std::vector<Side> cufftdx_variants(MakeJob make_job)
{
    constexpr int length = dx::size_of<Fft>::value;
    constexpr int folds = length / std::min(Fft::input_length, Fft::output_length);
    using Suggested = Shaped<Fft, Fft::elements_per_thread, Fft::suggested_ffts_per_block>;
    std::vector<Side> sides = {cufftdx_side<Suggested>(make_job)};

    const auto add = [&]<int POINTS>(std::integral_constant<int, POINTS>) {
        constexpr int elements = POINTS * folds, threads = length / elements;
        constexpr int lines = std::max(1, 128 / threads);
        constexpr bool is_new =
            elements != Fft::elements_per_thread || lines != Suggested::ffts_per_block;
        constexpr bool fits = threads <= 1024 && POINTS * sizeof(typename Fft::value_type) <= 256;

        if constexpr (is_new && fits && threads >= 8)
            sides.push_back(cufftdx_side<Shaped<Fft, elements, lines>>(make_job));
    };
    if constexpr ((length & (length - 1)) == 0) {
        add(std::integral_constant<int, 8>());
        add(std::integral_constant<int, 16>());
        add(std::integral_constant<int, 32>());
    } else if constexpr (Suggested::ffts_per_block > 1) {
        sides.push_back(cufftdx_side<Shaped<Fft, Fft::elements_per_thread, 1>>(make_job));
    }
    return sides;
}
