// Loops that can never end, and ones that only take long or that something will release.
// NOT SANITIZED: the sanitizer's own threads never sleep for good
// clang-format off
#include "buffers.cuh"

#include <cuda/barrier>
#include <thread>
#include <unistd.h>

__device__ volatile int flags[2];
__device__ unsigned arrived;

__global__ void wait_for_each_other(int *spins)
{
    int count = 0;
    if (blockIdx.x == 0)
        for (unsigned nap = 8; !flags[1]; nap = min(2 * nap, 1000u), count++) // ERROR: deadlock element 1 of the 2-element __device__ variable `flags`, which holds 0
            __nanosleep(nap);
    else
        while (atomicAdd((int *)flags, 0) == 0) {} // NOTE: other wait
    flags[blockIdx.x] = 1;
    *spins = count;
}

// Shared memory leaves room for one block on each of the 132 multiprocessors.
__global__ void meet()
{
    atomicAdd(&arrived, 1);
    while (atomicAdd(&arrived, 0) < gridDim.x) {} // ERROR: deadlock 1 of the 133 blocks cannot start, since the card holds 132
}

__global__ void miss_an_arrival()
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0)
        init(&barrier, blockDim.x + 1);
    __syncthreads();
    unsigned long long token = barrier.arrive();
    unsigned done = 0, at = __cvta_generic_to_shared(&barrier);
    while (!done)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(at), "l"(token)); // ERROR: deadlock on the mbarrier
}

__global__ void read_only_once(const int *flag)
{
    for (int seen = *flag; seen != 7;) asm volatile("nanosleep.u32 1;"); // ERROR: deadlock loops for ever
}

__global__ void wait_for(volatile int *flag)
{
    while (!*flag) {}
}

__global__ void raise_flag(volatile int *flag)
{
    *flag = 1;
}

__global__ void wait_a_while(volatile int *flag)
{
    for (long long start = clock64(); !*flag && clock64() - start < 2000000000;) {}
}

__global__ void give_up(volatile int *flag)
{
    for (int tries = 0; !*flag && tries < 400000; tries++) {}
}

__global__ void outlive_the_program()
{
    while (!flags[0]) {} // ERROR: deadlock the program is ending
}

static void expect_deadlock()
{
    RETURNS(cudaErrorLaunchTimeout, cudaDeviceSynchronize());
    cudaGetLastError();
    OK(cudaDeviceReset());
}

// The main thread waits for the card for longer than the checker does, while another sleeps.
static void released_late()
{
    Buffer<int> flag(1);
    cudaStream_t first, second;

    OK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    wait_a_while<<<1, 1>>>(flag);
    give_up<<<1, 1>>>(flag);
    OK(cudaDeviceSynchronize());
    wait_for<<<2, 32, 0, first>>>(flag);
    std::thread other([&] {
        sleep(5);
        raise_flag<<<1, 1, 0, second>>>(flag);
    });
    OK(cudaStreamSynchronize(first));
    other.join();
    OK(cudaDeviceSynchronize());
}

int main()
{
    const int most_shared = 200 * 1024;
    int *out;

    released_late();
    OK(cudaMalloc(&out, sizeof(int)));
    wait_for_each_other<<<2, 1>>>(out);
    expect_deadlock();

    OK(cudaFuncSetAttribute(meet, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared));
    meet<<<132, 1, most_shared>>>();
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpyToSymbol(arrived, &(const unsigned &)0, sizeof(unsigned)));
    meet<<<133, 1, most_shared>>>();
    expect_deadlock();

    miss_an_arrival<<<1, 64>>>();
    expect_deadlock();
    OK(cudaMalloc(&out, sizeof(int)));
    OK(cudaMemset(out, 0, sizeof(int)));
    read_only_once<<<1, 1>>>(out);
    expect_deadlock();
    outlive_the_program<<<1, 1>>>();
}
