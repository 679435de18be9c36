/* Plans for fused.cu and staged.cu. */
#include "kernels/core/memory.h"
#include "kernels/core/occupancy.h"
#include "kernels/fft/host_fft.h"
#include "kernels/fft/plan.h"
#include "kernels/fft/tuning.h"
#include "kernels/fir/plan.h"

#include <stdlib.h>
#include <string.h>

enum { WARP_SIZE = 32, MOST_THREADS = 512, STAGED_BYTES = 64 << 20, LONG_FILTER = 1 << 16 };

static size_t power_of_two_from(size_t least)
{
    size_t power = 1;

    while (power < least)
        power *= 2;
    return power;
}

/* A segment `ratio` times as long as the filter, unless a shorter one gives all the outputs. */
static void choose_segment(const HeddleFirPlan *plan, size_t ratio, size_t segment[2])
{
    for (int axis = ROWS; axis <= COLUMNS; axis++) {
        size_t margin = plan->tap_count[axis] - 1;
        size_t wanted = MAX(ratio * margin, axis == COLUMNS ? WARP_SIZE : 1);
        if (axis == COLUMNS && plan->tap_count[ROWS] == 1)
            wanted =
                MAX(wanted, (size_t)SHORTEST_SEGMENT * (margin > SHORTEST_SEGMENT / 8 ? 2 : 1));
        /* A stream's chunks may be longer than the plan says. */
        size_t outputs = MAX(plan->out_length[axis], plan->mode == HEDDLE_FIR_CAUSAL ? margin : 0);
        segment[axis] = power_of_two_from(MIN(wanted, margin + MAX(outputs, 1)));
    }
    while (segment[ROWS] * segment[COLUMNS] < FIR_POINT_THREADS)
        segment[COLUMNS] *= 2;
}

static double complex tap_value(const HeddleFirPlan *plan, const void *taps, size_t index)
{
    const TypeInfo *type = plan->type;
    const char *tap = (const char *)taps + index * type->size;
    float narrow[2] = {0};
    double wide[2] = {0};

    memcpy(type->part_size == sizeof(float) ? (void *)narrow : (void *)wide, tap, type->size);
    return __builtin_complex(narrow[0] + wide[0], narrow[1] + wide[1]);
}

/* The spectrum of the taps, laid out in rows as long as the segment's. */
static HeddleStatus make_response(HeddleFirPlan *plan, const void *taps, size_t pitch)
{
    size_t points = plan->segment_points, rows = plan->tap_count[ROWS];
    size_t columns = plan->tap_count[COLUMNS];
    double complex *values = calloc(points, sizeof *values);

    if (!values)
        return OUT_OF_HOST_MEMORY();
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            double complex tap =
                plan->separable ? tap_value(plan, taps, row) * tap_value(plan, taps, rows + column)
                                : tap_value(plan, taps, row * columns + column);
            values[row * pitch + column] = tap / (double)points;
        }
    }
    HeddleStatus status = host_fft(values, points);
    if (status == HEDDLE_OK)
        status = complex_table_create(values, points, plan->type->part_size, &plan->response);
    free(values);
    return status;
}

static HeddleStatus use_segment(HeddleFirPlan *plan, const void *taps, const size_t segment[2],
                                const char *more_defines)
{
    size_t rows = segment[ROWS] - (plan->tap_count[ROWS] - 1);
    size_t columns = segment[COLUMNS] - (plan->tap_count[COLUMNS] - 1);

    /* Whole warps' worth of outputs keep the stores aligned, where that wastes little. */
    if (columns >= (size_t)16 * WARP_SIZE)
        columns -= columns % WARP_SIZE;
    plan->tile[ROWS] = rows;
    plan->tile[COLUMNS] = plan->type->is_complex ? columns : 2 * columns;
    plan->segment_points = segment[ROWS] * segment[COLUMNS];
    plan->defines = phrase("SEGMENT_ROWS=%zu SEGMENT_COLUMNS=%zu HOP_ROWS=%zu HOP_COLUMNS=%zu %s",
                           segment[ROWS], segment[COLUMNS], rows, columns, more_defines);
    return make_response(plan, taps, segment[COLUMNS]);
}

static HeddleStatus get_fused(const HeddleFirPlan *plan, const FirArguments *arguments,
                              CUfunction *kernel)
{
    return fir_kernel(plan, "kernels/fir/fused.cu", "fir_fused", arguments, kernel);
}

static HeddleStatus queue_fused(const HeddleFirPlan *plan, const FirArguments *arguments,
                                size_t tiles, CUstream stream)
{
    LaunchShape shape = plan->shape;
    CUfunction kernel;

    shape.grid[0] = (unsigned)tiles;
    shape.stream = stream;
    TRY(get_fused(plan, arguments, &kernel));
    return kernel_launch(kernel, shape, ARGUMENTS(arguments, &plan->response));
}

typedef struct {
    CUfunction gather, respond, scatter;
} Stages;

