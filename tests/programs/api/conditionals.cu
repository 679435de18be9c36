// Conditional nodes of each type, nested and captured. The .out is from an H100.
// RUN: check -lcuda
// RUN: check -lcuda --seed 5
#include "../graphs/building.cuh"

#include <cuda.h>

static int *numbers;

static void show(const char *name)
{
    printf("%s %d %d %d\n", name, numbers[0], numbers[1], numbers[2]);
    numbers[0] = numbers[1] = numbers[2] = 0;
}

static void branch(cudaGraphConditionalNodeType type, unsigned size, unsigned value)
{
    cudaGraph_t graph = new_graph();
    Handle handle = new_handle(graph, 0, 0);
    Conditional choice =
        add_conditional(graph, {add_kernel(graph, {}, set, handle, value)}, handle, type, size);

    for (unsigned i = 0; i < size; i++)
        add_kernel(choice.bodies[i], {}, append, numbers, (int)i + 1);
    add_kernel(graph, {choice.node}, append, numbers, 9);
    launch_and_destroy(graph, 2);
    show(type == cudaGraphCondTypeIf ? "if" : "switch");
}

// Each lap's two branches use the two halves the other way round.
__global__ void use_half(int *halves, const int *laps, int side)
{
    halves[(*laps + side) % 2] += side + 1;
}

static void loop_with_branches()
{
    cudaGraph_t graph = new_graph();
    Handle handle = new_handle(graph, 1);
    cudaGraph_t body = add_conditional(graph, {}, handle, cudaGraphCondTypeWhile).bodies[0];
    Nodes branches;

    for (int side : {0, 1})
        branches.push_back(add_kernel(body, {}, use_half, numbers + 1, (const int *)numbers, side));
    add_kernel(body, branches, count_laps, handle, numbers, 301);
    launch_and_destroy(graph, 2);
    show("while");
}

static void nested_loops()
{
    cudaGraph_t graph = new_graph();
    CUcontext context;
    Handle outer = new_handle(graph, 1), inner;

    OK(cuCtxGetCurrent(&context));
    cudaGraph_t body = add_conditional(graph, {}, outer, cudaGraphCondTypeWhile).bodies[0];
    OK(cuGraphConditionalHandleCreate((CUgraphConditionalHandle *)&inner, body, context, 0, 0));
    Conditional loop = add_conditional(body, {add_kernel(body, {}, set, inner, 1u)}, inner,
                                       cudaGraphCondTypeWhile);
    add_kernel(loop.bodies[0], {}, count_laps, inner, numbers + 1, 4);
    add_kernel(body, {loop.node}, count_laps, outer, numbers, 3);
    launch_and_destroy(graph);
    show("nested");
}

static void captured()
{
    cudaStream_t stream, body_stream;
    cudaStreamCaptureStatus status;
    cudaGraph_t graph;
    const cudaGraphNode_t *frontier;
    size_t count;

    OK(cudaStreamCreate(&stream) || cudaStreamCreate(&body_stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, stream>>>(numbers + 1, 1);
    OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &frontier, nullptr, &count));
    Handle handle = new_handle(graph, 1);
    Conditional loop =
        add_conditional(graph, Nodes(frontier, frontier + count), handle, cudaGraphCondTypeWhile);
    OK(cudaStreamUpdateCaptureDependencies(stream, &loop.node, nullptr, 1,
                                           cudaStreamSetCaptureDependencies));
    append<<<1, 1, 0, stream>>>(numbers + 1, 3);
    OK(cudaStreamEndCapture(stream, &graph));

    OK(cudaStreamBeginCaptureToGraph(body_stream, loop.bodies[0], nullptr, nullptr, 0,
                                     cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, body_stream>>>(numbers + 1, 2);
    OK(cudaMemcpyAsync(numbers + 2, numbers, sizeof(int), cudaMemcpyDeviceToDevice, body_stream));
    count_laps<<<1, 1, 0, body_stream>>>(handle, numbers, 3);
    OK(cudaStreamEndCapture(body_stream, nullptr));
    launch_and_destroy(graph);
    show("captured");
}

int main()
{
    OK(cudaMallocManaged(&numbers, 3 * sizeof(int)));
    numbers[0] = numbers[1] = numbers[2] = 0;
    for (unsigned size : {1, 2})
        for (unsigned value : {0, 7})
            branch(cudaGraphCondTypeIf, size, value);
    for (unsigned value : {0, 2, 3})
        branch(cudaGraphCondTypeSwitch, 3, value);
    loop_with_branches();
    nested_loops();
    captured();
    OK(cudaFree(numbers));
}
