#include "report/profile.h"

#include "base/template_name.h"
#include "device/timing.h"
#include "findings/json_values.h"
#include "profile/advice/advice.h"
#include "profile/figures.h"
#include "report/calls.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NAME = 40 };

static double sample_waste(const json_t *sample)
{
    return real_at(sample, "cost") - real_at(sample, "ideal");
}

/* The inlined line to name is the one with the worst access, or failing that the slowest. */
static double line_waste(const json_t *line)
{
    return fmax(sample_waste(json_object_get(line, "worst_shared")),
                sample_waste(json_object_get(line, "worst_global"))) +
           estimated_seconds(line);
}

/* Groups of counts are summed. Of samples the worse is kept, and of anything else the first. */
static void join(json_t *sum, json_t *more)
{
    const char *key;
    json_t *value;

    if (line_waste(more) > line_waste(sum) &&
        json_object_set(sum, "within", json_object_get(more, "within")) != 0)
        json_object_del(sum, "within");
    json_object_foreach (more, key, value) {
        json_t *known = json_object_get(sum, key);
        bool is_sample = starts_with(key, "worst_");
        if (strcmp(key, "within") == 0)
            continue;
        if (strcmp(key, "inlined") == 0)
            add_calls(sum, value);
        else if (!known || (is_sample && sample_waste(value) > sample_waste(known)))
            json_object_set(sum, key, value);
        else if (strcmp(key, "launches") == 0)
            json_integer_set(known, json_integer_value(known) + json_integer_value(value));
        else if (strcmp(key, "lines") == 0)
            json_array_extend(known, value);
        else if (json_is_object(value) && !is_sample && strcmp(key, "occupancy") != 0)
            add_figures(known, value);
    }
}

/* Replaces the owner's array by one in which objects of the same identity are joined. */
static void join_equals(json_t *owner, const char *name, json_t *(*identity_of)(const json_t *))
{
    json_t *seen = json_object(), *joined = json_array(), *item;
    size_t index;

    json_array_foreach (json_object_get(owner, name), index, item) {
        json_t *identity = identity_of(item);
        json_t *known = json_object_get(seen, json_string_value(identity));
        if (known) {
            join(known, item);
        } else {
            json_object_set(seen, json_string_value(identity), item);
            json_array_append(joined, item);
        }
        json_decref(identity);
    }
    json_object_set_new(owner, name, joined);
    json_decref(seen);
}

static json_t *kernel_identity(const json_t *kernel)
{
    return json_string(text_at(kernel, "symbol"));
}

/* A function's line counts apart for each line that calls it. */
static json_t *line_identity(const json_t *line)
{
    json_t *identity = json_sprintf("%s:%d:%d", text_at(line, "file"), (int)number_at(line, "line"),
                                    (int)number_at(line, "ptx_line"));
    const json_t *caller;
    size_t index;

    json_array_foreach (json_object_get(line, "called_from"), index, caller) {
        json_t *longer = json_sprintf("%s %s:%d", json_string_value(identity),
                                      text_at(caller, "file"), (int)number_at(caller, "line"));
        json_decref(identity);
        identity = longer;
    }
    return identity;
}

static double earliness(const json_t *line)
{
    return -real_at(line, "line") - real_at(line, "ptx_line");
}

/* One line may call for accesses to several arrays, and each of those gets its own advice. */
static json_t *array_identity(const json_t *line)
{
    json_t *place = line_identity(line);
    json_t *identity = json_sprintf("%s %s", json_string_value(place),
                                    text_at(json_object_get(line, "worst_shared"), "array"));

    json_decref(place);
    return identity;
}

static void place_lines(json_t *kernel)
{
    charge_to_callers(json_object_get(kernel, "lines"));
    join_equals(kernel, "lines", array_identity);
    sort_by(json_object_get(kernel, "lines"), earliness);
}

static double kernel_weight(const json_t *kernel)
{
    return figure(kernel, "measured", "seconds") + estimated_seconds(kernel);
}

/* Kernels whose names come out alike are numbered. */
static void name_kernels(const json_t *kernels)
{
    json_t *uses = json_object(), *kernel;
    size_t index;

    json_array_foreach (kernels, index, kernel) {
        json_t *name = json_text(shortened(text_at(kernel, "kernel"), LONGEST_NAME).text);
        const char *text = json_string_value(name);
        add_number(uses, text, 1);
        json_object_set_new(kernel, "short_name",
                            number_at(uses, text) > 1
                                ? json_sprintf("%s #%d", text, (int)number_at(uses, text))
                                : json_incref(name));
        json_decref(name);
    }
    json_decref(uses);
}

