// The near miss of each order in results.cu.
// RUN: check -rdc=true
// RUN: check -rdc=true --engine jit
#include "../expect.cuh"

constexpr int N = 64;

__global__ void read_without_barrier(const int *values, int *out)
{
    out[threadIdx.x] = values[threadIdx.x]; // ERROR: global-race a child sees only what came before
}

__global__ void no_barrier(int *values, int *out)
{
    values[threadIdx.x] = threadIdx.x; // NOTE: other access
    if (threadIdx.x == 0)
        read_without_barrier<<<1, 2>>>(values, out); // NOTE: launch
}

__global__ void read_other_block(const int *values, int *out)
{
    out[threadIdx.x] = values[threadIdx.x]; // ERROR: global-race from which it descends
}

__global__ void barrier_of_one_block(int *values, int *out)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    __syncthreads();
    if (blockIdx.x == 1 && threadIdx.x == 0)
        read_other_block<<<1, N>>>(values, out);
}

__global__ void produce(int *values)
{
    *values = 9; // ERROR: global-race its parent cannot wait for it
}

__global__ void middle(int *values)
{
    produce<<<1, 1, 0, cudaStreamTailLaunch>>>(values);
}

__global__ void reads_grandchilds_result(int *values, int *out)
{
    middle<<<1, 1>>>(values);
    *out = *values;
}

__global__ void bump_in_two_streams(int *value)
{
    *value += 1; // ERROR: stream-race each block has a default stream of its own
}

__global__ void from_two_blocks(int *values, int *)
{
    bump_in_two_streams<<<1, 1>>>(values); // NOTE: other launch
}

__global__ void read_without_event(const int *values, int *out)
{
    *out = *values; // ERROR: stream-race cudaMemsetAsync writes it
}

__global__ void event_too_early(int *values, int *out)
{
    cudaStream_t other;
    cudaEvent_t event;

    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaEventRecord(event);
    cudaMemsetAsync(values, 1, sizeof(int));
    cudaStreamWaitEvent(other, event, 0);
    read_without_event<<<1, 1, 0, other>>>(values, out);
}

__device__ unsigned finished;

__global__ void read_without_fence(const int *values, int *out)
{
    out[threadIdx.x] = values[threadIdx.x]; // ERROR: global-race
}

__global__ void last_block_without_fence(int *values, int *out)
{
    values[blockIdx.x] = 2;
    if (atomicAdd(&finished, 1) == gridDim.x - 1)
        read_without_fence<<<1, 2>>>(values, out);
}

__global__ void write_in_a_child(int *values)
{
    *values = 3;
}

__global__ void start_a_writer(int *values)
{
    write_in_a_child<<<1, 1>>>(values);
}

__global__ void read_in_another_stream(const int *values, int *out)
{
    *out = *values; // ERROR: stream-race
}

int main()
{
    int *values, *out;
    cudaStream_t first, second;

    OK(cudaMalloc(&values, N * sizeof(int)) || cudaMalloc(&out, N * sizeof(int)));
    OK(cudaMemset(values, 0, N * sizeof(int)));
    no_barrier<<<1, 2>>>(values, out);
    barrier_of_one_block<<<2, N / 2>>>(values, out);
    reads_grandchilds_result<<<1, 1>>>(values, out);
    from_two_blocks<<<2, 1>>>(values, out);
    event_too_early<<<1, 1>>>(values, out);
    last_block_without_fence<<<2, 1>>>(values, out);
    OK(cudaStreamCreate(&first) || cudaStreamCreate(&second));
    start_a_writer<<<1, 1, 0, first>>>(values);
    read_in_another_stream<<<1, 1, 0, second>>>(values, out);
    OK(cudaFree(values) || cudaFree(out));
}
