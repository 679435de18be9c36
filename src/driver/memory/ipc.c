/* Buffers that other processes use. When one is exported its bytes move into a segment, which each
 * importer maps behind an allocation of its own. */
#include "base/map.h"
#include "driver/core/segment.h"
#include "driver/memory/allocation.h"
#include "driver/memory/host_fault.h"
#include "driver/memory/mempool.h"
#include "driver/memory/pool_accounts.h"

#include <unistd.h>

/* A buffer that is opened again in one context keeps its address. */
typedef struct {
    uint64_t id, context_id;
} ImportKey;

typedef struct {
    Allocation *allocation;
    uint64_t serial;
    unsigned openings;
} Import;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena arena;
static Map imports;

/* Pages that were never written stay free. */
static void copy_what_is_set(uint8_t *to, const uint8_t *from, size_t size)
{
    static const uint8_t zeros[4096];

    for (size_t at = 0; at < size; at += sizeof zeros)
        if (memcmp(from + at, zeros, MIN(size - at, sizeof zeros)) != 0)
            memcpy(to + at, from + at, MIN(size - at, sizeof zeros));
}

/* Takes the segment over, even if it fails. */
static CUresult attach(Allocation *allocation, Segment *segment, bool is_first)
{
    if (!memory_overlay(allocation, 0, allocation->size, segment->bytes)) {
        segment_let_go(segment);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    allocation->segment = segment;
    ANNOUNCE(shared, (Extent){allocation}, allocation->size, segment->shadow, is_first);
    return CUDA_SUCCESS;
}

static CUresult move_to_segment(Allocation *allocation, uint64_t pool_id)
{
    Segment *segment;

    if (allocation->segment)
        return CUDA_SUCCESS;
    TRY(segment_create(SEGMENT_BUFFER, allocation->size, true, &segment));
    segment->header->card = machine.cards[allocation->device];
    segment->header->pool_id = pool_id;
    copy_what_is_set(segment->bytes, allocation->data, allocation->size);
    return attach(allocation, segment, true);
}

/* No work may use the bytes while they move. That wait orders nothing, as a card makes none. */
static CUresult export_buffer(Allocation *allocation, uint64_t pool_id, void *handle)
{
    if (!allocation->segment)
        streams_drain_all();
    TRY(WITH_LOCK(&lock, move_to_segment(allocation, pool_id)));
    segment_write_ticket(allocation->segment, handle);
    return CUDA_SUCCESS;
}

static CUresult import_buffer(Context *context, Ticket ticket, uint64_t pool_id, MemoryKind kind,
                              Allocation **made)
{
    Segment *segment;
    int device;

    TRY(segment_redeem(ticket, SEGMENT_BUFFER, &segment));
    CUresult result = segment->header->pool_id == pool_id ? segment_device(segment, &device)
                                                          : CUDA_ERROR_INVALID_VALUE;
    if (result == CUDA_SUCCESS &&
        !(*made = memory_allocate(&(Allocation){.size = segment->header->size,
                                                .kind = kind,
                                                .device = device,
                                                .is_imported = true,
                                                .owner = context,
                                                .made_at = host_stack_here()})))
        result = CUDA_ERROR_OUT_OF_MEMORY;
    if (result != CUDA_SUCCESS) {
        segment_let_go(segment);
        return result;
    }
    watch_host_faults();
    if ((result = attach(*made, segment, false)) != CUDA_SUCCESS)
        memory_free(*made, NULL);
    return result;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address)
{
    Allocation *allocation = allocation_at(address);

    TRY(context_current(&(Context *){0}));
    REQUIRE(handle && allocation && allocation_has_ipc_handle(allocation) &&
            !mempool_owns(allocation));
    return export_buffer(allocation, 0, handle);
}

static bool is_open(const Import *import)
{
    return import->openings && import->allocation->usable &&
           import->allocation->serial == import->serial;
}

static CUresult open_handle(Context *context, Ticket ticket, CUdeviceptr *address)
{
    ImportKey key = {ticket.id, context->id};
    Import *import = map_obtain(&arena, &imports, KEY_OF(key), sizeof *import, NULL);
    Allocation *allocation;

    if (!import)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (!is_open(import)) {
        TRY(import_buffer(context, ticket, 0, MEMORY_IMPORTED, &allocation));
        allocation->shared_with = UINT64_C(1) << context->gpu.device;
        *import = (Import){allocation, allocation->serial};
    }
    import->openings++;
    *address = import->allocation->address;
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    Ticket ticket = ticket_in(&handle);
    Context *context;

    TRY(context_current(&context));
    REQUIRE(address && flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    if (ticket.process == getpid())
        return CUDA_ERROR_INVALID_CONTEXT;
    return WITH_LOCK(&lock, open_handle(context, ticket, address));
}

static CUresult close_handle(Context *context, CUdeviceptr address, const HostStack *at)
{
    Allocation *allocation;

    TRY(allocation_to_free_as(MEMORY_IMPORTED, address, &allocation));
    ImportKey key = {((const Segment *)allocation->segment)->header->id, context->id};
    Import *import = map_get(&imports, KEY_OF(key));
    REQUIRE(import && import->allocation == allocation);
    if (--import->openings == 0) {
        map_remove(&imports, KEY_OF(key));
        allocation_destroy(allocation, at);
    }
    return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    const HostStack *here = host_stack_here();
    Context *context;

    TRY(context_current(&context));
    streams_synchronize(context);
    return WITH_LOCK(&lock, close_handle(context, address, here));
}

CUresult cuMemPoolExportPointer(CUmemPoolPtrExportData *handle, CUdeviceptr address)
{
    Allocation *allocation = allocation_at(address);
    Pool *pool = allocation ? mempool_of(allocation) : NULL;

    TRY(check_ready());
    REQUIRE(handle && pool && pool_shared_id(pool) && !allocation->is_imported);
    return export_buffer(allocation, pool_shared_id(pool), handle);
}

CUresult cuMemPoolImportPointer(CUdeviceptr *address, CUmemoryPool pool,
                                CUmemPoolPtrExportData *handle)
{
    Context *context;
    Allocation *allocation;

    TRY(context_current(&context));
    REQUIRE(address && handle && pool_exists(pool) && pool_is_imported(pool));
    TRY(import_buffer(context, ticket_in(handle), pool_shared_id(pool), MEMORY_DEVICE,
                      &allocation));
    TRY(mempool_adopt(pool, allocation));
    *address = allocation->address;
    return CUDA_SUCCESS;
}
