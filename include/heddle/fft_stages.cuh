// The stages of a block's Fourier transform, for any HeddleFftShape. This is a part of
// <heddle/fft.cuh>, which describes the calls.
#pragma once

#include "heddle/butterfly.cuh"
#include "heddle/fft_shape.cuh"
#include "heddle/shared_butterfly.cuh"
#include "heddle/twiddles.cuh"

namespace heddle
{

// What neighbouring threads ask for or deliver: choose the one that is contiguous in your memory.
enum class Walk { along_line, across_lines };

namespace detail
{

// Exchanging the parts before and after a forward transform makes it an inverse one.
template <typename Real> __device__ __forceinline__ Complex<Real> exchanged(Complex<Real> x)
{
    return {x.im, x.re};
}

struct NoPause {
    __device__ void operator()() const
    {
    }
};

template <typename Pause> constexpr bool pauses = true;
template <> inline constexpr bool pauses<NoPause> = false;

template <typename Real, int Radix> struct Butterfly {
    Complex<Real> x[Radix];
};

// The transform decimates in frequency, in place: a butterfly writes the cells that it read, so one
// barrier a stage is enough, and a thread holds only one butterfly at a time.
//
// `Layout` has the shape(), and `held_bytes`: a thread starts all its loads at once if they fit.
//
// All threads call `after_loads` before `work` is first written, and `before_stores` after it is
// last read. If these are barriers, the loads and the stores may use `work` in any way; the price
// is that a thread holds all its points of that stage at once.
template <typename Real, typename Layout, int Lines, int Threads, Walk Loads, Walk Stores>
class FftStages
{
    static constexpr bool abreast = Loads == Walk::across_lines || Stores == Walk::across_lines;
    static constexpr Walk between = abreast ? Walk::across_lines : Walk::along_line;
    static constexpr int N = Layout::shape().points;
    static constexpr int last = Layout::shape().stages - 1;
    static constexpr int line_pitch = Layout::shape().line_pitch;
    static constexpr int shared_prime = Layout::shape().shared_prime;

  public:
    using Point = Complex<Real>;
    static constexpr int threads = Threads;
    static constexpr int shared_points = Lines * line_pitch;
    static constexpr int shared_bytes = shared_points * sizeof(Point);

    // X[k] = sum of x[n] exp(-2 pi i n k / N). A shape with rows left out gives only k <= N / 2.
    template <typename Load, typename Store, typename AfterLoads = NoPause,
              typename BeforeStores = NoPause>
    static __device__ __forceinline__ void forward(Point *work, Load load, Store store,
                                                   AfterLoads after_loads = {},
                                                   BeforeStores before_stores = {})
    {
        const auto finish = [&](auto &x, Point *, int line, int index) {
            thread_fft(x);
            each_point<last>([&](int m, int high) { deliver(store, line, index, high, x[m]); });
        };

        if constexpr (shared_prime > 1) {
            descend<0>(work, load, after_loads);
            shared_stage(work, store, before_stores);
        } else if constexpr (last > 0) {
            descend<0>(work, load, after_loads);
            stage<last, Stores>(work, reader<last>(), before_stores, finish);
        } else if constexpr (pauses<BeforeStores>) {
            stage<0, Loads>(work, loader(load), before_stores, finish);
        } else {
            stage<0, Loads>(work, loader(load), [] { __syncthreads(); }, finish);
        }
    }

    // x[n] = sum of X[k] exp(+2 pi i n k / N).
    template <typename Load, typename Store>
    static __device__ __forceinline__ void inverse(Point *work, Load load, Store store)
    {
        forward(
            work, [&](int line, int k) { return exchanged<Real>(load(line, k)); },
            [&](int line, int n, Point x) { store(line, n, exchanged(x)); });
    }

    // A forward transform, X[k] = filter(line, k, X[k]), and an inverse transform. The spectrum
    // never leaves the registers.
    template <typename Load, typename Filter, typename Store, typename AfterLoads = NoPause,
              typename BeforeStores = NoPause>
    static __device__ __forceinline__ void convolve(Point *work, Load load, Filter filter,
                                                    Store store, AfterLoads after_loads = {},
                                                    BeforeStores before_stores = {})
    {
        static_assert(shared_prime == 1, "convolve() takes no prime factor above 31");
        static_assert(last > 0 && Stage<0>::kept == Stage<0>::radix);
        descend<0>(work, load, after_loads);
        stage<last, between>(work, reader<last>(), NoPause{},
                             [&](auto &x, Point *cells, int line, int index) {
                                 thread_fft(x);
                                 each_point<last>([&](int m, int k) {
                                     x[m] = exchanged<Real>(filter(line, index + k, x[m]));
                                 });
                                 thread_fft(x);
                                 write<last>(x, cells);
                             });
        ascend<last - 1>(work, store, before_stores);
    }

