// Compiled code tells of a site's later tiles only as rows of bytes. They must be the right ones.
// RUN: check --engine jit
// RUN: check --engine interpreter
#include "../expect.cuh"

#include <mma.h>

using namespace nvcuda::wmma;

constexpr int PITCH = 80, TILES = 3, USED = 16 * TILES;

template <class Layout> __global__ void square(const half *in, float *out)
{
    fragment<matrix_a, 32, 8, 16, half, Layout> a;
    fragment<matrix_b, 32, 8, 16, half, row_major> b;
    fragment<accumulator, 32, 8, 16, float> c;

    fill_fragment(b, 1);
    fill_fragment(c, 0);
#pragma unroll 1
    for (int tile = 0; tile < TILES; tile++) {
        load_matrix_sync(a, in + 16 * tile, PITCH); // ERROR: uninitialized
        mma_sync(c, a, b, c);
    }
    store_matrix_sync(out, c, 8, mem_row_major);
}

__global__ void clear_unused(half *in, int at)
{
    in[at] = 0;
}

__global__ void clear_used(half *in, int at)
{
    in[at] = 0; // ERROR: stream-race
}

__global__ void branch(const float *sums, float *out)
{
    if (sums[threadIdx.x] > 0)
        out[threadIdx.x] = 1;
}

int main()
{
    half *in, *partial;
    float *out;
    cudaStream_t first, second;

    OK(cudaMalloc(&in, 33 * PITCH * sizeof *in));
    OK(cudaMalloc(&partial, 32 * PITCH * sizeof *partial));
    OK(cudaMalloc(&out, 512 * sizeof *out));
    OK(cudaMemset(in, 0, 33 * PITCH * sizeof *in));
    OK(cudaMemset(partial, 0, (31 * PITCH + USED - 1) * sizeof *partial));
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreate(&second));

    square<row_major><<<1, 32, 0, first>>>(in, out);
    clear_unused<<<1, 1, 0, second>>>(in, 31 * PITCH + USED);
    clear_unused<<<1, 1, 0, second>>>(in, 32 * PITCH + USED - 1);
    OK(cudaDeviceSynchronize());
    square<col_major><<<1, 32, 0, first>>>(in, out);
    clear_unused<<<1, 1, 0, second>>>(in, 15 * PITCH + USED + 16);
    clear_unused<<<1, 1, 0, second>>>(in, 16 * PITCH + USED);
    clear_used<<<1, 1, 0, second>>>(in, 15 * PITCH + USED + 15);
    OK(cudaDeviceSynchronize());

    square<row_major><<<1, 32>>>(partial, out);
    branch<<<1, 256>>>(out, out + 256);
    OK(cudaDeviceSynchronize());
    return cudaDeviceReset();
}
