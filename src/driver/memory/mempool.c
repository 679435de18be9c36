#include "driver/memory/mempool.h"

#include "base/map.h"
#include "driver/memory/allocation.h"
#include "driver/memory/pool_accounts.h"
#include "driver/streams/capture.h"
#include "driver/streams/host_threads.h"

#include <stdlib.h>

/* An allocation whose freeing is ours to do, when nothing holds it any more. */
struct PoolBlock {
    uint64_t address, size;
    Context *context;
    Pool *pool; /* null for a block from cuMemAlloc() that a stream is about to free */
    CUmemPoolProps properties;
    bool is_for_graphs;
    /* See Allocation. A graph's launches neither hand such a block out nor take it back. */
    bool is_cached;

    /* The rest is under the lock. */
    Allocation *allocation; /* null once its context has gone */
    unsigned holders;       /* nodes, queued frees, and the program while it is outstanding */
    bool outstanding;
    uint64_t maker, freer; /* the ids of the graphs whose nodes do that */
    const HostStack *freed_at;
    PoolBlock *next; /* among those of a context that is closing */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena arena;
static Map blocks; /* by address */

static PoolBlock *find(uint64_t address)
{
    PoolBlock **found = (PoolBlock **)map_get(&blocks, KEY_OF(address));
    return found && (*found)->allocation ? *found : NULL;
}

/* A copy of the block at an address, or zeros. */
static PoolBlock look_up(uint64_t address)
{
    pthread_mutex_lock(&lock);
    const PoolBlock *block = find(address);
    PoolBlock seen = block ? *block : (PoolBlock){0};
    pthread_mutex_unlock(&lock);
    return seen;
}

bool mempool_owns(const Allocation *allocation)
{
    return look_up(allocation->address).allocation;
}

bool mempool_keeps(const Allocation *allocation)
{
    PoolBlock block = look_up(allocation->address);
    return block.allocation && !block.outstanding;
}

CUmemoryPool mempool_of(const Allocation *allocation)
{
    PoolBlock block = look_up(allocation->address);
    return block.is_for_graphs || !block.outstanding ? NULL : block.pool;
}

/* With the lock held. It starts with one holder. */
static PoolBlock *add(PoolBlock described, Allocation *allocation)
{
    PoolBlock *block = malloc(sizeof *block);

    if (!block)
        return NULL;
    *block = described;
    block->address = allocation->address;
    block->size = allocation->size;
    block->allocation = allocation;
    block->holders = 1;
    PoolBlock **place =
        (PoolBlock **)map_obtain(&arena, &blocks, KEY_OF(block->address), sizeof block, NULL);
    if (place)
        return *place = block; /* in place of one whose context has gone, maybe */
    free(block);
    return NULL;
}

static CUresult allocate(PoolBlock described, uint64_t users, PoolBlock **made)
{
    const CUmemLocation *home = &described.properties.location;
    bool on_device = home->type == CU_MEM_LOCATION_TYPE_DEVICE;
    Allocation request = {.size = described.size,
                          .kind = described.properties.allocType == CU_MEM_ALLOCATION_TYPE_MANAGED
                                      ? MEMORY_MANAGED
                                  : on_device ? MEMORY_DEVICE
                                              : MEMORY_PINNED,
                          .shared_with = users};
    Allocation *allocation;

    if (on_device && home->id != described.context->gpu.device)
        described.context = context_primary(home->id);
    TRY(allocation_create(described.context, request, &allocation));
    pthread_mutex_lock(&lock);
    *made = add(described, allocation);
    pthread_mutex_unlock(&lock);
    if (!*made)
        allocation_destroy(allocation, NULL);
    return *made ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult block_create(PoolBlock described, uint64_t users, PoolBlock **made)
{
    TRY(pool_charge(described.pool, described.size));
    CUresult result = allocate(described, users, made);
    if (result != CUDA_SUCCESS)
        pool_refund(described.pool, described.size);
    return result;
}

CUresult mempool_adopt(CUmemoryPool pool, Allocation *allocation)
{
    PoolBlock described = {.context = allocation->owner,
                           .pool = pool,
                           .properties = pool_properties(pool),
                           .outstanding = true};
    CUresult result = pool_charge(pool, allocation->size);

    allocation->shared_with = pool_users(pool);
    if (result == CUDA_SUCCESS && !WITH_LOCK(&lock, add(described, allocation))) {
        pool_refund(pool, allocation->size);
        result = CUDA_ERROR_OUT_OF_MEMORY;
    }
    if (result != CUDA_SUCCESS)
        allocation_destroy(allocation, NULL);
    return result;
}

void block_hold(PoolBlock *block)
{
    pthread_mutex_lock(&lock);
    block->holders++;
    pthread_mutex_unlock(&lock);
}

void block_let_go(PoolBlock *block)
{
    pthread_mutex_lock(&lock);
    bool was_last = --block->holders == 0;
    PoolBlock **place = was_last ? (PoolBlock **)map_get(&blocks, KEY_OF(block->address)) : NULL;
    if (place && *place == block)
        map_remove(&blocks, KEY_OF(block->address));
    pthread_mutex_unlock(&lock);
    if (!was_last)
        return;
    if (block->allocation)
        allocation_destroy(block->allocation, block->freed_at);
    if (block->is_for_graphs)
        pool_refund(block->pool, block->size);
    free(block);
}

/* Takes the program's hold over, and starts a block for an allocation that has none. */
static CUresult take_back(Allocation *allocation, PoolBlock **taken)
{
    const HostStack *here = host_stack_here();

    pthread_mutex_lock(&lock);
    PoolBlock *block = find(allocation->address);
    if (!block)
        block = add((PoolBlock){.outstanding = true}, allocation);
    PoolBlock before = block ? *block : (PoolBlock){0};
    if (before.outstanding) {
        block->outstanding = false;
        block->freed_at = here;
    }
    pthread_mutex_unlock(&lock);
    if (before.outstanding && before.pool && !before.is_for_graphs)
        pool_refund(before.pool, before.size);
    *taken = block;
    if (!block || before.outstanding)
        return block ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
    ANNOUNCE(pool_free_refused, allocation, before.freed_at);
    return CUDA_ERROR_INVALID_VALUE;
}

static CUresult mempool_free(Allocation *allocation)
{
    PoolBlock *block;

    TRY(take_back(allocation, &block));
    block_let_go(block);
    return CUDA_SUCCESS;
}

CUresult mempool_free_from_host(Allocation *allocation)
{
    Origin origin = {call_name("cuMemFree"), host_stack_here()};
    Progress host = {0};

    if (look_up(allocation->address).outstanding) {
        streams_lock();
        host_lend_clock(&host.clock);
        progress_tick(&host, &origin);
        streams_unlock();
        ANNOUNCE(freed_in_order, &origin, allocation);
        host_follow(host.clock);
        origin_release(&origin);
        vclock_clear(&host.clock);
    }
    return mempool_free(allocation);
}

void mempools_close(const Context *context)
{
    PoolBlock *given_up = NULL;
    size_t cursor = 0;

    pthread_mutex_lock(&lock);
    for (PoolBlock **each; (each = (PoolBlock **)map_next(&blocks, &cursor));) {
        PoolBlock *block = *each;
        if (block->context != context)
            continue;
        if (block->outstanding && block->pool && !block->is_for_graphs) {
            block->allocation->owner = NULL;
            continue;
        }
        block->allocation = NULL;
        if (block->outstanding) {
            block->outstanding = false;
            block->next = given_up;
            given_up = block;
        }
    }
    pthread_mutex_unlock(&lock);
    for (PoolBlock *block = given_up, *next; block; block = next) {
        next = block->next;
        block_let_go(block);
    }
}

/* The change reaches the blocks that are already out too. */
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *grants, size_t count)
{
    size_t cursor = 0;

    TRY(capture_forbids_unsafe_call());
    TRY(pool_grant_access(pool, grants, count));
    pthread_mutex_lock(&lock);
    for (PoolBlock **each; (each = (PoolBlock **)map_next(&blocks, &cursor));)
        if ((*each)->pool == pool && (*each)->outstanding)
            (*each)->allocation->shared_with = pool_users(pool);
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

/* The bytes are there from the call on, so an allocation only takes its place in the order. */
static bool run_allocation_node(Work *work, bool nonblocking)
{
    Allocation *allocation = ((BlockWork *)work)->block->allocation;

    if (allocation)
        ANNOUNCE(allocated_in_order, &work->origin, allocation);
    return true;
}

static bool run_letting_go(Work *work, bool nonblocking)
{
    block_let_go(((BlockWork *)work)->block);
    return true;
}

static bool run_allocation(Work *work, bool nonblocking)
{
    run_allocation_node(work, nonblocking);
    return run_letting_go(work, nonblocking);
}

static bool run_free_node(Work *work, bool nonblocking)
{
    Allocation *allocation = ((BlockWork *)work)->block->allocation;

    if (allocation)
        ANNOUNCE(freed_in_order, &work->origin, allocation);
    return true;
}

static bool run_free(Work *work, bool nonblocking)
{
    run_free_node(work, nonblocking);
    return run_letting_go(work, nonblocking);
}

bool work_is_allocation(const Work *work)
{
    return work->run == run_allocation_node;
}

bool work_is_free(const Work *work)
{
    return work->run == run_free_node;
}

static BlockWork node_work(PoolBlock *block, bool frees)
{
    return (BlockWork){{frees ? run_free_node : run_allocation_node, sizeof(BlockWork),
                        block->context, .origin.call = call_name("cuGraphAddNode")},
                       block};
}

CUresult allocation_node_init(BlockWork *node, Context *context, const CUmemPoolProps *properties,
                              size_t size, uint64_t users)
{
    PoolBlock *block;

    REQUIRE(size && properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
            properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE);
    TRY(block_create((PoolBlock){.size = size,
                                 .context = context,
                                 .pool = pool_for_graphs(properties->location.id),
                                 .properties = *properties,
                                 .is_for_graphs = true},
                     users, &block));
    *node = node_work(block, false);
    return CUDA_SUCCESS;
}

CUresult free_node_init(BlockWork *node, uint64_t address)
{
    pthread_mutex_lock(&lock);
    PoolBlock *block = find(address);
    bool found = block && block->is_for_graphs;
    if (found)
        block->holders++;
    pthread_mutex_unlock(&lock);
    REQUIRE(found);
    *node = node_work(block, true);
    return CUDA_SUCCESS;
}

bool block_join_graph(PoolBlock *block, uint64_t graph_id, bool frees)
{
    pthread_mutex_lock(&lock);
    /* Either the graph that allocates it frees it, or others do. */
    bool clashes =
        frees && block->freer &&
        (block->freer == graph_id || block->freer == block->maker || graph_id == block->maker);
    if (!clashes)
        *(frees ? &block->freer : &block->maker) = graph_id;
    pthread_mutex_unlock(&lock);
    return !clashes;
}

CUDA_MEM_ALLOC_NODE_PARAMS block_description(const PoolBlock *block)
{
    return (CUDA_MEM_ALLOC_NODE_PARAMS){block->properties, .bytesize = block->size,
                                        .dptr = block->address};
}

bool block_is_outstanding(const PoolBlock *block)
{
    return look_up(block->address).outstanding;
}

/* The node holds the block too, so this is never the last to let go. */
void block_note_launch(const BlockWork *node)
{
    PoolBlock *block = node->block;
    bool allocates = work_is_allocation(&node->work);

    pthread_mutex_lock(&lock);
    if (!block->is_cached) {
        block->holders += allocates - block->outstanding;
        block->outstanding = allocates;
        block->freed_at = allocates ? NULL : node->work.origin.at;
    }
    pthread_mutex_unlock(&lock);
}

/* The capture may have ended since it was seen. Lets go of the node's block. */
static CUresult capture(Stream *stream, const BlockWork *node)
{
    CUresult result = LOCKED(stream->capture ? capture_work(stream, &node->work)
                                             : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);

    block_let_go(node->block);
    return result;
}

/* src/hooks has PyTorch take each tensor from a pool, in place of its own cache. */
static void note_if_cached(PoolBlock *block, const Stream *stream)
{
    if (!host_stack_passes_through(block->allocation->made_at, "libc10_cuda.so"))
        return;
    pthread_mutex_lock(&lock);
    block->is_cached = block->allocation->is_cached = true;
    block->allocation->cache_stream = block->is_for_graphs ? 0 : stream->id;
    block->holders += !block->outstanding;
    block->outstanding = true;
    pthread_mutex_unlock(&lock);
}

static CUresult allocate_in(Stream *stream, Pool *pool, size_t size, CUdeviceptr *address)
{
    PoolBlock described = {.size = size,
                           .context = stream->context,
                           .pool = pool,
                           .properties = pool_properties(pool),
                           .outstanding = true},
              *block;

    if (stream_is_capturing(stream)) {
        BlockWork node;
        TRY(allocation_node_init(&node, stream->context, &described.properties, size,
                                 pool_users(pool)));
        *address = node.block->address;
        note_if_cached(node.block, stream);
        return capture(stream, &node);
    }
    TRY(capture_forbids_unsafe_call());
    TRY(block_create(described, pool_users(pool), &block));
    note_if_cached(block, stream);
    BlockWork work = {{run_allocation, sizeof work, .origin.call = call_name("cuMemAllocAsync")},
                      block};
    block_hold(block);
    CUresult result = stream_submit(stream, &work.work);
    if (result == CUDA_SUCCESS) {
        *address = block->address;
    } else {
        mempool_free(block->allocation);
        block_let_go(block);
    }
    return result;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool,
                                 CUstream handle)
{
    Stream *stream;

    TRY(stream_find(handle, &stream));
    REQUIRE(address && pool_exists(pool) && !pool_is_imported(pool));
    *address = 0;
    return size ? allocate_in(stream, pool, size, address) : CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream handle)
{
    Stream *stream;
    Pool *pool;

    TRY(stream_find(handle, &stream));
    TRY(cuDeviceGetMemPool(&pool, stream->context->gpu.device));
    return cuMemAllocFromPoolAsync(address, size, pool, handle);
}

/* A cache's memory is still there for the work that other streams have not yet run. */
static CUresult outlast_other_work(PoolBlock *block)
{
    if (!block->is_cached || streams_are_idle(block->context, NULL))
        return CUDA_SUCCESS;
    block_hold(block);
    return streams_append(block->context,
                          &(BlockWork){{run_letting_go, sizeof(BlockWork)}, block}.work);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle)
{
    BlockWork work = {{run_free, sizeof work, .origin.call = call_name(__func__)}};
    Stream *stream;
    Allocation *allocation;

    CUresult found = stream_find(handle, &stream);
    /* Dropping a tensor cannot fail on a card, and PyTorch aborts if it does. */
    if (found != CUDA_SUCCESS)
        return look_up(address).is_cached ? CUDA_SUCCESS : found;
    if (!address)
        return CUDA_SUCCESS;
    if (stream_is_capturing(stream)) {
        TRY(free_node_init(&work, address));
        if (work.block->is_cached)
            mempool_free(work.block->allocation);
        return capture(stream, &work);
    }
    TRY(LOCKED(capture_forbids_in(stream)));
    TRY(capture_forbids_unsafe_call());
    if (!look_up(address).allocation)
        TRY(allocation_to_free(address, &allocation));
    if (memory_find(address)->kind == MEMORY_MANAGED)
        return CUDA_ERROR_NOT_SUPPORTED;
    TRY(take_back(memory_find(address), &work.block));
    TRY(outlast_other_work(work.block));
    return stream_submit(stream, &work.work);
}
