#include "report/ledger.h"

#include "base/text.h"
#include "findings/json_values.h"
#include "report/built_in.h"
#include "report/consequences.h"
#include "report/report.h"
#include "report/resolve.h"

json_int_t record_count(const Board *board, const json_t *record)
{
    uint64_t counter = number_at(record, "counter");

    return json_object_get(record, "counter") && counter < board->counter_count
               ? (json_int_t)board->counters[counter]
               : 1;
}

static json_int_t count_of(const Ledger *ledger, const json_t *record)
{
    return record_count(ledger->settings->board, record);
}

static json_t *finding_of(const json_t *record)
{
    return json_object_get(record, "value");
}

static json_t *waiting_with(const Ledger *ledger, const json_t *record)
{
    return array_at(ledger->waiting, grouped(number_at(record, "process")).text);
}

void ledger_open(Ledger *ledger, const GatherSettings *settings)
{
    *ledger = (Ledger){settings, json_array(), json_object(), json_object(), json_object()};
}

void ledger_add(Ledger *ledger, json_t *record)
{
    json_array_append(ledger->records, record);
    json_array_append(waiting_with(ledger, record), record);
}

static bool stands(Ledger *ledger, const json_t *record)
{
    if (count_of(ledger, record) <= 0)
        return false;
    ResultFate fate = finding_premise(&ledger->images, finding_of(record));
    if (fate == RESULT_UNKNOWN)
        ledger->unknown_results += count_of(ledger, record);
    return fate == RESULT_IGNORED;
}

/* Every call after a kernel's fault returns it. That is one finding, at the first, and only if the
 * program looks at none. `errors` has that first record for each, or false. */
static void weigh_sticky_error(json_t *errors, json_t *record, bool is_ignored)
{
    Phrase error = grouped(number_at(finding_of(record), "sticky_error"));

    if (!is_ignored || !json_object_get(errors, error.text))
        json_object_set(errors, error.text, is_ignored ? record : json_false());
}

/* Takes out the records whose time has come, and returns a new array of those that stand. */
static json_t *take_standing(Ledger *ledger, json_t *waiting, bool is_ending)
{
    json_t *standing = json_array(), *left = json_array(), *errors = json_object(), *record;
    const char *error;
    size_t index;

    json_array_foreach (waiting, index, record) {
        const json_t *finding = finding_of(record);
        if (!is_ending && (json_is_true(json_object_get(finding, "is_provisional")) ||
                           count_of(ledger, record) <= 0))
            json_array_append(left, record);
        else if (number_at(finding, "sticky_error"))
            weigh_sticky_error(errors, record, stands(ledger, record));
        else if (stands(ledger, record))
            json_array_append(standing, record);
    }
    json_object_foreach (errors, error, record)
        if (json_is_object(record))
            json_array_append(standing, record);
    json_array_clear(waiting);
    json_array_extend(waiting, left);
    json_decref(left);
    json_decref(errors);
    return standing;
}

static bool is_left_out(Ledger *ledger, json_t *record, const json_t *identity)
{
    const GatherSettings *settings = ledger->settings;
    json_t *rule = settings->is_strict ? NULL : built_in_suppression_of(finding_of(record));

    if (rule)
        return json_object_set_new(record, "built_in", rule) == 0;
    return suppressions_match(settings->suppressions, finding_of(record)) &&
           json_object_set(ledger->suppressed, json_string_value(identity), json_true()) == 0;
}

/* Advice such as how much room to make must hold for every recurrence. */
static void take_further_reach(json_t *known, const json_t *finding)
{
    json_t *reach = json_object_get(finding, "reach"), *hint = json_object_get(finding, "hint");

    if (json_real_value(reach) <= json_real_value(json_object_get(known, "reach")))
        return;
    json_object_set(known, "reach", reach);
    if (json_object_get(known, "count_shown") && !json_equal(hint, json_object_get(known, "hint")))
        json_object_set(known, "has_new_hint", json_true());
    json_object_set(known, "hint", hint);
}

/* The record's `shown` becomes the finding that it counts towards. */
static void decide(Ledger *ledger, json_t *record, json_t *fresh)
{
    json_t *finding = finding_of(record), *identity = finding_identity(finding);
    json_t *known = json_object_get(ledger->by_identity, json_string_value(identity));

    if (!is_left_out(ledger, record, identity) &&
        (known || !is_consequence(finding, ledger->by_identity))) {
        size_t places = json_array_size(json_object_get(known, "locations"));
        if (!known) {
            json_object_set(ledger->by_identity, json_string_value(identity), known = finding);
            json_array_append(fresh, finding);
        }
        finding_merge_related(known, finding);
        take_further_reach(known, finding);
        json_object_set(record, "shown", known);
        if (json_object_get(known, "count_shown"))
            print_other_places(known, places, ledger->settings->out);
        else
            add_number(known, "count", count_of(ledger, record));
    }
    json_decref(identity);
}

