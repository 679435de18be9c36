// What the tests of clusters and asynchronous operations share.
#pragma once

#include "../check/buffers.cuh"

#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda/ptx>

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;

constexpr int THREADS = 128, TILE_BYTES = THREADS * sizeof(int);

// Macros, so that a finding's line is the test's own.
#define TILE(name) __shared__ alignas(128) int name[THREADS]
#define MBARRIER(name, count)                                                                      \
    __shared__ uint64_t name;                                                                      \
    if (threadIdx.x == 0)                                                                          \
        ptx::mbarrier_init(&name, count);                                                          \
    __syncthreads()
#define EXPECT_BYTES(barrier, bytes)                                                               \
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &barrier,  \
                                   bytes)
#define WAIT(barrier, parity)                                                                      \
    while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &barrier, parity))
#define LOAD(tile, from, barrier)                                                                  \
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, from, TILE_BYTES, &barrier)
#define STORE(to, tile)                                                                            \
    ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, to, tile, TILE_BYTES)
#define LOAD_BOX(tile, map, column, barrier)                                                       \
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, map, {column}, &barrier)

__device__ inline void finish_stores()
{
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
}

// The numbers from `first` on.
struct Numbers : Buffer<int> {
    explicit Numbers(int count, int first = 0) : Buffer(count)
    {
        for (int i = 0, value = first; i < count; i++, value++)
            OK(cudaMemcpy(data + i, &value, sizeof value, cudaMemcpyHostToDevice));
    }
};

inline CUtensorMap map_of_row(int *row, cuuint64_t count)
{
    cuuint32_t box = THREADS, step = 1;
    CUtensorMap map;

    OK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, row, &count, &count, &box,
                              &step, {}, {}, {}, {}));
    return map;
}

// A launch that may start before the kernel before it has ended.
template <class... Parameters, class... Arguments>
void launch_early(void (*kernel)(Parameters...), cudaStream_t stream, Arguments &&...arguments)
{
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    cudaLaunchConfig_t launch = {1, THREADS, 0, stream, &early, 1};

    early.val.programmaticStreamSerializationAllowed = 1;
    OK(cudaLaunchKernelEx(&launch, kernel, Parameters(arguments)...));
}
