#include "profile/figures.h"

#include "base/file.h"
#include "base/geometry.h"
#include "findings/json_values.h"
#include "profile/causes.h"

#include <stdlib.h>

double real_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

double figure(const json_t *object, const char *group, const char *key)
{
    return real_at(json_object_get(object, group), key);
}

double total(const json_t *object, const char *group)
{
    const char *key;
    json_t *value;
    double sum = real_at(object, group);

    json_object_foreach (json_object_get(object, group), key, value)
        sum += json_number_value(value);
    return sum;
}

void add_figures(json_t *sum, const json_t *more)
{
    const char *key;
    json_t *value;

    json_object_foreach ((json_t *)more, key, value) {
        if (!json_object_get(sum, key))
            json_object_set_new(sum, key, json_deep_copy(value));
        else if (json_is_object(value))
            add_figures(json_object_get(sum, key), value);
        else if (json_is_integer(value))
            add_number(sum, key, json_integer_value(value));
        else if (json_is_real(value))
            json_object_set_new(sum, key, json_real(real_at(sum, key) + json_real_value(value)));
    }
}

double extent_at(const json_t *object, const char *key)
{
    double product = 1;

    for (size_t axis = 0; axis < 3; axis++)
        product *= json_number_value(json_array_get(json_object_get(object, key), axis));
    return product;
}

double lane_use(const json_t *counted)
{
    return ratio(figure(counted, "divergence", "running_lanes"),
                 WARP_SIZE * figure(counted, "divergence", "instructions"));
}

double estimated_seconds(const json_t *counted)
{
    return figure(counted, "time_estimate", "seconds");
}

double share_of(const json_t *entry)
{
    return real_at(entry, "share");
}

json_t *shares_of_time(const json_t *estimate, const char *group)
{
    json_t *shares = json_array();

    for (const CauseName *cause = cause_names; cause < cause_names + CAUSE_COUNT; cause++) {
        double share = ratio(figure(estimate, group, cause->key), real_at(estimate, "seconds"));
        if (share >= 0.01)
            json_array_append_new(shares, json_pack("{ss ss sf}", "key", cause->key, "words",
                                                    cause->words, "share", share));
    }
    sort_by(shares, share_of);
    return shares;
}

Phrase say_count(double count)
{
    return grouped((uint64_t)count);
}

static Phrase scaled(double amount, const char *const units[4])
{
    int unit = 0;

    for (; unit < 3 && amount >= 999.5; unit++)
        amount /= 1000;
    return phrase(amount < 999.5 ? "%.3g %s" : "%.0f %s", amount, units[unit]);
}

Phrase say_seconds(double seconds)
{
    return scaled(seconds * 1e9, (const char *[]){"ns", "us", "ms", "s"});
}

Phrase say_bytes(double bytes)
{
    return scaled(bytes, (const char *[]){"B", "kB", "MB", "GB"});
}

Phrase say_percent(double percent)
{
    return phrase("%.3g%%", percent);
}

Phrase say_cost(const json_t *counted, const char *cost, const char *ideal)
{
    double actual = total(counted, cost), times = ratio(actual, total(counted, ideal));

    return actual == 0    ? phrase("-")
           : times < 1.05 ? phrase("%s (ideal)", say_count(actual).text)
                          : phrase("%s (%.*fx)", say_count(actual).text, times < 10, times);
}

Phrase say_line(const json_t *line)
{
    return json_object_get(line, "file")
               ? phrase("%s:%d", path_name(text_at(line, "file")), (int)number_at(line, "line"))
               : phrase("PTX line %d", (int)number_at(line, "ptx_line"));
}

Phrase say_place(const json_t *line)
{
    Phrase place = say_line(line);
    const json_t *caller;
    size_t index;

    json_array_foreach (json_object_get(line, "called_from"), index, caller)
        place = phrase("%s from %s", place.text, say_place(caller).text);
    return place;
}

Phrase say_place_within(const json_t *line)
{
    const json_t *within = json_object_get(line, "within");

    return within ? phrase("%s (within %s)", say_place(line).text, say_line(within).text)
                  : say_place(line);
}

Phrase say_limits(const json_t *occupancy)
{
    const json_t *limits = json_object_get(occupancy, "limited_by"), *limit;
    Phrase list = {""};
    size_t index;

    json_array_foreach (limits, index, limit) {
        const char *name = json_string_value(limit);
        list = phrase("%s%s%s", list.text,
                      index == 0                             ? ""
                      : index + 1 == json_array_size(limits) ? " and "
                                                             : ", ",
                      strcmp(name, "shared") == 0   ? "shared memory"
                      : strcmp(name, "warps") == 0  ? "warp slots"
                      : strcmp(name, "blocks") == 0 ? "block slots"
                                                    : name);
    }
    return list;
}

const char *say_cause(const char *key)
{
    for (const CauseName *cause = cause_names; cause < cause_names + CAUSE_COUNT; cause++)
        if (strcmp(cause->key, key) == 0)
            return cause->words;
    return key;
}

Phrase say_estimate(const json_t *counted)
{
    return estimated_seconds(counted) < 1e-9 ? phrase("-")
                                             : say_seconds(estimated_seconds(counted));
}

Phrase say_kernel_time(const json_t *kernel)
{
    double launches = real_at(kernel, "launches");

    return phrase("About %s a launch; the card's peak rates would allow %s.",
                  say_seconds(ratio(estimated_seconds(kernel), launches)).text,
                  say_seconds(ratio(figure(kernel, "roofline_bound", "seconds"), launches)).text);
}

typedef struct {
    json_t *value;
    double weight;
    size_t index;
} Weighed;

static int heavier_first(const void *a, const void *b)
{
    const Weighed *first = a, *second = b;

    if (first->weight != second->weight)
        return first->weight > second->weight ? -1 : 1;
    return first->index < second->index ? -1 : 1;
}

void sort_by(json_t *array, double (*weigh)(const json_t *))
{
    size_t count = json_array_size(array), index;
    Weighed *items = calloc(count + 1, sizeof *items);
    json_t *value;

    if (!items)
        return;
    json_array_foreach (array, index, value)
        items[index] = (Weighed){json_incref(value), weigh(value), index};
    qsort(items, count, sizeof *items, heavier_first);
    for (index = 0; index < count; index++)
        json_array_set_new(array, index, items[index].value);
    free(items);
}
