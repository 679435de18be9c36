// Makes one mistake, then ends in the way that its argument names. test_findings.py drives it.
#include <cstdlib>
#include <cstring>
#include <unistd.h>

__global__ void overrun(int *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

__global__ void accumulate(int *total)
{
    *total += 1;
}

__global__ void wait_for_ever(volatile int *flag)
{
    while (*flag != -1) {
    }
}

__global__ void give_up()
{
    __trap();
}

int main(int count, char **arguments)
{
    const char *way = count > 1 ? arguments[1] : "";
    int *values;

    cudaMalloc(&values, 1000 * sizeof(int));
    overrun<<<4, 256>>>(values);
    if (strcmp(way, "race") == 0)
        accumulate<<<500, 64>>>(values);
    if (strcmp(way, "spin") == 0)
        wait_for_ever<<<2, 32>>>(values);
    if (strcmp(way, "trap") == 0)
        give_up<<<1, 1>>>();
    cudaDeviceSynchronize();
    if (strcmp(way, "abort") == 0)
        abort();
    if (strcmp(way, "_exit") == 0)
        _exit(3);
}