    // Points can also stay in `work`. A load may read its own signal_cell(). The store of forward()
    // or inverse() may write its own spectrum_cell(), and that of convolve() its own signal_cell().
    static __device__ __forceinline__ int signal_cell(int line, int n)
    {
        constexpr unsigned row = Stage<0>::butterflies;
        return line * line_pitch + n / row * Stage<0>::pitch + n % row;
    }
    static __device__ __forceinline__ int spectrum_cell(int line, int k)
    {
        static_assert(shared_prime == 1, "other threads may still need the cell");
        return line * line_pitch + place<0, last + 1>(k);
    }

    // Shares out body(line, i) for i < Count among the block's threads.
    template <int Count, Walk Order, typename Body>
    static __device__ __forceinline__ void share(Body body)
    {
        each_round<Count, Order, false>([&](int, int line, int i) { body(line, i); });
    }

    // The same for give(line, i, take(line, i)). All threads call `pause` between their last take
    // and their first give. Threads with nothing left to take may repeat a take, to spare a branch.
    template <int Count, Walk Order, bool Repeats = true, typename Take, typename Pause,
              typename Give>
    static __device__ __forceinline__ void share(Take take, Pause pause, Give give)
    {
        if constexpr (pauses<Pause>) {
            decltype(take(0, 0)) held[(Count * Lines + Threads - 1) / Threads] = {};
            each_round<Count, Order, Repeats>(
                [&](int round, int line, int i) { held[round] = take(line, i); });
            pause();
            each_round<Count, Order, false>(
                [&](int round, int line, int i) { give(line, i, held[round]); });
        } else {
            share<Count, Order>([&](int line, int i) { give(line, i, take(line, i)); });
        }
    }

  private:
    template <int Count, Walk Order, bool Repeats, typename Body>
    static __device__ __forceinline__ void each_round(Body body)
    {
        constexpr unsigned total = Count * Lines;
        constexpr int rounds = (total + Threads - 1) / Threads;
        const unsigned thread = threadIdx.x;
        __builtin_assume(thread < Threads);
#pragma unroll
        for (int round = 0; round < rounds; round++) {
            unsigned item = thread + round * Threads;
            if (total % Threads != 0 && round == rounds - 1 && item >= total) {
                if (!Repeats)
                    break;
                item = total - 1;
            }
            if constexpr (Order == Walk::across_lines)
                body(round, int(item % Lines), int(item / Lines));
            else
                body(round, int(item / Count), int(item % Count));
        }
    }

    static __host__ __device__ constexpr int span_of(int stage)
    {
        int span = N;
        for (int earlier = 0; earlier < stage; earlier++)
            span /= Layout::shape().radix[earlier];
        return span;
    }

    template <int S> struct Stage {
        static constexpr int radix = Layout::shape().radix[S];
        static constexpr int kept = S == 0 ? Layout::shape().rows : radix; // of its outputs
        static constexpr int span = span_of(S); // The length of the transforms still to be done,
        static constexpr unsigned pieces =      // and how many there are in a line.
            S == 0 ? 1 : span_of(1) / span * Layout::shape().rows;
        static constexpr int butterflies = pieces * (span / radix);
        static constexpr int pitch = S == 0 ? Layout::shape().row_pitch : span / radix;
    };

    // Where the piece with these low digits of the frequency starts.
    template <int S, int End> static __device__ __forceinline__ int place(unsigned digits)
    {
        if constexpr (S == End)
            return 0;
        else if constexpr (S + 1 == End)
            return digits * Stage<S>::pitch;
        else
            return digits % Stage<S>::kept * Stage<S>::pitch +
                   place<S + 1, End>(digits / Stage<S>::kept);
    }

    template <int S> static __device__ __forceinline__ int first_cell(int line, unsigned index)
    {
        constexpr unsigned pieces = Stage<S>::pieces;
        return line * line_pitch + place<0, S>(index % pieces) + index / pieces;
    }

    // Calls fetch(x, cells, line, index) and then finish() likewise, for each butterfly.
    template <int S, Walk Order, typename Fetch, typename Pause, typename Finish>
    static __device__ __forceinline__ void stage(Point *work, Fetch fetch, Pause pause,
                                                 Finish finish)
    {
        using Points = Butterfly<Real, Stage<S>::radix>;
        share<Stage<S>::butterflies, Order>(
            [&](int line, int index) {
                Points points;
                fetch(points.x, work + first_cell<S>(line, index), line, index);
                return points;
            },
            pause,
            [&](int line, int index, Points points) {
                finish(points.x, work + first_cell<S>(line, index), line, index);
            });
        __syncthreads();
    }

