#include "bench/race.h"

#include <math.h>

#define ROW_FORMAT "%14s %10s %10s %9s %16s %9s\n"

enum { ON_CARD, WITH_TRANSFERS, GPU_WAYS };

/* Seconds. The GPU's are estimates when it is virtual, or NaN. */
typedef struct {
    size_t size;
    double cpu, gpu[GPU_WAYS];
    bool checked;
} Times;

/* A race as far as it has got. */
typedef struct {
    const Bench *bench;
    const Race *race;
    Times last_but_one, last_checked;
    size_t wins_from[GPU_WAYS];
    bool has_gaps, is_extrapolated; /* in the GPU's times */
    json_t *rows;
} Standing;

static void check_results(const Race *race, size_t size)
{
    double error = race->error(race->state);

    if (!(error <= race->tolerance))
        bench_fail("%s: at %s %s the GPU's result differs from the CPU's by %.2g", race->title,
                   grouped(size).text, race->size_name, error);
}

static Times run_trial(const Bench *bench, const Race *race, size_t size)
{
    bool is_card = !bench->device.is_virtual;
    Times times = {size, 0, {NAN, NAN}, .checked = is_card || size <= race->last_virtual_size};
    Work *const ways[GPU_WAYS] = {race->gpu, race->gpu_with_transfers};

    bench_progress("%s, %s %s", race->title, grouped(size).text, race->size_name);
    race->prepare(race->state, size, times.checked);
    times.cpu = seconds_of(race->cpu, race->state);
    /* The first call may make tables. */
    if (!is_card && times.checked && size == race->first_size)
        race->gpu(race->state);
    for (int way = 0; times.checked && way < GPU_WAYS; way++)
        times.gpu[way] = (is_card ? seconds_on_gpu : seconds_estimated)(ways[way], race->state);
    if (times.checked)
        check_results(race, size);
    if (times.checked && race->release)
        race->release(race->state);
    trial_end();
    return times;
}

/* For a size that the virtual GPU is too slow for: along the line through its last two. */
static void extrapolate(const Standing *standing, Times *times)
{
    const Times *from = &standing->last_but_one, *to = &standing->last_checked;

    for (int way = 0; from->size && way < GPU_WAYS; way++)
        times->gpu[way] = to->gpu[way] + fmax(to->gpu[way] - from->gpu[way], 0) *
                                             (double)(times->size - to->size) /
                                             (double)(to->size - from->size);
}

static Phrase time_cell(const Bench *bench, double seconds)
{
    return isnan(seconds)
               ? phrase("-")
               : phrase("%s%s", bench->device.is_virtual ? "~" : "", duration(seconds).text);
}

static Phrase gain_cell(const Bench *bench, double gain)
{
    return isnan(gain)
               ? phrase("-")
               : phrase("%s%.*fx", bench->device.is_virtual ? "~" : "", gain < 1 ? 2 : 1, gain);
}

static json_t *seconds_or_null(double seconds)
{
    return isnan(seconds) ? json_null() : json_real(seconds);
}

static json_t *size_or_null(size_t size)
{
    return size ? json_integer((json_int_t)size) : json_null();
}

/* Estimates have members of their own, so that nothing takes one for a measurement. */
static void set_figure(const Bench *bench, json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, json_null());
    json_object_set_new(object, bench->device.is_virtual ? phrase("%s_estimated", key).text : key,
                        value);
}

static void record_row(const Standing *standing, Times times)
{
    const Bench *bench = standing->bench;
    json_t *row = json_pack("{sI sf sb}", "size", (json_int_t)times.size, "cpu_seconds", times.cpu,
                            "results_agree", times.checked);

    bench_print(bench, ROW_FORMAT, grouped(times.size).text, duration(times.cpu).text,
                time_cell(bench, times.gpu[ON_CARD]).text,
                gain_cell(bench, times.cpu / times.gpu[ON_CARD]).text,
                time_cell(bench, times.gpu[WITH_TRANSFERS]).text,
                gain_cell(bench, times.cpu / times.gpu[WITH_TRANSFERS]).text);
    set_figure(bench, row, "gpu_seconds", seconds_or_null(times.gpu[ON_CARD]));
    set_figure(bench, row, "gpu_with_transfers_seconds",
               seconds_or_null(times.gpu[WITH_TRANSFERS]));
    json_array_append_new(standing->rows, row);
}

