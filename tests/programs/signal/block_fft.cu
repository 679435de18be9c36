// The device header as a user's kernel calls it, and a plan of several trips captured in a graph.
// RUN: check -lheddle
#include "../expect.cuh"

#include <cmath>
#include <heddle/fft.cuh>
#include <heddle/heddle.h>

using heddle::Walk;
using Point = heddle::Complex<double>;

constexpr int ROWS = 30, COLUMNS = 3, DELAY = 7;
// Fewer threads than butterflies, and not a whole warp.
using Fft = heddle::BlockFft<double, ROWS, COLUMNS, 10, Walk::across_lines>;

__global__ void transform_columns(const Point *in, Point *inverted, Point *delayed)
{
    __shared__ Point work[Fft::shared_points];
    const auto load = [&](int line, int n) { return in[n * COLUMNS + line]; };

    Fft::inverse(work, load, [&](int line, int n, Point x) { inverted[n * COLUMNS + line] = x; });
    Fft::convolve(
        work, load,
        [](int, int k, Point x) {
            return x * Point{cospi(2.0 * k * DELAY / ROWS), -sinpi(2.0 * k * DELAY / ROWS)};
        },
        [&](int line, int n, Point x) { delayed[n * COLUMNS + line] = x * (1.0 / ROWS); });
}

// Several threads share each butterfly of the prime 37.
using PrimeFft = heddle::BlockFft<double, 2 * 37>;

__global__ void transform_in_place(Point *line)
{
    __shared__ Point work[PrimeFft::shared_points];

    PrimeFft::forward(
        work, [&](int, int n) { return line[n]; }, [&](int, int k, Point x) { line[k] = x; });
}

static bool near(Point a, Point b)
{
    return hypot(a.re - b.re, a.im - b.im) < 1e-12;
}

static Point turned(double turns)
{
    return {cos(2 * M_PI * turns), sin(2 * M_PI * turns)};
}

static void inside_a_kernel(Point *in)
{
    constexpr int count = ROWS * COLUMNS;
    Point *inverted = in + count, *delayed = inverted + count;

    for (int i = 0; i < count; i++)
        in[i] = {drand48(), drand48()};
    transform_columns<<<1, Fft::threads>>>(in, inverted, delayed);
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < count; i++) {
        Point sum = {};
        for (int k = 0; k < ROWS; k++)
            sum = sum + in[k * COLUMNS + i % COLUMNS] * turned(i / COLUMNS * k % ROWS / 1.0 / ROWS);
        EXPECT(near(inverted[i], sum));
        EXPECT(near(delayed[(i + DELAY * COLUMNS) % count], in[i]));
    }
}

static void with_a_large_prime(Point *line)
{
    constexpr int length = 2 * 37;

    for (int n = 0; n < length; n++)
        line[n] = {double(n == DELAY), 0};
    transform_in_place<<<1, PrimeFft::threads>>>(line);
    OK(cudaDeviceSynchronize());
    for (int k = 0; k < length; k++)
        EXPECT(near(line[k], turned(-1.0 * (k * DELAY % length) / length)));
}

// The graph owns the scratch memory between the trips, so it can be launched again.
static void in_a_graph(Point *data, int length)
{
    HeddleFftDescription description = {HEDDLE_FFT_FORWARD, HEDDLE_C64, 1, {size_t(length)}, 2};
    HeddleFftPlan *plan;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;

    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(heddle_fft_plan(&plan, &description));
    OK(heddle_fft(plan, data, data, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    for (int impulse : {1, 5}) {
        for (int i = 0; i < 2 * length; i++)
            data[i] = {double(i % length == impulse), 0};
        OK(cudaGraphLaunch(executable, stream));
        OK(cudaStreamSynchronize(stream));
        for (int k = 0; k < 2 * length; k++)
            EXPECT(near(data[k], turned(-1.0 * k * impulse / length)));
    }
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
    OK(cudaStreamDestroy(stream));
    heddle_fft_destroy(plan);
}

int main()
{
    constexpr int length = 16382; // Twice a prime too large for one trip.
    Point *data;

    OK(cudaMallocManaged(&data, 2 * length * sizeof(Point)));
    inside_a_kernel(data);
    with_a_large_prime(data);
    in_a_graph(data, length);
    OK(cudaFree(data));
}
