#include "kernels/core/gpu.h"

#include <stdlib.h>

enum { OLDEST_ARCHITECTURE = 75 };

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static Gpu *gpus;

static HeddleStatus current_context(CUcontext *context)
{
    CUdevice device = 0;

    TRY(CU(cuCtxGetCurrent, context));
    if (*context)
        return HEDDLE_OK;
    TRY(CU(cuDeviceGet, &device, 0));
    TRY(CU(cuDevicePrimaryCtxRetain, context, device));
    return CU(cuCtxSetCurrent, *context);
}

static HeddleStatus describe(Gpu *gpu)
{
    int major = 0, minor = 0;
    const char *portable = getenv("HEDDLE_PORTABLE");
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } wanted[] = {
        {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&gpu->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&gpu->shared_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
        {&gpu->shared_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
        {&gpu->threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
        {&gpu->blocks_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
        {&gpu->l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
    };

    TRY(CU(cuCtxGetDevice, &gpu->device));
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        TRY(CU(cuDeviceGetAttribute, wanted[i].value, wanted[i].attribute, gpu->device));
    gpu->architecture = major * 10 + minor;
    if (gpu->architecture < OLDEST_ARCHITECTURE)
        return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "the card is sm_%d; libheddle needs sm_%d or later",
                      gpu->architecture, OLDEST_ARCHITECTURE);
    gpu->is_virtual = driver.is_virtual;
    gpu->is_hopper = gpu->architecture == 90 && !(portable && portable[0] == '1');
    return HEDDLE_OK;
}

static HeddleStatus find_or_add(CUcontext context, unsigned long long id, Gpu **found)
{
    Gpu described = {.context = context, .context_id = id, .next = gpus};
    Gpu *gpu = gpus;

    while (gpu && gpu->context_id != id)
        gpu = gpu->next;
    if (!gpu) {
        TRY(describe(&described));
        gpu = malloc(sizeof *gpu);
        if (!gpu)
            return OUT_OF_HOST_MEMORY();
        *gpu = described;
        pthread_mutex_init(&gpu->lock, NULL);
        gpus = gpu;
    }
    *found = gpu;
    return HEDDLE_OK;
}

HeddleStatus gpu_current(Gpu **gpu)
{
    CUcontext context = NULL;
    unsigned long long id = 0;

    TRY(driver_load());
    TRY(current_context(&context));
    TRY(CU(cuCtxGetId, context, &id));
    pthread_mutex_lock(&list_lock);
    HeddleStatus status = find_or_add(context, id, gpu);
    pthread_mutex_unlock(&list_lock);
    return status;
}

HeddleStatus gpu_require_current(const Gpu *owner)
{
    Gpu *gpu;

    TRY(gpu_current(&gpu));
    if (gpu != owner)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "it was made in a CUDA context that is not current");
    return HEDDLE_OK;
}

HeddleStatus heddle_context_id(uint64_t *id)
{
    Gpu *gpu;

    if (!id)
        return REFUSE(HEDDLE_ERROR_POINTER, "id is null");
    TRY(gpu_current(&gpu));
    *id = gpu->context_id;
    return HEDDLE_OK;
}

HeddleStatus heddle_device(HeddleDevice *device)
{
    Gpu *gpu;

    if (!device)
        return REFUSE(HEDDLE_ERROR_POINTER, "device is null");
    TRY(gpu_current(&gpu));
    HeddleDevice found = {.is_virtual = gpu->is_virtual,
                          .major = gpu->architecture / 10,
                          .minor = gpu->architecture % 10,
                          .multiprocessors = gpu->multiprocessors};
    TRY(CU(cuDeviceGetName, found.name, sizeof found.name, gpu->device));
    TRY(CU(cuDeviceTotalMem, &found.memory_bytes, gpu->device));
    *device = found;
    return HEDDLE_OK;
}
