// Retried atomics, spills, textures, Hopper's copies and products, and memory on the host.
#include "../cases.cuh"

#include <cuda/ptx>
#include <cuda_fp16.h>
#include <curand_kernel.h>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS (gridDim.x * blockDim.x)

namespace ptx = cuda::ptx;

__global__ void add_by_swapping(int step, int places, float *out)
{
    int *place = (int *)out + THREAD / step % places * 33;
    if (THREAD % step)
        return;
    for (int old = *place, assumed = ~old; old != assumed;)
        assumed = old, old = atomicCAS(place, assumed, __float_as_int(__int_as_float(assumed) + 1));
}

__global__ void add_under_lock(int *lock, volatile float *out)
{
    if (threadIdx.x)
        return;
    while (atomicCAS(lock, 0, 1))
        ;
    __threadfence();
    *out = *out + 1;
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void insert_keys(const int *keys, int mask, int *table)
{
    for (int key = keys[THREAD] | 1, at = key;; at++)
        if (int old = atomicCAS(&table[at & mask], 0, key); !old || old == key)
            return;
}

__global__ void take_tasks(int tasks, int *next, const float *in, float *out)
{
    for (int task; (task = __shfl_sync(~0u, threadIdx.x % 32 ? 0 : atomicAdd(next, 1), 0)) < tasks;)
        out[task * 32 + threadIdx.x % 32] = in[task * 32 + threadIdx.x % 32];
}

template <int BLOCKS>
__global__ void __launch_bounds__(256, BLOCKS) mix(int rounds, const float *in, float *out)
{
    float x[48], sum = 0;
    for (int i = 0; i < 48; i++)
        x[i] = in[i * 256 + threadIdx.x];
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < 48; i++)
            x[i] = x[i] * 0.5f + x[(i + 7) % 48] * 0.5f;
    for (int i = 0; i < 48; i++)
        sum += x[i];
    out[THREAD] = sum;
}

template <int SIZE> __global__ void count_locally(int rounds, const int *in, int *out)
{
    int counts[SIZE] = {}, most = 0;
    for (int i = 0; i < rounds; i++)
        counts[in[i * THREADS + THREAD] % SIZE]++;
    for (int i = 0; i < SIZE; i++)
        most = max(most, counts[i]);
    out[THREAD] = most;
}

__global__ void rotate(cudaTextureObject_t image, int n, float c, float s, float *out)
{
    int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[y * n + x] = tex2D<float>(image, c * x + s * y, c * y - s * x + s * n);
}

__global__ void blur_texture(cudaTextureObject_t image, int n, float *out)
{
    int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int j = -2; j <= 2; j++)
        for (int i = -2; i <= 2; i++)
            sum += tex2D<float>(image, x + i + 0.5f, y + j + 0.5f);
    out[y * n + x] = sum;
}

template <class State> __global__ void walk_randomly(int steps, float *out)
{
    State state;
    float x = 1;
    curand_init(THREAD, 0, 0, &state);
    for (int i = 0; i < steps; i++)
        x *= expf(0.01f * curand_normal(&state));
    out[THREAD] = x;
}

__global__ void transform(const float2 *in, float *out)
{
    __shared__ float2 x[1024];
    int t = threadIdx.x;
    for (int i = t; i < 1024; i += 512)
        x[__brev(i) >> 22] = in[blockIdx.x * 1024 + i];
    for (int half = 1; half < 1024; half *= 2) {
        __syncthreads();
        int k = t % half, i = t / half * 2 * half + k;
        float s, c;
        sincospif(-float(k) / half, &s, &c);
        float2 a = x[i], b = x[i + half], w = {c * b.x - s * b.y, c * b.y + s * b.x};
        x[i] = {a.x + w.x, a.y + w.y}, x[i + half] = {a.x - w.x, a.y - w.y};
    }
    __syncthreads();
    out[THREAD] = x[t].x + x[t + 512].y;
}

__global__ void normalise(int n, const half2 *in, half2 *out)
{
    __shared__ float part[32];
    float sum = 0;
    in += blockIdx.x * n, out += blockIdx.x * n;
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        float2 v = __half22float2(in[i]);
        sum += v.x * v.x + v.y * v.y;
    }
    for (int step = 16; step; step /= 2)
        sum += __shfl_xor_sync(~0u, sum, step);
    part[threadIdx.x / 32] = sum;
    __syncthreads();
    sum = 0;
    for (int i = 0; i < blockDim.x / 32; i++)
        sum += part[i];
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        out[i] = in[i] * __float2half2_rn(rsqrtf(sum / n));
}

__global__ void convolve(int channels, int n, const float *in, const float *weights, float *out)
{
    int x = THREAD % n, y = THREAD / n % n, filter = THREAD / n / n;
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
                sum += in[(c * (n + 2) + y + j) * (n + 2) + x + i] *
                       weights[(filter * channels + c) * 9 + j * 3 + i];
    out[THREAD] = sum;
}

