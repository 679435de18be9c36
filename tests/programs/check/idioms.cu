// Everyday kernels that lean on subtle guarantees. None may raise a finding.
// RUN: check
// RUN: check -arch=sm_75 --seed 5
#include "buffers.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_fp16.h>
#include <curand_kernel.h>

namespace cg = cooperative_groups;

// The total travels in the same word as the flag, so there is no fence.
__global__ void look_back(volatile unsigned long long *status, unsigned *tickets, int *out)
{
    __shared__ unsigned tile, before;
    if (threadIdx.x == 0) {
        tile = atomicAdd(tickets, 1);
        unsigned long long seen = 1ULL << 32;
        while (tile > 0 && !((seen = status[tile - 1]) >> 32)) {
        }
        before = (unsigned)seen;
        status[tile] = 1ULL << 32 | (before + blockDim.x);
    }
    __syncthreads();
    out[tile * blockDim.x + threadIdx.x] = before + threadIdx.x;
}

__global__ void append_together(int *count, int *out)
{
    if (threadIdx.x % 3)
        return;
    cg::coalesced_group group = cg::coalesced_threads();
    int first;
    if (group.thread_rank() == 0)
        first = atomicAdd(count, group.size());
    out[group.shfl(first, 0) + group.thread_rank()] =
        cg::reduce(group, 1, cg::plus<int>()) + cg::inclusive_scan(group, 1);
}

__global__ void wide_tiles(int *out)
{
    __shared__ cg::block_tile_memory<256> scratch;
    auto tile = cg::tiled_partition<128>(cg::this_thread_block(scratch));
    out[threadIdx.x] = cg::reduce(tile, 1, cg::plus<int>()) + tile.shfl(threadIdx.x, 63) +
                       cg::exclusive_scan(tile, 1);
}

__global__ void two_level_sum(const float *in, float *total, int n)
{
    __shared__ float partial[32];
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum += in[i] + 1;
    for (int step = 16; step; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x >= 32)
        return;
    sum = threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0;
    for (int step = 16; step; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}

__global__ void bitonic_sort(int *out)
{
    __shared__ int keys[128];
    unsigned t = threadIdx.x;
    keys[t] = t * 37 % 128;
    __syncthreads();
    for (unsigned size = 2; size <= 128; size *= 2) {
        for (unsigned stride = size / 2; stride; stride /= 2) {
            unsigned other = t ^ stride;
            if (other > t && (keys[t] > keys[other]) == !(t & size)) {
                int kept = keys[t];
                keys[t] = keys[other];
                keys[other] = kept;
            }
            __syncthreads();
        }
    }
    out[t] = keys[t];
}

__global__ void until_settled(int *out)
{
    __shared__ int level[64];
    level[threadIdx.x] = threadIdx.x;
    __syncthreads(); // REDUNDANT: the loop starts with another
    for (bool changed = true; __syncthreads_or(changed);) {
        int lower = min(level[threadIdx.x], level[max((int)threadIdx.x - 1, 0)]);
        changed = lower != level[threadIdx.x];
        __syncthreads();
        level[threadIdx.x] = lower;
    }
    out[threadIdx.x] = level[threadIdx.x];
}

__global__ void hand_made_grid_barrier(int *values, volatile unsigned *arrived)
{
    for (unsigned round = 1; round <= 4; round++) {
        int from = (blockIdx.x + 1) % gridDim.x * blockDim.x + threadIdx.x,
            half = gridDim.x * blockDim.x;
        values[round % 2 * half + blockIdx.x * blockDim.x + threadIdx.x] =
            values[(round + 1) % 2 * half + from] + 1;
        __threadfence();
        __syncthreads();
        if (threadIdx.x == 0) {
            atomicAdd((unsigned *)arrived, 1);
            while (*arrived < round * gridDim.x) {
            }
            __threadfence();
        }
        __syncthreads();
    }
}

__global__ void raise_if_higher(int *highest, float *least, __half *halves)
{
    int mine = blockIdx.x * blockDim.x + threadIdx.x;
    if (mine > *(volatile int *)highest)
        atomicMax(highest, mine);
    int seen = *(int *)least;
    while (__int_as_float(seen) > -mine) {
        int assumed = seen;
        if ((seen = atomicCAS((int *)least, assumed, __float_as_int(-mine))) == assumed)
            break;
    }
    atomicAdd(halves + mine % 2, __float2half(1));
}

struct Flags {
    unsigned low : 3, high : 9;
};

__global__ void set_bit_fields(Flags *unset, int *out, int value)
{
    unset[threadIdx.x].low = value;
    unset[threadIdx.x].high = value;
    __syncthreads();
    out[threadIdx.x] = unset[31 - threadIdx.x].low + unset[31 - threadIdx.x].high;
}

__global__ void seed(curandState *states)
{
    curand_init(1, threadIdx.x, 0, &states[threadIdx.x]);
}

__global__ void draw(curandState *states, float *out)
{
    curandState state = states[threadIdx.x];
    out[threadIdx.x] = curand_uniform(&state) + curand_normal(&state) * 0;
    states[threadIdx.x] = state;
}

int main()
{
    Buffer<int> out(2048), count(1), values(2 * 4 * 64);
    Buffer<unsigned> counters(2);
    Buffer<float> floats(1000), total(2);
    Buffer<curandState> states(4, true);

    look_back<<<16, 128>>>(Buffer<unsigned long long>(16), counters, out);
    EXPECT(out.at(2047) == 2047);
    append_together<<<2, 48>>>(count, out);
    EXPECT(count.at(0) == 32);
    wide_tiles<<<1, 256>>>(out);
    EXPECT(out.at(129) == 128 + 191 + 1);
    two_level_sum<<<3, 96>>>(floats, total, 1000);
    EXPECT(total.at(0) == 1000);
    bitonic_sort<<<1, 128>>>(out);
    EXPECT(out.at(77) == 77);
    until_settled<<<1, 64>>>(out);
    EXPECT(out.at(63) == 0);
    hand_made_grid_barrier<<<4, 64>>>(values, counters + 1);
    EXPECT(values.at(0) == 4);
    raise_if_higher<<<3, 64>>>(count, total + 1, Buffer<__half>(2));
    EXPECT(count.at(0) == 191 && total.at(1) == -191);
    set_bit_fields<<<1, 32>>>(Buffer<Flags>(32, true), out, 5);
    EXPECT(out.at(0) == 10);
    seed<<<1, 4>>>(states);
    draw<<<1, 4>>>(states, floats);
    EXPECT(floats.at(3) > 0 && floats.at(3) <= 1);
}
