/* Checks a filter's description, and chooses the method. */
#include "kernels/fir/plan.h"

#include "kernels/core/memory.h"

#include <stdlib.h>

#define MOST_TAPS ((size_t)1 << 24)
#define LONGEST_SIGNAL ((size_t)1 << 44)

HeddleStatus fir_kernel(const HeddleFirPlan *plan, const char *file, const char *name,
                        const FirArguments *arguments, CUfunction *kernel)
{
    uintptr_t addresses =
        (uintptr_t)arguments->in | (uintptr_t)arguments->out | (uintptr_t)arguments->state;
    Phrase defines =
        phrase("REAL=%s IS_COMPLEX=%d ALIGNED=%d TAP_ROWS=%zu TAP_COLUMNS=%zu STREAMS=%d %s",
               plan->type->part, plan->type->is_complex, addresses % plan->type->size == 0,
               plan->tap_count[ROWS], plan->tap_count[COLUMNS],
               plan->rank == 1 && plan->mode == HEDDLE_FIR_CAUSAL, plan->defines.text);

    return kernel_get(plan->gpu, (KernelName){file, name, defines.text}, kernel);
}

static HeddleStatus check_fields(const HeddleFirDescription *wanted)
{
    TRY(require_signal_type(wanted->type));
    if (wanted->rank != 1 && wanted->rank != 2)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "rank is %d; it must be 1 or 2", wanted->rank);
    if ((unsigned)wanted->mode > HEDDLE_FIR_CAUSAL)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "mode %d is not a HeddleFirMode", wanted->mode);
    if ((unsigned)wanted->method > HEDDLE_FIR_BY_FFT)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "method %d is not a HeddleFirMethod", wanted->method);
    if (wanted->separable && wanted->rank == 1)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "only a filter of rank 2 can be separable");
    for (size_t i = 0; i < COUNT_OF(wanted->reserved); i++)
        if (wanted->reserved[i])
            return REFUSE(HEDDLE_ERROR_ARGUMENT, "the description's reserved fields must be zero");
    return require_host("taps", wanted->taps, 1);
}

/* As in SciPy, the valid part is the same whichever of the two is the longer. */
static HeddleStatus size_axis(HeddleFirPlan *plan, int axis, size_t length, size_t taps)
{
    const size_t lengths[] = {[HEDDLE_FIR_FULL] = length + taps - 1,
                              [HEDDLE_FIR_SAME] = length,
                              [HEDDLE_FIR_VALID] = MAX(length, taps) - MIN(length, taps) + 1,
                              [HEDDLE_FIR_CAUSAL] = length};
    const size_t skipped[] = {[HEDDLE_FIR_SAME] = (taps - 1) / 2,
                              [HEDDLE_FIR_VALID] = MIN(length, taps) - 1,
                              [HEDDLE_FIR_CAUSAL] = 0};

    if (taps == 0)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "a filter needs at least one tap along each axis");
    if (length > LONGEST_SIGNAL)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "the length cannot be %s; is it negative?",
                      grouped(length).text);
    plan->length[axis] = length;
    plan->tap_count[axis] = taps;
    plan->out_length[axis] = length ? lengths[plan->mode] : 0;
    plan->skipped[axis] = length ? skipped[plan->mode] : 0;
    return HEDDLE_OK;
}

static HeddleStatus check_sizes(const HeddleFirPlan *plan)
{
    const size_t *length = plan->length, *taps = plan->tap_count;
    size_t bytes;

    if (taps[ROWS] > MOST_TAPS / taps[COLUMNS])
        return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "a filter may have at most %s taps",
                      grouped(MOST_TAPS).text);
    if (plan->mode == HEDDLE_FIR_VALID && length[ROWS] && length[COLUMNS] &&
        (length[ROWS] < taps[ROWS] || length[COLUMNS] < taps[COLUMNS]) &&
        (length[ROWS] > taps[ROWS] || length[COLUMNS] > taps[COLUMNS]))
        return REFUSE(
            HEDDLE_ERROR_ARGUMENT,
            "for valid outputs, the image or the filter must be the larger along both axes");
    TRY(array_bytes("an image", length[ROWS] + taps[ROWS] - 1,
                    (length[COLUMNS] + taps[COLUMNS]) * plan->type->size, &bytes));
    return array_bytes("the batch", plan->batch, bytes, &bytes);
}

static HeddleStatus prepare(HeddleFirPlan *plan, const HeddleFirDescription *wanted)
{
    int last = wanted->rank - 1;

    TRY(size_axis(plan, ROWS, last ? wanted->length[0] : 1, last ? wanted->tap_count[0] : 1));
    TRY(size_axis(plan, COLUMNS, wanted->length[last], wanted->tap_count[last]));
    TRY(check_sizes(plan));

    bool fits = fir_direct_fits(plan);
    if (wanted->method == HEDDLE_FIR_DIRECT && !fits)
        return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "the filter is too large for HEDDLE_FIR_DIRECT");
    if (wanted->method == HEDDLE_FIR_DIRECT ||
        (wanted->method == HEDDLE_FIR_FASTEST && fits && fir_direct_is_faster(plan)))
        return fir_plan_direct(plan, wanted->taps);
    return fir_plan_overlap_save(plan, wanted->taps);
}

HeddleStatus heddle_fir_plan(HeddleFirPlan **plan, const HeddleFirDescription *description)
{
    Gpu *gpu;

    if (!plan || !description)
        return REFUSE(HEDDLE_ERROR_POINTER, "%s is null", plan ? "description" : "plan");
    TRY(gpu_current(&gpu));
    TRY(check_fields(description));
    HeddleFirPlan *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_HOST_MEMORY();
    *made = (HeddleFirPlan){.gpu = gpu,
                            .type = type_info(description->type),
                            .rank = description->rank,
                            .mode = description->mode,
                            .separable = description->separable,
                            .batch = description->batch};

    HeddleStatus status = prepare(made, description);
    if (status == HEDDLE_OK)
        *plan = made;
    else
        heddle_fir_destroy(made);
    return status;
}

size_t heddle_fir_output_length(const HeddleFirPlan *plan, int axis)
{
    return plan && axis >= 0 && axis < plan->rank ? plan->out_length[axis + 2 - plan->rank] : 0;
}

void heddle_fir_destroy(HeddleFirPlan *plan)
{
    if (!plan)
        return;
    heddle_fft_destroy(plan->forward);
    heddle_fft_destroy(plan->inverse);
    table_destroy(plan->gpu, plan->response);
    free(plan);
}
