// One mistake for each argument.
#include <cassert>
#include <cstdio>
#include <cstring>

__global__ void overrun(int *values)
{
    int i = 64 * blockIdx.x + threadIdx.x;
    if (i < 150)
        values[i] += 1; // before the overrun
    for (int lap = 0; lap < 3; lap++)
        if (i == 150)
            values[i + 30 * lap] = lap; // the overrun
}

__global__ void race(int *values)
{
    __shared__ int tile[64];
    for (int lap = 0; lap < 4; lap++) {
        tile[threadIdx.x] = lap; // the store
        __syncthreads();
        values[threadIdx.x] += tile[63 - threadIdx.x];
        if (lap != 2)
            __syncthreads();
    }
}

__global__ void unset(int *values)
{
    __shared__ int tile[8];
    if (threadIdx.x != 5)
        tile[threadIdx.x] = 1;
    __syncthreads();
    int sum = 0;
    for (int k = 0; k < 8; k++)
        sum += tile[k]; // the unset read
    values[threadIdx.x] = sum > 3 ? values[sum % 4 + 100] : 0;
}

__global__ void unread(int *values)
{
    __shared__ int tile[8];
    if (threadIdx.x != 6)
        tile[threadIdx.x] = 1;
    values[threadIdx.x] = tile[threadIdx.x] + 1; // never copied back
}

__global__ void asserts(int *values)
{
    int i = 64 * blockIdx.x + threadIdx.x;
    assert(i != 77); // the assertion
}

__global__ void stuck(int *values)
{
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1, 64;"); // the first barrier
    else
        asm volatile("bar.sync 2, 64;");
}

__global__ void counts(volatile int *values)
{
    for (unsigned long long lap = 1; lap; lap++)
        values[0] = lap; // the long loop
}

__global__ void harmless(int *values)
{
    values[0] = 1;
}

int main(int count, char **arguments)
{
    const char *which = arguments[1];
    int *values, copied[400];
    cudaMalloc(&values, 200 * sizeof(int));
    cudaMemset(values, 0, 200 * sizeof(int));
    if (!strcmp(which, "overrun"))
        overrun<<<3, 64>>>(values);
    if (!strcmp(which, "race"))
        race<<<1, 64>>>(values);
    if (!strcmp(which, "unset"))
        unset<<<1, 8>>>(values);
    if (!strcmp(which, "unread")) {
        unread<<<1, 8>>>(values);
        cudaFree(values);
        return cudaDeviceReset();
    }
    if (!strcmp(which, "asserts"))
        asserts<<<2, 64>>>(values);
    if (!strcmp(which, "stuck"))
        stuck<<<1, 64>>>(values);
    if (!strcmp(which, "counts")) {
        puts("counting");
        fflush(stdout);
        counts<<<1, 1>>>(values);
    }
    if (!strcmp(which, "copy"))
        return cudaMemcpy(copied, values, sizeof copied, cudaMemcpyDefault); // the copy
    harmless<<<1, 1>>>(values);
    cudaError_t error = cudaMemcpy(copied, values, 200 * sizeof(int), cudaMemcpyDefault);
    printf("%s %d\n", cudaGetErrorName(error), error ? 0 : copied[1]);
    cudaFree(values);
}
