/* Which clusters a kernel may be launched in, and how many a card holds. */
#pragma once

#include "device/occupancy.h"

/* A size of all zeros is no cluster. */
typedef struct {
    Dim3 required;
    uint32_t most_blocks; /* from its __launch_bounds__, or zero */
    bool is_needed, may_be_large;
} ClusterNeeds;

/* Gives the size that the launch will have. Fills in the verdict only if it returns false. The
 * occupancy calls do not mind one that is `oversized`, if the kernel may be large. */
bool cluster_fits(const Card *card, const ClusterNeeds *needs, Dim3 grid, bool oversized,
                  Dim3 *cluster, Verdict *verdict);
uint32_t largest_cluster(const Card *card, const ClusterNeeds *needs);
/* On the whole card, if a multiprocessor has room for so many blocks. */
uint32_t resident_clusters(const Card *card, uint32_t blocks_each, uint32_t cluster_size);
