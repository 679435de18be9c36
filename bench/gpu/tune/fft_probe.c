/* Lets fft.py plan a transform in several ways, and time and cost each plan. */
#include "kernels/fft/model/cost.h"
#include "kernels/fft/plan.h"

#include <math.h>

enum { TIMED_RUNS = 3 };

typedef struct {
    int kind, type, length, batch;
} Lines;

/* A planner whose costs are off by a random factor for each of a trip's features. */
typedef struct {
    Planner planner;
    const FftWeights *weights;
    uint64_t seed;
    double spread;
} Explorer;

static Gpu *gpu;
static CUevent start, stop;

HEDDLE_API HeddleStatus probe_open(FftWeights *weights, int *kilohertz)
{
    TRY(gpu_current(&gpu));
    if (gpu->is_virtual)
        return REFUSE(HEDDLE_ERROR_NO_DEVICE, "tuning needs a real card");
    *weights = fft_h100_weights;
    TRY(CU(cuEventCreate, &start, 0));
    TRY(CU(cuEventCreate, &stop, 0));
    return CU(cuDeviceGetAttribute, kilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, gpu->device);
}

static double disturbed_cost(const Planner *planner, const Trip *trip)
{
    const Explorer *explorer = (const Explorer *)planner;
    const Tiling *first = &trip->tilings[0], *last = last_tiling(trip);
    const uint64_t features[] = {
        first->pass.factor,   first->lines,          first->stages.radix[0], last->stages.radix[1],
        first->staged_in > 0, last->staged_out > 0,  last->method,           trip->cluster,
        trip->threads,        trip->resident_blocks, trip->prefetches,       trip->pass_count};
    double noise = 0;

    for (size_t i = 0; i < COUNT_OF(features); i++) {
        uint64_t bits = (explorer->seed << 32 | i << 24 | features[i]) * 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
        noise += (double)(int64_t)((bits ^ bits >> 27) * 0x94d049bb133111eb) * 0x1p-63;
    }
    return fft_trip_cost(gpu, trip, explorer->weights) * exp(explorer->spread * noise);
}

/* Any thread may call this one. */
HEDDLE_API HeddleStatus probe_plan(HeddleFftPlan **plan, const Lines *lines,
                                   const FftWeights *weights, int seed, double spread)
{
    Explorer explorer = {{gpu, disturbed_cost}, weights, seed, spread};

    TRY(CU(cuCtxSetCurrent, gpu->context));
    return fft_plan_with(
        &explorer.planner, plan,
        &(HeddleFftDescription){lines->kind, lines->type, 1, {lines->length}, lines->batch});
}

HEDDLE_API double probe_cost(const HeddleFftPlan *plan, const FftWeights *weights)
{
    double clocks = 0;

    for (int i = 0; i < plan->trip_count; i++)
        clocks += fft_trip_cost(gpu, &plan->trips[i], weights);
    return clocks;
}

HEDDLE_API HeddleStatus probe_time(const HeddleFftPlan *plan, const void *in, void *out,
                                   float *least_ms)
{
    *least_ms = INFINITY;
    for (int run = 0; run < TIMED_RUNS; run++) {
        float ms = 0;
        /* With work already queued, the time leaves the launch out. */
        TRY(heddle_fft(plan, in, out, NULL));
        TRY(CU(cuEventRecord, start, NULL));
        TRY(heddle_fft(plan, in, out, NULL));
        TRY(CU(cuEventRecord, stop, NULL));
        TRY(CU(cuEventSynchronize, stop));
        TRY(CU(cuEventElapsedTime, &ms, start, stop));
        *least_ms = fminf(*least_ms, ms);
    }
    return HEDDLE_OK;
}
