/* Findings as a compiler would print them. */
#include "base/text.h"
#include "base/colour.h"
#include "findings/finding.h"
#include "findings/json_values.h"
#include "report/report.h"
#include "report/source.h"

#include <stdlib.h>

static void print_place(const json_t *location, FILE *out)
{
    fputs(colour(out, COLOUR_BOLD), out);
    if (json_object_get(location, "file"))
        fprintf(out, "%s:%d: ", path_from_here(text_at(location, "file")),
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
        fprintf(out, "%5d | %.*s\n", (int)number_at(location, "line"), (int)strcspn(line, "\r\n"),
                line);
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

/* A library's kernel may have pages of template arguments. */
static void print_kernel(const char *name, FILE *out)
{
    enum { LONGEST = 80 };
    int length = strlen(name) > LONGEST ? (int)strcspn(name, "<") : LONGEST;

    fprintf(out, "      in kernel %.*s%s", length, name,
            strlen(name) > (size_t)length ? "<...>" : "");
}

static void print_context(const json_t *finding, FILE *out)
{
    json_int_t count = number_at(finding, "count");

    if (json_object_get(finding, "kernel"))
        print_kernel(text_at(finding, "kernel"), out);
    else if (count > 1)
        fputs("      on the host", out);
    else
        return;
    if (json_object_get(finding, "thread"))
        fprintf(out, ", block %s, thread %s", position(json_object_get(finding, "block")).text,
                position(json_object_get(finding, "thread")).text);
    if (count > 1)
        fprintf(out, "; %s times in all", grouped(count).text);
    fputc('\n', out);
}

static void print_finding(const json_t *finding, FILE *out)
{
    const json_t *locations = json_object_get(finding, "locations"),
                 *first = json_array_get(locations, 0);
    const json_t *within = json_object_get(first, "within");

    print_place(first, out);
    print_label(text_at(finding, "severity"), is_error(finding) ? COLOUR_ERROR : COLOUR_WARNING,
                out);
    fprintf(out, "%s [%s]\n", text_at(finding, "message"), text_at(finding, "kind"));
    print_source(first, out);
    if (within)
        fprintf(out, "      inside %s:%d\n", path_name(text_at(within, "file")),
                (int)number_at(within, "line"));
    print_context(finding, out);
    for (size_t i = 1; i < json_array_size(locations); i++) {
        const json_t *location = json_array_get(locations, i);
        if (!json_object_get(location, "file") && !json_object_get(location, "ptx_line"))
            continue;
        print_place(location, out);
        print_label("note", COLOUR_NOTE, out);
        if (strcmp(text_at(location, "role"), ROLE_SAME_CAUSE) == 0)
            fputs("the same change cures this line\n", out);
        else
            fprintf(out, "the %s is here\n", text_at(location, "role"));
        print_source(location, out);
    }
    if (text_at(finding, "hint")[0]) {
        print_label("  fix", COLOUR_FIX, out);
        fprintf(out, "%s\n", text_at(finding, "hint"));
    }
    if (first && !json_object_get(first, "file"))
        fprintf(out, "  For source lines, build with nvcc %s.\n",
                json_object_get(first, "ptx_line") ? "-lineinfo" : "-g");
    fputc('\n', out);
}

void report_print(const json_t *report, FILE *out)
{
    const json_t *findings = json_object_get(report, "findings"), *finding, *entry;
    size_t index;

    json_array_foreach (findings, index, finding)
        print_finding(finding, out);
    json_array_foreach (json_object_get(report, "unchecked"), index, entry)
        fprintf(out, "heddle: not checked in full: %s (%s)\n", text_at(entry, "what"),
                grouped(number_at(entry, "count")).text);
    if (json_array_size(findings))
        fprintf(out, "heddle: %s, %s\n", counted(report_count(report, "error"), "error").text,
                counted(report_count(report, "warning"), "warning").text);
}
