// The driver's calls on graphs. A node of each kind is added, changed in its graph, and changed in
// an executable graph, and each change shows in what a launch does. The kernel comes from the
// runtime, whose context it shares.
// RUN: check -lcuda
#include "../streams/common.cuh"

#include <cstring>
#include <cuda.h>

// The header gives this name to cuGraphInstantiateWithFlags. Programs from before CUDA 12 call
// this.
extern "C" CUresult cuGraphInstantiate_v2(CUgraphExec *exec, CUgraph graph, CUgraphNode *culprit,
                                          char *log, size_t log_size);

constexpr size_t WORD = sizeof(int);
static const int DIGITS[] = {0, 1, 2, 3};

static CUcontext context;
static CUfunction append_function;
static CUstream stream;
static const Number *number;
static CUdeviceptr number_address;

// A graph, and the executable graph last made from it.
struct Graph {
    CUgraph handle;
    CUgraphExec exec = nullptr;

    Graph()
    {
        OK(cuGraphCreate(&handle, 0));
    }

    ~Graph()
    {
        drop_exec();
        OK(cuGraphDestroy(handle));
    }

    void drop_exec()
    {
        if (exec)
            OK(cuGraphExecDestroy(exec));
        exec = nullptr;
    }

    // Both give the number that the launch leaves.
    int launch() const
    {
        OK(cuGraphLaunch(exec, stream));
        return number->take();
    }

    int instantiate_and_launch()
    {
        drop_exec();
        OK(cuGraphInstantiateWithFlags(&exec, handle, 0));
        return launch();
    }
};

// A launch of append(), which holds the arguments that its parameters point to.
struct Append {
    int *at = number->at, digit;
    void *arguments[2] = {&at, &digit};
    CUDA_KERNEL_NODE_PARAMS parameters = {append_function, 1, 1, 1, 1, 1, 1, 0, arguments};

    explicit Append(int digit) : digit(digit)
    {
    }
};

static CUgraphNode add_digit(CUgraph graph, int digit, CUgraphNode after = nullptr)
{
    Append launch(digit);
    CUgraphNode node;

    OK(cuGraphAddKernelNode(&node, graph, after ? &after : nullptr, !!after, &launch.parameters));
    return node;
}

