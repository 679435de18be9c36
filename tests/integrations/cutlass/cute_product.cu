// A product written with CuTe, all of whose copies are one line of a header. The tile of A is
// stored across the banks.
#include <cute/tensor.hpp>

#include <cstdio>
#include <vector>

using namespace cute;

constexpr int N = 256;

template <class Tile, class Threads, class Product>
__global__ void multiply(const float *a, const float *b, float *c, Tile tile, Threads threads,
                         Product product)
{
    __shared__ float a_words[128 * 32], b_words[128 * 32];
    auto square = make_layout(make_shape(Int<N>{}, Int<N>{}), LayoutRight{});
    auto place = make_coord(blockIdx.x, blockIdx.y, _);
    Tensor a_tiles =
        local_tile(make_tensor(make_gmem_ptr(a), square), tile, place, Step<_1, X, _1>{});
    Tensor b_tiles =
        local_tile(make_tensor(make_gmem_ptr(b), square), tile, place, Step<X, _1, _1>{});
    Tensor c_tile =
        local_tile(make_tensor(make_gmem_ptr(c), square), tile, place, Step<_1, _1, X>{});
    Tensor as = make_tensor(make_smem_ptr(a_words), Layout<Shape<_128, _32>>{});
    Tensor bs = make_tensor(make_smem_ptr(b_words), Layout<Shape<_128, _32>, Stride<_32, _1>>{});
    auto own = product.get_slice(threadIdx.x);
    Tensor sums = own.make_fragment_C(own.partition_C(c_tile));

    clear(sums);
    for (int k = 0; k < size<2>(a_tiles); k++) {
        auto part = [&](auto whole) { return local_partition(whole, threads, threadIdx.x); };
        copy(part(a_tiles(_, _, k)), part(as)); // copies A
        copy(part(b_tiles(_, _, k)), part(bs)); // copies B
        __syncthreads();
        gemm(product, own.partition_A(as), own.partition_B(bs), sums); // multiplies
        __syncthreads();
    }
    copy(sums, own.partition_C(c_tile)); // stores C
}

int main()
{
    std::vector<float> host(N * N, 1);
    float *a, *c;

    cudaMalloc(&a, N * N * sizeof(float));
    cudaMalloc(&c, N * N * sizeof(float));
    cudaMemcpy(a, host.data(), N * N * sizeof(float), cudaMemcpyHostToDevice);
    multiply<<<dim3(N / 128, N / 128), 256>>>(
        a, a, c, Shape<_128, _128, _32>{}, Layout<Shape<_8, _32>, Stride<_32, _1>>{},
        make_tiled_mma(UniversalFMA<float>{}, Layout<Shape<_16, _16, _1>>{}));
    cudaMemcpy(host.data(), c, N * N * sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g\n", host.back());
    return cudaFree(a) || cudaFree(c);
}
