/* "Is the GPU worth it?": one job at growing sizes, on the CPU and on the GPU. */
#pragma once

#include "bench/measure.h"

typedef struct {
    const char *title;     /* "Sum of f32" */
    const char *cpu_name;  /* "OpenBLAS"; it should use all cores */
    const char *size_name; /* what a size counts: "elements" */
    size_t first_size, last_size, growth;
    size_t last_virtual_size; /* the virtual GPU runs, once, only this far */
    double tolerance;

    void *state;
    /* Sets up one size on the host, and on the device too if asked, with trial_ arrays. */
    void (*prepare)(void *state, size_t size, bool on_gpu);
    Work *cpu;
    Work *gpu;                /* on device arrays and the default stream */
    Work *gpu_with_transfers; /* from host arrays to host arrays */
    /* The relative error of the two GPU results together, against the CPU's. */
    double (*error)(void *state);
    Work *release; /* for plans; may be null */
} Race;

/* Prints a table and the verdict, and adds them to the report's "races". */
void race_run(const Bench *bench, const Race *race);
