/* Vector routines. Where BLAS would refuse a size, these do nothing, or give zero. */
#include "standins/cublas/kernels.h"

#include "base/macros.h"
#include "standins/cublas/routines.h"

/* Whether the Ex routines take vectors of this type, and compute on them in that one. */
static bool works_in(Type type, Type working_type)
{
    if (type == CUDA_R_16F || type == CUDA_R_16BF)
        return working_type == CUDA_R_32F;
    return working_type == type && (type_real(type) == CUDA_R_32F || type_real(type) == CUDA_R_64F);
}

static Status reduce(Handle *handle, void (*kernel)(Job *), Type type, int64_t n, const void *x,
                     int64_t incx, Type result_type, void *result)
{
    return call_launch(handle,
                       (Call){kernel,
                              {[A] = vector("x", READ, type, x, incx > 0 ? MAX(n, 0) : 0, incx),
                               [C] = scalar("result", WRITE, result_type, result)}});
}

Status blas_amax(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, void *result,
                 Type index_type)
{
    return reduce(handle, find_largest, type, n, x, incx, index_type, result);
}

Status blas_amin(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, void *result,
                 Type index_type)
{
    return reduce(handle, find_smallest, type, n, x, incx, index_type, result);
}

Status blas_asum(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, void *result)
{
    return reduce(handle, sum_magnitudes, type, n, x, incx, type_real(type), result);
}

Status cublas_nrm2_ex(Handle *handle, int64_t n, const void *x, Type type, int64_t incx,
                      void *result, Type result_type, Type working_type)
{
    if (result_type != type_real(type) || !works_in(result_type, working_type))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    return reduce(handle, find_norm, type, n, x, incx, result_type, result);
}

Status blas_nrm2(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, void *result)
{
    return reduce(handle, find_norm, type, n, x, incx, type_real(type), result);
}

static Status dot(Handle *handle, cublasOperation_t op, Type type, int64_t n, const void *x,
                  int64_t incx, const void *y, int64_t incy, Type result_type, void *result)
{
    return call_launch(handle, (Call){find_dot,
                                      {vector("x", READ, type, x, MAX(n, 0), incx),
                                       vector("y", READ, type, y, MAX(n, 0), incy),
                                       scalar("result", WRITE, result_type, result)},
                                      op});
}

Status blas_dot(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, const void *y,
                int64_t incy, void *result)
{
    return dot(handle, CUBLAS_OP_T, type, n, x, incx, y, incy, type, result);
}

Status blas_dotc(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, const void *y,
                 int64_t incy, void *result)
{
    return dot(handle, CUBLAS_OP_C, type, n, x, incx, y, incy, type, result);
}

Status cublas_dot_ex(Handle *handle, int64_t n, const void *x, Type type, int64_t incx,
                     const void *y, Type y_type, int64_t incy, void *result, Type result_type,
                     Type working_type)
{
    return type == y_type && type == result_type && works_in(type, working_type)
               ? dot(handle, CUBLAS_OP_T, type, n, x, incx, y, incy, result_type, result)
               : CUBLAS_STATUS_NOT_SUPPORTED;
}

Status cublas_dotc_ex(Handle *handle, int64_t n, const void *x, Type type, int64_t incx,
                      const void *y, Type y_type, int64_t incy, void *result, Type result_type,
                      Type working_type)
{
    return type == y_type && type == result_type && works_in(type, working_type)
               ? dot(handle, CUBLAS_OP_C, type, n, x, incx, y, incy, result_type, result)
               : CUBLAS_STATUS_NOT_SUPPORTED;
}

Status cublas_axpy_ex(Handle *handle, int64_t n, const void *alpha, Type alpha_type, const void *x,
                      Type x_type, int64_t incx, void *y, Type y_type, int64_t incy,
                      Type working_type)
{
    if (x_type != y_type || alpha_type != working_type || !works_in(x_type, working_type))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    return call_launch(
        handle, (Call){add_vector,
                       {in_place_if(true, vector("x", READ_FOR_ALPHA, x_type, x, MAX(n, 0), incx)),
                        vector("y", UPDATE, y_type, y, MAX(n, 0), incy),
                        [ALPHA] = scalar("alpha", READ, alpha_type, alpha)},
                       .is_empty = n <= 0});
}

Status blas_axpy(Type type, Handle *handle, int64_t n, const void *alpha, const void *x,
                 int64_t incx, void *y, int64_t incy)
{
    return cublas_axpy_ex(handle, n, alpha, type, x, type, incx, y, type, incy, type);
}

static Status scale(Handle *handle, int64_t n, const void *alpha, Type alpha_type, void *x,
                    Type type, int64_t incx)
{
    return call_launch(
        handle,
        (Call){scale_vector,
               {vector("x", UPDATE, type, x, MAX(n, 0), incx), [ALPHA] = scalar("alpha", READ,
                                                                                alpha_type, alpha)},
               .is_empty = n <= 0 || incx <= 0});
}

Status cublas_scal_ex(Handle *handle, int64_t n, const void *alpha, Type alpha_type, void *x,
                      Type type, int64_t incx, Type working_type)
{
    return alpha_type == working_type && works_in(type, working_type)
               ? scale(handle, n, alpha, alpha_type, x, type, incx)
               : CUBLAS_STATUS_NOT_SUPPORTED;
}

Status blas_scal(Type type, Handle *handle, int64_t n, const void *alpha, void *x, int64_t incx)
{
    return scale(handle, n, alpha, type, x, type, incx);
}

Status blas_real_scal(Type type, Handle *handle, int64_t n, const void *alpha, void *x,
                      int64_t incx)
{
    return scale(handle, n, alpha, type_real(type), x, type, incx);
}

/* A swap of which only one half is read, and the other written. */
Status blas_copy(Type type, Handle *handle, int64_t n, const void *x, int64_t incx, void *y,
                 int64_t incy)
{
    return call_launch(handle,
                       (Call){swap_vectors,
                              {in_place_if(true, vector("x", READ, type, x, MAX(n, 0), incx)),
                               vector("y", WRITE, type, y, MAX(n, 0), incy)},
                              .is_empty = n <= 0});
}

Status blas_swap(Type type, Handle *handle, int64_t n, void *x, int64_t incx, void *y, int64_t incy)
{
    return call_launch(handle,
                       (Call){swap_vectors,
                              {in_place_if(true, vector("x", UPDATE, type, x, MAX(n, 0), incx)),
                               vector("y", UPDATE, type, y, MAX(n, 0), incy)},
                              .is_empty = n <= 0});
}

static Status rotate(Handle *handle, Type type, int64_t n, void *x, int64_t incx, void *y,
                     int64_t incy, const void *c, const void *s, Type sine_type)
{
    return call_launch(handle, (Call){rotate_vectors,
                                      {vector("x", UPDATE, type, x, MAX(n, 0), incx),
                                       vector("y", UPDATE, type, y, MAX(n, 0), incy),
                                       [ALPHA] = scalar("c", READ, type_real(type), c),
                                       scalar("s", READ, sine_type, s)},
                                      .is_empty = n <= 0});
}

Status blas_rot(Type type, Handle *handle, int64_t n, void *x, int64_t incx, void *y, int64_t incy,
                const void *c, const void *s)
{
    return rotate(handle, type, n, x, incx, y, incy, c, s, type);
}

Status blas_real_rot(Type type, Handle *handle, int64_t n, void *x, int64_t incx, void *y,
                     int64_t incy, const void *c, const void *s)
{
    return rotate(handle, type, n, x, incx, y, incy, c, s, type_real(type));
}
