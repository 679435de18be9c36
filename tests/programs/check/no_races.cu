// Ways of sharing data that are right, and must raise nothing.
// RUN: check
// RUN: check -G
#include "buffers.cuh"

#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;

__global__ void same_value(int *found)
{
    __shared__ int any;
    any = 7;
    *found = any;
}

__global__ void spin_lock(int *lock, int *count)
{
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    __threadfence();
    ++*count;
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void shared_lock(int *out)
{
    __shared__ int lock, count;
    if (threadIdx.x == 0)
        lock = count = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1) != 0) {
    }
    __threadfence_block();
    count++;
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    *out = count;
}

__global__ void last_block(int *parts, unsigned *ticket, int *total)
{
    __shared__ bool is_last;
    parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicAdd(ticket, 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (!is_last)
        return;
    for (int block = 0; block < gridDim.x; block++)
        atomicAdd(total, parts[block * blockDim.x + threadIdx.x]);
    if (threadIdx.x == 0)
        *ticket = 0;
}

// Each block waits for the one after it, so all must be resident at once.
__global__ void chain(int *values, volatile int *ready)
{
    int next = blockIdx.x + 1, sum = 0;
    if (next < gridDim.x) {
        while (!ready[next]) {
        }
        __threadfence();
        sum = values[next];
    }
    values[blockIdx.x] = sum + 1;
    __threadfence();
    ready[blockIdx.x] = 1;
}

__global__ void release_and_acquire(int *message, int *flag, int *out)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> signal(*flag);
    if (blockIdx.x == 1) {
        *message = 42;
        signal.store(1, cuda::memory_order_release);
        return;
    }
    while (!signal.load(cuda::memory_order_acquire)) {
    }
    *out = *message;
}

__global__ void add_by_swapping(unsigned long long *total)
{
    unsigned long long seen = *total, assumed;
    do {
        assumed = seen;
        seen = atomicCAS(total, assumed, assumed + 3);
    } while (seen != assumed);
}

__global__ void neighbouring_bytes(char *text)
{
    __shared__ short pairs[64];
    pairs[threadIdx.x] = threadIdx.x;
    cg::tiled_partition<8>(cg::this_thread_block()).sync();
    text[blockIdx.x + gridDim.x * threadIdx.x] = pairs[threadIdx.x ^ 7];
}

__global__ void producer_and_consumer(int *out)
{
    __shared__ int slots[32];
    if (threadIdx.x < 32) {
        slots[threadIdx.x] = threadIdx.x;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (threadIdx.x < 64) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[threadIdx.x] = slots[63 - threadIdx.x];
    }
}

__global__ void split_barrier(int *out)
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int slots[96];
    if (threadIdx.x == 0)
        init(&barrier, blockDim.x);
    __syncthreads();
    slots[threadIdx.x] = threadIdx.x;
    barrier.wait(barrier.arrive());
    out[threadIdx.x] = slots[95 - threadIdx.x];
}

__global__ void two_stages(const int *in, int *out)
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    __shared__ __align__(16) int stages[2][96];
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state);
    int sum = 0;
    for (int tile = 0, fetched = 0; tile < 4; tile++) {
        for (; fetched < min(tile + 2, 4); fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(cg::this_thread_block(), stages[fetched % 2], in + 96 * fetched,
                               sizeof stages[0], pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        sum += stages[tile % 2][95 - threadIdx.x] + 1;
        pipeline.consumer_release();
    }
    out[threadIdx.x] = sum;
}

__global__ void return_early(int *out, int n)
{
    __shared__ int slots[128];
    if (threadIdx.x >= n) {
        atomicExch(out + threadIdx.x, -1);
        return;
    }
    slots[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = slots[n - 1 - threadIdx.x];
}

__global__ void retire_one_by_one(int *out)
{
    for (int round = 0; round < threadIdx.x / 8; round++) {
        __syncthreads(); // REDUNDANT: nothing is shared
        out[threadIdx.x] += round;
    }
}

// Of each two siblings, the second to arrive goes on to their parent.
__global__ void climb_a_tree(int *sums, int *arrivals)
{
    int node = (gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    sums[node] = 1;
    while (node /= 2) {
        __threadfence();
        if (atomicAdd(arrivals + node, 1) == 0)
            return;
        __threadfence();
        sums[node] = sums[2 * node] + sums[2 * node + 1];
    }
}

__global__ void meet_from_two_places(int *out)
{
    __shared__ int slots[32];
    if (threadIdx.x < 32) {
        slots[threadIdx.x] = threadIdx.x;
        cg::this_thread_block().sync(); // REDUNDANT: leaving counts as arriving
        atomicAdd(out, 1);
    } else {
        cg::this_thread_block().sync();
        out[threadIdx.x] = slots[threadIdx.x - 32];
    }
}

int main()
{
    Buffer<int> a(1024), b(1024), c(1024), d(1024);
    Buffer<unsigned> ticket(1);
    Buffer<unsigned long long> total(1);

    same_value<<<300, 64>>>(a);
    EXPECT(a.at(0) == 7);
    spin_lock<<<4, 48>>>(b, b + 32);
    EXPECT(b.at(32) == 4 * 48);
    shared_lock<<<2, 96>>>(a);
    EXPECT(a.at(0) == 96);
    last_block<<<8, 96>>>(a, ticket, c);
    EXPECT(c.at(0) == 8 * 96);
    chain<<<20, 1>>>(a, d);
    EXPECT(a.at(0) == 20);
    release_and_acquire<<<2, 1>>>(a, d + 100, c);
    EXPECT(c.at(0) == 42);
    add_by_swapping<<<3, 40>>>(total);
    EXPECT(total.at(0) == 3 * 40 * 3);
    neighbouring_bytes<<<3, 64>>>(Buffer<char>(3 * 64));
    producer_and_consumer<<<1, 96>>>(a);
    EXPECT(a.at(32) == 31);
    split_barrier<<<1, 96>>>(a);
    EXPECT(a.at(0) == 95);
    two_stages<<<1, 96>>>(Buffer<int>(4 * 96), a);
    EXPECT(a.at(0) == 4);
    return_early<<<1, 128>>>(a, 70);
    EXPECT(a.at(0) == 69 && a.at(70) == -1);
    retire_one_by_one<<<1, 64>>>(b + 64);
    EXPECT(b.at(64 + 63) == 21);
    climb_a_tree<<<4, 64>>>(a, Buffer<int>(256));
    EXPECT(a.at(1) == 256);
    meet_from_two_places<<<1, 64>>>(a);
    EXPECT(a.at(63) == 31);
}
