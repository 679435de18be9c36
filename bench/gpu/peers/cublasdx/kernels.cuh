// Two batched kernels around cuBLASDx, which multiplies matrices that lie in shared memory. In
// both, threadIdx.x counts the threads that share a product, and threadIdx.y the products.
#pragma once

#include "../../jobs/gemm_shapes.h"

#include <cublasdx.hpp>
#include <cuda_pipeline.h>

#include <algorithm>
#include <numeric>

namespace dx = cublasdx;

constexpr int VECTOR_BYTES = 16;

constexpr int round_up(int number, int step)
{
    return (number + step - 1) / step * step;
}

// What the matrices hold, and what their products are summed in.
template <class RealType, bool IS_COMPLEX> struct Numbers {
    using Real = RealType;
    using RealSum = std::conditional_t<sizeof(Real) == 2, float, Real>;
    using Element = std::conditional_t<IS_COMPLEX, dx::complex<Real>, Real>;
    using Sum = std::conditional_t<IS_COMPLEX, dx::complex<RealSum>, RealSum>;
    static constexpr dx::type kind = IS_COMPLEX ? dx::type::complex : dx::type::real;
};

template <class N, int ROWS, int COLUMNS, int DEPTH, bool TRANSPOSES_A, bool TRANSPOSES_B,
          int ALIGNMENT>
using Description =
    decltype(dx::Size<ROWS, COLUMNS, DEPTH>() +
             dx::Precision<typename N::Real, typename N::Real, typename N::RealSum>() +
             dx::Type<N::kind>() + dx::Function<dx::function::MM>() +
             dx::Arrangement<TRANSPOSES_A ? dx::row_major : dx::col_major,
                             TRANSPOSES_B ? dx::row_major : dx::col_major, dx::col_major>() +
             dx::Alignment<ALIGNMENT, ALIGNMENT, VECTOR_BYTES>() + dx::SM<DX_ARCH>() + dx::Block());

template <class Incomplete, int THREADS>
using WithThreads =
    decltype(Incomplete() + dx::BlockDim<THREADS ? THREADS : Incomplete::suggested_block_dim.x>());

template <int ROWS, int COLUMNS, int LEADING, bool IS_TRANSPOSED = false>
using Matrix = cute::Layout<
    cute::Shape<cute::Int<ROWS>, cute::Int<COLUMNS>>,
    cute::Stride<cute::Int<IS_TRANSPOSED ? LEADING : 1>, cute::Int<IS_TRANSPOSED ? 1 : LEADING>>>;

template <class Layout, class T> __device__ auto in_global(T *first)
{
    return cute::make_tensor(cute::make_gmem_ptr(first), Layout{});
}

template <class Layout, class T> __device__ auto in_shared(T *first)
{
    return cute::make_tensor(cute::make_smem_ptr(first), Layout{});
}

template <class Element, int ALIGNMENT, class Sums, class Tensor, class Partitioner>
__device__ void store_sums(const Sums &sums, Tensor target, const Partitioner &partitioner)
{
    auto rounded = dx::make_fragment_like<Element>(sums);

#pragma unroll
    for (int i = 0; i < cute::size(sums); i++)
        rounded(i) = Element(sums(i));
    dx::copy_fragment<ALIGNMENT>(rounded, target, partitioner);
}

struct Tiling {
    int threads = 0; // 0 for the number that cuBLASDx suggests
    int column_tiles = 1, depth_slices = 1;
    bool pads = false; // to whole fragments, which frees the product from bounds checks
    bool stores_through_shared = false;
};

