/* Which of a conditional's nodes run, and how often, is known only when its turn comes, but the
 * work after it gets its clock at once. So each of those nodes has many ticks of a timeline set
 * aside, and that later work follows them all. A launch runs a copy of the node, as one work. */
#include "driver/graphs/bodies.h"

#include "driver/memory/transfer.h"
#include "driver/streams/queue.h"
#include "vm/memory/allocator.h"

#define TICKS_OF_A_NODE (UINT64_C(1) << 32)

/* A loop that goes on for longer may be waiting for the host. */
enum { LAPS_ON_CALLERS_THREAD = 256 };

typedef struct {
    Work work;
    Graph *graph; /* of that one node */
    VectorClock *clock;
    unsigned laps;
} ConditionalWork;

typedef struct {
    Work work;
    Condition condition;
} StartWork;

static bool run_start(Work *work, bool nonblocking)
{
    const Condition *condition = &((StartWork *)work)->condition;

    if (condition->has_initial)
        transfer_fill(&work->origin, condition->value->address, condition->initial,
                      sizeof(uint32_t), 1);
    else
        ANNOUNCE(recycled, (Extent){condition->value}, sizeof(uint32_t));
    return true;
}

CUresult conditions_enqueue_start(Stream *stream, const Graph *graph, Progress *progress)
{
    if (!graph->has_conditionals)
        return CUDA_SUCCESS;
    FOR_EACH (each, graph->conditions) {
        StartWork start = {{run_start, sizeof start, stream->context,
                            .origin = {"the graph's start", (*each)->value->made_at}},
                           {(*each)->value, .has_initial = (*each)->has_initial, (*each)->initial}};
        progress_tick(progress, &start.work.origin);
        CUresult result = queue_add(stream, &start.work);
        origin_release(&start.work.origin);
        TRY(result);
    }
    FOR_NODES (node, graph->nodes)
        if (node->action.child)
            TRY(conditions_enqueue_start(stream, node->action.child, progress));
    return CUDA_SUCCESS;
}

/* Its clock is the node's, and lasts until that changes. */
static Origin next_origin(const ConditionalWork *whole, Node *node, const char *call,
                          const HostStack *at)
{
    Origin origin = whole->work.origin;

    origin.call = call;
    origin.at = at;
    if (origin.clock) {
        node->latest.tick++;
        vclock_add_moment(&node->progress.clock, origin.moment = node->latest);
        origin.clock = node->progress.clock;
    }
    return origin;
}

/* Null for none. */
static Graph *choose_body(const ConditionalWork *whole, Node *node)
{
    const Action *action = &node->action;
    Origin origin = next_origin(whole, node, "the conditional node", action->made_at);
    OperandFlow flow = {"its condition", false, sizeof(uint32_t), &(bool){false}};
    uint32_t fetched = 0, value = 0;

    transfer_operand(&origin, (uintptr_t)&fetched, action->condition, sizeof value, &flow);
    flow.is_result = true;
    transfer_operand(&origin, (uintptr_t)&value, (uintptr_t)&fetched, sizeof value, &flow);
    size_t index = action->choice == CU_GRAPH_COND_TYPE_SWITCH ? value : !value;
    return index < action->child->nodes.count ? action->child->nodes.nodes[index]->action.child
                                              : NULL;
}

static bool run_graph(ConditionalWork *whole, Graph *graph, VectorClock **clock, bool nonblocking);

static bool run_conditional(ConditionalWork *whole, Node *node, bool nonblocking)
{
    do {
        if (nonblocking && ++whole->laps > LAPS_ON_CALLERS_THREAD)
            return false;
        if (!node->body &&
            (whole->work.context->sticky || !(node->body = choose_body(whole, node))))
            return true;
        if (!run_graph(whole, node->body, &node->progress.clock, nonblocking))
            return false;
        node->body = NULL;
    } while (node->action.choice == CU_GRAPH_COND_TYPE_WHILE);
    return true;
}

static void begin_node(const ConditionalWork *whole, Node *node, VectorClock *start)
{
    Work *work = node->action.work;

    vclock_assign(&node->progress.clock, start);
    FOR_NODES (earlier, node->before)
        vclock_join(&node->progress.clock, earlier->progress.clock);
    if (work)
        work->origin = next_origin(whole, node, work->origin.call, work->origin.at);
    node->has_begun = true;
}

static bool run_node(ConditionalWork *whole, Node *node, bool nonblocking)
{
    const Action *action = &node->action;

    if (action->condition)
        return run_conditional(whole, node, nonblocking);
    if (action->child)
        return run_graph(whole, action->child, &node->progress.clock, nonblocking);
    if (!action->work || node->disabled)
        return true;
    action->work->stream = whole->work.stream;
    return action->work->run(action->work, nonblocking);
}

/* If it returns false, it goes on from there when it is called again. */
static bool run_graph(ConditionalWork *whole, Graph *graph, VectorClock **clock, bool nonblocking)
{
    for (; graph->turn < graph->order.count; graph->turn++) {
        Node *node = graph->order.nodes[graph->turn];
        if (!node->has_begun)
            begin_node(whole, node, *clock);
        if (!run_node(whole, node, nonblocking))
            return false;
        node->has_begun = false;
    }
    graph->turn = 0;
    FOR_NODES (node, graph->order) {
        vclock_join(clock, node->progress.clock);
        vclock_clear(&node->progress.clock);
    }
    return true;
}

static bool run_whole(Work *work, bool nonblocking)
{
    ConditionalWork *whole = (ConditionalWork *)work;

    if (!whole->clock)
        whole->clock = vclock_retain(work->origin.clock);
    if (!run_graph(whole, whole->graph, &whole->clock, nonblocking))
        return false;
    vclock_clear(&whole->clock);
    graph_destroy(whole->graph);
    return true;
}

/* For a node and those inside it, each of which has just been copied to its partner. */
static void set_ticks_aside(Node *node, VectorClock *start, VectorClock **end)
{
    node->partner->disabled = node->disabled;
    if (node->action.work || node->action.condition) {
        Progress own = {vclock_retain(start), node->latest.timeline};
        node->partner->latest = node->latest = progress_set_aside(&own, TICKS_OF_A_NODE);
        vclock_join(end, own.clock);
        vclock_clear(&own.clock);
    }
    if (node->action.child)
        FOR_NODES (inner, node->action.child->nodes)
            set_ticks_aside(inner, start, end);
}

static CUresult fill_and_enqueue(Stream *stream, Node *node, ConditionalWork *whole)
{
    Action action;

    TRY(action_copy(&node->action, &action));
    TRY(graph_add(whole->graph, &(NodeList){0}, action, &node->partner));
    TRY(graph_sort(whole->graph));
    progress_tick(&node->progress, &whole->work.origin);
    set_ticks_aside(node, whole->work.origin.clock, &node->progress.clock);
    CUresult result = queue_add(stream, &whole->work);
    origin_release(&whole->work.origin);
    return result;
}

CUresult conditional_enqueue(Stream *stream, Node *node)
{
    ConditionalWork whole = {
        {run_whole, sizeof whole, stream->context, .origin.at = node->action.made_at}};

    TRY(graph_create(&whole.graph));
    CUresult result = fill_and_enqueue(stream, node, &whole);
    if (result != CUDA_SUCCESS)
        graph_destroy(whole.graph);
    return result;
}
