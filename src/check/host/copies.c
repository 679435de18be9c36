/* Copies and fills: those that the driver refuses, and under `check` those that a card goes through
 * with though they are wrong. */
#include "base/host_bounds.h"
#include "check/checkers.h"
#include "check/host/buffer.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static void range_refused(const CopySide *side, const Allocation *allocation, RangeFault fault)
{
    const Buffer *buffer = as_buffer(allocation, &(Buffer){0});

    switch (fault) {
    case RANGE_PITCH_TOO_NARROW:
        report_narrow_pitch(side, buffer);
        break;
    case RANGE_NOT_ON_DEVICE:
        report_host_side(side);
        break;
    case RANGE_OUTSIDE_ALLOCATION:
        report_stray_side(side, buffer);
        break;
    }
}

static void copy_is_backwards(const char *call, bool is_destination, const Allocation *allocation)
{
    report_backwards_copy(call, is_destination, as_buffer(allocation, &(Buffer){0}));
}

static void copy_refused(const char *call, const Allocation *allocation, Phrase cause, Phrase fix)
{
    report_copy(call, as_buffer(allocation, &(Buffer){0}), cause, fix, false);
}

static void warn(const char *call, const Allocation *allocation, Phrase message, Phrase hint)
{
    report_copy(call, as_buffer(allocation, &(Buffer){0}), message, hint, true);
}

static bool is_mapped(uint64_t address, uint64_t size)
{
    uint64_t start = address - address % getpagesize();

    return address + size > address &&
           (msync((void *)start, address + size - start, MS_ASYNC) == 0 || errno != ENOMEM);
}

/* A card goes through with an overrun. So does Heddle, unless it would damage the program. */
static bool would_damage_host(const CopySide *side, uint64_t span)
{
    bool exists = is_mapped(side->address, span);
    uint64_t room;
    Overrun overrun = exists || is_mapped(side->address, 1)
                          ? host_overrun(side->address, span, &room)
                          : OVERRUNS_NOTHING;

    if (overrun != OVERRUNS_NOTHING)
        report_host_overrun(side, overrun == OVERRUNS_STACK_FRAME, room);
    else if (!exists)
        copy_refused(side->call, NULL,
                     phrase("%s host memory, and not all of it exists", copy_action(side).text),
                     phrase("check the host pointer, and the size against that of its buffer"));
    return !exists || (overrun != OVERRUNS_NOTHING && side->is_written);
}

/* It is allowed, but right only if the kernels ignore the pitch too. */
static void warn_of_ignored_pitch(const CopySide *side, const Allocation *allocation)
{
    uint64_t row = allocation->row_bytes, rows = allocation->size / allocation->pitch;
    bool as_if_dense =
        side->height > 1 ? side->pitch == row : rows > 1 && side->width == row * rows;

    if (row != allocation->pitch && as_if_dense)
        warn(side->call, allocation,
             phrase("takes the rows of %s to be %s apart, and its pitch is %s",
                    describe_allocation(allocation, 1).text, counted(row, "byte").text,
                    grouped(allocation->pitch).text),
             phrase("use the 2D form of the call, with the pitch that the allocation gave"));
}

/* Asking the system about a range costs as much as a small copy, so only `check` does. */
static bool vetoes_range(const CopySide *side, const Allocation *allocation, uint64_t span)
{
    if (checked_mode != MODE_CHECK)
        return false;
    if (allocation && allocation->pitch && allocation->kind != MEMORY_ARRAY)
        warn_of_ignored_pitch(side, allocation);
    return !allocation && would_damage_host(side, span);
}

/* A card copies it all the same, but CUDA leaves the outcome undefined. */
static void check_direction(const char *call, CopyEnd end, bool is_destination)
{
    if (end.is_called_host && end.allocation && !host_can_use(end.allocation))
        report_false_side(call, is_destination, as_buffer(end.allocation, &(Buffer){0}));
}

static void copy_accepted(const char *call, CopyEnd to, CopyEnd from, uint64_t size)
{
    uint64_t distance = MAX(to.address, from.address) - MIN(to.address, from.address);

    if (checked_mode != MODE_CHECK)
        return;
    check_direction(call, to, true);
    check_direction(call, from, false);
    if (distance && distance < size)
        warn(call, to.allocation,
             phrase("copies %s between ranges that are only %s apart, so they overlap",
                    counted(size, "byte").text, grouped(distance).text),
             phrase("copy through a second buffer: a card moves the bytes in any order"));
}

static const HostObserver host_events = {
    .range_refused = range_refused,
    .vetoes_range = vetoes_range,
    .copy_is_backwards = copy_is_backwards,
    .copy_refused = copy_refused,
    .copy_accepted = copy_accepted,
};

const Checker copy_checker = {.host = &host_events};
