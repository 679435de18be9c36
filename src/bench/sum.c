#include "bench/race.h"

#include <math.h>

/* Short enough for f32 to stay accurate, and for the cores to share a small array. */
enum { CHUNK = 4096, LANES = 64, PARALLEL_FROM = 1 << 17 };

typedef struct {
    size_t count;
    float *x, *device_x, *device_sum;
    float cpu_sum, host_sum;
} Sum;

static void prepare(void *state, size_t size, bool on_gpu)
{
    Sum *sum = state;

    *sum = (Sum){size, trial_random(HEDDLE_F32, size)};
    for (size_t i = 0; i < size; i++)
        sum->x[i] = fabsf(sum->x[i]);
    if (on_gpu) {
        sum->device_x = trial_upload(sum->x, size * sizeof(float));
        sum->device_sum = trial_device(sizeof(float));
    }
}

CPU_VECTORISED static float sum_of_chunk(const float *x, size_t count)
{
    float lanes[LANES] = {0}, total = 0;
    size_t i = 0;

    for (; i + LANES <= count; i += LANES) {
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += x[i + lane];
    }
    for (; i < count; i++)
        total += x[i];
#pragma omp simd reduction(+ : total)
    for (int lane = 0; lane < LANES; lane++)
        total += lanes[lane];
    return total;
}

static void on_cpu(void *state)
{
    Sum *sum = state;
    double total = 0;

#pragma omp parallel for reduction(+ : total) if (sum->count >= PARALLEL_FROM)
    for (size_t first = 0; first < sum->count; first += CHUNK)
        total += sum_of_chunk(sum->x + first, MIN(sum->count - first, CHUNK));
    sum->cpu_sum = (float)total;
}

static void on_gpu(void *state)
{
    Sum *sum = state;
    must(heddle_sum(HEDDLE_F32, sum->count, sum->device_x, sum->device_sum, NULL));
}

static void with_transfers(void *state)
{
    Sum *sum = state;
    must(heddle_sum_host(HEDDLE_F32, sum->count, sum->x, &sum->host_sum));
}

static double error(void *state)
{
    Sum *sum = state;

    return relative_error(HEDDLE_F32, trial_download(sum->device_sum, sizeof(float)), &sum->cpu_sum,
                          1) +
           relative_error(HEDDLE_F32, &sum->host_sum, &sum->cpu_sum, 1);
}

static void run(const Bench *bench)
{
    race_run(bench, &(Race){"Sum of f32", "a vectorised loop", "elements", .first_size = 1 << 10,
                            .last_size = 1 << 28, .growth = 4, .last_virtual_size = 1 << 24,
                            .tolerance = 1e-5, .state = &(Sum){0}, prepare, on_cpu, on_gpu,
                            with_transfers, error});
}

BENCH_JOB(sum, 20, NULL, "the sum of an array", run)
