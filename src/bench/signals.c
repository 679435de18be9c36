/* heddle bench fft, dct and fir. */
#include "bench/cpu_fft.h"
#include "bench/race.h"

#include <string.h>

enum { SIGNAL_SAMPLES = 4096, SIGNAL_TAPS = 64, IMAGE_SIDE = 256, IMAGE_TAPS = 5 };
enum { LAST_VALUES = 1 << 26, LAST_VIRTUAL_VALUES = 1 << 22, GROWTH = 4 };

/* A batch of items, and either a transform or a filter for them. */
typedef struct {
    HeddleType type;
    HeddleFftDescription fft;
    HeddleFirDescription fir;
    HeddleFftPlan *fft_plan;
    HeddleFirPlan *fir_plan;
    size_t in_values, out_values; /* of one item */
    size_t items;
    float *in, *from_cpu, *from_transfers;
    void *device_in, *device_out;
} Job;

static size_t bytes_of(const Job *job, size_t values)
{
    return job->items * values * heddle_type_size(job->type);
}

static void prepare(void *state, size_t items, bool on_gpu)
{
    Job *job = state;

    job->items = job->fft.batch = job->fir.batch = items;
    job->in = trial_random(job->type, items * job->in_values);
    job->fir.taps = trial_random(job->type, SIGNAL_TAPS);
    job->from_cpu = trial_host(bytes_of(job, job->out_values));
    if (!on_gpu)
        return;
    job->from_transfers = trial_host(bytes_of(job, job->out_values));
    job->device_in = trial_upload(job->in, bytes_of(job, job->in_values));
    job->device_out = trial_device(bytes_of(job, job->out_values));
    must(job->fft.rank ? heddle_fft_plan(&job->fft_plan, &job->fft)
                       : heddle_fir_plan(&job->fir_plan, &job->fir));
}

static void on_gpu(void *state)
{
    const Job *job = state;

    must(job->fft_plan ? heddle_fft(job->fft_plan, job->device_in, job->device_out, NULL)
                       : heddle_fir(job->fir_plan, job->device_in, job->device_out, NULL));
}

static void with_transfers(void *state)
{
    const Job *job = state;

    must(job->fft_plan ? heddle_fft_host(job->fft_plan, job->in, job->from_transfers)
                       : heddle_fir_host(job->fir_plan, job->in, job->from_transfers));
}

static double error(void *state)
{
    const Job *job = state;
    size_t count = job->items * job->out_values;
    const void *from_gpu = trial_download(job->device_out, bytes_of(job, job->out_values));

    return relative_error(job->type, from_gpu, job->from_cpu, count) +
           relative_error(job->type, job->from_transfers, job->from_cpu, count);
}

static void release(void *state)
{
    const Job *job = state;

    heddle_fft_destroy(job->fft_plan);
    heddle_fir_destroy(job->fir_plan);
}

static void run(const Bench *bench, const char *title, const char *items, Work *cpu, Job job)
{
    race_run(bench, &(Race){.title = title,
                            .cpu_name = "vectorised C",
                            .size_name = items,
                            .first_size = 1,
                            .last_size = LAST_VALUES / job.in_values,
                            .growth = GROWTH,
                            .last_virtual_size = LAST_VIRTUAL_VALUES / job.in_values,
                            .tolerance = 1e-5,
                            .state = &job,
                            .prepare = prepare,
                            .cpu = cpu,
                            .gpu = on_gpu,
                            .gpu_with_transfers = with_transfers,
                            .error = error,
                            .release = release});
}

static void transform_on_cpu(void *state)
{
    const Job *job = state;

    (job->fft.kind == HEDDLE_DCT_II ? cpu_dct : cpu_fft)(job->in, job->from_cpu, job->items);
}

static void run_transform(const Bench *bench, const char *name, HeddleFftKind kind, HeddleType type)
{
    run(bench, phrase("%s of rows of %d f32 points", name, CPU_FFT_LENGTH).text, "rows",
        transform_on_cpu,
        (Job){type, .fft = {kind, type, 1, {CPU_FFT_LENGTH}}, .in_values = CPU_FFT_LENGTH,
              .out_values = CPU_FFT_LENGTH});
}

static void run_fft(const Bench *bench)
{
    run_transform(bench, "Complex FFT", HEDDLE_FFT_FORWARD, HEDDLE_C32);
}

static void run_dct(const Bench *bench)
{
    run_transform(bench, "DCT-II", HEDDLE_DCT_II, HEDDLE_F32);
}

/* One row of valid outputs, in runs whose sums stay in registers. The last run overlaps another. */
CPU_VECTORISED static void filter_row(const float *in, size_t width, const float *taps,
                                      size_t tap_rows, size_t tap_columns, float *out)
{
    enum { RUN = 64 };
    const float *last_tap = taps + tap_rows * tap_columns - 1;
    size_t outputs = width - tap_columns + 1;

    for (size_t next = 0; next < outputs; next += RUN) {
        size_t first = MIN(next, outputs - RUN);
        float sums[RUN] = {0};
        for (size_t row = 0; row < tap_rows; row++) {
            for (size_t column = 0; column < tap_columns; column++) {
                float tap = *(last_tap - row * tap_columns - column);
#pragma omp simd
                for (size_t i = 0; i < RUN; i++)
                    sums[i] += tap * in[row * width + first + column + i];
            }
        }
        memcpy(out + first, sums, sizeof sums);
    }
}

static void filter_on_cpu(void *state)
{
    const Job *job = state;
    int last = job->fir.rank - 1;
    size_t width = job->fir.length[last], tap_columns = job->fir.tap_count[last];
    size_t out_width = width - tap_columns + 1, out_rows = job->out_values / out_width;

#pragma omp parallel for if (job->items * out_rows > 1)
    for (size_t row = 0; row < job->items * out_rows; row++)
        filter_row(job->in + row / out_rows * job->in_values + row % out_rows * width, width,
                   job->fir.taps, last ? job->fir.tap_count[0] : 1, tap_columns,
                   job->from_cpu + row * out_width);
}

static void run_fir(const Bench *bench)
{
    const size_t side = IMAGE_SIDE, out_side = IMAGE_SIDE - IMAGE_TAPS + 1;

    run(bench, phrase("FIR of %d taps on signals of %d f32", SIGNAL_TAPS, SIGNAL_SAMPLES).text,
        "signals", filter_on_cpu,
        (Job){HEDDLE_F32,
              .fir = {HEDDLE_F32,
                      1,
                      {SIGNAL_SAMPLES},
                      .tap_count = {SIGNAL_TAPS},
                      .mode = HEDDLE_FIR_VALID},
              .in_values = SIGNAL_SAMPLES, .out_values = SIGNAL_SAMPLES - SIGNAL_TAPS + 1});
    run(bench,
        phrase("FIR of %dx%d taps on images of %zux%zu f32", IMAGE_TAPS, IMAGE_TAPS, side, side)
            .text,
        "images", filter_on_cpu,
        (Job){HEDDLE_F32,
              .fir = {HEDDLE_F32,
                      2,
                      {side, side},
                      .tap_count = {IMAGE_TAPS, IMAGE_TAPS},
                      .mode = HEDDLE_FIR_VALID},
              .in_values = side * side, .out_values = out_side * out_side});
}

BENCH_JOB(fft, 50, NULL, "batches of complex FFTs, on the CPU and the GPU", run_fft)
BENCH_JOB(fir, 51, NULL, "filters on signals and images, on the CPU and the GPU", run_fir)
BENCH_JOB(dct, 52, NULL, "batches of cosine transforms, on the CPU and the GPU", run_dct)
