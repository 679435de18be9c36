// Races that the memory model has and a looser rule would miss, and the near miss of each pattern
// that is excused. Each kernel is one mistake, and so one finding.
// RUN: check
// RUN: check -G
// RUN: check --seed 2
// clang-format off
#include "buffers.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/barrier>

__device__ void signal(int *flag)
{
    __threadfence();
    atomicExch(flag, 1);
}

__device__ void await(int *flag)
{
    while (!atomicAdd(flag, 0)) {}
}

__global__ void no_acquire(int *data, int *flag, int *out)
{
    if (blockIdx.x == 0) {
        *data = 1;
        signal(flag);
    } else {
        await(flag);
        *out = *data; // WARNING: global-race put __threadfence() after the read
    }
}

__global__ void no_acquire_with_the_line_cached(int *data, int *flag, int *out)
{
    if (blockIdx.x == 0) {
        *data = 1;
        signal(flag);
    } else {
        out[0] = data[1];
        await(flag);
        out[1] = *data; // ERROR: global-race cache may hold the line
    }
}

__global__ void one_lane_fences(int *data, int *flag, int *out)
{
    if (blockIdx.x == 0) {
        data[threadIdx.x] = 1;
        if (threadIdx.x == 0)
            signal(flag);
    } else {
        await(flag);
        __threadfence();
        out[threadIdx.x] = data[threadIdx.x]; // ERROR: global-race each writer needs __threadfence()
    }
}

__global__ void narrow_fence(int *data, int *flag, int *out)
{
    if (blockIdx.x == 0) {
        *data = 1;
        __threadfence_block(); // NOTE: fence
        atomicExch(flag, 1);
    } else {
        await(flag);
        __threadfence();
        *out = *data; // ERROR: global-race orders only its own block
    }
}

__global__ void narrow_atomic(int *total)
{
    atomicAdd_block(total, 1); // ERROR: global-race not atomic between blocks
}

__global__ void wrong_flag(int *data, int *flags, int *out)
{
    if (blockIdx.x < 2) {
        data[blockIdx.x] = 1;
        signal(flags + blockIdx.x);
    } else {
        await(flags + 1);
        __threadfence();
        *out = data[0]; // ERROR: global-race
    }
}

__global__ void wrong_mbarrier(int *out)
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barriers[2];
    __shared__ int data[2];
    int warp = threadIdx.x / 32;
    if (threadIdx.x < 2)
        init(&barriers[threadIdx.x], 1);
    __syncthreads();
    if (threadIdx.x % 32)
        return;
    if (warp < 2) {
        data[warp] = 1;
        (void)barriers[warp].arrive();
    } else {
        barriers[1].wait_parity(false);
        *out = data[0]; // ERROR: shared-race
    }
}

__global__ void mbarrier_before_its_setup()
{
    __shared__ unsigned long long barrier;
    unsigned at = __cvta_generic_to_shared(&barrier);
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 64;" :: "r"(at)); // NOTE: other access
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" :: "r"(at)); // ERROR: shared-race
}

__global__ void shuffle_for_a_barrier(int *out)
{
    __shared__ int slots[32];
    slots[threadIdx.x] = threadIdx.x;
    int other = __shfl_xor_sync(~0u, threadIdx.x, 1);
    out[threadIdx.x] = slots[other]; // ERROR: shared-race a shuffle or vote orders no memory
}

__global__ void reduce_in_step(int *out)
{
    __shared__ volatile int sums[64];
    int t = threadIdx.x;
    sums[t] = sums[t + 32] = t;
    __syncthreads();
    sums[t] += sums[t + 16]; // ERROR: shared-race __syncwarp()
    sums[t] += sums[t + 8]; // NOTE: same cause
    sums[t] += sums[t + 4];
    sums[t] += sums[t + 2];
    sums[t] += sums[t + 1];
    if (t == 0)
        *out = sums[0];
}

__global__ void beside_a_tiles_scratch(int *out)
{
    namespace cg = cooperative_groups;
    __shared__ int slots[256];
    auto tile = cg::tiled_partition<128>(cg::this_thread_block());
    slots[threadIdx.x] = threadIdx.x;
    int sum = cg::reduce(tile, 1, cg::plus<int>());
    out[threadIdx.x] = sum + slots[255 - threadIdx.x]; // ERROR: shared-race `slots`
}

