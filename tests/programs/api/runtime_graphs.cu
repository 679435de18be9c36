// The runtime's calls on graphs. A node of each kind is added, changed in its graph, and changed in
// an executable graph, and each change shows in what a launch does.
#include "../streams/common.cuh"

#include <cstring>

constexpr auto UP = cudaMemcpyHostToDevice, DOWN = cudaMemcpyDeviceToHost;
constexpr size_t WORD = sizeof(int);
static const int DIGITS[] = {0, 1, 2, 3, 4, 5, 6};

__device__ int table[] = {10, 11, 12};
static cudaStream_t stream;
static const Number *number;

// A graph, and the executable graph last made from it.
struct Graph {
    cudaGraph_t handle;
    cudaGraphExec_t exec = nullptr;

    Graph()
    {
        OK(cudaGraphCreate(&handle, 0));
    }

    ~Graph()
    {
        drop_exec();
        OK(cudaGraphDestroy(handle));
    }

    void drop_exec()
    {
        if (exec)
            OK(cudaGraphExecDestroy(exec));
        exec = nullptr;
    }

    // Both give the number that the launch leaves.
    int launch() const
    {
        OK(cudaGraphLaunch(exec, stream));
        return number->take();
    }

    int instantiate_and_launch()
    {
        drop_exec();
        OK(cudaGraphInstantiate(&exec, handle, 0));
        return launch();
    }
};

// A launch of append(), which holds the arguments that its parameters point to.
struct Append {
    int *at = number->at, digit;
    void *arguments[2] = {&at, &digit};
    cudaKernelNodeParams parameters = {(void *)append, 1, 1, 0, arguments};

    explicit Append(int digit) : digit(digit)
    {
    }
};

static cudaGraphNode_t add_digit(cudaGraph_t graph, int digit, cudaGraphNode_t after = nullptr)
{
    Append launch(digit);
    cudaGraphNode_t node;

    OK(cudaGraphAddKernelNode(&node, graph, after ? &after : nullptr, !!after, &launch.parameters));
    return node;
}

static size_t count_edges(cudaGraph_t graph)
{
    size_t count;
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
    return count;
}

static void structure()
{
    Graph graph;
    cudaGraphNode_t one = add_digit(graph.handle, 1), middle, found[4], to[4];
    cudaGraphNodeType type;
    size_t count;

    OK(cudaGraphAddEmptyNode(&middle, graph.handle, &one, 1));
    cudaGraphNode_t two = add_digit(graph.handle, 2, middle);
    OK(cudaGraphNodeGetType(middle, &type));
    EXPECT(type == cudaGraphNodeTypeEmpty && graph.instantiate_and_launch() == 12);
    OK(cudaGraphGetNodes(graph.handle, found, &(count = 4)));
    EXPECT(count == 3 && found[2] && !found[3]);
    OK(cudaGraphGetRootNodes(graph.handle, found, &(count = 4)));
    EXPECT(count == 1 && found[0] == one && !found[1]);
    OK(cudaGraphNodeGetDependencies(middle, found, nullptr, &(count = 4)));
    EXPECT(count == 1 && found[0] == one);
    OK(cudaGraphNodeGetDependentNodes(middle, found, nullptr, &(count = 4)));
    EXPECT(count == 1 && found[0] == two);

    OK(cudaGraphRemoveDependencies(graph.handle, &one, &middle, nullptr, 1));
    EXPECT(count_edges(graph.handle) == 1);
    FAILS(cudaErrorInvalidValue,
          cudaGraphRemoveDependencies(graph.handle, &one, &middle, nullptr, 1));
    OK(cudaGraphDestroyNode(middle));
    EXPECT(count_edges(graph.handle) == 0);
    OK(cudaGraphAddDependencies(graph.handle, &two, &one, nullptr, 1));
    OK(cudaGraphGetEdges(graph.handle, found, to, nullptr, &(count = 4)));
    EXPECT(count == 1 && found[0] == two && to[0] == one && graph.instantiate_and_launch() == 21);
}

static void drawing()
{
    char path[32], text[4096] = "";
    FILE *file = tmpfile();
    Graph graph;

    add_digit(graph.handle, 2, add_digit(graph.handle, 1));
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    OK(cudaGraphDebugDotPrint(graph.handle, path, 0));
    EXPECT(fread(text, 1, sizeof text - 1, file) > 0);
    EXPECT(strstr(text, "digraph") && strstr(text, "append") && strstr(text, "->"));
    fclose(file);
}

