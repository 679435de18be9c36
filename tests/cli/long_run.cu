// `long_run parts` launches kernels that depend on each other, and one that races in its third
// launch. `long_run wait` launches one again and again, until it reads a line.
#include <cstdio>
#include <cstring>
#include <poll.h>

__global__ void fill(int *values)
{
    values[threadIdx.x] = threadIdx.x;
}

__global__ void fill_through(int **pointers)
{
    (*pointers)[threadIdx.x] = threadIdx.x;
}

template <int STEP> __global__ void add(const int *a, const int *b, int *sums, bool races)
{
    if (a[threadIdx.x] + b[threadIdx.x] >= 0)
        sums[races ? 0 : threadIdx.x] = threadIdx.x + STEP;
}

__global__ void signal(volatile int *flag)
{
    __threadfence_system();
    *flag = 1;
}

static void parts(int *a, int *b, int *sums)
{
    int **pointers, *pinned, results[64];

    cudaMalloc(&pointers, sizeof b);
    cudaMemcpy(pointers, &b, sizeof b, cudaMemcpyHostToDevice);
    cudaMallocHost(&pinned, 65 * sizeof *pinned);
    pinned[64] = 0;
    fill<<<1, 64>>>(a);
    fill_through<<<1, 64>>>(pointers);
    for (int launch = 1; launch <= 3; launch++)
        add<1><<<1, 64>>>(a, b, sums, launch == 3);
    cudaMemcpy(results, sums, sizeof results, cudaMemcpyDeviceToHost);
    add<1><<<1, 64>>>(a, b, pinned, false);
    signal<<<1, 1>>>(pinned + 64);
    while (!*(volatile int *)&pinned[64]) {
    }
    printf("%d %d\n", results[63], pinned[5]);
}

int main(int, char **arguments)
{
    int *a, *b, *sums;
    pollfd input = {0, POLLIN};

    cudaMalloc(&a, 256);
    cudaMalloc(&b, 256);
    cudaMalloc(&sums, 256);
    if (strcmp(arguments[1], "parts") == 0) {
        parts(a, b, sums);
    } else {
        puts("before");
        fill<<<1, 64>>>(a);
        add<1><<<1, 64>>>(a, a, sums, true);
        while (poll(&input, 1, 10) == 0)
            fill<<<1, 64>>>(a);
        puts("after");
    }
    return cudaDeviceSynchronize() || cudaDeviceReset();
}
