// Correct uses of clusters, bulk copies and tensor maps. An H100 passes this too.
// RUN: check -arch=sm_90a -lcuda
// RUN: check --seed 5 -arch=sm_90a -lcuda
// RUN: check -G -arch=sm_90a -lcuda
// RUN: run --engine jit -arch=sm_90a -lcuda
#include "common.cuh"

#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda/barrier>

#pragma nv_diag_suppress static_var_with_dynamic_init

__global__ void __cluster_dims__(4) spread_histogram(const int *values, int *bins)
{
    __shared__ int own[8];
    cg::cluster_group cluster = cg::this_cluster();
    int bin = values[cg::this_grid().thread_rank()] % 32;

    if (threadIdx.x < 8)
        own[threadIdx.x] = 0;
    cluster.sync();
    atomicAdd(cluster.map_shared_rank(own, bin / 8) + bin % 8, 1);
    cluster.sync();
    if (threadIdx.x < 8)
        atomicAdd(&bins[cluster.block_rank() * 8 + threadIdx.x], own[threadIdx.x]);
}

__global__ void __cluster_dims__(2, 2) sum_with_split_barrier(const int *values, int *sum)
{
    extern __shared__ int sums[];
    cg::cluster_group cluster = cg::this_cluster();
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto token = cluster.barrier_arrive();
    int own = cg::reduce(warp, values[cluster.thread_rank()], cg::plus<int>());

    cluster.barrier_wait(std::move(token));
    if (warp.thread_rank() == 0)
        cluster.map_shared_rank(sums, 0)[cluster.thread_rank() / 32] = own;
    cluster.sync();
    for (int i = 0; cluster.thread_rank() == 0 && i < cluster.num_threads() / 32; i++)
        *sum += sums[i];
}

__global__ void __cluster_dims__(3) pass_round_a_ring(int *out)
{
    __shared__ alignas(16) int inbox[THREADS], total;
    cg::cluster_group cluster = cg::this_cluster();
    int next = (cluster.block_rank() + 1) % 3;
    MBARRIER(filled, 1);

    if (threadIdx.x == 0) {
        total = 0;
        EXPECT_BYTES(filled, 2 * TILE_BYTES);
    }
    cluster.sync();
    ptx::st_async(cluster.map_shared_rank(&inbox[threadIdx.x], next), int(blockIdx.x),
                  cluster.map_shared_rank(&filled, next));
    ptx::red_async(ptx::op_add, cluster.map_shared_rank(&total, next), 1,
                   cluster.map_shared_rank(&filled, next));
    WAIT(filled, 0);
    out[cluster.thread_rank()] = inbox[THREADS - 1 - threadIdx.x] + total;
    cluster.sync();
}

__global__ void __cluster_dims__(2) copy_to_peer(int *out)
{
    TILE(own);
    TILE(inbox);
    cg::cluster_group cluster = cg::this_cluster();
    MBARRIER(filled, 1);

    own[threadIdx.x] = cluster.thread_rank();
    ptx::fence_proxy_async();
    cluster.sync();
    if (threadIdx.x == 0) {
        EXPECT_BYTES(filled, TILE_BYTES);
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_shared,
                           cluster.map_shared_rank(&inbox[0], !blockIdx.x), own, TILE_BYTES,
                           cluster.map_shared_rank(&filled, !blockIdx.x));
    }
    WAIT(filled, 0);
    out[cluster.thread_rank()] = inbox[threadIdx.x];
    cluster.sync();
}

// The library makes a bulk copy of this, and has no proxy fence.
__global__ void double_in_place(const int *values, int *out)
{
    TILE(tile);
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    cg::thread_block block = cg::this_thread_block();

    if (threadIdx.x == 0)
        init(&barrier, THREADS);
    block.sync();
    for (int first = 0; first < 3 * THREADS; first += THREADS) {
        cuda::memcpy_async(block, tile, values + first, cuda::aligned_size_t<16>(TILE_BYTES),
                           barrier);
        barrier.arrive_and_wait();
        tile[threadIdx.x] *= 2;
        block.sync();
        out[first + threadIdx.x] = tile[THREADS - 1 - threadIdx.x];
        block.sync();
    }
}

