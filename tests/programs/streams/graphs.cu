// Graphs, captured and built by hand.
#include "common.cuh"

#include <cstring>

__device__ int symbol[2];

static cudaStream_t trunk, branch;

static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0)
{
    cudaGraphExec_t exec;
    OK(cudaGraphInstantiate(&exec, graph, flags));
    return exec;
}

static cudaGraph_t new_graph()
{
    cudaGraph_t graph;
    OK(cudaGraphCreate(&graph, 0));
    return graph;
}

template <typename Body> static cudaGraph_t captured(Body body)
{
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
    body();
    OK(cudaStreamEndCapture(trunk, &graph));
    return graph;
}

// The body must spoil the capture.
template <typename Body> static void spoils(cudaError_t at_end, Body body)
{
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
    body();
    FAILS(at_end, cudaStreamEndCapture(trunk, &graph));
    EXPECT(!graph);
    OK(cudaStreamSynchronize(trunk));
    OK(cudaStreamSynchronize(branch));
}

static void follow(cudaStream_t later, cudaStream_t earlier)
{
    static cudaEvent_t event = new_event();
    OK(cudaEventRecord(event, earlier));
    OK(cudaStreamWaitEvent(later, event));
}

struct Appending : cudaKernelNodeParams {
    int *number, digit;
    void *arguments[2] = {&number, &digit};

    Appending(int *number, int digit)
        : cudaKernelNodeParams{(void *)append, 1, 1, 0, arguments}, number(number), digit(digit)
    {
    }
};

static cudaGraphNode_t add_append(cudaGraph_t graph, cudaGraphNode_t after, int *number, int digit)
{
    cudaGraphNode_t node;
    Appending kernel(number, digit);
    OK(cudaGraphAddKernelNode(&node, graph, &after, after ? 1 : 0, &kernel));
    return node;
}

static int run(cudaGraphExec_t exec, const Number &number)
{
    OK(cudaGraphLaunch(exec, trunk));
    return number.take();
}

static void fork_and_join()
{
    Number left, right;
    int copied = 0;
    static int calls;
    cudaGraph_t graph = captured([&] {
        append<<<1, 1, 0, trunk>>>(left.at, 1);
        follow(branch, trunk);
        OK(cudaMemsetAsync(right.at, 0, sizeof(int), branch));
        append<<<1, 1, 0, branch>>>(right.at, 2);
        append<<<1, 1, 0, trunk>>>(left.at, 3);
        follow(trunk, branch);
        OK(cudaMemcpyAsync(&copied, right.at, sizeof copied, cudaMemcpyDeviceToHost, trunk));
        OK(cudaLaunchHostFunc(trunk, [](void *) { calls++; }, nullptr));
    });
    EXPECT(left.take() == 0 && copied == 0);

    cudaGraphNode_t nodes[8];
    size_t count = 8, edges, roots;
    const cudaGraphNodeType types[] = {cudaGraphNodeTypeKernel, cudaGraphNodeTypeMemset,
                                       cudaGraphNodeTypeKernel, cudaGraphNodeTypeKernel,
                                       cudaGraphNodeTypeMemcpy, cudaGraphNodeTypeHost};
    OK(cudaGraphGetNodes(graph, nodes, &count));
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
    OK(cudaGraphGetRootNodes(graph, nullptr, &roots));
    EXPECT(count == 6 && !nodes[6] && edges == 6 && roots == 1);
    for (size_t i = 0; i < count; i++) {
        cudaGraphNodeType type;
        OK(cudaGraphNodeGetType(nodes[i], &type));
        EXPECT(type == types[i]);
    }
    cudaKernelNodeParams kernel;
    cudaMemcpy3DParms copy;
    OK(cudaGraphKernelNodeGetParams(nodes[3], &kernel));
    OK(cudaGraphMemcpyNodeGetParams(nodes[4], &copy));
    EXPECT(kernel.func == (void *)append && *(int *)kernel.kernelParams[1] == 3);
    EXPECT(copy.dstPtr.ptr == &copied && copy.extent.width == sizeof copied);

    char path[] = "/tmp/graph-XXXXXX", drawing[2000] = "";
    close(mkstemp(path));
    OK(cudaGraphDebugDotPrint(graph, path, 0));
    FILE *file = fopen(path, "r");
    EXPECT(fread(drawing, 1, sizeof drawing - 1, file) && strstr(drawing, "append<<<"));
    fclose(file);
    unlink(path);

    // Launches of one graph follow each other, and outlive it.
    cudaGraphExec_t exec = instantiate(graph);
    Gate gate(trunk);
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphLaunch(exec, trunk));
    OK(cudaGraphLaunch(exec, branch));
    OK(cudaGraphExecDestroy(exec));
    gate.is_open = true;
    EXPECT(left.take() == 1313 && copied == 2 && calls == 2);
    FAILS(cudaErrorInvalidValue, cudaGraphLaunch(exec, trunk));
}

