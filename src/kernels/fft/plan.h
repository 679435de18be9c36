/* An FFT plan is a list of trips through memory. Each is one launch, of one pass or two. */
#pragma once

#include "kernels/core/kernel.h"

#include "heddle/signal.h"
#include "kernels/fft/trip.h"

enum { MOST_TRIPS = HEDDLE_FFT_MAX_RANK * (2 * MOST_FACTORS - 1) };

typedef struct {
    size_t element_bytes;
    size_t item_bytes, distance_bytes; /* what one item of the batch spans, and their stride */
    size_t elements;                   /* of one item */
} Extent;

struct HeddleFftPlan {
    Gpu *gpu;
    HeddleFftDescription description; /* with no stride left out */
    size_t real_bytes;
    Extent in, out;
    bool is_empty, fits_in_place;
    size_t scratch_points[BUFFER_COUNT];
    bool scratch_interleaves_batch;
    Trip trips[MOST_TRIPS];
    CUfunction kernels[MOST_TRIPS]; /* for arrays aligned to whole points */
    int trip_count;
    void *tables[HEDDLE_FFT_MAX_RANK * (2 + 4 * MOST_FACTORS)];
    int table_count;
};

/* description.c: checks the plan's description, and fills in its layouts and extents. */
HeddleStatus fft_describe(HeddleFftPlan *plan);
/* The bytes that the first `items` of the batch span. */
size_t fft_extent_bytes(Extent extent, size_t items);

/* axes.c */
HeddleStatus fft_add_trips(HeddleFftPlan *plan, const Planner *planner);

/* plan.c */
HeddleStatus fft_plan_with(const Planner *planner, HeddleFftPlan **plan,
                           const HeddleFftDescription *description);

/* execute.c: queues the first `items` of the batch, with no checks. */
HeddleStatus fft_queue(const HeddleFftPlan *plan, const void *in, void *out, size_t items,
                       CUstream stream);
