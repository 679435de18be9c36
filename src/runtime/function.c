/* Libraries, and what kernels say of themselves. */
#include "runtime/runtime.h"

/* The body of a function whose driver call takes `function`, made from its kernel's entry. */
#define WITH_FUNCTION(entry, ...)                                                                  \
    ({                                                                                             \
        CUfunction function;                                                                       \
        CALL(CALL_AFTER(function_of_entry(entry, &function), __VA_ARGS__));                        \
    })

static CUresult describe(struct cudaFuncAttributes *described, CUfunction function)
{
    int values[CU_FUNC_ATTRIBUTE_MAX];

    REQUIRE(described);
    for (int attribute = 0; attribute < CU_FUNC_ATTRIBUTE_MAX; attribute++)
        TRY(cuFuncGetAttribute(&values[attribute], attribute, function));
    *described = (struct cudaFuncAttributes){
        .sharedSizeBytes = values[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES],
        .constSizeBytes = values[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES],
        .localSizeBytes = values[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES],
        .maxThreadsPerBlock = values[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
        .numRegs = values[CU_FUNC_ATTRIBUTE_NUM_REGS],
        .ptxVersion = values[CU_FUNC_ATTRIBUTE_PTX_VERSION],
        .binaryVersion = values[CU_FUNC_ATTRIBUTE_BINARY_VERSION],
        .cacheModeCA = values[CU_FUNC_ATTRIBUTE_CACHE_MODE_CA],
        .maxDynamicSharedSizeBytes = values[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES],
        .preferredShmemCarveout = values[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT],
        .clusterDimMustBeSet = values[CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET],
        .requiredClusterWidth = values[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH],
        .requiredClusterHeight = values[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT],
        .requiredClusterDepth = values[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH],
        .clusterSchedulingPolicyPreference =
            values[CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE],
        .nonPortableClusterSizeAllowed =
            values[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED]};
    return CUDA_SUCCESS;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *described, const void *entry)
{
    return WITH_FUNCTION(entry, describe(described, function));
}

cudaError_t cudaFuncSetAttribute(const void *entry, enum cudaFuncAttribute attribute, int value)
{
    return WITH_FUNCTION(entry,
                         cuFuncSetAttribute(function, (CUfunction_attribute)attribute, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *entry, enum cudaFuncCache config)
{
    return WITH_FUNCTION(entry, cuFuncSetCacheConfig(function, (CUfunc_cache)config));
}

cudaError_t cudaFuncSetSharedMemConfig(const void *entry, enum cudaSharedMemConfig config)
{
    return WITH_FUNCTION(entry, cuFuncSetSharedMemConfig(function, (CUsharedconfig)config));
}

cudaError_t cudaFuncGetName(const char **name, const void *entry)
{
    return WITH_FUNCTION(entry, cuFuncGetName(name, function));
}

cudaError_t cudaFuncGetParamInfo(const void *entry, size_t index, size_t *offset, size_t *size)
{
    return WITH_FUNCTION(entry, cuFuncGetParamInfo(function, index, offset, size));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *entry,
                                                          int threads, size_t shared)
{
    return WITH_FUNCTION(
        entry, cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *entry,
                                                                   int threads, size_t shared,
                                                                   unsigned flags)
{
    return WITH_FUNCTION(entry, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
                                    blocks, function, threads, shared, flags));
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *entry, int blocks,
                                                      int threads)
{
    return WITH_FUNCTION(entry,
                         cuOccupancyAvailableDynamicSMemPerBlock(bytes, function, blocks, threads));
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, enum cudaFuncAttribute attribute,
                                            int value, int device)
{
    return CALL_WITHOUT_CONTEXT(
        cuKernelSetAttribute((CUfunction_attribute)attribute, value, kernel, device));
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *code,
                                enum cudaJitOption *jit_names, void **jit_values,
                                unsigned jit_count, enum cudaLibraryOption *names, void **values,
                                unsigned count)
{
    return CALL_WITHOUT_CONTEXT(cuLibraryLoadData(library, code, (CUjit_option *)jit_names,
                                                  jit_values, jit_count, (CUlibraryOption *)names,
                                                  values, count));
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t *library, const char *path,
                                    enum cudaJitOption *jit_names, void **jit_values,
                                    unsigned jit_count, enum cudaLibraryOption *names,
                                    void **values, unsigned count)
{
    return CALL_WITHOUT_CONTEXT(cuLibraryLoadFromFile(library, path, (CUjit_option *)jit_names,
                                                      jit_values, jit_count,
                                                      (CUlibraryOption *)names, values, count));
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library)
{
    return CALL_WITHOUT_CONTEXT(cuLibraryUnload(library));
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name)
{
    return CALL_WITHOUT_CONTEXT(cuLibraryGetKernel(kernel, library, name));
}

cudaError_t cudaLibraryGetKernelCount(unsigned *count, cudaLibrary_t library)
{
    return CALL_WITHOUT_CONTEXT(cuLibraryGetKernelCount(count, library));
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t *kernels, unsigned most, cudaLibrary_t library)
{
    return CALL_WITHOUT_CONTEXT(cuLibraryEnumerateKernels(kernels, most, library));
}

cudaError_t cudaLibraryGetGlobal(void **address, size_t *size, cudaLibrary_t library,
                                 const char *name)
{
    return CALL(cuLibraryGetGlobal((CUdeviceptr *)address, size, library, name));
}

cudaError_t cudaLibraryGetManaged(void **address, size_t *size, cudaLibrary_t library,
                                  const char *name)
{
    return CALL_WITHOUT_CONTEXT(cuLibraryGetManaged((CUdeviceptr *)address, size, library, name));
}
