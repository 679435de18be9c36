// cuBLASDx's kernels for one TYPE of jobs/gemm.h and a list of SHAPES: a few for each shape. A
// kernel takes seconds and 500 MB to compile, so each of PARTS objects has only its PART of the
// list.
#include "../../jobs/gemm.h"
#include "kernels.cuh"

#include <bit>

namespace
{

using Reals = std::tuple<__half, __nv_bfloat16, float, double>; // in the order of Real
using Ours = Numbers<std::tuple_element_t<size_t(TYPE.real), Reals>, TYPE.parts == 2>;
using Element = Ours::Element;

constexpr int MOST_SHARED_BYTES = commondx::device_info<DX_ARCH>::shared_memory();

template <class Kernel> Work prepare(const Product &product, const Arrays &arrays)
{
    const int batch = product.gemm.batch;
    const int blocks = round_up(batch, Kernel::products_in_a_block) / Kernel::products_in_a_block *
                       Kernel::blocks_for_a_product;

    OK(cudaFuncSetAttribute(multiply<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                            Kernel::shared_bytes));
    return [=] {
        multiply<Kernel><<<blocks, dim3(Kernel::threads, Kernel::teams), Kernel::shared_bytes>>>(
            (Element *)arrays.in, (Element *)product.b(arrays), (Element *)arrays.out, batch);
        OK(cudaGetLastError());
    };
}

template <class Kernel> void add(std::vector<Side> &sides, const Product &product, std::string name)
{
    if constexpr (Kernel::shared_bytes <= MOST_SHARED_BYTES)
        sides.push_back({"cuBLASDx", name + ", " + std::to_string(Kernel::threads) + " threads",
                         std::bind_front(prepare<Kernel>, product)});
}

// The fewest equal parts that leave at most `most` in each, if possible in whole vectors. It is 0
// if they would be slivers.
constexpr int parts_of(int length, int most)
{
    if (length <= most)
        return 1;
    for (int part = most / 4 * 4; 2 * part >= most - 1; part -= 4)
        if (length % part == 0)
            return length / part;
    for (int part = most; part >= 8; part--)
        if (length % part == 0)
            return length / part;
    return 0;
}

// Enough threads to hold a tile's sums in `bytes` each.
constexpr int threads_for(int sums, int bytes)
{
    return std::clamp<int>(std::bit_ceil(sums * sizeof(Ours::Sum) / bytes), 32,
                           sizeof(Element) == 2 ? 256 : 512);
}

template <Shape S> void add_variants(std::vector<Side> &sides, const Product &product)
{
    constexpr int operand_bytes = (S.m + S.n) * S.k * sizeof(Element);
    constexpr int column_tiles = parts_of(S.n, 128 * 1024 / sizeof(Ours::Sum) / S.m);
    constexpr int slices = parts_of(S.k, std::max<int>(16, 128 / sizeof(Element)) * 5 / 4);
    constexpr bool is_ragged = S.m % 16 != 0 || S.n % 16 != 0;
    constexpr bool fits_whole = operand_bytes <= MOST_SHARED_BYTES && column_tiles == 1;
    constexpr int threads = threads_for(S.m * S.n / std::max(column_tiles, 1), 256);

    if (product.shape != S)
        return;
    if constexpr (fits_whole) {
        add<Tiled<Ours, S, Tiling{}>>(sides, product, "as suggested");
        if constexpr (S.m * S.n >= 8 * 8)
            add<Tiled<Ours, S,
                      Tiling{threads_for(S.m * S.n, 128), 1, 1, is_ragged && S.m * S.n > 8 * 8,
                             true}>>(sides, product, "stored through shared memory");
    }
    if constexpr (operand_bytes <= 6 * 1024)
        add<Bundled<Ours, S>>(sides, product, "bundled");
    if constexpr (operand_bytes >= 32 * 1024 && slices > 1 && column_tiles > 0)
        add<Tiled<Ours, S, Tiling{threads, column_tiles, slices, is_ragged, sizeof(Element) == 2}>>(
            sides, product, "in slices");
}

std::vector<Side> cublasdx_sides(const Product &product)
{
    std::vector<Side> sides;

    if (product.type.heddle == TYPE.heddle)
        [&]<size_t... INDEX>(std::index_sequence<INDEX...>) {
            (add_variants<SHAPES[PART + INDEX * PARTS]>(sides, product), ...);
        }(std::make_index_sequence<(std::size(SHAPES) - PART + PARTS - 1) / PARTS>());
    return sides;
}

const GemmPeer registered = compiled_gemm_peers().emplace_back(cublasdx_sides);

} // namespace
