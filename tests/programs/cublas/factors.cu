// Batched factorisations, and cuBLASXt. factors.out is from an H100.
// RUN: check -lcublas
#include "../arrays.cuh"

#include <cublasXt.h>

static void batches()
{
    cublasHandle_t blas;
    const std::vector<float> given = {1, 4, -2, 3, 2, 7, 5, -1, 2, 2, 1, 0, 1, 3, 1, 0, 1, 4};
    Array<float> a(given), inverses(18), sides{1, 2, 3, -1, 0, 4}, tau(6), singular{1, 2, 2, 4};
    Array<float *> as{a.data, a + 9}, cs{inverses.data, inverses + 9}, bs{sides.data, sides + 3},
        taus{tau.data, tau + 3}, lone{singular.data};
    Array<int> pivots(6), infos(2);
    int info = -1;

    CALL(cublasCreate(&blas));
    CALL(cublasSmatinvBatched(blas, 3, as, 3, cs, 3, infos, 2));
    print("matinv", inverses), print("infos", infos);
    CALL(cublasSgetrfBatched(blas, 3, as, 3, pivots, infos, 2));
    print("getrf", a), print("pivots", pivots);
    CALL(cublasSgetriBatched(blas, 3, as, 3, pivots, cs, 3, infos, 2));
    CALL(cublasSgetrsBatched(blas, CUBLAS_OP_N, 3, 1, as, 3, pivots, bs, 3, &info, 2));
    print("getri", inverses), print("getrs", sides), printf("info: %d\n", info);
    a.set(given);
    CALL(cublasSgetrfBatched(blas, 3, as, 3, nullptr, infos, 2));
    print("with no pivots", a);
    a.set(given);
    CALL(cublasSgeqrfBatched(blas, 3, 2, as, 3, taus, &info, 2));
    print("geqrf", a);
    CALL(cublasSgetrfBatched(blas, 2, lone, 2, pivots, infos, 1));
    print("singular", infos);
    CALL(cublasDestroy(blas));
}

// Each operand may be on the host or on the card.
static void across_devices()
{
    cublasXtHandle_t xt;
    int devices[] = {0};
    const double two = 2, one = 1;
    auto a = small_numbers<double>(12, 1), c = small_numbers<double>(6, 3);
    Array<double> b(small_numbers<double>(8, 2));

    CALL(cublasXtCreate(&xt));
    CALL(cublasXtDeviceSelect(xt, 1, devices));
    CALL(cublasXtSetBlockDim(xt, 2));
    CALL(cublasXtDgemm(xt, CUBLAS_OP_T, CUBLAS_OP_N, 3, 2, 4, &two, a.data(), 4, b, 4, &one,
                       c.data(), 3));
    print("cuBLASXt", c);
    CALL(cublasXtDestroy(xt));
}

int main()
{
    batches();
    across_devices();
}
