#include "device/timing.h"

#include "base/macros.h"

#include <string.h>

#define H100_NAME "NVIDIA H100 80GB HBM3"
#define H100_BYTES_A_CYCLE 12.8 /* of memory, for each multiprocessor */
enum { H100_MULTIPROCESSORS = 132 };

/* Of the peak rates, what is reached. */
#define DRAM_EFFICIENCY 0.935
#define HOST_LINK_EFFICIENCY 0.82

#define LAUNCH_SECONDS 0.86e-6
#define COPY_CALL_SECONDS 6e-6
#define PAGEABLE_BYTES_A_SECOND 10.5e9

static const Timing h100 = {
    .block_start = 1.19,
    .turnover = 350,
    .turnover_a_warp = 10,

    .shared_latency = 23,
    .constant_latency = 28,
    .texture_latency = 90,
    .l1_latency = 33,
    .l2_latency = 277,
    .dram_latency = 680,
    .atomic_latency = 500,
    .bulk_latency = 170,
    .retry_latency = 90,
    .barrier_a_warp = 2,

    .schedulers = 4,
    .integer_warps = 2,
    .special_warps = 0.5,
    .constant_addresses = 0.5,
    .texture_requests = 0.25,
    .port_read_sectors = 2.2,
    .port_read_lines = 0.95,
    .port_write_sectors = 1,
    .port_write_lines = 0.5,

    .l2_read_sectors = 128,
    .l2_read_lines = 70,
    .l2_write_sectors = 62,
    .l2_partial_sectors = 50,
    .l2_write_lines = 31,
    .atomic_passes = 46,
    .slice_pass = 1.4,
    .float_pass = 3.47,
};

/* Dense multiply-adds of halves in a cycle, with sums in single precision, as NVIDIA publishes. */
static double tensor_rate(const Card *card)
{
    int capability = card_capability(card);

    return capability == 100 || capability == 103 ? 4096
           : capability == 90                     ? 2048
           : capability == 80                     ? 1024
           : capability <= 75                     ? 512
                                                  : 256;
}

/* Some drivers tell nothing of a card's memory. It is then taken to be in step with its size. */
static double memory_rate(const Card *card)
{
    double peak = card_memory_rate(card);

    return DRAM_EFFICIENCY * (peak > 0 ? peak : H100_BYTES_A_CYCLE * card_cycle_rate(card));
}

Timing timing_of(const Card *card)
{
    Timing timing = h100;
    double size = (double)card->multiprocessors / H100_MULTIPROCESSORS;
    double *const wide[] = {&timing.l2_read_sectors,  &timing.l2_read_lines,
                            &timing.l2_write_sectors, &timing.l2_partial_sectors,
                            &timing.l2_write_lines,   &timing.atomic_passes};
    /* The largest cards' L2 is in two halves, each of which copies what it needs from the other. */
    bool is_split = card->minor == 0 && card->major >= 8 && card->major <= 10;

    for (size_t i = 0; i < COUNT_OF(wide); i++)
        *wide[i] *= size;
    timing.is_measured = card->measured && strcmp(card->name, H100_NAME) == 0;
    timing.cycles_a_second = 1e3 * card->clock_khz;
    timing.launch = LAUNCH_SECONDS * timing.cycles_a_second;
    timing.float_warps = (double)card->float_lanes / WARP_SIZE;
    timing.double_warps = (double)MAX(card->double_lanes, 1) / WARP_SIZE;
    timing.schedulers = MIN(timing.schedulers, 2 * timing.float_warps);
    timing.integer_warps = MIN(timing.integer_warps, timing.float_warps);
    timing.warpgroup_product_rate = tensor_rate(card);
    timing.product_rate = MIN(tensor_rate(card), card->major == 9 ? 1350 : 2048);
    timing.l1_and_shared_bytes = card->shared_per_multiprocessor + (28 << 10);
    timing.l2_bytes = card->l2_bytes / (is_split ? 2.0 : 1);
    timing.l2_unwritten_bytes = card->l2_bytes / 4.0;
    timing.dram_bytes = memory_rate(card) / timing.cycles_a_second;
    timing.host_bytes = HOST_LINK_EFFICIENCY * card_host_link_rate(card) / timing.cycles_a_second;
    return timing;
}

double copy_seconds(const Card *card, CopyRoute route, uint64_t bytes)
{
    double link = HOST_LINK_EFFICIENCY * card_host_link_rate(card);
    double rate = route == COPY_ON_CARD  ? memory_rate(card) / 2
                  : route == COPY_PINNED ? link
                  : route == COPY_STAGED ? link / 2
                                         : MIN(link, PAGEABLE_BYTES_A_SECOND);

    return COPY_CALL_SECONDS + (double)bytes / rate;
}
