#include "check/host/misuse.h"

void report_at_call(Finding *finding, const Buffer *buffer)
{
    finding->locations[0] = (Location){"call", .stack = host_stack_here()};
    if (buffer)
        finding->locations[1] = buffer->made;
    if (buffer && buffer->is_freed)
        finding->locations[2] = buffer->freed;
    report_finding(finding);
}

void report_copy(const char *call, const Buffer *buffer, Phrase message, Phrase hint,
                 bool is_warning)
{
    report_at_call(&(Finding){.kind = KIND_BAD_COPY,
                              .is_warning = is_warning,
                              .message = phrase("%s %s", call, message.text),
                              .hint = hint},
                   buffer);
}

static const char *side_name(bool is_destination)
{
    return is_destination ? "destination" : "source";
}

static const char *where_freed(const Buffer *buffer)
{
    return buffer->freed.stack ? " at {free}" : "";
}

Phrase copy_action(const CopySide *side)
{
    uint64_t rows;

    if (__builtin_mul_overflow(side->height, side->depth, &rows))
        rows = UINT64_MAX;
    Phrase amount = rows == 1
                        ? counted(side->width, "byte")
                        : phrase("%s of %s, %s apart,", counted(rows, "row").text,
                                 counted(side->width, "byte").text, grouped(side->pitch).text);
    return phrase(side->is_written ? "writes %s to" : "reads %s from", amount.text);
}

void report_narrow_pitch(const CopySide *side, const Buffer *buffer)
{
    report_copy(side->call, buffer,
                phrase("has rows of %s, and a %s pitch of only %s",
                       counted(side->width, "byte").text, side_name(side->is_written),
                       grouped(side->pitch).text),
                phrase("give each pitch in bytes: the one that cudaMallocPitch returned, or the "
                       "size of a whole row"),
                false);
}

void report_host_side(const CopySide *side)
{
    const char *name = side_name(side->is_written);

    if (!side->address)
        report_copy(side->call, NULL, phrase("has a null %s", name),
                    phrase("allocate it first, and check that the allocation succeeds"), false);
    else
        report_copy(
            side->call, NULL,
            phrase("needs device memory as its %s, and is given ordinary host memory", name),
            phrase("pass a pointer from cudaMalloc (not the pointer's own address), or correct the "
                   "direction; reach a __device__ variable with cudaGetSymbolAddress"),
            false);
}

static const char *advise_on_host_size(const CopySide *side, bool is_on_stack)
{
    if (side->height > 1 || side->depth > 1)
        return "give the host's own pitch, which is usually the bytes in one row, not the card's";
    return is_on_stack ? "pass the buffer, not the address of a pointer or a vector, and copy no "
                         "more than it holds"
                       : "make it as large as the copy: malloc and the copy count bytes, while "
                         "new and vector count elements";
}

void report_host_overrun(const CopySide *side, bool is_on_stack, uint64_t room)
{
    const char *what =
        is_on_stack ? "a variable on the host's stack" : "a block on the host's heap";

    report_copy(side->call, NULL,
                phrase("%s %s, which has room for at most %s", copy_action(side).text, what,
                       counted(room, "byte").text),
                phrase("%s", advise_on_host_size(side, is_on_stack)), false);
}

static Phrase advise_on_size(const CopySide *side, const Buffer *buffer, int64_t offset)
{
    if (offset < 0 || (uint64_t)offset >= buffer->size)
        return phrase("check the pointer's offset: pointer arithmetic counts elements, not bytes");
    if (side->height > 1 || side->depth > 1)
        return buffer->pitch
                   ? phrase("it has %s with a pitch of %s: give the width in bytes and the height "
                            "in rows",
                            counted(buffer->size / buffer->pitch, "row").text,
                            counted(buffer->pitch, "byte").text)
                   : phrase("give the pitch and the width in bytes, and the height in rows");
    if (!offset && side->width > buffer->size && side->width % buffer->size == 0)
        return phrase("the size is %s times the buffer's: check that both use sizeof the element, "
                      "once, and not sizeof a pointer",
                      grouped(side->width / buffer->size).text);
    return phrase("use at most %s, or make the buffer larger",
                  counted(buffer->size - offset, "byte").text);
}

void report_stray_side(const CopySide *side, const Buffer *buffer)
{
    int64_t offset = (int64_t)(side->address - buffer->address);
    Phrase place = offset ? phrase("byte %s%s of ", offset < 0 ? "-" : "",
                                   grouped(offset < 0 ? -offset : offset).text)
                          : (Phrase){""};

    if (buffer->is_freed)
        report_copy(side->call, buffer,
                    phrase("%s %s, which was freed%s", copy_action(side).text, buffer->what.text,
                           where_freed(buffer)),
                    phrase("free it only after its last use"), false);
    else
        report_copy(side->call, buffer,
                    phrase("%s %s%s", copy_action(side).text, place.text, buffer->what.text),
                    advise_on_size(side, buffer, offset), false);
}

void report_backwards_copy(const char *call, bool is_destination, const Buffer *buffer)
{
    report_copy(call, buffer,
                phrase("is told to copy %s, but its %s is host memory and its %s is %s",
                       is_destination ? "from device to host" : "from host to device",
                       side_name(!is_destination), side_name(is_destination), buffer->what.text),
                phrase("the destination comes first: swap the pointers, or use %s",
                       is_destination ? "cudaMemcpyHostToDevice" : "cudaMemcpyDeviceToHost"),
                false);
}

void report_false_side(const char *call, bool is_destination, const Buffer *buffer)
{
    report_copy(call, buffer,
                phrase("is told that its %s is on the host, but it is %s",
                       side_name(is_destination), buffer->what.text),
                phrase("name the true direction, or use cudaMemcpyDefault"), false);
}

void report_bad_free(const char *call, uint64_t address, const Buffer *buffer,
                     const char *how_to_free)
{
    int64_t offset = buffer ? (int64_t)(address - buffer->address) : 0;
    Finding finding = {.kind = KIND_BAD_FREE};

    if (!buffer) {
        finding.message = phrase("%s is given a pointer that CUDA did not allocate", call);
        finding.hint = phrase("give memory from malloc or new back with free or delete, and make "
                              "sure that the pointer has been set");
    } else if (buffer->is_freed) {
        finding.message = phrase("%s frees %s, which was already freed%s", call, buffer->what.text,
                                 where_freed(buffer));
        finding.hint = phrase("free it once, and set the pointer to null; if a destructor frees "
                              "it, look for a copy of the object that owns it");
    } else if (how_to_free) {
        finding.message = phrase("%s cannot free %s", call, buffer->what.text);
        finding.hint = phrase("%s", how_to_free);
    } else {
        finding.message = phrase("%s is given a pointer %s %s the start of %s", call,
                                 counted(offset < 0 ? -offset : offset, "byte").text,
                                 offset < 0 ? "before" : "past", buffer->what.text);
        finding.hint = phrase("keep the pointer that the allocation returned, and free that one");
    }
    report_at_call(&finding, buffer);
}

void report_refused_launch(const char *symbol, const Verdict *verdict)
{
    report_finding(
        &(Finding){.kind = verdict->kind == LAUNCH_BAD_SHAPE || verdict->kind == LAUNCH_BAD_CLUSTER
                               ? KIND_LAUNCH_CONFIG
                               : KIND_LAUNCH_RESOURCES,
                   .message = phrase("the launch is refused: %s", verdict->cause.text),
                   .hint = verdict->fix,
                   .kernel = symbol,
                   .locations = {{"launch", .stack = host_stack_here()}}});
}
