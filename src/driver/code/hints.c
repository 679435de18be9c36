/* Calls that only tune a real card. They are checked, and change no result. */
#include "driver/code/library.h"

#include <cudaProfiler.h>

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config)
{
    REQUIRE((unsigned)config <= CU_FUNC_CACHE_PREFER_EQUAL);
    return function_find(NULL, function, &function);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice device)
{
    TRY(check_device(device, kernel));
    REQUIRE((unsigned)config <= CU_FUNC_CACHE_PREFER_EQUAL);
    return handle_is(HANDLE_KERNEL, kernel) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig config)
{
    TRY(cuCtxSetSharedMemConfig(config));
    return function_find(NULL, function, &function);
}

CUresult cuCtxResetPersistingL2Cache(void)
{
    return context_current(&(Context *){0});
}

CUresult cuProfilerStart(void)
{
    return context_current(&(Context *){0});
}

CUresult cuProfilerStop(void)
{
    return context_current(&(Context *){0});
}

/* The banks have a fixed width, so asking for another changes nothing. */
CUresult cuCtxSetSharedMemConfig(CUsharedconfig config)
{
    REQUIRE((unsigned)config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    return context_current(&(Context *){0});
}

CUresult cuCtxGetSharedMemConfig(CUsharedconfig *config)
{
    REQUIRE(config);
    *config = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
    return context_current(&(Context *){0});
}
