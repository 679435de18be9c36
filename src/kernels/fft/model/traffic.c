/* How a trip's points move: from and to global memory, and through the plane of a pair. */
#include "kernels/fft/model/load.h"
#include "kernels/fft/stages.h"
#include "kernels/fft/tuning.h"

/* The input or the output of a pass. */
typedef struct {
    const Tiling *tiling;
    bool is_output, is_callers, is_across;
    size_t element_bytes, elements; /* of a line */
    size_t step, line_step;
    size_t butterflies; /* of a line, in the stage at this end */
} End;

/* What neighbouring lanes of one instruction reach side by side, and where that may start. */
typedef struct {
    double bytes, run, alignment;
    double bank_turns; /* for each 128 bytes of it, if it were in shared memory */
} Access;

static End input_of(const Tiling *tiling)
{
    const Pass *pass = &tiling->pass;

    return (End){tiling,
                 false,
                 pass->opens,
                 tiling->loads_across,
                 pass->whole.real_bytes * pass_reals_in(pass),
                 pass_elements_in(pass),
                 pass->in_step,
                 pass->dimensions[0].in,
                 tiling->stages.points / tiling->stages.radix[0]};
}

static End output_of(const Tiling *tiling)
{
    const Pass *pass = &tiling->pass;

    return (End){tiling,
                 true,
                 pass->closes,
                 tiling->stores_across,
                 pass->whole.real_bytes * pass_reals_out(pass),
                 pass_elements_out(pass),
                 pass->out_step,
                 pass->dimensions[0].out,
                 tiling->stages.points / tiling->stages.radix[storing_stage(tiling)]};
}

/* Whether a lane takes neighbouring samples of a real line. */
static bool takes_samples(const End *end)
{
    const Pass *pass = &end->tiling->pass;

    return end->is_callers && pass->whole.kind != COMPLEX &&
           end->is_output != starts_real(pass->whole.kind) &&
           (!end->is_across || pass->spacing > 1);
}

/* How many neighbouring lanes take neighbouring places. */
static size_t lanes_in_run(const End *end, size_t threads)
{
    const Tiling *tiling = end->tiling;
    const HeddleFftShape *shape = &tiling->stages;
    size_t steps = tiling_steps(tiling);

    if ((end->is_across ? end->line_step : end->step) > 1)
        return 1;
    if (end->is_across)
        return end->step == steps ? steps * end->butterflies : steps;
    if (tiling->method == BY_RADER)
        return 1;
    if (end->is_output && needs_mirror(&tiling->pass) && shape->stages > 1)
        return MIN(DIVIDE_UP(tiling->pass.whole.points, 2), MAX(threads / tiling->lines, 1));
    if (end->is_output && shape->rows < shape->radix[0])
        return shape->stages > 1 ? shape->rows : 1;
    bool only_moves = end->butterflies == (size_t)shape->points;
    return only_moves && end->line_step == end->elements ? tiling->lines * end->elements
                                                         : end->butterflies;
}

/* The strides that the starts of runs are made of, ORed together. */
static size_t run_starts(const End *end)
{
    const Pass *pass = &end->tiling->pass;
    size_t strides = end->is_across ? end->step : end->line_step;

    for (int i = 1; i < pass->dimension_count; i++)
        strides |= end->is_output ? pass->dimensions[i].out : pass->dimensions[i].in;
    return strides | (end->is_output && needs_mirror(pass));
}

/* For lanes that take `run` elements of each line in turn. A lane with a whole line moves it in the
 * widest pieces. */
static double bank_turns(size_t run, size_t line, size_t element_bytes)
{
    size_t unit = run == 1 && line * element_bytes % 16 == 0 ? 16 : element_bytes;
    size_t banks = LINE_BYTES / unit;
    int uses[WARP_SIZE] = {0}, most = 1;

    for (size_t lane = 0; run < banks && lane < banks; lane++) {
        size_t bank = (lane / run * line * element_bytes / unit + lane % run) % banks;
        uses[bank]++;
        most = MAX(most, uses[bank]);
    }
    return most;
}

static Access access_of(End end, size_t threads)
{
    const Tiling *tiling = end.tiling;
    const Pass *pass = &tiling->pass;
    size_t lanes = lanes_in_run(&end, threads), line_bytes = end.elements * end.element_bytes;
    size_t lane_bytes =
        end.element_bytes * (takes_samples(&end) && is_halved(&pass->whole) ? 2 : 1);
    size_t starts = run_starts(&end) * end.element_bytes | lanes * lane_bytes;
    Access access = {
        (double)(tiling->lines * line_bytes) / (double)(end.is_callers ? pass->spacing : 1),
        (double)(MIN(lanes, WARP_SIZE) * lane_bytes), 1 << __builtin_ctzll(starts | LINE_BYTES), 1};

    /* Half of the lines give all the outputs. */
    if (end.is_output && end.is_callers && pass->halved_factor)
        access.bytes *= 2;
    if (!end.is_across)
        access.bank_turns =
            tiling->method == BY_RADER
                ? 2.5
                : bank_turns(MIN(lanes, end.elements),
                             (line_bytes + staged_padding(line_bytes)) / lane_bytes, lane_bytes);
    /* A DCT's lanes take every fourth sample. */
    if (takes_samples(&end) && is_cosine(pass->whole.kind)) {
        access.bank_turns *= tiling->stages.stages > 1 ? 4 : 1;
        access.run = access.alignment =
            end.is_output ? (double)end.element_bytes : MIN(access.run, SECTOR_BYTES);
    }
    return access;
}

