#include "check/host/operands.h"

#include "check/common/describe.h"

static void explain_stray(Finding *finding, const char *use, const OperandRange *operand)
{
    if (!operand->address) {
        finding->kind = KIND_OUT_OF_BOUNDS;
        finding->message = phrase("%s through a null pointer", use);
        finding->hint = phrase("allocate %s with cudaMalloc before the call", operand->name);
        return;
    }
    finding->kind = KIND_HOST_POINTER_ON_DEVICE;
    finding->message = phrase("%s on the device, but it points to host memory", use);
    finding->hint = phrase(
        "allocate %s with cudaMalloc or cudaMallocManaged, and pass that pointer", operand->name);
}

static void explain_excess(Finding *finding, const char *use, const OperandRange *operand,
                           const Allocation *allocation)
{
    int64_t unit = operand->element_size;
    int64_t first = (int64_t)(operand->address - allocation->address) / unit;
    Phrase reach =
        first < 0 ? phrase("starts at element -%s", grouped(-first).text)
                  : phrase("reaches element %s", grouped(first + operand->size / unit - 1).text);

    finding->kind = KIND_OUT_OF_BOUNDS;
    finding->message = phrase("%s as %s, which %s of %s", use, operand->layout, reach.text,
                              describe_allocation(allocation, unit).text);
    finding->hint =
        phrase("make the sizes and strides given for %s agree with its allocation", operand->name);
}

void explain_operand(const Origin *origin, const OperandRange *operand,
                     const Allocation *allocation)
{
    bool fits = allocation && allocation_holds(allocation, operand->address, operand->size);
    Phrase use =
        phrase("%s %s %s", origin->call, operand->is_written ? "writes" : "reads", operand->name);
    Finding finding = {.locations = {origin_location("call", origin)}};
    if (!allocation) {
        explain_stray(&finding, use.text, operand);
    } else if (fits) {
        finding.kind = KIND_MISALIGNED;
        finding.message = phrase("%s at an address that is not a multiple of its %u-byte elements",
                                 use.text, operand->element_size);
        finding.hint = phrase("offset the pointer by whole elements");
    } else if (!allocation->usable) {
        finding.kind = KIND_USE_AFTER_FREE;
        finding.message = phrase("%s from %s and freed at {free}", use.text,
                                 describe_allocation(allocation, operand->element_size).text);
        finding.hint = keeping_hint(allocation, phrase("free %s after the call", operand->name));
        finding.locations[2] = free_location(allocation);
    } else {
        explain_excess(&finding, use.text, operand, allocation);
    }
    if (allocation)
        finding.locations[1] = allocation_location(allocation);
    report_finding(&finding);
}

void explain_index(const Origin *origin, const Allocation *allocation, const char *element,
                   const char *value, const char *fix)
{
    Finding finding = {
        .kind = value ? KIND_OUT_OF_BOUNDS : KIND_UNINITIALIZED,
        .message = value ? phrase("%s finds that %s is %s", origin->call, element, value)
                         : phrase("%s uses %s as an index, and nothing has written it",
                                  origin->call, element),
        .hint = phrase("%s", value ? fix : "copy all of that array to the device before the call"),
        .locations = {origin_location("call", origin)}};

    if (allocation)
        finding.locations[1] = allocation_location(allocation);
    report_finding(&finding);
}
