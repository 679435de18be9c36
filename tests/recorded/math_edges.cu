// cuBLASLt, cuRAND and cuSOLVER at their edges. The argument names a group; math_edges.tsv has an
// H100's answers.
// FLAGS: -lcublas -lcublasLt -lcurand -lcusolver
#include "../programs/cublasLt/product.cuh"
#include "answers.cuh"

#include <cublasXt.h>
#include <curand.h>
#include <cusolverDn.h>

static void matmul_types()
{
    const cudaDataType types[] = {CUDA_R_8I, CUDA_R_32I, E4M3,       E5M2,       F16,
                                  BF16,      F32,        CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    const cudaDataType scales[] = {CUDA_R_32I, F16, F32, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    cublasLtCreate(&handle);
    for (int compute : {64, 68, 69, 70, 72, 74, 75, 77})
        for (auto scale : scales)
            for (auto a : types)
                for (auto b : types)
                    for (auto c : types)
                        for (auto d : types)
                            if ((a == b || (a >= E4M3 && b >= E4M3)) && (c == d || a >= E4M3) &&
                                (compute < 74 || a == c || a >= E4M3) &&
                                !Product(64, 64, 64, {a, b, c, d}, cublasComputeType_t(compute),
                                         scale)
                                     .choose())
                                printf("%d %d\t%d %d %d %d\n", compute, scale, a, b, c, d);
}

static void matmul_shapes()
{
    Array<float> room(1 << 16);
    const auto I8 = CUDA_R_8I, I32 = CUDA_R_32I;
    cublasLtCreate(&handle);
    for (auto types : {std::vector{F32, F32, F32, F32},
                       {F16, F16, F16, F16},
                       {BF16, BF16, F32, F32},
                       {E4M3, E4M3, BF16, BF16},
                       {E4M3, E4M3, F16, E4M3},
                       {I8, I8, I32, I32},
                       {I8, I8, I8, I8}}) {
        auto product = [&](int m, int n, int k, int way = 1) {
            return new Product(m, n, k, types,
                               types[0] == I8 ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F,
                               types[2] == I32 ? I32 : F32, way & 1, way & 2);
        };
        printf("types %d %d\noperations", types[0], types[3]);
        for (int way = 0; way < 4; way++)
            printf(" %d", product(64, 64, 64, way)->choose());
        for (int odd : {1, 2, 4, 8})
            printf("\nsides of %d\t%d %d %d", odd, product(odd, 64, 64)->choose(),
                   product(64, odd, 64)->choose(), product(64, 64, odd)->choose());
        for (int way = 0; way < 4; way++) {
            printf("\nepilogues %d", way);
            for (int epilogue :
                 {2, 130, 4, 6, 134, 136, 152, 32, 160, 36, 164, 192, 208, 256, 512}) {
                Product *p = product(128, 128, 128, way);
                SET(*p, EPILOGUE, epilogue), SET(*p, EPILOGUE_AUX_LD, int64_t(128));
                SET(*p, BIAS_POINTER, room.data), SET(*p, EPILOGUE_AUX_POINTER, room.data);
                printf(" %d", p->choose());
            }
        }
        printf("\npointer modes");
        for (int mode = 0; mode < 5; mode++) {
            Product *p = product(64, 64, 64);
            printf(" %d", (SET(*p, POINTER_MODE, mode), p->choose()));
        }
        printf("\nscales");
        for (auto id :
             {CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, CUBLASLT_MATMUL_DESC_C_SCALE_POINTER,
              CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER}) {
            Product *p = product(64, 64, 64);
            printf(" %d", (p->set(id, room.data), p->choose()));
        }
        printf("\nby rows");
        for (int which : {1, 2, 3, 4, 8, 12, 15, 31}) {
            Product *p = product(64, 64, 64);
            for (int i = 0; i < 4; i++)
                if (which >> i & 1)
                    SET_LAYOUT((&p->a)[i], ORDER, CUBLASLT_ORDER_ROW);
            SET(*p, EPILOGUE, which & 16 ? 4 : 1);
            printf(" %d", p->choose());
        }
        printf("\nbias types");
        for (auto type : {F16, BF16, F32}) {
            Product *p = product(64, 64, 64);
            printf(" %d", (SET(*p, EPILOGUE, 4), SET(*p, BIAS_DATA_TYPE, type), p->choose()));
        }
        puts("");
    }
}

static void matmul_mistakes()
{
    Array<float> in(small_numbers<float>(1 << 12, 1)), out(1 << 12);
    auto plain = [&](Product &p, const float *alpha = &one, float *d = nullptr) {
        return cublasLtMatmul(handle, p.matmul, alpha, in, p.a, in, p.b, &zero, d ? d : out.data,
                              p.c, d ? d : out.data, p.d, nullptr, nullptr, 0, 0);
    };
    cublasLtCreate(&handle);
    Product p(16, 8, 32), narrow(16, 8, 32), other(16, 8, 32), batch(16, 8, 32), bias(16, 8, 32),
        aux(16, 8, 32), fp8(16, 16, 32, {E4M3, E4M3, F32, F32}, CUBLAS_COMPUTE_32F, F32, false);
    size_t size = 0;
    int value = 0;
    SHOW(plain(p));
    SHOW(plain(fp8));
    SHOW(SET(p, EPILOGUE, int64_t(1)));
    SHOW(SET(p, BIAS_POINTER, 0));
    SHOW(p.set(cublasLtMatmulDescAttributes_t(999), 0));
    SHOW(
        cublasLtMatmulDescGetAttribute(p.matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, nullptr, 0, &size) +
        size);
    SHOW((cublasLtMatmulDescGetAttribute(p.matmul, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, &value, 4,
                                         nullptr),
          value));
    SHOW((SET_LAYOUT(narrow.a, LD, int64_t(16)), narrow.choose()));
    SHOW(plain(narrow));
    SHOW((SET_LAYOUT(other.b, ROWS, int64_t(16)), other.choose()));
    SHOW(plain(other));
    SHOW((SET_LAYOUT(batch.a, BATCH_COUNT, 2), batch.choose()));
    SHOW(plain(batch));
    for (auto each : {batch.c, batch.d})
        SET_LAYOUT(each, BATCH_COUNT, 2), SET_LAYOUT(each, STRIDED_BATCH_OFFSET, int64_t(128));
    SHOW(batch.choose());
    SHOW((SET(bias, EPILOGUE, CUBLASLT_EPILOGUE_BIAS), bias.choose()));
    SHOW(plain(bias));
    SHOW((SET(aux, EPILOGUE, CUBLASLT_EPILOGUE_GELU_AUX), aux.choose()));
    SHOW((SET(aux, EPILOGUE_AUX_LD, int64_t(20)), aux.choose()));
    SHOW((SET(aux, EPILOGUE_AUX_LD, int64_t(16)), aux.choose()));
    SHOW(plain(aux));
    SHOW(plain(p, &one, out + 1));
    Product empty(16, 8, 0);
    SHOW(plain(empty));
    SHOW((SET(aux, EPILOGUE_AUX_POINTER, out + 1024), plain(aux)));
    SHOW((SET(aux, EPILOGUE_AUX_LD, int64_t(20)), plain(aux)));
    SHOW((SET(aux, EPILOGUE_AUX_LD, int64_t(8)), plain(aux)));
    SHOW((SET(aux, EPILOGUE, CUBLASLT_EPILOGUE_DEFAULT), plain(aux)));
    SHOW((SET(aux, EPILOGUE, CUBLASLT_EPILOGUE_GELU), plain(aux)));
    SHOW((SET(p, BIAS_POINTER, in.data), plain(p)));
    SHOW((SET(p, EPILOGUE, CUBLASLT_EPILOGUE_RELU), plain(p)));
    ASK(cudaDeviceSynchronize());
}

static void random_mistakes()
{
    curandGenerator_t pseudo, quasi;
    Array<float> floats(16);
    Array<unsigned> bits(16);
    Array<unsigned long long> long_bits(16);

    SHOW(curandCreateGenerator(&pseudo, curandRngType_t(7)));
    SHOW(curandCreateGenerator(&pseudo, CURAND_RNG_PSEUDO_DEFAULT));
    SHOW(curandCreateGenerator(&quasi, CURAND_RNG_QUASI_SOBOL64));
    SHOW(curandGenerateUniform(nullptr, floats, 4));
    SHOW(curandGenerateUniform(pseudo, floats, 0));
    SHOW(curandGenerateNormal(pseudo, floats, 5, 0, 1));
    SHOW(curandGenerateLongLong(pseudo, long_bits, 4));
    SHOW(curandGeneratePoisson(pseudo, bits, 4, 0));
    SHOW(curandGeneratePoisson(pseudo, bits, 4, 500000));
    SHOW(curandSetQuasiRandomGeneratorDimensions(pseudo, 2));
    SHOW(curandSetQuasiRandomGeneratorDimensions(quasi, 20001));
    SHOW(curandSetQuasiRandomGeneratorDimensions(quasi, 3));
    SHOW(curandGenerate(quasi, bits, 3));
    SHOW(curandGenerateUniform(quasi, floats, 4));
    SHOW(curandGenerateNormal(quasi, floats, 3, 0, 1));
    SHOW(curandGenerateSeeds(quasi));
    ASK(cudaDeviceSynchronize());
    for (int type : {142, 141, 161, 121}) {
        float *fresh;
        cudaDeviceReset();
        cudaMalloc(&fresh, 64);
        curandCreateGenerator(&pseudo, curandRngType_t(type));
        SHOW(curandGenerateNormal(pseudo, fresh, 5, 0, 1));
        curandGenerateNormal(pseudo, fresh + 1, 4, 0, 1);
        ASK(cudaDeviceSynchronize());
    }
}

static void solver_mistakes()
{
    const auto LOWER = CUBLAS_FILL_MODE_LOWER;
    const auto VECTORS = CUSOLVER_EIG_MODE_VECTOR;
    cusolverDnHandle_t solver;
    cublasHandle_t blas;
    cublasXtHandle_t xt;
    Array<float> a(small_numbers<float>(1 << 12, 1)), out(1 << 12), work(1 << 22);
    Array<float *> list{a.data};
    Array<int> info{7}, pivots{1, 2, 3, 4};
    float host[4] = {};
    int size = 1 << 22, on_host;

    SHOW(cusolverDnCreate(&solver));
    SHOW(cusolverDnSpotrf_bufferSize(solver, LOWER, 4, a, 3, &on_host));
    SHOW(cusolverDnSpotrf(solver, LOWER, 4, a, 3, work, size, info));
    SHOW(cusolverDnSpotrf(solver, LOWER, -1, a, 4, work, size, info));
    SHOW(cusolverDnSpotrf(solver, LOWER, 0, a, 1, work, size, info));
    SHOW(cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_FULL, 4, a, 4, work, size, info));
    SHOW(cusolverDnSgetrs(solver, CUBLAS_OP_N, 4, 1, a, 4, pivots, out, 3, info));
    SHOW(cusolverDnSgeqrf(solver, 4, 4, a, 4, out, work, 0, info));
    SHOW(cusolverDnSorgqr(solver, 3, 4, 3, a, 4, a + 64, work, size, info));
    SHOW(cusolverDnSormqr(solver, CUBLAS_SIDE_LEFT, CUBLAS_OP_C, 4, 1, 4, a, 4, a + 64, a + 128, 4,
                          work, size, info));
    SHOW(cusolverDnSsyevd(solver, VECTORS, LOWER, 4, a, 4, out, work, 1, info));
    SHOW(cusolverDnSgesvd(solver, 'N', 'N', 3, 4, a, 3, out, nullptr, 3, nullptr, 4, work, size,
                          nullptr, info));
    SHOW(cusolverDnSgesvd(solver, 'X', 'N', 4, 4, a, 4, out, nullptr, 4, nullptr, 4, work, size,
                          nullptr, info));
    SHOW(cusolverDnSpotrsBatched(solver, LOWER, 4, 2, list, 4, list, 4, info, 1));
    ASK(cudaDeviceSynchronize());

    cublasCreate(&blas), cublasXtCreate(&xt);
    SHOW(cublasSgetrfBatched(blas, 4, list, 4, pivots, info, 0));
    SHOW(cublasSmatinvBatched(blas, 33, list, 33, list, 33, info, 1));
    SHOW(cublasSgetrsBatched(blas, CUBLAS_OP_N, 4, 1, list, 3, pivots, list, 4, &on_host, 1));
    SHOW(cublasXtSgemm(xt, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, host, 1, host, 1, &zero,
                       host + 1, 1));
    SHOW(cublasXtDeviceSelect(xt, 1, &(on_host = 99)));
    SHOW(cublasXtSetBlockDim(xt, 0));
}

int main(int, char **arguments)
{
    return run_group(arguments[1], {{"matmul_types", matmul_types},
                                    {"matmul_shapes", matmul_shapes},
                                    {"matmul_mistakes", matmul_mistakes},
                                    {"random_mistakes", random_mistakes},
                                    {"solver_mistakes", solver_mistakes}});
}
