// RUN: check -lcublasLt -lcublas
#include "../expect.cuh"
#include "product.cuh"

#include <cublasXt.h>

static float *a, *d;

ABANDONS_HANDLES

// A fault spoils the context, as it does on a card.
static void start_afresh()
{
    cudaGetLastError();
    OK(cudaDeviceReset());
    OK(cublasLtCreate(&handle));
    a = *new Array<float>(small_numbers<float>(256, 1)), d = *new Array<float>(256);
}

#define MULTIPLY(p)                                                                                \
    cublasLtMatmul(handle, p.matmul, &one, a, p.a, a, p.b, &zero, d, p.c, d, p.d, nullptr,         \
                   nullptr, 0, 0)

static void products()
{
    start_afresh();
    Product biased(16, 8, 16), scaled(16, 16, 16, {E4M3, E4M3, F32, F32}),
        turned(16, 16, 16, {E4M3, E4M3, F32, F32}, CUBLAS_COMPUTE_32F, F32, false);
    MULTIPLY(turned); // FINDING: launch-config only with A transposed
    SET(biased, EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    MULTIPLY(biased); // FINDING: launch-config needs a bias
    SET(biased, BIAS_POINTER, (new Array<float>(small_numbers<float>(8, 2)))->data);
    MULTIPLY(biased); // ERROR: out-of-bounds reads the bias as 16 elements
    start_afresh();
    SET(scaled, A_SCALE_POINTER, &two);
    MULTIPLY(scaled); // ERROR: host-pointer-on-device A's scale
}

static void batches_and_devices()
{
    cublasHandle_t blas;
    cublasXtHandle_t xt;
    const auto N = CUBLAS_OP_N;

    start_afresh();
    float *list[] = {a, d};
    int *infos = *new Array<int>(2), first = 0;
    OK(cublasCreate(&blas));
    cublasSgetrfBatched(blas, 4, list, 4, 0, infos, 2); // ERROR: host-pointer-on-device pointers
    start_afresh();
    OK(cublasXtCreate(&xt));
    OK(cublasXtDeviceSelect(xt, 1, &first));
    cublasXtSgemm(xt, N, N, 16, 17, 4, &one, a, 16, a, 4, &zero, d, 16); // ERROR: out-of-bounds C
}

int main()
{
    products();
    batches_and_devices();
    OK(cudaDeviceReset());
}
