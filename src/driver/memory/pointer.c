/* What a pointer says of the memory behind it. */
#include "driver/memory/allocation.h"
#include "driver/memory/mapping.h"
#include "driver/memory/mempool.h"
#include "driver/memory/pool_accounts.h"

static CUresult answer_word(void *answer, unsigned value)
{
    memcpy(answer, &value, sizeof value);
    return CUDA_SUCCESS;
}

static CUresult answer_address(void *answer, uint64_t value)
{
    memcpy(answer, &value, sizeof value);
    return CUDA_SUCCESS;
}

/* What lies behind an address. Memory that CUDA does not know has no size, and each of its
 * attributes is zero. */
typedef struct {
    Allocation memory;
    const Allocation *range; /* the same, but for a mapping, which lies in a reservation */
    CUmemAllocationHandleType handle_types;
    CUmemoryPool pool;
} Pointee;

static Pointee pointee_at(uint64_t address)
{
    static const Allocation unknown;
    const Allocation *allocation = allocation_at(address);
    Pointee found = {.range = &unknown};

    if (allocation && allocation->pages) {
        if (mapping_at(allocation, address, &found.memory, &found.handle_types))
            found.range = allocation;
    } else if (allocation && !mempool_keeps(allocation)) {
        /* A graph's block is unknown until a launch has allocated it. */
        found = (Pointee){*allocation, allocation, .pool = mempool_of(allocation)};
        found.handle_types = found.pool ? pool_properties(found.pool).handleTypes : 0;
    }
    return found;
}

/* For the current context, or with none, for the memory's own card. */
static unsigned access_flags(const Pointee *pointee, uint64_t address)
{
    const Allocation *range = pointee->range;
    const Page *page = page_at(range, address);
    Context *context = NULL;

    if (!range->size)
        return CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
    context_current(&context);
    uint64_t home = UINT64_C(1) << pointee->memory.device;
    uint64_t user = context ? UINT64_C(1) << context->gpu.device : home;
    /* Peer access does not open a pool. */
    bool is_peer = context && context->gpu.peers & home && (!pointee->pool || range->is_cached);
    bool reads = page ? page_allows(page, user, false)
                      : user & (home | range->shared_with) || is_peer || host_can_use(range);
    bool writes = page ? page_allows(page, user, true) : !range->is_registered_read_only;

    return !reads   ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE
           : writes ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE
                    : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
}

static CUresult answer_attribute(void *answer, CUpointer_attribute attribute,
                                 const Pointee *pointee, uint64_t address)
{
    const Allocation *allocation = &pointee->memory;
    bool known = allocation->size;

    REQUIRE(answer);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return answer_address(answer,
                              (uint64_t)(allocation->owner || !known || pointee->range->pages
                                             ? allocation->owner
                                             : context_primary(allocation->device)));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return answer_word(answer, !known                      ? 0
                                   : lives_on_host(allocation) ? CU_MEMORYTYPE_HOST
                                                               : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return answer_address(answer, access_flags(pointee, address) ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return answer_address(answer, host_can_use(allocation) ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
        return answer_address(answer, allocation->serial);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return answer_word(answer, allocation->kind == MEMORY_MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return answer_word(answer, known ? allocation->device : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return answer_address(answer, pointee->range->address);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
        return answer_address(answer, allocation->address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return answer_address(answer, pointee->range->size);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
        return answer_address(answer, allocation->size);
    /* Callers give these a bool as often as an int, so only one byte is written. */
    case CU_POINTER_ATTRIBUTE_MAPPED:
        *(bool *)answer = known;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        *(bool *)answer = allocation->syncs_memory_operations || allocation->kind == MEMORY_MANAGED;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        *(bool *)answer = allocation_has_ipc_handle(allocation) && !pointee->pool;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
        *(bool *)answer = false;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
        return answer_word(answer, pointee->handle_types);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        return answer_word(answer, access_flags(pointee, address));
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        return answer_address(answer, (uint64_t)pointee->pool);
    case CU_POINTER_ATTRIBUTE_P2P_TOKENS:
        return heddle_unsupported("GPUDirect RDMA");
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuPointerGetAttribute(void *answer, CUpointer_attribute attribute, CUdeviceptr address)
{
    Pointee pointee = pointee_at(address);

    TRY(check_ready());
    REQUIRE(pointee.memory.size);
    REQUIRE(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || host_can_use(&pointee.memory));
    REQUIRE(attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER || access_flags(&pointee, address));
    return answer_attribute(answer, attribute, &pointee, address);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **answers,
                                CUdeviceptr address)
{
    Pointee pointee = pointee_at(address);

    TRY(check_ready());
    REQUIRE(count && attributes && answers);
    for (unsigned i = 0; i < count; i++)
        TRY(answer_attribute(answers[i], attributes[i], &pointee, address));
    return CUDA_SUCCESS;
}

CUresult cuPointerSetAttribute(const void *value, CUpointer_attribute attribute,
                               CUdeviceptr address)
{
    Allocation *allocation = allocation_at(address);

    TRY(check_ready());
    REQUIRE(value && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS && allocation);
    allocation->syncs_memory_operations = *(const char *)value;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *start, size_t *size, CUdeviceptr address)
{
    Allocation memory = pointee_at(address).memory;

    TRY(context_current(&(Context *){0}));
    if (!memory.size)
        return CUDA_ERROR_NOT_FOUND;
    if (start)
        *start = memory.address;
    if (size)
        *size = memory.size;
    return CUDA_SUCCESS;
}

/* Addresses are unified, so all pinned memory is mapped, at the address that the host uses. */
CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *pointer, unsigned flags)
{
    const Allocation *allocation = allocation_at((uint64_t)pointer);

    TRY(context_current(&(Context *){0}));
    REQUIRE(address && !flags && allocation && lives_on_host(allocation));
    *address = (CUdeviceptr)pointer;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    const Allocation *allocation = allocation_at((uint64_t)pointer);

    TRY(context_current(&(Context *){0}));
    REQUIRE(flags && allocation && lives_on_host(allocation));
    *flags = allocation->flags | CU_MEMHOSTALLOC_DEVICEMAP;
    return CUDA_SUCCESS;
}
