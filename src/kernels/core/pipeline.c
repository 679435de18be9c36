/* Each lane is a thread with a stream and buffers of its own. Copies of pageable memory block their
 * thread, so streams alone would not overlap them. */
#include "kernels/core/pipeline.h"

#include "base/error.h"
#include "kernels/core/memory.h"
#include "kernels/core/stager.h"

#include <stdatomic.h>

enum { MAX_LANES = 8, PIECE_BYTES = 8 << 20 };

typedef struct {
    Gpu *gpu;
    const Pipeline *pipeline;
    int array_count;
    size_t piece_items;
    atomic_size_t next_item;
} Progress;

typedef struct {
    Progress *progress;
    PipePiece piece;
    Stager *stager; /* null if it is the only lane */
    pthread_t thread;
    bool has_thread;
    HeddleStatus status;
    Error error;
} Lane;

static size_t extent(const PipeArray *array, size_t items)
{
    return (items - 1) * array->stride + array->span;
}

static size_t items_per_piece(const Pipeline *pipeline, int array_count)
{
    size_t item_bytes = 1, granule = MAX(pipeline->granule, 1);

    for (const PipeArray *array = pipeline->arrays; array < pipeline->arrays + array_count;
         array++) {
        /* Pieces of an interleaved output would overwrite each other. */
        if (array->output && array->span > array->stride)
            return pipeline->items;
        item_bytes += array->stride;
    }
    return MIN(MAX(PIECE_BYTES / item_bytes / granule, 1) * granule, pipeline->items);
}

static HeddleStatus open_lane(Lane *lane)
{
    const Progress *progress = lane->progress;

    TRY(CU(cuStreamCreate, &lane->piece.stream, CU_STREAM_NON_BLOCKING));
    if (progress->piece_items < progress->pipeline->items)
        TRY(stager_acquire(progress->gpu, &lane->stager));
    for (int i = 0; i < progress->array_count; i++)
        TRY(scratch_acquire(progress->gpu,
                            extent(&progress->pipeline->arrays[i], progress->piece_items),
                            lane->piece.stream, &lane->piece.device[i]));
    return HEDDLE_OK;
}

static void close_lane(Lane *lane)
{
    if (!lane->piece.stream)
        return;
    for (int i = 0; i < PIPE_MAX_ARRAYS; i++)
        scratch_release(lane->piece.device[i], lane->piece.stream);
    CU(cuStreamSynchronize, lane->piece.stream);
    CU(cuStreamDestroy, lane->piece.stream);
    stager_release(lane->progress->gpu, lane->stager);
}

static HeddleStatus run_piece(const Lane *lane)
{
    const Progress *progress = lane->progress;
    const PipePiece *piece = &lane->piece;
    const PipeArray *arrays = progress->pipeline->arrays;

    for (int i = 0; i < progress->array_count; i++) {
        if (arrays[i].input && arrays[i].span)
            TRY(stager_upload(lane->stager, piece->device[i],
                              (const char *)arrays[i].input + piece->first * arrays[i].stride,
                              extent(&arrays[i], piece->count), piece->stream));
    }
    TRY(progress->pipeline->work(progress->pipeline->job, piece));
    for (int i = 0; i < progress->array_count; i++) {
        if (arrays[i].output && arrays[i].span)
            TRY(stager_download(lane->stager,
                                (char *)arrays[i].output + piece->first * arrays[i].stride,
                                piece->device[i], extent(&arrays[i], piece->count), piece->stream));
    }
    return CU(cuStreamSynchronize, piece->stream);
}

static void *run_lane(void *argument)
{
    Lane *lane = argument;
    Progress *progress = lane->progress;
    size_t items = progress->pipeline->items;

    lane->status = CU(cuCtxSetCurrent, progress->gpu->context);
    while (lane->status == HEDDLE_OK) {
        lane->piece.first = atomic_fetch_add(&progress->next_item, progress->piece_items);
        if (lane->piece.first >= items)
            return NULL;
        lane->piece.count = MIN(progress->piece_items, items - lane->piece.first);
        lane->status = run_piece(lane);
    }
    atomic_store(&progress->next_item, items);
    fail(&lane->error, "%s", heddle_last_error());
    return NULL;
}

/* A lane whose thread cannot start only leaves more pieces to the others. */
static HeddleStatus run_lanes(Lane lanes[], int count)
{
    for (int i = 0; i < count; i++)
        TRY(open_lane(&lanes[i]));
    for (int i = 1; i < count; i++)
        lanes[i].has_thread = pthread_create(&lanes[i].thread, NULL, run_lane, &lanes[i]) == 0;
    run_lane(&lanes[0]);
    for (int i = 1; i < count; i++) {
        if (lanes[i].has_thread)
            pthread_join(lanes[i].thread, NULL);
    }
    for (int i = 0; i < count; i++) {
        if (lanes[i].status != HEDDLE_OK)
            return REFUSE(lanes[i].status, "%s", lanes[i].error.message);
    }
    return HEDDLE_OK;
}

static HeddleStatus check_array(const PipeArray *array)
{
    if (array->input && array->output)
        TRY(require_host(array->name, array->input, array->span));
    return require_host(array->name, array->output ? array->output : array->input, array->span);
}

HeddleStatus pipeline_run(Gpu *gpu, const Pipeline *pipeline)
{
    Progress progress = {gpu, pipeline};
    Lane lanes[MAX_LANES];

    if (pipeline->items == 0)
        return HEDDLE_OK;
    while (progress.array_count < PIPE_MAX_ARRAYS && pipeline->arrays[progress.array_count].name)
        TRY(check_array(&pipeline->arrays[progress.array_count++]));
    progress.piece_items = items_per_piece(pipeline, progress.array_count);

    int count = (int)MIN(DIVIDE_UP(pipeline->items, progress.piece_items), MAX_LANES);
    for (int i = 0; i < count; i++)
        lanes[i] = (Lane){&progress};
    HeddleStatus status = run_lanes(lanes, count);
    for (int i = 0; i < count; i++)
        close_lane(&lanes[i]);
    return status;
}
