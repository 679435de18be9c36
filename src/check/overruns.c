#include "check/overruns.h"

#include "check/common/occurrences.h"
#include "check/common/provenance.h"

#include <inttypes.h>

static uint32_t unit_of(const Fault *fault)
{
    return element_bytes(&(AccessPlace){fault->space, fault->bytes, (uint64_t)fault->offset,
                                        fault->object,
                                        !is_scalar_access(fault->site, fault->bytes)});
}

static Phrase signed_number(int64_t number)
{
    return phrase("%s%s", number < 0 ? "-" : "",
                  grouped(number < 0 ? -(uint64_t)number : (uint64_t)number).text);
}

Phrase describe_touch(const Fault *fault)
{
    uint32_t unit = unit_of(fault);
    Phrase number = signed_number(fault->offset / unit);
    Phrase part = unit == fault->bytes ? phrase("%s %s", unit > 1 ? "element" : "byte", number.text)
                                       : phrase("%u bytes at byte %s", fault->bytes, number.text);

    return phrase("%s %s of %s", describe_access(fault->access), part.text,
                  describe_object(fault->space, &fault->object, unit).text);
}

void trace_to_parameter(const LaunchInfo *launch, Fault *fault)
{
    bool is_wild = fault->kind == FAULT_WILD_ADDRESS;
    ParameterBuffers buffers;

    if (!fault->bytes || fault->misuse || !fault->site->origin->src_count ||
        (!is_wild && fault->kind != FAULT_OUT_OF_BOUNDS && fault->kind != FAULT_USE_AFTER_FREE &&
         fault->kind != FAULT_OTHER_DEVICE) ||
        fault->space != SPACE_GLOBAL)
        return;
    find_parameter_buffers(launch, &buffers);
    int parameter = sole_parameter(&buffers, fault->site);
    /* A pointer that was moved out of its own buffer may lie inside another by chance. */
    if (parameter < 0 || buffers.of[parameter]->serial == fault->object.serial ||
        (!is_wild && !(buffers.at_start >> parameter & 1)))
        return;
    fault->kind = FAULT_OUT_OF_BOUNDS;
    fault->object = *buffers.of[parameter];
    fault->offset = (int64_t)(fault->address - fault->object.address);
    fault->farthest = FARTHEST_UNKNOWN;
}

/* The bytes that would hold every access of this line; or zero if threads were stopped before they
 * could show that. An unrolled loop has many sites. */
static uint64_t bytes_needed(const LaunchInfo *launch, const Fault *fault)
{
    int64_t needed = 0;

    for (size_t i = 0; i < launch->fault_count; i++) {
        const Fault *other = &launch->faults[i];
        if (fails_launch(other->kind))
            return 0;
        if (!on_one_line(other->site, fault->site))
            continue;
        Fault traced = *other;
        trace_to_parameter(launch, &traced);
        if (traced.kind != FAULT_OUT_OF_BOUNDS || !is_same_object(&traced, fault))
            continue;
        if (traced.farthest == FARTHEST_UNKNOWN)
            return 0;
        needed = MAX(needed, traced.farthest + traced.bytes);
    }
    return fault->farthest == FARTHEST_UNKNOWN ? 0 : (uint64_t)needed;
}

static bool explain_wrap(const Fault *fault, Finding *finding)
{
    int64_t index = fault->offset / fault->bytes;

    if (fault->offset < INT32_MIN / 2 && index >= INT32_MIN)
        finding->hint = phrase("the index looks as if it wrapped in 32 bits: compute it as size_t");
    else if (index > INT32_MAX && index <= UINT32_MAX &&
             fault->object.size / fault->bytes <= INT32_MAX / 2)
        finding->hint =
            phrase("the index looks as if it wrapped in 32 bits, from %s in an unsigned "
                   "type: test before you subtract, or compute it as ptrdiff_t",
                   signed_number((int32_t)index).text);
    else if (fault->offset < 0)
        finding->hint = phrase(
            "the index is negative: check the first thread's neighbours, and subtraction from it");
    return finding->hint.text[0];
}

/* These have no index to guard. Dynamic shared memory that is too small has words of its own. */
static bool explain_async_overrun(const Fault *fault, Finding *finding)
{
    PtxCategory category = insn_category(fault->site->origin);

    if (fault->space == SPACE_SHARED && !fault->object.name)
        return false;
    if (category == CATEGORY_WARPGROUP_MULTIPLY)
        finding->hint =
            phrase("check the descriptor's start, its leading and stride offsets, and its swizzle");
    else if (category == CATEGORY_TENSOR_COPY)
        finding->hint = phrase(
            fault->space == SPACE_SHARED
                ? "the tile must hold the map's whole box, each row as wide as the swizzle"
                : "the map's globalDim and globalStrides describe more than this buffer holds");
    else if (category == CATEGORY_BULK_COPY)
        finding->hint =
            phrase("a bulk copy is not clipped: shorten the last one, in steps of 16 bytes");
    return finding->hint.text[0];
}

/* It would have fitted, but for the threads that round the grid up. */
static bool fits_if_counted_in_elements(const LaunchInfo *launch, const Fault *fault,
                                        uint64_t needed)
{
    uint64_t elements = needed / fault->bytes, size = fault->object.size;

    return fault->space == SPACE_GLOBAL && !fault->object.name && fault->bytes > 1 &&
           elements >= size && elements - size < MIN(volume(launch->block), size);
}

void explain_overrun(const LaunchInfo *launch, const Fault *fault, Finding *finding)
{
    uint64_t size = fault->object.size, needed = bytes_needed(launch, fault);
    uint32_t unit = unit_of(fault);
    const char *units = unit == 1 && fault->bytes > 1 ? " bytes" : "";

    finding->message = describe_touch(fault);
    finding->reach = needed ? needed : UINT64_MAX;
    if (fault->space == SPACE_GLOBAL && launch->kernel->function->is_tritons) {
        finding->hint = phrase(
            fault->offset < INT32_MIN / 2
                ? "the offset looks as if it wrapped in 32 bits: convert it first, with "
                  ".to(tl.int64)"
                : "give it a mask that keeps every offset inside the tensor, as in `mask=offsets < "
                  "n`, or a boundary_check; and check the strides and the grid");
        return;
    }
    if (explain_async_overrun(fault, finding) || explain_wrap(fault, finding))
        return;
    if (fault->space == SPACE_SHARED && !fault->object.name && needed)
        finding->hint = phrase("give the size in bytes as the launch's third argument: <<<grid, "
                               "block, %" PRIu64 ">>> would cover this line",
                               needed);
    else if (fault->object.pitch)
        finding->hint = phrase("its rows are %" PRIu64
                               " bytes apart: step by the pitch in bytes, not in elements, as in "
                               "(T *)((char *)base + row * pitch)",
                               fault->object.pitch);
    else if (needed == size + fault->bytes && needed < 2 * size)
        finding->hint = phrase("it is one past the end: look for <= where < is meant, or a "
                               "neighbour that the last thread lacks");
    else
        finding->hint = phrase(
            "keep the %s below %s%s, with a guard such as `if (i < n)`%s",
            units[0] ? "offset" : "index", grouped(size / unit).text, units,
            needed ? phrase(", or make room for %s%s", grouped(DIVIDE_UP(needed, unit)).text, units)
                         .text
                   : "");
    if (needed && !fault->object.pitch && fits_if_counted_in_elements(launch, fault, needed))
        finding->hint_without_sizeof = phrase(
            "if the size %" PRIu64 " is a count of elements, multiply it by sizeof(T), since "
            "allocation takes bytes; if not, %s",
            size, finding->hint.text);
}