static size_t count_edges(CUgraph graph)
{
    size_t count;
    OK(cuGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
    return count;
}

static void structure()
{
    Graph graph;
    CUgraphNode one = add_digit(graph.handle, 1), middle, found[4], to[4];
    CUgraphNodeType type;
    size_t count;

    OK(cuGraphAddEmptyNode(&middle, graph.handle, &one, 1));
    CUgraphNode two = add_digit(graph.handle, 2, middle);
    OK(cuGraphNodeGetType(middle, &type));
    EXPECT(type == CU_GRAPH_NODE_TYPE_EMPTY && graph.instantiate_and_launch() == 12);
    OK(cuGraphGetNodes(graph.handle, found, &(count = 4)));
    EXPECT(count == 3 && found[2] && !found[3]);
    OK(cuGraphGetRootNodes(graph.handle, found, &(count = 4)));
    EXPECT(count == 1 && found[0] == one && !found[1]);
    OK(cuGraphNodeGetDependencies(middle, found, nullptr, &(count = 4)));
    EXPECT(count == 1 && found[0] == one);
    OK(cuGraphNodeGetDependentNodes(middle, found, nullptr, &(count = 4)));
    EXPECT(count == 1 && found[0] == two);

    OK(cuGraphRemoveDependencies(graph.handle, &one, &middle, nullptr, 1));
    EXPECT(count_edges(graph.handle) == 1);
    RETURNS(CUDA_ERROR_INVALID_VALUE,
            cuGraphRemoveDependencies(graph.handle, &one, &middle, nullptr, 1));
    OK(cuGraphDestroyNode(middle));
    EXPECT(count_edges(graph.handle) == 0);
    OK(cuGraphAddDependencies(graph.handle, &two, &one, nullptr, 1));
    OK(cuGraphGetEdges(graph.handle, found, to, nullptr, &(count = 4)));
    EXPECT(count == 1 && found[0] == two && to[0] == one && graph.instantiate_and_launch() == 21);
}

static void drawing()
{
    char path[32], text[4096] = "";
    FILE *file = tmpfile();
    Graph graph;

    add_digit(graph.handle, 2, add_digit(graph.handle, 1));
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    OK(cuGraphDebugDotPrint(graph.handle, path, 0));
    EXPECT(fread(text, 1, sizeof text - 1, file) > 0);
    EXPECT(strstr(text, "digraph") && strstr(text, "append") && strstr(text, "->"));
    fclose(file);
}

static void an_executable_graph_is_updated_from_a_clone()
{
    Graph graph;
    CUgraphNode node = add_digit(graph.handle, 1), twin;
    CUgraphExecUpdateResultInfo update;
    CUgraph clone;
    Append two(2);

    OK(cuGraphClone(&clone, graph.handle));
    OK(cuGraphNodeFindInClone(&twin, node, clone));
    OK(cuGraphKernelNodeSetParams(twin, &two.parameters));
    EXPECT(twin != node && graph.instantiate_and_launch() == 1);
    OK(cuGraphExecUpdate(graph.exec, clone, &update));
    EXPECT(update.result == CU_GRAPH_EXEC_UPDATE_SUCCESS && graph.launch() == 2);
    add_digit(clone, 3, twin);
    RETURNS(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, cuGraphExecUpdate(graph.exec, clone, &update));
    EXPECT(update.result == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED && graph.launch() == 2);
    OK(cuGraphDestroy(clone));
}

static void instantiation()
{
    constexpr auto AUTO_FREE = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    CUDA_GRAPH_INSTANTIATE_PARAMS request = {AUTO_FREE | CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD,
                                             stream};
    cuuint64_t flags;
    Graph graph;

    add_digit(graph.handle, 1);
    OK(cuGraphInstantiateWithFlags(&graph.exec, graph.handle, AUTO_FREE));
    OK(cuGraphExecGetFlags(graph.exec, &flags));
    OK(cuGraphUpload(graph.exec, stream));
    EXPECT(flags == AUTO_FREE && number->take() == 0 && graph.launch() == 1);
    graph.drop_exec();

    request.result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    OK(cuGraphInstantiateWithParams(&graph.exec, graph.handle, &request));
    OK(cuGraphExecGetFlags(graph.exec, &flags));
    EXPECT(request.result_out == CUDA_GRAPH_INSTANTIATE_SUCCESS && flags == AUTO_FREE);
    EXPECT(graph.launch() == 1);
    graph.drop_exec();

    OK(cuGraphInstantiate_v2(&graph.exec, graph.handle, nullptr, nullptr, 0));
    EXPECT(graph.launch() == 1);
}

static void kernel_nodes()
{
    Graph graph;
    CUgraphNode first = add_digit(graph.handle, 1), second = add_digit(graph.handle, 2, first);
    CUkernelNodeAttrValue urgent = {}, copied;
    CUDA_KERNEL_NODE_PARAMS parameters;
    Append three(3), four(4);
    unsigned is_enabled;

    OK(cuGraphKernelNodeSetParams(first, &three.parameters));
    EXPECT(graph.instantiate_and_launch() == 32);
    OK(cuGraphExecKernelNodeSetParams(graph.exec, first, &four.parameters));
    OK(cuGraphKernelNodeGetParams(first, &parameters));
    EXPECT(parameters.func == append_function && *(int *)parameters.kernelParams[1] == 3);
    EXPECT(graph.launch() == 42);

    OK(cuGraphNodeGetEnabled(graph.exec, second, &is_enabled));
    EXPECT(is_enabled == 1);
    OK(cuGraphNodeSetEnabled(graph.exec, second, 0));
    OK(cuGraphNodeGetEnabled(graph.exec, second, &is_enabled));
    EXPECT(is_enabled == 0 && graph.launch() == 4);

    urgent.priority = -2;
    OK(cuGraphKernelNodeSetAttribute(first, CU_KERNEL_NODE_ATTRIBUTE_PRIORITY, &urgent));
    OK(cuGraphKernelNodeCopyAttributes(second, first));
    OK(cuGraphKernelNodeGetAttribute(second, CU_KERNEL_NODE_ATTRIBUTE_PRIORITY, &copied));
    EXPECT(copied.priority == -2);
}

static CUDA_MEMCPY3D copy_of(const int *word)
{
    CUDA_MEMCPY3D copy = {};

    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = word;
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstDevice = number_address;
    copy.WidthInBytes = WORD;
    copy.Height = copy.Depth = 1;
    return copy;
}

static void copy_nodes()
{
    CUDA_MEMCPY3D copy = copy_of(&DIGITS[1]);
    CUgraphNode node;
    Graph graph;

    OK(cuGraphAddMemcpyNode(&node, graph.handle, nullptr, 0, &copy, context));
    EXPECT(graph.instantiate_and_launch() == 1);
    OK(cuGraphMemcpyNodeSetParams(node, &(copy = copy_of(&DIGITS[2]))));
    EXPECT(graph.instantiate_and_launch() == 2);
    OK(cuGraphExecMemcpyNodeSetParams(graph.exec, node, &(copy = copy_of(&DIGITS[3])), context));
    EXPECT(graph.launch() == 3);
    OK(cuGraphMemcpyNodeGetParams(node, &(copy = {})));
    EXPECT(copy.srcHost == &DIGITS[2] && copy.dstDevice == number_address);
    EXPECT(copy.WidthInBytes == WORD && copy.srcMemoryType == CU_MEMORYTYPE_HOST);
}

static void fill_nodes()
{
    CUDA_MEMSET_NODE_PARAMS fill = {number_address, WORD, 1000, WORD, 1, 1};
    CUgraphNode node;
    Graph graph;

    OK(cuGraphAddMemsetNode(&node, graph.handle, nullptr, 0, &fill, context));
    EXPECT(graph.instantiate_and_launch() == 1000);
    fill.value = 2000;
    OK(cuGraphMemsetNodeSetParams(node, &fill));
    EXPECT(graph.instantiate_and_launch() == 2000);
    fill.value = 3000;
    OK(cuGraphExecMemsetNodeSetParams(graph.exec, node, &fill, context));
    EXPECT(graph.launch() == 3000);
    OK(cuGraphMemsetNodeGetParams(node, &(fill = {})));
    EXPECT(fill.dst == number_address && fill.value == 2000 && fill.elementSize == WORD);
}

static void value_nodes()
{
    CUstreamBatchMemOpParams write = {};
    CUDA_BATCH_MEM_OP_NODE_PARAMS batch = {context, 1, &write};
    CUgraphNode node;
    Graph graph;

    write.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, number_address, {1}};
    OK(cuGraphAddBatchMemOpNode(&node, graph.handle, nullptr, 0, &batch));
    EXPECT(graph.instantiate_and_launch() == 1);
    write.writeValue.value = 2;
    OK(cuGraphBatchMemOpNodeSetParams(node, &batch));
    EXPECT(graph.instantiate_and_launch() == 2);
    write.writeValue.value = 3;
    OK(cuGraphExecBatchMemOpNodeSetParams(graph.exec, node, &batch));
    EXPECT(graph.launch() == 3);
    OK(cuGraphBatchMemOpNodeGetParams(node, &(batch = {})));
    EXPECT(batch.ctx == context && batch.count == 1 && batch.paramArray->writeValue.value == 2);
}

