// Graphs, a node at a time.
#pragma once

#include "../expect.cuh"

#include <vector>

using Nodes = std::vector<cudaGraphNode_t>;
using Handle = cudaGraphConditionalHandle;

inline cudaGraph_t new_graph()
{
    cudaGraph_t graph;
    OK(cudaGraphCreate(&graph, 0));
    return graph;
}

template <class... Arguments>
cudaGraphNode_t add_kernel(cudaGraph_t graph, Nodes before, void (*kernel)(Arguments...),
                           Arguments... arguments)
{
    void *addresses[] = {&arguments...};
    cudaKernelNodeParams described = {(void *)kernel, 1, 1, 0, addresses};
    cudaGraphNode_t node;

    OK(cudaGraphAddKernelNode(&node, graph, before.data(), before.size(), &described));
    return node;
}

inline cudaGraphNodeParams conditional(Handle handle, cudaGraphConditionalNodeType type,
                                       unsigned size = 1)
{
    cudaGraphNodeParams described = {cudaGraphNodeTypeConditional};
    described.conditional = {handle, type, size};
    return described;
}

struct Conditional {
    cudaGraphNode_t node;
    cudaGraph_t *bodies;
};

inline Conditional add_conditional(cudaGraph_t graph, Nodes before, Handle handle,
                                   cudaGraphConditionalNodeType type, unsigned size = 1)
{
    cudaGraphNodeParams described = conditional(handle, type, size);
    cudaGraphNode_t node;

    OK(cudaGraphAddNode(&node, graph, before.data(), nullptr, before.size(), &described));
    return {node, described.conditional.phGraph_out};
}

inline Handle new_handle(cudaGraph_t graph, unsigned initial = 0,
                         unsigned flags = cudaGraphCondAssignDefault)
{
    Handle handle;
    OK(cudaGraphConditionalHandleCreate(&handle, graph, initial, flags));
    return handle;
}

// The graph goes before its launches have ended.
inline void launch_and_destroy(cudaGraph_t graph, int times = 1)
{
    cudaGraphExec_t exec;

    OK(cudaGraphInstantiate(&exec, graph));
    while (times--)
        OK(cudaGraphLaunch(exec, nullptr));
    OK(cudaGraphExecDestroy(exec) || cudaGraphDestroy(graph) || cudaDeviceSynchronize());
}

static __global__ void set(Handle handle, unsigned value)
{
    cudaGraphSetConditional(handle, value);
}

static __global__ void append(int *number, int digit)
{
    *number = *number * 10 + digit;
}

static __global__ void count_laps(Handle handle, int *laps, int wanted)
{
    cudaGraphSetConditional(handle, ++*laps % wanted != 0);
}
