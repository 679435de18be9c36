/* Handles, versions and the names of statuses. */
#include "standins/cusparse/descriptors.h"

#include <stdlib.h>
#include <string.h>

Status refuse(Status status, const char *cause, const char *hint)
{
    heddle_routine_refuse(cause, hint);
    return status;
}

Status check_aligned(const void *values, Type type)
{
    return type_size(type) && (uint64_t)values % type_size(type)
               ? refuse(INVALID, "an array does not start at a multiple of its elements' size",
                        "offset the pointer by whole elements")
               : CUSPARSE_STATUS_SUCCESS;
}

Status make_copy(void *place, const void *bytes, size_t size)
{
    if (!place)
        return INVALID;
    void *copy = malloc(size);
    memcpy(place, (void *)&copy, sizeof copy);
    return copy && memcpy(copy, bytes, size) ? CUSPARSE_STATUS_SUCCESS
                                             : CUSPARSE_STATUS_ALLOC_FAILED;
}

Status cusparseCreate(Handle **made)
{
    Handle handle = {0};

    if (made && current_context(&handle.queue.context) != CUDA_SUCCESS)
        return CUSPARSE_STATUS_NOT_INITIALIZED;
    return make_copy((void *)made, &handle, sizeof handle);
}

Status cusparseDestroy(Handle *handle)
{
    free(handle);
    return CUSPARSE_STATUS_SUCCESS;
}

Status cusparseSetStream(Handle *handle, cudaStream_t stream)
{
    return WITH_HANDLE(SET(handle->queue.stream, stream, true));
}

Status cusparseGetStream(Handle *handle, cudaStream_t *stream)
{
    return WITH_HANDLE(ANSWER(stream, handle->queue.stream));
}

Status cusparseSetPointerMode(Handle *handle, cusparsePointerMode_t mode)
{
    return WITH_HANDLE(SET(handle->pointer_mode, mode, mode <= CUSPARSE_POINTER_MODE_DEVICE));
}

Status cusparseGetPointerMode(Handle *handle, cusparsePointerMode_t *mode)
{
    return WITH_HANDLE(ANSWER(mode, handle->pointer_mode));
}

Status cusparseGetVersion(Handle *handle, int *version)
{
    return WITH_HANDLE(ANSWER(version, CUSPARSE_VERSION));
}

Status cusparseGetProperty(libraryPropertyType type, int *value)
{
    return VERSION_PART_OR(INVALID, value, type, CUSPARSE_VER_MAJOR, CUSPARSE_VER_MINOR,
                           CUSPARSE_VER_PATCH);
}

static const struct {
    const char *name, *words;
} statuses[] = {
#define ROW(NAME, words) [CUSPARSE_STATUS_##NAME] = {"CUSPARSE_STATUS_" #NAME, words}
    ROW(SUCCESS, "success"),
    ROW(NOT_INITIALIZED, "initialization error"),
    ROW(ALLOC_FAILED, "out of memory"),
    ROW(INVALID_VALUE, "invalid value"),
    ROW(ARCH_MISMATCH, "architecture mismatch"),
    ROW(MAPPING_ERROR, "texture memory mapping error"),
    ROW(EXECUTION_FAILED, "kernel launch failure"),
    ROW(INTERNAL_ERROR, "internal error"),
    ROW(MATRIX_TYPE_NOT_SUPPORTED, "matrix type not supported"),
    ROW(ZERO_PIVOT, "zero pivot"),
    ROW(NOT_SUPPORTED, "operation not supported"),
    ROW(INSUFFICIENT_RESOURCES, "insufficient resources"),
};

const char *cusparseGetErrorName(Status status)
{
    return status < COUNT_OF(statuses) ? statuses[status].name : "unrecognized error code";
}

const char *cusparseGetErrorString(Status status)
{
    return status < COUNT_OF(statuses) ? statuses[status].words : "unrecognized error code";
}
