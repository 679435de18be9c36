/* Kernels of the kinds that real programs spend their time in. rates.cu times them. */
#include <cuda.h>
#include <cuda/ptx>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

namespace ptx = cuda::ptx;

constexpr int SIDE = 1024, N = SIDE * SIDE, M = 512, BINS = 4096, STAGES = 3;

__host__ __device__ inline float price(float x)
{
    return logf(x + 2) * expf(-x * x) / sqrtf(x + 1) + sinf(x);
}

__global__ void math(const float *in, float *out)
{
    int i = blockIdx.x * 256 + threadIdx.x;

    out[i] = price(in[i]);
}

__global__ void blur(cudaTextureObject_t image, float *out)
{
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    float sum = 0;

    for (int k = -2; k <= 2; k++)
        sum += tex2D<float>(image, x + k + 0.5F, y + 0.5F);
    out[y * SIDE + x] = sum;
}

__global__ void halves(const half2 *in, float2 *out)
{
    int i = blockIdx.x * 256 + threadIdx.x;
    half2 x = in[i];

    out[i] = __half22float2(__hfma2(x, __hadd2(x, x), x));
}

__global__ void tensor(const half *in, float *out)
{
    using namespace nvcuda::wmma;
    int row = blockIdx.y * 64 + threadIdx.y * 16, column = blockIdx.x * 16;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, row_major> b;
    fragment<accumulator, 16, 16, 16, float> c;

    fill_fragment(c, 0);
    for (int k = 0; k < M; k += 16) {
        load_matrix_sync(a, in + row * M + k, M);
        load_matrix_sync(b, in + M * M + k * M + column, M);
        mma_sync(c, a, b, c);
    }
    store_matrix_sync(out + row * M + column, c, M, mem_row_major);
}

__global__ void staged(const float *in, float *out)
{
    __shared__ float a[16][16], b[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    float sum = 0;

    for (int k = 0; k < M; k += 16) {
        __pipeline_memcpy_async(&a[y][x], in + row * M + k + x, 4);
        __pipeline_memcpy_async(&b[y][x], in + M * M + (k + y) * M + column, 4);
        __pipeline_commit();
        __pipeline_wait_prior(0);
        __syncthreads();
        for (int j = 0; j < 16; j++)
            sum += a[y][j] * b[j][x];
        __syncthreads();
    }
    out[row * M + column] = sum;
}

__host__ __device__ inline float fullest(const float *x)
{
    int counts[8] = {}, most = 0;

    for (int j = 0; j < 16; j++)
        most = max(most, ++counts[int(x[j] * 8) & 7]);
    return most;
}

__global__ void local(const float *in, float *out)
{
    int i = blockIdx.x * 256 + threadIdx.x;

    out[i] = fullest(in + i);
}

__global__ void scatter(const float *in, float *out)
{
    atomicAdd(out + int(in[blockIdx.x * 256 + threadIdx.x] * BINS) % BINS, 1.0F);
}

__global__ void softmax(const float *in, float *out)
{
    int i = blockIdx.x * 128 + threadIdx.x;
    float e = __expf(in[i]), sum = e;

    for (int step = 16; step; step /= 2)
        sum += __shfl_xor_sync(~0U, sum, step);
    out[i] = __fdividef(e, sum);
}

/* The next two are products in which one thread copies tiles into stages while others multiply. */

struct Maps {
    CUtensorMap a, b;
};

template <class Tiles, int CONSUMERS> struct Pipeline {
    Tiles stages[STAGES];
    uint64_t full[STAGES], empty[STAGES];

    __device__ static void wait(uint64_t *barrier, int parity)
    {
        while (!ptx::mbarrier_try_wait_parity(barrier, parity)) {
        }
    }

    __device__ void start()
    {
        if (threadIdx.x < STAGES) {
            ptx::mbarrier_init(&full[threadIdx.x], 1);
            ptx::mbarrier_init(&empty[threadIdx.x], CONSUMERS);
        }
        ptx::fence_proxy_async(ptx::space_shared);
        __syncthreads();
    }

    __device__ void produce(const Maps &maps, int turn, const int (&in_a)[2], const int (&in_b)[2])
    {
        int slot = turn % STAGES;

        wait(&empty[slot], (turn / STAGES + 1) % 2);
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared,
                                       &full[slot], sizeof(Tiles));
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, stages[slot].a, &maps.a,
                                  in_a, &full[slot]);
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, stages[slot].b, &maps.b,
                                  in_b, &full[slot]);
    }

    __device__ Tiles &take(int turn)
    {
        wait(&full[turn % STAGES], turn / STAGES % 2);
        return stages[turn % STAGES];
    }

    __device__ void give_back(int turn)
    {
        ptx::mbarrier_arrive(&empty[turn % STAGES]);
    }
};

