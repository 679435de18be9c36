/* The user's source, with a heat map. */
#include "base/file.h"
#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/calls.h"
#include "report/html/html.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

/* In a long file, only the lines near those with something to show are kept. */
enum { MOST_FILE_BYTES = 8 << 20, SHORT_FILE_LINES = 100, CONTEXT_LINES = 8 };

json_t *source_lines(const char *path)
{
    json_t *lines = json_array();
    struct stat status;
    Blob text;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MOST_FILE_BYTES ||
        !file_read(path, &text, &(Error){0}))
        return lines;
    for (char *rest = text.bytes; rest && *rest;) {
        char *line = strsep(&rest, "\n");
        line[strcspn(line, "\r")] = '\0';
        json_array_append_new(lines, json_pack("{so}", "text", json_text(line)));
    }
    free(text.bytes);
    return lines;
}

static json_t *line_at(const json_t *sources, const json_t *place)
{
    const json_t *source = json_object_get(sources, text_at(place, "file"));

    return json_array_get(json_object_get(source, "lines"), number_at(place, "line") - 1);
}

/* Null if the line cannot be shown. */
static json_t *open_line(json_t *sources, const json_t *place)
{
    const char *path = text_at(place, "file");

    if (path[0] && !json_object_get(place, "library") && !json_object_get(sources, path))
        json_object_set_new(sources, path,
                            json_pack("{sI so}", "number", (json_int_t)json_object_size(sources),
                                      "lines", source_lines(path)));
    return line_at(sources, place);
}

static void add_counts(json_t *line, const json_t *counted)
{
    if (!line)
        return;
    json_object_set_new(
        line, "time_estimate",
        json_pack("{sf}", "seconds", estimated_seconds(line) + estimated_seconds(counted)));
    add_calls(line, json_object_get(counted, "inlined"));
    add_totals(line, counted);
}

json_t *sources_of(const json_t *report)
{
    json_t *sources = json_object(), *owner, *place;
    size_t index, inner;

    json_array_foreach (json_object_get(report, "findings"), index, owner)
        json_array_foreach (json_object_get(owner, "locations"), inner, place)
            json_object_set_new(open_line(sources, place), inner ? "named" : "blamed", json_true());
    json_array_foreach (json_object_get(report, "kernels"), index, owner)
        json_array_foreach (json_object_get(owner, "lines"), inner, place)
            add_counts(open_line(sources, place), place);
    return sources;
}

void html_place(FILE *out, const json_t *sources, const json_t *place)
{
    if (line_at(sources, place))
        html(out, "<a href=#f%d-%d>%s</a>",
             (int)number_at(json_object_get(sources, text_at(place, "file")), "number"),
             (int)number_at(place, "line"), say_place_within(place).text);
    else if (json_object_get(place, "file") || json_object_get(place, "ptx_line"))
        html(out, "%s", say_place_within(place).text);
}

void html_excerpt(FILE *out, const json_t *sources, const json_t *place)
{
    const char *text = text_at(line_at(sources, place), "text");

    if (text[0])
        html(out, "<pre>%s</pre>", text + strspn(text, " \t"));
}

static bool is_shown(const json_t *lines, size_t index)
{
    for (size_t near = index - MIN(index, CONTEXT_LINES); near <= index + CONTEXT_LINES; near++)
        if (json_object_size(json_array_get(lines, near)) > 1)
            return true;
    return json_array_size(lines) <= SHORT_FILE_LINES;
}

static double greatest_heat(json_t *sources)
{
    json_t *source, *line;
    double most = 0;
    const char *path;
    size_t index;

    json_object_foreach (sources, path, source)
        json_array_foreach (json_object_get(source, "lines"), index, line)
            most = fmax(most, estimated_seconds(line));
    return most;
}

double heat_of(double seconds, double hottest)
{
    return 4 + 56 * sqrt(ratio(seconds, hottest));
}

static void write_line(FILE *out, int file, int number, const json_t *line, double hottest)
{
    bool has_run = json_object_get(line, "time_estimate");

    html(out, "\n<tr id=f%d-%d%s", file, number,
         json_object_get(line, "blamed") ? " class=blamed" : "");
    if (has_run)
        html(out, " style=--heat:%f%%", heat_of(estimated_seconds(line), hottest));
    html(out, "><td>%d<td class=code>%s", number, text_at(line, "text"));
    if (has_run)
        html(out, "<td>%s<td>%s<td>%s<td>%s", say_estimate(line).text,
             say_count(total(line, "instructions")).text,
             say_cost(line, "shared_wavefronts", "shared_ideal").text,
             say_cost(line, "global_sectors", "global_ideal").text);
}

void html_sources(FILE *out, json_t *sources)
{
    double hottest = greatest_heat(sources);
    json_t *texts = json_object(), *source, *line;
    const char *path;
    size_t index;

    json_object_foreach (sources, path, source) {
        const json_t *lines = json_object_get(source, "lines");
        html(out, "<h2>Source of %s</h2><p class=soft>%s%s<div class=scroll><table class=source>",
             path_name(path), path, json_array_size(lines) ? "" : " cannot be read");
        if (hottest > 0)
            html(
                out,
                "<tr><th><th><th>est. time<th>instructions<th>shared wavefronts<th>global sectors");
        json_array_foreach (lines, index, line) {
            if (is_shown(lines, index))
                write_line(out, (int)number_at(source, "number"), (int)index + 1, line, hottest);
            else if (index == 0 || is_shown(lines, index - 1))
                html(out, "\n<tr><td>&vellip;");
            if (json_object_get(line, "inlined"))
                html_calls(out, texts, line, hottest);
        }
        html(out, "</table></div>\n");
    }
    json_decref(texts);
}
