#include "driver/code/launch.h"
#include "driver/code/library.h"

static CUresult find_needs(CUfunction function, KernelNeeds *needs)
{
    TRY(function_find(NULL, function, &function));
    TRY(function_count_registers(function));
    *needs = function_needs(function);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction function,
                                                              int threads, size_t dynamic_shared,
                                                              unsigned flags)
{
    KernelNeeds needs;

    TRY(find_needs(function, &needs));
    REQUIRE(blocks && threads > 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    *blocks = (int)resident_blocks(machine.card, &needs, threads, dynamic_shared);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t dynamic_shared)
{
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                dynamic_shared, 0);
}

/* Of the sizes that keep the most threads resident, the largest wins. */
CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction function,
                                                   CUoccupancyB2DSize shared_for, size_t shared,
                                                   int limit, unsigned flags)
{
    KernelNeeds needs;
    uint32_t best = 0;

    TRY(find_needs(function, &needs));
    REQUIRE(grid && block && limit >= 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    uint32_t most = MIN(largest_block(machine.card, &needs), limit ? (uint32_t)limit : UINT32_MAX);
    *grid = *block = 0;
    for (uint32_t warps = DIVIDE_UP(most, WARP_SIZE); warps; warps--) {
        uint32_t threads = MIN(warps * WARP_SIZE, most);
        uint32_t blocks = resident_blocks(machine.card, &needs, threads,
                                          shared_for ? shared_for((int)threads) : shared);
        if (blocks * threads > best) {
            best = blocks * threads;
            *block = (int)threads;
            *grid = (int)(blocks * machine.card->multiprocessors);
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                          CUoccupancyB2DSize shared_for, size_t shared, int limit)
{
    return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_for, shared,
                                                     limit, 0);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, CUfunction function, int blocks,
                                                 int threads)
{
    KernelNeeds needs;

    TRY(find_needs(function, &needs));
    REQUIRE(bytes && blocks > 0 && threads > 0);
    REQUIRE(resident_blocks(machine.card, &needs, threads, 0) >= (uint32_t)blocks);
    /* As on a card, what the system reserves for each block is not taken off. */
    size_t share =
        (size_t)machine_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) /
        blocks;
    *bytes = MIN(share - share % machine.card->shared_unit - needs.static_shared,
                 needs.dynamic_shared_limit);
    return CUDA_SUCCESS;
}

typedef struct {
    uint32_t blocks_each; /* on a multiprocessor */
    ClusterNeeds needs;
    Dim3 size;
} Clustering;

static CUresult find_clustering(CUfunction function, const CUlaunchConfig *config,
                                Clustering *found)
{
    KernelNeeds needs;
    Verdict verdict;

    TRY(function_find(NULL, function, &function));
    TRY(find_needs(function, &needs));
    REQUIRE(config);
    KernelCall call = call_of_config(config, function);
    REQUIRE(volume(call.grid) && volume(call.block));
    *found =
        (Clustering){resident_blocks(machine.card, &needs, volume(call.block), call.dynamic_shared),
                     function_cluster_needs(function), call.cluster};
    return cluster_fits(machine.card, &found->needs, call.grid, true, &found->size, &verdict)
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction function,
                                      const CUlaunchConfig *config)
{
    Clustering found;

    REQUIRE(clusters);
    TRY(find_clustering(function, config, &found));
    *clusters = volume(found.size)
                    ? (int)resident_clusters(machine.card, found.blocks_each, volume(found.size))
                    : 0;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialClusterSize(int *size, CUfunction function,
                                            const CUlaunchConfig *config)
{
    Clustering found;

    REQUIRE(size);
    TRY(find_clustering(function, config, &found));
    *size = found.blocks_each ? (int)largest_cluster(machine.card, &found.needs) : 0;
    return CUDA_SUCCESS;
}
