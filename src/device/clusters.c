#include "device/clusters.h"

#include "base/macros.h"

enum { FIRST_WITH_CLUSTERS = 90, PORTABLE_BLOCKS = 8, MOST_BLOCKS_EACH = 8 };

uint32_t largest_cluster(const Card *card, const ClusterNeeds *needs)
{
    return card_capability(card) < FIRST_WITH_CLUSTERS ? 1
           : needs->may_be_large                       ? MAX_CLUSTER_BLOCKS
                                                       : PORTABLE_BLOCKS;
}

static bool refuse(Verdict *verdict, Phrase cause, Phrase fix)
{
    *verdict = (Verdict){LAUNCH_BAD_CLUSTER, cause, fix};
    return false;
}

static Phrase describe_size(Dim3 size)
{
    return phrase("%u x %u x %u", size.x, size.y, size.z);
}

static bool is_given(Dim3 size)
{
    return size.x || size.y || size.z;
}

static bool size_fits(const Card *card, const ClusterNeeds *needs, uint64_t blocks, bool oversized,
                      Verdict *verdict)
{
    uint32_t most = largest_cluster(card, needs);

    if (needs->most_blocks && blocks > needs->most_blocks)
        return refuse(
            verdict,
            phrase("a cluster has %s blocks, and its __launch_bounds__ promise at most %u",
                   grouped(blocks).text, needs->most_blocks),
            phrase("use smaller clusters, or raise the bound"));
    if (blocks <= most || (oversized && most == MAX_CLUSTER_BLOCKS))
        return true;
    if (most == 1)
        return refuse(verdict, phrase("the %s has no clusters", card->key),
                      phrase("they need compute capability 9.0"));
    return refuse(
        verdict, phrase("a cluster has %s blocks, and may have %u", grouped(blocks).text, most),
        blocks <= MAX_CLUSTER_BLOCKS ? phrase("opt in first, with cudaFuncSetAttribute(kernel, "
                                              "cudaFuncAttributeNonPortableClusterSizeAllowed, 1)")
                                     : phrase("use smaller clusters"));
}

bool cluster_fits(const Card *card, const ClusterNeeds *needs, Dim3 grid, bool oversized,
                  Dim3 *cluster, Verdict *verdict)
{
    Dim3 size = *cluster = is_given(*cluster) ? *cluster : needs->required;

    if (!is_given(size))
        return !needs->is_needed || refuse(verdict, phrase("it must be given a cluster's size"),
                                           phrase("launch it with cudaLaunchKernelEx and "
                                                  "cudaLaunchAttributeClusterDimension"));
    if (!volume(size))
        return refuse(verdict, phrase("its cluster is %s", describe_size(size).text),
                      phrase("give all three sizes, with 1 for an axis that is not used"));
    if (volume(needs->required) && !is_same_size(size, needs->required))
        return refuse(
            verdict,
            phrase("its cluster is %s, and the kernel requires %s", describe_size(size).text,
                   describe_size(needs->required).text),
            phrase("leave the size to the kernel's __cluster_dims__, or make them agree"));
    if (grid.x % size.x || grid.y % size.y || grid.z % size.z)
        return refuse(verdict,
                      phrase("a grid of %s blocks is not a whole number of clusters of %s",
                             describe_size(grid).text, describe_size(size).text),
                      phrase("round each of the grid's sizes up to a multiple of the cluster's"));
    return size_fits(card, needs, volume(size), oversized, verdict);
}

/* A cluster lies within one group of multiprocessors. The groups are those of the H100 that was
 * measured, though they differ from chip to chip; other cards are taken to have groups of 16. */
uint32_t resident_clusters(const Card *card, uint32_t blocks_each, uint32_t cluster_size)
{
    static const uint8_t measured[] = {18, 18, 16, 16, 16, 16, 16, 8, 2, 2, 2, 2};
    uint32_t count = 0;

    for (uint32_t left = card->multiprocessors, i = 0, group; left; left -= group, i++) {
        group = card->multiprocessors == 132 ? measured[i] : MIN(left, MAX_CLUSTER_BLOCKS);
        count +=
            group >= cluster_size ? group * MIN(blocks_each, MOST_BLOCKS_EACH) / cluster_size : 0;
    }
    return count;
}
