/* Recording streams' work in a graph. */
#include "driver/streams/capture.h"
#include "driver/graphs/graph.h"

#include <stdlib.h>

/* Takes the action over, even if it fails. */
static CUresult add_action(Stream *stream, Action action)
{
    Capture *capture = stream->capture;
    Node *node;

    if (capture->invalidated) {
        action_release(&action);
        return capture_check_active(capture);
    }
    TRY(graph_add(capture->graph, &stream->frontier, action, &node));
    if (action.type == CU_GRAPH_NODE_TYPE_KERNEL && stream->priority)
        TRY(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                          &(CUkernelNodeAttrValue){.priority = stream->priority}));
    stream->frontier.count = 0;
    return list_add(&stream->frontier, node, NULL);
}

static CUresult add_work(Stream *stream, const Work *work)
{
    Action action;

    TRY(action_of_work(work, &action));
    for (size_t i = 0; work->may_start_early && i < stream->frontier.count; i++)
        if (stream->frontier.nodes[i]->action.type == CU_GRAPH_NODE_TYPE_KERNEL)
            stream->frontier.edges[i] =
                (CUgraphEdgeData){CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                  .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    return add_action(stream, action);
}

static CUresult add_event(Stream *stream, CUgraphNodeType type, CUevent event)
{
    return add_action(stream, (Action){type, .event = event});
}

/* Hands the graph back, unless the capture has failed and the graph was its own. */
static Graph *finish(Capture *capture)
{
    Graph *graph = capture->graph;

    capture_close(capture);
    graph->is_being_captured = false;
    if (capture->invalidated && capture->owns_graph)
        graph_destroy(graph);
    graph = capture->invalidated ? NULL : graph;
    free(capture);
    return graph;
}

static void discard(Capture *capture)
{
    capture->invalidated = true;
    finish(capture);
}

static const Recorder recorder = {add_work, add_event, discard};

static CUresult begin(Stream *stream, Graph *graph, const NodeList *dependencies,
                      CUstreamCaptureMode mode)
{
    if (stream == stream->context->legacy_stream)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (stream->capture || (graph && graph->is_being_captured))
        return CUDA_ERROR_ILLEGAL_STATE;
    Capture *capture = malloc(sizeof *capture);
    if (!capture)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *capture = (Capture){&recorder, stream, mode, graph, .owns_graph = !graph};
    CUresult result =
        graph ? list_merge(&stream->frontier, dependencies) : graph_create(&capture->graph);
    if (result != CUDA_SUCCESS) {
        list_clear(&stream->frontier);
        free(capture);
        return result;
    }
    capture->graph->is_being_captured = true;
    capture_open(capture);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode)
{
    Stream *stream;

    TRY(stream_find(handle, &stream));
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    return LOCKED(begin(stream, NULL, NULL, mode));
}

CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph, const CUgraphNode *nodes,
                                     const CUgraphEdgeData *edges, size_t count,
                                     CUstreamCaptureMode mode)
{
    NodeList dependencies = given_nodes(nodes, edges, count);
    Stream *stream;

    TRY(stream_find(handle, &stream));
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    TRY(graph_check_nodes(graph, &dependencies));
    return LOCKED(begin(stream, graph, &dependencies, mode));
}

/* Every stream that the capture spread to must have led back into the one where it began. */
static CUresult check_joined(const Capture *capture)
{
    Graph *graph = capture->graph;

    TRY(capture_check_active(capture));
    TRY(graph_sort(graph));
    FOR_NODES (node, capture->origin->frontier)
        node->tally = 1;
    for (size_t i = graph->order.count; i-- > 0;)
        FOR_NODES (earlier, graph->order.nodes[i]->before)
            earlier->tally |= graph->order.nodes[i]->tally;
    for (const Stream *stream = streams_first(); stream; stream = stream->next)
        FOR_NODES (node, stream->frontier)
            if (stream->capture == capture && !node->tally)
                return CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    return CUDA_SUCCESS;
}

static CUresult end(Stream *stream, Graph **graph)
{
    Capture *capture = stream->capture;

    if (!capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (capture->origin != stream) {
        capture->invalidated = true;
        return CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
    }
    bool is_wrong_thread = capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
                           !pthread_equal(capture->thread, pthread_self());
    CUresult result =
        is_wrong_thread ? CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD : check_joined(capture);
    /* Nobody could destroy a graph that is not handed back. */
    capture->invalidated = result != CUDA_SUCCESS || !graph;
    Graph *made = finish(capture);
    if (graph)
        *graph = made;
    return result;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph)
{
    Stream *stream;

    if (graph)
        *graph = NULL;
    TRY(stream_find(handle, &stream));
    return LOCKED(end(stream, graph));
}

typedef struct {
    CUstreamCaptureStatus status;
    cuuint64_t id;
    Graph *graph;
    NodeList frontier;
} CaptureState;

static CUresult read_state(const Stream *stream, CaptureState *state)
{
    const Capture *capture = stream->capture;

    if (!capture)
        return capture_check_legacy(stream, false);
    *state = capture->invalidated
                 ? (CaptureState){CU_STREAM_CAPTURE_STATUS_INVALIDATED, capture->id}
                 : (CaptureState){CU_STREAM_CAPTURE_STATUS_ACTIVE, capture->id, capture->graph,
                                  stream->frontier};
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                CUgraph *graph, const CUgraphNode **nodes,
                                const CUgraphEdgeData **edges, size_t *count)
{
    CaptureState state = {CU_STREAM_CAPTURE_STATUS_NONE};
    Stream *stream;

    TRY(stream_find(handle, &stream));
    REQUIRE(status && (nodes || !edges));
    TRY(LOCKED(read_state(stream, &state)));
    if (nodes && !edges && !list_is_plain(&state.frontier))
        return CUDA_ERROR_LOSSY_QUERY;
    *status = state.status;
    if (id)
        *id = state.id;
    if (graph)
        *graph = state.graph;
    if (nodes)
        *nodes = state.frontier.nodes;
    if (edges)
        *edges = state.frontier.edges;
    if (count)
        *count = state.frontier.count;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status)
{
    return cuStreamGetCaptureInfo(handle, status, NULL, NULL, NULL, NULL, NULL);
}

static CUresult update_frontier(Stream *stream, const NodeList *given, bool replacing)
{
    NodeList frontier = {0};

    if (!stream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    TRY(capture_check_active(stream->capture));
    TRY(graph_check_nodes(stream->capture->graph, given));
    if (!replacing)
        return list_merge(&stream->frontier, given);
    /* The program may have given us our own arrays. */
    CUresult result = list_merge(&frontier, given);
    list_clear(&stream->frontier);
    stream->frontier = frontier;
    return result;
}

CUresult cuStreamUpdateCaptureDependencies(CUstream handle, CUgraphNode *nodes,
                                           const CUgraphEdgeData *edges, size_t count,
                                           unsigned flags)
{
    NodeList given = given_nodes(nodes, edges, count);
    Stream *stream;

    TRY(stream_find(handle, &stream));
    REQUIRE(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    return LOCKED(update_frontier(stream, &given, flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES));
}