static void capture_errors()
{
    const cudaError_t invalidated = cudaErrorStreamCaptureInvalidated,
                      unsupported = cudaErrorStreamCaptureUnsupported;
    Number number;
    cudaEvent_t event = new_event();
    cudaStreamCaptureStatus status;
    cudaGraph_t graph;
    void *pointer;

    FAILS(unsupported, cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
    FAILS(cudaErrorIllegalState, cudaStreamEndCapture(trunk, &graph));
    spoils(invalidated, [&] {
        FAILS(unsupported, cudaStreamSynchronize(trunk));
        OK(cudaStreamIsCapturing(trunk, &status));
        EXPECT(status == cudaStreamCaptureStatusInvalidated);
        FAILS(invalidated, cudaMemsetAsync(number.at, 0, 4, trunk));
    });
    spoils(invalidated, [&] { FAILS(unsupported, cudaDeviceSynchronize()); });
    spoils(invalidated, [&] { FAILS(unsupported, cudaMalloc(&pointer, 4)); });
    spoils(invalidated,
           [&] { FAILS(cudaErrorStreamCaptureImplicit, cudaMemset(number.at, 0, 4)); });
    spoils(invalidated, [&] {
        OK(cudaEventRecord(event, trunk));
        FAILS(cudaErrorCapturedEvent, cudaEventQuery(event));
    });
    OK(cudaEventRecord(event, branch));
    spoils(invalidated,
           [&] { FAILS(cudaErrorStreamCaptureIsolation, cudaStreamWaitEvent(trunk, event)); });
    spoils(invalidated, [&] {
        follow(branch, trunk);
        FAILS(cudaErrorStreamCaptureUnmatched, cudaStreamEndCapture(branch, &graph));
    });
    spoils(invalidated, [&] {
        OK(cudaStreamBeginCapture(branch, cudaStreamCaptureModeGlobal));
        OK(cudaEventRecord(event, branch));
        FAILS(cudaErrorStreamCaptureMerge, cudaStreamWaitEvent(trunk, event));
        FAILS(invalidated, cudaStreamEndCapture(branch, &graph));
    });
    spoils(cudaErrorStreamCaptureUnjoined, [&] {
        follow(branch, trunk);
        append<<<1, 1, 0, branch>>>(number.at, 1);
    });

    captured([&] {
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        FAILS(cudaErrorIllegalState, cudaStreamBeginCapture(trunk, mode));
        FAILS(cudaErrorStreamCaptureImplicit, cudaStreamIsCapturing(0, &status));
        OK(cudaThreadExchangeStreamCaptureMode(&mode));
        OK(cudaMalloc(&pointer, 4));
        OK(cudaThreadExchangeStreamCaptureMode(&mode));
    });
    OK(cudaFree(pointer));
}

static void editing_a_capture()
{
    Number number;
    cudaGraph_t graph = new_graph(), seen;
    cudaGraphNode_t first = add_append(graph, nullptr, number.at, 1);
    cudaStreamCaptureStatus status;
    const cudaGraphNode_t *frontier;
    size_t count;

    OK(cudaStreamBeginCaptureToGraph(trunk, graph, &first, nullptr, 1,
                                     cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, trunk>>>(number.at, 2);
    OK(cudaStreamGetCaptureInfo(trunk, &status, nullptr, &seen, &frontier, nullptr, &count));
    EXPECT(status == cudaStreamCaptureStatusActive && seen == graph && count == 1);
    cudaGraphNode_t added = add_append(graph, frontier[0], number.at, 3);
    OK(cudaStreamUpdateCaptureDependencies(trunk, &added, nullptr, 1,
                                           cudaStreamSetCaptureDependencies));
    append<<<1, 1, 0, trunk>>>(number.at, 4);
    OK(cudaStreamEndCapture(trunk, &seen));
    EXPECT(run(instantiate(graph), number) == 1234);
}

static void built_by_hand()
{
    Number number;
    cudaGraph_t graph = new_graph(), child = new_graph(), clone, embedded;
    cudaGraphNode_t last = add_append(graph, nullptr, number.at, 3),
                    first = add_append(graph, nullptr, number.at, 1);
    cudaGraphNode_t middle, to_symbol, from_symbol, found, inner;
    cudaGraphExec_t exec;
    int given = 42, taken = 0;

    add_append(child, nullptr, number.at, 2);
    OK(cudaGraphAddChildGraphNode(&middle, graph, &first, 1, child));
    OK(cudaGraphDestroy(child));
    OK(cudaGraphAddDependencies(graph, &middle, &last, nullptr, 1));
    FAILS(cudaErrorInvalidValue, cudaGraphAddDependencies(graph, &middle, &last, nullptr, 1));
    OK(cudaGraphAddDependencies(graph, &last, &first, nullptr, 1));
    FAILS(cudaErrorInvalidValue, cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphRemoveDependencies(graph, &last, &first, nullptr, 1));
    OK(cudaGraphAddMemcpyNodeToSymbol(&to_symbol, graph, nullptr, 0, symbol, &given, 4, 4,
                                      cudaMemcpyHostToDevice));
    OK(cudaGraphAddMemcpyNodeFromSymbol(&from_symbol, graph, &to_symbol, 1, &taken, symbol, 4, 4,
                                        cudaMemcpyDeviceToHost));
    exec = instantiate(graph);
    EXPECT(run(exec, number) == 123 && taken == 42);

    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphNodeFindInClone(&found, last, clone));
    OK(cudaGraphDestroyNode(found));
    EXPECT(run(instantiate(clone), number) == 12);
    FAILS(cudaErrorInvalidValue, cudaGraphAddEmptyNode(&found, clone, &first, 1));

    size_t one = 1;
    Appending seven(number.at, 7);
    OK(cudaGraphChildGraphNodeGetGraph(middle, &embedded));
    OK(cudaGraphGetNodes(embedded, &inner, &one));
    OK(cudaGraphExecKernelNodeSetParams(exec, inner, &seven));
    OK(cudaGraphNodeSetEnabled(exec, first, 0));
    EXPECT(run(exec, number) == 73);
    OK(cudaGraphKernelNodeSetParams(last, &seven));
    EXPECT(run(exec, number) == 73 && run(instantiate(graph), number) == 127);
    FAILS(cudaErrorInvalidValue, cudaGraphExecMemcpyNodeSetParams1D(
                                     exec, from_symbol, &taken, &given, 4, cudaMemcpyHostToHost));
}

static void updates()
{
    Number number;
    auto chain = [&](int first, int second) {
        return captured([&] {
            append<<<1, 1, 0, trunk>>>(number.at, first);
            if (second > 0)
                append<<<1, 1, 0, trunk>>>(number.at, second);
            else if (second == 0)
                OK(cudaMemsetAsync(number.at, 0, 4, trunk));
        });
    };
    cudaGraph_t original = chain(1, 2), backwards = new_graph();
    cudaGraphExec_t exec = instantiate(original);
    cudaGraphExecUpdateResultInfo outcome;

    Gate gate(trunk);
    OK(cudaGraphLaunch(exec, trunk));
    OK(cudaGraphExecUpdate(exec, chain(3, 4), &outcome));
    gate.is_open = true;
    EXPECT(run(exec, number) == 1234);
    FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(exec, chain(5, -1), &outcome));
    EXPECT(outcome.result == cudaGraphExecUpdateErrorTopologyChanged);
    FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(exec, chain(5, 0), &outcome));
    EXPECT(outcome.result == cudaGraphExecUpdateErrorNodeTypeChanged && outcome.errorNode);
    EXPECT(run(exec, number) == 34);

    // Nodes pair off by their edges, and keep the names that they were instantiated with.
    cudaGraphNode_t second = add_append(backwards, nullptr, number.at, 6),
                    first = add_append(backwards, nullptr, number.at, 5);
    size_t one = 1;
    OK(cudaGraphAddDependencies(backwards, &first, &second, nullptr, 1));
    OK(cudaGraphExecUpdate(exec, backwards, &outcome));
    OK(cudaGraphGetRootNodes(original, &first, &one));
    OK(cudaGraphNodeSetEnabled(exec, first, 0));
    EXPECT(run(exec, number) == 6);
}

