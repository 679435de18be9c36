/* The shape of a graph: its nodes and edges. */
#include "driver/graphs/graph.h"

#include "driver/graphs/conditional.h"

#include <stdlib.h>

static _Atomic uint64_t last_id;

bool graph_exists(const Graph *graph)
{
    return handle_is(HANDLE_GRAPH, graph);
}

bool node_exists(const Node *node)
{
    return handle_is(HANDLE_GRAPH_NODE, node);
}

CUresult graph_create(Graph **made)
{
    Graph *graph = handle_allocate(HANDLE_GRAPH, sizeof *graph);

    if (!graph)
        return CUDA_ERROR_OUT_OF_MEMORY;
    graph->id = ++last_id;
    *made = graph;
    return CUDA_SUCCESS;
}

static void free_node(Node *node)
{
    handle_remove(HANDLE_GRAPH_NODE, node);
    action_release(&node->action);
    list_clear(&node->before);
    list_clear(&node->after);
    free(node->attributes);
    free(node);
}

void graph_destroy(Graph *graph)
{
    handle_remove(HANDLE_GRAPH, graph);
    FOR_NODES (node, graph->nodes)
        free_node(node);
    list_clear(&graph->nodes);
    list_clear(&graph->order);
    user_objects_release(graph->user_objects);
    conditions_release(graph);
    free(graph);
}

static void remove_node(Node *node)
{
    FOR_NODES (earlier, node->before)
        list_remove(&earlier->after, node);
    FOR_NODES (later, node->after)
        list_remove(&later->before, node);
    list_remove(&node->graph->nodes, node);
    free_node(node);
}

static CUresult connect(Node *from, Node *to, const CUgraphEdgeData *edge)
{
    TRY(list_add(&to->before, from, edge));
    CUresult result = list_add(&from->after, to, edge);
    to->before.count -= result != CUDA_SUCCESS;
    return result;
}

void graph_note_conditionals(Graph *graph)
{
    for (; graph; graph = graph->parent ? graph->parent->graph : NULL)
        graph->has_conditionals = true;
}

void node_set_action(Node *node, Action action)
{
    if (action.condition || (action.child && action.child->has_conditionals))
        graph_note_conditionals(node->graph);
    action_release(&node->action);
    node->action = action;
    if (action.child)
        action.child->parent = node;
    if (action.block || (action.child && action.child->has_memory_nodes))
        for (const Node *at = node; at; at = at->graph->parent)
            at->graph->has_memory_nodes = true;
}

static CUresult attach(Node *node, const NodeList *dependencies)
{
    TRY(list_add(&node->graph->nodes, node, NULL));
    for (size_t i = 0; i < dependencies->count; i++)
        TRY(connect(dependencies->nodes[i], node,
                    dependencies->edges ? &dependencies->edges[i] : NULL));
    return CUDA_SUCCESS;
}

