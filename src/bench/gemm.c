#include "bench/race.h"

#include <cblas.h>
#include <stdlib.h>

enum {
    DEFAULT_SIDE = 100,
    LARGEST_SIDE = 8192,
    LARGEST_ELEMENTS = 200000000,
    VIRTUAL_MULTIPLY_ADDS = 1 << 30
};

typedef struct {
    int side;
    HeddleGemm gemm;
    size_t elements;
    float *a, *b, *cpu_c, *host_c;
    float *device_a, *device_b, *device_c;
} Products;

static void prepare(void *state, size_t size, bool on_gpu)
{
    Products *job = state;

    job->gemm = heddle_gemm_packed(HEDDLE_F32, job->side, job->side, job->side, (int64_t)size);
    job->elements = size * job->gemm.stride_c;
    job->a = trial_random(HEDDLE_F32, job->elements);
    job->b = trial_random(HEDDLE_F32, job->elements);
    job->cpu_c = trial_host(job->elements * sizeof(float));
    if (on_gpu) {
        job->host_c = trial_host(job->elements * sizeof(float));
        job->device_a = trial_upload(job->a, job->elements * sizeof(float));
        job->device_b = trial_upload(job->b, job->elements * sizeof(float));
        job->device_c = trial_device(job->elements * sizeof(float));
    }
}

/* The cores share the batch, unless it is a few large products, which OpenBLAS divides itself. */
static void on_cpu(void *state)
{
    const Products *job = state;
    int n = job->side, cores = cpu_cores();
    bool divides_products = job->gemm.batch < cores && n > 128;

    openblas_set_num_threads(divides_products ? cores : 1);
#pragma omp parallel for if (!divides_products && job->gemm.batch > 1)
    for (size_t at = 0; at < job->elements; at += job->gemm.stride_c)
        cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, job->a + at, n,
                    job->b + at, n, 0, job->cpu_c + at, n);
}

static void on_gpu(void *state)
{
    const Products *job = state;
    must(heddle_gemm(&job->gemm, job->device_a, job->device_b, job->device_c, NULL));
}

static void with_transfers(void *state)
{
    const Products *job = state;
    must(heddle_gemm_host(&job->gemm, job->a, job->b, job->host_c));
}

static double error(void *state)
{
    const Products *job = state;
    const float *c = trial_download(job->device_c, job->elements * sizeof(float));

    return relative_error(HEDDLE_F32, c, job->cpu_c, job->elements) +
           relative_error(HEDDLE_F32, job->host_c, job->cpu_c, job->elements);
}

static int parse_side(const char *text)
{
    char *end;
    long side = strtol(text, &end, 10);

    if (*end || side < 1 || side > LARGEST_SIDE)
        bench_fail("the side of the matrices must be from 1 to %d, not `%s`", LARGEST_SIDE, text);
    return (int)side;
}

static void run(const Bench *bench)
{
    int side = bench->argument ? parse_side(bench->argument) : DEFAULT_SIDE;
    size_t area = (size_t)side * side;
    Phrase title = phrase("Products of f32 matrices, %d by %d", side, side);

    race_run(bench, &(Race){title.text, "OpenBLAS", "matrices", .first_size = 1,
                            .last_size = LARGEST_ELEMENTS / area, .growth = 4,
                            .last_virtual_size = MIN(VIRTUAL_MULTIPLY_ADDS / area / side, 1 << 16),
                            .tolerance = 1e-5, .state = &(Products){side}, prepare, on_cpu, on_gpu,
                            with_transfers, error});
}

BENCH_JOB(gemm, 30, "[N]", "batches of N by N matrix products (N is 100 by default)", run)
