// The calls on clusters' occupancy and on tensor maps. The numbers are an H100's.
// RUN: check -arch=sm_90a -lcuda
#include "../hopper/common.cuh"

constexpr int CHANNELS = 4, PIXELS = THREADS / CHANNELS;

__global__ void idle()
{
}

static void cluster_occupancy()
{
    cudaLaunchAttribute four = {cudaLaunchAttributeClusterDimension};
    cudaLaunchConfig_t launch = {16, 1024, 0, nullptr, &four, 1};
    int clusters, size;

    four.val.clusterDim = {4, 1, 1};
    OK(cudaOccupancyMaxActiveClusters(&clusters, idle, &launch));
    OK(cudaOccupancyMaxPotentialClusterSize(&size, idle, &launch));
    EXPECT(clusters == 62 && size == 8);
}

static void the_drivers_cluster_occupancy()
{
    CUlaunchAttribute three = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    CUlaunchConfig launch = {12, 1, 1, 1024, 1, 1, 0, nullptr, &three, 1};
    CUfunction kernel;
    int clusters, size;

    three.value.clusterDim = {3, 1, 1};
    OK(cudaGetFuncBySymbol(&kernel, (void *)idle));
    OK(cuOccupancyMaxActiveClusters(&clusters, kernel, &launch));
    OK(cuOccupancyMaxPotentialClusterSize(&size, kernel, &launch));
    EXPECT(clusters == 79 && size == 8);
}

template <bool is_im2col> __global__ void fetch(const __grid_constant__ CUtensorMap map, int *to)
{
    TILE(tile);
    MBARRIER(landed, 1);

    if (threadIdx.x == 0) {
        ptx::fence_proxy_async();
        EXPECT_BYTES(landed, TILE_BYTES);
        if (is_im2col)
            asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.im2col"
                         ".mbarrier::complete_tx::bytes [%0], [%1, {0, 1, 0}], [%2], {%3};"
                         :
                         : "r"((unsigned)__cvta_generic_to_shared(tile)), "l"(&map),
                           "r"((unsigned)__cvta_generic_to_shared(&landed)), "h"((short)0)
                         : "memory");
        else
            LOAD_BOX(tile, &map, 0, landed);
    }
    WAIT(landed, 0);
    to[threadIdx.x] = tile[threadIdx.x];
}

template <bool is_im2col> static void expect_numbers(const CUtensorMap &map, int first)
{
    Buffer<int> out(THREADS);

    fetch<is_im2col><<<1, THREADS>>>(map, out);
    for (int i = 0; i < THREADS; i++)
        EXPECT(out.at(i) == first + i);
}

static void a_map_moves_to_another_buffer()
{
    Numbers one(THREADS), other(THREADS, 1000);
    CUtensorMap map = map_of_row(one, THREADS);

    expect_numbers<false>(map, 0);
    OK(cuTensorMapReplaceAddress(&map, other));
    expect_numbers<false>(map, 1000);
}

static void pixels_run_on_into_the_next_image()
{
    constexpr int WIDTH = 20, IMAGES = 2;
    Numbers images(CHANNELS * WIDTH * IMAGES);
    cuuint64_t extents[] = {CHANNELS, WIDTH, IMAGES};
    cuuint64_t strides[] = {CHANNELS * sizeof(int), CHANNELS * WIDTH * sizeof(int)};
    cuuint32_t steps[] = {1, 1, 1};
    int corner = 0;
    CUtensorMap map;

    OK(cuTensorMapEncodeIm2col(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 3, images, extents, strides,
                               &corner, &corner, CHANNELS, PIXELS, steps, {}, {}, {}, {}));
    expect_numbers<true>(map, CHANNELS);
}

int main()
{
    cluster_occupancy();
    the_drivers_cluster_occupancy();
    a_map_moves_to_another_buffer();
    pixels_run_on_into_the_next_image();
}
