// Compiled code spares the checkers what repeats, and looks for itself at what is defined. Each
// fault here is in one late block of many that are otherwise alike, and both engines must find it.
// RUN: check --engine jit
// RUN: check --engine interpreter
#include "../expect.cuh"

#include <cuda_fp16.h>
#include <cuda_pipeline.h>

constexpr int BLOCKS = 200, THREADS = 64, LATE = 170, ALL = BLOCKS * THREADS;

__device__ int own()
{
    return blockIdx.x * THREADS + threadIdx.x;
}

__global__ void reads_a_neighbour(int *out, int late)
{
    __shared__ int tile[THREADS];

    tile[threadIdx.x] = 1;
    __syncthreads();
    tile[threadIdx.x] = own();
    out[own()] = tile[(threadIdx.x + (blockIdx.x == late) * 32) % THREADS]; // ERROR: shared-race
}

// Only the values differ from those of the earlier blocks.
__global__ void stores_other_values(int *out, int late)
{
    __shared__ int flag, other;

    flag = blockIdx.x == late ? threadIdx.x : 7; // ERROR: shared-race
    __syncthreads();
    if (threadIdx.x % 32 == 0)
        other = blockIdx.x == late ? threadIdx.x : 7; // ERROR: shared-race
    __syncthreads();
    out[own()] = flag + other;
}

// The copy was made two barriers before, in episodes that had been spared.
__global__ void uses_a_copy_early(const int *in, int *out, int late)
{
    __shared__ int stages[2][THREADS];

    stages[0][threadIdx.x] = 0;
    __pipeline_memcpy_async(&stages[1][threadIdx.x], in + own(), 4);
    __pipeline_commit();
    __syncthreads();
    int sum = stages[0][threadIdx.x ^ 32];
    __syncthreads();
    sum += stages[blockIdx.x == late][threadIdx.x ^ 1]; // ERROR: shared-race
    __pipeline_wait_prior(0);
    __syncthreads();
    out[own()] = sum + stages[1][threadIdx.x ^ 2];
}

__global__ void waits_apart(int *out, int late)
{
    __syncthreads();
    if (blockIdx.x != late || threadIdx.x < 32) {
        out[own()] = 1;
        __syncthreads(); // ERROR: barrier-divergence
        out[own()] += 2;
    } else {
        __syncthreads();
        atomicExch(out + own(), 0);
    }
}

__global__ void reads_padding(int *out, int late)
{
    __shared__ int tile[THREADS + 1];

    tile[threadIdx.x] = own();
    __syncthreads();
    if (tile[threadIdx.x + (blockIdx.x == late)] > 5) // ERROR: uninitialized
        out[own()] = 1;
}

__global__ void leaves_a_gap(int *out, int late)
{
    if (own() != late * THREADS + 9)
        out[own()] = own();
}

__global__ void reads_the_gap(const int *in, int *out)
{
    if (in[own()] > 5) // ERROR: uninitialized
        out[own()] = 1;
}

__global__ void reads_a_stale_stack(const int *in, int *out, int late)
{
    int own_values[8];

    for (int i = 0; i < 8 - (blockIdx.x == late); i++)
        own_values[(i + in[own()]) % 8] = i;
    if (own_values[(7 + in[own()]) % 8] > 3) // ERROR: uninitialized
        out[own()] = 1;
}

__global__ void makes_a_nan(const int *in, float *out, int late)
{
    float x = in[own()] + 2;
    int wrong_turn = blockIdx.x == late ? 100 : -1;

    for (int i = 0; i < late; i++)
        x = sqrtf(x + (i == wrong_turn ? -9 : 1)); // FINDING: arithmetic
    out[own()] = x;
}

__global__ void overflows_a_half(const int *in, half *out, int late)
{
    half x = __float2half(in[own()] + (blockIdx.x == late ? 300.0F : 3.0F));

    out[own()] = x * x; // FINDING: arithmetic
}

__global__ void races_between_rows(int *out, int late)
{
    int row = blockIdx.x * 4 + threadIdx.y - (blockIdx.x == late && threadIdx.y == 3);

    out[row * 17 + threadIdx.x] = threadIdx.y; // ERROR: global-race
}

// Its loads are told as one extent, which ends where the other stream's first store would begin.
__global__ void reads_a_window(const int *in, int *out)
{
    out[own()] = in[own()] + in[own() + 1] + in[own() + 2];
}

__global__ void stores_beyond(int *at)
{
    *at = 1;
}

__global__ void stores_at_the_end(int *at)
{
    *at = 1; // ERROR: stream-race
}

template <class T> static T *buffer(bool is_cleared = true)
{
    T *start;

    OK(cudaMalloc(&start, 2 * ALL * sizeof(T)));
    if (is_cleared)
        OK(cudaMemset(start, 0, 2 * ALL * sizeof(T)));
    return start;
}

int main()
{
    int *in = buffer<int>(), *out = buffer<int>(), *fresh = buffer<int>(false);
    float *floats = buffer<float>();
    half *halves = buffer<half>();
    cudaStream_t streams[2];

    reads_a_neighbour<<<BLOCKS, THREADS>>>(out, LATE);
    stores_other_values<<<BLOCKS, THREADS>>>(out, LATE);
    uses_a_copy_early<<<BLOCKS, THREADS>>>(in, out, LATE);
    waits_apart<<<BLOCKS, THREADS>>>(out, LATE);
    reads_padding<<<BLOCKS, THREADS>>>(out, LATE);
    leaves_a_gap<<<BLOCKS, THREADS>>>(fresh, LATE);
    reads_the_gap<<<BLOCKS, THREADS>>>(fresh, out);
    reads_a_stale_stack<<<BLOCKS, THREADS>>>(in, out, LATE);
    makes_a_nan<<<BLOCKS, THREADS>>>(in, floats, LATE);
    overflows_a_half<<<BLOCKS, THREADS>>>(in, halves, LATE);
    races_between_rows<<<BLOCKS, dim3(16, 4)>>>(out, LATE);
    OK(cudaDeviceSynchronize());
    for (cudaStream_t &stream : streams)
        OK(cudaStreamCreate(&stream));
    reads_a_window<<<BLOCKS, THREADS, 0, streams[0]>>>(in, out);
    stores_beyond<<<1, 1, 0, streams[1]>>>(in + ALL + 2);
    stores_at_the_end<<<1, 1, 0, streams[1]>>>(in + ALL + 1);
    OK(cudaDeviceSynchronize());
    return cudaDeviceReset();
}
