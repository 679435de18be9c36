/* Graphs of work. As in CUDA, only one thread at a time may use a graph. */
#pragma once

#include "driver/memory/mempool.h"

typedef struct CUgraph_st Graph;
typedef struct UserObjectRef UserObjectRef;

/* What a conditional handle stands for. A graph and its copies hold it. */
typedef struct {
    Allocation *value;
    Context *context;
    bool has_initial;
    uint32_t initial;
    bool has_node;
    _Atomic unsigned holders;
} Condition;

/* What a node does. It owns its work and its child, and holds its block. */
typedef struct {
    CUgraphNodeType type;
    Work *work;
    uint64_t context_id; /* the work's kernel and memory go when its context is reset */
    Graph *child;
    CUevent event;
    PoolBlock *block; /* that it allocates or frees */
    void **arguments; /* of its kernel, once the program has asked for them; or its bodies */
    /* The rest are a conditional's: see conditional.h. */
    CUgraphConditionalHandle condition;
    CUgraphConditionalNodeType choice;
    const HostStack *made_at;
} Action;

enum { NODE_ATTRIBUTE_COUNT = CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT + 1 };

struct CUgraphNode_st {
    Graph *graph;
    uint64_t id;     /* rises with each node */
    uint64_t source; /* the id of the node that it is a copy of */
    Action action;
    CUkernelNodeAttrValue *attributes; /* null until one is set */
    NodeList before, after;
    bool disabled;

    /* For whichever pass is going over the graph. */
    Node *partner;
    size_t tally;
    Progress progress;

    /* For a conditional, and the nodes inside it: see bodies.c. */
    Moment latest;
    bool has_begun;
    Graph *body; /* that is running */
};

struct CUgraph_st {
    NodeList nodes; /* oldest first */
    NodeList order; /* as graph_sort() last left it: each node after its dependencies */
    Node *parent;
    uint64_t id;
    CUgraphExec instance; /* the latest, which may have been destroyed */
    UserObjectRef *user_objects;
    VECTOR(Condition *) conditions;
    size_t turn; /* of a body that is running: its place in the order */
    bool has_memory_nodes, has_conditionals, is_being_captured;
};

CUresult graph_create(Graph **made);
CUresult graph_clone(const Graph *graph, Graph **made);
void graph_destroy(Graph *graph);
bool graph_exists(const Graph *graph);
bool node_exists(const Node *node);

/* Takes the action over, even if it fails. Refuses a second node that frees the same block. */
CUresult graph_add(Graph *graph, const NodeList *dependencies, Action action, Node **made);
void node_set_action(Node *node, Action action);
void graph_note_conditionals(Graph *graph);
/* Sorts its child graphs too. Fails if there is a cycle. */
CUresult graph_sort(Graph *graph);
/* The graph's copy of a node, or null. */
Node *graph_find_copy(const Graph *graph, const Node *original);
/* Refuses a list from the program unless it has distinct nodes of this graph. */
CUresult graph_check_nodes(const Graph *graph, const NodeList *list);

/* Borrows the program's arrays. */
static inline NodeList given_nodes(const CUgraphNode *nodes, const CUgraphEdgeData *edges,
                                   size_t count)
{
    return (NodeList){(Node **)nodes, (CUgraphEdgeData *)edges, count};
}

/* In actions.c. */

/* May fill in the parameters' results. */
CUresult action_create(const Graph *graph, CUgraphNodeParams *parameters, Action *action);
CUresult action_of_work(const Work *work, Action *action);
/* For a node that exists, and that keeps its type and attributes. */
CUresult action_to_replace(const Node *node, CUgraphNodeParams *parameters, Action *action);
CUresult action_copy(const Action *action, Action *copy);
void action_release(Action *action);

/* In user_object.c. */

CUresult user_objects_copy(const UserObjectRef *user_objects, UserObjectRef **copy);
void user_objects_release(UserObjectRef *user_objects);
