// An allocator that marks its blocks with NVTX gets bounds, lifetimes and definedness for each.
// RUN: check
// RUN: check -G
// RUN: check --seed 1
// clang-format off
#include "buffers.cuh"

#include <nvtx3/nvToolsExtMemCudaRt.h>

struct Slab {
    char *base;
    nvtxMemHeapHandle_t heap;

    Slab(void *start, size_t size) : base((char *)start)
    {
        nvtxMemVirtualRangeDesc_t range = {size, start};
        nvtxMemHeapDesc_t description = {NVTX_EXT_COMPATID_MEM, sizeof description, 0, NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, sizeof range, &range};
        heap = nvtxMemHeapRegister(nullptr, &description);
    }
    ~Slab()
    {
        nvtxMemHeapUnregister(nullptr, heap);
    }
    int *take(size_t offset, size_t count)
    {
        nvtxMemVirtualRangeDesc_t range = {count * sizeof(int), base + offset};
        nvtxMemRegionsRegisterBatch_t batch = {NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap, 1, sizeof range, &range};
        nvtxMemRegionsRegister(nullptr, &batch); // NOTE: allocation
        return (int *)range.ptr;
    }
    void resize(int *block, size_t count)
    {
        nvtxMemVirtualRangeDesc_t range = {count * sizeof(int), block};
        nvtxMemRegionsResizeBatch_t batch = {NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, 1, sizeof range, &range};
        nvtxMemRegionsResize(nullptr, &batch);
    }
    void give_back(int *block)
    {
        nvtxMemRegionRef_t reference = {block};
        nvtxMemRegionsUnregisterBatch_t batch = {NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_REGION_REF_TYPE_POINTER, 1, sizeof reference, &reference};
        nvtxMemRegionsUnregister(nullptr, &batch); // ERROR: bad-free a second time
    }
};

__global__ void fill(int *out)
{
    out[threadIdx.x] = threadIdx.x;
}

__global__ void fill_backwards(int *end)
{
    end[-1 - (int)threadIdx.x] = 1;
}

__global__ void into_the_gap(int *out)
{
    out[threadIdx.x] = 1; // ERROR: out-of-bounds of a 30-element block
}

__global__ void into_the_next_block(int *out)
{
    out[threadIdx.x] = 1; // ERROR: out-of-bounds
}

__global__ void after_its_end(int *out)
{
    *out = 1; // ERROR: use-after-free took back
}

__global__ void add_to_recycled(int *total)
{
    *total += 1; // ERROR: uninitialized
}

__global__ void outside_any_block(int *out)
{
    *out = 1; // ERROR: out-of-bounds no block has been handed out
}

static void used_rightly(char *memory)
{
    Slab slab(memory, 4096);
    int host[64];

    OK(cudaMemset(memory, 0, 4096));
    int *first = slab.take(0, 32), *second = slab.take(128, 32);
    fill<<<1, 32>>>(second);
    fill_backwards<<<1, 32>>>(first + 32);
    slab.resize(second, 64);
    OK(cudaMemcpy(host, second, sizeof host, cudaMemcpyDeviceToHost));
    EXPECT(host[31] == 31 && host[63] == 0);
    {
        Slab inner(slab.take(1024, 256), 1024);
        fill<<<1, 8>>>(inner.take(0, 8));
    }
    fill<<<1, 256>>>((int *)(memory + 1024));
    slab.give_back(first);
    fill<<<1, 16>>>(slab.take(0, 16));
}

int main()
{
    Buffer<char> memory(4096, true);
    int host[33];

    used_rightly(memory);
    fill<<<1, 1024>>>((int *)memory.data);
    OK(cudaDeviceSynchronize());

    Slab slab(memory, 4096);
    outside_any_block<<<1, 1>>>((int *)memory.data);
    int *first = slab.take(0, 30), *second = slab.take(512, 32), *third = slab.take(640, 32);
    into_the_gap<<<1, 32>>>(first);
    fill<<<1, 32>>>(third);
    OK(cudaMemcpy(host, third, sizeof host, cudaMemcpyDeviceToHost)); // ERROR: out-of-bounds cudaMemcpy reads byte 131
    into_the_next_block<<<1, 64>>>(second);
    slab.give_back(third);
    after_its_end<<<1, 1>>>(third);
    slab.give_back(third);
    nvtxMemHeapReset(nullptr, slab.heap);
    add_to_recycled<<<1, 1>>>(slab.take(0, 1));
    OK(cudaMemcpy(host, first, sizeof(int), cudaMemcpyDeviceToHost));
}
