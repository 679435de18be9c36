#include "report/comparison.h"

#include "base/file.h"
#include "base/template_name.h"
#include "findings/json_values.h"
#include "profile/figures.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_NAME = 60, NO_GATE = GATE_COUNT };

/* Sums of the same times differ by this much with the order in which they were added. */
#define ROUNDING 1e-9

const char *const gate_names[GATE_COUNT] = {"time", "bank-conflicts", "sectors", "registers"};

/* A kernel has it if it has the group. It is the group's member, or with none its total. */
typedef struct {
    const char *key, *group, *member, *less;
    int gate;
    bool is_summed; /* over kernels */
} Figure;

static const Figure figures[] = {
    {"estimated_seconds", "time_estimate", "seconds", .gate = GATE_TIME, true},
    {"measured_seconds", "measured", "seconds", .gate = GATE_TIME, true},
    {"launches", "launches", .gate = NO_GATE, true},
    {"bank_conflicts", "shared_wavefronts", .less = "shared_ideal", GATE_BANK_CONFLICTS, true},
    {"global_sectors", "global_sectors", .gate = GATE_SECTORS, true},
    {"local_sectors", "local_sectors", .gate = GATE_SECTORS, true},
    {"instructions", "instructions", .gate = NO_GATE, true},
    {"registers", "occupancy", "registers", .gate = GATE_REGISTERS},
    {"occupancy_percent", "occupancy", "percent", .gate = NO_GATE},
};

typedef struct {
    json_t *document;
    const json_t *before, *after;
    const Tolerance *tolerances;
    bool is_compared[GATE_COUNT + 1];
    int regressions;
} Comparison;

static bool check_profile(const json_t *report, Error *cause)
{
    const char *mode = text_at(report, "mode");
    const json_t *kernel;
    size_t index;

    if (!mode[0] || !json_object_get(report, "schema"))
        return fail(cause, "it is not a report of Heddle's");
    if (number_at(report, "schema") != 1)
        return fail(cause, "its schema is not 1, so it needs a later Heddle");
    if (strcmp(mode, "profile") != 0)
        return fail(cause, "it is the report of `heddle %s`; make one with `heddle profile --json`",
                    mode);
    if (!json_array_size(json_object_get(report, "kernels")))
        return fail(cause, "no kernel ran in it");
    json_array_foreach (json_object_get(report, "kernels"), index, kernel)
        if (!text_at(kernel, "kernel")[0])
            return fail(cause, "its kernel %zu has no name", index + 1);
    return true;
}

json_t *read_profile(const char *path, Error *error)
{
    json_error_t problem;
    Error cause;
    Blob file;

    if (!file_read(path, &file, error))
        return NULL;
    const char *text = past_byte_order_mark(file.bytes);
    json_t *report = json_loadb(text, file.bytes + file.size - text, 0, &problem);
    free(file.bytes);
    if (report ? check_profile(report, &cause)
               : fail(&cause, "line %d: %s", problem.line, problem.text)) {
        json_object_set_new(report, "path", json_text(path));
        return report;
    }
    json_decref(report);
    fail(error, "cannot compare %s: %s", path, cause.message);
    return NULL;
}

/* Not a number if the kernel lacks it. */
static double value_of(const Figure *wanted, const json_t *kernel)
{
    if (!json_object_get(kernel, wanted->group))
        return NAN;
    return wanted->member
               ? figure(kernel, wanted->group, wanted->member)
               : total(kernel, wanted->group) - (wanted->less ? total(kernel, wanted->less) : 0);
}

static double sum_of(const Figure *wanted, const json_t *report)
{
    const json_t *kernel;
    double sum = 0;
    size_t index;

    json_array_foreach (json_object_get(report, "kernels"), index, kernel)
        sum += value_of(wanted, kernel);
    return sum;
}

