#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/comparison.h"
#include "report/table.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *key, *words;
    Phrase (*say)(double);
} rows[] = {
    {"estimated_seconds", "estimated time", say_seconds},
    {"measured_seconds", "measured time", say_seconds},
    {"launches", "launches", say_count},
    {"bank_conflicts", "bank conflicts", say_count},
    {"global_sectors", "global sectors", say_count},
    {"local_sectors", "local sectors", say_count},
    {"instructions", "instructions", say_count},
    {"registers", "registers", say_count},
    {"occupancy_percent", "occupancy", say_percent},
};

static Phrase say_change(const json_t *change)
{
    double percent = real_at(change, "percent");

    if (json_is_null(json_object_get(change, "old")) ||
        json_is_null(json_object_get(change, "new")))
        return phrase("-");
    if (json_is_null(json_object_get(change, "percent")))
        return phrase("from none");
    return fabs(percent) < 0.05 ? phrase("%+.1g%%", percent)
           : percent < 900      ? phrase("%+.*f%%", fabs(percent) < 10, percent)
                                : phrase("%.0fx", 1 + percent / 100);
}

static bool is_worth_a_row(const json_t *change)
{
    return real_at(change, "percent") != 0 || (json_is_null(json_object_get(change, "percent")) &&
                                               real_at(change, "old") != real_at(change, "new"));
}

json_t *changes_table(const json_t *compared)
{
    static const char *const sides[] = {"old", "new"};
    json_t *table = table_with_heading("|old|new|change");

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const json_t *change = json_object_get(json_object_get(compared, "figures"), rows[i].key);
        if (!is_worth_a_row(change))
            continue;
        table_start_row(table);
        table_add(table, "%s", rows[i].words);
        for (size_t side = 0; side < COUNT_OF(sides); side++) {
            const json_t *value = json_object_get(change, sides[side]);
            table_add(table, "%s",
                      json_is_null(value) ? "-" : rows[i].say(json_number_value(value)).text);
        }
        table_add(table, "%s", say_change(change).text);
        if (json_is_true(json_object_get(change, "regression")))
            table_add(table, "beyond the tolerance");
    }
    return table;
}

Phrase say_new_limit(const json_t *compared)
{
    const json_t *limits = json_object_get(compared, "limited_by");
    const char *before = text_at(limits, "old"), *after = text_at(limits, "new");

    return before[0] && after[0] && strcmp(before, after) != 0
               ? phrase("It was limited by %s, and now by %s.", say_cause(before), say_cause(after))
               : phrase("%s", "");
}

Phrase say_compared(const json_t *compared)
{
    const char *name = text_at(compared, "short_name"), *status = text_at(compared, "status");

    return json_object_get(compared, "was")
               ? phrase("%s, which was %s", name, text_at(compared, "was"))
           : strcmp(status, "added") == 0   ? phrase("%s, which is new", name)
           : strcmp(status, "removed") == 0 ? phrase("%s, which has gone", name)
                                            : phrase("%s", name);
}

bool has_changed(const json_t *compared)
{
    return strcmp(text_at(compared, "status"), "same") != 0;
}

Phrase say_outcome(const json_t *document)
{
    const json_t *kernels = json_object_get(document, "kernels"), *kernel;
    json_int_t regressions = number_at(document, "regressions");
    size_t index, changed = 0;

    json_array_foreach (kernels, index, kernel)
        changed += has_changed(kernel);
    return phrase(
        "%zu of %s changed.%s", changed, counted(json_array_size(kernels), "kernel").text,
        regressions ? phrase(" %s beyond the tolerance.", counted(regressions, "figure").text).text
        : json_object_size(json_object_get(document, "tolerances"))
            ? " All is within the tolerance."
            : "");
}

static void print_compared(const json_t *compared, FILE *out)
{
    const json_t *entry;
    size_t index;

    if (!has_changed(compared))
        return;
    print_plain(out, "%s\n", say_compared(compared).text);
    table_print(changes_table(compared), "  ", "lrrrl", out);
    if (say_new_limit(compared).text[0])
        print_plain(out, "  %s\n", say_new_limit(compared).text);
    json_array_foreach (json_object_get(compared, "new_advice"), index, entry)
        print_plain(out, "  %s%s%s [%s]\n", text_at(entry, "place"),
                    text_at(entry, "place")[0] ? ": " : "", text_at(entry, "message"),
                    text_at(entry, "kind"));
    fputc('\n', out);
}

void comparison_print(const json_t *document, FILE *out)
{
    const json_t *kernels = json_object_get(document, "kernels"), *each;
    size_t index;

    json_array_foreach (kernels, index, each)
        print_compared(each, out);
    if (json_array_size(kernels) > 1)
        print_compared(json_object_get(document, "total"), out);
    json_array_foreach (json_object_get(document, "notes"), index, each)
        print_plain(out, "%s\n", json_string_value(each));
    fprintf(out, "%s\n", say_outcome(document).text);
}
