/* Handles, their settings, and the library's questions about itself. */
#include "standins/cublas/handle.h"
#include "standins/cublas/routines.h"
#include "standins/dense/products.h"
#include "standins/dense/statuses.h"

#include <stdlib.h>

/* cuBLASXt takes matrices wherever they are, and returns when it has ended. */
Status call_launch(const Handle *handle, Call call)
{
    for (int i = A; handle->is_xt && i <= C; i++) {
        Operand *operand = &call.operands[i];
        operand->is_on_host =
            operand->address &&
            cuPointerGetAttribute(&(unsigned){0}, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                  (CUdeviceptr)operand->address);
    }
    if (handle->is_xt && !handle->has_devices) {
        refuse("no device has been chosen", "call cublasXtDeviceSelect first");
        return CUBLAS_STATUS_NOT_INITIALIZED;
    }
    call.waits = handle->is_xt;
    return call_submit(handle->queue, handle->pointer_mode == CUBLAS_POINTER_MODE_HOST, &call);
}

Status cublas_create(Handle **made)
{
    Handle handle = {0};

    if (!made)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (current_context(&handle.queue.context) != CUDA_SUCCESS ||
        heddle_routine_would_allocate() != CUDA_SUCCESS)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    handle.has_tf32 = may_use_tf32();
    if (!(*made = malloc(sizeof handle)))
        return CUBLAS_STATUS_ALLOC_FAILED;
    **made = handle;
    return CUBLAS_STATUS_SUCCESS;
}

Status cublas_destroy(Handle *handle)
{
    queue_await_card(handle->queue);
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

Status cublas_get_version(Handle *handle, int *version)
{
    return ANSWER(version, CUBLAS_VERSION);
}

Status cublas_get_property(libraryPropertyType property, int *value)
{
    return VERSION_PART_OR(CUBLAS_STATUS_INVALID_VALUE, value, property, CUBLAS_VER_MAJOR,
                           CUBLAS_VER_MINOR, CUBLAS_VER_PATCH);
}

Status cublas_set_stream(Handle *handle, CUstream stream)
{
    return SET(handle->queue.stream, stream, true);
}

Status cublas_get_stream(Handle *handle, CUstream *stream)
{
    return ANSWER(stream, handle->queue.stream);
}

Status cublas_set_pointer_mode(Handle *handle, cublasPointerMode_t mode)
{
    return SET(handle->pointer_mode, mode, mode <= CUBLAS_POINTER_MODE_DEVICE);
}

Status cublas_get_pointer_mode(Handle *handle, cublasPointerMode_t *mode)
{
    return ANSWER(mode, handle->pointer_mode);
}

Status cublas_set_math_mode(Handle *handle, cublasMath_t mode)
{
    return SET(handle->math_mode, mode,
               mode < 2 * CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

Status cublas_get_math_mode(Handle *handle, cublasMath_t *mode)
{
    return ANSWER(mode, handle->math_mode);
}

/* The rest only permit shortcuts or tune the speed, so they are kept but change nothing. */
Status cublas_set_atomics_mode(Handle *handle, cublasAtomicsMode_t mode)
{
    return SET(handle->atomics_mode, mode, mode <= CUBLAS_ATOMICS_ALLOWED);
}

Status cublas_get_atomics_mode(Handle *handle, cublasAtomicsMode_t *mode)
{
    return ANSWER(mode, handle->atomics_mode);
}

Status cublas_set_sm_count_target(Handle *handle, int count)
{
    return SET(handle->multiprocessor_target, count, count >= 0);
}

Status cublas_get_sm_count_target(Handle *handle, int *count)
{
    return ANSWER(count, handle->multiprocessor_target);
}

Status cublas_set_workspace(Handle *handle, void *workspace, size_t size)
{
    return CUBLAS_STATUS_SUCCESS;
}

size_t cublasGetCudartVersion(void)
{
    return CUDA_VERSION;
}

const char *cublasGetStatusName(Status status)
{
    return status_words(status).name;
}

const char *cublasGetStatusString(Status status)
{
    return status_words(status).meaning;
}
