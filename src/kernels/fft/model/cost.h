/* An estimate of a trip's time, good enough to rank trips. */
#pragma once

#include "kernels/fft/trip.h"

/* Clocks of a multiprocessor for each thing that load.h counts, unless they are ratios. */
typedef struct {
    /* Memory. Its rate falls a little for large blocks, and for threads that move much. */
    double byte_read, byte_written, prefetched_tile_byte, large_block, thread_byte;
    double run_read, prefetched_run, run_written, spare_byte, partial_sector, shared_sector;
    double scattered_sector, shared_line_read, shared_line_written, block_start;
    /* Instructions. Their rate falls with few warps, and with long code. */
    double flop, shared_prime_flop, instruction, spill, deep_spill, few_warps, long_code;
    /* The L1 cache and shared memory, also where the one leaves the other little room. */
    double wavefront, table_byte, reread_byte, cluster_run, crowded_byte, crowded_spill;
    /* The waits of a block that nothing else hides. */
    double memory_latency, prefetched_tile_latency, barrier, cluster_barrier, cluster_wait;
    double lone_byte, lone_instruction, lone_issue;
    /* The orders of the smooth maxima: within the multiprocessor, and beside memory. */
    double core_overlap, overlap;
} FftWeights;

/* Fitted to timings on an H100; `make tune-fft` fits them again. */
extern const FftWeights fft_h100_weights;

double fft_trip_cost(const Gpu *gpu, const Trip *trip, const FftWeights *weights);
/* The least that so many trips over these whole lines can cost, by way of scratch memory. */
double fft_least_cost(const Gpu *gpu, const Pass *lines, int trips);
/* For each thread, so that nothing spills. */
size_t fft_registers_wanted(const Trip *trip);
