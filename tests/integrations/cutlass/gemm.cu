// D = alpha A B + beta C by one of CUTLASS's kernels for Hopper, which -DFORM names. It prints a
// digest of D; digests.tsv has an H100's.
#include "../../recorded/digests.cuh"

#include <cutlass/cutlass.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/util/packed_stride.hpp>
#include <vector>

using cute::Int;
using cutlass::bfloat16_t;
using cutlass::float_e4m3_t;
using cutlass::tfloat32_t;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;
namespace gemm = cutlass::gemm;
namespace epilogue = cutlass::epilogue;

template <int X, int Y, int Z = 1> using Size = cute::Shape<Int<X>, Int<Y>, Int<Z>>;

struct Cooperative {
    using Result = float;
    using LayoutA = RowMajor;
    using LayoutB = ColumnMajor;
    using Cluster = Size<2, 1>;
    using Mainloop = gemm::KernelTmaWarpSpecializedCooperative;
    using Epilogue = epilogue::TmaWarpSpecializedCooperative;
    using Scheduler = void;
    static constexpr int ROWS = 128;
};

struct PingPong : Cooperative {
    using Result = bfloat16_t;
    using Cluster = Size<2, 2>;
    using Mainloop = gemm::KernelTmaWarpSpecializedPingpong;
    using Epilogue = epilogue::TmaWarpSpecialized;
    static constexpr int ROWS = 64;
};

template <class T, class Base> struct Of : Base {
    using Factor = T;
};

using bf16_cooperative = Of<bfloat16_t, Cooperative>;
using tf32_cooperative = Of<tfloat32_t, Cooperative>;
using fp8_cooperative = Of<float_e4m3_t, Cooperative>;
using tf32_pingpong = Of<tfloat32_t, PingPong>;

struct bf16_pingpong : Of<bfloat16_t, PingPong> {
    using LayoutA = ColumnMajor;
    using LayoutB = RowMajor;
};

struct fp8_pingpong : Of<float_e4m3_t, PingPong> {
    using Mainloop = gemm::KernelTmaWarpSpecializedPingpongFP8FastAccum;
};

// wgmma cannot transpose tf32, so A goes through registers.
struct tf32_from_registers : tf32_cooperative {
    using LayoutA = ColumnMajor;
    using Epilogue = epilogue::NoSmemWarpSpecialized;
};

struct bf16_stream_k : bf16_cooperative {
    using Scheduler = gemm::StreamKScheduler;
};

struct bf16_one_tile : Of<bfloat16_t, PingPong> {
    using Cluster = Size<1, 2>;
    using Mainloop = gemm::KernelTmaWarpSpecialized;
};

using Factor = FORM::Factor;
using Result = FORM::Result;
using Tile = Size<FORM::ROWS, 128, 128 / sizeof(Factor)>;
template <class T> constexpr int ALIGNMENT = 16 / sizeof(T);

using Epilogue = epilogue::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, FORM::Cluster,
    epilogue::collective::EpilogueTileAuto, float, float, Result, RowMajor, ALIGNMENT<Result>,
    Result, RowMajor, ALIGNMENT<Result>, FORM::Epilogue>::CollectiveOp;
using Mainloop = gemm::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Factor, FORM::LayoutA, ALIGNMENT<Factor>,
    Factor, FORM::LayoutB, ALIGNMENT<Factor>, float, Tile, FORM::Cluster,
    gemm::collective::StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>,
    FORM::Mainloop>::CollectiveOp;
using Kernel = gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue,
                                           FORM::Scheduler>;
using Gemm = gemm::device::GemmUniversalAdapter<Kernel>;

template <class T> static T *random_matrix(int count, int seed)
{
    std::vector<T> values(count);
    T *matrix;
    for (int i = 0; i < count; i++)
        values[i] = T(4 * uniform(uint64_t(seed) << 32 | i) - 2);
    cudaMalloc(&matrix, count * sizeof(T));
    cudaMemcpy(matrix, values.data(), count * sizeof(T), cudaMemcpyHostToDevice);
    return matrix;
}

template <class Stride> static Stride packed(int rows, int columns)
{
    return cutlass::make_cute_packed_stride(Stride{}, {rows, columns, 1});
}

int main()
{
    // No side is a multiple of the tile's, and with few multiprocessors each block has many tiles.
    constexpr int M = 336, N = 464, K = 720, MULTIPROCESSORS = 8;
    Factor *a = random_matrix<Factor>(M * K, 1), *b = random_matrix<Factor>(N * K, 2);
    Result *c = random_matrix<Result>(M * N, 3), *d;
    std::vector<unsigned char> bytes(M * N * sizeof(Result));
    void *workspace;
    uint64_t sum = 0;

    cudaMalloc(&d, bytes.size());
    Gemm::Arguments arguments{
        gemm::GemmUniversalMode::kGemm,
        {M, N, K, 1},
        {a, packed<Kernel::StrideA>(M, K), b, packed<Kernel::StrideB>(N, K)},
        {{1.5f, -0.5f}, c, packed<Kernel::StrideC>(M, N), d, packed<Kernel::StrideD>(M, N)},
        {0, MULTIPROCESSORS}};
    cudaMalloc(&workspace, Gemm::get_workspace_size(arguments));
    if (Gemm::can_implement(arguments) != cutlass::Status::kSuccess ||
        Gemm().run(arguments, workspace) != cutlass::Status::kSuccess ||
        cudaMemcpy(bytes.data(), d, bytes.size(), cudaMemcpyDeviceToHost))
        return 1;
    for (unsigned char byte : bytes)
        sum = scrambled(sum ^ byte);
    printf("%08x\n", unsigned(sum));
    for (void *buffer : std::initializer_list<void *>{a, b, c, d, workspace})
        cudaFree(buffer);
}
