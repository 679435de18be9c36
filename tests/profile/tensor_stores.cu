// All of a warp's lanes ask for a tensor store: of one box, and then each of its own.
#include "../programs/hopper/common.cuh"

__global__ void store_boxes(const __grid_constant__ CUtensorMap map, int apart)
{
    TILE(tile);
    tile[threadIdx.x] = threadIdx.x;
    ptx::fence_proxy_async();
    __syncthreads();
    for (int round = 0; round < 2 && threadIdx.x < 32; round++) {
        int column[] = {int(threadIdx.x) * apart};
        ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &map, column, tile);
        finish_stores();
    }
}

int main()
{
    Buffer<int> row(32 * THREADS);

    for (int apart : {0, THREADS})
        store_boxes<<<1, THREADS>>>(map_of_row(row.data, 32 * THREADS), apart);
    return cudaDeviceSynchronize();
}
