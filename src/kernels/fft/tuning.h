/* Block sizes and thresholds for FFTs and filters, as measured on an H100. */
#pragma once

enum {
    /* The largest composite radix: the usual one, and what a thread could hold. */
    WIDEST_RADIX = 16,
    WIDEST_BUTTERFLY_BYTES = 256,
    /* A thread starts all the loads of its first stage at once if they fit in this. */
    HELD_BYTES = 192,
    /* The points that a block takes, unless one line has more or a bundle needs more. */
    FEWEST_BLOCK_BYTES = 4 << 10,
    MOST_BLOCK_BYTES = 72 << 10,
    FEWEST_CLUSTER_BYTES = 12 << 10,
    /* A cluster lies within one of 8 groups of multiprocessors, so a full card has room for 16. */
    PORTABLE_CLUSTER = 8,
    LARGEST_CLUSTER = 16,
    /* Bluestein's algorithm pads to a number up to this, times a power of two. */
    PADDING_STEPS = 16,
    LONGEST_FACTOR = 1 << 15,
    /* The most multiply-adds an output for which direct filtering beats overlap-save. */
    DIRECT_1D_PRODUCTS = 44,
    DIRECT_2D_PRODUCTS = 180,
    /* What each further row of a filter costs in loads, counted as products. */
    FILTER_ROW_PRODUCTS = 12,
    /* A segment of overlap-save is at least this many times as long as the filter. */
    SEGMENT_TO_TAPS = 4,
    SHORTEST_SEGMENT = 1024,
    FIR_THREADS = 128,
    FIR_TILE_ROWS = 8,
    FIR_ROWS_PER_THREAD = 2,
};
