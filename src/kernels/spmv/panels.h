/* Long rows with scattered columns, cut into a piece for each panel of x. A block keeps a panel in
 * shared memory, where an element costs far less than a sector of the L2 cache. */
#pragma once

#include "kernels/spmv/slices.h"

typedef struct {
    int width;   /* of a panel, in columns */
    bool *takes; /* for each row */
    int entries;
    Csr pieces;
    Slices slices; /* whose `rows` end up as the partial sum of each place, or NO_PARTIAL */
    VECTOR(SparsePanel) blocks;
    VECTOR(SparseSplitRow) split_rows;
    int partial_count;
} Panels;

/* Takes what is worth taking of the rows with at least `shortest` entries: perhaps nothing. */
void panels_make(Conversion *conversion, const Gpu *gpu, const Csr *csr, int shortest,
                 Panels *panels);
