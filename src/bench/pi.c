/* heddle bench pi: the CPU and the GPU each work out the digits, by different formulas. */
#include "bench/pi.h"

#include "base/clock.h"
#include "bench/measure.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_DECIMALS = 1 << 20, VIRTUAL_DECIMALS = 1 << 12, MOST_DECIMALS = 1 << 25 };
enum { SHOWN_DECIMALS = 20 };
/* Past one half, a coefficient would be rounded to the wrong number. */
#define ROUNDING_LIMIT 0.25

typedef struct {
    size_t decimals;
    char *digits;
    double cpu_seconds, planning_seconds, gpu_seconds, worst_rounding;
} Outcome;

/* 1000000, 1,000,000, 2^20, or 1M and 16K as in Super PI. */
static size_t read_decimals(const char *word)
{
    bool is_power = starts_with(word, "2^");
    const char *at = is_power ? word + 2 : word;
    size_t count = 0;

    for (; ((*at >= '0' && *at <= '9') || (*at == ',' && count)) && count <= MOST_DECIMALS; at++)
        count = *at == ',' ? count : 10 * count + (*at - '0');
    if (is_power)
        count = word[2] && count < 32 ? (size_t)1 << count : 0;
    else if (*at && strchr("kKmM", *at))
        count <<= strchr("kK", *at++) ? 10 : 20;
    if (*at || count < 1 || count > MOST_DECIMALS)
        bench_fail("DIGITS must be from 1 to %s, such as 50000, 16K, 1M or 2^24; `%s` is not",
                   grouped(MOST_DECIMALS).text, word);
    return count;
}

static double seconds_since(uint64_t start)
{
    return (double)(clock_ns() - start) / NS_PER_SECOND;
}

typedef struct {
    PiMachine *machine;
    Outcome *outcome;
} Computing;

static void compute_on_gpu(void *state)
{
    const Computing *computing = state;

    computing->outcome->worst_rounding = pi_on_gpu(computing->machine, computing->outcome->digits);
}

static double seconds_of_one_run(Work *work, void *state)
{
    uint64_t start = clock_ns();

    work(state);
    return seconds_since(start);
}

static Outcome race(size_t decimals, bool is_virtual)
{
    Outcome outcome = {decimals, trial_host(decimals + 2)};
    char *from_cpu = trial_host(decimals + 2);

    bench_progress("Planning the FFTs");
    uint64_t start = clock_ns();
    PiMachine *machine = pi_machine_create(decimals);
    outcome.planning_seconds = seconds_since(start);

    bench_progress("%s on the GPU", counted(decimals, "digit").text);
    outcome.gpu_seconds = (is_virtual ? seconds_estimated : seconds_of_one_run)(
        compute_on_gpu, &(Computing){machine, &outcome});
    pi_machine_destroy(machine);
    if (!(outcome.worst_rounding < ROUNDING_LIMIT))
        bench_fail("a product's rounding error was %.2g, so the GPU's digits cannot be trusted",
                   outcome.worst_rounding);

    bench_progress("%s on the CPU", counted(decimals, "digit").text);
    start = clock_ns();
    pi_on_cpu(decimals, from_cpu);
    outcome.cpu_seconds = seconds_since(start);
    for (size_t place = 0; place <= decimals; place++)
        if (outcome.digits[place] != from_cpu[place])
            bench_fail("the GPU and the CPU disagree from decimal %s", grouped(place).text);
    return outcome;
}

static void print_outcome(const Bench *bench, const Outcome *outcome)
{
    size_t decimals = outcome->decimals;

    bench_print(bench, "\nPi to %s: 3.%.*s", counted(decimals, "decimal").text, SHOWN_DECIMALS,
                outcome->digits + 1);
    if (decimals > (size_t)2 * SHOWN_DECIMALS)
        bench_print(bench, "...%s", outcome->digits + 1 + decimals - SHOWN_DECIMALS);
    else if (decimals > SHOWN_DECIMALS)
        bench_print(bench, "%s", outcome->digits + 1 + SHOWN_DECIMALS);
    bench_print(bench, "\n  CPU %10s   Chudnovsky's series with GMP, on one core\n",
                duration(outcome->cpu_seconds).text);
    if (!bench->device.is_virtual)
        bench_print(bench, "  GPU %10s   Gauss-Legendre, after %s of planning: a gain of %.3gx\n",
                    duration(outcome->gpu_seconds).text, duration(outcome->planning_seconds).text,
                    outcome->cpu_seconds / outcome->gpu_seconds);
    else if (!isnan(outcome->gpu_seconds))
        bench_print(bench, "  GPU %10s   Gauss-Legendre, by the estimate: a gain of ~%.3gx\n",
                    phrase("~%s", duration(outcome->gpu_seconds).text).text,
                    outcome->cpu_seconds / outcome->gpu_seconds);
    bench_print(bench,
                "The digits agree. The GPU's worst rounding error was %.2g, of %g allowed.\n",
                outcome->worst_rounding, ROUNDING_LIMIT);
}

static json_t *card_seconds(const Bench *bench, double seconds)
{
    return bench->device.is_virtual ? json_null() : json_real(seconds);
}

/* Appending tests the path before a long run, and spares an older file if the run fails. */
static FILE *open_output(const Bench *bench, const char *mode)
{
    FILE *file = fopen(bench->output, mode);

    if (!file)
        bench_fail("cannot write %s: %s", bench->output, strerror(errno));
    return file;
}

static void write_digits(const Bench *bench, const char *digits)
{
    FILE *file = open_output(bench, "w");

    if (fprintf(file, "%c.%s\n", digits[0], digits + 1) < 0 || fclose(file) != 0)
        bench_fail("cannot write %s: %s", bench->output, strerror(errno));
}

static void run_pi(const Bench *bench)
{
    size_t usual = bench->device.is_virtual ? VIRTUAL_DECIMALS : USUAL_DECIMALS;
    size_t decimals =
        bench->argument ? read_decimals(bench->argument) : MIN(usual, bench->max_size);

    if (bench->output)
        fclose(open_output(bench, "a"));
    Outcome outcome = race(decimals, bench->device.is_virtual);
    print_outcome(bench, &outcome);
    json_object_set_new(
        bench->report, "pi",
        json_pack("{sI sf so so sf sb}", "digits", (json_int_t)decimals, "cpu_seconds",
                  outcome.cpu_seconds, "gpu_seconds", card_seconds(bench, outcome.gpu_seconds),
                  "planning_seconds", card_seconds(bench, outcome.planning_seconds),
                  "worst_rounding_error", outcome.worst_rounding, "results_agree", true));
    if (bench->device.is_virtual)
        json_object_set_new(json_object_get(bench->report, "pi"), "gpu_seconds_estimated",
                            json_real(outcome.gpu_seconds));
    if (bench->output)
        write_digits(bench, outcome.digits);
    trial_end();
}

BENCH_JOB(pi, 53, "[DIGITS]", "the CPU and the GPU race to the digits of pi", run_pi,
          .writes_output = true)
