// The runtime inside a kernel, at its edges. The argument names a group; nested.tsv has an H100's
// answers.
// FLAGS: -rdc=true
#include "answers.cuh"

#define ASK_HERE(...)                                                                              \
    do {                                                                                           \
        int result = (__VA_ARGS__);                                                                \
        printf("%s\t%d %d\n", #__VA_ARGS__, result, cudaGetLastError());                           \
    } while (0)
#define LAUNCH_HERE(...)                                                                           \
    do {                                                                                           \
        __VA_ARGS__;                                                                               \
        printf("%s\t%d\n", #__VA_ARGS__, cudaGetLastError());                                      \
    } while (0)

__device__ int values[64];
__managed__ int launched, refusal, deepest;

__global__ void nothing()
{
}
__global__ void __launch_bounds__(64) bounded()
{
}
__global__ void takes(int value)
{
    __shared__ int tile[100];
    tile[threadIdx.x] = value;
    __syncthreads();
    values[0] = tile[0];
}

__global__ void ask_launches()
{
    LAUNCH_HERE(nothing<<<0, 1>>>());
    LAUNCH_HERE(nothing<<<1, 0>>>());
    LAUNCH_HERE(nothing<<<1, 1025>>>());
    LAUNCH_HERE(nothing<<<dim3(1, 65536), 1>>>());
    LAUNCH_HERE(nothing<<<1, dim3(1, 1, 65)>>>());
    LAUNCH_HERE(bounded<<<1, 65>>>());
    LAUNCH_HERE(nothing<<<1, 1, 48 << 10>>>());
    LAUNCH_HERE(nothing<<<1, 1, 49 << 10>>>());
    LAUNCH_HERE(nothing<<<1, 1, 0, cudaStreamPerThread>>>());
    LAUNCH_HERE(nothing<<<1, 1, 0, cudaStreamLegacy>>>());
    nothing<<<0, 1>>>();
    nothing<<<1, 1>>>();
    ASK_HERE(cudaPeekAtLastError());
    printf("%s: %s\n", cudaGetErrorName(cudaErrorInvalidValue), cudaGetErrorString(cudaSuccess));
    int *buffer = (int *)cudaGetParameterBuffer(4, 4);
    *buffer = 3;
    ASK_HERE(cudaLaunchDevice((void *)takes, buffer, 1, 1, 0, 0));
}

__global__ void ask_streams()
{
    cudaStream_t stream;
    cudaEvent_t event;

    ASK_HERE(cudaStreamCreateWithFlags(&stream, 0));
    ASK_HERE(cudaStreamCreateWithFlags(&stream, 2));
    ASK_HERE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    ASK_HERE(cudaEventCreateWithFlags(&event, 0));
    ASK_HERE(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync));
    ASK_HERE(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    ASK_HERE(cudaStreamWaitEvent(stream, event, 0));
    ASK_HERE(cudaEventRecord(event, cudaStreamTailLaunch));
    ASK_HERE(cudaEventRecord(event, cudaStreamFireAndForget));
    ASK_HERE(cudaEventRecord(event, stream));
    ASK_HERE(cudaStreamWaitEvent(cudaStreamTailLaunch, event, 0));
    ASK_HERE(cudaStreamWaitEvent(cudaStreamFireAndForget, event, 0));
    ASK_HERE(cudaMemsetAsync(values, 0, 4, cudaStreamTailLaunch));
    ASK_HERE(cudaMemsetAsync(values + 9, 0, 4, cudaStreamFireAndForget));
    ASK_HERE(cudaMemsetAsync(values, 0, 0));
    ASK_HERE(cudaMemcpyAsync(values + 1, values + 2, 4, cudaMemcpyDefault));
    ASK_HERE(cudaMemcpyAsync(values + 1, values + 2, 4, cudaMemcpyHostToDevice));
    ASK_HERE(cudaMemcpy2DAsync(values + 16, 8, values + 32, 16, 8, 2, cudaMemcpyDeviceToDevice));
    ASK_HERE(cudaEventDestroy(event));
    ASK_HERE(cudaStreamDestroy(stream));
    ASK_HERE(cudaStreamDestroy(0));
    ASK_HERE(cudaEventDestroy(0));
}

__global__ void ask_queries()
{
    int value = -1;
    size_t size = 0;
    void *block = &value;
    cudaFuncCache cache;
    cudaSharedMemConfig banks;
    cudaFuncAttributes said = {};

    ASK_HERE((cudaGetDevice(&value), value));
    ASK_HERE((cudaGetDeviceCount(&value), value));
    ASK_HERE((cudaRuntimeGetVersion(&value), value));
    ASK_HERE((cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0), value));
    ASK_HERE(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 1));
    ASK_HERE(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)999, 0));
    ASK_HERE((cudaDeviceGetLimit(&size, cudaLimitDevRuntimePendingLaunchCount), size));
    ASK_HERE((cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize), size));
    ASK_HERE(cudaDeviceGetLimit(&size, cudaLimitDevRuntimeSyncDepth));
    ASK_HERE((cudaDeviceGetCacheConfig(&cache), cache));
    ASK_HERE((cudaDeviceGetSharedMemConfig(&banks), banks));
    ASK_HERE((cudaFuncGetAttributes(&said, (void *)takes), said.sharedSizeBytes));
    ASK_HERE((cudaFuncGetAttributes(&said, (void *)bounded), said.maxThreadsPerBlock));
    ASK_HERE((cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, (void *)takes, 256, 0), value));
    ASK_HERE(cudaMalloc(&block, 1 << 30));
    ASK_HERE(cudaMalloc(&block, 0));
    ASK_HERE(cudaFree(nullptr));
}

__global__ void flood(int count)
{
    for (launched = 0; launched < count; launched++) {
        nothing<<<1, 1, 0, cudaStreamTailLaunch>>>();
        if ((refusal = cudaGetLastError()))
            return;
    }
}

__global__ void nest(int depth, int wanted)
{
    deepest = depth;
    if (depth < wanted)
        nest<<<1, 1>>>(depth + 1, wanted);
    if (cudaError_t error = cudaGetLastError())
        refusal = error;
}

static void limits()
{
    for (size_t limit : {2048, 100}) {
        ASK(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, limit));
        ASK(cudaDeviceGetLimit(&limit, cudaLimitDevRuntimePendingLaunchCount));
        SHOW(limit);
        flood<<<1, 1>>>(5000);
        ASK(cudaDeviceSynchronize());
        SHOW(launched);
        SHOW(refusal);
        refusal = 0;
        nest<<<1, 1>>>(0, 3000);
        ASK(cudaDeviceSynchronize());
        SHOW(deepest);
        SHOW(refusal);
    }
}

template <void (*kernel)()> static void in_kernel()
{
    kernel<<<1, 1>>>();
    ASK(cudaDeviceSynchronize());
}

int main(int, char **arguments)
{
    return run_group(arguments[1], {{"launches", in_kernel<ask_launches>},
                                    {"streams_in_kernels", in_kernel<ask_streams>},
                                    {"queries", in_kernel<ask_queries>},
                                    {"limits", limits}});
}
