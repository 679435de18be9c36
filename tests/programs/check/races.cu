// One race in each kernel.
// RUN: check
// RUN: check -G
// clang-format off
#include "buffers.cuh"

#include <cuda_pipeline.h>

template <int N> __global__ void transpose_3d(float *out)
{
    __shared__ float cube[N][N][N];
    cube[threadIdx.z][threadIdx.y][threadIdx.x] = threadIdx.x; // NOTE: other access
    out[(threadIdx.z * N + threadIdx.y) * N + threadIdx.x] = cube[threadIdx.x][threadIdx.y][threadIdx.z]; // FINDING: shared-race `cube`
}

__device__ __noinline__ void refill(int *tile, int round)
{
    tile[threadIdx.x] = round + threadIdx.x; // NOTE: other access
}

__global__ void reuse_too_soon(int *out, int rounds)
{
    extern __shared__ int tile[];
    int sum = 0;
    for (int round = 0; round < rounds; round++) {
        refill(tile, round);
        __syncthreads();
        sum += tile[(threadIdx.x + 32) % blockDim.x]; // FINDING: shared-race __syncthreads()
    }
    out[threadIdx.x] = sum;
}

__global__ void shift_in_one_warp(char *out)
{
    __shared__ char text[33];
    text[threadIdx.x] = text[32] = 'a';
    __syncthreads();
    text[threadIdx.x] = text[threadIdx.x] + text[threadIdx.x + 1]; // FINDING: shared-race __syncwarp()
    __syncthreads();
    out[threadIdx.x] = text[31 - threadIdx.x];
}

__global__ void count_before_clearing(int *out)
{
    __shared__ int count;
    if (threadIdx.x == 0)
        count = 0; // NOTE: other access
    atomicAdd(&count, 1); // FINDING: shared-race variable `count`
    __syncthreads();
    out[threadIdx.x] = count;
}

__global__ void read_while_counting(int *out)
{
    __shared__ int bins[64];
    bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[threadIdx.x * 7 % 64], 1); // NOTE: other access
    out[threadIdx.x] = bins[threadIdx.x]; // FINDING: shared-race
}

__global__ void half_a_warp_waits(int *out)
{
    __shared__ int slots[32];
    slots[threadIdx.x] = threadIdx.x; // NOTE: other access
    __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
    out[threadIdx.x] = slots[threadIdx.x ^ 16]; // FINDING: shared-race
}

__global__ void use_before_landing(const int *in, int *out)
{
    __shared__ int stage[64];
    __pipeline_memcpy_async(&stage[threadIdx.x], &in[threadIdx.x], sizeof(int));
    __pipeline_commit();
    __syncthreads();
    out[threadIdx.x] = stage[threadIdx.x]; // FINDING: shared-race wait for the copy
    __pipeline_wait_prior(0);
}

__global__ void smooth_in_place(double *values, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double next = i + 1 < n ? values[i + 1] : 0; // FINDING: global-race of block
    __syncthreads();
    values[i] = next + 1; // NOTE: other access
}

__global__ void forget_block_index(int *out)
{
    out[threadIdx.x] = blockIdx.x; // FINDING: global-race a place of its own
}

__global__ void last_block_without_fence(int *parts, unsigned *ticket, int *total)
{
    parts[blockIdx.x] = blockIdx.x; // NOTE: other access
    if (atomicInc(ticket, gridDim.x) == gridDim.x - 1)
        for (int i = 0; i < gridDim.x; i++)
            *total += parts[i]; // FINDING: global-race __threadfence()
}

__global__ void signal_for_others_too_soon(int *parts, unsigned *ticket, int *total)
{
    parts[blockIdx.x * blockDim.x + threadIdx.x] = 1; // NOTE: other access
    if (threadIdx.x != 0)
        return;
    __threadfence();
    if (atomicInc(ticket, gridDim.x) == gridDim.x - 1)
        *total = parts[blockDim.x - 1]; // FINDING: global-race
}

__global__ void narrow_scope(int *count)
{
    atomicAdd_block(count, 1); // FINDING: global-race block scope
}

int main()
{
    Buffer<int> ints(1024), more(1024);
    Buffer<unsigned> tickets(2);
    transpose_3d<4><<<1, dim3(4, 4, 4)>>>(Buffer<float>(64));
    reuse_too_soon<<<1, 128, 128 * sizeof(int)>>>(ints, 3);
    shift_in_one_warp<<<1, 32>>>(Buffer<char>(32));
    count_before_clearing<<<1, 64>>>(ints);
    read_while_counting<<<1, 64>>>(ints);
    half_a_warp_waits<<<1, 32>>>(ints);
    use_before_landing<<<1, 64>>>(ints, more);
    smooth_in_place<<<4, 64>>>(Buffer<double>(256), 256);
    forget_block_index<<<dim3(3, 2), 32>>>(ints);
    last_block_without_fence<<<8, 1>>>(ints, tickets, more);
    signal_for_others_too_soon<<<8, 64>>>(ints, tickets + 1, more);
    narrow_scope<<<2, 32>>>(ints);
    OK(cudaDeviceSynchronize());
}
