/* From a value's place to its bits. */
#include "base/bits.h"
#include "base/text.h"
#include "debug/values/value.h"
#include "ptx/formats.h"

#include <inttypes.h>

static _Noreturn void refuse_address(const Viewpoint *view, const MemoryPlace *place,
                                     uint64_t address)
{
    const Allocation *allocation = place->allocation;

    if (place->space != SPACE_GLOBAL && place->space != SPACE_PARAM && !view->slot)
        arena_fail(view->arena, "shared and local memory are gone once their block has ended");
    if (place->space != SPACE_GLOBAL)
        arena_fail(view->arena, "that lies outside its %s",
                   place->space == SPACE_SHARED  ? "shared array"
                   : place->space == SPACE_LOCAL ? "thread's stack"
                                                 : "kernel's parameters");
    if (!allocation)
        arena_fail(view->arena, "the address 0x%" PRIx64 " is in no buffer that a kernel can use",
                   address);
    if (!allocation->usable)
        arena_fail(view->arena, "the buffer at 0x%" PRIx64 " has been freed", allocation->address);
    arena_fail(view->arena, "that lies outside its buffer: it is at byte %" PRId64 ", of %s",
               (int64_t)(address - allocation->address), grouped(allocation->size).text);
}

MemoryPlace place_of_bytes(const Viewpoint *view, uint64_t address, uint64_t size)
{
    MemoryPlace place;

    if (!controls->locate(&view->work->launch, view->slot ? view->slot->block : NULL, view->thread,
                          address, &place))
        refuse_address(view, &place, address);
    if (size > place.room)
        refuse_address(view, &place, address + place.room);
    return place;
}

TracedByte record_at(const Viewpoint *view, const MemoryPlace *place, uint64_t further)
{
    Tracer *tracer = view->slot->tracer;

    return traced_byte(place->space == SPACE_SHARED ? tracer->peers[place->owner] : tracer,
                       place->space, view->thread / WARP_SIZE, place->offset + further);
}

static uint64_t extended(uint64_t bits, unsigned width, bool is_signed)
{
    bits &= low_bits(width);
    return is_signed && width && width < 64 && bits >> (width - 1) ? bits | ~low_bits(width) : bits;
}

Value integer_value(const SourceType *type, uint64_t bits)
{
    return (Value){type,
                   .bits = extended(bits, MIN(8 * type->size, 64), type->form == FORM_SIGNED)};
}

Value value_at(const SourceType *type, uint64_t address)
{
    return (Value){type, true, address};
}

Value loaded(const Viewpoint *view, Value value)
{
    const SourceType *type = value.type;
    uint64_t size = value.bit_count ? DIVIDE_UP(value.first_bit + value.bit_count, 8) : type->size;
    uint64_t bits = 0;

    if (type->form == FORM_ARRAY && value.is_in_memory)
        return (Value){pointer_to(view->arena, type->target), .bits = value.address};
    if (is_aggregate(type) || !size || size > sizeof bits)
        arena_fail(view->arena, "a value of the type `%s` cannot be used as a number",
                   type_spelling(view->arena, type));
    if (!value.is_in_memory)
        return value;
    MemoryPlace place = place_of_bytes(view, value.address, size);
    memcpy(&bits, place.bytes, size);
    if (value.bit_count)
        bits = extended(bits >> value.first_bit, value.bit_count, type->form == FORM_SIGNED);
    Value result = integer_value(type, bits);
    for (unsigned i = 0; (place.space == SPACE_SHARED || place.space == SPACE_LOCAL) && i < size;
         i++)
        result.is_undefined |= !record_at(view, &place, i).writer.has_written;
    return result;
}

double as_real(Value scalar)
{
    const SourceType *type = scalar.type;

    if (type->form != FORM_REAL)
        return type->form == FORM_SIGNED ? (double)(int64_t)scalar.bits : (double)scalar.bits;
    return type->format == TYPE_F64   ? bits_double(scalar.bits)
           : type->format == TYPE_F32 ? bits_float((uint32_t)scalar.bits)
                                      : widened((uint32_t)scalar.bits, format_of(type->format));
}

Value member_of(const Viewpoint *view, Value whole, const Member *member)
{
    Value part = {member->type, true, whole.address + member->offset, member->first_bit,
                  member->bit_count};
    uint64_t bits = whole.bits >> 8 * MIN(member->offset, sizeof bits - 1);

    if (!whole.is_in_memory) {
        if (whole.bytes)
            memcpy(&bits, whole.bytes + member->offset, MIN(member->type->size, sizeof bits));
        part = integer_value(member->type, bits);
        part.is_undefined = whole.is_undefined;
    }
    if (member->type->form != FORM_REFERENCE)
        return part;
    Value pointer = loaded(view, part);
    return pointer.is_undefined ? (Value){member->type->target, .is_undefined = true}
                                : value_at(member->type->target, pointer.bits);
}

Value element_of(Value array, uint64_t index)
{
    return value_at(array.type->target, array.address + index * array.type->target->size);
}
