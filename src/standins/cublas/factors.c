/* Batches of small factorisations. */
#include "standins/dense/factors.h"
#include "standins/cublas/routines.h"

enum { LARGEST_FOR_MATINV = 32 };

/* The pivots and the infos of a batch lie side by side. */
static Status launch(const Handle *handle, Call call, Use pivots_use, const int *pivots, int *infos,
                     int count)
{
    int64_t n = call.operands[A].columns;

    if (pivots) {
        call.operands[PIVOTS] = vector("PivotArray", pivots_use, CUDA_R_32I, pivots, n, 1);
        call.operands[PIVOTS].batch_stride = n;
    }
    if (infos) {
        call.operands[INFO] = vector("infoArray", WRITE, CUDA_R_32I, infos, 1, 1);
        call.operands[INFO].batch_stride = 1;
    }
    call.mixes_all = true;
    call.is_empty |= !n;
    return call_launch(handle, listed(call, count));
}

/* These have one `info`, on the host, for the arguments alone. */
static Status launch_with_host_info(const Handle *handle, Call call, const int *pivots, int *info,
                                    int count)
{
    if (!info)
        return refuse("info is a null pointer", "pass the address of an int on the host");
    *info = 0;
    return launch(handle, call, READ, pivots, NULL, count);
}

Status blas_getrf_batched(Type type, Handle *handle, int n, const void *a, int lda, int *pivots,
                          int *info, int count)
{
    return launch(handle, (Call){factor_lu, {matrix("A", UPDATE, type, a, n, n, lda)}}, WRITE,
                  pivots, info, count);
}

Status blas_getrs_batched(Type type, Handle *handle, cublasOperation_t op, int n, int columns,
                          const void *a, int lda, const int *pivots, const void *b, int ldb,
                          int *info, int count)
{
    return launch_with_host_info(handle,
                                 (Call){solve_lu,
                                        {matrix("A", READ, type, a, n, n, lda),
                                         matrix("B", UPDATE, type, b, n, columns, ldb)},
                                        op,
                                        .is_empty = !columns},
                                 pivots, info, count);
}

static Call inversion(void (*kernel)(Job *), Type type, int n, const void *a, int lda,
                      const void *c, int ldc)
{
    return (Call){
        kernel,
        {matrix("A", READ, type, a, n, n, lda), [C] = matrix("C", WRITE, type, c, n, n, ldc)}};
}

Status blas_getri_batched(Type type, Handle *handle, int n, const void *a, int lda,
                          const int *pivots, const void *c, int ldc, int *info, int count)
{
    return launch(handle, inversion(invert_lu, type, n, a, lda, c, ldc), READ, pivots, info, count);
}

Status blas_matinv_batched(Type type, Handle *handle, int n, const void *a, int lda, const void *c,
                           int ldc, int *info, int count)
{
    if (n > LARGEST_FOR_MATINV)
        return refuse("its matrices have more than 32 rows", "use getrfBatched and getriBatched");
    return launch(handle, inversion(invert, type, n, a, lda, c, ldc), READ, NULL, info, count);
}

Status blas_geqrf_batched(Type type, Handle *handle, int m, int n, const void *a, int lda,
                          const void *tau, int *info, int count)
{
    Call call = {factor_qr,
                 {matrix("A", UPDATE, type, a, m, n, lda), [TAU] = vector("Tau", WRITE, type, tau,
                                                                          MIN(m, n), 1)},
                 .is_empty = !m};

    call.operands[TAU].is_list = true;
    return launch_with_host_info(handle, call, NULL, info, count);
}
