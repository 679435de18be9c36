#include "driver/memory/range.h"

#include "base/host_bounds.h"
#include "check/describe.h"
#include "driver/memory/allocation.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static void report(const Allocation *allocation, Phrase message, Phrase hint, bool is_warning)
{
    report_copy(call_name("a call"), as_buffer(allocation, &(Buffer){0}), message, hint,
                is_warning);
}

CUresult report_bad_copy(const Allocation *allocation, Phrase message, Phrase hint)
{
    report(allocation, message, hint, false);
    return CUDA_ERROR_INVALID_VALUE;
}

void warn_of_copy(const Allocation *allocation, Phrase message, Phrase hint)
{
    report(allocation, message, hint, true);
}

void heddle_report_bad_copy(const char *message, const char *hint)
{
    report(NULL, phrase("%s", message), phrase("%s", hint), false);
}

static CopySide side_of(const Range *range, Box box)
{
    return (CopySide){
        call_name("a call"), range->is_written, range->rows.address, range->rows.pitch, box.width,
        box.height,          box.depth};
}

static bool is_mapped(uint64_t address, uint64_t size)
{
    uint64_t start = address - address % getpagesize();

    return address + size > address &&
           (msync((void *)start, address + size - start, MS_ASYNC) == 0 || errno != ENOMEM);
}

static CUresult report_missing_memory(const CopySide *side)
{
    return report_bad_copy(
        NULL, phrase("%s host memory, and not all of it exists", copy_action(side).text),
        phrase("check the host pointer, and the size against that of its buffer"));
}

/* A card goes through with an overrun. So does Heddle, unless it would damage the program. */
static CUresult check_host_object(const CopySide *side, uint64_t span)
{
    bool exists = is_mapped(side->address, span);
    uint64_t room;

    if (!exists && !is_mapped(side->address, 1))
        return report_missing_memory(side);
    Overrun overrun = host_overrun(side->address, span, &room);
    if (overrun == OVERRUNS_NOTHING)
        return exists ? CUDA_SUCCESS : report_missing_memory(side);
    report_host_overrun(side, overrun == OVERRUNS_STACK_FRAME, room);
    return side->is_written || !exists ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult check_pageable(const Range *range, Box box, uint64_t span)
{
    CopySide side = side_of(range, box);

    if (!range->rows.address || range->must_be_on_device) {
        report_host_side(&side);
        return CUDA_ERROR_INVALID_VALUE;
    }
    /* Asking the system costs as much as a small copy. */
    return machine.mode == MODE_CHECK ? check_host_object(&side, span) : CUDA_SUCCESS;
}

static CUresult refuse(void (*explain)(const CopySide *, const Buffer *), const Range *range,
                       Box box, const Allocation *allocation)
{
    CopySide side = side_of(range, box);

    explain(&side, as_buffer(allocation, &(Buffer){0}));
    return CUDA_ERROR_INVALID_VALUE;
}

/* It is allowed, but right only if the kernels ignore the pitch too. */
static void warn_of_ignored_pitch(const Range *range, Box box, const Allocation *allocation)
{
    uint64_t row = allocation->row_bytes, rows = allocation->size / allocation->pitch;
    bool as_if_dense =
        box.height > 1 ? range->rows.pitch == row : rows > 1 && box.width == row * rows;

    if (row != allocation->pitch && as_if_dense)
        warn_of_copy(
            allocation,
            phrase("takes the rows of %s to be %s apart, and its pitch is %s",
                   describe_allocation(allocation, 1).text, counted(row, "byte").text,
                   grouped(allocation->pitch).text),
            phrase("use the 2D form of the call, with the pitch that the allocation gave"));
}

CUresult check_range(const Range *range, Box box)
{
    const Rows *rows = &range->rows;
    const Allocation *allocation = memory_find(rows->address);
    uint64_t span =
        step_by(step_by(box.width, box.height - 1, rows->pitch), box.depth - 1, rows->slice_pitch);

    if ((box.height > 1 || box.depth > 1 || rows->pitch) && rows->pitch < box.width)
        return refuse(report_narrow_pitch, range, box, allocation);
    if (!allocation)
        return check_pageable(range, box, span);
    if (!allocation->usable || !allocation_holds(allocation, rows->address, span))
        return refuse(report_stray_side, range, box, allocation);
    if (machine.mode == MODE_CHECK && allocation->pitch && allocation->kind != MEMORY_ARRAY)
        warn_of_ignored_pitch(range, box, allocation);
    return CUDA_SUCCESS;
}
