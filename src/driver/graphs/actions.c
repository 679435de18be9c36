/* What each type of node does, made from the program's description of it. */
#include "driver/code/launch.h"
#include "driver/graphs/conditional.h"
#include "driver/memory/copy.h"
#include "driver/memory/pool_accounts.h"
#include "driver/streams/event.h"
#include "driver/streams/host_function.h"
#include "driver/streams/stream_values.h"

#include <stdlib.h>

static CUgraphNodeType type_of(const Work *work)
{
    return work_is_kernel(work)       ? CU_GRAPH_NODE_TYPE_KERNEL
           : work_is_copy(work)       ? CU_GRAPH_NODE_TYPE_MEMCPY
           : work_is_fill(work)       ? CU_GRAPH_NODE_TYPE_MEMSET
           : work_is_host(work)       ? CU_GRAPH_NODE_TYPE_HOST
           : work_is_values(work)     ? CU_GRAPH_NODE_TYPE_BATCH_MEM_OP
           : work_is_allocation(work) ? CU_GRAPH_NODE_TYPE_MEM_ALLOC
           : work_is_free(work)       ? CU_GRAPH_NODE_TYPE_MEM_FREE
                                      : CU_GRAPH_NODE_TYPE_EMPTY;
}

CUresult action_of_work(const Work *work, Action *action)
{
    *action = (Action){type_of(work), work_copy(work), work->context->id};
    if (!action->work)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (work_is_copy(work))
        copy_note_frames((CopyWork *)action->work);
    if (work_is_allocation(work) || work_is_free(work))
        block_hold(action->block = ((const BlockWork *)work)->block);
    return CUDA_SUCCESS;
}

static CUresult keep(Work *work, CUcontext handle, Action *action)
{
    TRY(context_find(handle, &work->context));
    work->origin.call = call_name("cuGraphAddNode");
    return action_of_work(work, action);
}

static CUresult keep_and_free(Work *work, CUcontext handle, Action *action)
{
    CUresult result = keep(work, handle, action);

    free(work);
    return result;
}

static CUresult create_kernel(const CUDA_KERNEL_NODE_PARAMS_v3 *given, Action *action)
{
    KernelCall call = {given->func ? given->func : (CUfunction)given->kern,
                       {given->gridDimX, given->gridDimY, given->gridDimZ},
                       {given->blockDimX, given->blockDimY, given->blockDimZ},
                       given->sharedMemBytes,
                       .is_node = true};
    Context *context;
    KernelWork *kernel;

    TRY(context_find(given->func ? NULL : given->ctx, &context));
    TRY(kernel_work_create(context, &call, given->kernelParams, given->extra, &kernel));
    return keep_and_free(&kernel->work, context, action);
}

static CUresult create_copy(const CUDA_MEMCPY_NODE_PARAMS *given, Action *action)
{
    CopyWork copy;

    REQUIRE(given->copyParams.WidthInBytes && given->copyParams.Height && given->copyParams.Depth);
    TRY(copy_work_init(&copy, &given->copyParams));
    return keep(&copy.work, given->copyCtx, action);
}

static CUresult create_fill(const CUDA_MEMSET_NODE_PARAMS_v2 *given, Action *action)
{
    FillWork fill;

    REQUIRE(given->width && given->height);
    TRY(fill_work_init(&fill, &(CUDA_MEMSET_NODE_PARAMS){given->dst, given->pitch, given->value,
                                                         given->elementSize, given->width,
                                                         given->height}));
    return keep(&fill.work, given->ctx, action);
}

static CUresult create_host(const CUDA_HOST_NODE_PARAMS_v2 *given, Action *action)
{
    HostWork host = host_work(given->fn, given->userData);

    REQUIRE(given->fn);
    return keep(&host.work, NULL, action);
}

static CUresult create_values(const CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 *given, Action *action)
{
    ValuesWork *values;

    TRY(values_work_create(given->paramArray, given->count, given->flags, &values));
    return keep_and_free(&values->work, given->ctx, action);
}

static CUresult create_child(const CUDA_CHILD_GRAPH_NODE_PARAMS *given, Action *action)
{
    REQUIRE(graph_exists(given->graph));
    if (given->ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE)
        return cuGraphClone(&action->child, given->graph);
    REQUIRE(given->ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE && !given->graph->parent &&
            !given->graph->is_being_captured);
    action->child = given->graph;
    return CUDA_SUCCESS;
}

static CUresult keep_block(const BlockWork *node, Action *action)
{
    CUresult result = action_of_work(&node->work, action);

    block_let_go(node->block);
    return result;
}

static CUresult create_allocation(CUDA_MEM_ALLOC_NODE_PARAMS_v2 *given, Action *action)
{
    Context *context;
    BlockWork node;
    uint64_t users = 0;

    TRY(context_current(&context));
    TRY(pool_check_properties(&given->poolProps));
    TRY(grant_access(&given->poolProps.location, given->accessDescs, given->accessDescCount,
                     &users));
    TRY(allocation_node_init(&node, context, &given->poolProps, given->bytesize, users));
    TRY(keep_block(&node, action));
    given->dptr = block_description(action->block).dptr;
    return CUDA_SUCCESS;
}

static CUresult create_free(const CUDA_MEM_FREE_NODE_PARAMS *given, Action *action)
{
    BlockWork node;

    TRY(free_node_init(&node, given->dptr));
    return keep_block(&node, action);
}

CUresult action_create(const Graph *graph, CUgraphNodeParams *parameters, Action *action)
{
    *action = (Action){parameters->type};
    switch (parameters->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return create_kernel(&parameters->kernel, action);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return create_copy(&parameters->memcpy, action);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return create_fill(&parameters->memset, action);
    case CU_GRAPH_NODE_TYPE_HOST:
        return create_host(&parameters->host, action);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return create_values(&parameters->memOp, action);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return create_child(&parameters->graph, action);
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        action->event = parameters->eventRecord.event;
        REQUIRE(event_exists(action->event));
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return create_allocation(&parameters->alloc, action);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return create_free(&parameters->free, action);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return conditional_create(graph, &parameters->conditional, action);
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
        return heddle_unsupported("external semaphores");
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult action_to_replace(const Node *node, CUgraphNodeParams *parameters, Action *action)
{
    REQUIRE(parameters && parameters->type == node->action.type && !node->action.block &&
            !node->action.condition);
    REQUIRE(!node->action.child ||
            (parameters->graph.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE &&
             !node->action.child->is_being_captured));
    TRY(action_create(node->graph, parameters, action));
    if (action->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return CUDA_SUCCESS;
    const KernelCall *old = &((KernelWork *)node->action.work)->call;
    ((KernelWork *)action->work)->call.cooperative = old->cooperative;
    CUresult result = kernel_work_set_cluster((KernelWork *)action->work, old->cluster);
    if (result != CUDA_SUCCESS)
        action_release(action);
    return result;
}

CUresult action_copy(const Action *action, Action *copy)
{
    *copy = (Action){action->type,
                     .context_id = action->context_id,
                     .event = action->event,
                     .block = action->block,
                     .condition = action->condition,
                     .choice = action->choice,
                     .made_at = action->made_at};
    if (action->work && !(copy->work = work_copy(action->work)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (action->block)
        block_hold(action->block);
    return action->child ? graph_clone(action->child, &copy->child) : CUDA_SUCCESS;
}

void action_release(Action *action)
{
    if (action->child)
        graph_destroy(action->child);
    if (action->block)
        block_let_go(action->block);
    free(action->work);
    free((void *)action->arguments);
    *action = (Action){CU_GRAPH_NODE_TYPE_EMPTY};
}