    // In the first and last stages, a butterfly's point m is that far along the line from point 0.
    template <int S, typename Body> static __device__ __forceinline__ void each_point(Body body)
    {
#pragma unroll
        for (int m = 0; m < Stage<S>::radix; m++)
            body(m, m * (N / Stage<S>::radix));
    }

    template <typename Load> static __device__ __forceinline__ auto loader(Load &load)
    {
        return [&](auto &x, const Point *, int line, int index) {
            each_point<0>([&](int m, int n) { x[m] = load(line, index + n); });
        };
    }

    template <int S> static __device__ __forceinline__ auto reader()
    {
        return [](auto &x, const Point *cells, int, int) {
            each_point<S>([&](int m, int) { x[m] = cells[m * Stage<S>::pitch]; });
        };
    }

    template <int S> static __device__ __forceinline__ void write(const Point *x, Point *cells)
    {
#pragma unroll
        for (int m = 0; m < Stage<S>::kept; m++)
            cells[m * Stage<S>::pitch] = x[m];
    }

    // Stores the output of a last butterfly that lies `high` beyond its first. A frequency past the
    // middle stands in for its mirror image, whose row was left out.
    template <typename Store>
    static __device__ __forceinline__ void deliver(Store &store, int line, unsigned index, int high,
                                                   Point x)
    {
        constexpr unsigned rows = Stage<0>::kept, radix = Stage<0>::radix;

        if constexpr (rows == radix) {
            store(line, index + high, x);
        } else {
            const int row = last == 0 ? 0 : index % rows,
                      low = last == 0 ? 0 : row + index / rows * radix;
            __builtin_assume(low >= 0 && low < N / Stage<last>::radix);
            const int k = low + high;
            if (2 * k < N || row > 0)
                store(line, 2 * k < N ? k : N - k, Point{x.re, 2 * k < N ? x.im : -x.im});
        }
    }

    template <typename Store, typename Pause>
    static __device__ __forceinline__ void shared_stage(Point *work, Store &store,
                                                        Pause before_stores)
    {
        using Part = SharedButterfly<Real, shared_prime>;
        constexpr unsigned count = Stage<last>::butterflies;

        share<count * Part::parts, Stores, false>(
            [&](int line, unsigned i) {
                return Part(work + first_cell<last>(line, i % count), i / count);
            },
            before_stores,
            [&](int line, unsigned i, const Part &part) {
                part.each_output(i / count, [&](int k, Point x) {
                    deliver(store, line, i % count, k * (N / shared_prime), x);
                });
            });
        __syncthreads();
    }

    // Every stage but the last.
    template <int S, typename Load, typename Pause>
    static __device__ __forceinline__ void descend(Point *work, Load &load, Pause after_loads)
    {
        const auto finish = [&](auto &x, Point *cells, int, int index) {
            thread_fft(x);
            twiddle<Stage<S>::span>(x, index / Stage<S>::pieces);
            write<S>(x, cells);
        };
        constexpr int rounds = (Lines * Stage<S>::butterflies + Threads - 1) / Threads;

        if constexpr (S > 0)
            stage<S, between>(work, reader<S>(), NoPause{}, finish);
        else if constexpr (pauses<Pause> ||
                           rounds * Stage<S>::radix * sizeof(Point) > Layout::held_bytes)
            stage<S, Loads>(work, loader(load), after_loads, finish);
        else // All of a thread's loads start before it waits for any.
            stage<S, Loads>(work, loader(load), [] {}, finish);
        if constexpr (S + 1 < last)
            descend<S + 1>(work, load, NoPause{});
    }

    // The transpose of descend(), which takes a spectrum from its scrambled cells to natural order.
    template <int S, typename Store, typename Pause>
    static __device__ __forceinline__ void ascend(Point *work, Store &store, Pause before_stores)
    {
        const auto finish = [&](auto &x, Point *cells, int line, int index) {
            twiddle<Stage<S>::span, true>(x, index / Stage<S>::pieces);
            thread_fft(x);
            if constexpr (S == 0)
                each_point<S>([&](int m, int n) { store(line, index + n, exchanged(x[m])); });
            else
                write<S>(x, cells);
        };

        if constexpr (S == 0) {
            stage<S, Stores>(work, reader<S>(), before_stores, finish);
        } else {
            stage<S, between>(work, reader<S>(), NoPause{}, finish);
            ascend<S - 1>(work, store, before_stores);
        }
    }
};

} // namespace detail

} // namespace heddle
