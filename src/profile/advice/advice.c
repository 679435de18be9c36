#include "profile/advice/advice.h"

#include "profile/advice/adviser.h"

#include <math.h>

#define NOTABLE_SECONDS 20e-6
#define NOTABLE_SAVING 0.2
#define NOTABLE_SECONDS_SAVED 10e-6 /* a launch: less may well come of a small input */

json_t *advise(const Adviser *adviser, Fix fix, const json_t *line, double waste, Phrase message,
               Phrase hint)
{
    json_t *entry = json_pack(
        "{ss ss ss sI so so}", "kind", fix_kinds[fix], "kernel", text_at(adviser->kernel, "kernel"),
        "short_name", text_at(adviser->kernel, "short_name"), "wasted_cycles", (json_int_t)waste,
        "message", json_text(message.text), "hint", json_text(hint.text));
    const char *place[] = {"file", "line", "ptx_line", "called_from", "within"};

    for (size_t i = 0; i < COUNT_OF(place); i++)
        if (json_object_get(line, place[i]))
            json_object_set(entry, place[i], json_object_get(line, place[i]));
    json_array_append_new(adviser->advice, entry);
    return entry;
}

static double saving_of_kind(const json_t *kernel, const char *kind)
{
    return figure(json_object_get(kernel, "time_estimate"), "savings", kind);
}

double saving_of(const json_t *kernel, Fix fix)
{
    return saving_of_kind(kernel, fix_kinds[fix]);
}

bool is_worth_it(const json_t *kernel, Fix fix)
{
    return saving_of(kernel, fix) >= fmax(NOTABLE_SAVING * estimated_seconds(kernel),
                                          NOTABLE_SECONDS_SAVED * real_at(kernel, "launches"));
}

const json_t *line_with_most(const json_t *kernel, const char *group, const char *key)
{
    const json_t *best = NULL, *line;
    double most = 0;
    size_t index;

    json_array_foreach (json_object_get(kernel, "lines"), index, line) {
        double amount = key ? figure(line, group, key) : total(line, group);
        best = amount > most ? line : best;
        most = MAX(most, amount);
    }
    return best;
}

/* The estimate says what mending all of a kind would save. Its places share that by their waste. */
static void price_advice(const Adviser *adviser, size_t first)
{
    json_t *wastes = json_object();

    for (size_t i = first; i < json_array_size(adviser->advice); i++) {
        const json_t *entry = json_array_get(adviser->advice, i);
        add_number(wastes, text_at(entry, "kind"), number_at(entry, "wasted_cycles") + 1);
    }
    for (size_t i = first; i < json_array_size(adviser->advice); i++) {
        json_t *entry = json_array_get(adviser->advice, i);
        const char *kind = text_at(entry, "kind");
        double seconds = saving_of_kind(adviser->kernel, kind) *
                         (real_at(entry, "wasted_cycles") + 1) / real_at(wastes, kind);
        double cycles = seconds * real_at(adviser->card, "cycles_per_second");
        json_object_update_new(entry,
                               json_pack("{sf sf sI}", "seconds_saved", seconds, "share_saved",
                                         ratio(seconds, estimated_seconds(adviser->kernel)),
                                         "wasted_cycles", (json_int_t)cycles));
    }
    json_decref(wastes);
}

static void advise_on_kernel(const Adviser *adviser)
{
    const json_t *kernel = adviser->kernel, *line;
    double measured =
        figure(kernel, "measured", "seconds") * real_at(adviser->card, "cycles_per_second");
    size_t index, first = json_array_size(adviser->advice);

    if (measured > 0) {
        if (figure(kernel, "measured", "seconds") > NOTABLE_SECONDS * real_at(kernel, "launches"))
            advise_on_occupancy(adviser, measured);
        return;
    }
    advise_on_banks(adviser);
    json_array_foreach (json_object_get(kernel, "lines"), index, line)
        advise_on_line(adviser, line);
    advise_on_lanes(adviser);
    advise_on_local_memory(adviser);
    advise_on_atomics(adviser);
    advise_on_doubles(adviser);
    advise_on_occupancy(adviser, total(kernel, "instructions") / 4);
    advise_on_latency(adviser);
    advise_on_balance(adviser);
    advise_on_block_starts(adviser);
    price_advice(adviser, first);
}

/* A kernel that was timed on a card has no estimate to give the saving. */
static double waste_of(const json_t *entry)
{
    return real_at(entry,
                   json_object_get(entry, "seconds_saved") ? "seconds_saved" : "wasted_cycles");
}

json_t *profile_advice(const json_t *report)
{
    Adviser adviser = {json_array(), json_object_get(report, "card")};
    size_t index;

    json_array_foreach (json_object_get(report, "kernels"), index, adviser.kernel)
        advise_on_kernel(&adviser);
    sort_by(adviser.advice, waste_of);
    return adviser.advice;
}