static void an_executable_graph_is_updated_from_a_clone()
{
    Graph graph;
    cudaGraphNode_t node = add_digit(graph.handle, 1), twin;
    cudaGraphExecUpdateResultInfo update;
    cudaGraph_t clone;
    Append two(2);

    OK(cudaGraphClone(&clone, graph.handle));
    OK(cudaGraphNodeFindInClone(&twin, node, clone));
    OK(cudaGraphKernelNodeSetParams(twin, &two.parameters));
    EXPECT(twin != node && graph.instantiate_and_launch() == 1);
    OK(cudaGraphExecUpdate(graph.exec, clone, &update));
    EXPECT(update.result == cudaGraphExecUpdateSuccess && graph.launch() == 2);
    add_digit(clone, 3, twin);
    FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(graph.exec, clone, &update));
    EXPECT(update.result == cudaGraphExecUpdateErrorTopologyChanged && graph.launch() == 2);
    OK(cudaGraphDestroy(clone));
}

static void instantiation()
{
    constexpr auto AUTO_FREE = cudaGraphInstantiateFlagAutoFreeOnLaunch;
    cudaGraphInstantiateParams request = {AUTO_FREE | cudaGraphInstantiateFlagUpload, stream};
    unsigned long long flags;
    Graph graph;

    add_digit(graph.handle, 1);
    OK(cudaGraphInstantiateWithFlags(&graph.exec, graph.handle, AUTO_FREE));
    OK(cudaGraphExecGetFlags(graph.exec, &flags));
    OK(cudaGraphUpload(graph.exec, stream));
    EXPECT(flags == AUTO_FREE && number->take() == 0 && graph.launch() == 1);
    graph.drop_exec();

    request.result_out = cudaGraphInstantiateError;
    OK(cudaGraphInstantiateWithParams(&graph.exec, graph.handle, &request));
    OK(cudaGraphExecGetFlags(graph.exec, &flags));
    EXPECT(request.result_out == cudaGraphInstantiateSuccess && flags == AUTO_FREE);
    EXPECT(graph.launch() == 1);
}

static void kernel_nodes()
{
    Graph graph;
    cudaGraphNode_t first = add_digit(graph.handle, 1), second = add_digit(graph.handle, 2, first);
    cudaKernelNodeAttrValue urgent = {}, copied;
    cudaKernelNodeParams parameters;
    Append three(3), four(4);
    unsigned is_enabled;

    OK(cudaGraphKernelNodeSetParams(first, &three.parameters));
    EXPECT(graph.instantiate_and_launch() == 32);
    OK(cudaGraphExecKernelNodeSetParams(graph.exec, first, &four.parameters));
    OK(cudaGraphKernelNodeGetParams(first, &parameters));
    EXPECT(parameters.func == (void *)append && *(int *)parameters.kernelParams[1] == 3);
    EXPECT(graph.launch() == 42);

    OK(cudaGraphNodeGetEnabled(graph.exec, second, &is_enabled));
    EXPECT(is_enabled == 1);
    OK(cudaGraphNodeSetEnabled(graph.exec, second, 0));
    OK(cudaGraphNodeGetEnabled(graph.exec, second, &is_enabled));
    EXPECT(is_enabled == 0 && graph.launch() == 4);

    urgent.priority = -2;
    OK(cudaGraphKernelNodeSetAttribute(first, cudaKernelNodeAttributePriority, &urgent));
    OK(cudaGraphKernelNodeCopyAttributes(second, first));
    OK(cudaGraphKernelNodeGetAttribute(second, cudaKernelNodeAttributePriority, &copied));
    EXPECT(copied.priority == -2);
}

static cudaMemcpy3DParms copy_of(const int *word)
{
    cudaMemcpy3DParms copy = {};

    copy.srcPtr = make_cudaPitchedPtr((void *)word, WORD, WORD, 1);
    copy.dstPtr = make_cudaPitchedPtr(number->at, WORD, WORD, 1);
    copy.extent = {WORD, 1, 1};
    copy.kind = UP;
    return copy;
}

