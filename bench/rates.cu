/* Times one of rates.cuh's kernels, and then a plain OpenMP loop that does the same job and whose
 * result it must match. Takes and prints what main.c does, with `loop_ms` too; the size is fixed.
 */
#include "rates.cuh"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

#define CHECK(call) require((call) == 0, #call)

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "bench: %s failed\n", what);
    exit(EXIT_FAILURE);
}

struct Times {
    double best = 1e30, first = 0, total = 0;
};

template <class Work> static Times time_runs(int runs, Work work)
{
    Times times;

    for (int run = 0; run < runs; run++) {
        auto start = std::chrono::steady_clock::now();
        work();
        std::chrono::duration<double, std::milli> ms = std::chrono::steady_clock::now() - start;
        times = {std::min(times.best, ms.count()), run ? times.first : ms.count(),
                 times.total + ms.count()};
    }
    return times;
}

template <class T> static T *on_device(const std::vector<T> &values)
{
    T *copy;

    CHECK(cudaMalloc(&copy, values.size() * sizeof(T)));
    CHECK(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return copy;
}

template <class T> static CUtensorMap map_of(T *matrix, cuuint32_t side)
{
    constexpr bool is_half = sizeof(T) == sizeof(half);
    cuuint64_t extents[] = {M, M}, stride = M * sizeof(T);
    cuuint32_t box[] = {side, side}, steps[] = {1, 1};
    CUtensorMap map;

    CHECK(cuTensorMapEncodeTiled(
        &map, is_half ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2,
        matrix, extents, &stride, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
        is_half ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
        CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return map;
}

static cudaTextureObject_t image_of(float *pixels)
{
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp}};
    cudaTextureObject_t image;

    resource.res.pitch2D = {pixels, cudaCreateChannelDesc<float>(), SIDE, SIDE, SIDE * 4};
    CHECK(cudaCreateTextureObject(&image, &resource, &sampling, nullptr));
    return image;
}

int main(int count, char **arguments)
{
    enum { LOOP_RUNS = 20 };
    require(count == 4, "reading KIND 0 RUNS");
    std::vector<float> input(N + 16), wanted(N), got(N);
    std::mt19937 random(1);
    bool is_known = false;

    for (float &value : input)
        value = random() % 1024 / 1024.0F; /* exact in half precision */
    const float *a = input.data();
    float *w = wanted.data(), *in = on_device(input), *out;
    half *small = on_device(std::vector<half>(input.begin(), input.end()));
    CHECK(cudaMalloc(&out, N * sizeof *out));

    auto race = [&](const char *name, int results, int steps, auto launch, auto step) {
        if (strcmp(name, arguments[1]) != 0)
            return;
        Times kernel = time_runs(atoi(arguments[3]), [&] {
            launch();
            CHECK(cudaGetLastError());
            CHECK(cudaDeviceSynchronize());
        });
        Times loop = time_runs(LOOP_RUNS, [&] {
#pragma omp parallel for simd
            for (int i = 0; i < steps; i++)
                step(i);
        });
        CHECK(cudaMemcpy(got.data(), out, results * sizeof *out, cudaMemcpyDeviceToHost));
        for (int i = 0; i < results; i++)
            require(fabsf(got[i] - w[i]) <= 2e-3F * fabsf(w[i]), "checking the result");
        printf("{\"best_ms\": %g, \"first_ms\": %g, \"total_ms\": %g, \"loop_ms\": %g}\n",
               kernel.best, kernel.first, kernel.total, loop.best);
        is_known = true;
    };
    auto product_row = [=](int row) {
        float sums[M] = {};
        for (int k = 0; k < M; k++)
            for (int j = 0; j < M; j++)
                sums[j] += a[row * M + k] * a[M * M + k * M + j];
        std::copy(sums, sums + M, w + row * M);
    };
    auto blur_row = [=](int y) {
        for (int x = 0; x < SIDE; x++) {
            float sum = 0;
            for (int k = -2; k <= 2; k++)
                sum += a[y * SIDE + std::clamp(x + k, 0, SIDE - 1)];
            w[y * SIDE + x] = sum;
        }
    };
    auto count_all = [=](int) {
        std::fill(w, w + BINS, 0);
        for (int i = 0; i < N; i++)
            w[int(a[i] * BINS) % BINS]++;
    };
    auto softmax_row = [=](int row) {
        float e[32], sum = 0;
        for (int j = 0; j < 32; j++)
            sum += e[j] = expf(a[row * 32 + j]);
        for (int j = 0; j < 32; j++)
            w[row * 32 + j] = e[j] / sum;
    };
    cudaTextureObject_t image = image_of(in);
    Maps floats = {map_of(in, 32), map_of(in + M * M, 32)};
    Maps halfs = {map_of(small, 64), map_of(small + M * M, 64)};
    constexpr int STAGE_BYTES = sizeof(Pipeline<HalfTiles, 128>);
    CHECK(
        cudaFuncSetAttribute(warpgroups, cudaFuncAttributeMaxDynamicSharedMemorySize, STAGE_BYTES));

    /* clang-format off */
    race("math", N, N, [&] { math<<<N / 256, 256>>>(in, out); }, [=](int i) { w[i] = price(a[i]); });
    race("texture", N, SIDE, [&] { blur<<<dim3(SIDE / 16, SIDE / 16), dim3(16, 16)>>>(image, out); },
         blur_row);
    race("half", N, N, [&] { halves<<<N / 512, 256>>>((half2 *)small, (float2 *)out); },
         [=](int i) { w[i] = 2 * a[i] * a[i] + a[i]; });
    race("tensor", M * M, M, [&] { tensor<<<dim3(M / 16, M / 64), dim3(32, 4)>>>(small, out); },
         product_row);
    race("cp.async", M * M, M, [&] { staged<<<dim3(M / 16, M / 16), dim3(16, 16)>>>(in, out); },
         product_row);
    race("local", N, N, [&] { local<<<N / 256, 256>>>(in, out); },
         [=](int i) { w[i] = fullest(a + i); });
    race("atomic", BINS, 1, [&] { cudaMemset(out, 0, BINS * 4); scatter<<<N / 256, 256>>>(in, out); },
         count_all);
    race("softmax", N, N / 32, [&] { softmax<<<N / 128, 128>>>(in, out); }, softmax_row);
    race("mbarrier", M * M, M, [&] { mbarriers<<<dim3(M / 32, M / 32), 288>>>(floats, out); },
         product_row);
    race("wgmma", M * M, M, [&] { warpgroups<<<dim3(M / 64, M / 64), 160, STAGE_BYTES>>>(halfs, out); },
         product_row);
    /* clang-format on */
    require(is_known, "finding the kind");
    return cudaDeviceReset();
}