static HeddleStatus get_stages(const HeddleFirPlan *plan, const FirArguments *arguments,
                               Stages *stages)
{
    const char *file = "kernels/fir/staged.cu";

    TRY(fir_kernel(plan, file, "fir_gather", arguments, &stages->gather));
    TRY(fir_kernel(plan, file, "fir_respond", arguments, &stages->respond));
    return fir_kernel(plan, file, "fir_scatter", arguments, &stages->scatter);
}

static size_t segment_bytes(const HeddleFirPlan *plan)
{
    return 2 * plan->segment_points * plan->type->part_size;
}

static HeddleStatus queue_groups(const HeddleFirPlan *plan, const FirArguments *arguments,
                                 size_t tiles, void *work, CUstream stream)
{
    size_t group = plan->forward->description.batch;
    Stages stages;

    TRY(get_stages(plan, arguments, &stages));
    for (unsigned first = 0; first < tiles; first += group) {
        unsigned count = (unsigned)MIN(group, tiles - first);
        LaunchShape shape = {{(unsigned)(plan->segment_points / FIR_POINT_THREADS), count},
                             {FIR_POINT_THREADS},
                             .stream = stream};
        TRY(kernel_launch(stages.gather, shape, ARGUMENTS(arguments, &first, &work)));
        TRY(fft_queue(plan->forward, work, work, count, stream));
        TRY(kernel_launch(stages.respond, shape, ARGUMENTS(&plan->response, &work)));
        TRY(fft_queue(plan->inverse, work, work, count, stream));
        TRY(kernel_launch(stages.scatter, shape, ARGUMENTS(arguments, &first, &work)));
    }
    return HEDDLE_OK;
}

static HeddleStatus queue_staged(const HeddleFirPlan *plan, const FirArguments *arguments,
                                 size_t tiles, CUstream stream)
{
    size_t group = MIN(plan->forward->description.batch, tiles);
    void *work;

    TRY(scratch_acquire(plan->gpu, group * segment_bytes(plan), stream, &work));
    HeddleStatus status = queue_groups(plan, arguments, tiles, work, stream);
    scratch_release(work, stream);
    return status;
}

static HeddleStatus plan_staged(HeddleFirPlan *plan, const void *taps)
{
    bool is_long = plan->tap_count[ROWS] * plan->tap_count[COLUMNS] > LONG_FILTER;
    size_t segment[2];
    Stages stages;

    choose_segment(plan, is_long ? 2 : SEGMENT_TO_TAPS, segment);
    TRY(use_segment(plan, taps, segment, ""));
    plan->queue = queue_staged;

    HeddleFftDescription fft = {HEDDLE_FFT_FORWARD,
                                plan->type->part_size == sizeof(float) ? HEDDLE_C32 : HEDDLE_C64,
                                .rank = 1, .length = {plan->segment_points},
                                .batch = DIVIDE_UP(STAGED_BYTES, segment_bytes(plan))};
    TRY(heddle_fft_plan(&plan->forward, &fft));
    fft.kind = HEDDLE_FFT_INVERSE;
    TRY(heddle_fft_plan(&plan->inverse, &fft));
    return get_stages(plan, &(FirArguments){0}, &stages);
}

typedef struct {
    size_t shared_bytes, resident;
    unsigned threads;
    int widest;
} Block;

/* In single precision, long segments gain more from fewer stages, and others from more blocks. */
static Block block_for(const HeddleFirPlan *plan, size_t points)
{
    int point_bytes = 2 * (int)plan->type->part_size;
    bool is_single = plan->type->part_size == sizeof(float), is_long = points > 4096;
    size_t registers = !is_single || is_long ? 128 : points == 4096 ? 64 : 96;
    Block block = {SIZE_MAX, .widest = is_single && is_long ? 2 * WIDEST_RADIX : WIDEST_RADIX};

    if (points > (size_t)plan->gpu->shared_per_block)
        return block;
    HeddleFftShape shape =
        heddle_fft_padded(heddle_fft_stages((int)points, block.widest), 1, point_bytes);
    block.shared_bytes = (size_t)shape.line_pitch * point_bytes;
    block.threads =
        MIN(ROUND_UP(heddle_fft_line_threads(shape, point_bytes), WARP_SIZE), MOST_THREADS);
    block.resident =
        MAX(resident_blocks(plan->gpu, block.threads, block.shared_bytes, registers), 1);
    return block;
}

HeddleStatus fir_plan_overlap_save(HeddleFirPlan *plan, const void *taps)
{
    for (size_t ratio = SEGMENT_TO_TAPS; ratio >= 2; ratio /= 2) {
        size_t segment[2];
        CUfunction kernel;

        choose_segment(plan, ratio, segment);
        Block block = block_for(plan, segment[ROWS] * segment[COLUMNS]);
        if (block.shared_bytes > (size_t)plan->gpu->shared_per_block)
            continue;
        Phrase defines =
            phrase("THREADS=%u BLOCKS=%zu WIDEST=%d", block.threads, block.resident, block.widest);
        TRY(use_segment(plan, taps, segment, defines.text));
        plan->queue = queue_fused;
        plan->shape = (LaunchShape){.block = {block.threads}, .shared_bytes = block.shared_bytes};
        return get_fused(plan, &(FirArguments){0}, &kernel);
    }
    return plan_staged(plan, taps);
}
