/* Memory, events and pools that other processes use. */
#include "runtime/runtime.h"

#include <string.h>

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *pointer)
{
    return CALL(cuIpcGetMemHandle((CUipcMemHandle *)handle, (CUdeviceptr)pointer));
}

cudaError_t cudaIpcOpenMemHandle(void **pointer, cudaIpcMemHandle_t handle, unsigned flags)
{
    CUipcMemHandle same;

    memcpy(&same, &handle, sizeof same);
    return CALL(cuIpcOpenMemHandle((CUdeviceptr *)pointer, same, flags));
}

cudaError_t cudaIpcCloseMemHandle(void *pointer)
{
    return CALL(cuIpcCloseMemHandle((CUdeviceptr)pointer));
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t *handle, cudaEvent_t event)
{
    return CALL(cuIpcGetEventHandle((CUipcEventHandle *)handle, event));
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t *event, cudaIpcEventHandle_t handle)
{
    CUipcEventHandle same;

    memcpy(&same, &handle, sizeof same);
    return CALL(cuIpcOpenEventHandle(event, same));
}

cudaError_t cudaMemPoolExportToShareableHandle(void *file, cudaMemPool_t pool,
                                               enum cudaMemAllocationHandleType type,
                                               unsigned flags)
{
    return CALL(
        cuMemPoolExportToShareableHandle(file, pool, (CUmemAllocationHandleType)type, flags));
}

cudaError_t cudaMemPoolImportFromShareableHandle(cudaMemPool_t *pool, void *file,
                                                 enum cudaMemAllocationHandleType type,
                                                 unsigned flags)
{
    return CALL(
        cuMemPoolImportFromShareableHandle(pool, file, (CUmemAllocationHandleType)type, flags));
}

cudaError_t cudaMemPoolExportPointer(struct cudaMemPoolPtrExportData *handle, void *pointer)
{
    return CALL(cuMemPoolExportPointer((CUmemPoolPtrExportData *)handle, (CUdeviceptr)pointer));
}

cudaError_t cudaMemPoolImportPointer(void **pointer, cudaMemPool_t pool,
                                     struct cudaMemPoolPtrExportData *handle)
{
    return CALL(
        cuMemPoolImportPointer((CUdeviceptr *)pointer, pool, (CUmemPoolPtrExportData *)handle));
}
