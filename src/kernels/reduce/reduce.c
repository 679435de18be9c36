#include "heddle/linalg.h"
#include "kernels/core/kernel.h"
#include "kernels/core/memory.h"
#include "kernels/core/pipeline.h"
#include "kernels/core/types.h"
#include "kernels/reduce/workspace.h"

typedef enum { SUM, DOT, MINIMUM, MAXIMUM } Operation;

typedef struct {
    Gpu *gpu;
    Operation operation;
    const TypeInfo *type, *result_type;
    size_t bytes; /* of each array */
    size_t span;  /* the elements of one block */
    unsigned spans;
    CUfunction kernel;
    ReduceWorkspace *workspace;
    void *result;
} Reduction;

static HeddleStatus describe(Operation operation, HeddleType type, size_t count,
                             Reduction *reduction)
{
    const TypeInfo *info = type_info(type);
    bool widens = type == HEDDLE_I32 && (operation == SUM || operation == DOT);

    if (!info || info->is_complex || info->is_half)
        return REFUSE(HEDDLE_ERROR_ARGUMENT,
                      "the type of a reduction must be f32, f64, i32 or i64");
    *reduction = (Reduction){
        .operation = operation, .type = info, .result_type = widens ? type_info(HEDDLE_I64) : info};
    TRY(array_bytes("x", count, info->size, &reduction->bytes));

    size_t tile = REDUCE_TILE_BYTES / info->size, tiles = MAX(DIVIDE_UP(count, tile), 1);
    size_t tiles_per_span = MAX(MIN(DIVIDE_UP(tiles, REDUCE_WAVE), REDUCE_LONG_SPAN),
                                DIVIDE_UP(tiles, REDUCE_MAX_BLOCKS));
    reduction->span = tiles_per_span * tile;
    reduction->spans = DIVIDE_UP(tiles, tiles_per_span);
    return gpu_current(&reduction->gpu);
}

/* A short reduction takes as long as its launch, so a repeated call skips the look-up. */
static HeddleStatus find_kernel(Reduction *reduction, bool is_aligned)
{
    static const char *const operations[] = {"Sum", "Dot", "Min", "Max"};
    static _Thread_local Reduction last[2];
    Reduction *known = &last[is_aligned];

    if (known->gpu == reduction->gpu && known->operation == reduction->operation &&
        known->type == reduction->type) {
        reduction->kernel = known->kernel;
        return HEDDLE_OK;
    }
    Phrase defines =
        phrase("T=%s Result=%s OPERATION=%s IS_INTEGER=%d IS_ALIGNED=%d", reduction->type->part,
               reduction->result_type->part, operations[reduction->operation],
               reduction->type->is_integer, is_aligned);
    TRY(kernel_get(reduction->gpu, (KernelName){"kernels/reduce/reduce.cu", "reduce", defines.text},
                   &reduction->kernel));
    *known = *reduction;
    return HEDDLE_OK;
}

/* The block after the last span gathers the result. */
static HeddleStatus launch(const Reduction *reduction, const void *x, const void *y, size_t count,
                           unsigned first_span, unsigned blocks, CUstream stream)
{
    return kernel_launch(reduction->kernel, (LaunchShape){{blocks}, {REDUCE_THREADS}, 0, stream},
                         ARGUMENTS(&x, &y, &count, &reduction->span, &first_span, &reduction->spans,
                                   &reduction->workspace, &reduction->result));
}

static HeddleStatus reduce(Operation operation, HeddleType type, size_t count, const void *x,
                           const void *y, void *result, CUstream stream)
{
    Reduction reduction;
    Workspace workspace;

    TRY(describe(operation, type, count, &reduction));
    TRY(require_input("x", x, reduction.bytes, reduction.type->size, stream));
    TRY(require_input("y", y, operation == DOT ? reduction.bytes : 0, reduction.type->size,
                      stream));
    TRY(require_output("result", result, reduction.result_type->size, reduction.result_type->size,
                       stream));
    TRY(find_kernel(&reduction, ((uintptr_t)x | (uintptr_t)y) % 16 == 0));
    reduction.result = result;
    if (reduction.spans == 1)
        return launch(&reduction, x, y, count, 0, 1, stream);

    HeddleStatus status = workspace_acquire(reduction.gpu, stream, &workspace);
    reduction.workspace = workspace.device;
    if (status == HEDDLE_OK)
        status = launch(&reduction, x, y, count, 0, reduction.spans + 1, stream);
    workspace_release(workspace, stream);
    return status;
}