__global__ void fetch_rows(const int *rows, int mask, const float *table, float *out)
{
    for (int i = threadIdx.x; i < 256; i += blockDim.x)
        out[blockIdx.x * 256 + i] = table[(rows[blockIdx.x] & mask) * 256 + i];
}

__global__ void add(const float *x, const float *y, float *z)
{
    z[THREAD] = x[THREAD] + y[THREAD];
}

__global__ void fill(float *z)
{
    z[THREAD] = THREAD;
}

constexpr int TILE_BYTES = 16384;

// Tiles come by bulk copies, so many ahead.
template <int STAGES> struct Ring {
    char *tiles;
    uint64_t *full;

    __device__ Ring(char *tiles, uint64_t *full) : tiles(tiles), full(full)
    {
        for (int i = 0; i < STAGES && threadIdx.x == 0; i++)
            ptx::mbarrier_init(&full[i], 1);
        ptx::fence_proxy_async();
        __syncthreads();
    }
    __device__ void fetch(int step, const char *from)
    {
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared,
                                       &full[step % STAGES], TILE_BYTES);
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global,
                           tiles + step % STAGES * TILE_BYTES, from, TILE_BYTES,
                           &full[step % STAGES]);
    }
    template <class From, class Use> __device__ void run(int steps, From from, Use use)
    {
        for (int step = 0; step < STAGES && threadIdx.x == 0; step++)
            fetch(step, from(step));
        for (int step = 0; step < steps; step++) {
            while (!ptx::mbarrier_try_wait_parity(&full[step % STAGES], step / STAGES % 2))
                ;
            use(tiles + step % STAGES * TILE_BYTES);
            __syncthreads();
            if (threadIdx.x == 0 && step + STAGES < steps)
                fetch(step + STAGES, from(step + STAGES));
        }
    }
};

template <int STAGES> __global__ void sum_bulk(int steps, const char *in, float *out)
{
    extern __shared__ __align__(128) char tiles[];
    __shared__ uint64_t full[STAGES];
    float sum = 0;
    Ring<STAGES>(tiles, full)
        .run(
            steps, [&](int step) { return in + (blockIdx.x * steps + step) * TILE_BYTES; },
            [&](const char *tile) {
                for (int i = 0; i < TILE_BYTES / 4; i += 256)
                    sum += ((const float *)tile)[i + threadIdx.x];
            });
    out[THREAD] = sum;
}

#define EIGHT(x, i)                                                                                \
    "+f"(x[i]), "+f"(x[i + 1]), "+f"(x[i + 2]), "+f"(x[i + 3]), "+f"(x[i + 4]), "+f"(x[i + 5]),    \
        "+f"(x[i + 6]), "+f"(x[i + 7])

// A tile has 64 by 64 halves of each factor, in core matrices. It is used so many times.
template <int STAGES, int TIMES>
__global__ void multiply_bulk(int steps, const char *in, float *out)
{
    extern __shared__ __align__(128) char tiles[];
    __shared__ uint64_t full[STAGES];
    float sums[32] = {}, sum = 0;
    Ring<STAGES>(tiles, full)
        .run(
            steps, [&](int step) { return in + (blockIdx.x % 8 * steps + step) * TILE_BYTES; },
            [&](const char *tile) {
                uint64_t first = __cvta_generic_to_shared(tile) >> 4 | 8ULL << 16 | 16ULL << 32;
                asm volatile("wgmma.fence.sync.aligned;");
#pragma unroll
                for (int i = 0; i < 4 * TIMES; i++)
                    asm volatile(
                        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
                        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,"
                        "%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, %32, %33, 1, 1, 1, 0, 0;"
                        : EIGHT(sums, 0), EIGHT(sums, 8), EIGHT(sums, 16), EIGHT(sums, 24)
                        : "l"(first + i % 4 * 128), "l"(first + 512 + i % 4 * 128));
                asm volatile("wgmma.commit_group.sync.aligned;");
                asm volatile("wgmma.wait_group.sync.aligned 0;"
                             : EIGHT(sums, 0), EIGHT(sums, 8), EIGHT(sums, 16),
                               EIGHT(sums, 24)::"memory");
            });
    for (float part : sums)
        sum += part;
    out[THREAD] = sum;
}

constexpr int N = 1 << 24;