static void event_nodes()
{
    Number number;
    cudaEvent_t before = new_event(), after = new_event();
    cudaGraphExec_t exec = instantiate(captured([&] {
        OK(cudaStreamWaitEvent(trunk, before, cudaEventWaitExternal));
        append<<<1, 1, 0, trunk>>>(number.at, 2);
        OK(cudaEventRecordWithFlags(after, trunk, cudaEventRecordExternal));
    }));
    Gate gate(branch);

    append<<<1, 1, 0, branch>>>(number.at, 1);
    OK(cudaEventRecord(before, branch));
    OK(cudaGraphLaunch(exec, trunk));
    RETURNS(cudaErrorNotReady, cudaEventQuery(after));
    OK(cudaStreamWaitEvent(branch, after));
    append<<<1, 1, 0, branch>>>(number.at, 3);
    gate.is_open = true;
    EXPECT(number.take() == 123);
}

static void memory_nodes()
{
    Number number;
    int *scratch, *kept;
    cudaGraph_t graph = captured([&] {
        OK(cudaMallocAsync(&scratch, 4, trunk));
        OK(cudaMemsetAsync(scratch, 0, 4, trunk));
        append<<<1, 1, 0, trunk>>>(scratch, 5);
        OK(cudaMemcpyAsync(number.at, scratch, 4, cudaMemcpyDeviceToDevice, trunk));
        OK(cudaFreeAsync(scratch, trunk));
    }),
                clone;
    cudaGraphExec_t exec = instantiate(graph), again;
    cudaGraphNode_t node;

    EXPECT(run(exec, number) == 5 && run(exec, number) == 5);
    FAILS(cudaErrorNotSupported, cudaGraphClone(&clone, graph));
    FAILS(cudaErrorNotSupported, cudaGraphInstantiate(&again, graph, 0));
    FAILS(cudaErrorInvalidValue, cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, scratch));
    FAILS(cudaErrorInvalidValue, cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, number.at));

    graph = captured([&] { OK(cudaMallocAsync(&kept, 4, trunk)); });
    exec = instantiate(graph);
    OK(cudaGraphLaunch(exec, trunk));
    FAILS(cudaErrorInvalidValue, cudaGraphLaunch(exec, trunk));
    OK(cudaFreeAsync(kept, trunk));
    OK(cudaGraphLaunch(exec, trunk));
    OK(cudaGraphLaunch(instantiate(captured([&] { OK(cudaFreeAsync(kept, trunk)); })), trunk));
    OK(cudaGraphExecDestroy(exec));
    exec = instantiate(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
    OK(cudaGraphLaunch(exec, trunk));
    OK(cudaGraphLaunch(exec, trunk));
    OK(cudaGraphExecDestroy(exec));
    OK(cudaGraphDestroy(graph));
    OK(cudaMemsetAsync(kept, 0, 4, trunk));
    OK(cudaStreamSynchronize(trunk));
    OK(cudaFree(kept));
}

static void user_objects()
{
    static std::atomic<int> destroyed;
    cudaGraph_t graph = new_graph();
    cudaUserObject_t object;

    OK(cudaUserObjectCreate(
        &object, nullptr, [](void *) { destroyed++; }, 1, cudaUserObjectNoDestructorSync));
    OK(cudaGraphRetainUserObject(graph, object, 2, 0));
    OK(cudaUserObjectRelease(object));
    OK(cudaGraphReleaseUserObject(graph, object));
    cudaGraphExec_t exec = instantiate(graph);
    Gate gate(trunk);
    OK(cudaGraphLaunch(exec, trunk));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphExecDestroy(exec));
    OK(cudaUserObjectRetain(object)); // the launch keeps it alive
    OK(cudaUserObjectRelease(object));
    EXPECT(destroyed == 0);
    gate.is_open = true;
    OK(cudaStreamSynchronize(trunk));
    while (!destroyed)
        usleep(100);
}

int main()
{
    trunk = new_stream();
    branch = new_stream();
    fork_and_join();
    capture_errors();
    editing_a_capture();
    built_by_hand();
    updates();
    event_nodes();
    memory_nodes();
    user_objects();
}
