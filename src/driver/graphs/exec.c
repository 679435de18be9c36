/* Instantiating and launching graphs. A launch puts the nodes into one stream, in an order that
 * keeps every edge, but gives each the clock that its edges alone promise. */
#include "driver/graphs/exec.h"

#include "driver/graphs/bodies.h"
#include "driver/graphs/conditional.h"
#include "driver/memory/copy.h"
#include "driver/memory/mempool.h"
#include "driver/streams/capture.h"
#include "driver/streams/event.h"
#include "findings/failure.h"

#include <stdlib.h>

typedef struct {
    Work work;
    Graph *graph;
} Disposal;

bool exec_exists(const Exec *exec)
{
    return handle_is(HANDLE_GRAPH_EXEC, exec);
}

CUresult graph_freeze(const Graph *graph, Graph **frozen)
{
    TRY(graph_clone(graph, frozen));
    CUresult result = graph_sort(*frozen);
    if (result != CUDA_SUCCESS)
        graph_destroy(*frozen);
    return result;
}

static bool run_disposal(Work *work, bool nonblocking)
{
    graph_destroy(((Disposal *)work)->graph);
    return true;
}

void exec_dispose(const Exec *exec, Graph *graph)
{
    Disposal disposal = {{run_disposal, sizeof disposal}, graph};

    streams_lock();
    Mark ended = exec->ended;
    Stream *stream = (Stream *)ended.stream;
    bool deferred = !mark_is_reached(&ended) && queue_add(stream, &disposal.work) == CUDA_SUCCESS;
    if (deferred)
        queue_advance(stream);
    else if (stream)
        queue_await(stream, ended.count);
    streams_unlock();
    if (!deferred)
        graph_destroy(graph);
}

static bool is_instantiated(const Graph *graph)
{
    return graph->instance && exec_exists(graph->instance) && graph->instance->source == graph->id;
}

