// Undefined values that matter, and ones that do not.
// RUN: check
// RUN: check -G
// clang-format off
#include "buffers.cuh"

#include <cuda_pipeline.h>

struct alignas(8) Padded {
    char tag;
    int value;
};

struct Fields {
    unsigned low : 3, high : 10;
};

__global__ void set_fields(Fields *items)
{
    items[threadIdx.x].low = 1;
    items[threadIdx.x].high = threadIdx.x;
}

__global__ void add_to_a_field(Fields *items)
{
    items[threadIdx.x].high += 2;
}

__global__ void fill_members(Padded *items)
{
    items[threadIdx.x].tag = 'a';
    items[threadIdx.x].value = threadIdx.x;
}

__global__ void move_padding(const Padded *items, Padded *copies, int *out)
{
    __shared__ Padded stage[32];
    stage[threadIdx.x] = items[threadIdx.x];
    __syncthreads();
    Padded item = stage[31 - threadIdx.x];
    item.tag++;
    copies[threadIdx.x] = item;
    out[threadIdx.x] = item.tag + item.value;
}

__global__ void load_and_discard(const float *unset, float *out, int n)
{
    float value = unset[threadIdx.x] * 2;
    out[threadIdx.x] = threadIdx.x < n ? value : 0;
}

__global__ void branch_on_it(const int *unset, int *out)
{
    if (unset[threadIdx.x] > 0) // FINDING: uninitialized decides a branch
        atomicAdd(out, 1);
}

__global__ void index_by_it(const int *unset, int *out)
{
    int index = unset[threadIdx.x]; // FINDING: uninitialized decides an address
    out[32 + threadIdx.x] = out[index];
}

template <class T> __device__ __noinline__ T doubled(const volatile T *from)
{
    return 2 * *from; // FINDING: uninitialized reaches global memory
}

__global__ void through_a_call(double *out)
{
    __shared__ double tile[4][8];
    if (threadIdx.y < 3)
        tile[threadIdx.y][threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.y * 8 + threadIdx.x] = doubled(&tile[threadIdx.y][threadIdx.x]);
}

__global__ void count_locally(const int *keys, int *out)
{
    int counts[16];
    for (int i = 0; i < 8; i++)
        counts[keys[i]]++; // FINDING: uninitialized where it is declared
    out[threadIdx.x] = counts[keys[threadIdx.x]];
}

__global__ void count_atomically(int *unset)
{
    atomicAdd(unset, 1); // FINDING: uninitialized cudaMemset
}

__global__ void add_to_managed(int *set, int *unset)
{
    set[threadIdx.x] += 1;
    unset[threadIdx.x] += 1; // FINDING: uninitialized managed buffer
}

__global__ void from_the_heap(int *out)
{
    int *block = (int *)malloc(4 * sizeof(int));
    block[0] = 1;
    *out = block[0] + block[threadIdx.x + 1]; // FINDING: uninitialized heap block
    free(block);
}

__global__ void sum_short_warp(int *out)
{
    int sum = 1;
    for (int step = 16; step; step /= 2)
        sum += __shfl_xor_sync(0xffffff, sum, step); // FINDING: warp-sync not in the shuffle
    if (threadIdx.x == 0)
        *out = sum;
}

__global__ void sum_half_warp(int *out)
{
    int sum = 1;
    for (int step = 8; step; step /= 2)
        sum += __shfl_down_sync(0xffff, sum, step);
    if (threadIdx.x == 0)
        *out = sum;
}

__global__ void stage_padding(const Padded *items, int *out)
{
    __shared__ Padded staged[32];

    __pipeline_memcpy_async(staged + threadIdx.x, items + threadIdx.x, sizeof(Padded));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[threadIdx.x] = staged[threadIdx.x].tag + staged[threadIdx.x].value;
}

__global__ void stage_unset(const int *values, int *out)
{
    __shared__ int staged[32];
    unsigned to = __cvta_generic_to_shared(staged + threadIdx.x);

    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(to), "l"(values + threadIdx.x) : "memory"); // FINDING: uninitialized reaches global memory
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[threadIdx.x] = staged[threadIdx.x] + 1; // NOTE: use
}

int main()
{
    Buffer<int> out(64), keys(32);
    Buffer<Padded> items(32, true), copies(32, true);
    int host[8], *untouched, *set, *unset;

    fill_members<<<1, 32>>>(items);
    move_padding<<<1, 32>>>(items, copies, out);
    move_padding<<<1, 32>>>(copies, items, out);
    EXPECT(out.at(0) == 'c' && items.at(5).value == 5);
    stage_padding<<<1, 32>>>(items, out);
    EXPECT(out.at(1) == items.at(1).tag + 1);
    Buffer<Fields> fields(32, true);
    set_fields<<<1, 32>>>(fields);
    add_to_a_field<<<1, 32>>>(fields);
    EXPECT(fields.at(5).high == 7);
    load_and_discard<<<1, 32>>>(Buffer<float>(32, true), Buffer<float>(32), 0);
    sum_half_warp<<<1, 16>>>(out);
    EXPECT(out.at(0) == 16);

    stage_unset<<<1, 32>>>(Buffer<int>(32, true), out);
    branch_on_it<<<1, 32>>>(Buffer<int>(32, true), out);
    index_by_it<<<1, 32>>>(Buffer<int>(32, true), out);
    through_a_call<<<1, dim3(8, 4)>>>(Buffer<double>(32));
    count_locally<<<1, 8>>>(keys, out);
    count_atomically<<<2, 32>>>(Buffer<int>(1, true));
    OK(cudaMallocManaged(&set, sizeof(int)));
    OK(cudaMallocManaged(&unset, sizeof(int)));
    *set = 0;
    add_to_managed<<<1, 1>>>(set, unset);
    OK(cudaFree(set));
    OK(cudaFree(unset));
    from_the_heap<<<1, 1>>>(out);
    sum_short_warp<<<1, 24>>>(out);
    OK(cudaMalloc(&untouched, sizeof host));
    OK(cudaMemcpy(host, untouched, sizeof host, cudaMemcpyDeviceToHost)); // FINDING: uninitialized nothing has written any
    OK(cudaFree(untouched));
}
