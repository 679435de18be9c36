// RUN: check -lcusolver
#include "../arrays.cuh"
#include "../expect.cuh"

#include <cusolverDn.h>

const auto LOWER = CUBLAS_FILL_MODE_LOWER;
const auto N = CUBLAS_OP_N;
static cusolverDnHandle_t solver;
static float *a, *b, *work;
static int *info, *pivots, size;

ABANDONS_HANDLES

// A fault spoils the context, as it does on a card.
static void start_afresh()
{
    cudaGetLastError();
    OK(cudaDeviceReset());
    OK(cusolverDnCreate(&solver));
    a = *new Array<float>{4, 1, 1, 3}, b = *new Array<float>{1, 2};
    info = *new Array<int>(1), pivots = *new Array<int>{0, 1};
    OK(cusolverDnSpotrf_bufferSize(solver, LOWER, 2, a, 2, &size));
    work = *new Array<float>(size);
}

#define FACTOR(lda, info) cusolverDnSpotrf(solver, LOWER, 2, a, lda, work, size, info)

int main()
{
    int on_host;

    start_afresh();
    FACTOR(1, info);     // FINDING: launch-config is 1
    FACTOR(2, &on_host); // ERROR: host-pointer-on-device info
    start_afresh();
    work = (float *)(char *)*new Array<char>(size);
    FACTOR(2, info); // ERROR: out-of-bounds its workspace
    start_afresh();
    cusolverDnSgetrs(solver, N, 2, 1, a, 2, pivots, b, 2, info); // ERROR: out-of-bounds ipiv is 0
    start_afresh();
    cusolverDnSgetrf(solver, 2, 3, a, 2, work, pivots, info); // ERROR: out-of-bounds A as 2 x 3
    OK(cudaDeviceReset());
}
