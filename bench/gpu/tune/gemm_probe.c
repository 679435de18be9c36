/* Lets gemm.py list, cost and time the tilings of a product. */
#include "kernels/gemm/cost.h"
#include "kernels/gemm/launch.h"

#include <math.h>

enum { TIMED_RUNS = 3 };

/* A packed batch. */
typedef struct {
    int type, m, n, k, batch;
    int transposes_a, transposes_b;
} Shape;

typedef struct {
    Tiling *items;
    int count, capacity;
} Tilings;

static Gpu *gpu;
static CUevent start, stop;

static HeddleGemm gemm_of(const Shape *shape)
{
    HeddleGemm gemm = heddle_gemm_packed(shape->type, shape->m, shape->n, shape->k, shape->batch);

    gemm.op_a = shape->transposes_a;
    gemm.op_b = shape->transposes_b;
    gemm.lda = shape->transposes_a ? shape->k : shape->m;
    gemm.ldb = shape->transposes_b ? shape->n : shape->k;
    return gemm;
}

HEDDLE_API HeddleStatus probe_open(CostWeights *weights, int *kilohertz)
{
    TRY(gpu_current(&gpu));
    *weights = h100_weights;
    TRY(CU(cuDeviceGetAttribute, kilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, gpu->device));
    TRY(CU(cuEventCreate, &start, 0));
    return CU(cuEventCreate, &stop, 0);
}

static void append(void *state, const Tiling *tiling)
{
    Tilings *list = state;

    if (list->count < list->capacity)
        list->items[list->count++] = *tiling;
}

HEDDLE_API int probe_list(const Shape *shape, Tiling *tilings, int capacity)
{
    HeddleGemm gemm = gemm_of(shape);
    Tilings list = {tilings, 0, capacity};

    tilings_visit(gpu, &gemm, append, &list);
    return list.count;
}

HEDDLE_API void probe_cost(const Shape *shape, const Tiling *tilings, int count,
                           const CostWeights *weights, double *clocks)
{
    HeddleGemm gemm = gemm_of(shape);

    for (int i = 0; i < count; i++)
        clocks[i] = tiling_cost(gpu, &gemm, &tilings[i], weights);
}

/* Any thread may call this one. */
HEDDLE_API HeddleStatus probe_compile(const Shape *shape, const Tiling *tiling)
{
    GemmDefines defines = gemm_defines(gpu, &(GemmCall){gemm_of(shape)}, tiling);
    CUfunction kernel;

    TRY(CU(cuCtxSetCurrent, gpu->context));
    return kernel_get(gpu, (KernelName){"kernels/gemm/gemm.cu", "gemm", defines.text}, &kernel);
}

HEDDLE_API HeddleStatus probe_time(const Shape *shape, const Tiling *tiling, const void *a,
                                   const void *b, void *c, float *least_ms)
{
    GemmCall call = {gemm_of(shape), a, b, c};

    if (gpu->is_virtual)
        return REFUSE(HEDDLE_ERROR_NO_DEVICE, "timing needs a real card");
    *least_ms = INFINITY;
    for (int run = 0; run < TIMED_RUNS; run++) {
        float ms = 0;
        TRY(CU(cuEventRecord, start, NULL));
        TRY(gemm_launch(gpu, &call, tiling, NULL));
        TRY(CU(cuEventRecord, stop, NULL));
        TRY(CU(cuEventSynchronize, stop));
        TRY(CU(cuEventElapsedTime, &ms, start, stop));
        *least_ms = fminf(*least_ms, ms);
    }
    return HEDDLE_OK;
}
