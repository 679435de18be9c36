/* The general copy, of which every other is a case. */
#include "driver/memory/allocation.h"
#include "driver/memory/array.h"
#include "driver/memory/range.h"
#include "driver/memory/transfer.h"

#include <stdlib.h>

/* One half of a CUDA_MEMCPY3D. */
typedef struct {
    bool is_written;
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    size_t x, y, z, pitch, height;
} Side;

static Side source_of(const CUDA_MEMCPY3D *c)
{
    return (Side){false,          c->srcMemoryType, c->srcHost, c->srcDevice, c->srcArray,
                  c->srcXInBytes, c->srcY,          c->srcZ,    c->srcPitch,  c->srcHeight};
}

static Side destination_of(const CUDA_MEMCPY3D *c)
{
    return (Side){true,           c->dstMemoryType, c->dstHost, c->dstDevice, c->dstArray,
                  c->dstXInBytes, c->dstY,          c->dstZ,    c->dstPitch,  c->dstHeight};
}

static Box box_of(const CUDA_MEMCPY3D *copy)
{
    return (Box){copy->WidthInBytes, copy->Height, copy->Depth};
}

static bool is_empty(Box box)
{
    return !box.width || !box.height || !box.depth;
}

typedef void RowAction(const Origin *origin, uint64_t to, uint64_t from, size_t size);

static void for_each_row(const CopyWork *copy, RowAction *action)
{
    Box box = box_of(&copy->described);
    Rows to = copy->to, from = copy->from;

    if (is_empty(box))
        return;
    if (to.pitch == box.width && from.pitch == box.width)
        box = (Box){box.width * box.height, 1, box.depth};
    for (uint64_t z = 0; z < box.depth; z++)
        for (uint64_t y = 0; y < box.height; y++)
            action(&copy->work.origin, to.address + z * to.slice_pitch + y * to.pitch,
                   from.address + z * from.slice_pitch + y * from.pitch, box.width);
}

static bool run_copy(Work *work, bool nonblocking)
{
    const CopyWork *copy = (CopyWork *)work;
    Box box = box_of(&copy->described);

    if (work->context->sticky || is_empty(box))
        return true;
    for_each_row(copy, transfer_copy);
    ANNOUNCE(copied, memory_find(copy->to.address), memory_find(copy->from.address),
             box.width * box.height * box.depth);
    return true;
}

static void foresee_row(const Origin *origin, uint64_t to, uint64_t from, size_t size)
{
    transfer_foresee(origin, from, size, ACCESS_LOAD);
    transfer_foresee(origin, to, size, ACCESS_STORE);
}

static void foresee_copy(const Work *work)
{
    for_each_row((const CopyWork *)work, foresee_row);
}

void copy_note_frames(CopyWork *copy)
{
    if (!IS_WANTED(frame_has_gone))
        return;
    copy->to_frame = host_frame_of(copy->to.address);
    copy->from_frame = host_frame_of(copy->from.address);
}

void copy_check_frames(const CopyWork *copy)
{
    if (host_frame_has_gone(copy->from_frame, copy->from.address))
        ANNOUNCE(frame_has_gone, &copy->work.origin, false);
    if (host_frame_has_gone(copy->to_frame, copy->to.address))
        ANNOUNCE(frame_has_gone, &copy->work.origin, true);
}

bool work_is_copy(const Work *work)
{
    return work->run == run_copy;
}

static Rows rows_at(uint64_t base, const Side *side, uint64_t pitch, uint64_t height)
{
    uint64_t slice_pitch = step_by(0, pitch, height);
    uint64_t offset = step_by(step_by(side->x, side->y, pitch), side->z, slice_pitch);

    return (Rows){base ? step_by(base, offset, 1) : 0, pitch, slice_pitch};
}

static bool stays_within(uint64_t start, uint64_t count, uint64_t size)
{
    return start <= size && count <= size - start;
}

static CUresult locate_in_array(const Side *side, Box box, Rows *rows)
{
    const Array *array = side->array;

    if (!handle_is(HANDLE_ARRAY, array))
        return CUDA_ERROR_INVALID_HANDLE;
    *rows = rows_at(array->memory->address, side, array->row_bytes, array->rows);
    if (stays_within(side->x, box.width, array->row_bytes) &&
        stays_within(side->y, box.height, array->rows) &&
        stays_within(side->z, box.depth, array->slices))
        return CUDA_SUCCESS;
    return refuse_copy(
        array->memory,
        phrase("%s %s bytes x %s x %s at (%zu, %zu, %zu) in a CUDA array of %zu bytes x %zu x %zu "
               "allocated at {allocation}",
               side->is_written ? "writes" : "reads", grouped(box.width).text,
               grouped(box.height).text, grouped(box.depth).text, side->x, side->y, side->z,
               array->row_bytes, array->rows, array->slices),
        phrase("cudaMemcpy3D takes an array's width in elements; every other call takes bytes"));
}

static uint64_t base_of(const Side *side)
{
    return side->type == CU_MEMORYTYPE_HOST ? (uint64_t)side->host : side->device;
}

static CUresult locate(const Side *side, Box box, Rows *rows)
{
    REQUIRE(side->type >= CU_MEMORYTYPE_HOST && side->type <= CU_MEMORYTYPE_UNIFIED);
    if (side->type == CU_MEMORYTYPE_ARRAY)
        return locate_in_array(side, box, rows);
    if ((box.depth > 1 || side->height) && !stays_within(side->y, box.height, side->height))
        return refuse_copy(NULL,
                           phrase("copies %s of each slice, and the %s's slices have %zu",
                                  counted(side->y + box.height, "row").text,
                                  side->is_written ? "destination" : "source", side->height),
                           phrase("give the height of a whole slice, in rows, with the pitch"));
    *rows = rows_at(base_of(side), side, side->pitch, side->height);
    return check_range(&(Range){side->is_written, side->type == CU_MEMORYTYPE_DEVICE, *rows}, box);
}