static json_t *number_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static void add_figure(Comparison *comparison, json_t *compared, const Figure *added, double before,
                       double after)
{
    bool has_both = !isnan(before) && !isnan(after);
    double percent =
        fabs(after - before) <= ROUNDING * fabs(before) ? 0 : 100 * (after - before) / before;
    const Tolerance *tolerance =
        added->gate == NO_GATE ? &(Tolerance){0} : &comparison->tolerances[added->gate];
    bool is_regression = has_both && tolerance->is_set && percent > tolerance->percent;

    if (isnan(before) && isnan(after))
        return;
    comparison->is_compared[added->gate] |= has_both;
    comparison->regressions += is_regression;
    json_object_set_new(json_object_get(compared, "figures"), added->key,
                        json_pack("{so so so sb}", "old", number_or_null(before), "new",
                                  number_or_null(after), "percent", number_or_null(percent),
                                  "regression", is_regression));
    if (has_both && percent != 0 && strcmp(text_at(compared, "status"), "same") == 0)
        json_object_set_new(compared, "status", json_string("changed"));
}

static bool is_advised(const json_t *report, const json_t *kernel, const json_t *wanted)
{
    const json_t *entry;
    size_t index;

    json_array_foreach (json_object_get(report, "advice"), index, entry)
        if (strcmp(text_at(entry, "kernel"), text_at(kernel, "kernel")) == 0 &&
            strcmp(text_at(entry, "kind"), text_at(wanted, "kind")) == 0)
            return true;
    return false;
}

/* The advice of kinds that the kernel did not get before. It says which line to look at. */
static json_t *new_advice(const Comparison *comparison, const json_t *before, const json_t *after)
{
    json_t *fresh = json_array(), *entry;
    size_t index;

    json_array_foreach (json_object_get(comparison->after, "advice"), index, entry)
        if (strcmp(text_at(entry, "kernel"), text_at(after, "kernel")) == 0 &&
            !is_advised(comparison->before, before, entry))
            json_array_append_new(
                fresh,
                json_pack("{ss so ss ss}", "kind", text_at(entry, "kind"), "place",
                          json_text(number_at(entry, "line") ? say_place_within(entry).text : ""),
                          "message", text_at(entry, "message"), "hint", text_at(entry, "hint")));
    return fresh;
}

static json_t *short_name_of(const json_t *kernel)
{
    return json_text(shortened(text_at(kernel, "kernel"), LONGEST_NAME).text);
}

static json_t *limit_of(const json_t *kernel)
{
    return json_object_get(json_object_get(kernel, "time_estimate"), "limited_by");
}

/* Either may be null. */
static void add_kernel(Comparison *comparison, const json_t *before, const json_t *after)
{
    const json_t *named = after ? after : before;
    bool is_renamed =
        before && after && strcmp(text_at(before, "kernel"), text_at(after, "kernel")) != 0;
    json_t *compared =
        json_pack("{ss so ss s{} s{sO? sO?} so}", "kernel", text_at(named, "kernel"), "short_name",
                  short_name_of(named), "status",
                  !before      ? "added"
                  : !after     ? "removed"
                  : is_renamed ? "changed"
                               : "same",
                  "figures", "limited_by", "old", limit_of(before), "new", limit_of(after),
                  "new_advice", new_advice(comparison, before, after));

    if (is_renamed)
        json_object_set_new(compared, "was", short_name_of(before));
    for (const Figure *each = figures; each < figures + COUNT_OF(figures); each++)
        add_figure(comparison, compared, each, value_of(each, before), value_of(each, after));
    json_array_append_new(array_at(comparison->document, "kernels"), compared);
}

/* Takes out of both lists the kernels that agree in this member, and that no other agrees with. */
static void pair_by(Comparison *comparison, json_t *befores, json_t *afters, const char *member)
{
    json_t *rivals = json_object(), *left = json_array(), *kernel;
    size_t index;

    json_array_foreach (befores, index, kernel)
        json_array_append_new(array_at(rivals, text_at(kernel, member)),
                              json_integer((json_int_t)index));
    json_array_foreach (afters, index, kernel) {
        const json_t *same = json_object_get(rivals, text_at(kernel, member));
        size_t at = json_integer_value(json_array_get(same, 0));
        if (json_array_size(same) == 1 && text_at(kernel, member)[0] &&
            !json_is_null(json_array_get(befores, at))) {
            add_kernel(comparison, json_array_get(befores, at), kernel);
            json_array_set_new(befores, at, json_null());
        } else {
            json_array_append(left, kernel);
        }
    }
    for (size_t at = json_array_size(befores); at-- > 0;)
        if (json_is_null(json_array_get(befores, at)))
            json_array_remove(befores, at);
    json_array_clear(afters);
    json_array_extend(afters, left);
    json_decref(rivals);
    json_decref(left);
}