static CUresult add_node(Graph *graph, const NodeList *dependencies, Action action, Node **made)
{
    Node *node = handle_allocate(HANDLE_GRAPH_NODE, sizeof *node);

    if (!node) {
        action_release(&action);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    node->graph = graph;
    node->id = ++last_id;
    node_set_action(node, action);
    CUresult result = attach(node, dependencies);
    if (result == CUDA_SUCCESS)
        *made = node;
    else
        remove_node(node);
    return result;
}

CUresult graph_add(Graph *graph, const NodeList *dependencies, Action action, Node **made)
{
    bool frees = action.type == CU_GRAPH_NODE_TYPE_MEM_FREE;

    if (!action.block || (!graph->parent && block_join_graph(action.block, graph->id, frees)))
        return add_node(graph, dependencies, action, made);
    action_release(&action);
    return CUDA_ERROR_INVALID_VALUE;
}

static CUresult copy_node(Graph *clone, Node *node)
{
    const size_t attribute_bytes = NODE_ATTRIBUTE_COUNT * sizeof *node->attributes;
    Action action;

    TRY(action_copy(&node->action, &action));
    TRY(add_node(clone, &(NodeList){0}, action, &node->partner));
    node->partner->source = node->id;
    if (!node->attributes)
        return CUDA_SUCCESS;
    if (!(node->partner->attributes = malloc(attribute_bytes)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(node->partner->attributes, node->attributes, attribute_bytes);
    return CUDA_SUCCESS;
}

static CUresult copy_contents(const Graph *graph, Graph *clone)
{
    FOR_NODES (node, graph->nodes)
        TRY(copy_node(clone, node));
    FOR_NODES (node, graph->nodes)
        for (size_t i = 0; i < node->before.count; i++)
            TRY(connect(node->before.nodes[i]->partner, node->partner, &node->before.edges[i]));
    TRY(conditions_copy(graph, clone));
    return user_objects_copy(graph->user_objects, &clone->user_objects);
}

CUresult graph_clone(const Graph *graph, Graph **made)
{
    Graph *clone;

    TRY(graph_create(&clone));
    CUresult result = copy_contents(graph, clone);
    if (result == CUDA_SUCCESS)
        *made = clone;
    else
        graph_destroy(clone);
    return result;
}

CUresult graph_sort(Graph *graph)
{
    graph->order.count = 0;
    FOR_NODES (node, graph->nodes) {
        if (node->action.child)
            TRY(graph_sort(node->action.child));
        node->tally = node->before.count;
        if (!node->tally)
            TRY(list_add(&graph->order, node, NULL));
    }
    for (size_t i = 0; i < graph->order.count; i++) {
        const Node *node = graph->order.nodes[i];
        FOR_NODES (later, node->after)
            if (--later->tally == 0)
                TRY(list_add(&graph->order, later, NULL));
    }
    REQUIRE(graph->order.count == graph->nodes.count);
    return CUDA_SUCCESS;
}

Node *graph_find_copy(const Graph *graph, const Node *original)
{
    if (original->graph->parent) {
        const Node *holder = graph_find_copy(graph, original->graph->parent);
        if (holder && holder->action.child)
            graph = holder->action.child;
    }
    /* Copies lie in the order of their sources, before any nodes that were added later. */
    for (size_t low = 0, high = graph->nodes.count; low < high;) {
        size_t middle = (low + high) / 2;
        Node *node = graph->nodes.nodes[middle];
        if (node->source == original->id)
            return node;
        if (node->source && node->source < original->id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

CUresult graph_check_nodes(const Graph *graph, const NodeList *list)
{
    REQUIRE(graph_exists(graph) && (list->nodes || !list->count));
    for (size_t i = 0; i < list->count; i++) {
        REQUIRE(node_exists(list->nodes[i]) && list->nodes[i]->graph == graph);
        list->nodes[i]->tally = 0;
    }
    FOR_NODES (node, *list)
        REQUIRE(node->tally++ == 0);
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    TRY(host_function_forbids());
    REQUIRE(graph && !flags);
    return graph_create(graph);
}

CUresult cuGraphDestroy(CUgraph graph)
{
    REQUIRE(graph_exists(graph) && !graph->parent);
    if (graph->is_being_captured)
        return CUDA_ERROR_ILLEGAL_STATE;
    graph_destroy(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph graph)
{
    REQUIRE(clone && graph_exists(graph));
    return graph->has_memory_nodes || graph->has_conditionals || graph_is_body(graph)
               ? CUDA_ERROR_NOT_SUPPORTED
               : graph_clone(graph, clone);
}

CUresult cuGraphNodeFindInClone(CUgraphNode *found, CUgraphNode original, CUgraph clone)
{
    REQUIRE(found && node_exists(original) && graph_exists(clone));
    REQUIRE(*found = graph_find_copy(clone, original));
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroyNode(CUgraphNode node)
{
    REQUIRE(node_exists(node) && !node->graph->has_memory_nodes);
    if (node->graph->is_being_captured)
        return CUDA_ERROR_ILLEGAL_STATE;
    conditional_forget(node);
    remove_node(node);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    REQUIRE(node_exists(node) && type);
    *type = node->action.type;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    REQUIRE(graph_exists(graph));
    return list_tell(&graph->nodes, nodes, NULL, count);
}

static CUresult list_roots(const Graph *graph, NodeList *roots)
{
    FOR_NODES (node, graph->nodes)
        if (!node->before.count)
            TRY(list_add(roots, node, NULL));
    return CUDA_SUCCESS;
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    NodeList roots = {0};

    REQUIRE(graph_exists(graph));
    CUresult result = list_roots(graph, &roots);
    if (result == CUDA_SUCCESS)
        result = list_tell(&roots, nodes, NULL, count);
    list_clear(&roots);
    return result;
}

static CUresult list_edges(const Graph *graph, NodeList *tails, NodeList *heads)
{
    FOR_NODES (node, graph->nodes) {
        for (size_t i = 0; i < node->before.count; i++) {
            TRY(list_add(tails, node->before.nodes[i], NULL));
            TRY(list_add(heads, node, &node->before.edges[i]));
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *edges,
                         size_t *count)
{
    NodeList tails = {0}, heads = {0};

    REQUIRE(graph_exists(graph) && count && !from == !to);
    CUresult result = list_edges(graph, &tails, &heads);
    if (result == CUDA_SUCCESS)
        result = list_tell(&tails, from, NULL, &(size_t){from ? *count : 0});
    if (result == CUDA_SUCCESS)
        result = list_tell(&heads, to, edges, count);
    list_clear(&tails);
    list_clear(&heads);
    return result;
}

CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *edges,
                                    size_t *count)
{
    REQUIRE(node_exists(node));
    return list_tell(&node->before, nodes, edges, count);
}

CUresult cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *edges,
                                      size_t *count)
{
    REQUIRE(node_exists(node));
    return list_tell(&node->after, nodes, edges, count);
}

static CUresult check_ends(const Graph *graph, const CUgraphNode *from, const CUgraphNode *to,
                           size_t count)
{
    REQUIRE(graph_exists(graph) && (!count || (from && to)));
    for (size_t i = 0; i < count; i++) {
        Node *ends[] = {from[i], to[i]};
        TRY(graph_check_nodes(graph, &(NodeList){ends, .count = COUNT_OF(ends)}));
    }
    return CUDA_SUCCESS;
}

static void disconnect(const CUgraphNode *from, const CUgraphNode *to, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        list_remove(&from[i]->after, to[i]);
        list_remove(&to[i]->before, from[i]);
    }
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                const CUgraphEdgeData *edges, size_t count)
{
    TRY(check_ends(graph, from, to, count));
    for (size_t i = 0; i < count; i++) {
        CUresult result = list_find(&to[i]->before, from[i]) < to[i]->before.count
                              ? CUDA_ERROR_INVALID_VALUE
                              : connect(from[i], to[i], edges ? &edges[i] : NULL);
        if (result != CUDA_SUCCESS) {
            disconnect(from, to, i);
            return result;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *edges, size_t count)
{
    TRY(check_ends(graph, from, to, count));
    REQUIRE(!graph->has_memory_nodes);
    for (size_t i = 0; i < count; i++) {
        const NodeList *before = &to[i]->before;
        size_t index = list_find(before, from[i]);
        CUgraphEdgeData edge = edges ? edges[i] : (CUgraphEdgeData){0};
        REQUIRE(index < before->count && memcmp(&before->edges[index], &edge, sizeof edge) == 0);
    }
    disconnect(from, to, count);
    return CUDA_SUCCESS;
}
