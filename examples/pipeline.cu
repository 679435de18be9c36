// C = A B' as Hopper likes it: one warp copies tiles into three stages of shared memory while a
// warpgroup multiplies them. The two blocks of a cluster each fetch half of B's tile for both.
// Run it with: heddle check -arch=sm_90a -lcuda pipeline.cu
#include <cstdio>
#include <cuda.h>
#include <cuda/ptx>
#include <cuda_fp16.h>

namespace ptx = cuda::ptx;

constexpr int M = 128, N = 48, K = 320;
constexpr int ROWS = 64, COLUMNS = 16, DEPTH = 64; // of a tile
constexpr int STAGES = 3, BLOCKS = 2, CONSUMERS = 128;
constexpr int TILES = N / COLUMNS, STEPS = K / DEPTH;

struct Stage {
    alignas(1024) half a[ROWS][DEPTH];
    alignas(1024) half b[COLUMNS][DEPTH];
};

struct Shared {
    Stage stages[STAGES];
    float c[ROWS][COLUMNS];
    uint64_t full[STAGES], empty[STAGES];
};

struct Maps {
    CUtensorMap a, b, c;
};

__device__ void wait(uint64_t *barrier, int parity)
{
    while (!ptx::mbarrier_try_wait_parity(barrier, parity)) {
    }
}

__device__ void arrive_in_block(uint64_t *barrier, int block)
{
    auto *there = static_cast<uint64_t *>(__cluster_map_shared_rank(barrier, block));
    ptx::mbarrier_arrive(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster, there);
}

// Rows of 128 bytes with the 128-byte swizzle, so eight rows are 1024 bytes apart.
__device__ uint64_t describe(const half *tile)
{
    return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | 1024ull >> 4 << 32 | 1ull << 62;
}

__device__ void multiply(float (&c)[8], const half *a, const half *b)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 "
                 "{%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, 0, 0;"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]), "+f"(c[4]), "+f"(c[5]),
                   "+f"(c[6]), "+f"(c[7])
                 : "l"(describe(a)), "l"(describe(b)));
}

__device__ void produce(Shared &shared, const Maps &maps)
{
    for (int turn = 0; turn < TILES * STEPS; turn++) {
        int slot = turn % STAGES, round = turn / STAGES, own_half = blockIdx.x * COLUMNS / BLOCKS;
        int in_a[] = {turn % STEPS * DEPTH, int(blockIdx.x) * ROWS};
        int in_b[] = {turn % STEPS * DEPTH, turn / STEPS * COLUMNS + own_half};
        Stage &stage = shared.stages[slot];
        uint64_t *full = &shared.full[slot];

        wait(&shared.empty[slot], (round + 1) % 2);
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, full,
                                       sizeof stage);
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, stage.a, &maps.a, in_a,
                                  full);
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, stage.b[own_half], &maps.b,
                                  in_b, full, uint16_t(0b11));
    }
}

__device__ void consume(Shared &shared, int turn, float (&c)[8])
{
    int slot = turn % STAGES, round = turn / STAGES;
    Stage &stage = shared.stages[slot];

    wait(&shared.full[slot], round % 2);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    for (int k = 0; k < DEPTH; k += 16)
        multiply(c, &stage.a[0][k], &stage.b[0][k]);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    if (threadIdx.x % 32 < BLOCKS)
        arrive_in_block(&shared.empty[slot], threadIdx.x % 32);
}

__device__ void store(Shared &shared, const Maps &maps, int tile, const float (&c)[8])
{
    int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2;
    int in_c[] = {tile * COLUMNS, int(blockIdx.x) * ROWS};

    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
    __barrier_sync_count(1, CONSUMERS);
    for (int i = 0; i < 8; i++)
        shared.c[row + i / 2 % 2 * 8][column + i / 4 * 8 + i % 2] = c[i];
    ptx::fence_proxy_async(ptx::space_shared);
    __barrier_sync_count(2, CONSUMERS);
    if (threadIdx.x == 0)
        ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &maps.c, in_c, shared.c);
    ptx::cp_async_bulk_commit_group();
}

__global__ void __cluster_dims__(BLOCKS) gemm(const __grid_constant__ Maps maps)
{
    __shared__ Shared shared;

    if (threadIdx.x < STAGES) {
        ptx::mbarrier_init(&shared.full[threadIdx.x], 1);
        ptx::mbarrier_init(&shared.empty[threadIdx.x], BLOCKS * CONSUMERS / 32);
    }
    ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
    ptx::barrier_cluster_arrive(ptx::sem_relaxed);
    ptx::barrier_cluster_wait(ptx::sem_acquire);
    if (threadIdx.x == CONSUMERS)
        produce(shared, maps);
    for (int tile = 0; threadIdx.x < CONSUMERS && tile < TILES; tile++) {
        float c[8] = {};
        for (int step = 0; step < STEPS; step++)
            consume(shared, tile * STEPS + step, c);
        store(shared, maps, tile, c);
    }
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
    ptx::barrier_cluster_arrive();
    ptx::barrier_cluster_wait();
}

template <class T> CUtensorMap map_of(T *matrix, int rows, int columns, cuuint32_t box_rows)
{
    constexpr bool is_factor = sizeof(T) == sizeof(half);
    cuuint64_t extents[] = {cuuint64_t(columns), cuuint64_t(rows)}, stride = columns * sizeof(T);
    cuuint32_t box[] = {cuuint32_t(is_factor ? DEPTH : COLUMNS), box_rows}, steps[] = {1, 1};
    CUtensorMap map;

    cuTensorMapEncodeTiled(
        &map, is_factor ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2,
        matrix, extents, &stride, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
        is_factor ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
        CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

int main()
{
    half *a, *b;
    float *c;
    int wrong = 0;

    cudaMallocManaged(&a, M * K * sizeof *a);
    cudaMallocManaged(&b, N * K * sizeof *b);
    cudaMallocManaged(&c, M * N * sizeof *c);
    for (int i = 0; i < M * K; i++)
        a[i] = i % 7 - 3;
    for (int i = 0; i < N * K; i++)
        b[i] = i % 11 - 5;
    gemm<<<BLOCKS, CONSUMERS + 32>>>(
        {map_of(a, M, K, ROWS), map_of(b, N, K, COLUMNS / BLOCKS), map_of(c, M, N, ROWS)});
    if (cudaDeviceSynchronize())
        return 1;
    for (int i = 0; i < M * N; i++) {
        float sum = 0;
        for (int k = 0; k < K; k++)
            sum += float(a[i / N * K + k]) * float(b[i % N * K + k]);
        wrong += c[i] != sum;
    }
    printf("%d of %d results are wrong\n", wrong, M * N);
    cudaFree(a);
    cudaFree(b);
    cudaFree(c);
    return wrong != 0;
}
