// The FFT inside a kernel: <heddle/fft.cuh> beside cuFFTDx, with the same code around both.
#include "peers/cufftdx/lines.cuh"

#include <heddle/fft.cuh>

template <class Fft, int LINES, class Job>
__global__ void __launch_bounds__(Fft::threads) run_block_fft(Job job)
{
    using Point = typename Fft::Point;
    extern __shared__ __align__(16) char shared[];
    const auto point = [](float2 x) { return Point{x.x, x.y}; };
    const auto load = [&](int line, int n) {
        return point(job.load(line_in_grid(job, LINES, line), n));
    };
    const auto store = [&](int line, int n, Point x) {
        job.store(line_in_grid(job, LINES, line), n, {x.re, x.im});
    };

    if constexpr (Filters<Job>) {
        const auto filter = [&](int, int k, Point x) { return point(job.filter(k, {x.re, x.im})); };
        Fft::convolve((Point *)shared, load, filter, store);
    } else {
        Fft::forward((Point *)shared, load, store);
    }
}

template <class Fft, int LINES, class MakeJob> Side heddle_side(const char *name, MakeJob make_job)
{
    return {HEDDLE, name, [make_job](const Arrays &arrays) {
                DeviceMemory unused;
                auto job = make_job(arrays, unused);
                return launcher(run_block_fft<Fft, LINES, decltype(job)>, Fft::threads, LINES,
                                Fft::shared_bytes, job);
            }};
}

template <template <int> class Job, int N> Row row_for(const char *name)
{
    using heddle::BlockFft, heddle::Walk;
    using Output = std::conditional_t<Filters<Job<N>>, float2, float>;
    constexpr int few = std::max(1, 2048 / N), many = std::max(1, 4096 / N);
    constexpr int wide_threads = (many * N / 32 + 31) / 32 * 32;
    using Wide = BlockFft<float, N, many, wide_threads, Walk::along_line, Walk::along_line, 32>;

    const size_t lines = shrunk((1 << 26) / N, 3);
    const auto make_job = [lines](Arrays arrays, DeviceMemory &) {
        return Job<N>{{(float2 *)arrays.in, (Output *)arrays.out, int(lines)}};
    };
    Row row = {
        .job = name,
        .size = with_commas(N) + ", " + with_commas(lines) + " of them",
        .real = Real::f32,
        .inputs = 2 * N * (lines + Filters<Job<N>>),
        .outputs = sizeof(Output) / sizeof(float) * N * lines,
        .tolerance = 1e-5,
        .sides = cufftdx_variants<ComplexLine<float, N>>(make_job),
    };

    row.add({heddle_side<BlockFft<float, N, few>, few>("defaults", make_job),
             heddle_side<Wide, many>("Widest 32", make_job)});
    return row;
}

template <int... N> std::vector<Row> rows_for()
{
    return {row_for<PowerSpectrum, N>("Power spectrum, c32")...,
            row_for<CircularConvolution, N>("Circular convolution, c32")...};
}

int main()
{
    return race(rows_for<256, 1000, 1024, 4096, 16384>());
}