__global__ void add_tiles(const __grid_constant__ CUtensorMap from, int *sums)
{
    TILE(tile);
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;

    if (threadIdx.x == 0)
        init(&barrier, THREADS);
    __syncthreads();
    if (threadIdx.x == 0)
        cuda::device::experimental::cp_async_bulk_tensor_1d_global_to_shared(
            tile, &from, blockIdx.x * THREADS, barrier);
    barrier.wait(cuda::device::barrier_arrive_tx(barrier, 1, sizeof(int)));
    if (threadIdx.x == 0) {
        ptx::cp_reduce_async_bulk(ptx::space_global, ptx::space_shared, ptx::op_add, sums, tile,
                                  TILE_BYTES);
        finish_stores();
    }
}

__global__ void point_map_at(const __grid_constant__ CUtensorMap pattern, CUtensorMap *maps,
                             int *rows, int *out)
{
    TILE(tile);
    __shared__ alignas(128) CUtensorMap draft;
    CUtensorMap *own = &maps[blockIdx.x];
    MBARRIER(filled, 1);

    if (threadIdx.x == 0) {
        draft = pattern;
        ptx::tensormap_replace_global_address(ptx::space_shared, &draft,
                                              rows + blockIdx.x * THREADS);
    }
    __syncthreads();
    if (threadIdx.x < 32)
        ptx::tensormap_cp_fenceproxy(ptx::sem_release, ptx::scope_gpu, own, &draft,
                                     ptx::n32_t<128>());
    __syncthreads();
    if (threadIdx.x == 0) {
        ptx::fence_proxy_tensormap_generic(ptx::sem_acquire, ptx::scope_gpu, own,
                                           ptx::n32_t<128>());
        EXPECT_BYTES(filled, TILE_BYTES);
        LOAD_BOX(tile, own, 0, filled);
    }
    WAIT(filled, 0);
    out[blockIdx.x * THREADS + threadIdx.x] = tile[threadIdx.x];
}

// What no kernel in flight writes may be read before the wait.
__global__ void add_early(const int *weights, int *sums)
{
    int weight = weights[threadIdx.x];

    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    sums[threadIdx.x] += weight;
}

static void clusters(const Numbers &values)
{
    Buffer<int> bins(32), sum(1), out(3 * THREADS);

    spread_histogram<<<8, THREADS / 2>>>(values, bins);
    EXPECT(bins.at(0) == 16 && bins.at(31) == 16);
    sum_with_split_barrier<<<dim3(2, 2), THREADS, 64>>>(values, sum);
    EXPECT(sum.at(0) == 511 * 512 / 2);
    pass_round_a_ring<<<3, THREADS>>>(out);
    EXPECT(out.at(0) == THREADS + 2 && out.at(THREADS) == THREADS);
    copy_to_peer<<<2, THREADS>>>(out);
    EXPECT(out.at(5) == THREADS + 5 && out.at(THREADS + 5) == 5);
}

static void copies(const Numbers &values)
{
    Buffer<int> sums(THREADS), out(3 * THREADS);
    Buffer<CUtensorMap> maps(3);

    double_in_place<<<1, THREADS>>>(values, out);
    EXPECT(out.at(2 * THREADS) == 2 * (3 * THREADS - 1));
    add_tiles<<<4, THREADS>>>(map_of_row(values, 4 * THREADS - 1), sums);
    EXPECT(sums.at(1) == 4 + 6 * THREADS && sums.at(THREADS - 1) == 6 * THREADS - 3);
    point_map_at<<<3, THREADS>>>(map_of_row(out, THREADS), maps, values, out);
    EXPECT(out.at(2 * THREADS + 7) == 2 * THREADS + 7);
}

static void dependent_launches(const Numbers &values)
{
    Buffer<int> sums(THREADS);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;

    OK(cudaStreamCreate(&stream));
    for (int i = 0; i < 3; i++)
        launch_early(add_early, stream, values, sums);
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 3; i++)
        launch_early(add_early, stream, values, sums);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&runnable, graph));
    OK(cudaGraphLaunch(runnable, stream));
    EXPECT(sums.at(7) == 42);
}

int main()
{
    Numbers values(4 * THREADS);

    clusters(values);
    copies(values);
    dependent_launches(values);
}