__global__ void word_against_byte(int *word)
{
    if (blockIdx.x == 0) *word = 0x01010101; else ((char *)word)[2] = 7; // ERROR: global-race
}

__global__ void load_that_feeds_no_swap(int *top, int *out)
{
    int seen = *top, assumed;
    do {
        assumed = seen;
        seen = atomicCAS(top, assumed, assumed + 1);
    } while (seen != assumed);
    out[blockIdx.x] = *top; // ERROR: global-race
}

__global__ void guard_before_an_atomic(int *top)
{
    if (*top <= (int)blockIdx.x) // WARNING: global-race only guards an atomic
        atomicMax(top, blockIdx.x + 1);
}

__global__ void guard_of_other_work(int *top, int *out)
{
    if (blockIdx.x == 0)
        atomicMax(top, 5);
    else if (*top > 0) // ERROR: global-race
        *out = 1;
}

__global__ void volatile_stores(volatile int *winner)
{
    *winner = blockIdx.x + 1; // ERROR: global-race
}

__global__ void volatile_update(volatile int *total)
{
    *total += 1; // ERROR: global-race atomicAdd
}

__global__ void lock_without_fences(int *lock, volatile int *count)
{
    while (atomicCAS(lock, 0, 1)) {}
    *count += 1; // ERROR: global-race before the signal or unlock
    atomicExch(lock, 0);
}

__global__ void write_back_unchanged(int *levels, int *out, int floor)
{
    int level = *levels; // WARNING: global-race did not change
    if (blockIdx.x == 0)
        *levels = max(level, floor);
    out[blockIdx.x] = level;
}

__global__ void write_back_changed(int *levels, int *out, int floor)
{
    int level = *levels; // ERROR: global-race
    if (blockIdx.x == 0)
        *levels = max(level, floor);
    out[blockIdx.x] = level;
}

__global__ void almost_one_value(int *found)
{
    *found = blockIdx.x == 200 && threadIdx.x == 17 ? 2 : 1; // ERROR: global-race
}

__global__ void cached_load_of_its_own_store(int *data, int *out)
{
    data[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = __ldg(data + 31 - threadIdx.x); // ERROR: aliasing read-only cache
}

__global__ void cached_load_then_store(int *data)
{
    data[threadIdx.x] = __ldg(data + threadIdx.x) + 1;
}

#define FRESH Buffer<int>(64)

int main()
{
    no_acquire<<<2, 1>>>(FRESH, FRESH, FRESH);
    no_acquire_with_the_line_cached<<<2, 1>>>(FRESH, FRESH, FRESH);
    one_lane_fences<<<2, 32>>>(FRESH, FRESH, FRESH);
    narrow_fence<<<2, 1>>>(FRESH, FRESH, FRESH);
    narrow_atomic<<<2, 32>>>(FRESH);
    wrong_flag<<<3, 1>>>(FRESH, FRESH, FRESH);
    wrong_mbarrier<<<1, 96>>>(FRESH);
    mbarrier_before_its_setup<<<1, 64>>>();
    shuffle_for_a_barrier<<<1, 32>>>(FRESH);
    reduce_in_step<<<1, 32>>>(FRESH);
    beside_a_tiles_scratch<<<1, 256>>>(Buffer<int>(256));
    word_against_byte<<<2, 1>>>(FRESH);
    load_that_feeds_no_swap<<<2, 1>>>(FRESH, FRESH);
    guard_before_an_atomic<<<3, 1>>>(FRESH);
    guard_of_other_work<<<2, 1>>>(FRESH, FRESH);
    volatile_stores<<<2, 1>>>(FRESH);
    volatile_update<<<2, 1>>>(FRESH);
    lock_without_fences<<<2, 1>>>(FRESH, FRESH);
    write_back_unchanged<<<2, 1>>>(FRESH, FRESH, 0);
    write_back_changed<<<2, 1>>>(FRESH, FRESH, 1);
    almost_one_value<<<300, 64>>>(FRESH);
    cached_load_of_its_own_store<<<1, 32>>>(FRESH, FRESH);
    cached_load_then_store<<<1, 32>>>(FRESH);
}
