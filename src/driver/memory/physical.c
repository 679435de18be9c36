#include "driver/memory/physical.h"

#include "driver/memory/allocation.h"

#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Physical) physicals;

static CUresult check_properties(const CUmemAllocationProp *properties)
{
    TRY(check_ready());
    REQUIRE(properties && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED);
    if (properties->location.type == CU_MEM_LOCATION_TYPE_HOST ||
        properties->location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA)
        return heddle_unsupported("virtual memory on the host");
    REQUIRE(properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE);
    return check_device(properties->location.id, properties);
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option)
{
    TRY(check_ready());
    REQUIRE(granularity && properties && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    *granularity = GRANULARITY;
    return CUDA_SUCCESS;
}

static void give_back(const Physical *physical)
{
    if (!physical->segment->is_foreign)
        card_refund(physical->device, physical->segment->header->size);
    segment_let_go(physical->segment);
}

/* Takes the segment and the charge over, even if it fails. */
static CUresult add(Physical described, CUmemGenericAllocationHandle *handle)
{
    Physical *physical = handle_allocate(HANDLE_PHYSICAL, sizeof *physical);

    if (!physical) {
        give_back(&described);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *physical = described;
    physical->made_at = host_stack_here();
    physical->handles = 1;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&physicals, physical, entry);
    pthread_mutex_unlock(&lock);
    *handle = (uintptr_t)physical;
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    Segment *segment;

    TRY(check_properties(properties));
    REQUIRE(handle && size && !flags);
    TRY(check_granularity("size", size));
    TRY(check_handle_types(properties->requestedHandleTypes));
    int device = properties->location.id;
    TRY(card_charge(device, size));
    CUresult result =
        segment_create(SEGMENT_PHYSICAL, size, properties->requestedHandleTypes, &segment);
    if (result != CUDA_SUCCESS) {
        card_refund(device, size);
        return result;
    }
    segment->header->card = machine.cards[device];
    segment->header->physical = *properties;
    return add((Physical){segment, device}, handle);
}

/* Unlocks, and destroys it if nothing holds it. */
static void settle(Physical *physical)
{
    bool is_unused = !physical->handles && !physical->mappings;

    if (is_unused) {
        LIST_REMOVE(physical, entry);
        handle_remove(HANDLE_PHYSICAL, physical);
    }
    pthread_mutex_unlock(&lock);
    if (is_unused) {
        give_back(physical);
        free(physical);
    }
}

/* Locks, if it succeeds. */
static CUresult find(CUmemGenericAllocationHandle handle, Physical **physical)
{
    TRY(check_ready());
    *physical = (Physical *)handle;
    pthread_mutex_lock(&lock);
    if (handle_is(HANDLE_PHYSICAL, *physical) && (*physical)->handles)
        return CUDA_SUCCESS;
    pthread_mutex_unlock(&lock);
    return refuse_mapping(phrase("its handle has been released, or is not from cuMemCreate"),
                          "release a handle once, after the last call that takes it");
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    Physical *physical;

    TRY(find(handle, &physical));
    physical->handles--;
    settle(physical);
    return CUDA_SUCCESS;
}

CUresult physical_hold(CUmemGenericAllocationHandle handle, Physical **physical)
{
    TRY(find(handle, physical));
    (*physical)->mappings++;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

void physical_let_go(Physical *physical)
{
    pthread_mutex_lock(&lock);
    physical->mappings--;
    settle(physical);
}

CUresult physical_retain(Physical *physical, CUmemGenericAllocationHandle *handle)
{
    pthread_mutex_lock(&lock);
    physical->handles++;
    pthread_mutex_unlock(&lock);
    *handle = (uintptr_t)physical;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                CUmemGenericAllocationHandle handle)
{
    Physical *physical;

    REQUIRE(properties);
    TRY(find(handle, &physical));
    *properties = physical->segment->header->physical;
    properties->location.id = physical->device;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult cuMemExportToShareableHandle(void *file, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    Physical *physical;

    REQUIRE(file && !flags && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    TRY(find(handle, &physical));
    CUresult result = physical->segment->file < 0 ? CUDA_ERROR_INVALID_VALUE
                                                  : segment_export(physical->segment, file);
    pthread_mutex_unlock(&lock);
    return result;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *file,
                                        CUmemAllocationHandleType type)
{
    Physical described = {0};

    TRY(check_ready());
    REQUIRE(handle && type);
    TRY(check_handle_types(type));
    TRY(segment_import((int)(intptr_t)file, SEGMENT_PHYSICAL, &described.segment));
    CUresult result = segment_device(described.segment, &described.device);
    if (result == CUDA_SUCCESS)
        return add(described, handle);
    segment_let_go(described.segment);
    return result;
}

void physicals_announce_left(void)
{
    pthread_mutex_lock(&lock);
    for (const Physical *each = LIST_FIRST(&physicals); each; each = LIST_NEXT(each, entry))
        if (each->handles)
            ANNOUNCE(left_allocated, &(Allocation){.size = each->segment->header->size,
                                                   .kind = MEMORY_PHYSICAL,
                                                   .made_at = each->made_at});
    pthread_mutex_unlock(&lock);
}

CUresult refuse_mapping(Phrase cause, const char *fix)
{
    ANNOUNCE(library_call_refused, call_name("a call"), cause.text, fix);
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult check_granularity(const char *name, uint64_t value)
{
    return value % GRANULARITY == 0
               ? CUDA_SUCCESS
               : refuse_mapping(phrase("its %s is not a multiple of %s", name,
                                       counted(GRANULARITY, "byte").text),
                                "round it up to what cuMemGetAllocationGranularity gives");
}
