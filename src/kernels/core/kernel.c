#include "kernels/core/kernel.h"

#include "base/cache.h"
#include "kernels/core/compile.h"

#include <stdlib.h>

static void *recall(Gpu *gpu, const Map *map, CacheKey key)
{
    pthread_mutex_lock(&gpu->lock);
    void **kept = (void **)map_get(map, KEY_OF(key)), *value = kept ? *kept : NULL;
    pthread_mutex_unlock(&gpu->lock);
    return value;
}

/* Where two threads made the same thing, both end up with the first one's. Null when memory runs
 * out. */
static void *remember(Gpu *gpu, Map *map, CacheKey key, void *value)
{
    bool is_new;

    pthread_mutex_lock(&gpu->lock);
    void **kept = (void **)map_obtain(&gpu->arena, map, KEY_OF(key), sizeof value, &is_new);
    if (is_new)
        *kept = value;
    pthread_mutex_unlock(&gpu->lock);
    return kept ? *kept : NULL;
}

static CacheKey module_key(KernelName name)
{
    CacheKey key = {0};

    cache_key_add(&key, slice_of(name.file));
    cache_key_add(&key, slice_of(name.defines ? name.defines : ""));
    return key;
}

static HeddleStatus module_get(Gpu *gpu, KernelName name, CUmodule *module)
{
    CacheKey key = module_key(name);
    Blob code;

    *module = recall(gpu, &gpu->modules, key);
    if (*module)
        return HEDDLE_OK;
    TRY(compile_source(gpu, name.file, name.defines ? name.defines : "", &code));
    CUstreamCaptureMode mode = capture_rules_relax();
    HeddleStatus status = CU(cuModuleLoadData, module, code.bytes);
    capture_rules_restore(mode);
    free(code.bytes);
    TRY(status);
    *module = remember(gpu, &gpu->modules, key, *module);
    return *module ? HEDDLE_OK : OUT_OF_HOST_MEMORY();
}

/* The limit is raised once, and all the way, so that threads cannot lower it under each other. */
static HeddleStatus allow_all_shared_memory(const Gpu *gpu, CUfunction kernel)
{
    int static_bytes = 0;

    TRY(CU(cuFuncGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel));
    return CU(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              gpu->shared_per_block - static_bytes);
}

HeddleStatus kernel_get(Gpu *gpu, KernelName name, CUfunction *kernel)
{
    CacheKey key = module_key(name);
    CUmodule module;

    cache_key_add(&key, slice_of(name.name));
    *kernel = recall(gpu, &gpu->functions, key);
    if (*kernel)
        return HEDDLE_OK;
    TRY(module_get(gpu, name, &module));
    TRY(CU(cuModuleGetFunction, kernel, module, name.name));
    TRY(allow_all_shared_memory(gpu, *kernel));
    *kernel = remember(gpu, &gpu->functions, key, *kernel);
    return *kernel ? HEDDLE_OK : OUT_OF_HOST_MEMORY();
}

HeddleStatus kernel_variable(Gpu *gpu, KernelName name, void **pointer)
{
    CUmodule module;
    CUdeviceptr address = 0;

    TRY(module_get(gpu, name, &module));
    TRY(CU(cuModuleGetGlobal, &address, NULL, module, name.name));
    *pointer = device_pointer(address);
    return HEDDLE_OK;
}

HeddleStatus kernel_resident_blocks(const Gpu *gpu, CUfunction kernel, unsigned threads,
                                    size_t shared_bytes, unsigned *blocks)
{
    int each = 0;

    TRY(CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &each, kernel, (int)threads, shared_bytes));
    *blocks = MAX(each, 1) * gpu->multiprocessors;
    return HEDDLE_OK;
}

HeddleStatus kernel_launch(CUfunction kernel, LaunchShape shape, void *arguments[])
{
    CUlaunchAttribute attributes[2];
    CUlaunchConfig config = {shape.grid[0],
                             MAX(shape.grid[1], 1),
                             MAX(shape.grid[2], 1),
                             shape.block[0],
                             MAX(shape.block[1], 1),
                             MAX(shape.block[2], 1),
                             (unsigned)shape.shared_bytes,
                             shape.stream,
                             attributes};

    if (shape.shared_percent)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                .value.sharedMemCarveout = shape.shared_percent};
    if (shape.starts_early)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                .value.programmaticStreamSerializationAllowed = 1};
    return CU(cuLaunchKernelEx, &config, kernel, arguments, NULL);
}
