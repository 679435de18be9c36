// Conditional nodes, and the driver's log, at their edges. The argument names a group;
// conditionals.tsv has an H100's answers.
#include "../programs/graphs/building.cuh"
#include "answers.cuh"

static cudaGraphNode_t node;
static cudaGraphExec_t exec, second;
const auto IF = cudaGraphCondTypeIf, WHILE = cudaGraphCondTypeWhile;

static cudaError_t add(cudaGraph_t graph, cudaGraphNodeParams described)
{
    return cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &described);
}

static int outcome_of(cudaGraph_t graph)
{
    cudaGraphInstantiateParams given = {};
    cudaError_t error = cudaGraphInstantiateWithParams(&exec, graph, &given);
    cudaGetLastError();
    return error * 100 + given.result_out;
}

static cudaGraph_t body_in(cudaGraph_t graph)
{
    return add_conditional(graph, {}, new_handle(graph, 1), IF).bodies[0];
}

static void building_conditionals()
{
    cudaGraph_t graph = new_graph(), other = new_graph(), clone;
    Handle handle = new_handle(graph);
    cudaGraphNodeType type;
    cudaEvent_t event;

    ASK(cudaGraphConditionalHandleCreate(&handle, other, 0, 2));
    ASK(cudaGraphConditionalHandleCreate(&handle, nullptr, 0, 0));
    SHOW(outcome_of(graph));
    ASK(add(graph, conditional(0, IF)));
    ASK(add(graph, conditional(handle, IF, 0)));
    ASK(add(graph, conditional(handle, IF, 3)));
    ASK(add(graph, conditional(handle, WHILE, 2)));
    ASK(add(graph, conditional(handle, (cudaGraphConditionalNodeType)3)));
    ASK(add(other, conditional(handle, IF)));
    graph = new_graph();
    handle = new_handle(graph);
    Conditional made = add_conditional(graph, {}, handle, IF);
    ASK(add(graph, conditional(handle, IF)));
    ASK(cudaGraphNodeGetType(made.node, &type));
    SHOW(type);
    ASK(cudaGraphChildGraphNodeGetGraph(made.node, &clone));
    ASK(cudaGraphClone(&clone, graph));
    ASK(cudaGraphClone(&clone, made.bodies[0]));
    ASK(cudaGraphAddChildGraphNode(&node, other = new_graph(), nullptr, 0, graph));
    SHOW(outcome_of(made.bodies[0]));
    SHOW(outcome_of(graph));
    ASK(cudaGraphInstantiate(&second, graph));
    ASK(cudaGraphNodeSetEnabled(exec, made.node, 0));
    ASK(cudaGraphLaunch(exec, nullptr));
    ASK(cudaGraphExecDestroy(exec));
    SHOW(outcome_of(graph));
    ASK(cudaGraphDestroy(made.bodies[0]));

    cudaEventCreate(&event);
    cudaHostNodeParams host = {[](void *) {}};
    ASK(cudaGraphAddEventRecordNode(&node, body_in(graph = new_graph()), nullptr, 0, event));
    SHOW(outcome_of(graph));
    ASK(cudaGraphAddHostNode(&node, body_in(graph = new_graph()), nullptr, 0, &host));
    SHOW(outcome_of(graph));
    graph = new_graph();
    handle = new_handle(graph);
    ASK(add(body_in(graph), conditional(handle, IF)));
    SHOW(outcome_of(graph));
    graph = new_graph();
    ASK(cudaGraphDestroyNode(add_conditional(graph, {}, new_handle(graph), IF).node));
    SHOW(outcome_of(graph));
}

static cudaGraph_t counting_loop(int *laps, int wanted, cudaGraphNode_t *counter)
{
    cudaGraph_t graph = new_graph();
    Handle handle = new_handle(graph, 1);

    *counter = add_kernel(add_conditional(graph, {}, handle, WHILE).bodies[0], {}, count_laps,
                          handle, laps, wanted);
    return graph;
}

static int laps_after_launch(int *laps)
{
    *laps = 0;
    cudaGraphLaunch(exec, nullptr);
    cudaDeviceSynchronize();
    return *laps;
}

static void running_conditionals()
{
    int *laps;
    cudaGraphNode_t counter;

    cudaMallocManaged(&laps, 2 * sizeof(int));
    // Whether the inner handle gets its default again at each lap.
    cudaGraph_t graph = new_graph();
    Handle outer = new_handle(graph, 1);
    cudaGraph_t body = add_conditional(graph, {}, outer, WHILE).bodies[0];
    Handle inner = new_handle(body, 1);
    Conditional loop = add_conditional(body, {}, inner, WHILE);
    add_kernel(loop.bodies[0], {}, count_laps, inner, laps, 4);
    add_kernel(body, {loop.node}, count_laps, outer, laps + 1, 3);
    laps[1] = 0;
    SHOW(outcome_of(graph));
    SHOW(laps_after_launch(laps));

    graph = new_graph();
    counter = add_kernel(body_in(graph), {}, append, laps, 4);
    SHOW(outcome_of(graph));
    SHOW(laps_after_launch(laps));
    int digit = 5;
    void *arguments[] = {&laps, &digit};
    cudaKernelNodeParams changed = {(void *)append, 1, 1, 0, arguments};
    ASK(cudaGraphExecKernelNodeSetParams(exec, counter, &changed));
    SHOW(laps_after_launch(laps));
    ASK(cudaGraphNodeSetEnabled(exec, counter, 0));
    SHOW(laps_after_launch(laps));

    cudaGraphExecUpdateResultInfo update;
    SHOW(outcome_of(counting_loop(laps, 3, &counter)));
    ASK(cudaGraphExecUpdate(exec, counting_loop(laps, 6, &counter), &update));
    SHOW(update.result);
}

static void logging()
{
    static char text[25600];
    CUlogsCallbackHandle callback;
    CUlogsCallback ignore = [](void *, CUlogLevel, char *, size_t) {};
    CUlogIterator place;
    size_t size = sizeof text;

    ASK(cuLogsRegisterCallback(ignore, nullptr, &callback));
    ASK(cuLogsCurrent(&place, 0));
    cuInit(0);
    ASK(cuLogsRegisterCallback(nullptr, nullptr, &callback));
    ASK(cuLogsRegisterCallback(ignore, nullptr, nullptr));
    ASK(cuLogsUnregisterCallback(nullptr));
    ASK(cuLogsCurrent(nullptr, 0));
    ASK(cuLogsCurrent(&place, 1));
    ASK(cuLogsDumpToMemory(nullptr, nullptr, &size, 0));
    ASK(cuLogsDumpToMemory(nullptr, text, nullptr, 0));
    ASK(cuLogsDumpToMemory(nullptr, text, &(size = 0), 0));
    ASK(cuLogsDumpToMemory(nullptr, text, &(size = sizeof text), 0));
    ASK(cuLogsDumpToFile(nullptr, nullptr, 0));
    ASK(cuLogsDumpToFile(nullptr, "/no/such/folder", 0));
}

int main(int, char **arguments)
{
    return run_group(arguments[1], {{"building_conditionals", building_conditionals},
                                    {"running_conditionals", running_conditionals},
                                    {"logging", logging}});
}
