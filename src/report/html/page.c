/* The page of a run. */
#include "report/html/html.h"

#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/blame.h"
#include "report/profile.h"
#include "report/profile_tables.h"
#include "report/report.h"

#include <string.h>

enum { MOST_KERNELS = 200, MOST_CHARTED_KERNELS = 24, MOST_ADVICE = 100 };

static void open_card(FILE *out, const json_t *sources, const json_t *entry, const json_t *place)
{
    html(out, "<div class='card %s'><p><b>%s</b> <span class=kind>%s</span><p class=soft>",
         text_at(entry, "severity"), text_at(entry, "message"), text_at(entry, "kind"));
    html_place(out, sources, place);
    if (json_object_get(entry, "kernel"))
        html(out, " in <code title='%s'>%s</code>", text_at(entry, "kernel"),
             json_object_get(entry, "short_name") ? text_at(entry, "short_name")
                                                  : brief_name(text_at(entry, "kernel")).text);
    if (number_at(entry, "count") > 1)
        html(out, ", %s times", say_count(real_at(entry, "count")).text);
    html(out, "</p>");
    html_excerpt(out, sources, place);
}

static void close_card(FILE *out, const json_t *entry)
{
    if (text_at(entry, "hint")[0])
        html(out, "<p><b>Fix:</b> %s", text_at(entry, "hint"));
    if (say_saving(entry).text[0])
        html(out, "<p><b>Saves:</b> %s", say_saving(entry).text);
    html(out, "</div>\n");
}

static void write_process(FILE *out, const json_t *finding)
{
    const json_t *frame;
    size_t index;

    html(out, "<p class=soft>In <code>%s</code>", text_at(finding, "command"));
    json_array_foreach (json_object_get(finding, "host_stack"), index, frame)
        if (is_users_line(frame))
            html(out, "<br><code>%s</code> at %s", text_at(frame, "function"),
                 say_place(frame).text);
}

static void write_findings(FILE *out, const json_t *report, const json_t *sources)
{
    const json_t *findings = json_object_get(report, "findings"), *finding;
    size_t index;

    json_array_foreach (json_object_get(report, "failures"), index, finding)
        html(out, "<div class='card error'>Heddle could not go on: %s</div>",
             json_string_value(finding));
    if (json_array_size(findings) || !json_object_get(report, "program"))
        html(out, "<h2>Findings</h2>%s", json_array_size(findings) ? "" : "There are none.");
    json_array_foreach (findings, index, finding) {
        const json_t *locations = json_object_get(finding, "locations");
        open_card(out, sources, finding, json_array_get(locations, 0));
        for (size_t i = 1; i < json_array_size(locations); i++) {
            html(out, "<p class=soft>%s: ", text_at(json_array_get(locations, i), "role"));
            html_place(out, sources, json_array_get(locations, i));
            html_excerpt(out, sources, json_array_get(locations, i));
        }
        write_process(out, finding);
        close_card(out, finding);
    }
    if (strcmp(text_at(report, "mode"), "check") == 0)
        html(out, "<p class=soft>Coverage: %s.", say_coverage(report).text);
    json_array_foreach (json_object_get(json_object_get(report, "coverage"), "unchecked"), index,
                        finding)
        html(out, "<p class=soft>Not checked in full: %s (%s).", text_at(finding, "what"),
             grouped(number_at(finding, "count")).text);
}

static void write_advice(FILE *out, const json_t *advice, const json_t *sources)
{
    html(out, "<h2>What to fix, the greatest gain first</h2>%s",
         json_array_size(advice) ? "" : "Nothing stands out.");
    for (size_t i = 0; i < MIN(json_array_size(advice), MOST_ADVICE); i++) {
        const json_t *entry = json_array_get(advice, i), *banks = json_object_get(entry, "banks");
        const json_t *padding = json_object_get(json_object_get(entry, "layout"), "padding");
        open_card(out, sources, entry, entry);
        html(out, "<div class=row>");
        if (banks)
            html_banks(out, banks, NULL);
        if (banks && padding)
            html_banks(out, banks, padding);
        if (json_object_get(entry, "sectors"))
            html_sectors(out, json_object_get(entry, "sectors"));
        html(out, "</div>");
        close_card(out, entry);
    }
}

static void write_kernel(FILE *out, const json_t *kernel, int number)
{
    const json_t *occupancy = json_object_get(kernel, "occupancy");

    html(out, "<h3>%d. <code title='%s'>%s</code></h3>", number, text_at(kernel, "kernel"),
         text_at(kernel, "short_name"));
    html(out, "<p class=soft>Occupancy %s, limited by %s.",
         say_percent(real_at(occupancy, "percent")).text, say_limits(occupancy).text);
    if (json_is_true(json_object_get(occupancy, "registers_estimated")))
        html(out, " Its registers are an estimate.");
    if (json_object_get(kernel, "instructions"))
        html(out, " Instructions: %s.", say_mix(kernel).text);
    html_occupancy(out, occupancy);
}

static void write_profile(FILE *out, const json_t *report, json_t *sources)
{
    const json_t *kernels = json_object_get(report, "kernels");

    html(out, "<h2>Kernels</h2>");
    html_table(out, kernel_table(report, MOST_KERNELS));
    html(out, "<p>%s<p class=soft>%s", say_program(report).text,
         profile_is_measured(report) ? real_card_note : say_caveats(report).text);
    write_advice(out, json_object_get(report, "advice"), sources);
    if (!profile_is_measured(report))
        html_times(out, kernels);
    html_sources(out, sources);
    if (!profile_is_measured(report))
        html_roofline(out, report);
    html(out, "<h2>Occupancy</h2><p class=soft>More occupancy is not always faster: more registers "
              "and more independent work for each thread can win.");
    for (size_t i = 0; i < MIN(json_array_size(kernels), MOST_CHARTED_KERNELS); i++)
        write_kernel(out, json_array_get(kernels, i), (int)i + 1);
}

static void write_report(FILE *out, const json_t *report)
{
    const char *card = text_at(json_object_get(report, "card"), "name");
    json_t *sources = sources_of(report);

    html(out, "<p class=soft>%s %s\n",
         strcmp(text_at(report, "device"), "gpu") == 0 ? "On a real" : "On a virtual",
         card[0] ? card : "card");
    write_findings(out, report, sources);
    if (json_object_get(report, "program"))
        write_profile(out, report, sources);
    else
        html_sources(out, sources);
    json_decref(sources);
}

bool report_write_html(const json_t *report, const char *path, Error *error)
{
    return html_write_page(text_at(report, "mode"), text_at(report, "target"), write_report, report,
                           path, error);
}
