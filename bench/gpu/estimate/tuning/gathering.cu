// Sums, scans, sorts and histograms: barriers, shared memory and atomics.
#include "../cases.cuh"

#include <cooperative_groups.h>
#include <cub/block/block_radix_sort.cuh>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS (gridDim.x * blockDim.x)

enum Tree { MODULO, STRIDED, HALVING, SERIAL };

template <Tree TREE> __global__ void sum_tree(const float *in, float *out)
{
    extern __shared__ float part[];
    unsigned t = threadIdx.x;
    part[t] = in[THREAD];
    __syncthreads();
    if (TREE == SERIAL && t == 0)
        for (unsigned i = 1; i < blockDim.x; i++)
            part[0] += part[i];
    for (unsigned s = 1; TREE <= STRIDED && s < blockDim.x; s *= 2) {
        if (TREE == MODULO && t % (2 * s) == 0)
            part[t] += part[t + s];
        if (TREE == STRIDED && 2 * s * t < blockDim.x)
            part[2 * s * t] += part[2 * s * t + s];
        __syncthreads();
    }
    for (unsigned s = blockDim.x / 2; TREE == HALVING && s; s /= 2) {
        if (t < s)
            part[t] += part[t + s];
        __syncthreads();
    }
    if (t == 0)
        out[blockIdx.x] = part[0];
}

__device__ float warp_sum(float x)
{
    for (int step = 16; step; step /= 2)
        x += __shfl_down_sync(~0u, x, step);
    return x;
}

__global__ void sum_shuffled(int n, const float *in, float *out)
{
    __shared__ float part[32];
    float sum = 0;
    for (int i = THREAD; i < n; i += THREADS)
        sum += in[i];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        part[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32 &&
        (sum = warp_sum(threadIdx.x < blockDim.x / 32 ? part[threadIdx.x] : 0), threadIdx.x == 0))
        atomicAdd(out, sum);
}

template <class T> __global__ void sum_atomic(const T *in, T *out)
{
    atomicAdd(out, in[THREAD]);
}

__global__ void sum_warp_atomic(const float *in, float *out)
{
    float sum = warp_sum(in[THREAD]);
    if (threadIdx.x % 32 == 0)
        atomicAdd(out, sum);
}

template <class T> __global__ void sum_shared_atomic(const T *in, T *out)
{
    __shared__ T sum;
    if (threadIdx.x == 0)
        sum = 0;
    __syncthreads();
    atomicAdd(&sum, in[THREAD]);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(out, sum);
}

__global__ void largest(const int *in, int *out)
{
    atomicMax(out, in[THREAD]);
}

__global__ void compact(const float *in, float *out, int *count)
{
    if (in[THREAD] > 0.5f)
        out[atomicAdd(count, 1) % (1 << 20)] = 1;
}

__global__ void histogram_global(int n, const int *in, int mask, unsigned *bins)
{
    for (int i = THREAD; i < n; i += THREADS)
        atomicAdd(&bins[in[i] & mask], 1);
}

template <class T>
__global__ void histogram_shared(int n, const int *in, int mask, T weight, T *bins)
{
    __shared__ T own[4096];
    for (int i = threadIdx.x; i <= mask; i += blockDim.x)
        own[i] = 0;
    __syncthreads();
    for (int i = THREAD; i < n; i += THREADS)
        atomicAdd(&own[in[i] & mask], weight ? weight : 1);
    __syncthreads();
    for (int i = threadIdx.x; i <= mask; i += blockDim.x)
        atomicAdd(&bins[i], own[i]);
}

__global__ void scan_doubling(const float *in, float *out)
{
    extern __shared__ float part[];
    part[threadIdx.x] = in[THREAD];
    for (unsigned s = 1; s < blockDim.x; s *= 2) {
        __syncthreads();
        float before = threadIdx.x >= s ? part[threadIdx.x - s] : 0;
        __syncthreads();
        part[threadIdx.x] += before;
    }
    out[THREAD] = part[threadIdx.x];
}

