#include "driver/memory/mempool.h"

#include "driver/memory/allocation.h"
#include "driver/memory/pool_accounts.h"
#include "driver/streams/capture.h"
#include "events/host.h"
#include "findings/finding.h"

#include <search.h>
#include <stdlib.h>

/* An allocation whose freeing is ours to do, when nothing holds it any more. */
struct Block {
    uint64_t address, size;
    Context *context;
    Pool *pool; /* null for a block from cuMemAlloc() that a stream is about to free */
    CUmemPoolProps properties;
    bool is_for_graphs;

    /* The rest is under the lock. */
    Allocation *allocation; /* null once its context has gone */
    unsigned holders;       /* nodes, queued frees, and the program while it is outstanding */
    bool outstanding;
    uint64_t maker, freer; /* the ids of the graphs whose nodes do that */
    const HostStack *freed_at;
    Block *next; /* among those of a context that is closing */
};

typedef struct {
    Work work;
    Block *block;
} BlockWork;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;

static int compare_blocks(const void *a, const void *b)
{
    uint64_t first = ((const Block *)a)->address, second = ((const Block *)b)->address;
    return (first > second) - (first < second);
}

static Block *find(uint64_t address)
{
    Block **found = (Block **)tfind(&(Block){address}, &blocks, compare_blocks);
    return found && (*found)->allocation ? *found : NULL;
}

/* A copy of the block at an address, or zeros. */
static Block look_up(uint64_t address)
{
    pthread_mutex_lock(&lock);
    const Block *block = find(address);
    Block seen = block ? *block : (Block){0};
    pthread_mutex_unlock(&lock);
    return seen;
}

bool mempool_owns(const Allocation *allocation)
{
    return look_up(allocation->address).allocation;
}

bool mempool_keeps(const Allocation *allocation)
{
    Block block = look_up(allocation->address);
    return block.allocation && !block.outstanding;
}

CUmemoryPool mempool_of(const Allocation *allocation)
{
    Block block = look_up(allocation->address);
    return block.is_for_graphs || !block.outstanding ? NULL : block.pool;
}

/* With the lock held. It starts with one holder. */
static Block *add(Block described, Allocation *allocation)
{
    Block *block = malloc(sizeof *block);

    if (!block)
        return NULL;
    *block = described;
    block->address = allocation->address;
    block->size = allocation->size;
    block->allocation = allocation;
    block->holders = 1;
    Block **place = (Block **)tsearch(block, &blocks, compare_blocks);
    if (place)
        return *place = block; /* in place of one whose context has gone, maybe */
    free(block);
    return NULL;
}

static CUresult allocate(Block described, uint64_t users, Block **made)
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

static CUresult block_create(Block described, uint64_t users, Block **made)
{
    TRY(pool_charge(described.pool, described.size));
    CUresult result = allocate(described, users, made);
    if (result != CUDA_SUCCESS)
        pool_refund(described.pool, described.size);
    return result;
}

void block_hold(Block *block)
{
    pthread_mutex_lock(&lock);
    block->holders++;
    pthread_mutex_unlock(&lock);
}

