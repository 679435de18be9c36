/* cublasSetVector, cublasGetMatrix and their kin. A vector is a matrix of one row. */
#include "standins/cublas/handle.h"
#include "standins/cublas/routines.h"

typedef struct {
    const void *from;
    int64_t from_ld;
    void *to;
    int64_t to_ld;
} Ends;

/* With no stream, the copy is done on return. */
static Status copy(int64_t rows, int64_t columns, int64_t size, Ends ends, const CUstream *stream)
{
    CUcontext context;

    if (rows < 0 || columns < 0 || size <= 0 || ends.from_ld <= 0 || ends.to_ld <= 0)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (current_context(&context) != CUDA_SUCCESS)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (!rows || !columns)
        return CUBLAS_STATUS_SUCCESS;
    if (ends.from_ld == rows && ends.to_ld == rows) {
        ends.from_ld = ends.to_ld = rows *= columns;
        columns = 1;
    }
    CUDA_MEMCPY2D described = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                               .srcDevice = (CUdeviceptr)ends.from,
                               .srcPitch = (columns > 1 ? ends.from_ld : rows) * size,
                               .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                               .dstDevice = (CUdeviceptr)ends.to,
                               .dstPitch = (columns > 1 ? ends.to_ld : rows) * size,
                               .WidthInBytes = rows * size,
                               .Height = columns};
    CUresult result =
        stream ? cuMemcpy2DAsync(&described, *stream) : cuMemcpy2DUnaligned(&described);
    return result == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

/* exports.py sends the Get functions here too, since addresses say which side they are on. */
Status cublas_set_vector(int64_t n, int64_t size, const void *x, int64_t incx, void *y,
                         int64_t incy)
{
    return n < 0 ? CUBLAS_STATUS_MAPPING_ERROR : copy(1, n, size, (Ends){x, incx, y, incy}, NULL);
}

Status cublas_set_vector_async(int64_t n, int64_t size, const void *x, int64_t incx, void *y,
                               int64_t incy, CUstream stream)
{
    return n < 0 ? CUBLAS_STATUS_MAPPING_ERROR
                 : copy(1, n, size, (Ends){x, incx, y, incy}, &stream);
}

Status cublas_set_matrix(int64_t rows, int64_t columns, int64_t size, const void *a, int64_t lda,
                         void *b, int64_t ldb)
{
    return copy(rows, columns, size, (Ends){a, lda, b, ldb}, NULL);
}

Status cublas_set_matrix_async(int64_t rows, int64_t columns, int64_t size, const void *a,
                               int64_t lda, void *b, int64_t ldb, CUstream stream)
{
    return copy(rows, columns, size, (Ends){a, lda, b, ldb}, &stream);
}
