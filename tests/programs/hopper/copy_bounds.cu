// Unless it is checked, a copy is bounded once and moved whole. Its last piece still counts.
// RUN: run -arch=sm_90a -lcuda
#include "common.cuh"

__global__ void fits(const int *in, const __grid_constant__ CUtensorMap map, int *out)
{
    TILE(copied);
    TILE(box);
    MBARRIER(filled, 1);
    if (threadIdx.x == 0) {
        EXPECT_BYTES(filled, 2 * TILE_BYTES);
        LOAD(copied, in + 4, filled);
        LOAD_BOX(box, &map, 4, filled);
    }
    WAIT(filled, 0);
    out[threadIdx.x] = copied[threadIdx.x] + box[threadIdx.x];
}

__global__ void overruns(const int *in, const __grid_constant__ CUtensorMap map)
{
    TILE(tile);
    __shared__ alignas(128) int small[THREADS - 4];
    MBARRIER(filled, 1);
    EXPECT_BYTES(filled, 4 * TILE_BYTES);
    LOAD(tile, in + 8, filled);       // ERROR: out-of-bounds
    LOAD_BOX(tile, &map, 8, filled);  // ERROR: out-of-bounds
    LOAD(small, in, filled);          // ERROR: out-of-bounds `small`
    LOAD_BOX(small, &map, 0, filled); // ERROR: out-of-bounds `small`
    WAIT(filled, 0);
}

int main()
{
    Numbers in(THREADS + 4), out(THREADS);
    CUtensorMap map = map_of_row(in.data, 2 * THREADS);
    int sums[THREADS];

    fits<<<1, THREADS>>>(in.data, map, out.data);
    OK(cudaMemcpy(sums, out.data, sizeof sums, cudaMemcpyDeviceToHost));
    for (int i = 0; i < THREADS; i++)
        EXPECT(sums[i] == 2 * (i + 4));
    overruns<<<1, 1>>>(in.data, map);
    cudaDeviceSynchronize();
}
