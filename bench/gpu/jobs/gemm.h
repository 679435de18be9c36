// Packed batches of column-major C = A B, and each library's ways to compute them.
#pragma once

#include "../race/race.h"
#include "gemm_shapes.h"

#include <heddle/linalg.h>

#include <library_types.h>

#include <span>

struct ElementType {
    const char *name;
    HeddleType heddle;
    cudaDataType cuda;
    Real real;
    int parts;
    double tolerance;
};

constexpr ElementType F16 = {"f16", HEDDLE_F16, CUDA_R_16F, Real::f16, 1, 5e-4};
constexpr ElementType BF16 = {"bf16", HEDDLE_BF16, CUDA_R_16BF, Real::bf16, 1, 4e-3};
constexpr ElementType F32 = {"f32", HEDDLE_F32, CUDA_R_32F, Real::f32, 1, 1e-6};
constexpr ElementType F64 = {"f64", HEDDLE_F64, CUDA_R_64F, Real::f64, 1, 2e-15};
constexpr ElementType C32 = {"c32", HEDDLE_C32, CUDA_C_32F, Real::f32, 2, 1e-6};
constexpr ElementType C64 = {"c64", HEDDLE_C64, CUDA_C_64F, Real::f64, 2, 2e-15};

struct Product {
    ElementType type;
    Shape shape;
    HeddleGemm gemm;

    // The input holds all of A, and then all of B from this byte.
    size_t b_offset() const
    {
        const size_t a_bytes = gemm.stride_a * gemm.batch * type.parts * size_of(type.real);
        return (a_bytes + 255) / 256 * 256;
    }
    void *b(const Arrays &arrays) const
    {
        return (char *)arrays.in + b_offset();
    }
};

using GemmPeer = std::vector<Side> (*)(const Product &);

// Each file of kernels adds to it before main. cuBLAS needs no entry.
std::vector<GemmPeer> &compiled_gemm_peers();
Side cublas_side(const Product &product);

std::vector<Row> gemm_rows(const std::string &job, const std::vector<ElementType> &types,
                           std::span<const Shape> shapes);
