/* Breaks a transform into axes, and puts their trips in the plan. */
#include "kernels/fft/plan.h"
#include "kernels/fft/route.h"
#include "kernels/fft/stages.h"

#include <math.h>
#include <stdlib.h>

static LineKind kind_along(const HeddleFftDescription *wanted, int axis)
{
    bool is_last = axis == wanted->rank - 1;

    switch (wanted->kind) {
    case HEDDLE_FFT_REAL_FORWARD:
        return is_last ? FROM_REAL : COMPLEX;
    case HEDDLE_FFT_REAL_INVERSE:
        return is_last ? TO_REAL : COMPLEX;
    case HEDDLE_DCT_II:
        return DCT_II;
    case HEDDLE_DCT_III:
        return DCT_III;
    default:
        return COMPLEX;
    }
}

static double scale_along(const HeddleFftDescription *wanted, int axis)
{
    double period = (double)wanted->length[axis] * (wanted->kind >= HEDDLE_DCT_II ? 2 : 1);

    if (wanted->scaling == HEDDLE_SCALE_NONE)
        return 1;
    return wanted->scaling == HEDDLE_SCALE_BY_LENGTH ? 1 / period : 1 / sqrt(period);
}

/* How many points the axis has while the other axes are being transformed. */
static size_t kept_length(const HeddleFftDescription *wanted, int axis)
{
    LineKind kind = kind_along(wanted, axis);

    return kind == FROM_REAL || kind == TO_REAL ? wanted->length[axis] / 2 + 1
                                                : wanted->length[axis];
}

static HeddleFftLayout layout_of(const HeddleFftDescription *wanted, Buffer buffer)
{
    HeddleFftLayout dense = {.distance = 1};

    if (buffer != SPECTRUM)
        return buffer == INPUT ? wanted->in : wanted->out;
    for (int axis = wanted->rank - 1; axis >= 0; axis--) {
        dense.stride[axis] = dense.distance;
        dense.distance *= kept_length(wanted, axis);
    }
    return dense;
}

static Transform transform_along(const HeddleFftPlan *plan, int axis)
{
    const HeddleFftDescription *wanted = &plan->description;
    LineKind kind = kind_along(wanted, axis);
    size_t length = wanted->length[axis];
    size_t points = kind != COMPLEX && length % 2 == 0 ? length / 2 : length;
    bool is_inverse = wanted->kind == HEDDLE_FFT_INVERSE || wanted->kind == HEDDLE_FFT_REAL_INVERSE;
    double first_cosine = kind == DCT_II ? M_SQRT1_2 : M_SQRT2;

    return (Transform){kind,
                       plan->real_bytes,
                       length,
                       points,
                       .padded = points,
                       .scale = scale_along(wanted, axis),
                       .sign = is_inverse ? -1 : 1,
                       .first_cosine =
                           wanted->scaling == HEDDLE_SCALE_ORTHONORMAL ? first_cosine : 1};
}

/* The other axes come last one first, so each of the last two has the other as its first
 * dimension. */
static Pass lines_along(const HeddleFftPlan *plan, int axis, Buffer from, Buffer to)
{
    const HeddleFftDescription *wanted = &plan->description;
    HeddleFftLayout in = layout_of(wanted, from), out = layout_of(wanted, to);
    Pass lines = {transform_along(plan, axis),
                  .in_step = in.stride[axis],
                  .out_step = out.stride[axis],
                  .from = from,
                  .to = to,
                  .scratch_points = to == SPECTRUM ? out.distance * wanted->batch : 0};

    for (int other = wanted->rank - 1; other >= 0; other--)
        if (other != axis)
            lines.dimensions[lines.dimension_count++] =
                (Dimension){kept_length(wanted, other), in.stride[other], out.stride[other]};
    if (wanted->batch > 1)
        lines.dimensions[lines.dimension_count++] =
            (Dimension){wanted->batch, in.distance, out.distance, .holds_batch = true};
    return lines;
}

static HeddleStatus add_trip(HeddleFftPlan *plan, const Trip *trip)
{
    const Pass *last = &last_tiling(trip)->pass;
    size_t batch = plan->description.batch;

    if (last->dimensions[0].count > INT32_MAX || fft_trip_blocks(trip, batch, batch) > INT32_MAX)
        return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "the transform has too many lines for one launch");
    plan->scratch_points[last->to] = MAX(plan->scratch_points[last->to], last->scratch_points);
    plan->scratch_interleaves_batch |= last->scratch_interleaves_batch;
    plan->trips[plan->trip_count] = *trip;
    return fft_trip_kernel(plan->gpu, trip, true, &plan->kernels[plan->trip_count++]);
}

/* Puts the last two axes in one trip, if that is cheaper than their own routes. */
static void join_plane(const Planner *planner, const Pass lines[2], Route routes[2])
{
    Pass passes[2];
    TripSearch search = {planner, .cost = INFINITY};

    for (int i = 0; i < 2; i++) {
        if (!fft_block_can_do(lines[i].whole.points))
            return;
        fft_split(&lines[i], &(Factors){{lines[i].whole.points}, 1}, &passes[i]);
    }
    fft_search_pair(&search, &passes[0], &passes[1]);
    if (search.cost < routes[0].cost + routes[1].cost) {
        routes[0].trips[0] = search.trip;
        routes[0].trip_count = 1;
        routes[1].trip_count = 0;
    }
}

/* The real axis comes first on the way to a spectrum, and last on the way back. */
static HeddleStatus add_routes(HeddleFftPlan *plan, const Planner *planner, Route routes[])
{
    int last = plan->description.rank - 1;
    bool ends_real = plan->description.kind == HEDDLE_FFT_REAL_INVERSE;
    Pass lines[HEDDLE_FFT_MAX_RANK];

    for (int i = 0; i <= last; i++) {
        lines[i] = lines_along(plan, ends_real ? i : last - i, i == 0 ? INPUT : lines[i - 1].to,
                               ends_real && i < last ? SPECTRUM : OUTPUT);
        TRY(fft_choose_route(planner, lines[i], &routes[i]));
    }
    if (last > 0)
        join_plane(planner, &lines[ends_real ? last - 1 : 0], &routes[ends_real ? last - 1 : 0]);
    for (Route *route = routes; route <= routes + last; route++) {
        TRY(fft_add_tables(route, plan->tables, &plan->table_count));
        for (int i = 0; i < route->trip_count; i++)
            TRY(add_trip(plan, &route->trips[i]));
    }
    return HEDDLE_OK;
}

HeddleStatus fft_add_trips(HeddleFftPlan *plan, const Planner *planner)
{
    Route *routes = calloc(plan->description.rank, sizeof *routes);
    HeddleStatus status = routes ? add_routes(plan, planner, routes) : OUT_OF_HOST_MEMORY();

    free(routes);
    return status;
}