static CUresult instantiate(Exec **made, Graph *graph, uint64_t flags)
{
    Graph *frozen;

    if (((graph->has_memory_nodes || graph->has_conditionals) && is_instantiated(graph)) ||
        graph_is_body(graph))
        return CUDA_ERROR_NOT_SUPPORTED;
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        return heddle_unsupported("graphs that the device launches");
    TRY(graph_freeze(graph, &frozen));
    Exec *exec = handle_allocate(HANDLE_GRAPH_EXEC, sizeof *exec);
    if (!exec) {
        graph_destroy(frozen);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *exec = (Exec){frozen, graph->id, flags & ~CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD};
    *made = graph->instance = exec;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *exec, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    REQUIRE(parameters);
    parameters->hErrNode_out = NULL;
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    TRY(capture_forbids_unsafe_call());
    REQUIRE(exec && graph_exists(graph) &&
            parameters->flags / 2 < CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
    TRY(conditionals_check(graph, parameters));
    CUresult result = instantiate(exec, graph, parameters->flags);
    if (result == CUDA_SUCCESS)
        parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    else if (result == CUDA_ERROR_INVALID_VALUE)
        parameters->result_out = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
    return result;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long flags)
{
    REQUIRE(!(flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD));
    return cuGraphInstantiateWithParams(exec, graph, &(CUDA_GRAPH_INSTANTIATE_PARAMS){flags});
}

CUresult cuGraphExecGetFlags(CUgraphExec exec, cuuint64_t *flags)
{
    REQUIRE(exec_exists(exec) && flags);
    *flags = exec->flags;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec exec)
{
    TRY(capture_forbids_unsafe_call());
    REQUIRE(handle_remove(HANDLE_GRAPH_EXEC, exec));
    exec_dispose(exec, exec->graph);
    vclock_clear(&exec->ended.clock);
    free(exec);
    return CUDA_SUCCESS;
}

static CUresult enqueue_graph(Stream *stream, const Graph *graph, Progress *progress);

static Moment overlapped_by(const Node *node)
{
    Moment found = {0};

    for (size_t i = 0; i < node->before.count; i++) {
        const Node *earlier = node->before.nodes[i];
        if (!node->before.edges[i].from_port || !earlier->action.work || earlier->disabled)
            continue;
        if (found.tick)
            count_unchecked(
                "a graph node's programmatic dependencies, but for one, taken to be full");
        found = earlier->action.work->origin.moment;
    }
    return found;
}

/* The node's clock begins as that of its dependencies, and ends as that of its own end. */
static CUresult enqueue_node(Stream *stream, Node *node)
{
    const Action *action = &node->action;

    if (action->condition)
        return conditional_enqueue(stream, node);
    if (action->child)
        return enqueue_graph(stream, action->child, &node->progress);
    if (action->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD)
        return event_enqueue(action->event, stream, node->progress.clock);
    if (action->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT)
        return event_enqueue_wait(action->event, stream, &node->progress.clock);
    if (!action->work || node->disabled)
        return CUDA_SUCCESS;
    if (action->block)
        block_note_launch((BlockWork *)action->work);
    if (work_is_copy(action->work))
        copy_check_frames((CopyWork *)action->work);
    progress_tick(&node->progress, &action->work->origin);
    action->work->origin.overlapped = overlapped_by(node);
    CUresult result = queue_add(stream, action->work);
    origin_release(&action->work->origin);
    return result;
}

static CUresult enqueue_graph(Stream *stream, const Graph *graph, Progress *progress)
{
    CUresult result = CUDA_SUCCESS;

    FOR_NODES (node, graph->order) {
        const Progress *first = node->before.count ? &node->before.nodes[0]->progress : progress;
        /* A branch goes back to the timeline that it had in the last launch. */
        if (!node->progress.timeline)
            node->progress.timeline = first->timeline;
        vclock_assign(&node->progress.clock, first->clock);
        for (size_t i = 1; i < node->before.count; i++)
            vclock_join(&node->progress.clock, node->before.nodes[i]->progress.clock);
        result = result == CUDA_SUCCESS ? enqueue_node(stream, node) : result;
    }
    FOR_NODES (node, graph->order) {
        if (!node->after.count)
            vclock_join(&progress->clock, node->progress.clock);
        vclock_clear(&node->progress.clock);
    }
    return result;
}

static CUresult check_launch(const Exec *exec, const Graph *graph)
{
    bool frees_itself = exec->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;

    FOR_NODES (node, graph->nodes) {
        const Action *action = &node->action;
        if (action->child)
            TRY(check_launch(exec, action->child));
        REQUIRE(!action->event || event_exists(action->event));
        REQUIRE(!action->work || action->work->context->id == action->context_id);
        if (action->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
            REQUIRE(frees_itself || !block_is_outstanding(action->block));
    }
    return CUDA_SUCCESS;
}

static CUresult enqueue_launch(Exec *exec, Stream *stream)
{
    TRY(capture_forbids_in(stream));
    TRY(stream_prepare(stream));
    TRY(check_launch(exec, exec->graph));
    TRY(stream_follow(stream, &exec->ended));
    queue_perhaps_hold(stream);
    CUresult result = conditions_enqueue_start(stream, exec->graph, &stream->progress);
    if (result == CUDA_SUCCESS)
        result = enqueue_graph(stream, exec->graph, &stream->progress);
    mark_assign(&exec->ended, mark_of(stream));
    return result;
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream handle)
{
    Stream *stream;

    TRY(stream_find(handle, &stream));
    REQUIRE(exec_exists(exec));
    streams_lock();
    CUresult result = enqueue_launch(exec, stream);
    queue_advance(stream);
    streams_unlock();
    return result;
}

/* There is nothing to upload. */
CUresult cuGraphUpload(CUgraphExec exec, CUstream handle)
{
    Stream *stream;

    TRY(stream_find(handle, &stream));
    REQUIRE(exec_exists(exec));
    return LOCKED(capture_forbids_in(stream));
}
