/* What one block of a trip does. The counts are rough: they only have to rank trips. */
#pragma once

#include "kernels/fft/trip.h"

#include <math.h>

enum { WARP_SIZE = 32, SECTOR_BYTES = 32, LINE_BYTES = 128 };

typedef struct {
    double threads, point_bytes;

    /* Instructions of all the warps, and of one thread. */
    double flops, shared_prime_flops, other_instructions, thread_instructions;
    double wavefronts, table_bytes, barriers;

    double bytes_read, bytes_written;
    double load_rounds;  /* how often a thread waits for memory */
    double reread_bytes; /* that the L1 cache must keep for a second reading */
    /* A run is what neighbouring lanes reach side by side. */
    double runs_read, runs_written;
    double spare_bytes; /* read only because they share a sector with a run */
    /* Sectors that are written in parts, by this block alone and by several. */
    double partial_sectors, shared_sectors;
    double scattered_sectors; /* the partial ones that short runs leave */
    double shared_lines_read, shared_lines_written;
    double cluster_runs;
} Load;

/* work.c: each of the items takes so many instructions, and accesses to a point in the L1 cache or
 * shared memory. */
void load_add_items(Load *load, double items, double flops, double instructions, double accesses);
void load_add_pass(Load *load, const Tiling *tiling);

/* traffic.c: the trip's two ends, and the plane between its passes. */
void load_add_traffic(Load *load, const Trip *trip);

/* registers.c: the points that a thread takes in the first stage. */
size_t first_stage_points(const Tiling *tiling, size_t threads);

static inline double warps_for(double threads)
{
    return ceil(threads / WARP_SIZE);
}
