/* Checks what the caller asks for, and works out how far the arrays reach. */
#include "kernels/core/types.h"
#include "kernels/fft/plan.h"

/* Kernels index a line with an int, and Bluestein's algorithm pads it to over twice its length. */
#define LONGEST_AXIS ((size_t)1 << 28)
#define LARGEST_ARRAY_BYTES ((size_t)1 << 46)

typedef struct {
    size_t count, stride;
} Axis;

size_t fft_extent_bytes(Extent extent, size_t items)
{
    return items && extent.elements ? (items - 1) * extent.distance_bytes + extent.item_bytes : 0;
}

static HeddleStatus check_fields(const HeddleFftDescription *wanted)
{
    if ((unsigned)wanted->kind > HEDDLE_DCT_III)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "kind %d is not a HeddleFftKind", wanted->kind);
    TRY(require_signal_type(wanted->type));
    if ((unsigned)wanted->scaling > HEDDLE_SCALE_ORTHONORMAL)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "scaling %d is not a HeddleScaling", wanted->scaling);
    if (wanted->rank < 1 || wanted->rank > HEDDLE_FFT_MAX_RANK)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "rank is %d; it must be 1, 2 or 3", wanted->rank);
    for (size_t i = 0; i < COUNT_OF(wanted->reserved); i++)
        if (wanted->reserved[i])
            return REFUSE(HEDDLE_ERROR_ARGUMENT, "the description's reserved fields must be zero");
    for (int axis = 0; axis < wanted->rank; axis++)
        if (wanted->length[axis] > LONGEST_AXIS)
            return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "length[%d] is %s; the limit is %s", axis,
                          grouped(wanted->length[axis]).text, grouped(LONGEST_AXIS).text);
    return HEDDLE_OK;
}

/* No two elements coincide if, for some order of the axes, each one steps over all before it. */
static bool axes_nest(const Axis axes[], int count)
{
    for (int outer = 0; outer < count; outer++) {
        size_t inner_reach = 0;
        for (int i = 0; i < count; i++)
            if (i != outer && axes[i].stride <= axes[outer].stride)
                inner_reach += (axes[i].count - 1) * axes[i].stride;
        if (axes[outer].count > 1 && axes[outer].stride <= inner_reach)
            return false;
    }
    return true;
}

static HeddleStatus lay_out(HeddleFftPlan *plan, bool is_output)
{
    HeddleFftDescription *wanted = &plan->description;
    HeddleFftLayout *layout = is_output ? &wanted->out : &wanted->in;
    Extent *extent = is_output ? &plan->out : &plan->in;
    bool is_half = wanted->kind == (is_output ? HEDDLE_FFT_REAL_FORWARD : HEDDLE_FFT_REAL_INVERSE);
    bool is_complex = is_half || wanted->kind <= HEDDLE_FFT_INVERSE;
    Axis axes[HEDDLE_FFT_MAX_RANK + 1];
    size_t dense = 1, reach = 1;

    *extent = (Extent){.element_bytes = plan->real_bytes * (is_complex ? 2 : 1), .elements = 1};
    for (int i = 0; i <= wanted->rank; i++) {
        int axis = wanted->rank - 1 - i;
        size_t *stride = axis < 0 ? &layout->distance : &layout->stride[axis];
        size_t count = axis < 0 ? wanted->batch : wanted->length[axis];
        *stride = *stride ? *stride : dense;
        axes[i] = (Axis){is_half && i == 0 ? count / 2 + 1 : count, *stride};
        if (__builtin_mul_overflow(axes[i].count, *stride, &dense) ||
            dense > LARGEST_ARRAY_BYTES / extent->element_bytes)
            return REFUSE(HEDDLE_ERROR_ARGUMENT, "%s cannot be that large; is a size negative?",
                          is_output ? "out" : "in");
        reach += axis < 0 ? 0 : dense - *stride;
        extent->elements *= axis < 0 ? 1 : axes[i].count;
    }
    extent->item_bytes = reach * extent->element_bytes;
    extent->distance_bytes = layout->distance * extent->element_bytes;
    if (is_output && !axes_nest(axes, wanted->rank + 1))
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "the strides of out make its elements overlap");
    return HEDDLE_OK;
}

/* A block reads its rows before it writes them, so it is enough that no row lands on another. */
static bool rows_coincide(const HeddleFftPlan *plan)
{
    const HeddleFftDescription *wanted = &plan->description;
    size_t in_bytes = plan->in.element_bytes, out_bytes = plan->out.element_bytes;
    int last = wanted->rank - 1;

    if (wanted->batch > 1 && plan->in.distance_bytes != plan->out.distance_bytes)
        return false;
    for (int axis = 0; axis < last; axis++)
        if (wanted->length[axis] > 1 &&
            wanted->in.stride[axis] * in_bytes != wanted->out.stride[axis] * out_bytes)
            return false;
    return wanted->in.stride[last] == wanted->out.stride[last] &&
           (in_bytes == out_bytes || wanted->in.stride[last] == 1);
}

HeddleStatus fft_describe(HeddleFftPlan *plan)
{
    const HeddleFftDescription *wanted = &plan->description;

    TRY(check_fields(wanted));
    plan->real_bytes = type_info(wanted->type)->part_size;
    plan->is_empty = wanted->batch == 0;
    for (int axis = 0; axis < wanted->rank; axis++)
        plan->is_empty |= wanted->length[axis] == 0;
    if (plan->is_empty)
        return HEDDLE_OK;
    TRY(lay_out(plan, false));
    TRY(lay_out(plan, true));
    plan->fits_in_place = rows_coincide(plan);
    return HEDDLE_OK;
}
