/* Checks an FFT or DCT plan against its definition in long double. */
#pragma once

#include "signals.h"

enum { RANK = HEDDLE_FFT_MAX_RANK, MOST_ROUNDINGS = 8, PRODUCTS_TO_SPEND = 1 << 20 };

typedef enum { APART, IN_PLACE, MISALIGNED, ON_HOST } Way;

typedef struct {
    HeddleFftDescription plan;
    Way way;
} Case;

/* One of the two arrays. Axis 0 is the batch, and missing axes have one element. */
typedef struct {
    HeddleType type;
    size_t count[RANK + 1], stride[RANK + 1];
    size_t elements, reach;
} Side;

static inline Side side_of(const HeddleFftDescription *plan, bool is_output)
{
    const HeddleFftLayout *layout = is_output ? &plan->out : &plan->in;
    bool is_half = plan->kind == (is_output ? HEDDLE_FFT_REAL_FORWARD : HEDDLE_FFT_REAL_INVERSE);
    HeddleType real = is_single(plan->type) ? HEDDLE_F32 : HEDDLE_F64;
    Side side = {is_half || plan->kind <= HEDDLE_FFT_INVERSE ? real + HEDDLE_C32 : real,
                 {plan->batch, 1, 1, 1},
                 {layout->distance},
                 .elements = 1,
                 .reach = 1};

    memcpy(side.count + 1, plan->length, plan->rank * sizeof(size_t));
    memcpy(side.stride + 1, layout->stride, plan->rank * sizeof(size_t));
    if (is_half)
        side.count[plan->rank] = side.count[plan->rank] / 2 + 1;
    for (size_t axis = plan->rank + 1, dense = 1; axis-- > 0;) {
        side.stride[axis] = side.stride[axis] ? side.stride[axis] : dense;
        dense = side.stride[axis] * side.count[axis];
        side.reach += dense - side.stride[axis];
        side.elements *= side.count[axis];
    }
    return side;
}

/* Splits an element's number into its indices, and returns its offset. */
static inline size_t locate(const Side *side, size_t element, size_t index[RANK + 1])
{
    size_t offset = 0;

    for (int axis = RANK; axis >= 0; element /= side->count[axis--]) {
        index[axis] = element % side->count[axis];
        offset += index[axis] * side->stride[axis];
    }
    return offset;
}

/* What input j adds to output k along one axis. `roots` are those of order 4 n. */
static inline Wide coefficient(const HeddleFftDescription *plan, int axis, const Wide *roots,
                               size_t j, size_t k)
{
    size_t n = plan->length[axis];
    long double edge = plan->scaling == HEDDLE_SCALE_ORTHONORMAL ? M_SQRT2l : 0;

    switch (plan->kind) {
    case HEDDLE_DCT_II:
        return (k == 0 && edge ? edge : 2) * creall(roots[k * (2 * j + 1) % (4 * n)]);
    case HEDDLE_DCT_III:
        return j == 0 ? fmaxl(edge, 1) : 2 * creall(roots[j * (2 * k + 1) % (4 * n)]);
    case HEDDLE_FFT_REAL_INVERSE: /* The half that is not stored doubles the real part. */
        return conjl(roots[j * k % n * 4]) * (axis == plan->rank - 1 && j && 2 * j != n ? 2 : 1);
    case HEDDLE_FFT_INVERSE:
        return conjl(roots[j * k % n * 4]);
    default:
        return roots[j * k % n * 4];
    }
}

static inline Wide defined_output(const HeddleFftDescription *plan, Wide *const roots[],
                                  const void *input, const size_t k[RANK + 1])
{
    Side in = side_of(plan, false);
    size_t item = in.elements / plan->batch, j[RANK + 1];
    long double period = 1;
    Wide sum = 0;

    for (size_t element = k[0] * item; element < (k[0] + 1) * item; element++) {
        Wide term = value_at(in.type, input, locate(&in, element, j));
        for (int axis = 0; axis < plan->rank; axis++)
            term *= coefficient(plan, axis, roots[axis], j[axis + 1], k[axis + 1]);
        sum += term;
    }
    for (int axis = 0; axis < plan->rank; axis++)
        period *= plan->length[axis] * (plan->kind >= HEDDLE_DCT_II ? 2 : 1);
    if (plan->scaling != HEDDLE_SCALE_NONE)
        sum /= plan->scaling == HEDDLE_SCALE_BY_LENGTH ? period : sqrtl(period);
    return plan->kind == HEDDLE_FFT_REAL_INVERSE ? creall(sum) : sum;
}

