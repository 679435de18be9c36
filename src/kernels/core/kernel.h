/* Kernels, specialised by macros when they are first asked for. */
#pragma once

#include "base/text.h"
#include "kernels/core/gpu.h"

/* Device sources are C++20 without system headers. They include each other by full name, and a
 * function with no execution space is a device function. */
typedef struct {
    const char *file;    /* "kernels/reduce/reduce.cu" */
    const char *name;    /* of an extern "C" kernel in it */
    const char *defines; /* "T=float RADICES=8,4", or null; a value holds no space */
} KernelName;

/* After the first call this is one look-up. Kernels with the same file and macros share a module,
 * and threads may compile different ones at the same time. */
HeddleStatus kernel_get(Gpu *gpu, KernelName name, CUfunction *kernel);
/* The address of an extern "C" __device__ variable, which lives as long as the context. */
HeddleStatus kernel_variable(Gpu *gpu, KernelName name, void **pointer);
/* How many blocks of this shape the whole card holds at once: the size of a persistent grid. */
HeddleStatus kernel_resident_blocks(const Gpu *gpu, CUfunction kernel, unsigned threads,
                                    size_t shared_bytes, unsigned *blocks);

/* How far ahead blocks ask for their input. Much further, and the L2 cache drops it again. */
enum { PREFETCH_BYTES = 2 << 20 };

typedef struct {
    unsigned grid[3], block[3]; /* a dimension left out is 1 */
    size_t shared_bytes;        /* may be as much as the card allows */
    CUstream stream;
    int shared_percent; /* of the most shared memory, leaving the rest to L1; 0 for the default */
    bool starts_early;  /* on Hopper: once the kernel before it lets its dependents launch */
} LaunchShape;

HeddleStatus kernel_launch(CUfunction kernel, LaunchShape shape, void *arguments[]);

/* `kernel_launch(kernel, shape, ARGUMENTS(&x, &count))` */
#define ARGUMENTS(...) ((void **)(const void *[]){__VA_ARGS__})
