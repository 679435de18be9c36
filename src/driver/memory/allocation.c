#include "driver/memory/allocation.h"

#include "base/settings.h"
#include "check/describe.h"

enum { CHARGE_UNIT = 512 };

static _Atomic uint64_t used[MAX_GPUS];

/* Managed memory may be larger than the card. */
static uint64_t charge_for(const Allocation *allocation)
{
    bool on_card = allocation->kind == MEMORY_DEVICE || allocation->kind == MEMORY_ARRAY;
    return on_card ? ROUND_UP(allocation->size, CHARGE_UNIT) : 0;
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
    uint64_t charge = charge_for(&request), before = used[request.device];
    do {
        if (charge > machine.card->memory_bytes - before)
            return CUDA_ERROR_OUT_OF_MEMORY;
    } while (!atomic_compare_exchange_weak(&used[request.device], &before, before + charge));
    if ((*made = memory_allocate(&request)))
        return CUDA_SUCCESS;
    used[request.device] -= charge;
    return CUDA_ERROR_OUT_OF_MEMORY;
}

bool allocation_destroy(Allocation *allocation, const HostStack *freed_at)
{
    uint64_t charge = charge_for(allocation);
    int device = allocation->device;

    if (!memory_free(allocation, freed_at))
        return false;
    used[device] -= charge;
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

static const char *how_to_free(const Allocation *allocation)
{
    bool in_runtime = starts_with(call_name(""), "cuda");

    if (allocation->name)
        return "do not free it: a variable lasts as long as its module";
    switch (allocation->kind) {
    case MEMORY_HEAP:
        return "free it with free() in a kernel";
    case MEMORY_PINNED:
        return in_runtime ? "free it with cudaFreeHost" : "free it with cuMemFreeHost";
    case MEMORY_REGISTERED:
        return in_runtime ? "pass it to cudaHostUnregister, then free it as it was allocated"
                          : "pass it to cuMemHostUnregister, then free it as it was allocated";
    default:
        return in_runtime ? "free it with cudaFree" : "free it with cuMemFree";
    }
}

static bool is_of_kind(const Allocation *allocation, MemoryKind kind)
{
    return !allocation->name && (allocation->kind == kind ||
                                 (kind == MEMORY_DEVICE && allocation->kind == MEMORY_MANAGED));
}

const Buffer *as_buffer(const Allocation *allocation, Buffer *buffer)
{
    if (!allocation)
        return NULL;
    *buffer = (Buffer){allocation->address,
                       allocation->size,
                       allocation->pitch,
                       !allocation->usable,
                       describe_allocation(allocation, 1),
                       allocation_location(allocation),
                       free_location(allocation)};
    return buffer;
}

CUresult allocation_to_free_as(MemoryKind kind, uint64_t address, Allocation **found)
{
    Allocation *allocation = *found = memory_find(address);

    if (allocation && allocation->usable && allocation->address == address &&
        is_of_kind(allocation, kind))
        return CUDA_SUCCESS;
    if (kind == MEMORY_REGISTERED && !allocation) {
        report_finding(&(Finding){
            .kind = "bad-free",
            .message = phrase("%s is given memory that is not registered", call_name("a call")),
            .hint = phrase("unregister each range once, by the pointer that was registered"),
            .locations = {{"call", .stack = host_stack_here()}}});
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    }
    report_bad_free(call_name("a call"), address, as_buffer(allocation, &(Buffer){0}),
                    allocation && !is_of_kind(allocation, kind) ? how_to_free(allocation) : NULL);
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult allocation_to_free(uint64_t address, Allocation **found)
{
    return allocation_to_free_as(MEMORY_DEVICE, address, found);
}
