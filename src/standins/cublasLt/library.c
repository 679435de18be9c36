/* Handles, and the library's questions about itself. */
#include "standins/cublasLt/descriptors.h"
#include "standins/dense/statuses.h"

static _Atomic size_t cache_capacity = 8192;

Status cublasLtCreate(cublasLtHandle_t *handle)
{
    if (current_context(&(CUcontext){0}) != CUDA_SUCCESS)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    return make_placeholder((void *)handle) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

Status cublasLtDestroy(cublasLtHandle_t handle)
{
    return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

size_t cublasLtGetVersion(void)
{
    return CUBLAS_VERSION;
}

size_t cublasLtGetCudartVersion(void)
{
    return CUDA_VERSION;
}

Status cublasLtGetProperty(libraryPropertyType property, int *value)
{
    return VERSION_PART_OR(CUBLAS_STATUS_INVALID_VALUE, value, property, CUBLAS_VER_MAJOR,
                           CUBLAS_VER_MINOR, CUBLAS_VER_PATCH);
}

const char *cublasLtGetStatusName(Status status)
{
    return status_words(status).name;
}

const char *cublasLtGetStatusString(Status status)
{
    return status_words(status).meaning;
}

/* There is nothing to cache. */
Status cublasLtHeuristicsCacheGetCapacity(size_t *capacity)
{
    return ANSWER_OR(CUBLAS_STATUS_INVALID_VALUE, capacity, cache_capacity);
}

Status cublasLtHeuristicsCacheSetCapacity(size_t capacity)
{
    cache_capacity = capacity;
    return CUBLAS_STATUS_SUCCESS;
}

/* Nothing is logged. */
Status cublasLtLoggerForceDisable(void)
{
    return CUBLAS_STATUS_SUCCESS;
}
