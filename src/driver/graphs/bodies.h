/* Launching conditional nodes. Call these with the streams' lock held. */
#pragma once

#include "driver/graphs/graph.h"

/* At the start of a launch: gives the graph's conditions, and its children's, their first values.
 */
CUresult conditions_enqueue_start(Stream *stream, const Graph *graph, Progress *progress);
/* The node's clock begins as that of its dependencies, and ends as that of its own end. */
CUresult conditional_enqueue(Stream *stream, Node *node);
