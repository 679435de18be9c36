#include "report/profile_tables.h"

#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/blame.h"
#include "report/table.h"

#include <math.h>

/* Of its kernel's time, for an inlined line to get a row under its caller's. */
#define NOTABLE_CALL_SHARE 0.1

const char real_card_note[] =
    "On a real card Heddle sees API calls and times, not the inside of kernels. Out-of-bounds and "
    "misaligned accesses, races, barrier and warp faults, uninitialised values and the counters "
    "for "
    "each line need the virtual GPU: leave out --device gpu.";

bool profile_is_measured(const json_t *report)
{
    return json_object_get(json_object_get(report, "program"), "kernel_seconds_measured");
}

static void add_name(json_t *table, const json_t *kernel)
{
    table_add(table, "%s", text_at(kernel, "short_name"));
}

static void add_counts(json_t *table, const json_t *counted)
{
    table_add(table, "%s", say_count(total(counted, "instructions")).text);
    table_add(table, "%s",
              lane_use(counted) > 0 ? phrase("%.0f%%", 100 * lane_use(counted)).text : "");
    table_add(table, "%s", say_cost(counted, "shared_wavefronts", "shared_ideal").text);
    table_add(table, "%s", say_cost(counted, "global_sectors", "global_ideal").text);
}

static void add_occupancy(json_t *table, const json_t *occupancy)
{
    table_add(table, "%s%s",
              json_is_true(json_object_get(occupancy, "registers_estimated")) ? "est. " : "",
              say_percent(real_at(occupancy, "percent")).text);
}

static void add_measured_kernel(json_t *table, const json_t *kernel)
{
    const json_t *occupancy = json_object_get(kernel, "occupancy");
    double seconds = figure(kernel, "measured", "seconds");

    table_add(table, "%s", say_seconds(seconds).text);
    table_add(table, "%s", say_seconds(ratio(seconds, real_at(kernel, "launches"))).text);
    table_add(table, "%s x %.0f", say_count(extent_at(kernel, "grid")).text,
              extent_at(kernel, "block"));
    table_add(table, "%.0f", real_at(occupancy, "registers"));
    add_occupancy(table, occupancy);
    table_add(table, "%s", say_limits(occupancy).text);
}

static void add_counted_kernel(json_t *table, const json_t *kernel)
{
    add_counts(table, kernel);
    add_occupancy(table, json_object_get(kernel, "occupancy"));
    table_add(table, "%s", say_estimate(kernel).text);
    table_add(table, "%s",
              say_cause(text_at(json_object_get(kernel, "time_estimate"), "limited_by")));
}

json_t *kernel_table(const json_t *report, size_t most_rows)
{
    bool measured = profile_is_measured(report);
    json_t *table = table_with_heading(
        measured ? "kernel|launches|measured|each|blocks x threads|registers|occupancy|limited by"
                 : "kernel|launches|instructions|lanes|shared wavefronts|global sectors|occupancy|"
                   "est. time|limited by");
    const json_t *kernel;
    size_t index;

    json_array_foreach (json_object_get(report, "kernels"), index, kernel) {
        if (index == most_rows)
            break;
        table_start_row(table);
        add_name(table, kernel);
        table_add(table, "%s", say_count(real_at(kernel, "launches")).text);
        (measured ? add_measured_kernel : add_counted_kernel)(table, kernel);
    }
    return table;
}

static double pair_seconds(const json_t *pair)
{
    return estimated_seconds(json_array_get(pair, 1));
}

static bool is_notable(const json_t *call, const json_t *kernel)
{
    return is_users_line(call) &&
           estimated_seconds(call) >= NOTABLE_CALL_SHARE * estimated_seconds(kernel);
}

/* A row for each innermost call that is notable. Returns whether there is any. */
static bool add_notable_calls(json_t *table, const json_t *caller, const json_t *kernel)
{
    const json_t *call;
    bool has_any = false;
    size_t index;

    json_array_foreach (json_object_get(caller, "inlined"), index, call) {
        bool has_inner = add_notable_calls(table, call, kernel);
        has_any |= has_inner || is_notable(call, kernel);
        if (has_inner || !is_notable(call, kernel))
            continue;
        table_start_row(table);
        table_add(table, "  within %s", say_line(call).text);
        table_add(table, "%s", "");
        table_add(table, "%s", say_estimate(call).text);
        add_counts(table, call);
    }
    return has_any;
}

