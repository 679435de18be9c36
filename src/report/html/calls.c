/* The calls that are inlined at a line, as a tree that opens. */
#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/html/html.h"

#include <string.h>

/* Of the line's time. A large kernel has thousands of calls that cost next to nothing. */
#define SHOWN_SHARE 0.002
#define OPENED_SHARE 0.5

typedef struct {
    FILE *out;
    json_t *texts; /* of files, by path */
    double line_seconds, hottest;
} Tree;

static const char *text_of(const Tree *tree, const json_t *call)
{
    const char *path = text_at(call, "file");

    if (!json_object_get(tree->texts, path))
        json_object_set_new(tree->texts, path, source_lines(path));
    const char *text = text_at(
        json_array_get(json_object_get(tree->texts, path), number_at(call, "line") - 1), "text");
    return text + strspn(text, " \t");
}

static bool is_shown(const Tree *tree, const json_t *call)
{
    return estimated_seconds(call) >= SHOWN_SHARE * tree->line_seconds ||
           total(call, "shared_wavefronts") > total(call, "shared_ideal") ||
           total(call, "global_sectors") > total(call, "global_ideal");
}

static void write_row(const Tree *tree, const json_t *call)
{
    html(tree->out,
         "<span class=call style=--heat:%f%%><span title='%s'>%s</span><code>%s</code>"
         "<span>%s</span><span>%s</span><span>%s</span><span>%s</span></span>",
         heat_of(estimated_seconds(call), tree->hottest),
         phrase("%s:%d", text_at(call, "file"), (int)number_at(call, "line")).text,
         say_line(call).text, text_of(tree, call), say_estimate(call).text,
         say_count(total(call, "instructions")).text,
         say_cost(call, "shared_wavefronts", "shared_ideal").text,
         say_cost(call, "global_sectors", "global_ideal").text);
}

static void write_calls(const Tree *tree, const json_t *caller, int depth)
{
    json_t *calls = json_copy(json_object_get(caller, "inlined")), *call;
    size_t index, left_out = 0;

    sort_by(calls, estimated_seconds);
    json_array_foreach (calls, index, call) {
        bool is_most = estimated_seconds(call) >= OPENED_SHARE * estimated_seconds(caller);
        if (!is_shown(tree, call)) {
            left_out++;
        } else if (json_object_get(call, "inlined")) {
            html(tree->out, "\n<details style=--depth:%d%s><summary>", depth,
                 is_most ? " open" : "");
            write_row(tree, call);
            html(tree->out, "</summary>");
            write_calls(tree, call, depth + 1);
            html(tree->out, "</details>");
        } else {
            html(tree->out, "\n<div style=--depth:%d>", depth);
            write_row(tree, call);
            html(tree->out, "</div>");
        }
    }
    if (left_out)
        html(tree->out, "<div style=--depth:%d><span class=call><span>and %s</span></span></div>",
             depth, counted(left_out, "cheap call").text);
    json_decref(calls);
}

void html_calls(FILE *out, json_t *texts, const json_t *line, double hottest)
{
    html(out, "\n<tr><td><td colspan=5 class=calls><details><summary>%s</summary>",
         counted(json_array_size(json_object_get(line, "inlined")), "inlined line").text);
    write_calls(&(Tree){out, texts, estimated_seconds(line), hottest}, line, 0);
    html(out, "</details>");
}
