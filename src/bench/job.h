/* A job of `heddle bench`. Each file defines its own with BENCH_JOB, and main() finds them all. */
#pragma once

#include "base/macros.h"
#include "heddle/heddle.h"

#include <jansson.h>
#include <stdio.h>

typedef struct {
    HeddleDevice device;  /* if it is virtual, the GPU is not timed, and only estimates are shown */
    const char *argument; /* the word after the job's name, or null */
    const char *output;   /* --output, or null */
    size_t max_size;      /* --max-size, or SIZE_MAX */
    FILE *out;            /* for tables: stdout, unless the JSON goes there */
    json_t *report;       /* the job adds its fields */
} Bench;

typedef struct BenchJob {
    const char *name;
    int rank;             /* its place in the help */
    const char *argument; /* "[FILE.mtx]", or null if it takes none */
    const char *summary;
    void (*run)(const Bench *bench);
    bool writes_output;
    struct BenchJob *next;
} BenchJob;

void bench_job_add(BenchJob *job);

#define BENCH_JOB(identifier, ...)                                                                 \
    __attribute__((constructor)) static void add_##identifier##_job(void)                          \
    {                                                                                              \
        static BenchJob job = {#identifier, __VA_ARGS__};                                          \
        bench_job_add(&job);                                                                       \
    }

/* Prints why the benchmark cannot go on, and exits with the status for that. */
_Noreturn void bench_fail(const char *format, ...) PRINTF_LIKE(1);
/* Does so if the status is a failure. */
void must(HeddleStatus status);
/* Says on stderr what is running now. On a terminal, each note replaces the last. */
void bench_progress(const char *format, ...) PRINTF_LIKE(1);
/* Prints to bench->out, after taking the progress note away. */
void bench_print(const Bench *bench, const char *format, ...) PRINTF_LIKE(2);
