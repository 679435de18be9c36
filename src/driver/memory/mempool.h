/* Memory that is allocated and freed in a stream's order, or by a graph's nodes.
 *
 * Pools only keep accounts. No freed block is handed out again at once, so that a late use of one
 * is caught. A graph's block keeps its address and its bytes for as long as any graph names it. */
#pragma once

#include "driver/graphs/graph.h"

/* For the rest of the driver. */

bool mempool_owns(const Allocation *allocation);
/* At once, for a caller that has waited for all work. */
CUresult mempool_free(Allocation *allocation);
/* Whether it is still there though the program has nothing to free. */
bool mempool_keeps(const Allocation *allocation);
/* Null unless it came from a pool. */
CUmemoryPool mempool_of(const Allocation *allocation);
/* Forgets the blocks of a context that is about to free all its memory. */
void mempools_close(const Context *context);

/* For graphs. */

CUresult action_to_allocate(CUDA_MEM_ALLOC_NODE_PARAMS_v2 *parameters, Action *action);
CUresult action_to_free(uint64_t address, Action *action);
/* As graph_add(), and refuses a second node that frees the same block. */
CUresult graph_add_memory_node(Graph *graph, const NodeList *dependencies, Action action,
                               Node **made);

void block_hold(Block *block);
void block_let_go(Block *block);
CUDA_MEM_ALLOC_NODE_PARAMS block_description(const Block *block);
/* Whether a launch has allocated it, and nothing has been asked to free it since. */
bool block_is_outstanding(const Block *block);
void block_note_launch(const Action *action);
