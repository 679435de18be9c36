/* Tries the threads, the ends and the registers of a trip's blocks. */
#include "kernels/core/occupancy.h"
#include "kernels/core/span_slack.cuh"
#include "kernels/fft/model/cost.h"
#include "kernels/fft/stages.h"
#include "kernels/fft/tuning.h"

enum { WARP_SIZE = 32, MOST_THREADS = 1024, MOST_ROUNDS = 4, MOST_REGISTERS = 255 };

static size_t staged_bytes(const Tiling *tiling, size_t elements, size_t line_step, size_t reals)
{
    size_t element_bytes = reals * tiling->pass.whole.real_bytes;

    if (elements == 0)
        return 0;
    return elements * element_bytes + tiling->lines * staged_padding(line_step * element_bytes) +
           SPAN_SLACK;
}

/* What the passes, the plane between them and the staged ends take in turn. */
static size_t work_bytes(const Trip *trip)
{
    const Tiling *first = &trip->tilings[0], *last = last_tiling(trip);
    size_t real_bytes = first->pass.whole.real_bytes, reals = 0;

    for (const Tiling *tiling = first; tiling <= last; tiling++) {
        size_t pitch = MAX((size_t)tiling->stages.line_pitch,
                           needs_mirror(&tiling->pass) ? tiling->pass.factor | 1 : 0);
        reals = MAX(reals, 2 * tiling->lines * pitch);
    }
    if (last != first)
        reals = MAX(reals,
                    first->pass.dimensions[0].count * last->lines * pass_reals_out(&first->pass));
    size_t in = staged_bytes(first, first->staged_in, first->pass.dimensions[0].in,
                             pass_reals_in(&first->pass));
    size_t out = staged_bytes(last, last->staged_out, last->pass.dimensions[0].out,
                              pass_reals_out(&last->pass));
    return MAX(reals * real_bytes, MAX(in, out));
}

/* For a pass's twiddles and Rader's constant terms. */
static size_t own_points(const Tiling *tiling)
{
    const Pass *pass = &tiling->pass;
    size_t low = low_twiddles((int)pass->factor);
    size_t twiddles =
        pass->span && !tabulates_twiddles(pass) ? low + DIVIDE_UP(pass->factor, low) : 0;

    return tiling->lines * (twiddles + (tiling->method == BY_RADER));
}

static void try_trip(TripSearch *search, const Trip *trip)
{
    double cost = search->planner->cost(search->planner, trip);

    if (cost < search->cost) {
        search->cost = cost;
        search->trip = *trip;
    }
}

/* Asking ahead fetches whole cache lines, so the input must not have gaps. */
static bool reads_whole_lines(const Tiling *tiling)
{
    const Pass *pass = &tiling->pass;

    return (tiling->loads_across ? pass->dimensions[0].in : pass->in_step) == 1;
}

/* The compiler can nearly always do with somewhat fewer registers, if that fits another block. */
static void try_residents(TripSearch *search, Trip *trip)
{
    const Gpu *gpu = search->planner->gpu;
    size_t registers = fft_registers_wanted(trip);
    /* A large cluster of lone blocks leaves idle the groups of multiprocessors that are smaller. */
    size_t tried = trip->cluster > PORTABLE_CLUSTER ? 1 : 0;
    size_t at_ease = resident_blocks(gpu, trip->threads, trip->shared_bytes, registers);
    size_t squeezed =
        resident_blocks(gpu, trip->threads, trip->shared_bytes, registers - registers / 4);
    size_t beside_l1 = blocks_beside_l1(gpu, trip->shared_bytes);
    const size_t counts[] = {MIN(at_ease, beside_l1), MIN(squeezed, beside_l1), at_ease, squeezed};
    bool can_prefetch = gpu->is_hopper && reads_whole_lines(&trip->tilings[0]);

    for (size_t i = 0; i < COUNT_OF(counts) && registers <= MOST_REGISTERS; i++) {
        trip->resident_blocks = counts[i];
        for (int prefetches = search->is_quick && can_prefetch;
             counts[i] > tried && prefetches <= can_prefetch; prefetches++) {
            trip->prefetches = prefetches;
            try_trip(search, trip);
        }
        tried = MAX(tried, counts[i]);
    }
}

/* The numbers of warps that share out one of the stages evenly, as bits. */
static uint64_t even_warps(const Tiling *tiling, bool is_quick)
{
    uint64_t warps = 0;

    for (int stage = 0; stage < tiling->stages.stages; stage++) {
        size_t items = stage_items(tiling, stage), fewest = DIVIDE_UP(items, MOST_THREADS);
        if (tiling->stages.radix[stage] == 1 && tiling->stages.points > 1)
            continue;
        for (size_t rounds = fewest; rounds < fewest + (is_quick ? 2 : MOST_ROUNDS); rounds++)
            warps |= (uint64_t)1 << DIVIDE_UP(items, rounds * WARP_SIZE);
    }
    return warps;
}

static void try_threads(TripSearch *search, Trip *trip)
{
    uint64_t warps = even_warps(&trip->tilings[0], search->is_quick) |
                     even_warps(last_tiling(trip), search->is_quick);

    for (; warps; warps &= warps - 1) {
        trip->threads = __builtin_ctzll(warps) * WARP_SIZE;
        try_residents(search, trip);
    }
}

/* The tilings come with their ends staged if they can be. */
void fft_search_blocks(TripSearch *search, Trip *trip)
{
    Tiling *first = &trip->tilings[0], *last = &trip->tilings[trip->pass_count - 1];
    size_t in = first->staged_in, out = last->staged_out,
           point_bytes = 2 * first->pass.whole.real_bytes;

    for (int stages_in = 0; stages_in <= (in > 0); stages_in++) {
        for (int stages_out = 0; stages_out <= (out > 0); stages_out++) {
            first->staged_in = stages_in ? in : 0;
            last->staged_out = stages_out ? out : 0;
            trip->work_points = DIVIDE_UP(work_bytes(trip), point_bytes);
            /* A pair's mbarrier takes one point. */
            trip->shared_bytes = point_bytes * (trip->work_points + (last != first) +
                                                MAX(own_points(first), own_points(last)));
            if (trip->shared_bytes <= (size_t)search->planner->gpu->shared_per_block)
                try_threads(search, trip);
        }
    }
}