// Each tile of C sums over slices of A and B. One slice is copied while the last is multiplied.
template <class N, Shape S, Tiling T> struct Tiled {
    using Element = typename N::Element;
    static constexpr int size = sizeof(Element), vector = VECTOR_BYTES / size;
    static constexpr int columns = S.n / T.column_tiles, depth = S.k / T.depth_slices;
    static constexpr int fragment = size == 2 ? 32 : 16;
    static constexpr int full_rows = T.pads ? round_up(S.m, fragment) : S.m;
    static constexpr int full_columns = T.pads ? round_up(columns, fragment) : columns;
    static constexpr int full_depth = T.pads ? round_up(depth, size == 2 ? 16 : 4) : depth;

    using Blas = WithThreads<Description<N, full_rows, full_columns, full_depth, S.transposes_a,
                                         S.transposes_b, VECTOR_BYTES>,
                             T.threads>;

    // Columns that are an odd number of vectors apart fall on different banks.
    static constexpr int skewed(int length)
    {
        return length % (2 * vector) == 0 ? length + vector : length;
    }
    static constexpr int lda = skewed(S.transposes_a ? full_depth : full_rows);
    static constexpr int ldb = skewed(S.transposes_b ? full_columns : full_depth);
    static constexpr int ldc = skewed(full_rows);

    using SuggestedA = decltype(Blas::suggest_layout_smem_a().layout);
    using SuggestedB = decltype(Blas::suggest_layout_smem_b().layout);
    template <class Padded, class Suggested>
    using Either = std::conditional_t<T.pads, Padded, Suggested>;
    using FullA = Either<Matrix<full_rows, full_depth, lda, S.transposes_a>, SuggestedA>;
    using FullB = Either<Matrix<full_depth, full_columns, ldb, S.transposes_b>, SuggestedB>;
    using FilledA = Either<Matrix<S.m, depth, lda, S.transposes_a>, SuggestedA>;
    using FilledB = Either<Matrix<depth, columns, ldb, S.transposes_b>, SuggestedB>;
    using GlobalA = Matrix<S.m, depth, S.transposes_a ? S.k : S.m, S.transposes_a>;
    using GlobalB = Matrix<depth, columns, S.transposes_b ? S.n : S.k, S.transposes_b>;
    using GlobalC = Matrix<S.m, columns, S.m>;

    static constexpr int a_room = round_up(cute::cosize_v<FullA>, 8 * vector);
    static constexpr int slice_room = a_room + round_up(cute::cosize_v<FullB>, 8 * vector);
    static constexpr int operands_room = std::min(T.depth_slices, 2) * slice_room;
    static constexpr int c_room = T.stores_through_shared * round_up(ldc * full_columns, vector);
    static constexpr int room = std::max(operands_room, c_room);

    static constexpr int threads = Blas::block_dim.x;
    static constexpr int teams = std::max(1, std::min(128 / threads, 32768 / (room * size)));
    static constexpr int shared_bytes = teams * room * size;
    static constexpr int products_in_a_block = teams, blocks_for_a_product = T.column_tiles;

    static constexpr int a_slice_step = depth * (S.transposes_a ? 1 : S.m);
    static constexpr int b_slice_step = depth * (S.transposes_b ? S.n : 1);
    static constexpr int b_tile_step = columns * (S.transposes_b ? 1 : S.k);
    static constexpr int alignment(int matrix, int slice_step, int tile_step)
    {
        return size *
               std::gcd(std::gcd(vector, matrix), std::gcd(slice_step * (T.depth_slices > 1),
                                                           tile_step * (T.column_tiles > 1)));
    }
    static constexpr int a_alignment = alignment(S.m * S.k, a_slice_step, 0);
    static constexpr int b_alignment = alignment(S.k * S.n, b_slice_step, b_tile_step);
    static constexpr int c_alignment = alignment(S.m * S.n, 0, S.m *columns);

    static __device__ void run(const Element *a, const Element *b, Element *c, int batch,
                               Element *shared)
    {
        // Teams past the end repeat the last product, since all must reach the barriers.
        const size_t product = min(blockIdx.x / T.column_tiles * teams + threadIdx.y, batch - 1);
        const int tile = blockIdx.x % T.column_tiles;
        const auto partitioner = Blas::suggest_partitioner();
        auto sums = partitioner.make_accumulator_fragment();

        a += product * S.m * S.k;
        b += product * S.k * S.n + tile * b_tile_step;
        c += product * S.m * S.n + tile * S.m * columns;
        shared += threadIdx.y * room;
        if constexpr (full_depth > depth) {
            for (int i = threadIdx.x; i < operands_room / vector; i += threads)
                reinterpret_cast<int4 *>(shared)[i] = {};
            __syncthreads();
        }

        const auto fetch = [&](int slice) {
            Element *const target = shared + slice % 2 * slice_room;
            dx::copy<Blas, a_alignment>(in_global<GlobalA>(a + slice * a_slice_step),
                                        in_shared<FilledA>(target));
            dx::copy<Blas, b_alignment>(in_global<GlobalB>(b + slice * b_slice_step),
                                        in_shared<FilledB>(target + a_room));
        };
        dx::clear(sums);
        fetch(0);
#pragma unroll 1
        for (int slice = 0; slice < T.depth_slices; slice++) {
            Element *const operands = shared + slice % 2 * slice_room;
            dx::copy_wait();
            if (slice + 1 < T.depth_slices)
                fetch(slice + 1);
            Blas().execute(in_shared<FullA>(operands), in_shared<FullB>(operands + a_room), sums);
        }

        if constexpr (T.stores_through_shared) {
            __syncthreads();
            store_sums<Element, VECTOR_BYTES>(
                sums, in_shared<Matrix<full_rows, full_columns, ldc>>(shared), partitioner);
            __syncthreads();
            dx::copy<Blas, c_alignment>(in_shared<Matrix<S.m, columns, ldc>>(shared),
                                        in_global<GlobalC>(c));
        } else if constexpr (T.pads) {
#pragma unroll
            for (int i = 0; i < cute::size(sums); i++) {
                const auto [row, column] = partitioner.map_fragment_index(i);
                if (partitioner.is_thread_active() && row < S.m && column < columns)
                    c[row + column * S.m] = Element(sums(i));
            }
        } else {
            store_sums<Element, c_alignment>(sums, in_global<GlobalC>(c), partitioner);
        }
    }
};

