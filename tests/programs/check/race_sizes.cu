// No grid is too large for a race to be found, and no heap block too small.
// clang-format off
#include "buffers.cuh"

__device__ int *heap_word;

__global__ void far_apart(int *word)
{
    if (blockIdx.x == 1 || blockIdx.x == gridDim.x - 1) *word = blockIdx.x; // ERROR: global-race
}

__global__ void allocate()
{
    heap_word = (int *)malloc(sizeof(int));
}

__global__ void in_a_small_heap_block()
{
    *heap_word = blockIdx.x + 1; // ERROR: global-race
}

__global__ void release()
{
    free(heap_word);
}

int main()
{
    far_apart<<<(1 << 21) + 1, 1>>>(Buffer<int>(1));
    allocate<<<1, 1>>>();
    in_a_small_heap_block<<<2, 1>>>();
    release<<<1, 1>>>();
    OK(cudaDeviceSynchronize());
}