/* The size from which the GPU has won every trial, or 0. */
static size_t winning_since(size_t since, size_t size, bool wins)
{
    if (!wins)
        return 0;
    return since ? since : size;
}

static void add_trial(Standing *standing, size_t size)
{
    Times times = run_trial(standing->bench, standing->race, size);

    if (times.checked) {
        standing->last_but_one = standing->last_checked;
        standing->last_checked = times;
    } else {
        extrapolate(standing, &times);
    }
    record_row(standing, times);
    standing->has_gaps |= isnan(times.gpu[ON_CARD]);
    standing->is_extrapolated = !times.checked && !standing->has_gaps;
    for (int way = 0; way < GPU_WAYS; way++)
        standing->wins_from[way] =
            winning_since(standing->wins_from[way], size, times.gpu[way] < times.cpu);
}

static void print_verdict(const Bench *bench, const Race *race, const char *when, size_t from)
{
    const char *basis = bench->device.is_virtual ? ", by the estimate" : "";

    if (race->first_size == race->last_size)
        bench_print(bench, "%s, the %s wins%s.\n", when, from ? "GPU" : "CPU", basis);
    else if (from)
        bench_print(bench, "%s, the GPU wins from %s %s%s.\n", when,
                    from == race->first_size ? "the fewest" : grouped(from).text, race->size_name,
                    basis);
    else
        bench_print(bench, "%s, the CPU still wins at the largest size%s.\n", when, basis);
}

static void record_race(const Standing *standing)
{
    const Bench *bench = standing->bench;
    const Race *race = standing->race;
    json_t *record =
        json_pack("{ss ss si ss so}", "title", race->title, "cpu", race->cpu_name, "cpu_cores",
                  cpu_cores(), "size_counts", race->size_name, "rows", standing->rows);

    set_figure(bench, record, "gpu_wins_from", size_or_null(standing->wins_from[ON_CARD]));
    set_figure(bench, record, "gpu_with_transfers_wins_from",
               size_or_null(standing->wins_from[WITH_TRANSFERS]));
    if (!json_object_get(bench->report, "races"))
        json_object_set_new(bench->report, "races", json_array());
    json_array_append_new(json_object_get(bench->report, "races"), record);
}

void race_run(const Bench *bench, const Race *race)
{
    Standing standing = {bench, race, .rows = json_array()};
    size_t last = MIN(race->last_size, bench->max_size), size = race->first_size;

    bench_print(bench, "\n%s, against %s on %s\n", race->title, race->cpu_name,
                counted(cpu_cores(), "core").text);
    bench_print(bench, ROW_FORMAT, race->size_name, "CPU",
                bench->device.is_virtual ? "GPU, est." : "GPU", "gain", "with transfers", "gain");
    do {
        add_trial(&standing, size);
        size *= MAX(race->growth, 2);
    } while (size > 0 && size <= last);

    if (standing.last_checked.size)
        bench_print(bench, "The results agree, up to %s %s.%s\n",
                    grouped(standing.last_checked.size).text, race->size_name,
                    standing.is_extrapolated ? " Beyond that, the estimates are extrapolated."
                                             : "");
    if (!standing.has_gaps) {
        print_verdict(bench, race, "With the data on the card", standing.wins_from[ON_CARD]);
        print_verdict(bench, race, "With transfers", standing.wins_from[WITH_TRANSFERS]);
    }
    record_race(&standing);
}