template <int PAD> __global__ void scan_sweeping(const float *in, float *out)
{
    __shared__ float part[1024 + 32];
    auto at = [&](int i) -> float & { return part[i + PAD * (i >> 5)]; };
    int t = threadIdx.x, base = blockIdx.x * 1024, s = 1;
    at(t) = in[base + t], at(t + 512) = in[base + t + 512];
    for (int d = 512; d; d /= 2, s *= 2) {
        __syncthreads();
        if (t < d)
            at(s * (2 * t + 2) - 1) += at(s * (2 * t + 1) - 1);
    }
    if (t == 0)
        at(1023) = 0;
    for (int d = 1; s /= 2; d *= 2) {
        __syncthreads();
        if (t < d) {
            float left = at(s * (2 * t + 1) - 1);
            at(s * (2 * t + 1) - 1) = at(s * (2 * t + 2) - 1);
            at(s * (2 * t + 2) - 1) += left;
        }
    }
    __syncthreads();
    out[base + t] = at(t), out[base + t + 512] = at(t + 512);
}

__global__ void scan_shuffled(const float *in, float *out)
{
    __shared__ float part[32];
    auto scan = [](float x) {
        for (int s = 1; s < 32; s *= 2)
            if (float before = __shfl_up_sync(~0u, x, s); threadIdx.x % 32 >= s)
                x += before;
        return x;
    };
    float x = scan(in[THREAD]);
    if (threadIdx.x % 32 == 31)
        part[threadIdx.x / 32] = x;
    __syncthreads();
    if (threadIdx.x < 32)
        part[threadIdx.x] = scan(threadIdx.x < blockDim.x / 32 ? part[threadIdx.x] : 0);
    __syncthreads();
    out[THREAD] = x + (threadIdx.x >= 32 ? part[threadIdx.x / 32 - 1] : 0);
}

__global__ void sort_bitonic(const float *in, float *out)
{
    __shared__ float keys[512];
    unsigned t = threadIdx.x;
    keys[t] = in[THREAD];
    for (unsigned k = 2; k <= blockDim.x; k *= 2)
        for (unsigned j = k / 2; j; j /= 2) {
            __syncthreads();
            if ((t ^ j) > t && (keys[t] > keys[t ^ j]) == !(t & k)) {
                float kept = keys[t];
                keys[t] = keys[t ^ j];
                keys[t ^ j] = kept;
            }
        }
    __syncthreads();
    out[THREAD] = keys[t];
}

__global__ void sort_ranked(const float *in, float *out)
{
    __shared__ float keys[512];
    float own = keys[threadIdx.x] = in[THREAD];
    int rank = 0;
    __syncthreads();
    for (int i = 0; i < 512; i++)
        rank += keys[i] < own || (keys[i] == own && i < threadIdx.x);
    out[blockIdx.x * 512 + rank] = own;
}

__global__ void sort_radix(const float *in, float *out)
{
    using Sort = cub::BlockRadixSort<float, 128, 4>;
    __shared__ Sort::TempStorage storage;
    float keys[4];
    for (int i = 0; i < 4; i++)
        keys[i] = in[THREAD * 4 + i];
    Sort(storage).Sort(keys);
    for (int i = 0; i < 4; i++)
        out[THREAD * 4 + i] = keys[i];
}

__global__ void sort_local(const float *in, float *out)
{
    float keys[32];
    for (int i = 0; i < 32; i++) {
        float key = in[i * THREADS + THREAD];
        int j = i;
        for (; j > 0 && keys[j - 1] > key; j--)
            keys[j] = keys[j - 1];
        keys[j] = key;
    }
    for (int i = 0; i < 32; i++)
        out[i * THREADS + THREAD] = keys[i];
}

__global__ void walk_banks(int stride, int rounds, float *out)
{
    __shared__ float words[2048];
    for (int i = threadIdx.x; i < 2048; i += blockDim.x)
        words[i] = i;
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < rounds; i++)
        sum += words[(threadIdx.x * stride + i) % 2048];
    out[THREAD] = sum;
}

__global__ void relax(int steps, const float *in, float *out)
{
    __shared__ float cells[2][1026];
    int t = threadIdx.x + 1;
    cells[0][t] = in[THREAD];
    if (t <= 4)
        cells[t % 2][t / 3 * (blockDim.x + 1)] = 0;
    for (int i = 0; i < steps; i++) {
        __syncthreads();
        cells[~i & 1][t] = 0.5f * (cells[i & 1][t - 1] + cells[i & 1][t + 1]);
    }
    out[THREAD] = cells[steps & 1][t];
}

__global__ void relax_grid(int steps, float *cells)
{
    for (int i = 0; i < steps; i++) {
        cells[(~i & 1) * THREADS + THREAD] =
            1 + 0.5f * cells[(i & 1) * THREADS + (THREAD + 1) % THREADS];
        cooperative_groups::this_grid().sync();
    }
}

constexpr int N = 1 << 22;

