// CUDA does not promise that a child runs while its parent waits, but a card lets it.
// RUN: check -rdc=true
// RUN: run -rdc=true --engine jit
#include "../expect.cuh"

#include <cuda/atomic>

using Flag = cuda::atomic<int, cuda::thread_scope_device>;

__device__ Flag rounds_done;
__managed__ int total, part;

__global__ void child(int round)
{
    part = round;
    rounds_done.store(round, cuda::memory_order_release);
}

__global__ void parent()
{
    child<<<1, 1>>>(1);
    while (rounds_done.load(cuda::memory_order_acquire) < 1) {
    }
    total += part;
    child<<<1, 1>>>(2);
    while (rounds_done.load(cuda::memory_order_acquire) < 2) {
    }
    total += part;
}

int main()
{
    parent<<<1, 1>>>();
    OK(cudaDeviceSynchronize());
    EXPECT(total == 3);
}
