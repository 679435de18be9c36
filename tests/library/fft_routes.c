/* Any route that the planner weighs may win for some size, batch or card, so all must be right.
 * Here the planner's costs are random. FFT_ROUTES=N tries N random transforms in place of a few. */
#include "kernels/fft/plan.h" /* before cmocka, whose fail() is a macro */

#include "base/random.h"
#include "fft_definitions.h"

#include <stdio.h>

/* What a case asks of its route. A trip that goes against it costs far more. */
typedef struct {
    size_t longest_factor; /* or 0 */
    size_t cluster;        /* of a pair; 0 for no pairs */
    bool by_rader, is_chirped, is_staged;
} Wish;

static Wish wish;
static uint64_t salt;
static Wish granted;

static double random_cost(const Planner *planner, const Trip *trip)
{
    uint64_t bits = salt;
    double cost = 1e20;

    for (const Tiling *tiling = trip->tilings; tiling <= last_tiling(trip); tiling++) {
        const uint64_t features[] = {tiling->pass.factor,     tiling->lines,
                                     tiling->stages.radix[0], tiling->stages.radix[1],
                                     tiling->staged_in,       tiling->staged_out,
                                     trip->threads,           trip->prefetches};
        for (size_t i = 0; i < COUNT_OF(features); i++)
            bits = ((bits ^ bits >> 29) + features[i]) * RANDOM_STEP;
        cost *= wish.longest_factor && tiling->pass.factor > wish.longest_factor ? 1e6 : 1;
        cost *= tiling->stages.shared_prime > 1 && wish.by_rader ? 1e3 : 1;
        cost *= tiling->method == BY_RADER && !wish.by_rader ? 1e3 : 1;
        cost *= is_chirped(&tiling->pass.whole) != wish.is_chirped ? 1e9 : 1;
    }
    cost *= trip->pass_count == 1 ? 10 : trip->cluster == wish.cluster ? 1 : 1e3;
    cost *= is_staged(trip) != wish.is_staged ? 3 : 1;
    return cost * (1 + (double)(bits >> 11) * 0x1p-53);
}

static HeddleStatus plan_at_random(HeddleFftPlan **plan, const HeddleFftDescription *description)
{
    Planner planner = {.cost = random_cost};

    salt = random_bits();
    TRY(gpu_current(&planner.gpu));
    TRY(fft_plan_with(&planner, plan, description));
    granted = (Wish){0};
    for (const Trip *trip = (*plan)->trips; trip < (*plan)->trips + (*plan)->trip_count; trip++) {
        granted.cluster = MAX(granted.cluster, trip->pass_count == 2 ? trip->cluster : 0);
        granted.is_staged |= is_staged(trip);
        for (const Tiling *tiling = trip->tilings; tiling <= last_tiling(trip); tiling++) {
            granted.longest_factor = MAX(granted.longest_factor, tiling->pass.factor);
            granted.by_rader |= tiling->method == BY_RADER;
            granted.is_chirped |= is_chirped(&tiling->pass.whole);
        }
    }
    return HEDDLE_OK;
}

