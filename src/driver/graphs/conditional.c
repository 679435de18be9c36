#include "driver/graphs/conditional.h"

#include "base/growth.h"
#include "vm/memory/allocator.h"

static CUresult add_condition(Graph *graph, Condition *condition)
{
    if (!MAKE_ROOM(graph->conditions))
        return CUDA_ERROR_OUT_OF_MEMORY;
    condition->holders++;
    graph->conditions.items[graph->conditions.count++] = condition;
    graph_note_conditionals(graph);
    return CUDA_SUCCESS;
}

static void let_go(Condition *condition)
{
    if (--condition->holders)
        return;
    memory_free(condition->value, NULL);
    free(condition);
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *handle, CUgraph graph,
                                        CUcontext given, unsigned initial, unsigned flags)
{
    Context *context;

    REQUIRE(handle && graph_exists(graph) && given && flags <= CU_GRAPH_COND_ASSIGN_DEFAULT);
    TRY(context_find(given, &context));
    Condition *condition = malloc(sizeof *condition);
    Allocation *value = condition ? memory_allocate(&(Allocation){.size = sizeof(uint32_t),
                                                                  .kind = MEMORY_CONDITION,
                                                                  .device = context->gpu.device,
                                                                  .made_at = host_stack_here()})
                                  : NULL;
    if (!value) {
        free(condition);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *condition = (Condition){value, context, flags, initial, .holders = 1};
    *handle = value->address;
    CUresult result = add_condition(graph, condition);
    let_go(condition);
    return result;
}

CUresult conditions_copy(const Graph *graph, Graph *clone)
{
    FOR_EACH (condition, graph->conditions)
        TRY(add_condition(clone, *condition));
    return CUDA_SUCCESS;
}

void conditions_release(Graph *graph)
{
    FOR_EACH (condition, graph->conditions)
        let_go(*condition);
    free((void *)graph->conditions.items);
}

/* Among those of the graph, and of the graphs around it. */
static Condition *find_condition(const Graph *graph, CUgraphConditionalHandle handle)
{
    for (; graph; graph = graph->parent ? graph->parent->graph : NULL)
        FOR_EACH (condition, graph->conditions)
            if ((*condition)->value->address == handle)
                return *condition;
    return NULL;
}

static CUresult add_bodies(Action *action, unsigned count)
{
    Node *holder;

    if (!(action->arguments = (void **)calloc(count, sizeof(Graph *))))
        return CUDA_ERROR_OUT_OF_MEMORY;
    TRY(graph_create(&action->child));
    for (Graph **body = (Graph **)action->arguments; count--; body++) {
        TRY(graph_create(body));
        TRY(graph_add(action->child, &(NodeList){0},
                      (Action){CU_GRAPH_NODE_TYPE_GRAPH, .child = *body}, &holder));
    }
    return CUDA_SUCCESS;
}

CUresult conditional_create(const Graph *graph, CUDA_CONDITIONAL_NODE_PARAMS *given, Action *action)
{
    static const unsigned most_bodies[] = {[CU_GRAPH_COND_TYPE_IF] = 2,
                                           [CU_GRAPH_COND_TYPE_WHILE] = 1,
                                           [CU_GRAPH_COND_TYPE_SWITCH] = UINT32_MAX};
    Condition *condition = find_condition(graph, given->handle);

    REQUIRE(condition && !condition->has_node && given->ctx == condition->context);
    REQUIRE(given->type < COUNT_OF(most_bodies) && given->size &&
            given->size <= most_bodies[given->type]);
    *action = (Action){CU_GRAPH_NODE_TYPE_CONDITIONAL, .condition = given->handle,
                       .choice = given->type, .made_at = host_stack_here()};
    CUresult result = add_bodies(action, given->size);
    if (result != CUDA_SUCCESS) {
        action_release(action);
        return result;
    }
    condition->has_node = true;
    given->phGraph_out = (Graph **)action->arguments;
    return CUDA_SUCCESS;
}

bool graph_is_body(const Graph *graph)
{
    const Node *owner = graph->parent ? graph->parent->graph->parent : NULL;

    return owner && owner->action.condition;
}

void conditional_forget(const Node *node)
{
    Condition *condition = find_condition(node->graph, node->action.condition);

    if (condition)
        condition->has_node = false;
}

static bool may_be_in_body(CUgraphNodeType type)
{
    return type <= CU_GRAPH_NODE_TYPE_MEMSET || type == CU_GRAPH_NODE_TYPE_GRAPH ||
           type == CU_GRAPH_NODE_TYPE_EMPTY || type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
}

static CUresult check_graph(const Graph *graph, bool is_body,
                            CUDA_GRAPH_INSTANTIATE_PARAMS *outcome)
{
    FOR_EACH (condition, graph->conditions) {
        if (!(*condition)->has_node) {
            outcome->result_out = CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED;
            return CUDA_ERROR_INVALID_VALUE;
        }
    }
    FOR_NODES (node, graph->nodes) {
        if (is_body && !may_be_in_body(node->action.type)) {
            outcome->result_out = CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED;
            outcome->hErrNode_out = node;
            return CUDA_ERROR_INVALID_VALUE;
        }
        if (node->action.child)
            TRY(check_graph(node->action.child, is_body || node->action.condition, outcome));
    }
    return CUDA_SUCCESS;
}

CUresult conditionals_check(const Graph *graph, CUDA_GRAPH_INSTANTIATE_PARAMS *outcome)
{
    return graph->has_conditionals ? check_graph(graph, false, outcome) : CUDA_SUCCESS;
}
