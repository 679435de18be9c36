/* Memory that is allocated and freed in a stream's order, or by a graph's nodes.
 *
 * Pools only keep accounts. No freed block is handed out again at once, so that a late use of one
 * is caught. A graph's block keeps its address and its bytes for as long as any graph names it. */
#pragma once

#include "driver/streams/stream.h"

typedef struct PoolBlock PoolBlock;

/* Allocates or frees its block. */
typedef struct {
    Work work;
    PoolBlock *block;
} BlockWork;

/* For the rest of the driver. */

bool mempool_owns(const Allocation *allocation);
/* At once, whatever work is left. */
CUresult mempool_free_from_host(Allocation *allocation);
/* Whether it is still there though the program has nothing to free. */
bool mempool_keeps(const Allocation *allocation);
/* Null unless it came from a pool. */
CUmemoryPool mempool_of(const Allocation *allocation);
/* Makes another process's buffer a block of an imported pool. Frees it if that fails. */
CUresult mempool_adopt(CUmemoryPool pool, Allocation *allocation);
/* For a context that is about to free all its memory. What a pool has handed out outlives it. */
void mempools_close(const Context *context);

/* For graphs. */

/* These give the caller a hold on the node's block. `users` has a bit for each device. */
CUresult allocation_node_init(BlockWork *node, Context *context, const CUmemPoolProps *properties,
                              size_t size, uint64_t users);
CUresult free_node_init(BlockWork *node, uint64_t address);
bool work_is_allocation(const Work *work);
bool work_is_free(const Work *work);
/* Notes that a graph allocates or frees it. False for a second node that frees it. */
bool block_join_graph(PoolBlock *block, uint64_t graph_id, bool frees);
void block_hold(PoolBlock *block);
void block_let_go(PoolBlock *block);
CUDA_MEM_ALLOC_NODE_PARAMS block_description(const PoolBlock *block);
/* Whether a launch has allocated it, and nothing has been asked to free it since. */
bool block_is_outstanding(const PoolBlock *block);
void block_note_launch(const BlockWork *node);