static void copy_nodes()
{
    cudaMemcpy3DParms copy = copy_of(&DIGITS[1]);
    cudaGraphNode_t node;
    Graph graph;

    OK(cudaGraphAddMemcpyNode(&node, graph.handle, nullptr, 0, &copy));
    EXPECT(graph.instantiate_and_launch() == 1);
    OK(cudaGraphMemcpyNodeSetParams(node, &(copy = copy_of(&DIGITS[2]))));
    EXPECT(graph.instantiate_and_launch() == 2);
    OK(cudaGraphExecMemcpyNodeSetParams(graph.exec, node, &(copy = copy_of(&DIGITS[3]))));
    EXPECT(graph.launch() == 3);
    OK(cudaGraphMemcpyNodeGetParams(node, &(copy = {})));
    EXPECT(copy.srcPtr.ptr == &DIGITS[2] && copy.dstPtr.ptr == number->at);
    EXPECT(copy.extent.width == WORD && copy.kind == UP);
}

static void linear_copy_nodes()
{
    cudaGraphNode_t node;
    Graph graph;

    OK(cudaGraphAddMemcpyNode1D(&node, graph.handle, nullptr, 0, number->at, &DIGITS[4], WORD, UP));
    EXPECT(graph.instantiate_and_launch() == 4);
    OK(cudaGraphMemcpyNodeSetParams1D(node, number->at, &DIGITS[5], WORD, UP));
    EXPECT(graph.instantiate_and_launch() == 5);
    OK(cudaGraphExecMemcpyNodeSetParams1D(graph.exec, node, number->at, &DIGITS[6], WORD, UP));
    EXPECT(graph.launch() == 6);
}

static void nodes_that_read_a_symbol()
{
    constexpr auto WITHIN = cudaMemcpyDeviceToDevice;
    cudaGraphNode_t node;
    int *to = number->at;
    Graph graph;

    OK(cudaGraphAddMemcpyNodeFromSymbol(&node, graph.handle, nullptr, 0, to, table, WORD, 0,
                                        WITHIN));
    EXPECT(graph.instantiate_and_launch() == 10);
    OK(cudaGraphMemcpyNodeSetParamsFromSymbol(node, to, table, WORD, WORD, WITHIN));
    EXPECT(graph.instantiate_and_launch() == 11);
    OK(cudaGraphExecMemcpyNodeSetParamsFromSymbol(graph.exec, node, to, table, WORD, 2 * WORD,
                                                  WITHIN));
    EXPECT(graph.launch() == 12);
}

static void nodes_that_write_a_symbol()
{
    cudaGraphNode_t node;
    int written[3];
    Graph graph;

    OK(cudaGraphAddMemcpyNodeToSymbol(&node, graph.handle, nullptr, 0, table, &DIGITS[3], WORD, 0,
                                      UP));
    graph.instantiate_and_launch();
    OK(cudaGraphMemcpyNodeSetParamsToSymbol(node, table, &DIGITS[2], WORD, WORD, UP));
    graph.instantiate_and_launch();
    OK(cudaGraphExecMemcpyNodeSetParamsToSymbol(graph.exec, node, table, &DIGITS[1], WORD, 2 * WORD,
                                                UP));
    graph.launch();
    OK(cudaMemcpyFromSymbol(written, table, sizeof written, 0, DOWN));
    EXPECT(written[0] == 3 && written[1] == 2 && written[2] == 1);
}

static void fill_nodes()
{
    cudaMemsetParams fill = {number->at, WORD, 1000, WORD, 1, 1};
    cudaGraphNode_t node;
    Graph graph;

    OK(cudaGraphAddMemsetNode(&node, graph.handle, nullptr, 0, &fill));
    EXPECT(graph.instantiate_and_launch() == 1000);
    fill.value = 2000;
    OK(cudaGraphMemsetNodeSetParams(node, &fill));
    EXPECT(graph.instantiate_and_launch() == 2000);
    fill.value = 3000;
    OK(cudaGraphExecMemsetNodeSetParams(graph.exec, node, &fill));
    EXPECT(graph.launch() == 3000);
    OK(cudaGraphMemsetNodeGetParams(node, &(fill = {})));
    EXPECT(fill.dst == number->at && fill.value == 2000 && fill.elementSize == WORD);
}

static void increment(void *counter)
{
    ++*(std::atomic<int> *)counter;
}

