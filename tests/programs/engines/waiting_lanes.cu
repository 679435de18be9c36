// Lanes wait for a sibling's long loop on either engine, unless the loop is waiting for them.
// RUN: run --engine interpreter
// RUN: run --engine jit
#include "../expect.cuh"

__device__ __noinline__ unsigned mix(unsigned x)
{
    return (x ^ x >> 7) * 2654435761u + 1;
}

template <bool calls> __global__ void only_long(unsigned *out, int laps)
{
    unsigned x = threadIdx.x;

    if (threadIdx.x % 2)
#pragma unroll 1
        for (int lap = 0; lap < laps; lap++)
            x = calls ? mix(x) : x * x + lap;
    out[32 + threadIdx.x] = x;
    out[threadIdx.x] = __activemask();
}

__device__ unsigned plain_load(const unsigned *from)
{
    unsigned value;

    asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
    return value;
}

/* If it leaves a trail it never repeats itself. */
template <bool leaves_trail> __global__ void waits_with_plain_loads(unsigned *flag)
{
    if (threadIdx.x == 0)
        for (unsigned lap = 0; !plain_load(flag); lap++)
            if (leaves_trail)
                flag[1] = lap;
    flag[0] = 1;
}

__global__ void never_ends(unsigned *out, unsigned step)
{
    unsigned at = 1;

    if (threadIdx.x == 3)
        while (at != 0) // ERROR: deadlock
            at = (at + step) % 64;
    out[threadIdx.x] = at;
}

int main()
{
    unsigned *out;

    OK(cudaMallocManaged(&out, 64 * sizeof *out));
    for (auto kernel : {only_long<false>, only_long<true>}) {
        kernel<<<1, 32>>>(out, 100000);
        OK(cudaDeviceSynchronize());
        for (int lane = 0; lane < 32; lane++)
            EXPECT(out[lane] == ~0u);
    }
    for (auto kernel : {waits_with_plain_loads<false>, waits_with_plain_loads<true>}) {
        out[0] = 0;
        kernel<<<1, 32>>>(out);
        OK(cudaDeviceSynchronize());
        EXPECT(out[0] == 1);
    }
    never_ends<<<1, 32>>>(out, 64);
    EXPECT(cudaDeviceSynchronize() != cudaSuccess);
}
