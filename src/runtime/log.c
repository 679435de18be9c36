/* The driver's log of errors, which needs no card. */
#include "runtime/runtime.h"

cudaError_t cudaLogsRegisterCallback(cudaLogsCallback_t function, void *argument,
                                     cudaLogsCallbackHandle *made)
{
    return (cudaError_t)cuLogsRegisterCallback((CUlogsCallback)function, argument,
                                               (CUlogsCallbackHandle *)made);
}

cudaError_t cudaLogsUnregisterCallback(cudaLogsCallbackHandle callback)
{
    return (cudaError_t)cuLogsUnregisterCallback((CUlogsCallbackHandle)callback);
}

cudaError_t cudaLogsCurrent(cudaLogIterator *iterator, unsigned flags)
{
    return (cudaError_t)cuLogsCurrent(iterator, flags);
}

cudaError_t cudaLogsDumpToFile(cudaLogIterator *iterator, const char *path, unsigned flags)
{
    return (cudaError_t)cuLogsDumpToFile(iterator, path, flags);
}

cudaError_t cudaLogsDumpToMemory(cudaLogIterator *iterator, char *buffer, size_t *size,
                                 unsigned flags)
{
    return (cudaError_t)cuLogsDumpToMemory(iterator, buffer, size, flags);
}
