// Operands that are unwritten or overlap, and ones that only seem to.
// RUN: check -lcublas -lcufft
// clang-format off
#include "../check/buffers.cuh"

#include <cublas_v2.h>
#include <cufft.h>

static cublasHandle_t blas;
static const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
static float one = 1, zero = 0, host[128];

static void undefined_values()
{
    Buffer<float> a(64), b(64, true), c(64, true), spectrum(128, true), signal(128, true);
    cufftHandle plan;

    OK(cudaMemset(b, 0, 7 * 8 * sizeof(float)));
    OK(cublasSgemm(blas, N, N, 8, 8, 8, &one, a, 8, b, 8, &zero, c, 8));
    OK(cudaMemcpy(host, c, 7 * 8 * sizeof(float), cudaMemcpyDeviceToHost));
    OK(cublasSgemm(blas, N, T, 8, 8, 8, &one, a, 8, b, 8, &zero, c, 8)); // ERROR: uninitialized cublasSgemm reads B in element 56
    OK(cudaMemcpy(host, c, sizeof(float), cudaMemcpyDeviceToHost)); // NOTE: use
    OK(cublasSdot(blas, 56, a, 1, b, 1, host));
    OK(cublasSdot(blas, 57, a, 1, b, 1, host)); // ERROR: uninitialized reaches the host

    OK(cufftPlan1d(&plan, 64, CUFFT_C2C, 1));
    OK(cudaMemset(signal, 0, 100 * sizeof(float)));
    OK(cufftExecC2C(plan, (cufftComplex *)signal.data, (cufftComplex *)spectrum.data, CUFFT_FORWARD)); // ERROR: uninitialized cufftExecC2C reads
    OK(cudaMemcpy(host, spectrum, sizeof host, cudaMemcpyDeviceToHost));
    OK(cufftDestroy(plan));
}

static void overlaps()
{
    Buffer<float> a(256), c(256);
    cufftHandle plan;

    OK(cublasSgemm(blas, N, N, 8, 8, 8, &one, a + 8, 16, a + 128, 16, &one, a + 136, 16));
    OK(cublasSgemm(blas, N, N, 8, 8, 8, &one, a + 8, 16, a + 129, 16, &one, a + 136, 16)); // ERROR: aliasing writes C, which overlaps B
    OK(cublasSgemm(blas, N, N, 8, 8, 8, &one, c, 8, a, 8, &zero, c, 8)); // ERROR: aliasing overlaps A
    OK(cublasSgemmStridedBatched(blas, N, N, 4, 4, 4, &one, a, 4, 0, a, 4, 16, &zero, c, 8, 4, 2));
    OK(cublasSgemmStridedBatched(blas, N, N, 4, 4, 4, &one, a, 4, 0, a, 4, 16, &zero, c, 8, 3, 2)); // ERROR: aliasing writes C of item 1, which overlaps C of item 0
    OK(cublasSgeam(blas, N, T, 8, 8, &one, c, 8, &one, a, 8, c, 8));
    OK(cublasSgeam(blas, N, N, 8, 8, &one, c + 1, 8, &one, a, 8, c, 8)); // ERROR: aliasing
    OK(cublasStrmm(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, N, CUBLAS_DIAG_UNIT, 8, 8, &one, a, 8, c, 8, c, 8));
    OK(cublasSaxpy(blas, 64, &one, c, 1, c, 1));
    OK(cublasScopy(blas, 64, c, 2, c + 1, 2));
    OK(cublasScopy(blas, 64, c, 1, c + 1, 1)); // ERROR: aliasing

    OK(cufftPlan1d(&plan, 64, CUFFT_C2C, 1));
    OK(cufftExecC2C(plan, (cufftComplex *)c.data, (cufftComplex *)c.data, CUFFT_FORWARD));
    OK(cufftExecC2C(plan, (cufftComplex *)c.data, (cufftComplex *)c.data + 8, CUFFT_FORWARD)); // ERROR: aliasing
    OK(cufftDestroy(plan));
}

int main()
{
    OK(cublasCreate(&blas));
    undefined_values();
    overlaps();
    OK(cublasDestroy(blas));
}
