#include "kernels/core/memory.h"

/* What the scratch pool keeps for the next call; the rest goes back at each synchronisation. */
#define SCRATCH_KEPT_BYTES ((cuuint64_t)2 << 30)

/* The pool is the library's own, because the default one's settings are the program's. */
static HeddleStatus create_scratch_pool(Gpu *gpu)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, gpu->device}};
    cuuint64_t kept = SCRATCH_KEPT_BYTES;
    CUstreamCaptureMode mode = capture_rules_relax();
    HeddleStatus status = CU(cuMemPoolCreate, &gpu->scratch_pool, &properties);

    if (status == HEDDLE_OK)
        status =
            CU(cuMemPoolSetAttribute, gpu->scratch_pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept);
    capture_rules_restore(mode);
    return status;
}

HeddleStatus scratch_acquire(Gpu *gpu, size_t bytes, CUstream stream, void **scratch)
{
    CUdeviceptr address = 0;

    pthread_mutex_lock(&gpu->lock);
    HeddleStatus status = gpu->scratch_pool ? HEDDLE_OK : create_scratch_pool(gpu);
    pthread_mutex_unlock(&gpu->lock);
    if (status == HEDDLE_OK && bytes > 0)
        status = CU(cuMemAllocFromPoolAsync, &address, bytes, gpu->scratch_pool, stream);
    *scratch = device_pointer(address);
    return status;
}

void scratch_release(void *scratch, CUstream stream)
{
    if (scratch)
        CU(cuMemFreeAsync, device_address(scratch), stream);
}

/* The default stream would wait for the program's streams, and break a capture. */
static HeddleStatus upload_on_own_stream(void *device, const void *host, size_t bytes)
{
    CUstream stream = NULL;

    TRY(CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING));
    HeddleStatus status = heddle_upload(device, host, bytes, stream);
    CU(cuStreamDestroy, stream);
    return status;
}

HeddleStatus table_create(const void *host, size_t bytes, void **table)
{
    void *device;

    TRY(heddle_allocate(&device, bytes));
    CUstreamCaptureMode mode = capture_rules_relax();
    HeddleStatus status = upload_on_own_stream(device, host, bytes);
    capture_rules_restore(mode);
    if (status == HEDDLE_OK)
        *table = device;
    else
        heddle_free(device);
    return status;
}

HeddleStatus heddle_allocate(void **pointer, size_t bytes)
{
    Gpu *gpu;
    CUdeviceptr address = 0;

    if (!pointer)
        return REFUSE(HEDDLE_ERROR_POINTER, "pointer is null");
    TRY(gpu_current(&gpu));
    CUstreamCaptureMode mode = capture_rules_relax();
    HeddleStatus status = bytes ? CU(cuMemAlloc, &address, bytes) : HEDDLE_OK;
    capture_rules_restore(mode);
    if (status == HEDDLE_OK)
        *pointer = device_pointer(address);
    return status;
}

HeddleStatus heddle_free(void *pointer)
{
    Gpu *gpu;

    if (!pointer)
        return HEDDLE_OK;
    TRY(gpu_current(&gpu));
    TRY(require_allocated("pointer", pointer));
    return CU(cuMemFree, device_address(pointer));
}

HeddleStatus table_destroy(const Gpu *owner, void *table)
{
    Gpu *gpu;

    if (!table)
        return HEDDLE_OK;
    TRY(gpu_current(&gpu));
    if (gpu != owner && gpu->context == owner->context)
        return HEDDLE_OK;
    /* Planning may discard a plan while a stream is being captured. */
    CUstreamCaptureMode mode = capture_rules_relax();
    HeddleStatus status = heddle_free(table);
    capture_rules_restore(mode);
    return status;
}

HeddleStatus heddle_upload(void *device, const void *host, size_t bytes, HeddleStream stream)
{
    Gpu *gpu;

    TRY(gpu_current(&gpu));
    TRY(require_output("device", device, bytes, 1, stream));
    TRY(require_host("host", host, bytes));
    if (bytes)
        TRY(CU(cuMemcpyHtoDAsync, device_address(device), host, bytes, stream));
    return CU(cuStreamSynchronize, stream);
}

HeddleStatus heddle_download(void *host, const void *device, size_t bytes, HeddleStream stream)
{
    Gpu *gpu;

    TRY(gpu_current(&gpu));
    TRY(require_input("device", device, bytes, 1, stream));
    TRY(require_host("host", host, bytes));
    if (bytes)
        TRY(CU(cuMemcpyDtoHAsync, host, device_address(device), bytes, stream));
    return CU(cuStreamSynchronize, stream);
}
