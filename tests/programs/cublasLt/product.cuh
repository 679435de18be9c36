// A product's descriptors, with A transposed as FP8 needs it.
#pragma once

#include "../arrays.cuh"

#include <cublasLt.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>

const auto F32 = CUDA_R_32F, F16 = CUDA_R_16F, BF16 = CUDA_R_16BF, E4M3 = CUDA_R_8F_E4M3,
           E5M2 = CUDA_R_8F_E5M2;
static cublasLtHandle_t handle;
static const float one = 1, two = 2, zero = 0;

#define SET(product, NAME, ...) (product).set(CUBLASLT_MATMUL_DESC_##NAME, __VA_ARGS__)
#define SET_LAYOUT(layout, NAME, ...) set_layout(layout, CUBLASLT_MATRIX_LAYOUT_##NAME, __VA_ARGS__)

template <class T>
int set_layout(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t id, T value)
{
    return cublasLtMatrixLayoutSetAttribute(layout, id, &value, sizeof value);
}

struct Product {
    cublasLtMatmulDesc_t matmul;
    cublasLtMatrixLayout_t a, b, c, d;
    cublasLtMatmulHeuristicResult_t chosen;
    static constexpr size_t WORKSPACE = 4 << 20;

    Product(int m, int n, int k, std::vector<cudaDataType> types = {F32, F32, F32, F32},
            cublasComputeType_t compute = CUBLAS_COMPUTE_32F, cudaDataType scale = F32,
            bool transposes_a = true, bool transposes_b = false)
    {
        cublasLtMatmulDescCreate(&matmul, compute, scale);
        SET(*this, TRANSA, cublasOperation_t(transposes_a));
        SET(*this, TRANSB, cublasOperation_t(transposes_b));
        a = transposes_a ? layout(types[0], k, m) : layout(types[0], m, k);
        b = transposes_b ? layout(types[1], n, k) : layout(types[1], k, n);
        c = layout(types[2], m, n), d = layout(types[3], m, n);
    }
    ~Product()
    {
        cublasLtMatmulDescDestroy(matmul);
        for (auto each : {a, b, c, d})
            cublasLtMatrixLayoutDestroy(each);
    }
    static cublasLtMatrixLayout_t layout(cudaDataType type, int rows, int columns)
    {
        cublasLtMatrixLayout_t made = nullptr;
        cublasLtMatrixLayoutCreate(&made, type, rows, columns, rows);
        return made;
    }
    template <class T> int set(cublasLtMatmulDescAttributes_t id, T value)
    {
        return cublasLtMatmulDescSetAttribute(matmul, id, &value, sizeof value);
    }
    // The status, or -1 if it succeeds with no algorithm.
    int choose()
    {
        cublasLtMatmulPreference_t preference;
        size_t most = WORKSPACE;
        int found = 0;
        cublasLtMatmulPreferenceCreate(&preference);
        cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                             &most, sizeof most);
        int status = cublasLtMatmulAlgoGetHeuristic(handle, matmul, a, b, c, d, preference, 1,
                                                    &chosen, &found);
        cublasLtMatmulPreferenceDestroy(preference);
        return status ? status : found - 1;
    }
    int run(const void *alpha, const void *in_a, const void *in_b, const void *beta,
            const void *in_c, void *out)
    {
        if (int status = choose())
            return status;
        return cublasLtMatmul(handle, matmul, alpha, in_a, a, in_b, b, beta, in_c, c, out, d,
                              &chosen.algo, Array<char>(WORKSPACE), WORKSPACE, 0);
    }
};
