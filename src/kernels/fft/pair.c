/* Chooses the cluster and the stages of a trip of two passes. */
#include "kernels/fft/stages.h"
#include "kernels/fft/tuning.h"

/* Whether no other dimension steps through the array by less than the plane does. */
static bool plane_is_nearest(const Pass *first, const Pass *second)
{
    size_t in = MIN(first->in_step, first->dimensions[0].in);
    size_t out = MIN(second->out_step, second->dimensions[0].out);

    for (int i = 1; i < first->dimension_count; i++)
        if (first->dimensions[i].count > 1 &&
            (first->dimensions[i].in < in || second->dimensions[i].out < out))
            return false;
    return true;
}

/* Shares the lines out. False if a block would be left with none. */
static bool share_lines(Tiling *tiling, size_t cluster)
{
    size_t count = tiling->pass.dimensions[0].count, steps = DIVIDE_UP(count, cluster);

    tiling->lines = has_mirror_lines(&tiling->pass) ? 2 * steps : steps;
    return DIVIDE_UP(count, steps) == cluster;
}

/* The elements of the plane if they lie side by side, or else 0. */
static size_t span_of(const Pass *pass, size_t step, size_t across, size_t elements)
{
    size_t lines = pass->dimensions[0].count;

    if (pass->dimensions[0].phase)
        return step == pass->spacing ? elements : 0;
    return (step == 1 && across == elements) || (across == 1 && step == lines) ? elements * lines
                                                                               : 0;
}

static void try_ways(TripSearch *search, Trip *trip, const Ways ways[2])
{
    Tiling *first = &trip->tilings[0], *second = &trip->tilings[1];
    Tiling seconds[MOST_WAYS];

    if (trip->cluster == 1) {
        first->staged_in = span_of(&first->pass, first->pass.in_step, first->pass.dimensions[0].in,
                                   pass_elements_in(&first->pass));
        second->staged_out =
            span_of(&second->pass, second->pass.out_step, second->pass.dimensions[0].out,
                    pass_elements_out(&second->pass));
    } else {
        first->staged_in = second->staged_out = 0;
    }
    for (int j = 0; j < ways[1].count; j++) {
        seconds[j] = *second;
        fft_take_way(&seconds[j], &ways[1], j, search->is_quick);
    }
    for (int i = 0; i < ways[0].count; i++) {
        fft_take_way(first, &ways[0], i, search->is_quick);
        for (int j = 0; j < ways[1].count; j++) {
            *second = seconds[j];
            fft_search_blocks(search, trip);
        }
    }
}

static size_t largest_cluster_of(const Gpu *gpu)
{
    if (!gpu->is_hopper)
        return 1;
    return gpu->multiprocessors > 8 * (LARGEST_CLUSTER - 1) ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
}

void fft_search_pair(TripSearch *search, const Pass *first, const Pass *second)
{
    bool starts_across = first->dimensions[0].in < first->in_step;
    size_t largest_cluster = largest_cluster_of(search->planner->gpu);
    size_t bytes = second->factor * second->dimensions[0].count * 2 * first->whole.real_bytes;
    Trip trip = {
        {{*first, starts_across, starts_across},
         {pass_in_pairs(*second), !starts_across, second->dimensions[0].out < second->out_step}},
        .pass_count = 2};
    Ways ways[2];

    if (bytes > largest_cluster * MOST_BLOCK_BYTES * 2 || !plane_is_nearest(first, second))
        return;
    for (int i = 0; i < 2; i++)
        fft_list_ways(&trip.tilings[i], search->is_quick, &ways[i]);
    for (trip.cluster = 1; trip.cluster <= largest_cluster; trip.cluster *= 2)
        if (bytes <= trip.cluster * MOST_BLOCK_BYTES * 2 &&
            (trip.cluster == 1 || bytes >= trip.cluster * FEWEST_CLUSTER_BYTES) &&
            share_lines(&trip.tilings[0], trip.cluster) &&
            share_lines(&trip.tilings[1], trip.cluster))
            try_ways(search, &trip, ways);
}
