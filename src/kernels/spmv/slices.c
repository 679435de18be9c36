#include "kernels/spmv/slices.h"

#include <stdlib.h>

static int rows_in_slice(const Slices *slices, size_t index)
{
    return (int)MIN(slices->row_count - index * SLICE_ROWS, SLICE_ROWS);
}

static SparseSlice measure_slice(const Slices *slices, size_t index)
{
    const Csr *csr = slices->csr;
    int width = slices->least_width, lowest = INT32_MAX, highest = 0;

    for (int lane = 0; lane < rows_in_slice(slices, index); lane++) {
        int row = slices->rows[index * SLICE_ROWS + lane];
        width = MAX(width, csr_length(csr, row));
        for (int at = csr->starts[row]; at < csr->starts[row + 1]; at++) {
            lowest = MIN(lowest, csr->columns[at]);
            highest = MAX(highest, csr->columns[at]);
        }
    }
    return (SparseSlice){slices->value_lines, slices->column_lines, width,
                         highest - lowest < NARROW_PADDING ? MIN(lowest, highest) : WIDE_COLUMNS};
}

void slices_measure(Conversion *conversion, Slices *slices)
{
    slices->slice_count = DIVIDE_UP((size_t)slices->row_count, SLICE_ROWS);
    slices->slices = NEW_ARRAY(&conversion->arena, SparseSlice, slices->slice_count);
    slices->value_lines = slices->column_lines = 0;
    for (size_t i = 0; i < slices->slice_count; i++) {
        SparseSlice slice = slices->slices[i] = measure_slice(slices, i);
        slices->value_lines += slice.width;
        slices->column_lines += (size_t)slice.width * (slice.base == WIDE_COLUMNS ? 2 : 1);
    }
}

static int compare_longest_first(const void *a, const void *b, void *csr)
{
    int first = *(const int32_t *)a, second = *(const int32_t *)b;
    int difference = csr_length(csr, second) - csr_length(csr, first);

    return difference ? difference : first - second;
}

void slices_sort(Slices *slices, size_t first, size_t count)
{
    qsort_r(slices->rows + first, count, sizeof(int32_t), compare_longest_first,
            (void *)slices->csr);
}

static void fill_slice(const Slices *slices, size_t index)
{
    const Csr *csr = slices->csr;
    SparseSlice slice = slices->slices[index];
    char *values = slices->values + (size_t)slice.first_value * SLICE_ROWS * csr->value_bytes;
    void *columns = slices->columns + (size_t)slice.first_column * SLICE_ROWS;

    for (int lane = 0; lane < rows_in_slice(slices, index); lane++) {
        int row = slices->rows[index * SLICE_ROWS + lane];
        size_t place = lane;
        for (int at = csr->starts[row]; at < csr->starts[row + 1]; at++, place += SLICE_ROWS) {
            memcpy(values + place * csr->value_bytes, csr->values + at * csr->value_bytes,
                   csr->value_bytes);
            if (slice.base == WIDE_COLUMNS)
                ((int32_t *)columns)[place] = csr->columns[at];
            else
                ((uint16_t *)columns)[place] = csr->columns[at] - slice.base;
        }
    }
}

/* The values start as zeros, and the columns as padding. */
void slices_fill(Conversion *conversion, Slices *slices)
{
    size_t words = slices->column_lines * SLICE_ROWS;

    slices->values = arena_allocate(&conversion->arena, slices->value_lines * SLICE_ROWS,
                                    slices->csr->value_bytes);
    slices->columns = NEW_ARRAY(&conversion->arena, uint16_t, words);
    memset(slices->columns, 0xff, words * sizeof(uint16_t));
    for (size_t i = 0; i < slices->slice_count; i++)
        fill_slice(slices, i);
}