static json_t *show(Ledger *ledger, json_t *waiting, bool is_ending)
{
    json_t *standing = take_standing(ledger, waiting, is_ending), *fresh = json_array(), *each;
    size_t index;

    json_array_foreach (standing, index, each)
        finding_resolve(&ledger->images, finding_of(each));
    json_array_foreach (standing, index, each)
        if (!may_be_consequence(finding_of(each)))
            decide(ledger, each, fresh);
    json_array_foreach (standing, index, each)
        if (may_be_consequence(finding_of(each)))
            decide(ledger, each, fresh);
    json_array_foreach (fresh, index, each) {
        print_finding(each, ledger->settings->source, ledger->settings->out);
        add_number(each, "count_shown", number_at(each, "count"));
    }
    fflush(ledger->settings->out);
    json_decref(standing);
    images_trim(&ledger->images);
    return fresh;
}

json_t *ledger_show(Ledger *ledger, const json_t *record, bool is_ending)
{
    return show(ledger, waiting_with(ledger, record), is_ending);
}

static bool is_of_any(const json_t *record, const json_t *processes)
{
    const json_t *process;
    size_t index;

    json_array_foreach (processes, index, process)
        if (json_equal(process, json_object_get(record, "process")))
            return true;
    return false;
}

static bool fails(const Ledger *ledger, const json_t *finding)
{
    return is_error(finding) || ledger->settings->is_strict;
}

/* A test is a program in small, so what is provisional at its end stands. */
static void settle_test(Ledger *ledger, json_t *waiting)
{
    json_t *record;
    size_t index;

    json_array_foreach (waiting, index, record)
        if (count_of(ledger, record) > 0 && fails(ledger, finding_of(record)))
            json_object_del(finding_of(record), "is_provisional");
    json_decref(show(ledger, waiting, false));
}

void ledger_tell_news(Ledger *ledger, const json_t *processes, bool test_has_ended, FILE *out)
{
    json_t *each, *told = json_object();
    size_t index;

    json_array_foreach (test_has_ended ? processes : NULL, index, each) {
        json_t *waiting = json_object_get(ledger->waiting, grouped(json_integer_value(each)).text);
        if (json_array_size(waiting))
            settle_test(ledger, waiting);
    }
    json_array_foreach (ledger->records, index, each) {
        const json_t *finding = json_object_get(each, "shown");
        json_int_t count = count_of(ledger, each), before = number_at(each, "count_told");
        Phrase key = phrase("%p", (const void *)finding);
        if (!finding || count <= before || !fails(ledger, finding) || !is_of_any(each, processes))
            continue;
        add_number(each, "count_told", count - before);
        if (json_object_get(told, key.text))
            continue;
        json_object_set_new(told, key.text, json_true());
        print_finding(finding, text_at(finding, "command"), out);
        if (before || finding != finding_of(each))
            fputs("The numbers above are from the first time that this happened.\n", out);
    }
    json_decref(told);
}

static void count_built_in(json_t *coverage, json_t *rule, json_int_t count)
{
    if (count > 0)
        add_number(entry_like(array_at(coverage, "built_in_suppressions"), rule, "name"), "count",
                   count);
}

/* In the order in which they were found. */
static void list_findings(Ledger *ledger, json_t *report)
{
    static const char *const own_members[] = {"count_shown", "has_new_hint", "reach", "trait"};
    json_t *record, *finding;
    const char *identity;
    size_t index;

    json_object_foreach (ledger->by_identity, identity, finding)
        json_object_set_new(finding, "count", json_integer(0));
    json_array_foreach (ledger->records, index, record) {
        if ((finding = json_object_get(record, "shown")))
            add_number(finding, "count", count_of(ledger, record));
        else if (json_object_get(record, "built_in"))
            count_built_in(json_object_get(report, "coverage"), json_object_get(record, "built_in"),
                           count_of(ledger, record));
    }
    json_array_foreach (ledger->records, index, record) {
        if (!json_object_get(finding = json_object_get(record, "shown"), "count_shown"))
            continue;
        if (number_at(finding, "count") != number_at(finding, "count_shown"))
            print_final_count(finding, ledger->settings->out);
        if (json_object_get(finding, "has_new_hint"))
            print_hint(finding, ledger->settings->out);
        for (size_t i = 0; i < COUNT_OF(own_members); i++)
            json_object_del(finding, own_members[i]);
        if (number_at(finding, "count") > 0)
            json_array_append(json_object_get(report, "findings"), finding);
    }
}

void ledger_close(Ledger *ledger, json_t *report)
{
    const char *process;
    json_t *waiting;

    json_object_foreach (ledger->waiting, process, waiting)
        json_decref(show(ledger, waiting, true));
    list_findings(ledger, report);
    json_decref(ledger->records);
    if (ledger->settings->suppressions->rules.count) {
        json_int_t count = (json_int_t)json_object_size(ledger->suppressed);
        add_number(report, "suppressed", count);
        add_number(json_object_get(report, "coverage"), "suppressed", count);
    }
    json_decref(ledger->waiting);
    json_decref(ledger->by_identity);
    json_decref(ledger->suppressed);
    images_close(ledger->images);
}
