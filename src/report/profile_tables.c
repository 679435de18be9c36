#include "report/profile_tables.h"

#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/table.h"

#include <string.h>

enum { LONGEST_NAME = 40 };

const char bounds_note[] =
    "Times are lower bounds from the card's peak rates, with cold caches; nothing was timed.";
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
    const char *name = text_at(kernel, "kernel");

    table_add(table, "%.*s%s", LONGEST_NAME, name, strlen(name) > LONGEST_NAME ? "..." : "");
}

static void add_counts(json_t *table, const json_t *counted)
{
    table_add(table, "%s", say_count(total(counted, "instructions")).text);
    table_add(table, "%.0f%%", 100 * lane_use(counted));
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
    const json_t *roofline = json_object_get(kernel, "roofline_bound");

    add_counts(table, kernel);
    add_occupancy(table, json_object_get(kernel, "occupancy"));
    table_add(table, "%s", say_seconds(real_at(roofline, "seconds")).text);
    table_add(table, "%s", real_at(roofline, "seconds") > 0 ? bound_by(roofline) : "-");
}

json_t *kernel_table(const json_t *report, size_t most_rows)
{
    bool measured = profile_is_measured(report);
    json_t *table = table_with_heading(
        measured ? "kernel|launches|measured|each|blocks x threads|registers|occupancy|limited by"
                 : "kernel|launches|instructions|lanes|shared wavefronts|global sectors|occupancy|"
                   "time bound|set by");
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

static double pair_cycles(const json_t *pair)
{
    return rough_cycles(json_array_get(pair, 1));
}

json_t *line_table(const json_t *report, size_t most_rows)
{
    json_t *table = table_with_heading("line|kernel|instructions|lanes|shared wavefronts|global "
                                       "sectors|local sectors|atomic waits");
    json_t *pairs = json_array(), *kernel, *line;
    size_t index, inner;

    json_array_foreach (json_object_get(report, "kernels"), index, kernel)
        json_array_foreach (json_object_get(kernel, "lines"), inner, line)
            json_array_append_new(pairs, json_pack("[OO]", kernel, line));
    sort_by(pairs, pair_cycles);
    for (index = 0; index < MIN(most_rows, json_array_size(pairs)); index++) {
        line = json_array_get(json_array_get(pairs, index), 1);
        double waits = figure(line, "atomics", "collisions");
        table_start_row(table);
        table_add(table, "%s", say_place(line).text);
        add_name(table, json_array_get(json_array_get(pairs, index), 0));
        add_counts(table, line);
        table_add(table, "%s", say_cost(line, "local_sectors", "local_ideal").text);
        table_add(table, "%s", waits > 0 ? say_count(waits).text : "-");
    }
    json_decref(pairs);
    return table;
}

static double share_of(const json_t *entry)
{
    return real_at(entry, "share");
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

Phrase say_program(const json_t *report)
{
    const json_t *program = json_object_get(report, "program"),
                 *copies = json_object_get(report, "copies");
    bool measured = profile_is_measured(report);
    double kernels =
        real_at(program, measured ? "kernel_seconds_measured" : "kernel_seconds_bound");
    double copying = real_at(program, measured ? "copy_seconds_measured" : "copy_seconds_bound");
    const char *verb = measured ? "took" : "take at least";

    if (!number_at(copies, "count"))
        return phrase("Kernels %s %s, and nothing is copied.", verb, say_seconds(kernels).text);
    return phrase("Kernels %s %s. Copies (%s in, %s out, %s on the card) %s %s.%s", verb,
                  say_seconds(kernels).text, say_bytes(real_at(copies, "bytes_to_device")).text,
                  say_bytes(real_at(copies, "bytes_to_host")).text,
                  say_bytes(real_at(copies, "bytes_on_device")).text, verb,
                  say_seconds(copying).text,
                  copying > kernels ? " Copying outweighs computing: keep data on the card between "
                                      "steps, or overlap the copies with the kernels."
                                    : "");
}
