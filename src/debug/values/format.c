/* Values as text. */
#include "base/bits.h"
#include "base/text.h"
#include "debug/common/prose.h"
#include "debug/values/value.h"
#include "ptx/formats.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_IN_LINE = 64, LONGEST_IN_LINE = 4096, LONGEST_STRING = 200 };

typedef struct {
    const Viewpoint *view;
    char format;
    Prose text;
    uint64_t left; /* elements that may still be shown */
    bool has_undefined, is_cut;
} Formatter;

#define ADD(out, ...) prose_add((out)->view->arena, &(out)->text, __VA_ARGS__)

/* With as few digits as will give it back. */
static Phrase real_text(Value value)
{
    PtxType format = value.type->format;
    double real = as_real(value);
    Phrase text = phrase("%.5g", real);

    if (isnan(real))
        return phrase("nan");
    if (real == rint(real) && fabs(real) < 1e9)
        return phrase("%.0f", real);
    for (int digits = FLT_DIG; value.type->size >= sizeof(float) && digits <= DBL_DECIMAL_DIG;
         digits++) {
        text = phrase("%.*g", digits, real);
        if (format == TYPE_F32 ? strtof(text.text, NULL) == real : strtod(text.text, NULL) == real)
            break;
    }
    return text;
}

static Phrase binary_text(uint64_t bits)
{
    Phrase text = {"0"};

    for (int at = 0, bit = bits ? 63 - __builtin_clzll(bits) : -1; bit >= 0; bit--)
        text.text[at++] = bits >> bit & 1 ? '1' : '0';
    return text;
}

static Phrase scalar_text(Value value, char format)
{
    const SourceType *type = value.type;
    uint64_t raw = value.bits & low_bits(8 * type->size);

    if (format == 't')
        return binary_text(raw);
    if (format == 'x' || (!format && type->form == FORM_POINTER))
        return phrase("0x%" PRIx64, raw);
    if (type->form == FORM_REAL)
        return real_text(value);
    if (!format && type->form == FORM_BOOL)
        return phrase(raw ? "true" : "false");
    FOR_EACH (enumerator, type->enumerators)
        if (!format && !((enumerator->value ^ value.bits) & low_bits(8 * type->size)))
            return phrase("%s", enumerator->name);
    Phrase number = phrase(type->form == FORM_SIGNED ? "%" PRId64 : "%" PRIu64, value.bits);
    bool is_letter =
        (format == 'c' || (!format && type->is_character)) && raw < 0x7f && isprint((int)raw);
    return is_letter ? phrase("%s '%c'", number.text, (char)raw) : number;
}

static Phrase cell_text(Formatter *out, Value value)
{
    Value scalar = loaded(out->view, value);

    out->has_undefined |= scalar.is_undefined;
    return scalar.is_undefined ? phrase("?") : scalar_text(scalar, out->format);
}

static void add_pointee(Formatter *out, Value pointer)
{
    const Viewpoint *view = out->view;
    MemoryPlace place;

    if (!controls->locate(&view->work->launch, view->slot ? view->slot->block : NULL, view->thread,
                          pointer.bits, &place))
        return;
    if (pointer.type->target->is_character) {
        ADD(out, " \"%.*s\"", (int)MIN(place.room, LONGEST_STRING), place.bytes);
        return;
    }
    if (!place.allocation && place.space != SPACE_SHARED)
        return;
    Buffer buffer = place.allocation ? buffer_holding(view, pointer.bits)
                                     : shared_array_holding(view, place.offset);
    int64_t offset = (int64_t)((place.allocation ? pointer.bits : place.offset) - buffer.start);
    int64_t size = buffer.element ? (int64_t)buffer.element->size : 0;
    if (!size || offset % size)
        return;
    ADD(out, " <&%s", buffer.type ? buffer.variable : buffer.name);
    for (const SourceType *type = buffer.type;
         type && type->form == FORM_ARRAY && type->target->size; type = type->target) {
        ADD(out, "[%" PRId64 "]", offset / (int64_t)type->target->size);
        offset %= (int64_t)type->target->size;
    }
    ADD(out, buffer.type ? ">" : "[%" PRId64 "]>", offset / size);
}

