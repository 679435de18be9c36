/* cuBLASXt's handles. Its routines are cuBLAS's, and how it shares work out changes no result. */
#include "standins/cublas/routines.h"

enum { DEFAULT_BLOCK_SIDE = 1024 };

Status cublas_xt_create(Handle **made)
{
    TRY_STATUS(cublas_create(made));
    (*made)->is_xt = true;
    (*made)->block_side = DEFAULT_BLOCK_SIDE;
    return CUBLAS_STATUS_SUCCESS;
}

Status cublas_xt_destroy(Handle *handle)
{
    return cublas_destroy(handle);
}

Status cublas_xt_device_select(Handle *handle, int count, const int *devices)
{
    bool all_exist = count > 0 && devices;

    for (int i = 0; all_exist && i < count; i++)
        all_exist = cuDeviceGet(&(CUdevice){0}, devices[i]) == CUDA_SUCCESS;
    return SET_OR(count > 0 && devices ? CUBLAS_STATUS_INTERNAL_ERROR : CUBLAS_STATUS_INVALID_VALUE,
                  handle->has_devices, true, all_exist);
}

Status cublas_xt_set_block_dim(Handle *handle, int side)
{
    return SET(handle->block_side, side, side > 0);
}

Status cublas_xt_get_block_dim(Handle *handle, int *side)
{
    return ANSWER(side, handle->block_side);
}

Status cublas_xt_set_pinning_mem_mode(Handle *handle, int mode)
{
    return SET(handle->pinning, mode, mode == 0 || mode == 1);
}

Status cublas_xt_get_pinning_mem_mode(Handle *handle, void *mode)
{
    return ANSWER((int *)mode, handle->pinning);
}

Status cublas_xt_set_cpu_routine(Handle *handle, int routine, int type, void *function)
{
    return CUBLAS_STATUS_SUCCESS;
}

Status cublas_xt_set_cpu_ratio(Handle *handle, int routine, int type, float ratio)
{
    return ratio >= 0 && ratio <= 1 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
