/* Graphs' nodes. Only kernels and copies are described otherwise than in the driver. */
#include "runtime/runtime.h"

#include <string.h>

_Static_assert(sizeof(struct cudaGraphNodeParams) == sizeof(CUgraphNodeParams), "same layout");

/* Evaluates `call` once `describing` has filled in the variable `described`. */
#define DESCRIBED(Type, describing, call)                                                          \
    ({                                                                                             \
        Type described;                                                                            \
        CUresult result_ = (describing);                                                           \
        result_ == CUDA_SUCCESS ? (call) : result_;                                                \
    })

static CUresult describe_kernel(const struct cudaKernelNodeParams *given,
                                CUDA_KERNEL_NODE_PARAMS *kernel)
{
    REQUIRE(given);
    *kernel = (CUDA_KERNEL_NODE_PARAMS){NULL,
                                        given->gridDim.x,
                                        given->gridDim.y,
                                        given->gridDim.z,
                                        given->blockDim.x,
                                        given->blockDim.y,
                                        given->blockDim.z,
                                        given->sharedMemBytes,
                                        given->kernelParams,
                                        given->extra};
    return function_of_entry(given->func, &kernel->func);
}

static CUresult recall_kernel(const CUDA_KERNEL_NODE_PARAMS *kernel,
                              struct cudaKernelNodeParams *answer)
{
    REQUIRE(answer);
    *answer =
        (struct cudaKernelNodeParams){(void *)entry_of_function(kernel->func),
                                      {kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ},
                                      {kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ},
                                      kernel->sharedMemBytes,
                                      kernel->kernelParams};
    return CUDA_SUCCESS;
}

