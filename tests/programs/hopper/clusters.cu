// Mistakes in clusters and in dependent launches. idioms.cu has the forms that are right.
// RUN: check -lcuda
// clang-format off
#include "common.cuh"

#define PEERS(place) cg::this_cluster().map_shared_rank(place, blockIdx.x ^ 1)

__global__ void __cluster_dims__(2) write_before_it_starts(int *out)
{
    TILE(tile);
    *PEERS(&tile[threadIdx.x]) = 1; // ERROR: shared-race may not have started
    cg::this_cluster().sync();
    out[blockIdx.x * THREADS + threadIdx.x] = tile[threadIdx.x];
}

__global__ void __cluster_dims__(2) sync_only_the_block(int *out)
{
    TILE(tile);
    cg::this_cluster().sync();
    tile[threadIdx.x] = 1;
    __syncthreads();
    out[blockIdx.x * THREADS + threadIdx.x] = *PEERS(&tile[threadIdx.x]); // ERROR: shared-race __syncthreads() orders only its own block
    cg::this_cluster().sync();
}

__global__ void __cluster_dims__(2) arrive_relaxed(int *out)
{
    TILE(tile);
    tile[threadIdx.x] = 1;
    ptx::barrier_cluster_arrive(ptx::sem_relaxed);
    ptx::barrier_cluster_wait();
    out[blockIdx.x * THREADS + threadIdx.x] = *PEERS(&tile[threadIdx.x]); // ERROR: shared-race does not release that write
    cg::this_cluster().sync();
}

template <bool RIGHT> __global__ void __cluster_dims__(2) signal_a_peer(int *out)
{
    TILE(tile);
    MBARRIER(ready, THREADS);
    cg::this_cluster().sync();
    tile[threadIdx.x] = 1;
    unsigned there = __cvta_generic_to_shared(PEERS(&ready));
    if (RIGHT)
        asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(there) : "memory");
    else
        asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(there) : "memory");
    WAIT(ready, 0);
    if (RIGHT)
        out[blockIdx.x * THREADS + threadIdx.x] = *PEERS(&tile[threadIdx.x]);
    else
        out[blockIdx.x * THREADS + threadIdx.x] = *PEERS(&tile[threadIdx.x]); // ERROR: shared-race does not release that write
    cg::this_cluster().sync();
}

__global__ void __cluster_dims__(2) read_before_it_lands(int *out)
{
    TILE(tile);
    MBARRIER(filled, 1);
    if (threadIdx.x == 0)
        EXPECT_BYTES(filled, TILE_BYTES);
    cg::this_cluster().sync();
    ptx::st_async(PEERS(&tile[threadIdx.x]), 1, PEERS(&filled));
    cg::this_cluster().sync();
    out[blockIdx.x * THREADS + threadIdx.x] = tile[threadIdx.x]; // ERROR: async-race the st.async
    WAIT(filled, 0);
    cg::this_cluster().sync();
}

__global__ void __cluster_dims__(2) misread_a_peer(int *out, int beyond)
{
    TILE(tile);
    TILE(unset);
    tile[threadIdx.x] = 1;
    if (beyond < 0)
        unset[threadIdx.x] = 1;
    cg::this_cluster().sync();
    if (*PEERS(&unset[threadIdx.x])) // ERROR: uninitialized
        out[0] = 1;
    out[blockIdx.x * THREADS + threadIdx.x] = PEERS(&tile[0])[threadIdx.x + beyond]; // ERROR: out-of-bounds `tile`
    cg::this_cluster().sync();
}

__global__ void produce(int *values)
{
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
    values[threadIdx.x] = threadIdx.x + values[threadIdx.x] + 1;
}

template <bool WAITS> __global__ void pass_by()
{
    if (WAITS)
        cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
}

template <int WHICH> __global__ void consume(const int *values, int *out)
{
    int value = 0;
    if (WHICH == 0)
        value = __ldcv(&values[threadIdx.x]);
    if (WHICH == 1)
        value = __ldcv(&values[threadIdx.x]); // ERROR: stream-race cudaGridDependencySynchronize
    if (WHICH == 2)
        value = __ldcv(&values[threadIdx.x]); // ERROR: stream-race cudaGridDependencySynchronize
    cudaGridDependencySynchronize();
    out[threadIdx.x] = value;
}

static void dependent_launches(int *values, int *out)
{
    launch_early(produce, 0, values);
    launch_early(pass_by<true>, 0);
    launch_early(consume<0>, 0, values, out);
    launch_early(produce, 0, values);
    launch_early(consume<1>, 0, values, out);
    OK(cudaDeviceSynchronize());
    launch_early(produce, 0, values);
    launch_early(pass_by<false>, 0);
    launch_early(consume<2>, 0, values, out);
}

int main()
{
    Buffer<int> values(THREADS), out(2 * THREADS);

    write_before_it_starts<<<2, THREADS>>>(out);
    sync_only_the_block<<<2, THREADS>>>(out);
    arrive_relaxed<<<2, THREADS>>>(out);
    signal_a_peer<true><<<2, THREADS>>>(out);
    signal_a_peer<false><<<2, THREADS>>>(out);
    read_before_it_lands<<<2, THREADS>>>(out);
    write_before_it_starts<<<3, THREADS>>>(out); // FINDING: launch-config cluster
    RETURNS(cudaErrorInvalidClusterSize, cudaGetLastError());
    dependent_launches(values, out);
    misread_a_peer<<<2, THREADS>>>(out, 1);
    cudaDeviceSynchronize();
}