static inline Wide *roots_of_order(size_t order)
{
    Wide *roots = poisoned(order * sizeof *roots);

    for (size_t k = 0; k < order; k++)
        roots[k] = k < order / 4 ? cexpl(-2 * M_PIl * I * k / order) : -I * roots[k - order / 4];
    return roots;
}

/* All outputs if that is affordable; otherwise both ends and a sample. */
static inline double roundings(const HeddleFftDescription *plan, const void *input,
                               const void *output)
{
    Side out = side_of(plan, true);
    size_t samples = 16 + PRODUCTS_TO_SPEND / (out.elements / plan->batch), k[RANK + 1];
    Wide *roots[RANK] = {0};
    Tally tally = {0};

    for (int axis = 0; axis < plan->rank; axis++)
        roots[axis] = roots_of_order(4 * plan->length[axis]);
    for (size_t i = 0; i < samples && i < out.elements; i++) {
        size_t element = samples >= out.elements ? i
                         : i < 2                 ? i * (out.elements - 1)
                                                 : random_below(out.elements);
        Wide got = value_at(out.type, output, locate(&out, element, k));
        tally_add(&tally, got, defined_output(plan, roots, input, k));
    }
    for (int axis = 0; axis < plan->rank; axis++)
        free(roots[axis]);
    return tally_roundings(tally, out.type);
}

typedef HeddleStatus MakePlan(HeddleFftPlan **plan, const HeddleFftDescription *description);

static inline void transform(const Case *test, MakePlan *make_plan, const void *input,
                             size_t in_bytes, void *output, size_t out_bytes)
{
    size_t offset = test->way == MISALIGNED ? part_bytes(test->plan.type) : 0;
    HeddleFftPlan *plan = NULL;

    OK(make_plan(&plan, &test->plan));
    if (test->way == ON_HOST) {
        OK(heddle_fft_host(plan, input, output));
    } else if (test->way == IN_PLACE) {
        OnDevice both = to_device(input, in_bytes, 0);
        OK(heddle_fft(plan, both.at, both.at, NULL));
        from_device(output, both);
    } else {
        OnDevice in = to_device(input, in_bytes, offset),
                 out = to_device(output, out_bytes, offset);
        void *afterwards = poisoned(in_bytes);
        OK(heddle_fft(plan, in.at, out.at, NULL));
        from_device(output, out);
        from_device(afterwards, in);
        assert_true(memcmp(afterwards, input, in_bytes) == 0);
        free(afterwards);
    }
    heddle_fft_destroy(plan);
}

static inline void check_planned(Case test, MakePlan *make_plan)
{
    Side in = side_of(&test.plan, false), out = side_of(&test.plan, true);
    size_t in_size = heddle_type_size(in.type), in_bytes = in.reach * in_size;
    size_t out_bytes = out.reach * heddle_type_size(out.type), written = 0;

    if (test.way == IN_PLACE)
        in_bytes = out_bytes = in_bytes > out_bytes ? in_bytes : out_bytes;
    void *input = random_array(in.type, in_bytes / in_size), *output = poisoned(out_bytes);
    transform(&test, make_plan, input, in_bytes, output, out_bytes);

    for (size_t i = 0; test.way != IN_PLACE && i < out.reach; i++)
        written += !isnan(creall(value_at(out.type, output, i)));
    double error = roundings(&test.plan, input, output);
    if (!(error <= MOST_ROUNDINGS) || (test.way != IN_PLACE && written != out.elements))
        fail_msg("kind %d of length %zu: %.3g roundings; %zu of %zu elements written",
                 test.plan.kind, test.plan.length[0], error, written, out.elements);
    free(input);
    free(output);
}
