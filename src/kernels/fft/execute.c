/* The public calls for FFT plans. */
#include "kernels/core/memory.h"
#include "kernels/core/pipeline.h"
#include "kernels/fft/plan.h"

#include <stdlib.h>

enum { SCRATCH_ALIGNMENT = 256 };

HeddleStatus heddle_fft_plan(HeddleFftPlan **plan, const HeddleFftDescription *description)
{
    Gpu *gpu;

    if (!plan || !description)
        return REFUSE(HEDDLE_ERROR_POINTER, "%s is null", plan ? "description" : "plan");
    TRY(gpu_current(&gpu));
    HeddleFftPlan *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_HOST_MEMORY();
    made->gpu = gpu;
    made->description = *description;

    HeddleStatus status = fft_describe(made);
    if (status == HEDDLE_OK && !made->is_empty)
        status = fft_add_passes(made);
    if (status == HEDDLE_OK)
        *plan = made;
    else
        heddle_fft_destroy(made);
    return status;
}

void heddle_fft_destroy(HeddleFftPlan *plan)
{
    for (int i = 0; plan && i < plan->table_count; i++)
        heddle_free(plan->tables[i]);
    free(plan);
}

static HeddleStatus launch(const HeddleFftPlan *plan, const Pass *pass, CUfunction kernel,
                           char *const buffers[], size_t items, CUstream stream)
{
    PassArguments arguments = pass->arguments;
    LaunchShape shape = pass->shape;
    size_t other_blocks = pass->other_blocks, batch = plan->description.batch;

    if (pass->lines_hold_batch)
        arguments.lines = (unsigned)(arguments.lines / batch * items);
    else
        other_blocks = other_blocks / batch * items;
    arguments.in = buffers[pass->from];
    arguments.out = buffers[pass->to];
    shape.grid[0] = (unsigned)(DIVIDE_UP(arguments.lines, pass->lines_per_block) * other_blocks);
    shape.stream = stream;
    return kernel_launch(kernel, shape, ARGUMENTS(&arguments));
}

/* Every kernel is at hand before the first one runs, so that a failure writes nothing. */
static HeddleStatus launch_all(const HeddleFftPlan *plan, char *const buffers[], size_t items,
                               CUstream stream)
{
    CUfunction kernels[MOST_PASSES] = {0};

    for (int i = 0; i < plan->pass_count; i++) {
        const Pass *pass = &plan->passes[i];
        kernels[i] = pass->kernel;
        if (((uintptr_t)buffers[pass->from] | (uintptr_t)buffers[pass->to]) %
            (2 * plan->real_bytes))
            TRY(fft_pass_kernel(plan->gpu, pass, false, &kernels[i]));
    }
    for (int i = 0; i < plan->pass_count; i++)
        TRY(launch(plan, &plan->passes[i], kernels[i], buffers, items, stream));
    return HEDDLE_OK;
}

HeddleStatus fft_queue(const HeddleFftPlan *plan, const void *in, void *out, size_t items,
                       CUstream stream)
{
    char *buffers[BUFFER_COUNT] = {[INPUT] = (char *)in, [OUTPUT] = out};
    size_t offsets[BUFFER_COUNT + 1] = {0};
    void *scratch = NULL;

    for (Buffer buffer = SPECTRUM; buffer < BUFFER_COUNT; buffer++) {
        size_t points = plan->scratch_points[buffer];
        if (!plan->scratch_interleaves_batch)
            points = points / plan->description.batch * items;
        offsets[buffer + 1] =
            offsets[buffer] + ROUND_UP(2 * points * plan->real_bytes, SCRATCH_ALIGNMENT);
    }
    if (offsets[BUFFER_COUNT] > 0)
        TRY(scratch_acquire(plan->gpu, offsets[BUFFER_COUNT], stream, &scratch));
    for (Buffer buffer = SPECTRUM; scratch && buffer < BUFFER_COUNT; buffer++)
        buffers[buffer] = (char *)scratch + offsets[buffer];

    HeddleStatus status = launch_all(plan, buffers, items, stream);
    scratch_release(scratch, stream);
    return status;
}

static HeddleStatus check_call(const HeddleFftPlan *plan, const void *in, const void *out)
{
    if (!plan)
        return REFUSE(HEDDLE_ERROR_POINTER, "plan is null");
    if (in && in == out && !plan->is_empty && !plan->fits_in_place)
        return REFUSE(HEDDLE_ERROR_ARGUMENT,
                      "in place, each row must start at the same byte in both layouts; give real "
                      "rows room for n / 2 + 1 complex points");
    return gpu_require_current(plan->gpu);
}

/* Arrays with gaps may lie within each other and still share nothing. */
static HeddleStatus check_apart(const HeddleFftPlan *plan, const void *in, const void *out)
{
    size_t batch = plan->description.batch;
    size_t in_bytes = fft_extent_bytes(plan->in, batch),
           out_bytes = fft_extent_bytes(plan->out, batch);
    bool are_dense = in_bytes == batch * plan->in.elements * plan->in.element_bytes &&
                     out_bytes == batch * plan->out.elements * plan->out.element_bytes;

    if (are_dense && in != out && (uintptr_t)in < (uintptr_t)out + out_bytes &&
        (uintptr_t)out < (uintptr_t)in + in_bytes)
        return REFUSE(HEDDLE_ERROR_POINTER, "in and out overlap, but are not the same array");
    return HEDDLE_OK;
}

HeddleStatus heddle_fft(const HeddleFftPlan *plan, const void *in, void *out, HeddleStream stream)
{
    TRY(check_call(plan, in, out));
    if (plan->is_empty)
        return HEDDLE_OK;

    size_t batch = plan->description.batch;
    TRY(require_input("in", in, fft_extent_bytes(plan->in, batch), plan->real_bytes, stream));
    TRY(require_output("out", out, fft_extent_bytes(plan->out, batch), plan->real_bytes, stream));
    TRY(check_apart(plan, in, out));
    return fft_queue(plan, in, out, batch, stream);
}

static HeddleStatus transform_piece(const void *plan, const PipePiece *piece)
{
    return fft_queue(plan, piece->device[0], piece->device[1], piece->count, piece->stream);
}

HeddleStatus heddle_fft_host(const HeddleFftPlan *plan, const void *in, void *out)
{
    TRY(check_call(plan, in, out));
    if (plan->is_empty)
        return HEDDLE_OK;
    TRY(require_host("in", in, 1));
    TRY(require_host("out", out, 1));
    TRY(check_apart(plan, in, out));

    /* The gaps of the output come back with it, so they have to go up first. */
    size_t batch = plan->description.batch, dense = plan->out.elements * plan->out.element_bytes;
    bool has_gaps = fft_extent_bytes(plan->out, batch) != batch * dense;
    Pipeline pipeline = {.arrays = {{"in", in, NULL, plan->in.distance_bytes, plan->in.item_bytes},
                                    {"out", has_gaps ? out : NULL, out, plan->out.distance_bytes,
                                     plan->out.item_bytes}},
                         .items = batch,
                         .work = transform_piece,
                         .job = plan};
    return pipeline_run(plan->gpu, &pipeline);
}
