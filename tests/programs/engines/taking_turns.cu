// Warps that wait for each other stay in compiled code, or are handed over one at a time.
// RUN: run --engine jit
// RUN: check --engine jit
// RUN: check --engine interpreter
#include "../expect.cuh"

#include <cooperative_groups.h>
#include <cuda/ptx>

namespace groups = cooperative_groups;
namespace ptx = cuda::ptx;

constexpr int BLOCKS = 40, THREADS = 96, ALL = BLOCKS * THREADS, ROUNDS = 5;

__managed__ int results[ALL], passed[ALL];

__device__ int own()
{
    return blockIdx.x * THREADS + threadIdx.x;
}

__device__ void wait(uint64_t *barrier, int parity)
{
    while (!ptx::mbarrier_try_wait_parity(barrier, parity)) {
    }
}

// The first warp fills a row for the other two, between two named barriers.
__global__ void named_barriers(int rounds)
{
    __shared__ int row[32];
    int sum = own();

    for (int round = 0; round < rounds; round++) {
        if (threadIdx.x < 32) {
            row[threadIdx.x] = round + threadIdx.x;
            asm volatile("bar.arrive 1, 96; bar.sync 2, 96;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 96;" ::: "memory");
            sum += row[31 - threadIdx.x % 32];
            asm volatile("bar.arrive 2, 96;" ::: "memory");
        }
    }
    results[own()] = sum + __syncthreads_count(threadIdx.x % 3 == 0);
}

// The waiting lanes come first in the code, so their siblings must be let past them.
__global__ void waits_for_siblings(int rounds)
{
    __shared__ uint64_t barrier;
    __shared__ int value;
    int kept = own() * rounds;

    if (threadIdx.x == 0)
        ptx::mbarrier_init(&barrier, 1);
    __syncthreads();
    if (threadIdx.x % 32 != 5) {
        wait(&barrier, 0);
        kept += value;
    }
    if (threadIdx.x == 5) {
        value = 1000;
        ptx::mbarrier_arrive(&barrier);
    }
    results[own()] = kept;
}

__global__ void __cluster_dims__(4) reads_a_peer(int rounds)
{
    __shared__ int tile[THREADS];
    groups::cluster_group cluster = groups::this_cluster();
    int value = own();

    for (int round = 0; round < rounds; round++) {
        tile[threadIdx.x] = value;
        cluster.sync();
        value = tile[threadIdx.x] +
                cluster.map_shared_rank(tile, cluster.block_rank() ^ 1)[threadIdx.x];
        cluster.sync();
    }
    results[own()] = value;
}

__global__ void syncs_the_grid(int rounds)
{
    int value = own();

    for (int round = 0; round < rounds; round++) {
        passed[own()] = value;
        groups::this_grid().sync();
        value = passed[(own() + THREADS) % ALL];
        groups::this_grid().sync();
    }
    results[own()] = value;
}

template <class Wanted> static bool results_are(Wanted wanted)
{
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < ALL; i++)
        if (results[i] != wanted(i, i % THREADS))
            return false;
    return true;
}

int main()
{
    int rounds = ROUNDS;
    void *arguments[] = {&rounds};

    named_barriers<<<BLOCKS, THREADS>>>(ROUNDS);
    EXPECT(results_are(
        [](int i, int t) { return i + 32 + (t < 32 ? 0 : 10 + ROUNDS * (31 - t % 32)); }));
    waits_for_siblings<<<BLOCKS, THREADS>>>(ROUNDS);
    EXPECT(results_are([](int i, int t) { return i * ROUNDS + (t % 32 == 5 ? 0 : 1000); }));
    reads_a_peer<<<BLOCKS, THREADS>>>(ROUNDS);
    EXPECT(results_are(
        [](int i, int t) { return (i + (i / THREADS ^ 1) * THREADS + t) << (ROUNDS - 1); }));
    OK(cudaLaunchCooperativeKernel(syncs_the_grid, BLOCKS, THREADS, arguments));
    EXPECT(results_are([](int i, int) { return (i + ROUNDS * THREADS) % ALL; }));
}
