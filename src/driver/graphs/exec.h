/* A graph that is ready to launch. */
#pragma once

#include "driver/graphs/graph.h"
#include "driver/streams/queue.h"

typedef struct CUgraphExec_st Exec;

struct CUgraphExec_st {
    Graph *graph;    /* its own sorted copy */
    uint64_t source; /* the id of the graph that it was made from */
    uint64_t flags;
    Mark ended; /* of its latest launch; under the streams' lock */
};

bool exec_exists(const Exec *exec);
/* Makes a sorted copy. */
CUresult graph_freeze(const Graph *graph, Graph **frozen);
/* Destroys the graph once the launches so far have ended. */
void exec_dispose(const Exec *exec, Graph *graph);
