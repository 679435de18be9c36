/* Conditional nodes. One's child graph holds a child-graph node for each body, so whatever copies,
 * sorts or compares graphs reaches the bodies too. A handle is the address of its value, which
 * kernels store and the node loads, so the checkers see both. */
#pragma once

#include "driver/graphs/graph.h"

/* For a node of this graph. Fills in the bodies. */
CUresult conditional_create(const Graph *graph, CUDA_CONDITIONAL_NODE_PARAMS *given,
                            Action *action);
/* Refuses what a body may not hold, and a handle that no node uses. It gives the node to blame. */
CUresult conditionals_check(const Graph *graph, CUDA_GRAPH_INSTANTIATE_PARAMS *outcome);
bool graph_is_body(const Graph *graph);
/* The program destroys the node, and its handle may serve another. */
void conditional_forget(const Node *node);

CUresult conditions_copy(const Graph *graph, Graph *clone);
void conditions_release(Graph *graph);