/* The sum over several processes may have another greatest part than the first had. */
static void find_limit(json_t *estimate)
{
    json_t *shares = shares_of_time(estimate, "parts");

    json_object_set(estimate, "limited_by", json_object_get(json_array_get(shares, 0), "key"));
    json_decref(shares);
}

static void join_copies(json_t *report)
{
    json_t *sum = json_pack("{si si si si}", "count", 0, "bytes_to_device", 0, "bytes_to_host", 0,
                            "bytes_on_device", 0),
           *part;
    size_t index;

    json_array_foreach (json_object_get(report, "copies"), index, part)
        add_figures(sum, part);
    json_object_set_new(report, "copies", sum);
}

/* The link carries both directions at once, and a copy on the card reads and writes its memory. */
static double copy_bound(const json_t *copies, const json_t *card)
{
    double across = MAX(real_at(copies, "bytes_to_device"), real_at(copies, "bytes_to_host"));

    return MAX(
        ratio(across, real_at(card, "host_link_bytes_per_second")),
        ratio(2 * real_at(copies, "bytes_on_device"), real_at(card, "memory_bytes_per_second")));
}

/* As if nothing overlapped, and the host's own work took no time. */
static json_t *program_estimate(const json_t *report, json_int_t launches)
{
    json_t *copies = json_object_get(report, "copies"), *omissions = json_object(), *kernel;
    double kernels = 0, gaps = (double)launches * LAUNCH_GAP_SECONDS,
           copying = real_at(copies, "seconds_estimated");
    json_int_t left_out = number_at(json_object_get(report, "coverage"), "launches") - launches;
    bool is_validated = true;
    size_t index;

    json_array_foreach (json_object_get(report, "kernels"), index, kernel) {
        const json_t *estimate = json_object_get(kernel, "time_estimate");
        kernels += estimated_seconds(kernel);
        is_validated &= json_is_true(json_object_get(estimate, "validated"));
        add_figures(omissions, json_object_get(estimate, "leaves_out"));
    }
    if (number_at(copies, "routines"))
        add_number(omissions, "library routines", number_at(copies, "routines"));
    if (left_out > 0)
        add_number(omissions, "launches that were not profiled", left_out);
    json_object_del(copies, "routines");
    return json_pack("{sf sf sf sf sb so}", "seconds", kernels + gaps + copying, "kernel_seconds",
                     kernels, "launch_seconds", gaps, "copy_seconds", copying, "validated",
                     is_validated, "leaves_out", omissions);
}

static json_t *program_value(const json_t *report)
{
    const json_t *copies = json_object_get(report, "copies"), *kernel;
    double bound = 0, measured = 0;
    json_int_t launches = 0;
    size_t index;

    json_array_foreach (json_object_get(report, "kernels"), index, kernel) {
        launches += number_at(kernel, "launches");
        bound += figure(kernel, "roofline_bound", "seconds");
        measured += figure(kernel, "measured", "seconds");
    }
    if (strcmp(text_at(report, "device"), "gpu") == 0)
        return json_pack("{sI sf sf}", "launches", launches, "kernel_seconds_measured", measured,
                         "copy_seconds_measured", real_at(copies, "seconds_measured"));
    return json_pack("{sI sf sf so}", "launches", launches, "kernel_seconds_bound", bound,
                     "copy_seconds_bound", copy_bound(copies, json_object_get(report, "card")),
                     "time_estimate", program_estimate(report, launches));
}

void profile_conclude(json_t *report)
{
    json_t *kernel;
    size_t index;

    if (strcmp(text_at(report, "mode"), "profile") != 0)
        return;
    join_equals(report, "kernels", kernel_identity);
    json_array_foreach (json_object_get(report, "kernels"), index, kernel) {
        place_lines(kernel);
        find_limit(json_object_get(kernel, "time_estimate"));
    }
    sort_by(json_object_get(report, "kernels"), kernel_weight);
    name_kernels(json_object_get(report, "kernels"));
    join_copies(report);
    json_object_set_new(report, "program", program_value(report));
    json_object_set_new(report, "advice", profile_advice(report));
    json_array_foreach (json_object_get(report, "kernels"), index, kernel)
        if (json_object_get(kernel, "lines"))
            join_equals(kernel, "lines", line_identity);
}