json_t *line_table(const json_t *report, size_t most_rows)
{
    json_t *table =
        table_with_heading("line|kernel|est. time|instructions|lanes|shared wavefronts|global "
                           "sectors|local sectors|atomic waits");
    json_t *pairs = json_array(), *kernel, *line;
    size_t index, inner;

    json_array_foreach (json_object_get(report, "kernels"), index, kernel)
        json_array_foreach (json_object_get(kernel, "lines"), inner, line)
            json_array_append_new(pairs, json_pack("[OO]", kernel, line));
    sort_by(pairs, pair_seconds);
    for (index = 0; index < MIN(most_rows, json_array_size(pairs)); index++) {
        line = json_array_get(json_array_get(pairs, index), 1);
        double waits = figure(line, "atomics", "collisions");
        table_start_row(table);
        table_add(table, "%s", say_place(line).text);
        add_name(table, kernel = json_array_get(json_array_get(pairs, index), 0));
        table_add(table, "%s", say_estimate(line).text);
        add_counts(table, line);
        table_add(table, "%s", say_cost(line, "local_sectors", "local_ideal").text);
        table_add(table, "%s", waits > 0 ? say_count(waits).text : "-");
        add_notable_calls(table, line, kernel);
    }
    json_decref(pairs);
    return table;
}

Phrase say_mix(const json_t *counted)
{
    json_t *shares = json_array(), *value;
    Phrase list = {""};
    const char *name;
    size_t index;

    json_object_foreach (json_object_get(counted, "instructions"), name, value)
        json_array_append_new(
            shares, json_pack("{ss sf}", "name", name, "share",
                              ratio(json_number_value(value), total(counted, "instructions"))));
    sort_by(shares, share_of);
    json_array_foreach (shares, index, value)
        if (share_of(value) >= 0.005)
            list = phrase("%s%s%.0f%% %s", list.text, index ? ", " : "", 100 * share_of(value),
                          text_at(value, "name"));
    json_decref(shares);
    return list;
}

Phrase say_parts(const json_t *kernel)
{
    enum { MOST_PARTS = 5 };
    json_t *shares = shares_of_time(json_object_get(kernel, "time_estimate"), "parts");
    Phrase list = {""};

    for (size_t i = 0; i < MIN(json_array_size(shares), MOST_PARTS); i++)
        list = phrase("%s%s%.0f%% %s", list.text, i ? ", " : "",
                      100 * share_of(json_array_get(shares, i)),
                      text_at(json_array_get(shares, i), "words"));
    json_decref(shares);
    return list;
}

Phrase say_saving(const json_t *advice)
{
    double share = real_at(advice, "share_saved");

    return !json_object_get(advice, "seconds_saved") ? phrase("%s", "")
           : share < 0.01
               ? phrase("next to nothing at this size, since something else limits the kernel")
               : phrase("about %s, or %.0f%% of the kernel's time",
                        say_seconds(real_at(advice, "seconds_saved")).text, 100 * share);
}

static Phrase say_copied(const json_t *copies)
{
    return phrase("%s in, %s out, %s on the card",
                  say_bytes(real_at(copies, "bytes_to_device")).text,
                  say_bytes(real_at(copies, "bytes_to_host")).text,
                  say_bytes(real_at(copies, "bytes_on_device")).text);
}

static const char *verdict_on(double kernels, double launching, double copying)
{
    return copying > fmax(kernels, launching)
               ? " Copying outweighs computing: keep data on the card between "
                 "steps, pin the host's memory, or overlap the copies with the kernels."
           : launching > kernels ? " Launching outweighs computing: give each kernel more to do, "
                                   "or replay them as a graph."
                                 : "";
}

Phrase say_program(const json_t *report)
{
    const json_t *program = json_object_get(report, "program"),
                 *copies = json_object_get(report, "copies");
    const json_t *estimate = json_object_get(program, "time_estimate");
    double kernels =
        real_at(estimate, "kernel_seconds") + real_at(program, "kernel_seconds_measured");
    double copying = real_at(estimate, "copy_seconds") + real_at(program, "copy_seconds_measured");
    double launching = real_at(estimate, "launch_seconds");
    Phrase copied = number_at(copies, "count") ? phrase("copies %s (%s)", say_seconds(copying).text,
                                                        say_copied(copies).text)
                                               : phrase("nothing is copied");
    const char *verdict =
        verdict_on(kernels, number_at(program, "launches") > 1 ? launching : 0, copying);

    if (!estimate)
        return phrase("Kernels took %s, and %s.%s", say_seconds(kernels).text, copied.text,
                      verdict);
    return phrase("On the card this would take about %s: kernels %s, launching them %s, and %s.%s",
                  say_seconds(real_at(estimate, "seconds")).text, say_seconds(kernels).text,
                  say_seconds(launching).text, copied.text, verdict);
}

Phrase say_caveats(const json_t *report)
{
    const json_t *estimate = json_object_get(json_object_get(report, "program"), "time_estimate");
    Phrase omissions = {""};
    const char *what;
    json_t *count;

    json_object_foreach (json_object_get(estimate, "leaves_out"), what, count)
        omissions =
            phrase("%s%s%s", omissions.text, omissions.text[0] ? "; " : " They leave out: ", what);
    return phrase("Times are estimates, from a cold L2 cache; nothing was timed.%s%s%s",
                  json_is_true(json_object_get(estimate, "validated"))
                      ? ""
                      : " They are not validated for this card: the model has been compared only "
                        "with an H100.",
                  omissions.text, omissions.text[0] ? "." : "");
}
