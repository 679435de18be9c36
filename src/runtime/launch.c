/* Launching kernels. */
#include "base/macros.h"
#include "runtime/entry.h"
#include "runtime/properties.h"

/* The arguments of a launch may themselves launch. */
enum { MOST_PENDING = 16 };

/* An optimiser may drop the frame that holds `<<<>>>`, but never its call to push the shape. */
typedef struct {
    cudaLaunchConfig_t config;
    const void *return_address;
} Chevron;

static _Thread_local Chevron pending[MOST_PENDING];
static _Thread_local unsigned pending_count;

static bool is_within(dim3 size, CUdevice_attribute most_x)
{
    return size.x - 1 < (unsigned)attribute_of(0, most_x) &&
           size.y - 1 < (unsigned)attribute_of(0, most_x + 1) &&
           size.z - 1 < (unsigned)attribute_of(0, most_x + 2);
}

/* Before CUDA 13, a shape that the card allows no kernel had an error of its own. */
static CUresult explain_refusal(dim3 grid, dim3 block)
{
    bool is_allowed =
        is_within(grid, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X) &&
        is_within(block, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X) &&
        block.x * block.y * block.z <= (unsigned)ATTRIBUTE_OF(0, MAX_THREADS_PER_BLOCK);

    return is_allowed || runtime_release >= 13000 ? CUDA_ERROR_INVALID_VALUE
                                                  : RUNTIME_ERROR(cudaErrorInvalidConfiguration);
}

static CUlaunchConfig driver_config(const cudaLaunchConfig_t *given)
{
    _Static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute), "they are alike");
    return (CUlaunchConfig){given->gridDim.x,
                            given->gridDim.y,
                            given->gridDim.z,
                            given->blockDim.x,
                            given->blockDim.y,
                            given->blockDim.z,
                            (unsigned)given->dynamicSmemBytes,
                            given->stream,
                            (CUlaunchAttribute *)given->attrs,
                            given->numAttrs};
}

static CUresult ask_of_clusters(CUresult (*ask)(int *, CUfunction, const CUlaunchConfig *),
                                int *answer, const void *entry, const cudaLaunchConfig_t *given)
{
    CUfunction function;

    REQUIRE(given);
    TRY(function_of_entry(entry, &function));
    CUlaunchConfig config = driver_config(given);
    return ask(answer, function, &config);
}

cudaError_t cudaOccupancyMaxActiveClusters(int *clusters, const void *entry,
                                           const cudaLaunchConfig_t *config)
{
    return CALL(ask_of_clusters(cuOccupancyMaxActiveClusters, clusters, entry, config));
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *size, const void *entry,
                                                 const cudaLaunchConfig_t *config)
{
    return CALL(ask_of_clusters(cuOccupancyMaxPotentialClusterSize, size, entry, config));
}

static CUresult launch(const cudaLaunchConfig_t *given, const void *entry, void **arguments)
{
    CUfunction function;

    REQUIRE(given);
    TRY(function_of_entry(entry, &function));
    CUlaunchConfig config = driver_config(given);
    CUresult result = cuLaunchKernelEx(&config, function, arguments, NULL);
    return result == CUDA_ERROR_INVALID_VALUE ? explain_refusal(given->gridDim, given->blockDim)
                                              : result;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *entry,
                                void **arguments)
{
    return CALL(launch(config, entry, arguments));
}

cudaError_t cudaLaunchKernel(const void *entry, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream)
{
    return cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared, stream}, entry,
                               arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void *entry, dim3 grid, dim3 block, void **arguments,
                                        size_t shared, cudaStream_t stream)
{
    cudaLaunchAttribute together = {cudaLaunchAttributeCooperative, .val.cooperative = true};

    return cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared, stream, &together, 1},
                               entry, arguments);
}

/* What <<<>>> becomes: a push, then in the kernel's stub a lookup, a pop and a launch. */

EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared,
                                            cudaStream_t stream)
{
    pending[pending_count++ % MOST_PENDING] =
        (Chevron){{grid, block, shared, stream}, __builtin_return_address(0)};
    return 0;
}

EXPORT cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                              cudaStream_t *stream)
{
    if (!pending_count)
        return call_end(heddle_call_begin(CHEVRON_LAUNCH, false), cudaErrorMissingConfiguration);
    const Chevron *chevron = &pending[--pending_count % MOST_PENDING];
    const cudaLaunchConfig_t *config = &chevron->config;
    heddle_chevron_follows(chevron->return_address);
    *grid = config->gridDim;
    *block = config->blockDim;
    *shared = config->dynamicSmemBytes;
    *stream = config->stream;
    return cudaSuccess;
}

/* The stub ignores a failure here, so the lookup is left to each launch, which can report one. */
EXPORT cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *stub)
{
    *kernel = (cudaKernel_t)stub;
    return cudaSuccess;
}

EXPORT cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                                      size_t shared, cudaStream_t stream)
{
    bool outermost = heddle_call_begin(CHEVRON_LAUNCH, false);
    return call_end(outermost, cudaLaunchKernel(kernel, grid, block, arguments, shared, stream));
}

EXPORT cudaError_t __cudaLaunchKernel_ptsz(cudaKernel_t kernel, dim3 grid, dim3 block,
                                           void **arguments, size_t shared, cudaStream_t stream)
{
    return __cudaLaunchKernel(kernel, grid, block, arguments, shared,
                              stream ? stream : cudaStreamPerThread);
}
