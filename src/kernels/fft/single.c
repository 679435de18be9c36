/* Chooses the lines that a block takes in a trip of one pass. */
#include "kernels/fft/stages.h"
#include "kernels/fft/tuning.h"

#include <stdlib.h>

static size_t nearness(const Dimension *dimension)
{
    return MIN(dimension->in, dimension->out);
}

static int nearest_first(const void *a, const void *b)
{
    return (nearness(a) > nearness(b)) - (nearness(a) < nearness(b));
}

static bool continues(Dimension inner, Dimension outer)
{
    return !inner.holds_batch && outer.in == inner.count * inner.in &&
           outer.out == inner.count * inner.out && outer.phase == inner.count * inner.phase &&
           inner.count * outer.count <= INT32_MAX;
}

/* Sorts the dimensions, drops those of one line, and merges those that continue each other. */
static void simplify(Pass *pass)
{
    Dimension *dimensions = pass->dimensions;
    int kept = 0;

    qsort(dimensions, pass->dimension_count, sizeof *dimensions, nearest_first);
    for (int i = 0; i < pass->dimension_count; i++) {
        if (dimensions[i].count == 1)
            continue;
        if (kept > 0 && continues(dimensions[kept - 1], dimensions[i])) {
            dimensions[kept - 1].count *= dimensions[i].count;
            dimensions[kept - 1].holds_batch = dimensions[i].holds_batch;
        } else {
            dimensions[kept++] = dimensions[i];
        }
    }
    if (kept == 0)
        dimensions[kept++] = (Dimension){1, pass->in_step, pass->out_step};
    pass->dimension_count = kept;
}

static void move_batch_last(Pass *pass)
{
    for (int i = 1; i + 1 < pass->dimension_count; i++) {
        Dimension dimension = pass->dimensions[i];
        if (dimension.holds_batch) {
            pass->dimensions[i] = pass->dimensions[i + 1];
            pass->dimensions[i + 1] = dimension;
        }
    }
}

/* Lines along the first dimension must fill the memory between the first and the last. */
static void find_spans(Tiling *tiling)
{
    const Pass *pass = &tiling->pass;
    size_t in = pass_elements_in(pass), out = pass_elements_out(pass);

    tiling->staged_in = pass->in_step == 1 && pass->spacing == 1 && pass->dimensions[0].in == in
                            ? tiling->lines * in
                            : 0;
    tiling->staged_out = pass->out_step == 1 && pass->spacing == 1 && pass->dimensions[0].out == out
                             ? tiling->lines * out
                             : 0;
}

/* 1, 2, 3, 4, 6, 8, 12 and so on, or in a quick search the powers of two. */
static size_t next_steps(size_t steps, bool is_quick)
{
    return is_quick ? 2 * steps : steps + MAX((size_t)1 << (63 - __builtin_clzll(steps)) >> 1, 1);
}

void fft_search_single(TripSearch *search, const Pass *given)
{
    Pass pass = *given;
    Ways ways;

    simplify(&pass);
    move_batch_last(&pass);
    Trip trip = {{{pass_in_pairs(pass), pass.dimensions[0].in < pass.in_step,
                   pass.dimensions[0].out < pass.out_step}},
                 .pass_count = 1,
                 .cluster = 1};
    Tiling *tiling = &trip.tilings[0];
    size_t count = tiling->pass.dimensions[0].count, halves = has_mirror_lines(&pass) ? 2 : 1;
    size_t step_bytes = halves * pass.factor * 2 * pass.whole.real_bytes;
    size_t most_bytes =
        is_abreast(tiling) ? 2 * (size_t)search->planner->gpu->shared_per_block : MOST_BLOCK_BYTES;

    fft_list_ways(tiling, search->is_quick, &ways);
    for (size_t steps = 1; steps == 1 || steps * step_bytes <= most_bytes;
         steps = next_steps(steps, search->is_quick)) {
        if (steps < count && steps * step_bytes < FEWEST_BLOCK_BYTES)
            continue;
        tiling->lines = halves * MIN(steps, count);
        for (int way = 0; way < ways.count; way++) {
            fft_take_way(tiling, &ways, way, search->is_quick);
            find_spans(tiling);
            fft_search_blocks(search, &trip);
        }
        if (steps >= count)
            break;
    }
}
