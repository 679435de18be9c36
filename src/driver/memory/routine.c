#include "driver/routine.h"

#include "check/describe.h"
#include "driver/memory/transfer.h"
#include "driver/streams/stream.h"
#include "vm/memory/allocator.h"

#include <stdlib.h>

struct Routine {
    Work work;
    RoutineFunction function;
    _Alignas(16) uint8_t arguments[];
};

static bool run_routine(Work *work, bool impatient)
{
    const Routine *routine = (Routine *)work;

    if (work->context->sticky == CUDA_SUCCESS) {
        CUresult result = routine->function(routine, routine->arguments);
        if (result != CUDA_SUCCESS)
            work->context->sticky = result;
    }
    return true;
}

CUresult heddle_routine_launch(CUstream handle, RoutineFunction function, const void *arguments,
                               size_t size)
{
    Stream *stream;

    TRY(stream_find(handle, &stream));
    Routine *routine = malloc(sizeof *routine + size);
    if (!routine)
        return CUDA_ERROR_OUT_OF_MEMORY;
    routine->work = (Work){run_routine, sizeof *routine + size, .origin.call = call_name(__func__)};
    routine->function = function;
    memcpy(routine->arguments, arguments, size);
    CUresult result = stream_submit(stream, &routine->work);
    free(routine);
    return result;
}

static void explain_stray(Finding *finding, const char *use, const Footprint *footprint)
{
    if (!footprint->address) {
        finding->kind = "out-of-bounds";
        finding->message = phrase("%s through a null pointer", use);
        finding->hint = phrase("allocate %s with cudaMalloc before the call", footprint->name);
        return;
    }
    finding->kind = "host-pointer-on-device";
    finding->message = phrase("%s on the device, but it points to host memory", use);
    finding->hint = phrase(
        "allocate %s with cudaMalloc or cudaMallocManaged, and pass that pointer", footprint->name);
}

static void explain_overrun(Finding *finding, const char *use, const Footprint *footprint,
                            const Allocation *allocation)
{
    int64_t unit = footprint->element_size;
    int64_t first = (int64_t)(footprint->address - allocation->address) / unit;
    Phrase reach =
        first < 0 ? phrase("starts at element -%s", grouped(-first).text)
                  : phrase("reaches element %s", grouped(first + footprint->size / unit - 1).text);

    finding->kind = "out-of-bounds";
    finding->message = phrase("%s as %s, which %s of %s", use, footprint->layout, reach.text,
                              describe_allocation(allocation, unit).text);
    finding->hint = phrase("make the sizes and strides given for %s agree with its allocation",
                           footprint->name);
}

CUresult heddle_routine_check(const Routine *routine, const Footprint *footprint)
{
    const Allocation *allocation = memory_find(footprint->address);
    bool fits = allocation && allocation_holds(allocation, footprint->address, footprint->size);

    if (fits && footprint->address % footprint->element_size == 0)
        return CUDA_SUCCESS;
    Phrase use = phrase("%s %s %s", routine->work.origin.call,
                        footprint->is_written ? "writes" : "reads", footprint->name);
    Finding finding = {.locations = {origin_location("call", &routine->work.origin)}};
    if (!allocation) {
        explain_stray(&finding, use.text, footprint);
    } else if (fits) {
        finding.kind = "misaligned";
        finding.message = phrase("%s at an address that is not a multiple of its %u-byte elements",
                                 use.text, footprint->element_size);
        finding.hint = phrase("offset the pointer by whole elements");
    } else if (!allocation->usable) {
        finding.kind = "use-after-free";
        finding.message = phrase("%s from %s and freed at {free}", use.text,
                                 describe_allocation(allocation, footprint->element_size).text);
        finding.hint = phrase("free %s after the call", footprint->name);
        finding.locations[2] = free_location(allocation);
    } else {
        explain_overrun(&finding, use.text, footprint, allocation);
    }
    if (allocation)
        finding.locations[1] = allocation_location(allocation);
    report_finding(&finding);
    return fits ? CUDA_ERROR_MISALIGNED_ADDRESS : CUDA_ERROR_ILLEGAL_ADDRESS;
}

void heddle_routine_copy(const Routine *routine, uint64_t to, uint64_t from, size_t size)
{
    transfer_copy(&routine->work.origin, to, from, size);
}

void heddle_routine_refuse(const char *cause, const char *hint)
{
    report_finding(&(Finding){.kind = "launch-config",
                              .is_warning = machine.mode != MODE_CHECK,
                              .message = phrase("%s does nothing: %s", call_name(__func__), cause),
                              .hint = phrase("%s", hint),
                              .locations = {{"call", .stack = host_stack_here()}}});
}
