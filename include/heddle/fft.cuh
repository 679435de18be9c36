// A Fourier transform that a whole block computes inside your kernel. Needs C++17 and no library.
//
//     using Fft = heddle::BlockFft<float, 1024>;
//
//     __global__ void power(const Fft::Point *signals, float *spectra) // <<<count, Fft::threads>>>
//     {
//         __shared__ Fft::Point work[Fft::shared_points];
//         const size_t first = blockIdx.x * size_t{1024};
//         Fft::forward(
//             work, [&](int line, int n) { return signals[first + n]; },
//             [&](int line, int k, Fft::Point x) { spectra[first + k] = (x * conj(x)).re; });
//     }
#pragma once

#include "heddle/fft_stages.cuh"

namespace heddle
{

namespace detail
{

__host__ __device__ constexpr int usual_threads(int points, int lines)
{
    const int threads = lines * heddle_fft_line_threads(heddle_fft_stages(points, 16), 8);
    return threads > 512 ? 512 : (threads + 31) / 32 * 32;
}

template <typename Real, int N, int Abreast, int Widest> struct UsualLayout {
    static_assert(N > 0 && heddle_fft_stages(N, Widest).stages > 0,
                  "the length may have only one prime factor above 31, and none above 127");
    static constexpr unsigned held_bytes = 0; // Otherwise a load could be repeated.

    static __host__ __device__ constexpr HeddleFftShape shape()
    {
        return heddle_fft_padded(heddle_fft_stages(N, Widest), Abreast, 2 * sizeof(Real));
    }
};

} // namespace detail

// Transforms `Lines` lines of `N` points each. N's prime factors may be up to 31, and, except in
// convolve(), one of them up to 127. The block must be `Threads` x 1 x 1, and all its threads must
// make each call together. `Widest` bounds the points that a thread holds at a time: more saves
// trips through shared memory and takes registers.
//
//     forward(work, load, store)            X[k] = sum of x[n] exp(-2 pi i n k / N)
//     inverse(work, load, store)            with the other sign
//     convolve(work, load, filter, store)   forward, X[k] = filter(line, k, X[k]), and inverse
//
// `load(line, n)` returns a point and `store(line, k, point)` takes one. Each is called once for
// each point, and every load comes before any store, so a transform may be in place. Nothing is
// scaled. Each call ends with a barrier, after which `work` is free again.
template <typename Real, int N, int Lines = 1, int Threads = detail::usual_threads(N, Lines),
          Walk Loads = Walk::along_line, Walk Stores = Loads, int Widest = 16>
class BlockFft
    : public detail::FftStages<
          Real,
          detail::UsualLayout<Real, N, Loads == Walk::along_line && Stores == Loads ? 1 : Lines,
                              Widest>,
          Lines, Threads, Loads, Stores>
{
};

} // namespace heddle
