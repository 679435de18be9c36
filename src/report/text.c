/* Findings as a compiler would print them. */
#include "base/text.h"
#include "base/colour.h"
#include "findings/finding.h"
#include "findings/json_values.h"
#include "report/blame.h"
#include "report/report.h"
#include "report/source.h"

#include <stdlib.h>

static void print_place(const json_t *location, FILE *out)
{
    fputs(colour(out, COLOUR_BOLD), out);
    if (json_object_get(location, "file"))
        print_plain(out, "%s:%d: ", path_from_here(text_at(location, "file")),
                    (int)number_at(location, "line"));
    else if (json_object_get(location, "ptx_line"))
        fprintf(out, "PTX line %d: ", (int)number_at(location, "ptx_line"));
    else
        fputs("heddle: ", out);
    fputs(colour(out, COLOUR_PLAIN), out);
}

static void print_source(const json_t *location, FILE *out)
{
    Blob file;
    const char *line = source_line_at(location, &file);

    if (line)
        print_plain(out, "%5d | %.*s\n", (int)number_at(location, "line"),
                    (int)strcspn(line, "\r\n"), line);
    free(file.bytes);
}

static void print_label(const char *label, const char *shade, FILE *out)
{
    fprintf(out, "%s%s:%s ", colour(out, shade), label, colour(out, COLOUR_PLAIN));
}

static Phrase position(const json_t *triple)
{
    long long x = json_integer_value(json_array_get(triple, 0));
    long long y = json_integer_value(json_array_get(triple, 1));
    long long z = json_integer_value(json_array_get(triple, 2));

    return z   ? phrase("(%lld, %lld, %lld)", x, y, z)
           : y ? phrase("(%lld, %lld)", x, y)
               : phrase("%lld", x);
}

static void print_context(const json_t *finding, FILE *out)
{
    json_int_t count = number_at(finding, "count");

    if (json_object_get(finding, "kernel"))
        print_plain(out, "      in kernel %s", brief_name(text_at(finding, "kernel")).text);
    else if (count > 1)
        fputs("      on the host", out);
    else
        return;
    if (json_object_get(finding, "thread"))
        fprintf(out, ", block %s, thread %s", position(json_object_get(finding, "block")).text,
                position(json_object_get(finding, "thread")).text);
    if (count > 1)
        fprintf(out, "; %s times", grouped(count).text);
    fputc('\n', out);
}

static void print_note(const json_t *place, Phrase note, FILE *out)
{
    print_place(place, out);
    print_label("note", COLOUR_NOTE, out);
    fprintf(out, "%s\n", note.text);
    print_source(place, out);
}

static void print_callers(const json_t *location, FILE *out)
{
    const json_t *caller;
    size_t index;

    json_array_foreach (json_object_get(location, "called_from"), index, caller)
        if (json_object_get(caller, "function"))
            print_plain(out, "      called from %s at %s:%d\n", text_at(caller, "function"),
                        path_from_here(text_at(caller, "file")), (int)number_at(caller, "line"));
        else
            print_note(caller, phrase("called from here"), out);
}

void print_other_places(const json_t *finding, size_t first, FILE *out)
{
    const json_t *locations = json_object_get(finding, "locations");

    for (size_t i = first; i < json_array_size(locations); i++) {
        const json_t *location = json_array_get(locations, i);
        const char *role = text_at(location, "role");
        if (!json_object_get(location, "file") && !json_object_get(location, "ptx_line"))
            continue;
        print_note(location,
                   strcmp(role, ROLE_SAME_CAUSE) == 0 ? phrase("the same change cures this line")
                                                      : phrase("the %s is here", role),
                   out);
        print_callers(location, out);
    }
}

/* The user's frames; or, in a program built without lines, those that have names. */
static json_t *frames_to_show(const json_t *stack)
{
    json_t *own = json_array(), *named = json_array(), *frame;
    size_t index;

    json_array_foreach (stack, index, frame)
        if (is_users_line(frame))
            json_array_append(own, frame);
        else if (!json_object_get(frame, "file") && json_object_get(frame, "function"))
            json_array_append(named, frame);
    bool has_own = json_array_size(own);
    json_decref(has_own ? named : own);
    return has_own ? own : named;
}

/* Each place has its own Python callers. */
static bool ends_in_python(const json_t *stack)
{
    const char *file = text_at(json_array_get(stack, json_array_size(stack) - 1), "file");

    return ends_with(file, ".py") || starts_with(file, "<");
}

static void print_host_stack(const json_t *finding, FILE *out)
{
    enum { LONGEST_NAME = 100 };
    json_t *frames = frames_to_show(json_object_get(finding, "host_stack")), *frame;
    size_t index;

    json_array_foreach (frames, index, frame) {
        if (index == 0 && strcmp(text_at(frame, "function"), "main") == 0)
            break;
        print_plain(out, "      %11s %.*s", index ? "" : "host stack:", LONGEST_NAME,
                    text_at(frame, "function"));
        if (json_object_get(frame, "file"))
            print_plain(out, " at %s:%d", path_from_here(text_at(frame, "file")),
                        (int)number_at(frame, "line"));
        fputc('\n', out);
    }
    json_decref(frames);
}

void print_hint(const json_t *finding, FILE *out)
{
    if (!text_at(finding, "hint")[0])
        return;
    print_label("  fix", COLOUR_FIX, out);
    print_plain(out, "%s\n", text_at(finding, "hint"));
}

void print_finding(const json_t *finding, const char *source, FILE *out)
{
    const json_t *first = json_array_get(json_object_get(finding, "locations"), 0);
    const json_t *within = json_object_get(first, "within");

    print_place(first, out);
    print_label(text_at(finding, "severity"), is_error(finding) ? COLOUR_ERROR : COLOUR_WARNING,
                out);
    print_plain(out, "%s [%s]\n", text_at(finding, "message"), text_at(finding, "kind"));
    print_source(first, out);
    if (within)
        print_plain(out, "      inside %s:%d\n", path_name(text_at(within, "file")),
                    (int)number_at(within, "line"));
    print_context(finding, out);
    print_callers(first, out);
    print_other_places(finding, 1, out);
    if (!ends_in_python(json_object_get(finding, "host_stack")))
        print_host_stack(finding, out);
    if (!source || strcmp(text_at(finding, "command"), source) != 0)
        print_plain(out, "      command: %s\n", text_at(finding, "command"));
    print_hint(finding, out);
    if (first && !json_object_get(first, "file"))
        fprintf(out, "  For source lines, build with %s.\n",
                json_object_get(first, "ptx_line") ? KERNEL_LINES_OPTION : "-g");
    fputc('\n', out);
}

void print_final_count(const json_t *finding, FILE *out)
{
    json_int_t count = number_at(finding, "count");

    print_place(json_array_get(json_object_get(finding, "locations"), 0), out);
    print_label("note", COLOUR_NOTE, out);
    fprintf(out, "the %s %s above %s\n", text_at(finding, "kind"), text_at(finding, "severity"),
            count > 0 ? phrase("happened %s in all", counted(count, "time").text).text
                      : "has given way to an error");
}
