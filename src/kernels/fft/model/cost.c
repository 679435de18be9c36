/* A multiprocessor is limited by memory, by its instructions, by its L1 cache and shared memory, or
 * by waiting. The estimate is a smooth maximum of the limits. */
#include "kernels/fft/model/cost.h"

#include "kernels/core/occupancy.h"
#include "kernels/core/smooth_maximum.h"
#include "kernels/fft/model/load.h"

const FftWeights fft_h100_weights = {
    .byte_read = 0.0527,
    .byte_written = 0.111,
    .prefetched_tile_byte = 0.00608,
    .large_block = 1.33e-06,
    .thread_byte = 0.000835,
    .run_read = 1.01,
    .prefetched_run = 0.0637,
    .run_written = 0.0391,
    .spare_byte = 0.0258,
    .partial_sector = 0.114,
    .shared_sector = 2.57,
    .scattered_sector = 0.615,
    .shared_line_read = 0.774,
    .shared_line_written = 0.476,
    .block_start = 201,
    .flop = 0.11,
    .shared_prime_flop = 0.206,
    .instruction = 0.3,
    .spill = 0.357,
    .deep_spill = 0.133,
    .few_warps = 0.38,
    .long_code = 0.000133,
    .wavefront = 0.348,
    .table_byte = 0.0282,
    .reread_byte = 0.0496,
    .cluster_run = 3.08,
    .crowded_byte = 0.0366,
    .crowded_spill = 4.39,
    .memory_latency = 1.43e+03,
    .prefetched_tile_latency = 686,
    .barrier = 261,
    .cluster_barrier = 240,
    .cluster_wait = 0.35,
    .lone_byte = 0.00598,
    .lone_instruction = 0.068,
    .lone_issue = 1.24,
    .core_overlap = 1.61,
    .overlap = 3.07,
};

enum { LARGE_BATCH = 1024, LAUNCH_CLOCKS = 5000, QUARTERS = 4, REGISTERS_OF_A_LANE = 512 };

typedef enum { NOT_AHEAD, BY_SHARE, BY_TILE } Prefetch;

static Prefetch prefetch_of(const Trip *trip)
{
    return !trip->prefetches ? NOT_AHEAD : fft_trip_share(trip) > 0 ? BY_SHARE : BY_TILE;
}

static Load load_of(const Trip *trip)
{
    Load load = {trip->threads, 2.0 * (double)trip->tilings[0].pass.whole.real_bytes};

    for (int i = 0; i < trip->pass_count; i++)
        load_add_pass(&load, &trip->tilings[i]);
    load_add_traffic(&load, trip);
    load_add_items(&load, load.threads, 0, 25, 0);
    if (prefetch_of(trip) == BY_TILE)
        load_add_items(&load, fmax(load.runs_read, load.bytes_read / LINE_BYTES), 0, 15, 0);
    return load;
}

static double memory_time(const Trip *trip, const Load *load, const FftWeights *weights)
{
    Prefetch prefetch = prefetch_of(trip);
    double byte_read =
        weights->byte_read + (prefetch == BY_TILE ? weights->prefetched_tile_byte : 0);
    double unevenness =
        load->bytes_read * (weights->large_block + weights->thread_byte / load->threads);
    double reading =
        load->bytes_read * byte_read * (1 + unevenness) +
        load->runs_read * (prefetch == BY_SHARE ? weights->prefetched_run : weights->run_read) +
        load->spare_bytes * weights->spare_byte +
        load->shared_lines_read * weights->shared_line_read;
    double writing = load->bytes_written * weights->byte_written +
                     load->runs_written * weights->run_written +
                     load->partial_sectors * weights->partial_sector +
                     load->shared_sectors * weights->shared_sector +
                     load->scattered_sectors * weights->scattered_sector +
                     load->shared_lines_written * weights->shared_line_written;

    return reading + writing;
}

static double spill_time(const Trip *trip, const FftWeights *weights)
{
    size_t warps = trip->threads / WARP_SIZE, wanted = fft_registers_wanted(trip);
    size_t allowed =
        REGISTERS_OF_A_LANE / DIVIDE_UP(trip->resident_blocks * warps, QUARTERS) / 8 * 8;
    double spilled = wanted > allowed ? (double)(wanted - allowed) : 0;

    return spilled * (weights->spill + spilled * weights->deep_spill) * (double)warps;
}

