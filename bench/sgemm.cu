/* cublasSgemm against OpenBLAS's sgemm, in turns, on random matrices. Their results must agree. */
#include <algorithm>
#include <cblas.h>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cublas_v2.h>
#include <random>
#include <vector>

constexpr int N = 2048, ROUNDS = 9;
constexpr size_t BYTES = sizeof(float) * N * N;

template <class Work> static void keep_best(double &best, Work work)
{
    auto start = std::chrono::steady_clock::now();
    work();
    std::chrono::duration<double, std::milli> ms = std::chrono::steady_clock::now() - start;
    best = std::min(best, ms.count());
}

int main()
{
    std::vector<float> factors(2 * N * N), wanted(N * N), got(N * N);
    std::mt19937 random(1);
    const float one = 1, zero = 0, *a = factors.data();
    double best = INFINITY, peer = INFINITY;
    cublasHandle_t blas;
    float *on_card;

    for (float &value : factors)
        value = std::uniform_real_distribution<float>(-1, 1)(random);
    cublasCreate(&blas);
    cudaMalloc(&on_card, 3 * BYTES);
    cudaMemcpy(on_card, a, 2 * BYTES, cudaMemcpyHostToDevice);
    for (int round = 0; round < ROUNDS; round++) {
        keep_best(peer, [&] {
            cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, a + N * N, N,
                        0, wanted.data(), N);
        });
        keep_best(best, [&] {
            cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, on_card, N, on_card + N * N,
                        N, &zero, on_card + 2 * N * N, N);
            cudaDeviceSynchronize();
        });
    }
    cudaMemcpy(got.data(), on_card + 2 * N * N, BYTES, cudaMemcpyDeviceToHost);
    cudaFree(on_card);
    printf("{\"best_ms\": %g, \"peer_ms\": %g}\n", best, peer);
    return !std::equal(got.begin(), got.end(), wanted.begin(),
                       [](float x, float y) { return fabsf(x - y) < 1e-3f; });
}
