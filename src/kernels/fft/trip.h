/* Which lines a block takes in a trip through memory, and the kernel that makes the trip. */
#pragma once

#include "heddle/fft_shape.cuh"
#include "kernels/core/kernel.h"
#include "kernels/fft/pass.h"

/* A pass whose dimensions are in the kernel's order: a block takes its lines along the first.
 * shape.cuh explains the fields. */
typedef struct {
    Pass pass;
    bool loads_across, stores_across;
    size_t lines;
    Method method;
    HeddleFftShape stages;
    float conflicts[HEDDLE_FFT_MOST_STAGES]; /* how many turns each stage's banks take */
    size_t staged_in, staged_out;
} Tiling;

typedef struct {
    Tiling tilings[2];
    int pass_count;
    size_t cluster;
    unsigned threads;
    size_t work_points, shared_bytes, resident_blocks;
    bool prefetches;
} Trip;

/* What planning chooses by: the time of a trip, in clocks. */
typedef struct Planner {
    Gpu *gpu;
    double (*cost)(const struct Planner *planner, const Trip *trip);
} Planner;

static inline const Tiling *last_tiling(const Trip *trip)
{
    return &trip->tilings[trip->pass_count - 1];
}

static inline bool is_staged(const Trip *trip)
{
    return trip->tilings[0].staged_in || last_tiling(trip)->staged_out;
}

/* A convolution runs its stages back again, and so ends with the first. */
static inline int storing_stage(const Tiling *tiling)
{
    return tiling->method == BY_STAGES ? tiling->stages.stages - 1 : 0;
}

/* How many of the first dimension's lines, or pairs of mirror lines, a block takes. */
static inline size_t tiling_steps(const Tiling *tiling)
{
    return has_mirror_lines(&tiling->pass) ? tiling->lines / 2 : tiling->lines;
}

static inline bool is_abreast(const Tiling *tiling)
{
    return tiling->loads_across || tiling->stores_across;
}

/* The twiddles of a short line would cost more to work out than to read. */
static inline bool tabulates_twiddles(const Pass *pass)
{
    return pass->span > 0 && pass->span <= 1 << 16 && pass->factor < 128;
}

/* The best trip so far. A quick search tries only the likeliest stages. */
typedef struct {
    const Planner *planner;
    bool is_quick;
    Trip trip;
    double cost; /* INFINITY at first */
} TripSearch;

/* single.c */
void fft_search_single(TripSearch *search, const Pass *pass);
/* pair.c: each pass's first dimension must run along the other's lines. */
void fft_search_pair(TripSearch *search, const Pass *first, const Pass *second);
/* blocks.c: tries the blocks for a trip whose lines and stages are settled. */
void fft_search_blocks(TripSearch *search, Trip *trip);

/* launch.c */
HeddleStatus fft_trip_kernel(Gpu *gpu, const Trip *trip, bool aligned, CUfunction *kernel);
/* The blocks for the first `items` of the batch. */
size_t fft_trip_blocks(const Trip *trip, size_t items, size_t batch);
HeddleStatus fft_trip_launch(const Gpu *gpu, const Trip *trip, CUfunction kernel,
                             char *const buffers[], size_t items, size_t batch, CUstream stream);
/* The bytes of the input that one block reads, if the blocks read it from end to end; else 0. */
size_t fft_trip_share(const Trip *trip);
