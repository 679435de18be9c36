// Faults around conditional nodes.
#include "building.cuh"

__global__ void left_branch(int *value, const int *laps)
{
    if (*laps == 2)
        *value = 1; // NOTE: other access
}

__global__ void right_branch(int *value, const int *laps)
{
    if (*laps == 2)
        *value = 2; // ERROR: stream-race
}

__global__ void beside_the_loop(const int *laps, int *out)
{
    *out = *laps; // ERROR: stream-race
}

static cudaGraphNode_t node;

static void nothing_sets_it()
{
    cudaGraph_t graph = new_graph();
    auto choice = conditional(new_handle(graph, 1, 0), cudaGraphCondTypeIf);

    OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &choice)); // ERROR: uninitialized
    launch_and_destroy(graph);
}

static void no_edge_from_the_setter()
{
    cudaGraph_t graph = new_graph();
    Handle handle = new_handle(graph);
    auto choice = conditional(handle, cudaGraphCondTypeIf);

    add_kernel(graph, {}, set, handle, 1u);
    OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &choice)); // ERROR: stream-race
    launch_and_destroy(graph);
}

static void races_with_a_loop(int *numbers)
{
    cudaGraph_t graph = new_graph();
    Handle handle = new_handle(graph, 1);
    cudaGraph_t body = add_conditional(graph, {}, handle, cudaGraphCondTypeWhile).bodies[0];
    const int *laps = numbers;

    add_kernel(body,
               {add_kernel(body, {}, left_branch, numbers + 1, laps),
                add_kernel(body, {}, right_branch, numbers + 1, laps)},
               count_laps, handle, numbers, 4);
    add_kernel(graph, {}, beside_the_loop, laps, numbers + 2);
    launch_and_destroy(graph);
}

int main()
{
    int *numbers;

    OK(cudaMalloc(&numbers, 3 * sizeof(int)) || cudaMemset(numbers, 0, 3 * sizeof(int)));
    nothing_sets_it();
    no_edge_from_the_setter();
    races_with_a_loop(numbers);
    OK(cudaFree(numbers));
}