static void add_in_line(Formatter *out, Value value)
{
    const SourceType *type = value.type;
    const char *comma = "";

    if (value.is_undefined || (!is_aggregate(type) && type->size > sizeof value.bits)) {
        ADD(out, value.is_undefined ? "?" : "<too wide>");
        return;
    }
    if (!is_aggregate(type)) {
        ADD(out, "%s", cell_text(out, value).text);
        return;
    }
    ADD(out, "{");
    FOR_EACH (member, type->members) {
        ADD(out, member->name ? "%s%s = " : "%s", comma, member->name);
        if (member->type->form == FORM_REFERENCE && is_aggregate(member->type->target))
            ADD(out, "{...}"); /* it may lead back here */
        else
            add_in_line(out, member_of(out->view, value, member));
        comma = ", ";
    }
    for (uint64_t i = 0; i < type->count; i++, comma = ", ") {
        if (i == MOST_IN_LINE || out->text.count > LONGEST_IN_LINE) {
            ADD(out, "%s... %s more", comma, grouped(type->count - i).text);
            break;
        }
        ADD(out, "%s", comma);
        add_in_line(out, element_of(value, i));
    }
    ADD(out, "}");
}

const char *value_in_line(const Viewpoint *view, Value value, char format)
{
    Formatter out = {view, format};
    Value scalar = is_aggregate(value.type) || value.type->size > sizeof value.bits
                       ? value
                       : loaded(view, value);

    if (scalar.is_undefined)
        return "<undefined>";
    add_in_line(&out, scalar);
    if (scalar.type->form == FORM_POINTER && !format)
        add_pointee(&out, scalar);
    return prose_text(&out.text);
}

/* Elements from the array's start, so many to a row. Rows are numbered by `step`. */
static void add_table(Formatter *out, Value first, uint64_t count, uint64_t columns, uint64_t step,
                      const char *prefix)
{
    Arena *arena = out->view->arena;
    uint64_t shown = MIN(count, MAX(out->left / columns * columns, MIN(out->left, columns)));
    const char **cells = NEW_ARRAY(arena, const char *, shown + 1);
    int width = (int)strlen(phrase("%" PRIu64, columns - 1).text);
    int label =
        (int)strlen(phrase("%s[%" PRIu64 "]", prefix, (shown - !!shown) / columns * step).text);

    for (uint64_t i = 0; i < shown; i++) {
        Value element = value_at(first.type, first.address + i * first.type->size);
        cells[i] = arena_format(arena, "%s", cell_text(out, element).text);
        width = MAX(width, (int)strlen(cells[i]));
    }
    out->left -= shown;
    out->is_cut |= shown < count;
    if (shown)
        ADD(out, "\n  %*s", label, "");
    for (uint64_t i = 0; i < MIN(columns, shown); i++)
        ADD(out, " %*" PRIu64, width + 1, i);
    for (uint64_t i = 0; i < shown; i++) {
        if (i % columns == 0)
            ADD(out, "\n  %*s", label, phrase("%s[%" PRIu64 "]", prefix, i / columns * step).text);
        ADD(out, " %*s", width + 1, cells[i]);
    }
}

static void add_rows(Formatter *out, Value array, const char *prefix)
{
    const SourceType *element = array.type->target;
    uint64_t count = array.type->count;

    if (!is_aggregate(element)) {
        uint64_t columns = element->form == FORM_REAL || element->size > sizeof(int) ? 8 : 16;
        add_table(out, element_of(array, 0), count, columns, columns, prefix);
    } else if (element->form == FORM_ARRAY && element->count && !is_aggregate(element->target)) {
        add_table(out, value_at(element->target, array.address), count * element->count,
                  element->count, 1, prefix);
    } else {
        for (uint64_t i = 0; i < count && !(out->is_cut |= !out->left); i++) {
            Phrase label = phrase("%s[%" PRIu64 "]", prefix, i);
            if (element->form == FORM_ARRAY && element->count) {
                add_rows(out, element_of(array, i), label.text);
                continue;
            }
            Formatter line = {out->view, out->format};
            add_in_line(&line, element_of(array, i));
            ADD(out, "\n  %s %s", label.text, prose_text(&line.text));
            out->has_undefined |= line.has_undefined;
            out->left -= MIN(out->left, 16);
        }
    }
}

const char *value_in_full(const Viewpoint *view, Value value, char format, uint64_t most)
{
    const SourceType *type = value.type;
    Formatter out = {view, format, .left = most};

    if (type->form != FORM_ARRAY || !type->count || !value.is_in_memory)
        return value_in_line(view, value, format);
    MemoryPlace place = place_of_bytes(view, value.address, type->size);
    if (place.space != SPACE_SHARED && !is_aggregate(type->target) && type->count <= 16)
        return value_in_line(view, value, format);
    ADD(&out, "%s%s", place.space == SPACE_SHARED ? "__shared__ " : "",
        type_spelling(view->arena, type));
    add_rows(&out, value, "");
    if (out.has_undefined)
        ADD(&out, "\n  ? is undefined: no thread has written it");
    if (out.is_cut)
        ADD(&out, "\n  ... and more; ELEMENT@COUNT prints from any element on");
    return prose_text(&out.text);
}
