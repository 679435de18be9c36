// Calls that a kernel may not make, and faults in its children. Each has the kernel's line.
// RUN: check -rdc=true
#include "../expect.cuh"

#include <cassert>

__global__ void nothing(int *)
{
}

__global__ void overrun(int *values)
{
    values[threadIdx.x] = 1; // ERROR: out-of-bounds element 8
}

__global__ void use_freed(int *heap)
{
    *heap = 1; // ERROR: use-after-free
}

__device__ __noinline__ int *hidden(int *pointer)
{
    asm volatile("" : "+l"(pointer));
    return pointer;
}

__global__ void misuse(int *values, cudaStream_t hosts)
{
    __shared__ int shared;
    int local = 0, *heap = (int *)malloc(sizeof(int));
    cudaStream_t stream;

    nothing<<<1, 2048>>>(values); // ERROR: launch-config
    assert(cudaGetLastError() == cudaErrorInvalidConfiguration && !cudaGetLastError());
    nothing<<<1, 1>>>(hidden(&local));     // ERROR: launch-config thread's local memory
    nothing<<<1, 1>>>(hidden(&shared));    // ERROR: launch-config block's shared memory
    nothing<<<1, 1, 0, hosts>>>(values);   // ERROR: launch-config not made by this grid
    cudaStreamCreateWithFlags(&stream, 2); // ERROR: launch-config cudaStreamNonBlocking
    cudaMemsetAsync(values, 0, 36);        // ERROR: bad-copy
    overrun<<<1, 9>>>(values);             // NOTE: launch
    use_freed<<<1, 1>>>(heap);
    free(heap);
}

__global__ void flood(int count)
{
    for (int i = 0; i < count; i++)
        nothing<<<1, 1>>>(nullptr); // WARNING: launch-resources a card may refuse
}

__global__ void flood_the_tail(int count)
{
    for (int i = 0; i < count; i++)
        nothing<<<1, 1, 0, cudaStreamTailLaunch>>>(nullptr); // ERROR: launch-resources is refused
}

__global__ void fill_to_the_limit(int count)
{
    for (int i = 0; i < count; i++)
        nothing<<<1, 1, 0, cudaStreamTailLaunch>>>(nullptr);
}

int main()
{
    int *values;
    cudaStream_t stream;

    OK(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 64));
    OK(cudaMalloc(&values, 8 * sizeof(int)) || cudaStreamCreate(&stream));
    misuse<<<1, 1>>>(values, stream);
    flood<<<1, 1>>>(65);
    flood_the_tail<<<1, 1>>>(65);
    fill_to_the_limit<<<1, 1>>>(64);
    OK(cudaFree(values));
}