static HeddleStatus reduce_piece(const void *job, const PipePiece *piece)
{
    const Reduction *reduction = job;

    return launch(reduction, piece->device[0], piece->device[1], piece->count,
                  piece->first / reduction->span, DIVIDE_UP(piece->count, reduction->span),
                  piece->stream);
}

static HeddleStatus reduce_pieces(const Reduction *reduction, size_t count, const void *x,
                                  const void *y, void *result)
{
    size_t size = reduction->type->size;
    CUstream stream = CU_STREAM_PER_THREAD;
    Pipeline pipeline = {{{"x", x, NULL, size, size},
                          {reduction->operation == DOT ? "y" : NULL, y, NULL, size, size}},
                         .items = count,
                         .granule = reduction->span,
                         .work = reduce_piece,
                         .job = reduction};

    /* The pipeline's streams may use the workspace only once this one has allocated it. */
    TRY(CU(cuStreamSynchronize, stream));
    TRY(pipeline_run(reduction->gpu, &pipeline));
    TRY(launch(reduction, NULL, NULL, 0, reduction->spans, 1, stream));
    return heddle_download(result, reduction->result, reduction->result_type->size, stream);
}

static HeddleStatus reduce_host(Operation operation, HeddleType type, size_t count, const void *x,
                                const void *y, void *result)
{
    Reduction reduction;
    void *scratch;

    TRY(describe(operation, type, count, &reduction));
    TRY(require_host("result", result, reduction.result_type->size));
    TRY(find_kernel(&reduction, true));
    TRY(scratch_acquire(reduction.gpu, sizeof(ReduceWorkspace) + reduction.result_type->size,
                        CU_STREAM_PER_THREAD, &scratch));
    reduction.workspace = scratch;
    reduction.result = reduction.workspace + 1;
    reduction.spans = count ? reduction.spans : 0;
    HeddleStatus status = reduce_pieces(&reduction, count, x, y, result);
    scratch_release(scratch, CU_STREAM_PER_THREAD);
    return status;
}

HeddleStatus heddle_sum(HeddleType type, size_t count, const void *x, void *result,
                        HeddleStream stream)
{
    return reduce(SUM, type, count, x, NULL, result, stream);
}

HeddleStatus heddle_sum_host(HeddleType type, size_t count, const void *x, void *result)
{
    return reduce_host(SUM, type, count, x, NULL, result);
}

HeddleStatus heddle_min(HeddleType type, size_t count, const void *x, void *result,
                        HeddleStream stream)
{
    return reduce(MINIMUM, type, count, x, NULL, result, stream);
}

HeddleStatus heddle_min_host(HeddleType type, size_t count, const void *x, void *result)
{
    return reduce_host(MINIMUM, type, count, x, NULL, result);
}

HeddleStatus heddle_max(HeddleType type, size_t count, const void *x, void *result,
                        HeddleStream stream)
{
    return reduce(MAXIMUM, type, count, x, NULL, result, stream);
}

HeddleStatus heddle_max_host(HeddleType type, size_t count, const void *x, void *result)
{
    return reduce_host(MAXIMUM, type, count, x, NULL, result);
}

HeddleStatus heddle_dot(HeddleType type, size_t count, const void *x, const void *y, void *result,
                        HeddleStream stream)
{
    return reduce(DOT, type, count, x, y, result, stream);
}

HeddleStatus heddle_dot_host(HeddleType type, size_t count, const void *x, const void *y,
                             void *result)
{
    return reduce_host(DOT, type, count, x, y, result);
}