static void increment(void *counter)
{
    ++*(std::atomic<int> *)counter;
}

static void host_nodes()
{
    std::atomic<int> calls[3] = {};
    CUDA_HOST_NODE_PARAMS call = {increment, &calls[0]};
    CUgraphNode node;
    Graph graph;

    OK(cuGraphAddHostNode(&node, graph.handle, nullptr, 0, &call));
    graph.instantiate_and_launch();
    call.userData = &calls[1];
    OK(cuGraphHostNodeSetParams(node, &call));
    graph.instantiate_and_launch();
    call.userData = &calls[2];
    OK(cuGraphExecHostNodeSetParams(graph.exec, node, &call));
    graph.launch();
    OK(cuGraphHostNodeGetParams(node, &(call = {})));
    EXPECT(call.fn == increment && call.userData == &calls[1]);
    EXPECT(calls[0] == 1 && calls[1] == 1 && calls[2] == 1);
}

static void child_nodes()
{
    Graph graph, child, other;
    CUgraphNode node, inner;
    CUgraph embedded;
    size_t count = 1;
    Append two(2);

    add_digit(child.handle, 1);
    OK(cuGraphAddChildGraphNode(&node, graph.handle, nullptr, 0, child.handle));
    EXPECT(graph.instantiate_and_launch() == 1);
    // The node owns a clone.
    OK(cuGraphChildGraphNodeGetGraph(node, &embedded));
    OK(cuGraphGetNodes(embedded, &inner, &count));
    OK(cuGraphKernelNodeSetParams(inner, &two.parameters));
    EXPECT(graph.instantiate_and_launch() == 2 && child.instantiate_and_launch() == 1);
    add_digit(other.handle, 3);
    OK(cuGraphExecChildGraphNodeSetParams(graph.exec, node, other.handle));
    EXPECT(graph.launch() == 3);
}

