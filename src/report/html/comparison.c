/* The page of two profiles side by side. */
#include "report/comparison.h"

#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/html/html.h"

#include <math.h>

static const json_t *time_of(const json_t *compared)
{
    const json_t *figures = json_object_get(compared, "figures");
    const json_t *estimated = json_object_get(figures, "estimated_seconds");

    return estimated ? estimated : json_object_get(figures, "measured_seconds");
}

static void write_times(FILE *out, const json_t *time)
{
    static const char *const sides[] = {"old", "new"};
    double longest = fmax(real_at(time, "old"), real_at(time, "new"));

    if (real_at(time, "old") <= 0 || real_at(time, "new") <= 0)
        return;
    html(out, "<figure class=bars>");
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        html(out, "<span>%s</span><span class=bar style=--share:%f%%></span><span>%s</span>",
             sides[side], 100 * real_at(time, sides[side]) / longest,
             say_seconds(real_at(time, sides[side])).text);
    html(out, "</figure>");
}

static const char *verdict_on(const json_t *compared)
{
    const char *key;
    json_t *change;

    json_object_foreach (json_object_get(compared, "figures"), key, change)
        if (json_is_true(json_object_get(change, "regression")))
            return "error";
    return real_at(time_of(compared), "percent") < 0 ? "gain" : "";
}

static void write_compared(FILE *out, const json_t *compared)
{
    const json_t *entry;
    size_t index;

    if (!has_changed(compared))
        return;
    html(out, "<div class='card compared %s'><h3><code title='%s'>%s</code></h3>",
         verdict_on(compared), text_at(compared, "kernel"), say_compared(compared).text);
    write_times(out, time_of(compared));
    html_table(out, changes_table(compared));
    html(out, "<p>%s", say_new_limit(compared).text);
    json_array_foreach (json_object_get(compared, "new_advice"), index, entry)
        html(out, "<p><b>%s</b> %s <span class=kind>%s</span><p class=soft>Fix: %s",
             text_at(entry, "place"), text_at(entry, "message"), text_at(entry, "kind"),
             text_at(entry, "hint"));
    html(out, "</div>\n");
}

static void write_comparison(FILE *out, const json_t *document)
{
    const json_t *kernels = json_object_get(document, "kernels"), *each;
    size_t index;

    html(out, "<p>%s", say_outcome(document).text);
    json_array_foreach (json_object_get(document, "notes"), index, each)
        html(out, "<p class=soft>%s", json_string_value(each));
    if (json_array_size(kernels) > 1)
        write_compared(out, json_object_get(document, "total"));
    json_array_foreach (kernels, index, each)
        write_compared(out, each);
    json_array_foreach (kernels, index, each)
        if (!has_changed(each))
            html(out, "<p class=soft><code>%s</code> has not changed.",
                 text_at(each, "short_name"));
}

bool comparison_write_html(const json_t *document, const char *path, Error *error)
{
    return html_write_page("compare",
                           phrase("%s %s", text_at(document, "old"), text_at(document, "new")).text,
                           write_comparison, document, path, error);
}