static double issue_time(const Trip *trip, const Load *load, double spills,
                         const FftWeights *weights)
{
    double warps = warps_for(load->threads) * (double)trip->resident_blocks;
    double at_full_rate = load->flops * weights->flop +
                          load->shared_prime_flops * weights->shared_prime_flop +
                          load->other_instructions * weights->instruction + spills;

    return at_full_rate *
           (1 + weights->few_warps / warps + load->thread_instructions * weights->long_code);
}

static double crowded_time(const Gpu *gpu, const Trip *trip, const Load *load, double spills,
                           const FftWeights *weights)
{
    double direct_bytes = trip->tilings[0].staged_in ? 0 : load->bytes_read;

    if (trip->resident_blocks <= blocks_beside_l1(gpu, trip->shared_bytes))
        return 0;
    return (direct_bytes + load->reread_bytes + load->table_bytes) * weights->crowded_byte +
           spills * weights->crowded_spill;
}

/* What a block takes when no other hides its waits. */
static double time_alone(const Trip *trip, const Load *load, double issue,
                         const FftWeights *weights)
{
    const double latencies[] = {
        [NOT_AHEAD] = weights->memory_latency, [BY_TILE] = weights->prefetched_tile_latency};
    double time =
        load->load_rounds * latencies[prefetch_of(trip)] + load->barriers * weights->barrier +
        (load->bytes_read + load->bytes_written) * weights->lone_byte +
        load->thread_instructions * weights->lone_instruction + issue * weights->lone_issue;

    if (trip->cluster == 1)
        return time;
    return weights->cluster_barrier +
           time * (1 + weights->cluster_wait * log2((double)trip->cluster));
}

/* All large batches cost the same for each line, so that they share their kernels. */
static double blocks_of(const Tiling *tiling)
{
    const Pass *pass = &tiling->pass;
    double blocks = (double)pass->dimensions[0].count / (double)tiling_steps(tiling);

    if (!pass->dimensions[0].holds_batch || blocks < LARGE_BATCH)
        blocks = ceil(blocks);
    for (int i = 1; i < pass->dimension_count; i++)
        blocks *= (double)pass->dimensions[i].count;
    return blocks;
}

double fft_trip_cost(const Gpu *gpu, const Trip *trip, const FftWeights *weights)
{
    Load load = load_of(trip);
    double rounds = fmax(blocks_of(&trip->tilings[0]) / gpu->multiprocessors, 1);
    double spills = spill_time(trip, weights), issue = issue_time(trip, &load, spills, weights);
    const double of_core[] = {
        issue,
        load.wavefronts * weights->wavefront + load.table_bytes * weights->table_byte +
            load.reread_bytes * weights->reread_byte + load.cluster_runs * weights->cluster_run +
            spills,
        crowded_time(gpu, trip, &load, spills, weights),
        time_alone(trip, &load, issue, weights) / fmin((double)trip->resident_blocks, rounds),
    };
    const double limits[] = {
        memory_time(trip, &load, weights),
        weights->block_start,
        smooth_maximum(of_core, COUNT_OF(of_core), weights->core_overlap),
    };

    return LAUNCH_CLOCKS + rounds * smooth_maximum(limits, COUNT_OF(limits), weights->overlap);
}

double fft_least_cost(const Gpu *gpu, const Pass *lines, int trips)
{
    const Transform *whole = &lines->whole;
    size_t between = is_chirped(whole) ? whole->padded : transform_outputs(whole);
    double bytes =
        2.0 * (double)(whole->real_bytes * (transform_outputs(whole) + (trips - 1) * between));

    for (int i = 0; i < lines->dimension_count; i++)
        bytes *= (double)lines->dimensions[i].count;
    return trips * LAUNCH_CLOCKS +
           bytes * (fft_h100_weights.byte_read + fft_h100_weights.byte_written) /
               gpu->multiprocessors;
}