static void run_sums(Array<float> &in, Array<int> &numbers, Array<float> &out, Array<int> &count)
{
    for (int block : {128, 1024}) {
        std::string size = std::to_string(block);
        CASE("sum/modulo" + size, "divergent", out,
             sum_tree<MODULO><<<N / block, block, 4 * block>>>(in, out));
        CASE("sum/strided" + size, "latency", out,
             sum_tree<STRIDED><<<N / block, block, 4 * block>>>(in, out));
        CASE("sum/halving" + size, "latency", out,
             sum_tree<HALVING><<<N / block, block, 4 * block>>>(in, out));
        CASE("sum/serial" + size, "latency", out,
             sum_tree<SERIAL><<<N / block, block, 4 * block>>>(in, out));
    }
    for (int blocks : {1, 32, 1024, N / 256})
        CASE(numbered("sum/shuffled", blocks), "latency", out,
             sum_shuffled<<<blocks, 256>>>(N, in, out));
    CASE("sum/warp_atomic", "atomic", out, sum_warp_atomic<<<N / 256, 256>>>(in, out));
    CASE("short_sum/atomic", "atomic", out, sum_atomic<<<N / 1024, 256>>>(in.at, out.at));
    CASE("short_sum/shared_atomic", "atomic", out,
         sum_shared_atomic<<<N / 1024, 256>>>(in.at, out.at));
    CASE("int_sum/atomic", "atomic", count, sum_atomic<<<N / 256, 256>>>(numbers.at, count.at));
    CASE("int_sum/shared_atomic", "atomic", count,
         sum_shared_atomic<<<N / 256, 256>>>(numbers.at, count.at));
    CASE("largest/atomic", "atomic", count, largest<<<N / 256, 256>>>(numbers, count));
    CASE("compact/atomic", "atomic", count, compact<<<N / 256, 256>>>(in, out, count));
}

void run_cases()
{
    Array<float> in(N, random_unit), out(N);
    Array<int> numbers(N, [](size_t) { return random_bits() >> 12; }), count(1);
    Array<unsigned> bins(1 << 20);

    run_sums(in, numbers, out, count);
    for (int size : {8, 256, 4096}) {
        std::string family = numbered("histogram", size);
        CASE(family + "/global", "atomic", bins,
             histogram_global<<<1024, 256>>>(N, numbers, size - 1, bins));
        CASE(family + "/shared", "atomic", bins,
             histogram_shared<<<528, 256>>>(N, numbers, size - 1, 1u, bins.at));
        CASE(family + "/shared_many", "atomic", bins,
             histogram_shared<<<N / 1024, 256>>>(N, numbers, size - 1, 1u, bins.at));
        CASE(family + "/floats", "atomic", out,
             histogram_shared<<<528, 256>>>(N, numbers, size - 1, 1.0f, out.at));
    }
    CASE("wide_histogram/global", "atomic", bins,
         histogram_global<<<1024, 256>>>(N, numbers, (1 << 20) - 1, bins));
    CASE("scan/doubling", "latency", out, scan_doubling<<<N / 1024, 1024, 4096>>>(in, out));
    CASE("scan/sweeping", "latency", out, scan_sweeping<0><<<N / 1024, 512>>>(in, out));
    CASE("scan/padded", "latency", out, scan_sweeping<1><<<N / 1024, 512>>>(in, out));
    CASE("scan/shuffled", "latency", out, scan_shuffled<<<N / 1024, 1024>>>(in, out));
    CASE("sort/bitonic", "divergent", out, sort_bitonic<<<2048, 512>>>(in, out));
    CASE("sort/ranked", "compute", out, sort_ranked<<<2048, 512>>>(in, out));
    CASE("sort/radix", "compute", out, sort_radix<<<2048, 128>>>(in, out));
    CASE("short_sort/local", "divergent", out, sort_local<<<512, 128>>>(in, out));
    for (int stride : {1, 2, 8, 32})
        CASE(numbered("banks/", stride), "memory", out,
             walk_banks<<<1056, 256>>>(stride, 512, out));
    for (int threads : {64, 1024})
        for (int blocks : {1, 528})
            CASE(numbered("relax", threads) + numbered("/blocks", blocks), "latency", out,
                 relax<<<blocks, threads>>>(1000, in, out));
    int steps = 100;
    void *arguments[] = {&steps, &out.at};
    CASE("relax_grid/132", "latency", out,
         OK(cudaLaunchCooperativeKernel((void *)relax_grid, 132, 256, arguments)));
}
