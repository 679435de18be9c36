/* Makes and destroys FFT plans. */
#include "kernels/fft/plan.h"

#include "kernels/core/memory.h"
#include "kernels/fft/model/cost.h"

#include <stdlib.h>

enum { HARMLESS_SPILL_BYTES = 32, MOST_RETRIES = 2 };

typedef struct {
    size_t factor, threads, resident_blocks;
} Spill;

/* The model only guesses at registers, so it learns from the kernels that did spill. */
typedef struct {
    Planner planner;
    Spill spilled[MOST_RETRIES];
    int spilled_count;
} LearningPlanner;

HeddleStatus fft_plan_with(const Planner *planner, HeddleFftPlan **plan,
                           const HeddleFftDescription *description)
{
    HeddleFftPlan *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_HOST_MEMORY();
    made->gpu = planner->gpu;
    made->description = *description;

    HeddleStatus status = fft_describe(made);
    if (status == HEDDLE_OK && !made->is_empty)
        status = fft_add_trips(made, planner);
    if (status == HEDDLE_OK)
        *plan = made;
    else
        heddle_fft_destroy(made);
    return status;
}

static double cost_on_h100(const Planner *planner, const Trip *trip)
{
    const LearningPlanner *learnt = (const LearningPlanner *)planner;
    double cost = fft_trip_cost(planner->gpu, trip, &fft_h100_weights);

    for (int i = 0; i < learnt->spilled_count; i++)
        if (trip->tilings[0].pass.factor == learnt->spilled[i].factor &&
            trip->threads == learnt->spilled[i].threads &&
            trip->resident_blocks >= learnt->spilled[i].resident_blocks)
            cost *= 2;
    return cost;
}

static const Trip *spilling_trip(const HeddleFftPlan *plan)
{
    for (int i = 0; i < plan->trip_count && !plan->gpu->is_virtual; i++) {
        int bytes = 0;
        CU(cuFuncGetAttribute, &bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, plan->kernels[i]);
        if (bytes > HARMLESS_SPILL_BYTES)
            return &plan->trips[i];
    }
    return NULL;
}

HeddleStatus heddle_fft_plan(HeddleFftPlan **plan, const HeddleFftDescription *description)
{
    LearningPlanner planner = {{.cost = cost_on_h100}};
    HeddleFftPlan *made;

    if (!plan || !description)
        return REFUSE(HEDDLE_ERROR_POINTER, "%s is null", plan ? "description" : "plan");
    TRY(gpu_current(&planner.planner.gpu));
    for (;; planner.spilled_count++) {
        TRY(fft_plan_with(&planner.planner, &made, description));
        const Trip *trip = planner.spilled_count < MOST_RETRIES ? spilling_trip(made) : NULL;
        if (!trip)
            break;
        planner.spilled[planner.spilled_count] =
            (Spill){trip->tilings[0].pass.factor, trip->threads, trip->resident_blocks};
        heddle_fft_destroy(made);
    }
    *plan = made;
    return HEDDLE_OK;
}

void heddle_fft_destroy(HeddleFftPlan *plan)
{
    for (int i = 0; plan && i < plan->table_count; i++)
        table_destroy(plan->gpu, plan->tables[i]);
    free(plan);
}