static void host_nodes()
{
    std::atomic<int> calls[3] = {};
    cudaHostNodeParams call = {increment, &calls[0]};
    cudaGraphNode_t node;
    Graph graph;

    OK(cudaGraphAddHostNode(&node, graph.handle, nullptr, 0, &call));
    graph.instantiate_and_launch();
    call.userData = &calls[1];
    OK(cudaGraphHostNodeSetParams(node, &call));
    graph.instantiate_and_launch();
    call.userData = &calls[2];
    OK(cudaGraphExecHostNodeSetParams(graph.exec, node, &call));
    graph.launch();
    OK(cudaGraphHostNodeGetParams(node, &(call = {})));
    EXPECT(call.fn == increment && call.userData == &calls[1]);
    EXPECT(calls[0] == 1 && calls[1] == 1 && calls[2] == 1);
}

static void child_nodes()
{
    Graph graph, child, other;
    cudaGraphNode_t node, inner;
    cudaGraph_t embedded;
    size_t count = 1;
    Append two(2);

    add_digit(child.handle, 1);
    OK(cudaGraphAddChildGraphNode(&node, graph.handle, nullptr, 0, child.handle));
    EXPECT(graph.instantiate_and_launch() == 1);
    // The node owns a clone.
    OK(cudaGraphChildGraphNodeGetGraph(node, &embedded));
    OK(cudaGraphGetNodes(embedded, &inner, &count));
    OK(cudaGraphKernelNodeSetParams(inner, &two.parameters));
    EXPECT(graph.instantiate_and_launch() == 2 && child.instantiate_and_launch() == 1);
    add_digit(other.handle, 3);
    OK(cudaGraphExecChildGraphNodeSetParams(graph.exec, node, other.handle));
    EXPECT(graph.launch() == 3);
}

static void nodes_of_any_kind()
{
    cudaGraphNodeParams fill = {cudaGraphNodeTypeMemset}, empty = {cudaGraphNodeTypeEmpty};
    cudaGraphNode_t node;
    Graph graph;

    fill.memset = {number->at, WORD, 1, WORD, 1, 1};
    OK(cudaGraphAddNode(&node, graph.handle, nullptr, nullptr, 0, &fill));
    EXPECT(graph.instantiate_and_launch() == 1);
    fill.memset.value = 2;
    OK(cudaGraphNodeSetParams(node, &fill));
    EXPECT(graph.instantiate_and_launch() == 2);
    fill.memset.value = 3;
    OK(cudaGraphExecNodeSetParams(graph.exec, node, &fill));
    EXPECT(graph.launch() == 3);
    FAILS(cudaErrorInvalidValue, cudaGraphNodeSetParams(node, &empty));
}

// Only an event that has been recorded has a time.
static bool is_recorded(cudaEvent_t event)
{
    float elapsed;

    cudaEventElapsedTime(&elapsed, event, event);
    return cudaGetLastError() == cudaSuccess;
}

static void record_nodes()
{
    cudaEvent_t events[] = {new_event(), new_event(), new_event()}, held;
    cudaGraphNode_t node;
    Graph graph;

    OK(cudaGraphAddEventRecordNode(&node, graph.handle, nullptr, 0, events[0]));
    graph.instantiate_and_launch();
    EXPECT(is_recorded(events[0]) && !is_recorded(events[1]));
    OK(cudaGraphEventRecordNodeSetEvent(node, events[1]));
    graph.instantiate_and_launch();
    EXPECT(is_recorded(events[1]) && !is_recorded(events[2]));
    OK(cudaGraphExecEventRecordNodeSetEvent(graph.exec, node, events[2]));
    graph.launch();
    OK(cudaGraphEventRecordNodeGetEvent(node, &held));
    EXPECT(is_recorded(events[2]) && held == events[1]);
    for (cudaEvent_t event : events)
        OK(cudaEventDestroy(event));
}

static bool waits_for(cudaGraphExec_t exec, cudaEvent_t event)
{
    cudaStream_t other = new_stream(cudaStreamNonBlocking);
    Gate gate(other);

    append<<<1, 1, 0, other>>>(number->at, 1);
    OK(cudaEventRecord(event, other));
    OK(cudaGraphLaunch(exec, stream));
    append<<<1, 1, 0, stream>>>(number->at, 2);
    gate.is_open = true;
    OK(cudaStreamDestroy(other));
    return number->take() == 12;
}

