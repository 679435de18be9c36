/* Changing an instantiated graph, as far as a card allows. */
#include "driver/code/launch.h"
#include "driver/graphs/exec.h"
#include "driver/memory/copy.h"
#include "vm/memory/allocator.h"

typedef CUgraphExecUpdateResultInfo Outcome;

enum { ON_HOST = -1 };

static int device_of(uint64_t address)
{
    const Allocation *allocation = memory_find(address);
    return allocation && !lives_on_host(allocation) ? allocation->device : ON_HOST;
}

static bool copy_can_become(const CopyWork *old, const CopyWork *new)
{
    return device_of(old->to.address) == device_of(new->to.address) &&
           device_of(old->from.address) == device_of(new->from.address);
}

static bool fill_can_become(const CUDA_MEMSET_NODE_PARAMS *old, const CUDA_MEMSET_NODE_PARAMS *new)
{
    return device_of(old->dst) == device_of(new->dst) && old->height == new->height &&
           (old->height == 1 || (old->width == new->width && old->pitch == new->pitch &&
                                 old->elementSize == new->elementSize));
}

static CUgraphExecUpdateResult compare_works(CUgraphNodeType type, const Work *old, const Work *new)
{
    if (type == CU_GRAPH_NODE_TYPE_KERNEL && old->context != new->context)
        return CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE;
    if (type == CU_GRAPH_NODE_TYPE_KERNEL &&
        ((KernelWork *)old)->call.cooperative != ((KernelWork *)new)->call.cooperative)
        return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
    if ((type == CU_GRAPH_NODE_TYPE_MEMCPY && !copy_can_become((CopyWork *)old, (CopyWork *)new)) ||
        (type == CU_GRAPH_NODE_TYPE_MEMSET &&
         !fill_can_become(&((FillWork *)old)->described, &((FillWork *)new)->described)))
        return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

static bool pair(Node *old, Node *new)
{
    if (!old->partner && !new->partner) {
        old->partner = new;
        new->partner = old;
    }
    return new->partner == old;
}

static Outcome pair_exits(const Graph *old, const Graph *new)
{
    size_t next = 0;

    FOR_NODES (node, new->nodes) {
        if (node->after.count)
            continue;
        while (next < old->nodes.count && old->nodes.nodes[next]->after.count)
            next++;
        if (next == old->nodes.count)
            return (Outcome){CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, node};
        pair(old->nodes.nodes[next++], node);
    }
    return (Outcome){0};
}

static Outcome pair_graphs(const Graph *old, const Graph *new);

static Outcome compare_actions(const Action *old, const Action *new, Node *blamed)
{
    if (old->type != new->type)
        return (Outcome){CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, blamed};
    if (old->choice != new->choice)
        return (Outcome){CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED, blamed};
    if (old->child)
        return pair_graphs(old->child, new->child);
    return (Outcome){compare_works(old->type, old->work, new->work), blamed};
}

static Outcome compare_partners(Node *new)
{
    const Node *old = new->partner;

    if (old->before.count != new->before.count)
        return (Outcome){CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, new};
    for (size_t i = 0; i < new->before.count; i++)
        if (!pair(old->before.nodes[i], new->before.nodes[i]))
            return (Outcome){CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, new,
                             new->before.nodes[i]};
    return compare_actions(&old->action, &new->action, new);
}

/* Exits pair off in the order of their making, and other nodes in the order of the edges from
 * there. The new graph must be sorted. */
static Outcome pair_graphs(const Graph *old, const Graph *new)
{
    if (old->nodes.count != new->nodes.count)
        return (Outcome){CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
    for (size_t i = 0; i < new->nodes.count; i++)
        old->nodes.nodes[i]->partner = new->nodes.nodes[i]->partner = NULL;
    Outcome outcome = pair_exits(old, new);
    for (size_t i = new->order.count; outcome.result == CU_GRAPH_EXEC_UPDATE_SUCCESS &&i-- > 0;)
        outcome = compare_partners(new->order.nodes[i]);
    return outcome;
}

/* The program goes on naming the nodes by those of the graph that it instantiated. */
static void inherit_names(const Graph *old, Graph *new)
{
    for (size_t i = 0; i < old->nodes.count; i++) {
        const Node *node = old->nodes.nodes[i];
        Node *heir = new->nodes.nodes[i] = node->partner;
        heir->source = node->source;
        heir->disabled = node->disabled;
        if (heir->action.child)
            inherit_names(node->action.child, heir->action.child);
    }
}

CUresult cuGraphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo *outcome)
{
    Graph *frozen;

    REQUIRE(outcome);
    *outcome = (Outcome){CU_GRAPH_EXEC_UPDATE_ERROR};
    REQUIRE(exec_exists(exec) && graph_exists(graph));
    TRY(graph_sort(graph));
    *outcome = pair_graphs(exec->graph, graph);
    if (outcome->result != CU_GRAPH_EXEC_UPDATE_SUCCESS)
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    *outcome = (Outcome){CU_GRAPH_EXEC_UPDATE_ERROR};
    TRY(graph_freeze(graph, &frozen));
    pair_graphs(exec->graph, frozen);
    inherit_names(exec->graph, frozen);
    exec_dispose(exec, exec->graph);
    exec->graph = frozen;
    *outcome = (Outcome){CU_GRAPH_EXEC_UPDATE_SUCCESS};
    return CUDA_SUCCESS;
}

static CUresult find_node(const Exec *exec, const Node *original, Node **node)
{
    REQUIRE(exec_exists(exec) && node_exists(original));
    REQUIRE(*node = graph_find_copy(exec->graph, original));
    return CUDA_SUCCESS;
}

static bool is_one_row(const Work *copy)
{
    const CUDA_MEMCPY3D *described = &((CopyWork *)copy)->described;
    return described->WidthInBytes && described->Height == 1 && described->Depth == 1;
}

static CUresult check_change(const Action *old, const Action *new)
{
    if (new->child)
        TRY(graph_sort(new->child));
    REQUIRE(compare_actions(old, new, NULL).result == CU_GRAPH_EXEC_UPDATE_SUCCESS);
    if (new->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        REQUIRE(is_one_row(old->work) && is_one_row(new->work));
    if (new->child)
        inherit_names(old->child, new->child);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecNodeSetParams(CUgraphExec exec, CUgraphNode original,
                                  CUgraphNodeParams *parameters)
{
    Node *node;
    Action action;

    TRY(find_node(exec, original, &node));
    REQUIRE(!node->action.child || !node->action.child->has_memory_nodes);
    TRY(action_to_replace(node, parameters, &action));
    CUresult result = check_change(&node->action, &action);
    if (result != CUDA_SUCCESS) {
        action_release(&action);
        return result;
    }
    Graph *replaced = node->action.child;
    node->action.child = NULL;
    node_set_action(node, action);
    if (replaced)
        exec_dispose(exec, replaced);
    return CUDA_SUCCESS;
}

static CUresult find_switchable(const Exec *exec, const Node *original, Node **node)
{
    TRY(find_node(exec, original, node));
    REQUIRE((*node)->action.type <= CU_GRAPH_NODE_TYPE_MEMSET);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec exec, CUgraphNode original, unsigned enabled)
{
    Node *node;

    TRY(find_switchable(exec, original, &node));
    node->disabled = !enabled;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetEnabled(CUgraphExec exec, CUgraphNode original, unsigned *enabled)
{
    Node *node;

    REQUIRE(enabled);
    TRY(find_switchable(exec, original, &node));
    *enabled = !node->disabled;
    return CUDA_SUCCESS;
}
