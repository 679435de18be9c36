/* The public calls that run a filter. */
#include "kernels/core/memory.h"
#include "kernels/core/pipeline.h"
#include "kernels/fir/plan.h"

typedef struct {
    const char *name;
    const void *at;
    size_t bytes;
} Array;

static size_t item_bytes(const HeddleFirPlan *plan, const size_t length[2])
{
    return length[ROWS] * length[COLUMNS] * plan->type->size;
}

static FirArguments arguments_for(const HeddleFirPlan *plan, const void *in, void *out,
                                  size_t items)
{
    size_t signals = plan->rank == 1 ? items : 1;

    return (FirArguments){
        .in = in,
        .out = out,
        .rows = (long)(signals * plan->length[ROWS]),
        .columns = (long)plan->length[COLUMNS],
        .out_rows = (long)(signals * plan->out_length[ROWS]),
        .out_columns = (long)plan->out_length[COLUMNS],
        .first_row = (long)plan->skipped[ROWS] - (long)(plan->tap_count[ROWS] - 1),
        .first_column = (long)plan->skipped[COLUMNS] - (long)(plan->tap_count[COLUMNS] - 1)};
}

static HeddleStatus queue(const HeddleFirPlan *plan, FirArguments arguments, size_t items,
                          CUstream stream)
{
    size_t down = DIVIDE_UP((size_t)arguments.out_rows, plan->tile[ROWS]);
    size_t across = DIVIDE_UP((size_t)arguments.out_columns, plan->tile[COLUMNS]);
    size_t tiles = down * across * (plan->rank == 1 ? 1 : items);

    if (tiles > INT32_MAX)
        return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "the batch has too many tiles for one launch");
    arguments.tiles_down = (unsigned)down;
    arguments.tiles_across = (unsigned)across;
    return tiles ? plan->queue(plan, &arguments, tiles, stream) : HEDDLE_OK;
}

static HeddleStatus check_plan(const HeddleFirPlan *plan)
{
    return plan ? gpu_require_current(plan->gpu) : REFUSE(HEDDLE_ERROR_POINTER, "plan is null");
}

static HeddleStatus check_apart(Array a, Array b)
{
    if (a.bytes && b.bytes && (uintptr_t)a.at < (uintptr_t)b.at + b.bytes &&
        (uintptr_t)b.at < (uintptr_t)a.at + a.bytes)
        return REFUSE(HEDDLE_ERROR_POINTER, "%s and %s overlap", a.name, b.name);
    return HEDDLE_OK;
}

/* All but the first are written. */
static HeddleStatus check_arrays(const HeddleFirPlan *plan, const Array arrays[], size_t count,
                                 CUstream stream)
{
    for (size_t i = 0; i < count; i++) {
        TRY((i ? require_output : require_input)(arrays[i].name, arrays[i].at, arrays[i].bytes,
                                                 plan->type->part_size, stream));
        for (size_t earlier = 0; earlier < i; earlier++)
            TRY(check_apart(arrays[earlier], arrays[i]));
    }
    return HEDDLE_OK;
}

HeddleStatus heddle_fir(const HeddleFirPlan *plan, const void *in, void *out, HeddleStream stream)
{
    TRY(check_plan(plan));
    const Array arrays[] = {{"in", in, plan->batch * item_bytes(plan, plan->length)},
                            {"out", out, plan->batch * item_bytes(plan, plan->out_length)}};
    TRY(check_arrays(plan, arrays, COUNT_OF(arrays), stream));
    return queue(plan, arguments_for(plan, in, out, plan->batch), plan->batch, stream);
}

static HeddleStatus filter_piece(const void *plan, const PipePiece *piece)
{
    return queue(plan, arguments_for(plan, piece->device[0], piece->device[1], piece->count),
                 piece->count, piece->stream);
}

HeddleStatus heddle_fir_host(const HeddleFirPlan *plan, const void *in, void *out)
{
    TRY(check_plan(plan));
    size_t in_bytes = item_bytes(plan, plan->length),
           out_bytes = item_bytes(plan, plan->out_length);
    if (plan->batch == 0 || in_bytes == 0)
        return HEDDLE_OK;
    TRY(require_host("in", in, in_bytes));
    TRY(require_host("out", out, out_bytes));
    TRY(check_apart((Array){"in", in, plan->batch * in_bytes},
                    (Array){"out", out, plan->batch * out_bytes}));

    Pipeline pipeline = {
        .arrays = {{"in", in, NULL, in_bytes, in_bytes}, {"out", NULL, out, out_bytes, out_bytes}},
        .items = plan->batch,
        .work = filter_piece,
        .job = plan};
    return pipeline_run(plan->gpu, &pipeline);
}

static HeddleStatus queue_chunk(const HeddleFirPlan *plan, const void *in, void *out, size_t length,
                                void *state, CUstream stream)
{
    FirArguments arguments = arguments_for(plan, in, out, plan->batch);
    size_t words = plan->type->size / sizeof(uint32_t);
    size_t kept = (plan->tap_count[COLUMNS] - 1) * words, added = length * words;
    LaunchShape shape = {{(unsigned)plan->batch}, {FIR_POINT_THREADS}, .stream = stream};
    CUfunction remember;

    arguments.columns = arguments.out_columns = (long)length;
    arguments.state = state;
    TRY(kernel_get(plan->gpu, (KernelName){"kernels/fir/state.cu", "fir_remember"}, &remember));
    TRY(queue(plan, arguments, plan->batch, stream));
    return kernel_launch(remember, shape, ARGUMENTS(&state, &kept, &in, &added));
}

HeddleStatus heddle_fir_chunk(const HeddleFirPlan *plan, const void *in, void *out, size_t length,
                              void *state, HeddleStream stream)
{
    size_t bytes;

    TRY(check_plan(plan));
    if (plan->rank != 1 || plan->mode != HEDDLE_FIR_CAUSAL)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "chunks need a plan of rank 1 and HEDDLE_FIR_CAUSAL");
    if (plan->batch > INT32_MAX)
        return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "the batch has too many signals for one launch");
    size_t sample_bytes = plan->batch * plan->type->size;
    TRY(array_bytes("a chunk", length, sample_bytes, &bytes));

    const Array arrays[] = {{"in", in, bytes},
                            {"out", out, bytes},
                            {"state", state, (plan->tap_count[COLUMNS] - 1) * sample_bytes}};
    TRY(check_arrays(plan, arrays, COUNT_OF(arrays), stream));
    return bytes ? queue_chunk(plan, in, out, length, state, stream) : HEDDLE_OK;
}
