// Compiled code that comes back to the same state hands over, and the interpreter proves the loop.
// RUN: run --engine jit
// RUN: check --engine jit
#include "../expect.cuh"

__global__ void never_converges(unsigned *out, unsigned step)
{
    unsigned at = threadIdx.x * 2 + 1, turns = 0;

    while (at != 0) { // ERROR: deadlock
        at = (at + step) % 64;
        turns++;
    }
    out[threadIdx.x] = turns;
}

int main()
{
    unsigned *out;

    OK(cudaMalloc(&out, 32 * sizeof *out));
    never_converges<<<1, 32>>>(out, 64);
    EXPECT(cudaDeviceSynchronize() != cudaSuccess);
}