static void nodes_of_any_kind()
{
    CUgraphNodeParams fill = {CU_GRAPH_NODE_TYPE_MEMSET}, empty = {CU_GRAPH_NODE_TYPE_EMPTY};
    CUgraphNode node;
    Graph graph;

    fill.memset = {number_address, WORD, 1, WORD, 1, 1, context};
    OK(cuGraphAddNode(&node, graph.handle, nullptr, nullptr, 0, &fill));
    EXPECT(graph.instantiate_and_launch() == 1);
    fill.memset.value = 2;
    OK(cuGraphNodeSetParams(node, &fill));
    EXPECT(graph.instantiate_and_launch() == 2);
    fill.memset.value = 3;
    OK(cuGraphExecNodeSetParams(graph.exec, node, &fill));
    EXPECT(graph.launch() == 3);
    RETURNS(CUDA_ERROR_INVALID_VALUE, cuGraphNodeSetParams(node, &empty));
}

// Only an event that has been recorded has a time.
static bool is_recorded(CUevent event)
{
    float elapsed;
    return cuEventElapsedTime(&elapsed, event, event) == CUDA_SUCCESS;
}

static void record_nodes()
{
    CUevent events[] = {new_event(), new_event(), new_event()}, held;
    CUgraphNode node;
    Graph graph;

    OK(cuGraphAddEventRecordNode(&node, graph.handle, nullptr, 0, events[0]));
    graph.instantiate_and_launch();
    EXPECT(is_recorded(events[0]) && !is_recorded(events[1]));
    OK(cuGraphEventRecordNodeSetEvent(node, events[1]));
    graph.instantiate_and_launch();
    EXPECT(is_recorded(events[1]) && !is_recorded(events[2]));
    OK(cuGraphExecEventRecordNodeSetEvent(graph.exec, node, events[2]));
    graph.launch();
    OK(cuGraphEventRecordNodeGetEvent(node, &held));
    EXPECT(is_recorded(events[2]) && held == events[1]);
    for (CUevent event : events)
        OK(cuEventDestroy(event));
}

static bool waits_for(CUgraphExec exec, CUevent event)
{
    CUstream other = new_stream(CU_STREAM_NON_BLOCKING);
    Gate gate(other);

    append<<<1, 1, 0, other>>>(number->at, 1);
    OK(cuEventRecord(event, other));
    OK(cuGraphLaunch(exec, stream));
    append<<<1, 1, 0, stream>>>(number->at, 2);
    gate.is_open = true;
    OK(cuStreamDestroy(other));
    return number->take() == 12;
}

static void wait_nodes()
{
    CUevent events[] = {new_event(), new_event(), new_event()}, held;
    CUgraphNode node;
    Graph graph;

    OK(cuGraphAddEventWaitNode(&node, graph.handle, nullptr, 0, events[0]));
    graph.instantiate_and_launch();
    EXPECT(waits_for(graph.exec, events[0]));
    OK(cuGraphEventWaitNodeSetEvent(node, events[1]));
    graph.instantiate_and_launch();
    EXPECT(waits_for(graph.exec, events[1]));
    OK(cuGraphExecEventWaitNodeSetEvent(graph.exec, node, events[2]));
    OK(cuGraphEventWaitNodeGetEvent(node, &held));
    EXPECT(waits_for(graph.exec, events[2]) && held == events[1]);
    for (CUevent event : events)
        OK(cuEventDestroy(event));
}