/* Returns the access that reaches global memory: a staged end moves one run of whole sectors. */
static Access add_access(Load *load, Access access, bool end_is_staged)
{
    double lines = access.bytes / LINE_BYTES;

    if (!end_is_staged) {
        load->wavefronts +=
            MAX(access.bytes / access.run, lines) * (access.alignment < SECTOR_BYTES ? 1.5 : 1);
        return access;
    }
    load->wavefronts += lines * (1 + access.bank_turns);
    load_add_items(load, access.bytes / 16, 0, 4, 0);
    load->barriers += 1.5;
    return (Access){access.bytes, access.bytes, LINE_BYTES};
}

static double shared_lines(Access access)
{
    return access.bytes / access.run * (1 - access.alignment / LINE_BYTES) *
           (access.run > access.alignment ? 2 : 1);
}

/* Whether the memory between a block's runs belongs to other blocks. */
static bool interleaves(const Trip *trip, bool is_across)
{
    return is_across && (trip->pass_count == 1 || trip->cluster > 1);
}

static void add_input(Load *load, const Trip *trip)
{
    const Tiling *tiling = &trip->tilings[0];
    const Transform *whole = &tiling->pass.whole;
    Access access = add_access(load, access_of(input_of(tiling), trip->threads), tiling->staged_in);

    load->bytes_read = access.bytes;
    load->load_rounds = 1;
    if (tiling->staged_in)
        return;
    load->load_rounds =
        ceil((double)first_stage_points(tiling, trip->threads) * load->point_bytes / HELD_BYTES);
    if (tiling->pass.opens && whole->kind != COMPLEX && !starts_real(whole->kind))
        load->reread_bytes = access.bytes;
    /* A DCT's lanes come back to each sector for its other samples. */
    if (tiling->pass.opens && whole->kind == DCT_II && !tiling->loads_across &&
        input_of(tiling).butterflies < 8)
        load->reread_bytes = access.bytes;
    if (interleaves(trip, tiling->loads_across)) {
        load->runs_read = access.bytes / access.run;
        load->spare_bytes = load->runs_read * fmax(SECTOR_BYTES - access.alignment, 0);
        load->shared_lines_read = shared_lines(access);
    }
}

static void add_output(Load *load, const Trip *trip)
{
    const Tiling *tiling = last_tiling(trip);
    Access access =
        add_access(load, access_of(output_of(tiling), trip->threads), tiling->staged_out);
    double split_ends =
        MIN(2 * fmax(1 - access.alignment / SECTOR_BYTES, 0), access.run < SECTOR_BYTES ? 1.3 : 2);

    load->bytes_written = access.bytes;
    load->runs_written = access.bytes / access.run;
    if (interleaves(trip, tiling->stores_across)) {
        load->shared_sectors = load->runs_written * split_ends;
        load->shared_lines_written = shared_lines(access);
    } else {
        load->partial_sectors = load->runs_written * split_ends;
        load->scattered_sectors = access.run < LINE_BYTES ? load->partial_sectors : 0;
    }
}

/* See pair.cu for its layout. */
static void add_plane(Load *load, const Trip *trip)
{
    const Tiling *first = &trip->tilings[0], *second = &trip->tilings[1];
    size_t line = first->pass.dimensions[0].count, point_bytes = (size_t)load->point_bytes;
    size_t writers = output_of(first).butterflies;
    double points = (double)(line * second->lines);
    double turns = first->stores_across
                       ? bank_turns(input_of(second).butterflies, line, point_bytes)
                       : bank_turns(writers, second->lines, point_bytes);
    size_t run = first->stores_across ? first->lines : MIN(second->lines, writers);
    size_t pitch = first->stores_across ? line : second->lines;

    load_add_items(load, points, 0, trip->cluster > 1 ? 5 : 1, 1 + turns);
    load->barriers += 2;
    if (trip->cluster > 1)
        load->cluster_runs = points / (double)MIN(run, 16) * ((run | pitch) % 4 ? 2 : 1);
}

void load_add_traffic(Load *load, const Trip *trip)
{
    add_input(load, trip);
    add_output(load, trip);
    if (trip->pass_count == 2)
        add_plane(load, trip);
}
