/* The public calls that run an FFT plan. */
#include "kernels/core/memory.h"
#include "kernels/core/pipeline.h"
#include "kernels/fft/plan.h"

enum { SCRATCH_ALIGNMENT = 256, SECTOR_BYTES = 32 };

/* Every kernel is at hand before the first one runs, so that a failure writes nothing. */
static HeddleStatus launch_all(const HeddleFftPlan *plan, char *const buffers[], size_t items,
                               CUstream stream)
{
    CUfunction kernels[MOST_TRIPS] = {0};

    for (int i = 0; i < plan->trip_count; i++) {
        const Trip *trip = &plan->trips[i];
        Buffer from = trip->tilings[0].pass.from, to = last_tiling(trip)->pass.to;
        kernels[i] = plan->kernels[i];
        if (((uintptr_t)buffers[from] | (uintptr_t)buffers[to]) %
            (is_staged(trip) ? SECTOR_BYTES : 2 * plan->real_bytes))
            TRY(fft_trip_kernel(plan->gpu, trip, false, &kernels[i]));
    }
    for (int i = 0; i < plan->trip_count; i++)
        TRY(fft_trip_launch(plan->gpu, &plan->trips[i], kernels[i], buffers, items,
                            plan->description.batch, stream));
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
