#include "driver/memory/allocation.h"

#include "base/address_space.h"
#include "base/settings.h"
#include "driver/core/segment.h"
#include "driver/memory/host_fault.h"

enum { CHARGE_UNIT = 512 };

static _Atomic uint64_t used[MAX_GPUS];
static _Atomic bool has_told_of_shortage;

/* Managed memory may be larger than the card. */
static uint64_t charge_for(const Allocation *allocation)
{
    bool on_card = allocation->kind == MEMORY_DEVICE || allocation->kind == MEMORY_ARRAY;
    return on_card && !allocation->is_imported ? ROUND_UP(allocation->size, CHARGE_UNIT) : 0;
}

CUresult card_charge(int device, uint64_t size)
{
    uint64_t before = used[device];

    do {
        if (size > machine.card->memory_bytes - before)
            return CUDA_ERROR_OUT_OF_MEMORY;
    } while (!atomic_compare_exchange_weak(&used[device], &before, before + size));
    return CUDA_SUCCESS;
}

void card_refund(int device, uint64_t size)
{
    used[device] -= size;
}

void tell_of_shortage(void)
{
    if (!atomic_exchange(&has_told_of_shortage, true))
        print_plain(stderr,
                    "heddle: an allocation fails that a card would have room for, as the host has "
                    "no addresses left%s\n",
                    address_space_advice().text);
}

/* A card with no fabric refuses its handles likewise, and programs try them first. */
CUresult check_handle_types(CUmemAllocationHandleType types)
{
    if (types & CU_MEM_HANDLE_TYPE_FABRIC)
        return CUDA_ERROR_NOT_PERMITTED;
    return types & ~CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR ? CUDA_ERROR_INVALID_VALUE
                                                             : CUDA_SUCCESS;
}

CUresult check_pages(const Origin *origin, Extent extent, uint64_t size, bool is_written)
{
    Part part = {extent.offset, extent.offset + size};

    extent.offset = first_denied(extent.allocation->pages, part, UINT64_MAX, is_written);
    if (extent.offset == part.high)
        return CUDA_SUCCESS;
    ANNOUNCE(page_refused, origin, extent, is_written);
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult allocation_create(Context *context, Allocation request, Allocation **made)
{
    REQUIRE(request.size);
    if (request.size > INT64_MAX / MAX_GPUS)
        return CUDA_ERROR_OUT_OF_MEMORY;
    request.device = context->gpu.device;
    request.owner = context;
    if (!request.made_at)
        request.made_at = host_stack_here();
    watch_host_faults();
    TRY(card_charge(request.device, charge_for(&request)));
    if ((*made = memory_allocate(&request))) {
        ANNOUNCE(allocated, *made);
        return CUDA_SUCCESS;
    }
    card_refund(request.device, charge_for(&request));
    if (request.size <= machine.card->memory_bytes)
        tell_of_shortage();
    return CUDA_ERROR_OUT_OF_MEMORY;
}

bool allocation_destroy(Allocation *allocation, const HostStack *freed_at)
{
    Allocation before = *allocation;

    if (!memory_free(allocation, freed_at))
        return false;
    card_refund(before.device, charge_for(&before));
    if (before.segment && !before.is_imported && segment_has_guests(before.segment))
        ANNOUNCE(freed_under_guest, &before, freed_at);
    segment_let_go(before.segment);
    return true;
}

typedef struct {
    const Context *context;
    const HostStack *at;
} Closing;

static void destroy_if_owned(void *argument, Allocation *allocation)
{
    const Closing *closing = argument;
    const Context *context = closing->context;
    bool on_its_heap = allocation->kind == MEMORY_HEAP && context->is_primary &&
                       allocation->device == context->gpu.device;

    if (allocation->owner == context || on_its_heap)
        allocation_destroy(allocation, closing->at);
}

void allocations_destroy(Context *context)
{
    memory_each(destroy_if_owned, &(Closing){context, host_stack_here()});
}

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
    Context *context;

    TRY(context_current(&context));
    if (available)
        *available = machine.card->memory_bytes - used[context->gpu.device];
    if (total)
        *total = machine.card->memory_bytes;
    return CUDA_SUCCESS;
}

CUresult allocation_to_free_as(MemoryKind kind, uint64_t address, Allocation **found)
{
    Allocation *allocation = *found = memory_find(address);

    if (allocation && allocation->usable && allocation->address == address &&
        is_freed_as(allocation, kind))
        return CUDA_SUCCESS;
    ANNOUNCE(free_refused, call_name("a call"), kind, address, allocation);
    return kind == MEMORY_REGISTERED && !allocation ? CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED
                                                    : CUDA_ERROR_INVALID_VALUE;
}

CUresult allocation_to_free(uint64_t address, Allocation **found)
{
    return allocation_to_free_as(MEMORY_DEVICE, address, found);
}