static void each_kind_of_route(void **state)
{
    const struct {
        Case test;
        Wish wish;
    } routes[] = {
        {{{HEDDLE_FFT_FORWARD, HEDDLE_C32, 1, {3 * 4096}, 2}, IN_PLACE}, {.cluster = 4}},
        {{{HEDDLE_FFT_REAL_FORWARD, HEDDLE_F64, 1, {2 * 45 * 75}, 2}}, {75, .cluster = 2}},
        {{{HEDDLE_DCT_II, HEDDLE_F32, 2, {96, 80}, 2}}, {.cluster = 2}},
        {{{HEDDLE_FFT_REAL_INVERSE, HEDDLE_F32, 2, {20, 18}, 3}},
         {.cluster = 1, .is_staged = true}},
        {{{HEDDLE_FFT_REAL_FORWARD, HEDDLE_F32, 1, {2 * 210}, 2}}, {7}},
        {{{HEDDLE_DCT_II, HEDDLE_F32, 1, {2 * 105}, 2, .in = {{2}, 1}}}, {7}},
        {{{HEDDLE_DCT_II, HEDDLE_F32, 1, {32}, 37}}, {.is_staged = true}},
        {{{HEDDLE_DCT_III, HEDDLE_F32, 1, {9 * 11 * 13}, 2}}, {99}},
        {{{HEDDLE_FFT_REAL_FORWARD, HEDDLE_F32, 1, {3 * 157}, 3}},
         {.cluster = 1, .by_rader = true}},
        {{{HEDDLE_DCT_II, HEDDLE_F64, 1, {2 * 43}, 9}}, {.by_rader = true, .is_staged = true}},
        {{{HEDDLE_FFT_REAL_INVERSE, HEDDLE_F32, 1, {5 * 83}, 5}, MISALIGNED}, {.is_staged = true}},
        {{{HEDDLE_FFT_REAL_FORWARD, HEDDLE_F32, 1, {2 * 167}, 2}}, {32, .is_chirped = true}},
        {{{HEDDLE_FFT_INVERSE, HEDDLE_C32, 1, {227}, 1}}, {8, .is_chirped = true}},
    };
    Gpu *gpu;

    OK(gpu_current(&gpu));
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        wish = routes[i].wish;
        check_planned(routes[i].test, plan_at_random);
        if (wish.longest_factor)
            assert_in_range(granted.longest_factor, 1, wish.longest_factor);
        assert_true(granted.cluster == wish.cluster || (wish.cluster > 1 && !gpu->is_hopper));
        assert_true(granted.by_rader == wish.by_rader && granted.is_chirped == wish.is_chirped);
        assert_true(granted.is_staged || !wish.is_staged);
    }
}

static size_t random_length(size_t longest)
{
    const size_t factors[] = {2, 2, 2, 2, 3, 3, 4, 5, 7, 8, 11, 13, 31, 37, 83, 151, 167};
    size_t length = 1;

    for (size_t turns = 1 + random_below(12); turns > 0; turns--) {
        size_t factor = factors[random_below(COUNT_OF(factors))];
        length *= length * factor <= longest ? factor : 1;
    }
    return length;
}

/* Dense, with gaps, or with the batch as the fastest axis. */
static HeddleFftLayout random_layout(const HeddleFftDescription *plan)
{
    size_t style = random_below(6), stride = style == 0 ? plan->batch : style == 1 ? 2 : 1;
    HeddleFftLayout layout = {0};

    for (int axis = plan->rank - 1; style < 3 && axis >= 0; axis--) {
        layout.stride[axis] = stride;
        stride = stride * plan->length[axis] + (style == 2 ? 1 + random_below(3) : 0);
    }
    layout.distance = style == 0 ? 1 : style < 3 ? stride : 0;
    return layout;
}

static Case random_case(void)
{
    const size_t longest[] = {30000, 180, 32};
    Case test = {{random_below(HEDDLE_DCT_III + 1), random_below(4) ? HEDDLE_F32 : HEDDLE_F64,
                  .rank = random_below(3) ? 1 : 2 + !random_below(3), .scaling = random_below(3)},
                 random_below(ON_HOST + 1)};
    HeddleFftDescription *plan = &test.plan;
    size_t elements = 1;

    for (int axis = 0; axis < plan->rank; axis++)
        elements *= plan->length[axis] = random_length(longest[plan->rank - 1]);
    plan->batch = 1 + random_below(2 + 4000 / elements);
    plan->in = random_layout(plan);
    plan->out = test.way == IN_PLACE ? plan->in : random_layout(plan);
    if (test.way == IN_PLACE &&
        (plan->kind == HEDDLE_FFT_REAL_FORWARD || plan->kind == HEDDLE_FFT_REAL_INVERSE))
        test.way = APART;
    return test;
}

static void random_routes(void **state)
{
    const char *wanted = getenv("FFT_ROUTES");

    for (long left = wanted ? strtol(wanted, NULL, 10) : on_card() ? 20 : 6; left > 0; left--) {
        Case test = random_case();
        wish = (Wish){random_below(2) ? 0 : 8 << random_below(6), 1 << random_below(4) >> 1,
                      random_below(2), !random_below(4), random_below(2)};
        printf("kind %d, type %d, %zu of %zu x %zu x %zu\n", test.plan.kind, test.plan.type,
               test.plan.batch, test.plan.length[0], test.plan.length[1], test.plan.length[2]);
        check_planned(test, plan_at_random);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_route),
        cmocka_unit_test(random_routes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
