/* A growing list of a graph's nodes, each with the data of an edge. The zero value is empty. */
#pragma once

#include "driver/api.h"

#include <stddef.h>

typedef struct CUgraphNode_st Node;

/* Two arrays, since programs are lent them as they are. */
typedef struct {
    Node **nodes;
    CUgraphEdgeData *edges;
    size_t count, capacity;
} NodeList;

/* A null edge is an ordinary one. */
CUresult list_add(NodeList *list, Node *node, const CUgraphEdgeData *edge);
/* Adds the nodes that the list lacks. */
CUresult list_merge(NodeList *list, const NodeList *more);
/* The node's index, or the list's count if it is not there. */
size_t list_find(const NodeList *list, const Node *node);
void list_remove(NodeList *list, const Node *node);
void list_clear(NodeList *list);
/* Whether every edge is an ordinary one. */
bool list_is_plain(const NodeList *list);
/* Answers a query, as cuGraphNodeGetDependencies() does. */
CUresult list_tell(const NodeList *list, Node **nodes, CUgraphEdgeData *edges, size_t *count);

#define FOR_NODES(node, list)                                                                      \
    for (Node **node##_at = (list).nodes, *(node);                                                 \
         node##_at && node##_at < (list).nodes + (list).count && ((node) = *node##_at);            \
         node##_at++)
