#include "../jobs/gemm.h"

#include <cublas_v2.h>

static cublasHandle_t create_handle()
{
    cublasHandle_t handle;
    OK(cublasCreate(&handle));
    return handle;
}

// The default math mode, which does not use TF32.
static void multiply(const Product &product, const Arrays &arrays)
{
    static const cublasHandle_t handle = create_handle();
    const HeddleGemm &gemm = product.gemm;
    const auto call = [&](auto function, auto one, auto... more) {
        using Element = decltype(one);
        const Element zero = {};
        OK(function(handle, cublasOperation_t(gemm.op_a), cublasOperation_t(gemm.op_b), gemm.m,
                    gemm.n, gemm.k, &one, (Element *)arrays.in, more..., gemm.lda, gemm.stride_a,
                    (Element *)product.b(arrays), more..., gemm.ldb, gemm.stride_b, &zero,
                    (Element *)arrays.out, more..., gemm.ldc, gemm.stride_c, gemm.batch));
    };
    const auto with_f32_sums = [](auto... arguments) {
        return cublasGemmStridedBatchedEx(arguments..., CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    };

    switch (product.type.heddle) {
    case HEDDLE_F32:
        return call(cublasSgemmStridedBatched, 1.0f);
    case HEDDLE_F64:
        return call(cublasDgemmStridedBatched, 1.0);
    case HEDDLE_C32:
        return call(cublasCgemmStridedBatched, cuComplex{1});
    case HEDDLE_C64:
        return call(cublasZgemmStridedBatched, cuDoubleComplex{1});
    default:
        return call(with_f32_sums, 1.0f, product.type.cuda);
    }
}

Side cublas_side(const Product &product)
{
    return {"cuBLAS", "", [=](Arrays arrays) { return std::bind(multiply, product, arrays); }};
}
