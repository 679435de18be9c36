#include "report/gather.h"

#include "base/text.h"
#include "findings/json_values.h"
#include "findings/totals.h"
#include "report/ledger.h"

#include <stdlib.h>

struct Gathering {
    GatherSettings settings;
    Ledger ledger;
    json_t *report;
    json_t *commands;  /* of each process */
    json_t *runners;   /* for each that runs tests, its processes */
    json_t *kernels;   /* a member for each that was launched */
    json_t *totals;    /* the latest of each */
    json_t *unchecked; /* the records */
};

Gathering *gathering_start(GatherSettings settings)
{
    Gathering *gathering = malloc(sizeof *gathering);

    if (!gathering)
        return NULL;
    *gathering = (Gathering){
        settings,      .report = json_pack("{si s[] s[]}", "schema", 1, "findings", "launches"),
        json_object(), json_object(),
        json_object(), json_object(),
        json_array()};
    ledger_open(&gathering->ledger, &gathering->settings);
    return gathering;
}

/* As a shell would take it. */
static json_t *command_text(const GatherSettings *settings, const json_t *words)
{
    char *text = NULL;
    size_t size, index;
    FILE *out = open_memstream(&text, &size);
    const json_t *word;

    if (!out)
        return json_string("");
    json_array_foreach (words, index, word) {
        const char *spelling = json_is_string(word) ? json_string_value(word) : "";
        bool is_built = settings->built_program && strcmp(spelling, settings->built_program) == 0;
        fputs(index ? " " : "", out);
        print_shell_word(out, is_built ? settings->source : spelling);
    }
    fclose(out);
    json_t *command = json_text(text);
    free(text);
    return command;
}

/* A process may yet turn out to run tests itself, and may be the child of one that does. */
static void note_runners(Gathering *gathering, const json_t *record)
{
    const json_t *runner;
    size_t index;

    json_array_foreach (json_object_get(record, "runners"), index, runner)
        if (json_is_string(runner))
            json_array_append(array_at(gathering->runners, json_string_value(runner)),
                              json_object_get(record, "process"));
}

static void add_record(Gathering *gathering, json_t *record)
{
    const char *array = text_at(record, "in");
    json_t *value = json_object_get(record, "value");
    Phrase process = grouped(number_at(record, "process"));

    if (strcmp(array, "processes") == 0) {
        json_object_set_new(gathering->commands, process.text,
                            command_text(&gathering->settings, value));
        note_runners(gathering, record);
    } else if (strcmp(array, "findings") == 0) {
        json_object_set(value, "command", json_object_get(gathering->commands, process.text));
        ledger_add(&gathering->ledger, record);
    } else if (strcmp(array, "launched") == 0) {
        json_object_set(gathering->kernels, text_at(record, "value"), json_true());
    } else if (strcmp(array, "unchecked") == 0) {
        json_array_append(gathering->unchecked, record);
    } else if (strcmp(array, "totals") == 0) {
        json_object_set(
            gathering->totals,
            phrase("%s %s %lld", process.text, text_at(value, "in"), number_at(value, "number"))
                .text,
            value);
    } else if (strcmp(array, "launches") != 0 ||
               json_array_size(json_object_get(gathering->report, array)) < MAX_LISTED_LAUNCHES) {
        json_array_append(array_at(gathering->report, array), value);
    }
}

static Blob answer(Gathering *gathering, const json_t *question)
{
    const json_t *processes = json_object_get(gathering->runners, text_at(question, "runner"));
    Blob text = {0};
    FILE *out = open_memstream(&text.bytes, &text.size);

    if (!out)
        return text;
    ledger_tell_news(&gathering->ledger, processes,
                     json_is_true(json_object_get(question, "test_has_ended")), out);
    fclose(out);
    return text;
}

static Blob show(Gathering *gathering, const json_t *record)
{
    json_t *fresh =
        ledger_show(&gathering->ledger, record, json_is_true(json_object_get(record, "value")));
    char *text = json_dumps(fresh, JSON_COMPACT);

    json_decref(fresh);
    return (Blob){text, text ? strlen(text) : 0};
}

Blob gathering_add(Gathering *gathering, Slice text)
{
    json_t *record = json_loadb(text.start, text.length, 0, NULL);
    Blob answered = {0};

    if (strcmp(text_at(record, "in"), "questions") == 0)
        answered = answer(gathering, record);
    else if (strcmp(text_at(record, "in"), "shows") == 0)
        answered = show(gathering, record);
    else if (record)
        add_record(gathering, record);
    else /* A process that is killed may leave half a record. */
        json_array_append_new(gathering->unchecked,
                              json_pack("{ss}", "value", "records that a dying process cut short"));
    json_decref(record);
    return answered;
}

size_t gathering_count(const Gathering *gathering)
{
    return json_object_size(gathering->ledger.by_identity);
}

void coverage_add_unchecked(json_t *report, const char *what, json_int_t count)
{
    json_t *entry = json_pack("{ss}", "what", what);

    if (count > 0)
        add_number(
            entry_like(array_at(json_object_get(report, "coverage"), "unchecked"), entry, "what"),
            "count", count);
    json_decref(entry);
}

json_t *gathering_finish(Gathering *gathering)
{
    const Board *board = gathering->settings.board;
    json_t *report = gathering->report, *each;
    const char *key;
    size_t index;

    json_object_set_new(report, "coverage",
                        json_pack("{sI sI sI sI}", "processes", (json_int_t)board->processes,
                                  "kernels", (json_int_t)json_object_size(gathering->kernels),
                                  "launches", (json_int_t)board->launches, "launches_checked",
                                  (json_int_t)board->launches_checked));
    if (board->launches_left_out)
        add_number(json_object_get(report, "coverage"), "launches_left_out",
                   (json_int_t)board->launches_left_out);
    if (board->operators)
        add_number(json_object_get(report, "coverage"), "operators", (json_int_t)board->operators);
    ledger_close(&gathering->ledger, report);
    json_array_foreach (gathering->unchecked, index, each)
        coverage_add_unchecked(report, text_at(each, "value"), record_count(board, each));
    coverage_add_unchecked(report,
                           "failed calls whose results could not be followed in the program's code",
                           gathering->ledger.unknown_results);
    json_object_foreach (gathering->totals, key, each)
        json_array_append(array_at(report, text_at(each, "in")), json_object_get(each, "value"));
    json_decref(gathering->commands);
    json_decref(gathering->runners);
    json_decref(gathering->kernels);
    json_decref(gathering->totals);
    json_decref(gathering->unchecked);
    free(gathering);
    return report;
}
