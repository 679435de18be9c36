/* How long a card's parts take. An H100's figures are measured by bench/gpu/estimate/probes/. Other
 * cards get the same in cycles, but for their published sizes and rates. */
#pragma once

#include "device/card.h"

/* Times are in cycles of the multiprocessors' clock, and rates are for one such cycle. */
typedef struct {
    bool is_measured;
    double cycles_a_second;

    /* Launches */
    double launch;                    /* all that an empty kernel takes */
    double block_start;               /* the card starts one block at a time */
    double turnover, turnover_a_warp; /* from a block's end until the next runs in its place */

    /* Latencies */
    double shared_latency, constant_latency, texture_latency, l1_latency, l2_latency, dram_latency;
    double atomic_latency;
    double bulk_latency;   /* what the copy engine adds */
    double retry_latency;  /* of one turn of a loop on a shared compare-and-swap */
    double barrier_a_warp; /* the warps pass a barrier one after another */

    /* Each multiprocessor's rates */
    double schedulers;
    double integer_warps, float_warps, double_warps, special_warps;
    double product_rate, warpgroup_product_rate; /* multiply-adds of 16-bit factors */
    double constant_addresses, texture_requests;
    double port_read_sectors, port_read_lines, port_write_sectors, port_write_lines; /* to L2 */
    double l1_and_shared_bytes;

    /* The whole card's rates */
    double l2_read_sectors, l2_read_lines;
    double l2_write_sectors, l2_partial_sectors, l2_write_lines;
    double atomic_passes;
    double slice_pass,
        float_pass;            /* the cycles of one, for a slice of L2 and for a float's address */
    double l2_bytes;           /* what it holds of data that all multiprocessors use */
    double l2_unwritten_bytes; /* what it has not written back when a kernel ends */
    double dram_bytes, host_bytes;
} Timing;

/* What memory spends, in bytes at its full rate, on an atom that is alone in its line: in a
 * regular pattern, at random, and when a part of it is written at random. */
enum { LONE_ATOM_BYTES = 72, RANDOM_ATOM_BYTES = 99, RANDOM_UPDATE_BYTES = 240 };

Timing timing_of(const Card *card);

/* What the host's side of a program takes, in seconds. */

/* libheddle stages pageable memory through pinned buffers, on several threads. */
typedef enum { COPY_PAGEABLE, COPY_STAGED, COPY_PINNED, COPY_ON_CARD } CopyRoute;

double copy_seconds(const Card *card, CopyRoute route, uint64_t bytes);

#define LAUNCH_GAP_SECONDS 2.3e-6 /* what a launch in a queue adds to its kernel's time */
#define HOST_WAIT_SECONDS 5.2e-6  /* until the host sees that the queue is empty */
