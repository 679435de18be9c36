// Products of square matrices, from the plainest to those on tensor cores.
#include "../cases.cuh"

#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

using namespace nvcuda;

template <class T, bool IS_COALESCED>
__global__ void direct(int n, const T *a, const T *b, float *c)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int row = IS_COALESCED ? y : x, column = IS_COALESCED ? x : y;
    T sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

__global__ void accumulating(int n, const float *a, const float *b, float *c)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    for (int k = 0; k < n; k++)
        c[row * n + column] += a[row * n + k] * b[k * n + column];
}

template <int SIDE> __global__ void tiled(int n, const float *a, const float *b, float *c)
{
    __shared__ float as[SIDE][SIDE], bs[SIDE][SIDE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * SIDE + y,
        column = blockIdx.x * SIDE + x;
    float sum = 0;
    for (int k = 0; k < n; k += SIDE) {
        as[y][x] = a[row * n + k + x];
        bs[y][x] = b[(k + y) * n + column];
        __syncthreads();
        for (int i = 0; i < SIDE; i++)
            sum += as[y][i] * bs[i][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

// Each of 256 threads has a square of the result in registers.
template <int EACH> __global__ void blocked(int n, const float *a, const float *b, float *c)
{
    constexpr int SIDE = 16 * EACH, DEPTH = 8;
    __shared__ float as[DEPTH][SIDE], bs[DEPTH][SIDE];
    int x = threadIdx.x % 16 * EACH, y = threadIdx.x / 16 * EACH;
    float sums[EACH][EACH] = {};
    a += blockIdx.y * SIDE * n, b += blockIdx.x * SIDE;
    for (int k = 0; k < n; k += DEPTH) {
#pragma unroll
        for (int part = 0; part < SIDE * DEPTH; part += 256) {
            int i = part + threadIdx.x;
            as[i % DEPTH][i / DEPTH] = a[i / DEPTH * n + k + i % DEPTH];
            bs[i / SIDE][i % SIDE] = b[(k + i / SIDE) * n + i % SIDE];
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < DEPTH; i++)
            for (int r = 0; r < EACH; r++)
                for (int s = 0; s < EACH; s++)
                    sums[r][s] += as[i][y + r] * bs[i][x + s];
        __syncthreads();
    }
    for (int r = 0; r < EACH; r++)
        for (int s = 0; s < EACH; s++)
            c[(blockIdx.y * SIDE + y + r) * n + blockIdx.x * SIDE + x + s] = sums[r][s];
}

using FragmentA = wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>;
using FragmentB = wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major>;
using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

template <int EACH> struct WarpTile {
    Sums sums[EACH][EACH];

    __device__ WarpTile()
    {
        for (int i = 0; i < EACH * EACH; i++)
            wmma::fill_fragment(sums[i / EACH][i % EACH], 0);
    }
    __device__ void add(const half *a, int a_pitch, const half *b, int b_pitch)
    {
        FragmentA left[EACH];
        FragmentB right[EACH];
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            wmma::load_matrix_sync(left[i], a + 16 * i * a_pitch, a_pitch);
            wmma::load_matrix_sync(right[i], b + 16 * i, b_pitch);
        }
#pragma unroll
        for (int i = 0; i < EACH * EACH; i++)
            wmma::mma_sync(sums[i / EACH][i % EACH], left[i / EACH], right[i % EACH],
                           sums[i / EACH][i % EACH]);
    }
    __device__ void store(float *c, int n)
    {
#pragma unroll
        for (int i = 0; i < EACH * EACH; i++)
            wmma::store_matrix_sync(c + 16 * (i / EACH * n + i % EACH), sums[i / EACH][i % EACH], n,
                                    wmma::mem_row_major);
    }
};

// Blocks have four warps, two by two.
template <int EACH> __global__ void tensor_direct(int n, const half *a, const half *b, float *c)
{
    int row = (blockIdx.y * 2 + threadIdx.x / 64) * 16 * EACH,
        column = (blockIdx.x * 2 + threadIdx.x / 32 % 2) * 16 * EACH;
    WarpTile<EACH> tile;
    for (int k = 0; k < n; k += 16)
        tile.add(a + row * n + k, n, b + k * n + column, n);
    tile.store(c + row * n + column, n);
}

template <int EACH, int PAD, int STAGES>
__global__ void tensor_tiled(int n, const half *a, const half *b, float *c)
{
    constexpr int SIDE = 32 * EACH, DEPTH = 32;
    __shared__ __align__(32) half as[STAGES][SIDE][DEPTH + PAD], bs[STAGES][DEPTH][SIDE + PAD];
    int row = threadIdx.x / 64 * 16 * EACH, column = threadIdx.x / 32 % 2 * 16 * EACH;
    auto move = [](half *to, const half *from) {
        if (STAGES > 1)
            __pipeline_memcpy_async(to, from, 16);
        else
            *(int4 *)to = *(const int4 *)from;
    };
    auto fetch = [&](int step) {
#pragma unroll
        for (int part = 0; part < SIDE * DEPTH && step * DEPTH < n; part += 1024) {
            int i = part + threadIdx.x * 8, k = step * DEPTH;
            move(&as[step % STAGES][i / DEPTH][i % DEPTH],
                 a + (blockIdx.y * SIDE + i / DEPTH) * n + k + i % DEPTH);
            move(&bs[step % STAGES][i / SIDE][i % SIDE],
                 b + (k + i / SIDE) * n + blockIdx.x * SIDE + i % SIDE);
        }
        if (STAGES > 1)
            __pipeline_commit();
    };
    WarpTile<EACH> tile;
    for (int step = 0; step < STAGES - 1; step++)
        fetch(step);
    for (int step = 0; step < n / DEPTH; step++) {
        fetch(step + STAGES - 1);
        if (STAGES > 1)
            __pipeline_wait_prior(STAGES - 1);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k += 16)
            tile.add(&as[step % STAGES][row][k], DEPTH + PAD, &bs[step % STAGES][k][column],
                     SIDE + PAD);
        __syncthreads();
    }
    tile.store(c + (blockIdx.y * SIDE + row) * n + blockIdx.x * SIDE + column, n);
}

template <int EACH> __global__ void tensor_chain(int rounds, const half *a, float *c)
{
    FragmentA left;
    FragmentB right;
    WarpTile<EACH> tile;
    wmma::load_matrix_sync(left, a, 16);
    wmma::load_matrix_sync(right, a + 256, 16);
    for (int i = 0; i < EACH * EACH; i++)
        wmma::fill_fragment(tile.sums[i / EACH][i % EACH], i);
    for (int round = 0; round < rounds / EACH / EACH; round++)
#pragma unroll
        for (int i = 0; i < EACH * EACH; i++)
            wmma::mma_sync(tile.sums[i / EACH][i % EACH], left, right,
                           tile.sums[i / EACH][i % EACH]);
    tile.store(c + (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 256 * EACH * EACH, 16 * EACH);
}

static dim3 squares(int n, int side)
{
    return dim3(n / side, n / side);
}

void run_cases()
{
    constexpr int MOST = 2048 * 2048;
    Array<float> a(MOST, random_unit), b(MOST, random_unit), c(MOST);
    Array<double> wide(MOST, random_unit);
    Array<half> x(MOST, random_unit), y(MOST, random_unit);

    for (int n : {256, 1024}) {
        std::string family = numbered("product", n);
        CASE(family + "/direct16", "memory", c,
             direct<float, true><<<squares(n, 16), dim3(16, 16)>>>(n, a, b, c));
        CASE(family + "/direct32", "memory", c,
             direct<float, true><<<squares(n, 32), dim3(32, 32)>>>(n, a, b, c));
        CASE(family + "/uncoalesced", "memory", c,
             direct<float, false><<<squares(n, 16), dim3(16, 16)>>>(n, a, b, c));
        CASE(family + "/doubles", "memory", c,
             direct<double, true><<<squares(n, 16), dim3(16, 16)>>>(n, wide, wide, c));
        CASE(family + "/accumulating", "latency", c,
             accumulating<<<squares(n, 16), dim3(16, 16)>>>(n, a, b, c));
        CASE(family + "/tiled8", "memory", c, tiled<8><<<squares(n, 8), dim3(8, 8)>>>(n, a, b, c));
        CASE(family + "/tiled16", "memory", c,
             tiled<16><<<squares(n, 16), dim3(16, 16)>>>(n, a, b, c));
        CASE(family + "/tiled32", "memory", c,
             tiled<32><<<squares(n, 32), dim3(32, 32)>>>(n, a, b, c));
        CASE(family + "/blocked2", "compute", c, blocked<2><<<squares(n, 32), 256>>>(n, a, b, c));
        CASE(family + "/blocked4", "compute", c, blocked<4><<<squares(n, 64), 256>>>(n, a, b, c));
        CASE(family + "/blocked8", "compute", c, blocked<8><<<squares(n, 128), 256>>>(n, a, b, c));
    }
    CASE("product2048/blocked4", "compute", c,
         blocked<4><<<squares(2048, 64), 256>>>(2048, a, b, c));
    CASE("product2048/blocked8", "compute", c,
         blocked<8><<<squares(2048, 128), 256>>>(2048, a, b, c));
    for (int n : {512, 2048}) {
        std::string family = numbered("tensor", n);
        CASE(family + "/direct1", "tensor", c,
             tensor_direct<1><<<squares(n, 32), 128>>>(n, x, y, c));
        CASE(family + "/direct4", "tensor", c,
             tensor_direct<4><<<squares(n, 128), 128>>>(n, x, y, c));
        CASE(family + "/tiled2", "tensor", c,
             tensor_tiled<2, 0, 1><<<squares(n, 64), 128>>>(n, x, y, c));
        CASE(family + "/padded2", "tensor", c,
             tensor_tiled<2, 8, 1><<<squares(n, 64), 128>>>(n, x, y, c));
        CASE(family + "/padded4", "tensor", c,
             tensor_tiled<4, 8, 1><<<squares(n, 128), 128>>>(n, x, y, c));
        CASE(family + "/staged4", "tensor", c,
             tensor_tiled<4, 8, 2><<<squares(n, 128), 128>>>(n, x, y, c));
        CASE(family + "/staged2", "tensor", c,
             tensor_tiled<2, 8, 4><<<squares(n, 64), 128>>>(n, x, y, c));
    }
    for (int threads : {128, 512}) {
        CASE(numbered("tensor_chain", threads) + "/1", "tensor", c,
             tensor_chain<1><<<132, threads>>>(1024, x, c));
        CASE(numbered("tensor_chain", threads) + "/4", "tensor", c,
             tensor_chain<2><<<132, threads>>>(1024, x, c));
    }
}