static void run_atomics(Array<float> &in, Array<int> &numbers, Array<float> &out)
{
    Array<int> table(1 << 22), next(1);

    CASE("swapping/one_a_block", "atomic", out, add_by_swapping<<<256, 256>>>(256, 1, out));
    CASE("swapping/one_a_warp", "atomic", out, add_by_swapping<<<128, 256>>>(32, 1, out));
    CASE("swapping/all", "atomic", out, add_by_swapping<<<4, 256>>>(1, 1, out));
    CASE("spread_swapping/256", "atomic", out, add_by_swapping<<<64, 256>>>(1, 256, out));
    CASE("spread_swapping/65536", "atomic", out, add_by_swapping<<<4096, 256>>>(1, 65536, out));
    for (int blocks : {32, 512})
        CASE(numbered("lock/", blocks), "atomic", out, add_under_lock<<<blocks, 32>>>(next, out));
    CASE("insert/half_full", "atomic", table,
         insert_keys<<<8192, 256>>>(numbers, (1 << 22) - 1, table));
    CASE("tasks/warps", "atomic", next, take_tasks<<<264, 256>>>(1 << 16, next, in, out));
}

static void run_textures(Array<float> &in, Array<float> &out)
{
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaTextureDesc description = {{cudaAddressModeClamp, cudaAddressModeClamp},
                                   cudaFilterModeLinear};
    cudaTextureObject_t image;
    dim3 grid(128, 128), block(16, 16);

    OK(cudaMallocArray(&resource.res.array.array, &format, 2048, 2048));
    OK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, in.at, 8192, 8192, 2048,
                           cudaMemcpyDeviceToDevice));
    OK(cudaCreateTextureObject(&image, &resource, &description, nullptr));
    CASE("rotate/none", "memory", out, rotate<<<grid, block>>>(image, 2048, 1, 0, out));
    CASE("rotate/quarter", "memory", out, rotate<<<grid, block>>>(image, 2048, 0, 1, out));
    CASE("texture_blur/5", "memory", out, blur_texture<<<dim3(64, 64), block>>>(image, 1024, out));
    OK(cudaDestroyTextureObject(image));
    OK(cudaFreeArray(resource.res.array.array));
}

template <int STAGES> void run_bulk(const char *floats, const char *halves, Array<float> &out)
{
    int bytes = STAGES * TILE_BYTES;

    CASE(numbered("bulk_sum/", STAGES), "memory", out,
         sum_bulk<STAGES><<<128, 256, bytes>>>(32, floats, out));
    CASE(numbered("warpgroups/", STAGES), "tensor", out,
         multiply_bulk<STAGES, 1><<<132, 128, bytes>>>(64, halves, out));
    CASE(numbered("busy_warpgroups/", STAGES), "tensor", out,
         multiply_bulk<STAGES, 4><<<264, 256, bytes>>>(32, halves, out));
}

void run_cases()
{
    Array<float> in(N, random_unit), out(N);
    Array<int> numbers(N / 2, [](size_t) { return random_bits() >> 8; }), counts(1 << 18);
    Array<half> halves(N, random_unit), normalised(N);
    float *pinned;

    run_atomics(in, numbers, out);
    run_textures(in, out);
    run_bulk<1>((char *)in.at, (char *)halves.at, out);
    run_bulk<2>((char *)in.at, (char *)halves.at, out);
    CASE("spills/none", "compute", out, mix<2><<<1056, 256>>>(64, in, out));
    CASE("spills/some", "memory", out, mix<5><<<1056, 256>>>(64, in, out));
    CASE("spills/many", "memory", out, mix<8><<<1056, 256>>>(64, in, out));
    CASE("local_counts/16", "memory", counts, count_locally<16><<<512, 256>>>(64, numbers, counts));
    CASE("local_counts/256", "memory", counts,
         count_locally<256><<<512, 256>>>(64, numbers, counts));
    CASE("walk/xorwow", "compute", out, walk_randomly<curandState><<<1024, 256>>>(128, out));
    CASE("walk/philox", "compute", out,
         walk_randomly<curandStatePhilox4_32_10_t><<<1024, 256>>>(128, out));
    CASE("transform/1024", "compute", out, transform<<<2048, 512>>>((float2 *)in.at, out));
    for (int threads : {32, 256, 1024})
        CASE(numbered("normalise/", threads), "memory", normalised,
             normalise<<<4096, threads>>>(2048, (half2 *)halves.at, (half2 *)normalised.at));
    CASE("convolve/direct", "memory", out, convolve<<<64 * 64, 256>>>(32, 128, in, in, out));
    for (int rows : {1 << 10, 1 << 16})
        CASE(numbered("embedding/", rows), "memory", out,
             fetch_rows<<<65536, 64>>>(numbers, rows - 1, in, out));
    for (int shared : {0, 24000, 48000})
        CASE(numbered("held_back/", shared), "latency", out,
             add<<<N / 256, 128, shared>>>(in, in + N / 2, out));
    CASE("fill/256", "memory", out, fill<<<N / 256, 256>>>(out));
    CASE("fill/1024", "memory", out, fill<<<N / 1024, 1024>>>(out));
    OK(cudaMallocHost(&pinned, N));
    OK(cudaMemcpy(pinned, in.at, N, cudaMemcpyDeviceToHost));
    CASE("from_host/add", "memory", out, add<<<N / 1024, 256>>>(pinned, in, out));
    OK(cudaFreeHost(pinned));
}
