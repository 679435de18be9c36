// results.out is from an H100.
// RUN: check -lcublasLt
#include "product.cuh"

constexpr int M = 16, N = 8, K = 32;

// The first column, and a sum that tells where the rest are.
template <class T> static void summarise(const char *name, const Array<T> &array, int places = 3)
{
    std::vector<T> all = array.get();
    std::vector<double> shown;
    double sum = 0, unit = pow(10, places);
    for (size_t at = 0; at < all.size(); at++) {
        sum += float(all[at]) * (at % 5 + 1);
        if (at < 8)
            shown.push_back(round(float(all[at]) * unit) / unit);
    }
    shown.push_back(places < 3 ? round(sum / 10) : sum);
    print(name, shown);
}

template <class T> static Array<T> numbers(size_t count, unsigned seed)
{
    return Array<T>(small_numbers<T>(count, seed));
}

static void layouts()
{
    auto a = numbers<float>(2 * M * K, 1), b = numbers<float>(2 * K * N, 2),
         c = numbers<float>(2 * M * N, 3);
    Array<float> d(M * N), both(2 * M * N);
    for (int way = 0; way < 8; way++) {
        Product p(M, N, K, {F32, F32, F32, F32}, CUBLAS_COMPUTE_32F, F32, way & 1, way & 2);
        if (way & 4) {
            for (auto each : {p.a, p.b, p.c, p.d})
                SET_LAYOUT(each, ORDER, CUBLASLT_ORDER_ROW);
            SET_LAYOUT(p.a, LD, int64_t(way & 1 ? M : K)),
                SET_LAYOUT(p.b, LD, int64_t(way & 2 ? K : N));
            SET_LAYOUT(p.c, LD, int64_t(N)), SET_LAYOUT(p.d, LD, int64_t(N));
        }
        CALL(p.run(&two, a, b, &one, c, d));
        summarise("layout", d);
    }
    Product p(M, N, K);
    for (auto each : {p.a, p.b, p.c, p.d}) {
        SET_LAYOUT(each, BATCH_COUNT, 2);
        SET_LAYOUT(each, STRIDED_BATCH_OFFSET,
                   int64_t(each == p.a   ? M * K
                           : each == p.b ? 0
                                         : M * N));
    }
    CALL(p.run(&one, a, b, &zero, both, both));
    summarise("a batch", both);

    Product scaled(M, N, K);
    auto alphas = numbers<float>(M, 4);
    SET(scaled, POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
    CALL(scaled.run(alphas, a, b, alphas + 4, c, d));
    summarise("scalars on the card", d);

    cublasLtMatrixTransformDesc_t transform;
    cublasOperation_t op = CUBLAS_OP_T;
    CALL(cublasLtMatrixTransformDescCreate(&transform, F32));
    CALL(cublasLtMatrixTransformDescSetAttribute(transform, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA,
                                                 &op, sizeof op));
    Product turned(N, M, K);
    CALL(cublasLtMatrixTransform(handle, transform, &two, a, turned.d, &one, c, scaled.c, d,
                                 scaled.d, 0));
    CALL(cublasLtMatrixTransformDescDestroy(transform));
    summarise("transformed", d);
}

template <class T> static void epilogues(cudaDataType type)
{
    auto a = numbers<T>(M * K, 1), b = numbers<T>(K * N, 2), given_bias = numbers<T>(M, 3);
    Array<T> d(M * N), inputs(M * N);
    Array<unsigned char> mask(std::vector<unsigned char>(128 / 8 * N));
    const float eighth = 0.125;
#define EPILOGUE(NAME) std::pair(#NAME, CUBLASLT_EPILOGUE_##NAME)
    for (auto [name, epilogue] : {EPILOGUE(RELU), EPILOGUE(BIAS), EPILOGUE(RELU_AUX_BIAS),
                                  EPILOGUE(DRELU_BGRAD), EPILOGUE(GELU), EPILOGUE(GELU_AUX_BIAS),
                                  EPILOGUE(DGELU), EPILOGUE(BGRADA), EPILOGUE(BGRADB)}) {
        bool sums_a = epilogue == CUBLASLT_EPILOGUE_BGRADA,
             sums_b = epilogue == CUBLASLT_EPILOGUE_BGRADB;
        bool is_relu = epilogue & (CUBLASLT_EPILOGUE_RELU | 8), has_aux = epilogue & 128;
        bool sums = sums_a || sums_b || epilogue == CUBLASLT_EPILOGUE_DRELU_BGRAD;
        Product p(M, N, K, {type, type, type, type}, CUBLAS_COMPUTE_32F, F32, !sums_a && !sums_b,
                  sums_b);
        Array<T> sum(sums_b ? N : M);
        SET(p, EPILOGUE, epilogue);
        SET(p, BIAS_POINTER, sums ? sum.data : epilogue & 4 ? given_bias.data : nullptr);
        SET(p, EPILOGUE_AUX_POINTER, !has_aux ? nullptr : is_relu ? (void *)mask : (void *)inputs);
        SET(p, EPILOGUE_AUX_LD, int64_t(is_relu ? 128 : M));
        CALL(p.run(&eighth, a, b, &zero, d, d));
        summarise(name, d, is_relu ? 3 : 1);
        if (sums)
            summarise("sums", sum);
        else if (has_aux)
            is_relu ? summarise("mask", mask) : summarise("inputs", inputs);
    }
}

static void narrow_types()
{
    using Half = __half;
    using E4 = __nv_fp8_e4m3;
    auto a = numbers<E4>(M * K, 1), b = numbers<E4>(K * M, 2);
    auto wide_b = numbers<__nv_fp8_e5m2>(K * M, 2);
    auto c = numbers<Half>(M * M, 3), bias = numbers<Half>(M, 4);
    Array<float> scales{2, 0, 0, 0, 0.25, 0, 0, 0, 16}, amax(1), floats(M * M);
    Array<Half> halves(M * M);
    Array<E4> narrow(M * M);
    {
        Product p(M, M, K, {E4M3, E5M2, F32, F32});
        SET(p, A_SCALE_POINTER, scales.data), SET(p, B_SCALE_POINTER, scales + 4);
        CALL(p.run(&one, a, wide_b, &zero, floats, floats));
        summarise("FP8", floats);
    }
    {
        Product p(M, M, K, {E4M3, E4M3, F16, E4M3});
        SET(p, A_SCALE_POINTER, scales.data), SET(p, D_SCALE_POINTER, scales + 8);
        SET(p, AMAX_D_POINTER, amax.data);
        SET(p, EPILOGUE, CUBLASLT_EPILOGUE_BIAS), SET(p, BIAS_POINTER, bias.data);
        CALL(p.run(&one, a, b, &two, c, narrow));
        summarise("to FP8", narrow), print("amax", amax);
    }
    {
        Product p(M, M, K, {E4M3, E4M3, F16, F16});
        auto rows = numbers<float>(M, 5), columns = numbers<float>(M, 6);
        SET(p, A_SCALE_POINTER, rows.data), SET(p, B_SCALE_POINTER, columns.data);
        SET(p, A_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
        SET(p, B_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
        CALL(p.run(&one, a, b, &zero, halves, halves));
        summarise("a scale for each row", halves);
    }
    for (auto mode :
         {CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F, CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F}) {
        Product p(256, 128, 256, {E4M3, E4M3, F32, F32});
        auto left = numbers<E4>(256 * 256, 1), right = numbers<E4>(256 * 128, 2);
        auto of_a = numbers<float>(512, 7), of_b = numbers<float>(256, 8);
        Array<float> d(256 * 128);
        SET(p, A_SCALE_POINTER, of_a.data), SET(p, B_SCALE_POINTER, of_b.data);
        SET(p, A_SCALE_MODE, mode), SET(p, B_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F);
        CALL(p.run(&one, left, right, &zero, d, d));
        summarise("a scale for each block", d);
    }
    auto bytes = numbers<signed char>(M * K, 1);
    Array<int> sums(M * M);
    Array<signed char> clipped(M * M);
    const int three = 3, nothing = 0;
    const float scale = 2.5;
    CALL(Product(M, M, K, {CUDA_R_8I, CUDA_R_8I, CUDA_R_32I, CUDA_R_32I}, CUBLAS_COMPUTE_32I,
                 CUDA_R_32I)
             .run(&three, bytes, bytes, &nothing, sums, sums));
    CALL(Product(M, M, K, {CUDA_R_8I, CUDA_R_8I, CUDA_R_8I, CUDA_R_8I}, CUBLAS_COMPUTE_32I)
             .run(&scale, bytes, bytes, &zero, clipped, clipped));
    summarise("int8", sums), summarise("to int8", clipped);
    Product p(M, M, K, {CUDA_R_8I, CUDA_R_8I, CUDA_R_8I, CUDA_R_8I}, CUBLAS_COMPUTE_32I);
    SET(p, POINTER_MODE, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
    CALL(p.run(numbers<float>(M, 4), bytes, bytes, &two, bytes, clipped));
    summarise("an alpha for each row", clipped);
}

int main()
{
    CALL(cublasLtCreate(&handle));
    layouts();
    epilogues<float>(F32);
    epilogues<__half>(F16);
    narrow_types();
    CALL(cublasLtDestroy(handle));
}
