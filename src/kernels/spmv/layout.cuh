// A sparse matrix on the device. This file is C too, so that the host shares it.
#pragma once

enum {
    SLICE_ROWS = 32,
    SPMV_THREADS = 128,
    PANEL_THREADS = 256,     // few enough to leave registers for the rows that run beside them
    NARROW_PADDING = 0xffff, // in place of a 16-bit column; a 32-bit one has -1
    WIDE_COLUMNS = -1,
    NO_PARTIAL = -1,
};

// SLICE_ROWS rows, padded to one width. Entry j of row r is at j * SLICE_ROWS + r.
typedef struct __attribute__((aligned(16))) {
    unsigned first_value;  // in units of SLICE_ROWS values
    unsigned first_column; // in units of SLICE_ROWS 16-bit words
    int width;
    int base; // columns are 16-bit distances from this one, unless it is WIDE_COLUMNS
} SparseSlice;

// Part of a long row, which a whole warp multiplies.
typedef struct __attribute__((aligned(16))) {
    int start, length;
    int row;
    int partial; // where its sum goes, or NO_PARTIAL if it is the whole row
} SparseSegment;

// A block's work on one panel of x: every `step`th slice of the pieces that lie in it.
typedef struct {
    int first_column, columns;
    int first_slice, end_slice, step;
} SparsePanel;

// A row of several segments or pieces, whose sums lie side by side.
typedef struct {
    int row, first_partial, partials;
} SparseSplitRow;

typedef struct {
    const SparseSlice *slices;
    const int *rows; // the row or partial sum of each place; null if the rows are in order
    const void *values;
    const unsigned short *columns;
    int row_count, count;
} SparseSlices;

typedef struct {
    SparseSlices short_rows, pieces;
    const SparsePanel *panels;
    const SparseSegment *segments;
    const SparseSplitRow *split_rows;
    const void *long_values;
    const int *long_columns;
    int panel_count, panel_width, segment_count, split_count, partial_count;
} SparseLayout;