/* A symbol changes with the parameters, and a name with the template's arguments. */
static void add_kernels(Comparison *comparison)
{
    json_t *befores = json_copy(json_object_get(comparison->before, "kernels"));
    json_t *afters = json_copy(json_object_get(comparison->after, "kernels")), *kernel;
    size_t index;

    for (int side = 0; side < 2; side++) {
        json_array_foreach (side ? afters : befores, index, kernel) {
            const char *name = text_at(kernel, "kernel");
            json_object_set_new(kernel, "template", json_stringn(name, strcspn(name, "<")));
        }
    }
    pair_by(comparison, befores, afters, "symbol");
    pair_by(comparison, befores, afters, "kernel");
    pair_by(comparison, befores, afters, "template");
    if (json_array_size(befores) == 1 && json_array_size(afters) == 1) {
        add_kernel(comparison, json_array_get(befores, 0), json_array_get(afters, 0));
    } else {
        json_array_foreach (afters, index, kernel)
            add_kernel(comparison, NULL, kernel);
        json_array_foreach (befores, index, kernel)
            add_kernel(comparison, kernel, NULL);
    }
    json_decref(befores);
    json_decref(afters);
}

/* It is held to the tolerances too, so that a kernel cannot escape them by being new. */
static void add_total(Comparison *comparison)
{
    json_t *compared =
        json_pack("{ss ss s{}}", "short_name", "All kernels", "status", "same", "figures");

    for (const Figure *each = figures; each < figures + COUNT_OF(figures); each++)
        if (each->is_summed)
            add_figure(comparison, compared, each, sum_of(each, comparison->before),
                       sum_of(each, comparison->after));
    json_object_set_new(comparison->document, "total", compared);
}

static const char *card_of(const json_t *report)
{
    return text_at(json_object_get(report, "card"), "name");
}

static void add_note(const Comparison *comparison, Phrase note)
{
    json_array_append_new(array_at(comparison->document, "notes"), json_text(note.text));
}

static bool explain_gaps(const Comparison *comparison, Error *error)
{
    if (strcmp(card_of(comparison->before), card_of(comparison->after)) != 0)
        add_note(comparison, phrase("The cards differ: %s, and then %s.",
                                    card_of(comparison->before), card_of(comparison->after)));
    for (Gate gate = 0; gate < GATE_COUNT; gate++) {
        if (comparison->is_compared[gate])
            continue;
        if (comparison->tolerances[gate].is_named)
            return fail(
                error,
                "no kernel has a figure for `%s` in both reports, so its tolerance cannot be held",
                gate_names[gate]);
        add_note(comparison, phrase("Not compared, since no kernel has it in both reports: %s.",
                                    gate_names[gate]));
    }
    return true;
}

bool compare_profiles(json_t *document, const json_t *before, const json_t *after,
                      const Tolerance tolerances[GATE_COUNT], Error *error)
{
    Comparison comparison = {document, before, after, tolerances};
    json_t *limits = json_object();

    for (Gate gate = 0; gate < GATE_COUNT; gate++)
        if (tolerances[gate].is_set)
            json_object_set_new(limits, gate_names[gate], json_real(tolerances[gate].percent));
    json_object_update_new(document,
                           json_pack("{ss ss so s[]}", "old", text_at(before, "path"), "new",
                                     text_at(after, "path"), "tolerances", limits, "notes"));
    add_kernels(&comparison);
    add_total(&comparison);
    json_object_set_new(document, "regressions", json_integer(comparison.regressions));
    return explain_gaps(&comparison, error);
}