void block_let_go(Block *block)
{
    pthread_mutex_lock(&lock);
    bool was_last = --block->holders == 0;
    Block **place = was_last ? (Block **)tfind(block, &blocks, compare_blocks) : NULL;
    if (place && *place == block)
        tdelete(block, &blocks, compare_blocks);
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
static CUresult take_back(Allocation *allocation, Block **taken)
{
    const HostStack *here = host_stack_here();

    pthread_mutex_lock(&lock);
    Block *block = find(allocation->address);
    if (!block)
        block = add((Block){.outstanding = true}, allocation);
    Block before = block ? *block : (Block){0};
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
    report_finding(&(Finding){
        .kind = "bad-free",
        .message =
            before.freed_at
                ? phrase(
                      "frees the buffer allocated at {allocation}, which {free} has freed already")
                : phrase("frees the buffer of the graph node made at {allocation}, which no launch "
                         "has allocated yet"),
        .hint = phrase("free it once after each allocation"),
        .locations = {{"call", .stack = here},
                      {"allocation", .stack = allocation->made_at},
                      {"free", .stack = before.freed_at}}});
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult mempool_free(Allocation *allocation)
{
    Block *block;

    TRY(take_back(allocation, &block));
    block_let_go(block);
    return CUDA_SUCCESS;
}

typedef struct {
    const Context *context;
    Block *given_up;
} Closing;

static void close_block(const void *entry, VISIT visit, void *argument)
{
    Block *block = *(Block *const *)entry;
    Closing *closing = argument;

    if (block->context != closing->context)
        return;
    block->allocation = NULL;
    if (block->outstanding) {
        block->outstanding = false;
        block->next = closing->given_up;
        closing->given_up = block;
    }
}

void mempools_close(const Context *context)
{
    Closing closing = {context};

    pthread_mutex_lock(&lock);
    twalk_r(blocks, close_block, &closing);
    pthread_mutex_unlock(&lock);
    for (Block *block = closing.given_up, *next; block; block = next) {
        next = block->next;
        if (!block->is_for_graphs)
            pool_refund(block->pool, block->size);
        block_let_go(block);
    }
}

static void share_block(const void *entry, VISIT visit, void *pool)
{
    const Block *block = *(Block *const *)entry;

    if (block->pool == pool && block->outstanding)
        block->allocation->shared_with = pool_users(pool);
}

void blocks_share(Pool *pool)
{
    pthread_mutex_lock(&lock);
    twalk_r(blocks, share_block, pool);
    pthread_mutex_unlock(&lock);
}

/* The bytes are there from the call on, so an allocation only takes its place in the order. */
static bool run_allocation_node(Work *work, bool impatient)
{
    Allocation *allocation = ((BlockWork *)work)->block->allocation;

    if (allocation)
        host_allocates_in_order(&work->origin, allocation);
    return true;
}

static bool run_allocation(Work *work, bool impatient)
{
    run_allocation_node(work, impatient);
    block_let_go(((BlockWork *)work)->block);
    return true;
}

static bool run_free_node(Work *work, bool impatient)
{
    Allocation *allocation = ((BlockWork *)work)->block->allocation;

    if (allocation)
        host_frees_in_order(&work->origin, allocation);
    return true;
}

static bool run_free(Work *work, bool impatient)
{
    run_free_node(work, impatient);
    block_let_go(((BlockWork *)work)->block);
    return true;
}

/* Takes a hold on the block over. */
static CUresult make_action(CUgraphNodeType type, Block *block, Action *action)
{
    BlockWork work = {{type == CU_GRAPH_NODE_TYPE_MEM_FREE ? run_free_node : run_allocation_node,
                       sizeof work, block->context, .origin.call = call_name("cuGraphAddNode")},
                      block};
    CUresult result = action_of_work(&work.work, action);

    action->type = type;
    action->block = block;
    if (result != CUDA_SUCCESS)
        action_release(action);
    return result;
}

static CUresult allocate_for_graph(Context *context, const CUmemPoolProps *properties, size_t size,
                                   uint64_t users, Action *action)
{
    Block *block;

    REQUIRE(size && properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
            properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE);
    TRY(block_create((Block){.size = size,
                             .context = context,
                             .pool = pool_for_graphs(properties->location.id),
                             .properties = *properties,
                             .is_for_graphs = true},
                     users, &block));
    return make_action(CU_GRAPH_NODE_TYPE_MEM_ALLOC, block, action);
}

CUresult action_to_allocate(CUDA_MEM_ALLOC_NODE_PARAMS_v2 *parameters, Action *action)
{
    Context *context;
    uint64_t users = 0;

    TRY(context_current(&context));
    TRY(pool_check_properties(&parameters->poolProps));
    TRY(grant_access(&parameters->poolProps.location, parameters->accessDescs,
                     parameters->accessDescCount, &users));
    TRY(allocate_for_graph(context, &parameters->poolProps, parameters->bytesize, users, action));
    parameters->dptr = action->block->address;
    return CUDA_SUCCESS;
}

CUresult action_to_free(uint64_t address, Action *action)
{
    pthread_mutex_lock(&lock);
    Block *block = find(address);
    bool found = block && block->is_for_graphs;
    if (found)
        block->holders++;
    pthread_mutex_unlock(&lock);
    REQUIRE(found);
    return make_action(CU_GRAPH_NODE_TYPE_MEM_FREE, block, action);
}

CUresult graph_add_memory_node(Graph *graph, const NodeList *dependencies, Action action,
                               Node **made)
{
    Block *block = action.block;
    bool frees = action.type == CU_GRAPH_NODE_TYPE_MEM_FREE;

    pthread_mutex_lock(&lock);
    /* Either the graph that allocates it frees it, or others do. */
    bool clashes =
        frees && block->freer &&
        (block->freer == graph->id || block->freer == block->maker || graph->id == block->maker);
    if (!clashes && !graph->parent)
        *(frees ? &block->freer : &block->maker) = graph->id;
    pthread_mutex_unlock(&lock);
    if (!clashes && !graph->parent)
        return graph_add(graph, dependencies, action, made);
    action_release(&action);
    return CUDA_ERROR_INVALID_VALUE;
}

CUDA_MEM_ALLOC_NODE_PARAMS block_description(const Block *block)
{
    return (CUDA_MEM_ALLOC_NODE_PARAMS){block->properties, .bytesize = block->size,
                                        .dptr = block->address};
}

bool block_is_outstanding(const Block *block)
{
    return look_up(block->address).outstanding;
}

/* The node holds the block too, so this is never the last to let go. */
void block_note_launch(const Action *action)
{
    Block *block = action->block;
    bool allocates = action->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC;

    pthread_mutex_lock(&lock);
    block->holders += allocates - block->outstanding;
    block->outstanding = allocates;
    block->freed_at = allocates ? NULL : action->work->origin.at;
    pthread_mutex_unlock(&lock);
}

/* The capture may have ended since it was seen. */
static CUresult capture(Stream *stream, Action action)
{
    streams_lock();
    CUresult result =
        stream->capture ? capture_action(stream, action) : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    if (!stream->capture)
        action_release(&action);
    streams_unlock();
    return result;
}

static CUresult allocate_in(Stream *stream, Pool *pool, size_t size, CUdeviceptr *address)
{
    Block described = {.size = size,
                       .context = stream->context,
                       .pool = pool,
                       .properties = pool_properties(pool),
                       .outstanding = true},
          *block;
    Action action;

    if (stream_is_capturing(stream)) {
        TRY(allocate_for_graph(stream->context, &described.properties, size, pool_users(pool),
                               &action));
        *address = action.block->address;
        return capture(stream, action);
    }
    TRY(block_create(described, pool_users(pool), &block));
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
    REQUIRE(address && pool_exists(pool));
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

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle)
{
    BlockWork work = {{run_free, sizeof work, .origin.call = call_name(__func__)}};
    Stream *stream;
    Allocation *allocation;
    Action action;

    TRY(stream_find(handle, &stream));
    if (!address)
        return CUDA_SUCCESS;
    if (stream_is_capturing(stream)) {
        TRY(action_to_free(address, &action));
        return capture(stream, action);
    }
    TRY(LOCKED(capture_forbids_in(stream)));
    if (!look_up(address).allocation)
        TRY(allocation_to_free(address, &allocation));
    if (memory_find(address)->kind == MEMORY_MANAGED)
        return CUDA_ERROR_NOT_SUPPORTED;
    TRY(take_back(memory_find(address), &work.block));
    return stream_submit(stream, &work.work);
}
