/* A context's limits and preferences. */
#include "driver/limits.h"
#include "driver/streams/capture.h"

enum { STACK_UNIT = 16, HEAP_UNIT = 64 << 10, PRINTF_UNIT = 256, LARGEST_L2_FETCH = 128 };
enum { LEAST_HEAP = 4 << 20, LEAST_PRINTF_FIFO = 512 << 10 };

static size_t most_persisting_bytes(void)
{
    return machine_attribute(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE);
}

static void apply_limits(Context *context)
{
    context->gpu.stack_limit = context->limits[CU_LIMIT_STACK_SIZE];
    context->gpu.printf_limit = context->limits[CU_LIMIT_PRINTF_FIFO_SIZE];
    context->gpu.heap_limit = context->limits[CU_LIMIT_MALLOC_HEAP_SIZE];
}

void context_reset_limits(Context *context)
{
    static const size_t defaults[LIMIT_COUNT] = {
        [CU_LIMIT_STACK_SIZE] = 1024,
        [CU_LIMIT_PRINTF_FIFO_SIZE] = 8650752,
        [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20,
        [CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH] = 2,
        [CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048,
        [CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64,
    };

    memcpy(context->limits, defaults, sizeof defaults);
    context->limits[CU_LIMIT_PERSISTING_L2_CACHE_SIZE] = most_persisting_bytes() * 3 / 10;
    context->limits[CU_LIMIT_SHMEM_SIZE] =
        machine_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    context->cache_config = CU_FUNC_CACHE_PREFER_NONE;
    context->gpu.has_used_heap = context->gpu.has_printed = false;
    apply_limits(context);
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    Context *context;

    TRY(context_current(&context));
    REQUIRE(value);
    TRY(context_check_limit(limit));
    *value = context->limits[limit];
    return CUDA_SUCCESS;
}

/* Rounds the value as a card does. A buffer that a kernel has used keeps its size. */
static CUresult settle(const Gpu *gpu, CUlimit limit, size_t *value)
{
    switch (limit) {
    case CU_LIMIT_STACK_SIZE:
        REQUIRE(*value <= machine.card->local_per_thread);
        *value = ROUND_UP(*value, STACK_UNIT);
        break;
    case CU_LIMIT_PRINTF_FIFO_SIZE:
        REQUIRE(!gpu->has_printed);
        *value = MAX(ROUND_UP(MIN(*value, PTRDIFF_MAX), PRINTF_UNIT), LEAST_PRINTF_FIFO);
        break;
    case CU_LIMIT_MALLOC_HEAP_SIZE:
        REQUIRE(!gpu->has_used_heap);
        *value = MAX(ROUND_UP(MIN(*value, PTRDIFF_MAX), HEAP_UNIT), LEAST_HEAP);
        break;
    case CU_LIMIT_MAX_L2_FETCH_GRANULARITY:
        REQUIRE(*value <= LARGEST_L2_FETCH);
        break;
    case CU_LIMIT_PERSISTING_L2_CACHE_SIZE:
        REQUIRE(*value <= most_persisting_bytes());
        break;
    default:
        REQUIRE(limit != CU_LIMIT_SHMEM_SIZE);
    }
    return *value > machine.card->memory_bytes ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    Context *context;

    TRY(context_current(&context));
    TRY(context_check_limit(limit));
    TRY(capture_forbids_unsafe_call());
    if (limit == CU_LIMIT_STACK_SIZE || limit == CU_LIMIT_PERSISTING_L2_CACHE_SIZE)
        TRY(cuCtxSynchronize());
    TRY(settle(&context->gpu, limit, &value));
    context->limits[limit] = value;
    apply_limits(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCacheConfig(CUfunc_cache *config)
{
    Context *context;

    TRY(context_current(&context));
    REQUIRE(config);
    *config = context->cache_config;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCacheConfig(CUfunc_cache config)
{
    Context *context;

    TRY(context_current(&context));
    REQUIRE((unsigned)config <= CU_FUNC_CACHE_PREFER_EQUAL);
    TRY(capture_forbids_unsafe_call());
    context->cache_config = config;
    return CUDA_SUCCESS;
}
