/* Rows as slices of ELL, on the host. */
#pragma once

#include "kernels/spmv/csr.h"
#include "kernels/spmv/layout.cuh"

typedef struct {
    const Csr *csr;
    int32_t *rows; /* in the order of their places */
    int row_count;
    int least_width;

    SparseSlice *slices;
    size_t slice_count, value_lines, column_lines; /* a line has SLICE_ROWS words */
    char *values;
    uint16_t *columns;
} Slices;

/* Fills in the slices and their sizes from the fields before them. */
void slices_measure(Conversion *conversion, Slices *slices);
/* Orders some of the rows from the longest down. They must then be measured again. */
void slices_sort(Slices *slices, size_t first, size_t count);
void slices_fill(Conversion *conversion, Slices *slices);