static void wait_nodes()
{
    cudaEvent_t events[] = {new_event(), new_event(), new_event()}, held;
    cudaGraphNode_t node;
    Graph graph;

    OK(cudaGraphAddEventWaitNode(&node, graph.handle, nullptr, 0, events[0]));
    graph.instantiate_and_launch();
    EXPECT(waits_for(graph.exec, events[0]));
    OK(cudaGraphEventWaitNodeSetEvent(node, events[1]));
    graph.instantiate_and_launch();
    EXPECT(waits_for(graph.exec, events[1]));
    OK(cudaGraphExecEventWaitNodeSetEvent(graph.exec, node, events[2]));
    OK(cudaGraphEventWaitNodeGetEvent(node, &held));
    EXPECT(waits_for(graph.exec, events[2]) && held == events[1]);
    for (cudaEvent_t event : events)
        OK(cudaEventDestroy(event));
}

static void memory_nodes(size_t size)
{
    cudaMemAllocNodeParams request = {}, granted;
    cudaGraphNode_t allocation, fill, copy, release;
    cudaGraph_t clone;
    Graph graph;
    void *freed;

    request.poolProps.allocType = cudaMemAllocationTypePinned;
    request.poolProps.location = {cudaMemLocationTypeDevice, 0};
    request.bytesize = size;
    OK(cudaGraphAddMemAllocNode(&allocation, graph.handle, nullptr, 0, &request));
    cudaMemsetParams seven = {request.dptr, WORD, 7, WORD, 1, 1};
    OK(cudaGraphAddMemsetNode(&fill, graph.handle, &allocation, 1, &seven));
    OK(cudaGraphAddMemcpyNode1D(&copy, graph.handle, &fill, 1, number->at, request.dptr, WORD,
                                cudaMemcpyDeviceToDevice));
    OK(cudaGraphAddMemFreeNode(&release, graph.handle, &copy, 1, request.dptr));
    EXPECT(graph.instantiate_and_launch() == 7);
    OK(cudaGraphMemAllocNodeGetParams(allocation, &granted));
    OK(cudaGraphMemFreeNodeGetParams(release, &freed));
    EXPECT(granted.dptr == request.dptr && granted.bytesize == size && freed == request.dptr);
    FAILS(cudaErrorInvalidValue, cudaGraphAddMemFreeNode(&copy, graph.handle, &release, 1, freed));
    FAILS(cudaErrorNotSupported, cudaGraphClone(&clone, graph.handle));
}

static unsigned long long graph_memory(cudaGraphMemAttributeType attribute)
{
    unsigned long long bytes;
    OK(cudaDeviceGetGraphMemAttribute(0, attribute, &bytes));
    return bytes;
}

static void graph_memory_is_accounted_for()
{
    constexpr size_t SIZE = 1 << 20;
    unsigned long long zero = 0, one = 1;

    memory_nodes(SIZE);
    EXPECT(graph_memory(cudaGraphMemAttrReservedMemCurrent) >= SIZE);
    OK(cudaDeviceGraphMemTrim(0));
    EXPECT(graph_memory(cudaGraphMemAttrReservedMemCurrent) == 0);
    EXPECT(graph_memory(cudaGraphMemAttrUsedMemHigh) >= SIZE);
    FAILS(cudaErrorInvalidValue,
          cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &one));
    OK(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &zero));
    EXPECT(graph_memory(cudaGraphMemAttrUsedMemHigh) == 0);
}

static void the_last_reference_destroys_a_user_object()
{
    std::atomic<int> destructions{0};
    cudaUserObject_t object;
    Graph graph;

    OK(cudaUserObjectCreate(&object, &destructions, increment, 1, cudaUserObjectNoDestructorSync));
    OK(cudaUserObjectRetain(object, 2));
    OK(cudaGraphRetainUserObject(graph.handle, object, 1, cudaGraphUserObjectMove));
    OK(cudaUserObjectRelease(object, 2));
    // No call waits for the destructor.
    usleep(10000);
    EXPECT(destructions == 0);
    OK(cudaGraphReleaseUserObject(graph.handle, object, 1));
    for (int waits = 0; !destructions && waits < 10000; waits++)
        usleep(1000);
    EXPECT(destructions == 1);
}

int main()
{
    Number result;

    number = &result;
    stream = new_stream();
    structure();
    drawing();
    an_executable_graph_is_updated_from_a_clone();
    instantiation();
    kernel_nodes();
    copy_nodes();
    linear_copy_nodes();
    nodes_that_read_a_symbol();
    nodes_that_write_a_symbol();
    fill_nodes();
    host_nodes();
    child_nodes();
    nodes_of_any_kind();
    record_nodes();
    wait_nodes();
    graph_memory_is_accounted_for();
    the_last_reference_destroys_a_user_object();
    OK(cudaStreamDestroy(stream));
}
