/* Hears NVTX's memory annotations. NVTX loads this library when NVTX_INJECTION64_PATH names it. */
#include "driver/streams/queue.h"
#include "findings/failure.h"
#include "vm/memory/allocator.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExtMemCudaRt.h>

static bool is_card_idle(void)
{
    const Stream *stream = streams_first();

    while (stream && queue_is_idle(stream))
        stream = stream->next;
    return !stream;
}

/* The host's own memory is not Heddle's to check. */
static void annotate(int kind, const void *start, size_t size)
{
    Annotation annotation = {kind, (uintptr_t)start, size, memory_find((uintptr_t)start)};

    if (!annotation.allocation ||
        !allocation_holds(annotation.allocation, annotation.address, size))
        return;
    streams_lock();
    queues_release_held(NULL);
    annotation.number = ++annotation_count;
    annotation.is_card_idle = is_card_idle();
    ANNOUNCE(annotated, &annotation);
    streams_unlock();
}

static bool is_linear(uint32_t type)
{
    if (type != NVTX_MEM_TYPE_VIRTUAL_ADDRESS)
        count_unchecked("NVTX annotations of CUDA arrays");
    return type == NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
}

static void annotate_ranges(int kind, uint32_t type, const void *first, size_t count, size_t stride,
                            nvtxMemRegionHandle_t *handles)
{
    for (size_t i = 0; i < count && is_linear(type); i++) {
        const nvtxMemVirtualRangeDesc_t *range = (const void *)((const char *)first + i * stride);
        annotate(kind, range->ptr, range->size);
        if (handles)
            handles[i] = (nvtxMemRegionHandle_t)range->ptr;
    }
}

/* A slab's handle, like a block's, is its address. */
static nvtxMemHeapHandle_t register_heap(nvtxDomainHandle_t domain, const nvtxMemHeapDesc_t *heap)
{
    const nvtxMemVirtualRangeDesc_t *range = heap->typeSpecificDesc;

    if (!is_linear(heap->type))
        return NULL;
    if (heap->usage == NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR)
        annotate(SLAB_OPENS, range->ptr, range->size);
    return (nvtxMemHeapHandle_t)range->ptr;
}

static void unregister_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t heap)
{
    annotate(SLAB_CLOSES, heap, 0);
}

static void reset_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t heap)
{
    annotate(SLAB_EMPTIES, heap, 0);
}

static void register_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsRegisterBatch_t *batch)
{
    annotate_ranges(BLOCK_BEGINS, batch->regionType, batch->regionDescElements, batch->regionCount,
                    batch->regionDescElementSize, batch->regionHandleElementsOut);
}

static void resize_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsResizeBatch_t *batch)
{
    annotate_ranges(BLOCK_RESIZES, batch->regionType, batch->regionDescElements,
                    batch->regionDescCount, batch->regionDescElementSize, NULL);
}

static void unregister_regions(nvtxDomainHandle_t domain,
                               const nvtxMemRegionsUnregisterBatch_t *batch)
{
    for (size_t i = 0; i < batch->refCount; i++)
        annotate(BLOCK_ENDS,
                 ((const nvtxMemRegionRef_t *)((const char *)batch->refElements +
                                               i * batch->refElementSize))
                     ->pointer,
                 0);
}

static void mark_initialized(nvtxDomainHandle_t domain, cudaStream_t stream, uint8_t is_per_thread,
                             const nvtxMemMarkInitializedBatch_t *batch)
{
    annotate_ranges(BLOCK_IS_WRITTEN, batch->regionType, batch->regionDescElements,
                    batch->regionDescCount, batch->regionDescElementSize, NULL);
}

static void assign_permissions(nvtxDomainHandle_t domain,
                               const nvtxMemPermissionsAssignBatch_t *batch)
{
    count_unchecked("NVTX permissions on memory, which were not enforced");
}

/* NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name */
EXPORT int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module)
{
    if (module->moduleId != NVTX_EXT_MODULEID_MEM || module->compatId != NVTX_EXT_COMPATID_MEM)
        return true;
    intptr_t *slots = module->segments->functionSlots;
    slots[NVTX3EXT_CBID_nvtxMemHeapRegister] = (intptr_t)register_heap;
    slots[NVTX3EXT_CBID_nvtxMemHeapUnregister] = (intptr_t)unregister_heap;
    slots[NVTX3EXT_CBID_nvtxMemHeapReset] = (intptr_t)reset_heap;
    slots[NVTX3EXT_CBID_nvtxMemRegionsRegister] = (intptr_t)register_regions;
    slots[NVTX3EXT_CBID_nvtxMemRegionsResize] = (intptr_t)resize_regions;
    slots[NVTX3EXT_CBID_nvtxMemRegionsUnregister] = (intptr_t)unregister_regions;
    slots[NVTX3EXT_CBID_nvtxMemCudaMarkInitialized] = (intptr_t)mark_initialized;
    slots[NVTX3EXT_CBID_nvtxMemPermissionsAssign] = (intptr_t)assign_permissions;
    return true;
}
