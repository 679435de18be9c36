/* Where libcudart.so.12 differs. CMake leaves out the newer function of each name given here. */
#include "base/macros.h"
#include "runtime/entry.h"
#include "runtime/properties.h"

#include <stddef.h>
#include <string.h>

const int runtime_release = 12090;

#define DEFINE(symbol, name, per_thread, parameters, ...)                                          \
    EXPORTED_CALL(cudaError_t, symbol, parameters, #name, per_thread, call_end, __VA_ARGS__)
#define OLDER(name, version, ...) DEFINE(name##version, name, false, __VA_ARGS__)
#define OLDER_WITH_STREAM(name, version, ...)                                                      \
    OLDER(name, version, __VA_ARGS__)                                                              \
    DEFINE(name##version##_ptsz, name, true, __VA_ARGS__)

enum { PROPERTIES_BYTES = 1032 };

/* Each field is aligned to its size, and the host is little-endian. */
static size_t put_field(char *bytes, size_t at, size_t size, int64_t value)
{
    at = ROUND_UP(at, size);
    memcpy(bytes + at, &value, size);
    return at + size;
}

/* The layouts agree as far as the first field in properties.def. */
static CUresult describe(struct cudaDeviceProp *properties, int device)
{
    size_t at = offsetof(struct cudaDeviceProp, sharedMemPerBlock);

    TRY(cuDeviceGet(&device, device));
    REQUIRE(properties);
    memset((char *)properties, 0, PROPERTIES_BYTES);
#define PUT(size, attribute)                                                                       \
    at = put_field((char *)properties, at, size, ATTRIBUTE_OF(device, attribute));
#define PROPERTY(field, attribute) PUT(sizeof properties->field, attribute)
#define FORMER(attribute) PUT(sizeof(int), attribute)
#include "runtime/properties.def"
    return identify(properties, device);
}

static struct cudaMemLocation location_of(int device)
{
    return (struct cudaMemLocation){device == cudaCpuDeviceId ? cudaMemLocationTypeHost
                                                              : cudaMemLocationTypeDevice,
                                    .id = device};
}

typedef cudaGraphNode_t Node;
typedef cudaGraphEdgeData Edge;

/* clang-format off */
OLDER(cudaGetDeviceProperties, ,
    (struct cudaDeviceProp *properties, int device),
    CALL_WITHOUT_CONTEXT(describe(properties, device)))
OLDER(cudaGetDeviceProperties, _v2,
    (struct cudaDeviceProp *properties, int device),
    CALL_WITHOUT_CONTEXT(describe(properties, device)))
OLDER(cudaEventElapsedTime, ,
    (float *ms, cudaEvent_t start, cudaEvent_t end),
    cudaEventElapsedTime(ms, start, end))
OLDER(cudaEventElapsedTime, _v2,
    (float *ms, cudaEvent_t start, cudaEvent_t end),
    cudaEventElapsedTime(ms, start, end))
OLDER(cudaMemAdvise, ,
    (const void *pointer, size_t size, enum cudaMemoryAdvise advice, int device),
    cudaMemAdvise(pointer, size, advice, location_of(device)))
OLDER(cudaMemAdvise, _v2,
    (const void *pointer, size_t size, enum cudaMemoryAdvise advice,
     struct cudaMemLocation location),
    cudaMemAdvise(pointer, size, advice, location))
OLDER_WITH_STREAM(cudaMemPrefetchAsync, ,
    (const void *pointer, size_t size, int device, cudaStream_t stream),
    cudaMemPrefetchAsync(pointer, size, location_of(device), 0, stream))
OLDER_WITH_STREAM(cudaMemPrefetchAsync, _v2,
    (const void *pointer, size_t size, struct cudaMemLocation location, unsigned flags,
     cudaStream_t stream),
    cudaMemPrefetchAsync(pointer, size, location, flags, stream))
OLDER_WITH_STREAM(cudaMemcpyBatchAsync, ,
    (void **to, const void **from, size_t *sizes, size_t count, struct cudaMemcpyAttributes *kinds,
     size_t *firsts, size_t kind_count, size_t *failed, cudaStream_t stream),
    (failed ? *failed = SIZE_MAX : 0,
     cudaMemcpyBatchAsync(to, from, sizes, count, kinds, firsts, kind_count, stream)))
OLDER(cudaGraphAddDependencies, ,
    (cudaGraph_t graph, const Node *from, const Node *to, size_t count),
    cudaGraphAddDependencies(graph, from, to, NULL, count))
OLDER(cudaGraphAddDependencies, _v2,
    (cudaGraph_t graph, const Node *from, const Node *to, const Edge *edges, size_t count),
    cudaGraphAddDependencies(graph, from, to, edges, count))
OLDER(cudaGraphRemoveDependencies, ,
    (cudaGraph_t graph, const Node *from, const Node *to, size_t count),
    cudaGraphRemoveDependencies(graph, from, to, NULL, count))
OLDER(cudaGraphRemoveDependencies, _v2,
    (cudaGraph_t graph, const Node *from, const Node *to, const Edge *edges, size_t count),
    cudaGraphRemoveDependencies(graph, from, to, edges, count))
OLDER(cudaGraphGetEdges, ,
    (cudaGraph_t graph, Node *from, Node *to, size_t *count),
    cudaGraphGetEdges(graph, from, to, NULL, count))
OLDER(cudaGraphGetEdges, _v2,
    (cudaGraph_t graph, Node *from, Node *to, Edge *edges, size_t *count),
    cudaGraphGetEdges(graph, from, to, edges, count))
OLDER(cudaGraphNodeGetDependencies, ,
    (Node node, Node *nodes, size_t *count),
    cudaGraphNodeGetDependencies(node, nodes, NULL, count))
OLDER(cudaGraphNodeGetDependencies, _v2,
    (Node node, Node *nodes, Edge *edges, size_t *count),
    cudaGraphNodeGetDependencies(node, nodes, edges, count))
OLDER(cudaGraphNodeGetDependentNodes, ,
    (Node node, Node *nodes, size_t *count),
    cudaGraphNodeGetDependentNodes(node, nodes, NULL, count))
OLDER(cudaGraphNodeGetDependentNodes, _v2,
    (Node node, Node *nodes, Edge *edges, size_t *count),
    cudaGraphNodeGetDependentNodes(node, nodes, edges, count))
OLDER(cudaGraphAddNode, ,
    (Node *node, cudaGraph_t graph, const Node *nodes, size_t count,
     struct cudaGraphNodeParams *given),
    cudaGraphAddNode(node, graph, nodes, NULL, count, given))
OLDER(cudaGraphAddNode, _v2,
    (Node *node, cudaGraph_t graph, const Node *nodes, const Edge *edges, size_t count,
     struct cudaGraphNodeParams *given),
    cudaGraphAddNode(node, graph, nodes, edges, count, given))
OLDER_WITH_STREAM(cudaStreamUpdateCaptureDependencies, ,
    (cudaStream_t stream, Node *nodes, size_t count, unsigned flags),
    cudaStreamUpdateCaptureDependencies(stream, nodes, NULL, count, flags))
OLDER_WITH_STREAM(cudaStreamUpdateCaptureDependencies, _v2,
    (cudaStream_t stream, Node *nodes, const Edge *edges, size_t count, unsigned flags),
    cudaStreamUpdateCaptureDependencies(stream, nodes, edges, count, flags))
OLDER_WITH_STREAM(cudaStreamGetCaptureInfo, _v2,
    (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
     cudaGraph_t *graph, const Node **nodes, size_t *count),
    cudaStreamGetCaptureInfo(stream, status, id, graph, nodes, NULL, count))
OLDER_WITH_STREAM(cudaStreamGetCaptureInfo, _v3,
    (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
     cudaGraph_t *graph, const Node **nodes, const Edge **edges, size_t *count),
    cudaStreamGetCaptureInfo(stream, status, id, graph, nodes, edges, count))
OLDER_WITH_STREAM(cudaStreamGetCaptureInfo, ,
    (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id),
    cudaStreamGetCaptureInfo(stream, status, id, NULL, NULL, NULL, NULL))
OLDER(cudaThreadSynchronize, , (void), cudaDeviceSynchronize())
OLDER(cudaThreadExit, , (void), cudaDeviceReset())
OLDER(cudaThreadSetLimit, , (enum cudaLimit limit, size_t value), cudaDeviceSetLimit(limit, value))
OLDER(cudaThreadGetLimit, , (size_t *value, enum cudaLimit limit), cudaDeviceGetLimit(value, limit))
OLDER(cudaThreadSetCacheConfig, , (enum cudaFuncCache config), cudaDeviceSetCacheConfig(config))
OLDER(cudaThreadGetCacheConfig, , (enum cudaFuncCache *config), cudaDeviceGetCacheConfig(config))
OLDER(cudaSetDoubleForDevice, , (double *value), cudaSuccess)
OLDER(cudaSetDoubleForHost, , (double *value), cudaSuccess)
OLDER(cudaLaunchCooperativeKernelMultiDevice, ,
    (void),
    heddle_unsupported("cudaLaunchCooperativeKernelMultiDevice"))
OLDER_WITH_STREAM(cudaSignalExternalSemaphoresAsync, _v2,
    (void),
    heddle_unsupported("cudaSignalExternalSemaphoresAsync"))
OLDER_WITH_STREAM(cudaWaitExternalSemaphoresAsync, _v2,
    (void),
    heddle_unsupported("cudaWaitExternalSemaphoresAsync"))
/* clang-format on */