/* The memory behind a side that is said to be the host's, if only the card can use it. */
static const Allocation *wrongly_called_host(const Side *side)
{
    const Allocation *allocation =
        side->type == CU_MEMORYTYPE_HOST ? allocation_at(base_of(side)) : NULL;

    return allocation && !host_can_use(allocation) ? allocation : NULL;
}

static bool is_wrongly_called_device(const Side *side)
{
    return side->type == CU_MEMORYTYPE_DEVICE && side->device && !memory_find(side->device);
}

static CUresult check_not_backwards(const Side *to, const Side *from)
{
    bool uploads = is_wrongly_called_device(from) && wrongly_called_host(to);

    if (!uploads && !(is_wrongly_called_device(to) && wrongly_called_host(from)))
        return CUDA_SUCCESS;
    const Allocation *allocation = wrongly_called_host(uploads ? to : from);
    ANNOUNCE(copy_is_backwards, call_name("a call"), uploads, allocation);
    return CUDA_ERROR_INVALID_VALUE;
}

static CopyEnd end_of(const Side *side, Rows rows)
{
    return (CopyEnd){rows.address, memory_find(rows.address), side->type == CU_MEMORYTYPE_HOST};
}

CUresult copy_work_init(CopyWork *copy, const CUDA_MEMCPY3D *described)
{
    REQUIRE(described);
    Side to = destination_of(described), from = source_of(described);
    Box box = box_of(described);
    *copy = (CopyWork){{.run = run_copy,
                        .size = sizeof *copy,
                        .origin.call = call_name("a copy"),
                        .foresee = foresee_copy},
                       *described};
    if (is_empty(box))
        return CUDA_SUCCESS;
    TRY(check_not_backwards(&to, &from));
    TRY(locate(&to, box, &copy->to));
    TRY(locate(&from, box, &copy->from));
    ANNOUNCE(copy_accepted, call_name("a call"), end_of(&to, copy->to), end_of(&from, copy->from),
             box.height == 1 && box.depth == 1 ? box.width : 0);
    return CUDA_SUCCESS;
}

/* A copy that carries its source's bytes after it, without their pitch. */
static bool run_staged(Work *work, bool nonblocking)
{
    CopyWork *copy = (CopyWork *)work;

    copy->from.address = (uint64_t)(copy + 1);
    return run_copy(work, nonblocking);
}

static CUresult submit_staged(const CopyWork *copy, Stream *stream, size_t size)
{
    Box box = box_of(&copy->described);
    CopyWork *staged = malloc(sizeof *staged + size);

    if (!staged)
        return CUDA_ERROR_OUT_OF_MEMORY;
    for (uint64_t row = 0; row < box.height * box.depth; row++)
        memcpy((uint8_t *)(staged + 1) + row * box.width,
               (const void *)(copy->from.address + row / box.height * copy->from.slice_pitch +
                              row % box.height * copy->from.pitch),
               box.width);
    *staged = *copy;
    staged->work.run = run_staged;
    staged->work.size += size;
    staged->from = (Rows){0, box.width, box.width * box.height};
    CUresult result = stream_submit(stream, &staged->work);
    free(staged);
    return result;
}

/* A card's driver takes this much of pageable memory without waiting for the stream. */
static bool fits_staging(uint64_t size)
{
    return size < 4 << 20;
}

static CUresult submit_async(CopyWork *copy, Stream *stream, CopyManner manner)
{
    const Allocation *to = memory_find(copy->to.address), *from = memory_find(copy->from.address);
    Box box = box_of(&copy->described);
    uint64_t size = step_by(0, step_by(0, box.width, box.height), box.depth);

    if (to && (manner == COPY_READS_AT_ONCE ? !from || host_can_use(from)
                                            : !from && !lives_on_host(to) && fits_staging(size)))
        return submit_staged(copy, stream, size);
    TRY(stream_submit(stream, &copy->work));
    if (!to)
        stream_synchronize(stream);
    else if (!from)
        stream_drain(stream);
    return to ? CUDA_SUCCESS : stream->context->sticky;
}

static CUresult submit_sync(CopyWork *copy, Stream *stream)
{
    const Allocation *to = memory_find(copy->to.address), *from = memory_find(copy->from.address);
    bool reaches_card = to && !host_waits_for(stream->context, to);

    /* From pageable memory it waits for the stream, but may return before its own bytes land. */
    if (reaches_card && !from)
        stream_synchronize(stream);
    TRY(stream_submit(stream, &copy->work));
    if (reaches_card && from && !host_waits_for(stream->context, from))
        return CUDA_SUCCESS;
    (reaches_card && !from ? stream_drain : stream_synchronize)(stream);
    return stream->context->sticky;
}

CUresult copy_submit(const CUDA_MEMCPY3D *described, CUstream stream, CopyManner manner)
{
    CopyWork copy;

    TRY(stream_find(stream, &stream));
    TRY(copy_work_init(&copy, described));
    if (is_empty(box_of(described)))
        return CUDA_SUCCESS;
    if (stream_is_capturing(stream))
        return stream_submit(stream, &copy.work);
    return manner == COPY_SYNC ? submit_sync(&copy, stream) : submit_async(&copy, stream, manner);
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D *copy)
{
    return copy_submit(copy, NULL, COPY_SYNC);
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *copy, CUstream stream)
{
    return copy_submit(copy, stream, COPY_ASYNC);
}
