// What the toolkit's device headers emit, optimised and not: each kernel checks its own results.
// RUN: run
// RUN: run -G
#include "../expect.cuh"

#include <alloca.h>
#include <cassert>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/semaphore>
#include <mma.h>

namespace cg = cooperative_groups;
constexpr int THREADS = 128;

__global__ void copy_behind_a_barrier(const int *numbers)
{
    __shared__ alignas(16) int staged[THREADS];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    cg::thread_block block = cg::this_thread_block();

    if (threadIdx.x == 0)
        init(&barrier, THREADS);
    block.sync();
    for (int round = 0; round < 3; round++) {
        cuda::memcpy_async(block, staged, numbers + round * THREADS,
                           cuda::aligned_size_t<16>(sizeof staged), barrier);
        barrier.arrive_and_wait();
        assert(staged[threadIdx.x ^ 77] == round * THREADS + (threadIdx.x ^ 77));
        barrier.wait(barrier.arrive());
    }
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> turn(1);
__device__ int turns;
__device__ __int128 wide;
__device__ __half2 halves;

__global__ void take_turns()
{
    turn.acquire();
    turns++;
    turn.release();
    for (__int128 seen = 0, old;
         (old = atomicCAS(&wide, seen, seen + ((__int128)1 << 60))) != seen;)
        seen = old;
    atomicAdd(&halves, __floats2half2_rn(1, -2));
}

__global__ void check_turns()
{
    assert(turns == 2 * THREADS && wide == (__int128)(2 * THREADS) << 60);
    assert(__low2float(halves) == 2 * THREADS && __high2float(halves) == -4 * THREADS);
}

__global__ void groups()
{
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    cg::cluster_group cluster = cg::this_cluster();

    assert(cg::reduce(tile, (int)tile.thread_rank(), cg::plus<int>()) == 63 * 32);
    assert(tile.shfl(threadIdx.x, 40) == threadIdx.x / 64 * 64 + 40);
    assert(cluster.num_blocks() == 1 && cluster.thread_rank() == threadIdx.x);
    cluster.sync();
}

__global__ void sum_on_the_stack(const int *numbers)
{
    int count = 1 + threadIdx.x % 9, sum = 0;
    int *copy = (int *)alloca(count * sizeof(int));

    for (int i = 0; i < count; i++)
        copy[numbers[i]] = i;
    for (int i = 0; i < count; i++)
        sum += copy[i];
    assert(sum == count * (count - 1) / 2);
}

__global__ void multiply()
{
    using namespace nvcuda::wmma;
    __shared__ alignas(32) __half a[32 * 16], b[16 * 8];
    __shared__ alignas(32) float c[32 * 8];
    fragment<matrix_a, 32, 8, 16, __half, col_major> left;
    fragment<matrix_b, 32, 8, 16, __half, row_major> right;
    fragment<accumulator, 32, 8, 16, float> product;

    for (int i = threadIdx.x; i < 32 * 16; i += 32) {
        a[i] = i % 7;
        b[i % 128] = i % 128 % 5;
    }
    __syncwarp();
    load_matrix_sync(left, a, 32);
    load_matrix_sync(right, b, 8);
    fill_fragment(product, 1);
    mma_sync(product, left, right, product);
    store_matrix_sync(c, product, 8, mem_row_major);
    __syncwarp();
    for (int column = 0; column < 8; column++) {
        int sum = 1;
        for (int k = 0; k < 16; k++)
            sum += (k * 32 + threadIdx.x) % 7 * ((k * 8 + column) % 5);
        assert(c[threadIdx.x * 8 + column] == sum);
    }
}

int main()
{
    int *numbers;

    OK(cudaMallocManaged(&numbers, 3 * THREADS * sizeof(int)));
    for (int i = 0; i < 3 * THREADS; i++)
        numbers[i] = i;
    copy_behind_a_barrier<<<2, THREADS>>>(numbers);
    take_turns<<<2, THREADS>>>();
    check_turns<<<1, 1>>>();
    groups<<<3, THREADS>>>();
    sum_on_the_stack<<<1, THREADS>>>(numbers);
    multiply<<<1, 32>>>();
    OK(cudaDeviceSynchronize());
    OK(cudaFree(numbers));
}
