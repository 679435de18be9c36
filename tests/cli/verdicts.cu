// Does what its argument names. test_verdicts.py builds it in several ways and places.
#include <cstdio>
#include <cstring>

#include <cub/device/device_scan.cuh>

// Neither its name nor that of the variable below may sway a checker.
namespace cub
{
__global__ void add_to_unset(int *out, int n)
{
    __shared__ int tile[128];
    if (threadIdx.x < n)
        tile[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x] + 1;
}

template <class T> __global__ void DeviceScanKernel(T *values)
{
    values[blockIdx.x] = values[blockIdx.x + 1] + 1;
}
} // namespace cub

__global__ void skip_a_barrier(int *out, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        bool returned = threadIdx.x >= 64;
        if (!returned)
            __syncthreads();
        out[threadIdx.x] += round;
    }
}

__global__ void take_turns(unsigned *next, unsigned *order)
{
    unsigned steps = threadIdx.x % 4;
    while (steps--)
        __nanosleep(0);
    order[atomicAdd(next, 1)] = blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void count_together(const unsigned *in, unsigned *out)
{
    unsigned value = in[threadIdx.x] + threadIdx.x + 1;
    while (value > 1)
        value = value % 2 ? 3 * value + 1 : value / 2;
    out[threadIdx.x] = __popc(__activemask()) + value;
}

static void print_schedules(unsigned *values)
{
    unsigned host[256];
    cudaStream_t streams[8];

    take_turns<<<4, 64>>>(values + 256, values);
    cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost);
    printf("threads %u %u %u\n", host[0], host[100], host[255]);
    count_together<<<1, 32>>>(values + 512, values);
    cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost);
    printf("lanes %u\n", host[26] - 1);
    for (int i = 0; i < 8; i++) {
        cudaStreamCreate(&streams[i]);
        take_turns<<<1, i + 1, 0, streams[i]>>>(values + 257, values + 600);
    }
    cudaMemcpy(host, values + 600, sizeof host, cudaMemcpyDeviceToHost);
    printf("streams");
    for (int i = 0; i < 36; i++)
        printf(" %u", host[i]);
}

static void scan_in_place(int *values, int count)
{
    size_t bytes = 0;
    void *scratch;

    cub::DeviceScan::InclusiveSum(nullptr, bytes, values, values, count);
    cudaMalloc(&scratch, bytes);
    cub::DeviceScan::InclusiveSum(scratch, bytes, values + 1, values, count);
    cudaFree(scratch);
}

int main(int count, char **arguments)
{
    const int size = 1 << 15;
    const auto asked = [&](const char *way) { return strcmp(arguments[1], way) == 0; };
    int *values;

    cudaMalloc(&values, (size + 1) * sizeof(int));
    cudaMemset(values, 0, (size + 1) * sizeof(int));
    if (asked("unset"))
        cub::add_to_unset<<<1, 128>>>(values, 96);
    if (asked("own scan"))
        cub::DeviceScanKernel<<<2, 1>>>(values);
    if (asked("scan"))
        scan_in_place(values, size);
    if (asked("barrier"))
        skip_a_barrier<<<1, 128>>>(values, count);
    if (asked("schedules"))
        print_schedules((unsigned *)values);
    if (asked("ignored"))
        cudaSetDevice(7);
    if (asked("looked at") && cudaSetDevice(7) != cudaSuccess)
        puts("no such card");
    if (asked("leak"))
        take_turns<<<1, 1>>>((unsigned *)values, (unsigned *)values + 1);
    else
        cudaFree(values);
}
