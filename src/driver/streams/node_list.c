#include "driver/streams/node_list.h"

#include "base/macros.h"

#include <stdlib.h>
#include <string.h>

static const CUgraphEdgeData plain;

static bool grow(NodeList *list)
{
    size_t capacity = MAX(2 * list->capacity, 2);
    Node **nodes = (Node **)reallocarray((void *)list->nodes, capacity, sizeof(Node *));

    if (!nodes)
        return false;
    list->nodes = nodes;
    CUgraphEdgeData *edges = reallocarray(list->edges, capacity, sizeof *edges);
    if (!edges)
        return false;
    list->edges = edges;
    list->capacity = capacity;
    return true;
}

CUresult list_add(NodeList *list, Node *node, const CUgraphEdgeData *edge)
{
    if (list->count == list->capacity && !grow(list))
        return CUDA_ERROR_OUT_OF_MEMORY;
    list->nodes[list->count] = node;
    list->edges[list->count++] = edge ? *edge : plain;
    return CUDA_SUCCESS;
}

CUresult list_merge(NodeList *list, const NodeList *more)
{
    for (size_t i = 0; i < more->count; i++)
        if (list_find(list, more->nodes[i]) == list->count)
            TRY(list_add(list, more->nodes[i], more->edges ? &more->edges[i] : NULL));
    return CUDA_SUCCESS;
}

size_t list_find(const NodeList *list, const Node *node)
{
    size_t index = 0;

    while (index < list->count && list->nodes[index] != node)
        index++;
    return index;
}

void list_remove(NodeList *list, const Node *node)
{
    size_t index = list_find(list, node);

    if (index == list->count)
        return;
    for (list->count--; index < list->count; index++) {
        list->nodes[index] = list->nodes[index + 1];
        list->edges[index] = list->edges[index + 1];
    }
}

void list_clear(NodeList *list)
{
    free((void *)list->nodes);
    free(list->edges);
    *list = (NodeList){0};
}

bool list_is_plain(const NodeList *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (memcmp(&list->edges[i], &plain, sizeof plain) != 0)
            return false;
    return true;
}

CUresult list_tell(const NodeList *list, Node **nodes, CUgraphEdgeData *edges, size_t *count)
{
    REQUIRE(count && (nodes ? *count > 0 : !edges));
    if (nodes && !edges && !list_is_plain(list))
        return CUDA_ERROR_LOSSY_QUERY;
    for (size_t i = 0; nodes && i < *count; i++) {
        nodes[i] = i < list->count ? list->nodes[i] : NULL;
        if (edges)
            edges[i] = i < list->count ? list->edges[i] : plain;
    }
    *count = nodes ? MIN(*count, list->count) : list->count;
    return CUDA_SUCCESS;
}
