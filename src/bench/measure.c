#include "bench/measure.h"

#include "base/clock.h"
#include "base/random.h"
#include "kernels/core/driver.h"
#include "kernels/core/types.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

enum { MIN_RUNS = 3, MAX_RUNS = 101, ENOUGH_NS = 50 * NS_PER_MS, MAX_ARRAYS = 64 };

static struct {
    void *pointer;
    bool on_device;
} arrays[MAX_ARRAYS];
static int array_count;

static int compare_times(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

double seconds_of(Work *work, void *state)
{
    uint64_t times[MAX_RUNS], total = 0;
    int runs = 0;

    work(state);
    while (runs < MIN_RUNS || (runs < MAX_RUNS && total < ENOUGH_NS)) {
        uint64_t start = clock_ns();
        work(state);
        times[runs] = clock_ns() - start;
        total += times[runs++];
    }
    qsort(times, runs, sizeof times[0], compare_times);
    uint64_t median = times[runs / 2];
    return (double)median / NS_PER_SECOND;
}

typedef struct {
    Work *work;
    void *state;
} Queued;

static void run_and_wait(void *argument)
{
    const Queued *queued = argument;

    queued->work(queued->state);
    must(heddle_synchronize(NULL));
}

double seconds_on_gpu(Work *work, void *state)
{
    return seconds_of(run_and_wait, &(Queued){work, state});
}

double seconds_estimated(Work *work, void *state)
{
    must(heddle_synchronize(NULL));
    driver.take_estimate();
    run_and_wait(&(Queued){work, state});
    return driver.take_estimate();
}

Phrase duration(double seconds)
{
    const char *unit = seconds < 1e-3 ? "us" : seconds < 1 ? "ms" : "s";
    double value = seconds * (seconds < 1e-3 ? 1e6 : seconds < 1 ? 1e3 : 1);

    return phrase("%.*f %s", value < 10 ? 2 : value < 100 ? 1 : 0, value, unit);
}

int cpu_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static void *keep(void *pointer, bool on_device)
{
    if (array_count == MAX_ARRAYS)
        bench_fail("a trial has more than %d arrays", MAX_ARRAYS);
    arrays[array_count].pointer = pointer;
    arrays[array_count++].on_device = on_device;
    return pointer;
}

void *trial_host(size_t bytes)
{
    void *pointer = calloc(MAX(bytes, 1), 1);

    if (!pointer)
        bench_fail("the host has no room for %s", counted(bytes, "byte").text);
    return keep(pointer, false);
}

void *trial_device(size_t bytes)
{
    void *pointer;

    must(heddle_allocate(&pointer, bytes));
    return keep(pointer, true);
}

void *trial_upload(const void *host, size_t bytes)
{
    void *device = trial_device(bytes);

    must(heddle_upload(device, host, bytes, NULL));
    return device;
}

void *trial_download(const void *device, size_t bytes)
{
    void *host = trial_host(bytes);

    must(heddle_download(host, device, bytes, NULL));
    return host;
}

/* It needs no state, so that all cores can fill one array. */
static double uniform_at(uint64_t position)
{
    return (double)(int64_t)random_next(&(uint64_t){(position - 1) * RANDOM_STEP}) * 0x1p-63;
}

static size_t parts_in(const TypeInfo *info, size_t count)
{
    return count * (info->size / info->part_size);
}

void *trial_random(HeddleType type, size_t count)
{
    static uint64_t drawn = 1;
    const TypeInfo *info = type_info(type);
    size_t parts = parts_in(info, count);
    void *values = trial_host(count * info->size);

#pragma omp parallel for
    for (size_t i = 0; i < parts; i++) {
        if (info->part_size == sizeof(float))
            ((float *)values)[i] = (float)uniform_at(drawn + i);
        else
            ((double *)values)[i] = uniform_at(drawn + i);
    }
    drawn += parts;
    return values;
}

void trial_end(void)
{
    while (array_count > 0) {
        if (arrays[--array_count].on_device)
            must(heddle_free(arrays[array_count].pointer));
        else
            free(arrays[array_count].pointer);
    }
}

static double part_at(const TypeInfo *info, const void *values, size_t i)
{
    return info->part_size == sizeof(float) ? ((const float *)values)[i]
                                            : ((const double *)values)[i];
}

double relative_error(HeddleType type, const void *got, const void *wanted, size_t count)
{
    const TypeInfo *info = type_info(type);
    double error = 0, norm = 0;

#pragma omp parallel for reduction(+ : error, norm)
    for (size_t i = 0; i < parts_in(info, count); i++) {
        double value = part_at(info, wanted, i), difference = part_at(info, got, i) - value;
        error += difference * difference;
        norm += value * value;
    }
    return error == 0 ? 0 : sqrt(error / norm);
}
