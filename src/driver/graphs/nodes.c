/* The API's calls that add, read and change nodes. Each typed call is a form of a general one. */
#include "driver/code/launch.h"
#include "driver/graphs/graph.h"
#include "driver/memory/copy.h"
#include "driver/memory/mempool.h"
#include "driver/streams/attributes.h"
#include "driver/streams/host_function.h"
#include "driver/streams/stream_values.h"

#include <stdlib.h>

static bool is_inside(const Graph *graph, const Graph *outer)
{
    while (graph != outer && graph->parent)
        graph = graph->parent->graph;
    return graph == outer;
}

CUresult cuGraphAddNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                        const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *parameters)
{
    NodeList before = given_nodes(dependencies, edges, count);
    Action action;

    REQUIRE(node && parameters);
    TRY(graph_check_nodes(graph, &before));
    if (parameters->type == CU_GRAPH_NODE_TYPE_GRAPH &&
        parameters->graph.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE)
        REQUIRE(!is_inside(graph, parameters->graph.graph));
    TRY(action_create(graph, parameters, &action));
    return graph_add(graph, &before, action, node);
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams *parameters)
{
    Action action;

    REQUIRE(node_exists(node));
    TRY(action_to_replace(node, parameters, &action));
    node_set_action(node, action);
    return CUDA_SUCCESS;
}

static CUresult check_getter(const Node *node, CUgraphNodeType type, const void *answer)
{
    REQUIRE(node_exists(node) && node->action.type == type && answer);
    return CUDA_SUCCESS;
}

/* The typed descriptions are the starts of the general ones. Null stays null, to be refused. */
static CUgraphNodeParams *widen(CUgraphNodeParams *wide, const void *given, size_t size)
{
    if (!given)
        return NULL;
    memcpy(wide->reserved1, given, size);
    return wide;
}

#define WIDENED(type, given) widen(&(CUgraphNodeParams){type}, given, sizeof *(given))

static CUgraphNodeParams *in_context(CUgraphNodeParams *fill, CUcontext context)
{
    if (fill)
        fill->memset.ctx = context;
    return fill;
}

static CUgraphNodeParams *describe_copy(CUgraphNodeParams *wide, const CUDA_MEMCPY3D *copy,
                                        CUcontext context)
{
    if (!copy)
        return NULL;
    *wide = (CUgraphNodeParams){CU_GRAPH_NODE_TYPE_MEMCPY,
                                .memcpy = {.copyCtx = context, .copyParams = *copy}};
    return wide;
}

CUresult cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                             size_t count)
{
    return cuGraphAddNode(node, graph, before, NULL, count,
                          &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_EMPTY});
}

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *given)
{
    return cuGraphAddNode(node, graph, before, NULL, count,
                          WIDENED(CU_GRAPH_NODE_TYPE_KERNEL, given));
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *given)
{
    return cuGraphNodeSetParams(node, WIDENED(CU_GRAPH_NODE_TYPE_KERNEL, given));
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *given)
{
    return cuGraphExecNodeSetParams(exec, node, WIDENED(CU_GRAPH_NODE_TYPE_KERNEL, given));
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *answer)
{
    TRY(check_getter(node, CU_GRAPH_NODE_TYPE_KERNEL, answer));
    KernelWork *kernel = (KernelWork *)node->action.work;
    KernelCall call = kernel->call;
    if (!node->action.arguments)
        node->action.arguments =
            (void **)calloc(kernel_work_argument_count(kernel) + 1, sizeof(void *));
    if (!node->action.arguments)
        return CUDA_ERROR_OUT_OF_MEMORY;
    kernel_work_arguments(kernel, node->action.arguments);
    *answer = (CUDA_KERNEL_NODE_PARAMS){call.function,
                                        call.grid.x,
                                        call.grid.y,
                                        call.grid.z,
                                        call.block.x,
                                        call.block.y,
                                        call.block.z,
                                        call.dynamic_shared,
                                        node->action.arguments,
                                        .ctx = kernel->work.context};
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                              size_t count, const CUDA_MEMCPY3D *given, CUcontext context)
{
    return cuGraphAddNode(node, graph, before, NULL, count,
                          describe_copy(&(CUgraphNodeParams){0}, given, context));
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D *given)
{
    return cuGraphNodeSetParams(node, describe_copy(&(CUgraphNodeParams){0}, given, NULL));
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                        const CUDA_MEMCPY3D *given, CUcontext context)
{
    return cuGraphExecNodeSetParams(exec, node,
                                    describe_copy(&(CUgraphNodeParams){0}, given, context));
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D *answer)
{
    TRY(check_getter(node, CU_GRAPH_NODE_TYPE_MEMCPY, answer));
    *answer = ((CopyWork *)node->action.work)->described;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS *given, CUcontext context)
{
    return cuGraphAddNode(node, graph, before, NULL, count,
                          in_context(WIDENED(CU_GRAPH_NODE_TYPE_MEMSET, given), context));
}

CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *given)
{
    return cuGraphNodeSetParams(node, WIDENED(CU_GRAPH_NODE_TYPE_MEMSET, given));
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS *given, CUcontext context)
{
    return cuGraphExecNodeSetParams(exec, node,
                                    in_context(WIDENED(CU_GRAPH_NODE_TYPE_MEMSET, given), context));
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS *answer)
{
    TRY(check_getter(node, CU_GRAPH_NODE_TYPE_MEMSET, answer));
    *answer = ((FillWork *)node->action.work)->described;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                            size_t count, const CUDA_HOST_NODE_PARAMS *given)
{
    return cuGraphAddNode(node, graph, before, NULL, count,
                          WIDENED(CU_GRAPH_NODE_TYPE_HOST, given));
}

CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS *given)
{
    return cuGraphNodeSetParams(node, WIDENED(CU_GRAPH_NODE_TYPE_HOST, given));
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS *given)
{
    return cuGraphExecNodeSetParams(exec, node, WIDENED(CU_GRAPH_NODE_TYPE_HOST, given));
}

CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS *answer)
{
    TRY(check_getter(node, CU_GRAPH_NODE_TYPE_HOST, answer));
    const HostWork *host = (HostWork *)node->action.work;
    *answer = (CUDA_HOST_NODE_PARAMS){host->function, host->argument};
    return CUDA_SUCCESS;
}

CUresult cuGraphAddBatchMemOpNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                                  size_t count, const CUDA_BATCH_MEM_OP_NODE_PARAMS *given)
{
    return cuGraphAddNode(node, graph, before, NULL, count,
                          WIDENED(CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, given));
}

CUresult cuGraphBatchMemOpNodeSetParams(CUgraphNode node,
                                        const CUDA_BATCH_MEM_OP_NODE_PARAMS *given)
{
    return cuGraphNodeSetParams(node, WIDENED(CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, given));
}

CUresult cuGraphExecBatchMemOpNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                            const CUDA_BATCH_MEM_OP_NODE_PARAMS *given)
{
    return cuGraphExecNodeSetParams(exec, node, WIDENED(CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, given));
}

CUresult cuGraphBatchMemOpNodeGetParams(CUgraphNode node, CUDA_BATCH_MEM_OP_NODE_PARAMS *answer)
{
    TRY(check_getter(node, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, answer));
    ValuesWork *values = (ValuesWork *)node->action.work;
    *answer =
        (CUDA_BATCH_MEM_OP_NODE_PARAMS){values->work.context, values->count, values->operations};
    return CUDA_SUCCESS;
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                                  size_t count, CUgraph child)
{
    return cuGraphAddNode(node, graph, before, NULL, count,
                          &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_GRAPH, .graph.graph = child});
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraph child)
{
    return cuGraphExecNodeSetParams(
        exec, node, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_GRAPH, .graph.graph = child});
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *answer)
{
    TRY(check_getter(node, CU_GRAPH_NODE_TYPE_GRAPH, answer));
    *answer = node->action.child;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddEventRecordNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                                   size_t count, CUevent event)
{
    return cuGraphAddNode(
        node, graph, before, NULL, count,
        &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_EVENT_RECORD, .eventRecord.event = event});
}

CUresult cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent event)
{
    return cuGraphNodeSetParams(
        node, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_EVENT_RECORD, .eventRecord.event = event});
}

CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec exec, CUgraphNode node, CUevent event)
{
    return cuGraphExecNodeSetParams(
        exec, node,
        &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_EVENT_RECORD, .eventRecord.event = event});
}

CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent *answer)
{
    TRY(check_getter(node, CU_GRAPH_NODE_TYPE_EVENT_RECORD, answer));
    *answer = node->action.event;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddEventWaitNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                                 size_t count, CUevent event)
{
    return cuGraphAddNode(
        node, graph, before, NULL, count,
        &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_WAIT_EVENT, .eventWait.event = event});
}

CUresult cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent event)
{
    return cuGraphNodeSetParams(
        node, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_WAIT_EVENT, .eventWait.event = event});
}

CUresult cuGraphExecEventWaitNodeSetEvent(CUgraphExec exec, CUgraphNode node, CUevent event)
{
    return cuGraphExecNodeSetParams(
        exec, node, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_WAIT_EVENT, .eventWait.event = event});
}

CUresult cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent *answer)
{
    TRY(check_getter(node, CU_GRAPH_NODE_TYPE_WAIT_EVENT, answer));
    *answer = node->action.event;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemFreeNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                               size_t count, CUdeviceptr address)
{
    return cuGraphAddNode(node, graph, before, NULL, count,
                          &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_MEM_FREE, .free.dptr = address});
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr *answer)
{
    TRY(check_getter(node, CU_GRAPH_NODE_TYPE_MEM_FREE, answer));
    *answer = block_description(node->action.block).dptr;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemAllocNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                                size_t count, CUDA_MEM_ALLOC_NODE_PARAMS *given)
{
    TRY(cuGraphAddNode(node, graph, before, NULL, count,
                       WIDENED(CU_GRAPH_NODE_TYPE_MEM_ALLOC, given)));
    given->dptr = block_description((*node)->action.block).dptr;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS *answer)
{
    TRY(check_getter(node, CU_GRAPH_NODE_TYPE_MEM_ALLOC, answer));
    *answer = block_description(node->action.block);
    return CUDA_SUCCESS;
}

static CUresult check_attribute(const Node *node, CUkernelNodeAttrID attribute, const void *value)
{
    TRY(check_getter(node, CU_GRAPH_NODE_TYPE_KERNEL, value));
    REQUIRE(attribute > CU_LAUNCH_ATTRIBUTE_IGNORE && (int)attribute < NODE_ATTRIBUTE_COUNT &&
            attribute != CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY);
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute,
                                       CUkernelNodeAttrValue *value)
{
    TRY(check_attribute(node, attribute, value));
    *value = node->attributes ? node->attributes[attribute] : (CUkernelNodeAttrValue){0};
    const KernelCall *call = &((KernelWork *)node->action.work)->call;
    if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        value->cooperative = call->cooperative;
    if (attribute == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        *value = (CUkernelNodeAttrValue){
            .clusterDim = {call->cluster.x, call->cluster.y, call->cluster.z}};
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute,
                                       const CUkernelNodeAttrValue *value)
{
    TRY(check_attribute(node, attribute, value));
    TRY(check_attribute_value(attribute, value));
    if (attribute == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        return kernel_work_set_cluster(
            (KernelWork *)node->action.work,
            (Dim3){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z});
    if (!node->attributes && !(node->attributes = calloc(NODE_ATTRIBUTE_COUNT, sizeof *value)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    node->attributes[attribute] = *value;
    if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        ((KernelWork *)node->action.work)->call.cooperative = value->cooperative;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from)
{
    CUkernelNodeAttrValue value;

    TRY(check_getter(from, CU_GRAPH_NODE_TYPE_KERNEL, to));
    for (int attribute = 0; attribute < NODE_ATTRIBUTE_COUNT; attribute++)
        if (cuGraphKernelNodeGetAttribute(from, attribute, &value) == CUDA_SUCCESS &&
            check_attribute_value(attribute, &value) == CUDA_SUCCESS)
            TRY(cuGraphKernelNodeSetAttribute(to, attribute, &value));
    return CUDA_SUCCESS;
}
