#include "driver/streams/capture.h"

#include "driver/memory/mempool.h"
#include "driver/streams/event.h"

#include <stdlib.h>

struct Capture {
    uint64_t id;
    Graph *graph;
    Stream *origin;
    pthread_t thread;
    CUstreamCaptureMode mode;
    bool owns_graph, invalidated;
    Capture *next;
};

static Capture *_Atomic captures;
static _Thread_local CUstreamCaptureMode thread_mode;

static CUresult invalidate(Capture *capture, CUresult cause)
{
    capture->invalidated = true;
    return cause;
}

static bool binds_this_thread(const Capture *capture)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
        capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    return pthread_equal(capture->thread, pthread_self()) ||
           (thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
            capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

CUresult capture_forbids_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;

    if (!captures)
        return result;
    streams_lock();
    for (Capture *capture = captures; capture; capture = capture->next)
        if (binds_this_thread(capture))
            result = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    streams_unlock();
    return result;
}

CUresult capture_forbids_waiting(const Context *context)
{
    CUresult result = CUDA_SUCCESS;

    streams_lock();
    for (const Stream *stream = captures ? streams_first() : NULL; stream; stream = stream->next)
        if (stream->capture && stream->context == context)
            result = invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    streams_unlock();
    return result;
}

/* The legacy stream would have to wait for a blocking stream's captured work. */
static CUresult check_legacy(const Stream *stream, bool invalidating)
{
    CUresult result = CUDA_SUCCESS;

    for (const Stream *other = captures ? streams_first() : NULL; other; other = other->next) {
        if (other->capture && other->context->legacy_stream == stream &&
            stream_is_blocking(other)) {
            other->capture->invalidated |= invalidating;
            result = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
        }
    }
    return result;
}

CUresult capture_forbids_in(const Stream *stream)
{
    return stream->capture ? invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : check_legacy(stream, true);
}

static Capture *capture_of(const Event *event)
{
    Capture *capture = captures;

    while (capture && capture->id != event->capture_id)
        capture = capture->next;
    return capture;
}

CUresult capture_forbids_reading(const Event *event)
{
    Capture *capture = capture_of(event);

    if (capture)
        return invalidate(capture, CUDA_ERROR_CAPTURED_EVENT);
    REQUIRE(!event->capture_id);
    return CUDA_SUCCESS;
}

static CUresult check_active(const Capture *capture)
{
    return capture->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult capture_action(Stream *stream, Action action)
{
    Capture *capture = stream->capture;
    Node *node;

    if (capture->invalidated) {
        action_release(&action);
        return check_active(capture);
    }
    TRY(action.block ? graph_add_memory_node(capture->graph, &stream->frontier, action, &node)
                     : graph_add(capture->graph, &stream->frontier, action, &node));
    if (action.type == CU_GRAPH_NODE_TYPE_KERNEL && stream->priority)
        TRY(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                          &(CUkernelNodeAttrValue){.priority = stream->priority}));
    stream->frontier.count = 0;
    return list_add(&stream->frontier, node, NULL);
}

CUresult capture_work(Stream *stream, const Work *work)
{
    Action action;

    TRY(action_of_work(work, &action));
    return capture_action(stream, action);
}

CUresult capture_record(Stream *stream, Event *event, bool external)
{
    if (external)
        return capture_action(stream, (Action){CU_GRAPH_NODE_TYPE_EVENT_RECORD, .event = event});
    TRY(check_active(stream->capture));
    event->capture_id = stream->capture->id;
    event->frontier.count = 0;
    return list_merge(&event->frontier, &stream->frontier);
}

CUresult capture_wait(Stream *stream, Event *event, bool external)
{
    Capture *theirs = capture_of(event), *ours = stream->capture;

    if (external)
        return ours
                   ? capture_action(stream, (Action){CU_GRAPH_NODE_TYPE_WAIT_EVENT, .event = event})
                   : CUDA_ERROR_ILLEGAL_STATE;
    if (!event->capture_id)
        return event->recording ? invalidate(ours, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                                : check_active(ours);
    REQUIRE(theirs);
    if (ours && ours != theirs)
        return invalidate(ours, invalidate(theirs, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    if (stream == stream->context->legacy_stream)
        return invalidate(theirs, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    TRY(check_active(theirs));
    stream->capture = theirs;
    return list_merge(&stream->frontier, &event->frontier);
}

/* Hands the graph back, unless the capture has failed and the graph was its own. */
static Graph *finish(Capture *capture)
{
    Graph *graph = capture->graph;

    for (Stream *stream = streams_first(); stream; stream = stream->next) {
        if (stream->capture == capture) {
            stream->capture = NULL;
            list_clear(&stream->frontier);
        }
    }
    if (captures == capture)
        captures = capture->next;
    for (Capture *other = captures; other; other = other->next)
        if (other->next == capture)
            other->next = capture->next;
    graph->is_being_captured = false;
    if (capture->invalidated && capture->owns_graph)
        graph_destroy(graph);
    graph = capture->invalidated ? NULL : graph;
    free(capture);
    return graph;
}

void capture_abandon(Stream *stream)
{
    if (stream->capture && stream->capture->origin == stream) {
        stream->capture->invalidated = true;
        finish(stream->capture);
    }
}

static CUresult begin(Stream *stream, Graph *graph, const NodeList *dependencies,
                      CUstreamCaptureMode mode)
{
    static uint64_t last_id;

    if (stream == stream->context->legacy_stream)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (stream->capture || (graph && graph->is_being_captured))
        return CUDA_ERROR_ILLEGAL_STATE;
    Capture *capture = malloc(sizeof *capture);
    if (!capture)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *capture = (Capture){++last_id,       graph, stream, pthread_self(), mode, .owns_graph = !graph,
                         .next = captures};
    CUresult result =
        graph ? list_merge(&stream->frontier, dependencies) : graph_create(&capture->graph);
    if (result != CUDA_SUCCESS) {
        list_clear(&stream->frontier);
        free(capture);
        return result;
    }
    capture->graph->is_being_captured = true;
    captures = stream->capture = capture;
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

    TRY(check_active(capture));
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
    if (capture->origin != stream)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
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
        return check_legacy(stream, false);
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
    TRY(check_active(stream->capture));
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

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode before = thread_mode;

    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}