static CUresult describe_node(const struct cudaGraphNodeParams *given, CUgraphNodeParams *node)
{
    REQUIRE(given);
    memcpy(node, given, sizeof *node);
    switch (given->type) {
    case cudaGraphNodeTypeKernel:
        return describe_kernel((const struct cudaKernelNodeParams *)&given->kernel,
                               (CUDA_KERNEL_NODE_PARAMS *)&node->kernel);
    case cudaGraphNodeTypeMemcpy:
        node->memcpy.copyCtx = NULL;
        return describe_copy_3d(&given->memcpy.copyParams, &node->memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
        node->memset.ctx = NULL;
        return CUDA_SUCCESS;
    case cudaGraphNodeTypeConditional:
        return cuCtxGetCurrent(&node->conditional.ctx);
    default:
        return CUDA_SUCCESS;
    }
}

static CUresult add_node(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                         const cudaGraphEdgeData *edges, size_t count,
                         struct cudaGraphNodeParams *given)
{
    CUgraphNodeParams described;

    TRY(describe_node(given, &described));
    TRY(cuGraphAddNode(node, graph, before, (const CUgraphEdgeData *)edges, count, &described));
    if (given->type == cudaGraphNodeTypeMemAlloc)
        given->alloc.dptr = (void *)described.alloc.dptr;
    if (given->type == cudaGraphNodeTypeConditional)
        given->conditional.phGraph_out = described.conditional.phGraph_out;
    return CUDA_SUCCESS;
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *handle, cudaGraph_t graph,
                                             unsigned initial, unsigned flags)
{
    return CALL(DESCRIBED(CUcontext, cuCtxGetCurrent(&described),
                          cuGraphConditionalHandleCreate((CUgraphConditionalHandle *)handle, graph,
                                                         described, initial, flags)));
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph,
                             const cudaGraphNode_t *before, const cudaGraphEdgeData *edges,
                             size_t count, struct cudaGraphNodeParams *given)
{
    return CALL(add_node(node, graph, before, edges, count, given));
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, struct cudaGraphNodeParams *given)
{
    return CALL(DESCRIBED(CUgraphNodeParams, describe_node(given, &described),
                          cuGraphNodeSetParams(node, &described)));
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                       struct cudaGraphNodeParams *given)
{
    return CALL(DESCRIBED(CUgraphNodeParams, describe_node(given, &described),
                          cuGraphExecNodeSetParams(exec, node, &described)));
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *before, size_t count,
                                   const struct cudaKernelNodeParams *given)
{
    return CALL(DESCRIBED(CUDA_KERNEL_NODE_PARAMS, describe_kernel(given, &described),
                          cuGraphAddKernelNode(node, graph, before, count, &described)));
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                         const struct cudaKernelNodeParams *given)
{
    return CALL(DESCRIBED(CUDA_KERNEL_NODE_PARAMS, describe_kernel(given, &described),
                          cuGraphKernelNodeSetParams(node, &described)));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const struct cudaKernelNodeParams *given)
{
    return CALL(DESCRIBED(CUDA_KERNEL_NODE_PARAMS, describe_kernel(given, &described),
                          cuGraphExecKernelNodeSetParams(exec, node, &described)));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *answer)
{
    return CALL(DESCRIBED(CUDA_KERNEL_NODE_PARAMS, cuGraphKernelNodeGetParams(node, &described),
                          recall_kernel(&described, answer)));
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID attribute,
                                            cudaKernelNodeAttrValue *value)
{
    return CALL(cuGraphKernelNodeGetAttribute(node, (CUkernelNodeAttrID)attribute,
                                              (CUkernelNodeAttrValue *)value));
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID attribute,
                                            const cudaKernelNodeAttrValue *value)
{
    return CALL(cuGraphKernelNodeSetAttribute(node, (CUkernelNodeAttrID)attribute,
                                              (const CUkernelNodeAttrValue *)value));
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from)
{
    return CALL(cuGraphKernelNodeCopyAttributes(to, from));
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *before, size_t count,
                                   const struct cudaMemcpy3DParms *given)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D, describe_copy_3d(given, &described),
                          cuGraphAddMemcpyNode(node, graph, before, count, &described, NULL)));
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node,
                                         const struct cudaMemcpy3DParms *given)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D, describe_copy_3d(given, &described),
                          cuGraphMemcpyNodeSetParams(node, &described)));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const struct cudaMemcpy3DParms *given)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D, describe_copy_3d(given, &described),
                          cuGraphExecMemcpyNodeSetParams(exec, node, &described, NULL)));
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *before, size_t count, void *to,
                                     const void *from, size_t size, enum cudaMemcpyKind kind)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D, describe_copy(to, from, size, kind, &described),
                          cuGraphAddMemcpyNode(node, graph, before, count, &described, NULL)));
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void *to, const void *from,
                                           size_t size, enum cudaMemcpyKind kind)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D, describe_copy(to, from, size, kind, &described),
                          cuGraphMemcpyNodeSetParams(node, &described)));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t exec, cudaGraphNode_t node, void *to,
                                               const void *from, size_t size,
                                               enum cudaMemcpyKind kind)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D, describe_copy(to, from, size, kind, &described),
                          cuGraphExecMemcpyNodeSetParams(exec, node, &described, NULL)));
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t *node, cudaGraph_t graph,
                                           const cudaGraphNode_t *before, size_t count,
                                           const void *symbol, const void *from, size_t size,
                                           size_t offset, enum cudaMemcpyKind kind)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D,
                          describe_copy_to_symbol(symbol, from, size, offset, kind, &described),
                          cuGraphAddMemcpyNode(node, graph, before, count, &described, NULL)));
}

cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void *symbol,
                                                 const void *from, size_t size, size_t offset,
                                                 enum cudaMemcpyKind kind)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D,
                          describe_copy_to_symbol(symbol, from, size, offset, kind, &described),
                          cuGraphMemcpyNodeSetParams(node, &described)));
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                     const void *symbol, const void *from,
                                                     size_t size, size_t offset,
                                                     enum cudaMemcpyKind kind)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D,
                          describe_copy_to_symbol(symbol, from, size, offset, kind, &described),
                          cuGraphExecMemcpyNodeSetParams(exec, node, &described, NULL)));
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t *node, cudaGraph_t graph,
                                             const cudaGraphNode_t *before, size_t count, void *to,
                                             const void *symbol, size_t size, size_t offset,
                                             enum cudaMemcpyKind kind)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D,
                          describe_copy_from_symbol(to, symbol, size, offset, kind, &described),
                          cuGraphAddMemcpyNode(node, graph, before, count, &described, NULL)));
}

cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void *to,
                                                   const void *symbol, size_t size, size_t offset,
                                                   enum cudaMemcpyKind kind)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D,
                          describe_copy_from_symbol(to, symbol, size, offset, kind, &described),
                          cuGraphMemcpyNodeSetParams(node, &described)));
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                       void *to, const void *symbol, size_t size,
                                                       size_t offset, enum cudaMemcpyKind kind)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D,
                          describe_copy_from_symbol(to, symbol, size, offset, kind, &described),
                          cuGraphExecMemcpyNodeSetParams(exec, node, &described, NULL)));
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, struct cudaMemcpy3DParms *answer)
{
    return CALL(DESCRIBED(CUDA_MEMCPY3D, cuGraphMemcpyNodeGetParams(node, &described),
                          answer ? recall_copy_3d(&described, answer) : CUDA_ERROR_INVALID_VALUE));
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *before, size_t count,
                                   const struct cudaMemsetParams *given)
{
    return CALL(cuGraphAddMemsetNode(node, graph, before, count,
                                     (const CUDA_MEMSET_NODE_PARAMS *)given, NULL));
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const struct cudaMemsetParams *given)
{
    return CALL(cuGraphMemsetNodeSetParams(node, (const CUDA_MEMSET_NODE_PARAMS *)given));
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const struct cudaMemsetParams *given)
{
    return CALL(
        cuGraphExecMemsetNodeSetParams(exec, node, (const CUDA_MEMSET_NODE_PARAMS *)given, NULL));
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, struct cudaMemsetParams *answer)
{
    return CALL(cuGraphMemsetNodeGetParams(node, (CUDA_MEMSET_NODE_PARAMS *)answer));
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                 const cudaGraphNode_t *before, size_t count,
                                 const struct cudaHostNodeParams *given)
{
    return CALL(
        cuGraphAddHostNode(node, graph, before, count, (const CUDA_HOST_NODE_PARAMS *)given));
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const struct cudaHostNodeParams *given)
{
    return CALL(cuGraphHostNodeSetParams(node, (const CUDA_HOST_NODE_PARAMS *)given));
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                           const struct cudaHostNodeParams *given)
{
    return CALL(cuGraphExecHostNodeSetParams(exec, node, (const CUDA_HOST_NODE_PARAMS *)given));
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, struct cudaHostNodeParams *answer)
{
    return CALL(cuGraphHostNodeGetParams(node, (CUDA_HOST_NODE_PARAMS *)answer));
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                       const cudaGraphNode_t *before, size_t count,
                                       cudaGraph_t child)
{
    return CALL(cuGraphAddChildGraphNode(node, graph, before, count, child));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                 cudaGraph_t child)
{
    return CALL(cuGraphExecChildGraphNodeSetParams(exec, node, child));
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *child)
{
    return CALL(cuGraphChildGraphNodeGetGraph(node, child));
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                        const cudaGraphNode_t *before, size_t count,
                                        cudaEvent_t event)
{
    return CALL(cuGraphAddEventRecordNode(node, graph, before, count, event));
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event)
{
    return CALL(cuGraphEventRecordNodeSetEvent(node, event));
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                 cudaEvent_t event)
{
    return CALL(cuGraphExecEventRecordNodeSetEvent(exec, node, event));
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event)
{
    return CALL(cuGraphEventRecordNodeGetEvent(node, event));
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                      const cudaGraphNode_t *before, size_t count,
                                      cudaEvent_t event)
{
    return CALL(cuGraphAddEventWaitNode(node, graph, before, count, event));
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event)
{
    return CALL(cuGraphEventWaitNodeSetEvent(node, event));
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node,
                                               cudaEvent_t event)
{
    return CALL(cuGraphExecEventWaitNodeSetEvent(exec, node, event));
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event)
{
    return CALL(cuGraphEventWaitNodeGetEvent(node, event));
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                  const cudaGraphNode_t *before, size_t count)
{
    return CALL(cuGraphAddEmptyNode(node, graph, before, count));
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *before, size_t count,
                                     struct cudaMemAllocNodeParams *given)
{
    return CALL(
        cuGraphAddMemAllocNode(node, graph, before, count, (CUDA_MEM_ALLOC_NODE_PARAMS *)given));
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node,
                                           struct cudaMemAllocNodeParams *answer)
{
    return CALL(cuGraphMemAllocNodeGetParams(node, (CUDA_MEM_ALLOC_NODE_PARAMS *)answer));
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                    const cudaGraphNode_t *before, size_t count, void *pointer)
{
    return CALL(cuGraphAddMemFreeNode(node, graph, before, count, (CUdeviceptr)pointer));
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *answer)
{
    return CALL(cuGraphMemFreeNodeGetParams(node, answer));
}