struct FloatTiles {
    alignas(128) float a[32][32], b[32][32];
};

__global__ void mbarriers(const __grid_constant__ Maps maps, float *out)
{
    __shared__ Pipeline<FloatTiles, 256> pipeline;
    int top = blockIdx.y * 32, left = blockIdx.x * 32, x = threadIdx.x % 32, y = threadIdx.x / 32;
    float sums[4] = {};

    pipeline.start();
    if (threadIdx.x >= 256) {
        for (int turn = 0; threadIdx.x == 256 && turn < M / 32; turn++)
            pipeline.produce(maps, turn, {turn * 32, top}, {left, turn * 32});
        return;
    }
    for (int turn = 0; turn < M / 32; turn++) {
        FloatTiles &tiles = pipeline.take(turn);
        for (int k = 0; k < 32; k++)
            for (int i = 0; i < 4; i++)
                sums[i] += tiles.a[4 * y + i][k] * tiles.b[k][x];
        pipeline.give_back(turn);
    }
    for (int i = 0; i < 4; i++)
        out[(top + 4 * y + i) * M + left + x] = sums[i];
}

struct HalfTiles {
    alignas(1024) half a[64][64], b[64][64];
};

/* Rows of 128 bytes with the 128-byte swizzle, so eight rows are 1024 bytes apart. */
__device__ uint64_t describe(const half *tile)
{
    return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | 1024ULL >> 4 << 32 | 1ULL << 62;
}

#define EIGHT_SUMS(at)                                                                             \
    "+f"(c[at]), "+f"(c[at + 1]), "+f"(c[at + 2]), "+f"(c[at + 3]), "+f"(c[at + 4]),               \
        "+f"(c[at + 5]), "+f"(c[at + 6]), "+f"(c[at + 7])

__device__ void multiply(float (&c)[32], const half *a, const half *b)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
                 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, "
                 "%18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
                 "%32, %33, 1, 1, 1, 0, 1;"
                 : EIGHT_SUMS(0), EIGHT_SUMS(8), EIGHT_SUMS(16), EIGHT_SUMS(24)
                 : "l"(describe(a)), "l"(describe(b)));
}

__global__ void warpgroups(const __grid_constant__ Maps maps, float *out)
{
    extern __shared__ __align__(1024) char memory[];
    auto &pipeline = *reinterpret_cast<Pipeline<HalfTiles, 128> *>(memory);
    int top = blockIdx.y * 64, left = blockIdx.x * 64;
    float c[32] = {};

    pipeline.start();
    if (threadIdx.x >= 128) {
        for (int turn = 0; threadIdx.x == 128 && turn < M / 64; turn++)
            pipeline.produce(maps, turn, {turn * 64, top}, {left, turn * 64});
        return;
    }
    for (int turn = 0; turn < M / 64; turn++) {
        HalfTiles &tiles = pipeline.take(turn);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
        for (int k = 0; k < 64; k += 16)
            multiply(c, &tiles.a[0][k], &tiles.b[k][0]);
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
        pipeline.give_back(turn);
    }
    int row = top + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4,
        column = left + threadIdx.x % 4 * 2;
    for (int i = 0; i < 32; i++)
        out[(row + i / 2 % 2 * 8) * M + column + i / 4 * 8 + i % 2] = c[i];
}