// For small matrices. A block moves a run of them as one array, in whole vectors whatever their
// sizes, and each warp multiplies some.
template <class N, Shape S> struct Bundled {
    using Element = typename N::Element;
    static constexpr int size = sizeof(Element), vector = VECTOR_BYTES / size;
    static constexpr int a_count = S.m * S.k, b_count = S.k * S.n, c_count = S.m * S.n;
    static constexpr int product_bytes = size * (a_count + b_count + c_count);
    static constexpr int alignment = size * std::gcd(vector, std::gcd(S.m, std::gcd(S.n, S.k)));

    static constexpr int threads = 32, teams = 4;
    static constexpr int products_in_a_block =
        round_up(std::max(1, 16384 / product_bytes), std::max(teams, VECTOR_BYTES / alignment));
    static constexpr int blocks_for_a_product = 1;
    static constexpr int shared_bytes = products_in_a_block * product_bytes;

    using Blas =
        WithThreads<Description<N, S.m, S.n, S.k, S.transposes_a, S.transposes_b, alignment>,
                    threads>;

    template <class CopyVector>
    static __device__ void copy(Element *to, const Element *from, int count, CopyVector copy_vector)
    {
        const int thread = threadIdx.y * threads + threadIdx.x, whole = count / vector * vector;

        for (int i = thread * vector; i < whole; i += teams * threads * vector)
            copy_vector((int4 *)(to + i), (const int4 *)(from + i));
        if (whole + thread < count)
            to[whole + thread] = from[whole + thread];
    }

    static __device__ void run(const Element *a, const Element *b, Element *c, int batch,
                               Element *all_a)
    {
        using A = Matrix<S.m, S.k, S.transposes_a ? S.k : S.m, S.transposes_a>;
        using B = Matrix<S.k, S.n, S.transposes_b ? S.n : S.k, S.transposes_b>;
        const size_t first = size_t(blockIdx.x) * products_in_a_block;
        const int products = min(products_in_a_block, int(batch - first));
        Element *const all_b = all_a + products_in_a_block * a_count;
        Element *const all_c = all_b + products_in_a_block * b_count;
        const auto fetch = [](int4 *to, const int4 *from) {
            __pipeline_memcpy_async(to, from, VECTOR_BYTES);
        };
        const auto partitioner = Blas::suggest_partitioner();

        copy(all_a, a + first * a_count, products * a_count, fetch);
        copy(all_b, b + first * b_count, products * b_count, fetch);
        dx::copy_wait();
        for (int product = threadIdx.y; product < products; product += teams) {
            auto sums = partitioner.make_accumulator_fragment();
            dx::clear(sums);
            Blas().execute(in_shared<A>(all_a + product * a_count),
                           in_shared<B>(all_b + product * b_count), sums);
            store_sums<Element, alignment>(
                sums, in_shared<Matrix<S.m, S.n, S.m>>(all_c + product * c_count), partitioner);
        }
        __syncthreads();
        copy(c + first * c_count, all_c, products * c_count,
             [](int4 *to, const int4 *from) { *to = *from; });
    }
};

template <class Kernel, class Element = typename Kernel::Element>
__global__ void __launch_bounds__(Kernel::threads *Kernel::teams)
    multiply(const Element *a, const Element *b, Element *c, int batch)
{
#ifdef __CUDA_ARCH__ // The host's pass would take as long again.
    extern __shared__ __align__(128) char shared[];
    Kernel::run(a, b, c, batch, reinterpret_cast<Element *>(shared));
#endif
}
