#include "driver/memory/range.h"

#include "driver/memory/allocation.h"

CUresult refuse_copy(const Allocation *allocation, Phrase cause, Phrase fix)
{
    ANNOUNCE(copy_refused, call_name("a call"), allocation, cause, fix);
    return CUDA_ERROR_INVALID_VALUE;
}

void heddle_report_bad_copy(const char *message, const char *hint)
{
    refuse_copy(NULL, phrase("%s", message), phrase("%s", hint));
}

static CUresult refuse(const CopySide *side, const Allocation *allocation, RangeFault fault)
{
    ANNOUNCE(range_refused, side, allocation, fault);
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult check_range(const Range *range, Box box)
{
    const Rows *rows = &range->rows;
    Allocation *allocation = memory_find(rows->address);
    uint64_t span =
        step_by(step_by(box.width, box.height - 1, rows->pitch), box.depth - 1, rows->slice_pitch);
    CopySide side = {call_name("a call"), range->is_written, rows->address, rows->pitch,
                     box.width,           box.height,        box.depth};

    if ((box.height > 1 || box.depth > 1 || rows->pitch) && rows->pitch < box.width)
        return refuse(&side, allocation, RANGE_PITCH_TOO_NARROW);
    if (!allocation && (!rows->address || range->must_be_on_device))
        return refuse(&side, NULL, RANGE_NOT_ON_DEVICE);
    if (allocation && (!allocation->usable || !allocation_holds(allocation, rows->address, span)))
        return refuse(&side, allocation, RANGE_OUTSIDE_ALLOCATION);
    if (allocation)
        TRY(check_pages(&(Origin){side.call}, extent_at(allocation, rows->address), span,
                        range->is_written));
    return ASK(vetoes_range, &side, allocation, span) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}