static void memory_nodes(size_t size)
{
    CUDA_MEM_ALLOC_NODE_PARAMS request = {}, granted;
    CUgraphNode allocation, fill, copy, release;
    CUgraph clone;
    Graph graph;
    CUdeviceptr freed;

    request.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    request.poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    request.bytesize = size;
    OK(cuGraphAddMemAllocNode(&allocation, graph.handle, nullptr, 0, &request));
    CUDA_MEMSET_NODE_PARAMS seven = {request.dptr, WORD, 7, WORD, 1, 1};
    OK(cuGraphAddMemsetNode(&fill, graph.handle, &allocation, 1, &seven, context));
    CUDA_MEMCPY3D out = copy_of(nullptr);
    out.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    out.srcDevice = request.dptr;
    OK(cuGraphAddMemcpyNode(&copy, graph.handle, &fill, 1, &out, context));
    OK(cuGraphAddMemFreeNode(&release, graph.handle, &copy, 1, request.dptr));
    EXPECT(graph.instantiate_and_launch() == 7);
    OK(cuGraphMemAllocNodeGetParams(allocation, &granted));
    OK(cuGraphMemFreeNodeGetParams(release, &freed));
    EXPECT(granted.dptr == request.dptr && granted.bytesize == size && freed == request.dptr);
    RETURNS(CUDA_ERROR_INVALID_VALUE,
            cuGraphAddMemFreeNode(&copy, graph.handle, &release, 1, freed));
    RETURNS(CUDA_ERROR_NOT_SUPPORTED, cuGraphClone(&clone, graph.handle));
}

static unsigned long long graph_memory(CUgraphMem_attribute attribute)
{
    unsigned long long bytes;
    OK(cuDeviceGetGraphMemAttribute(0, attribute, &bytes));
    return bytes;
}

static void graph_memory_is_accounted_for()
{
    constexpr size_t SIZE = 1 << 20;
    unsigned long long zero = 0, one = 1;

    memory_nodes(SIZE);
    EXPECT(graph_memory(CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT) >= SIZE);
    OK(cuDeviceGraphMemTrim(0));
    EXPECT(graph_memory(CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT) == 0);
    EXPECT(graph_memory(CU_GRAPH_MEM_ATTR_USED_MEM_HIGH) >= SIZE);
    RETURNS(CUDA_ERROR_INVALID_VALUE,
            cuDeviceSetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, &one));
    OK(cuDeviceSetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, &zero));
    EXPECT(graph_memory(CU_GRAPH_MEM_ATTR_USED_MEM_HIGH) == 0);
}

static void the_last_reference_destroys_a_user_object()
{
    std::atomic<int> destructions{0};
    CUuserObject object;
    Graph graph;

    OK(cuUserObjectCreate(&object, &destructions, increment, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    OK(cuUserObjectRetain(object, 2));
    OK(cuGraphRetainUserObject(graph.handle, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
    OK(cuUserObjectRelease(object, 2));
    // No call waits for the destructor.
    usleep(10000);
    EXPECT(destructions == 0);
    OK(cuGraphReleaseUserObject(graph.handle, object, 1));
    for (int waits = 0; !destructions && waits < 10000; waits++)
        usleep(1000);
    EXPECT(destructions == 1);
}

int main()
{
    Number result;

    number = &result;
    number_address = (CUdeviceptr)result.at;
    OK(cuCtxGetCurrent(&context));
    OK(cudaGetFuncBySymbol(&append_function, (const void *)append));
    stream = new_stream();
    structure();
    drawing();
    an_executable_graph_is_updated_from_a_clone();
    instantiation();
    kernel_nodes();
    copy_nodes();
    fill_nodes();
    value_nodes();
    host_nodes();
    child_nodes();
    nodes_of_any_kind();
    record_nodes();
    wait_nodes();
    graph_memory_is_accounted_for();
    the_last_reference_destroys_a_user_object();
    OK(cuStreamDestroy(stream));
}
