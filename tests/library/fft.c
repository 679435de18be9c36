/* FFT and DCT plans as they are chosen for a user. fft_routes.c tries those that might be. */
#include "fft_definitions.h"

static void check(Case test)
{
    check_planned(test, heddle_fft_plan);
}

static void check_all(const Case cases[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        check(cases[i]);
}

static void complex_lines(void **state)
{
    const Case cases[] = {
        {{HEDDLE_FFT_FORWARD, HEDDLE_C32, 1, {1}, 3}},
        {{HEDDLE_FFT_INVERSE, HEDDLE_C64, 1, {13}, 131, HEDDLE_SCALE_BY_LENGTH}, MISALIGNED},
        {{HEDDLE_FFT_FORWARD, HEDDLE_C32, 1, {1000}, 3}, IN_PLACE},
        {{HEDDLE_FFT_INVERSE, HEDDLE_C32, 1, {1000}, 3, HEDDLE_SCALE_ORTHONORMAL}, ON_HOST},
        {{HEDDLE_FFT_INVERSE, HEDDLE_C32, 1, {37}, 19}},
        {{HEDDLE_FFT_FORWARD, HEDDLE_C64, 1, {899}, 17}},
        {{HEDDLE_FFT_FORWARD, HEDDLE_C64, 1, {16384}, 2}, IN_PLACE},
        {{HEDDLE_FFT_INVERSE, HEDDLE_C64, 1, {8191}, 2}},
        {{HEDDLE_FFT_FORWARD, HEDDLE_C32, 1, {21}, 11, .in = {{12}, 1}, .out = {{2}, 43}}, ON_HOST},
    };
    check_all(cases, COUNT_OF(cases));
}

static void real_lines(void **state)
{
    const Case cases[] = {
        {{HEDDLE_FFT_REAL_FORWARD, HEDDLE_F32, 1, {74}, 5, .in.distance = 75}},
        {{HEDDLE_FFT_REAL_FORWARD, HEDDLE_F64, 1, {45}, 7, HEDDLE_SCALE_ORTHONORMAL}},
        {{HEDDLE_FFT_REAL_INVERSE, HEDDLE_F32, 1, {35}, 4, HEDDLE_SCALE_BY_LENGTH}},
        {{HEDDLE_FFT_REAL_INVERSE, HEDDLE_F64, 1, {32768}, 2, .out.distance = 32770}, IN_PLACE},
    };
    check_all(cases, COUNT_OF(cases));
}

static void several_axes(void **state)
{
    const Case cases[] = {
        {{HEDDLE_FFT_INVERSE, HEDDLE_C32, 3, {3, 5, 6}, 2, HEDDLE_SCALE_BY_LENGTH}},
        {{HEDDLE_FFT_REAL_FORWARD, HEDDLE_F32, 2, {5120, 6}, 1, .in.stride = {8}}, IN_PLACE},
        {{HEDDLE_FFT_REAL_INVERSE, HEDDLE_F32, 2, {7, 12}, 3}},
    };
    check_all(cases, COUNT_OF(cases));
}

/* With a batch to fill the card, long lines and planes take one trip through a cluster. */
static void large_batches(void **state)
{
    check((Case){{HEDDLE_FFT_FORWARD, HEDDLE_C32, 1, {65536}, 24}});
    check((Case){{HEDDLE_FFT_REAL_FORWARD, HEDDLE_F32, 1, {65536}, 40}});
    check((Case){{HEDDLE_FFT_REAL_INVERSE, HEDDLE_F32, 3, {64, 64, 64}, 4}});
}

static void cosine_transforms(void **state)
{
    const Case cases[] = {
        {{HEDDLE_DCT_II, HEDDLE_F32, 2, {8, 15}, 5, HEDDLE_SCALE_ORTHONORMAL}, IN_PLACE},
        {{HEDDLE_DCT_III, HEDDLE_F64, 2, {9, 64}, 2, HEDDLE_SCALE_ORTHONORMAL}},
        {{HEDDLE_DCT_III, HEDDLE_F32, 1, {82}, 3, HEDDLE_SCALE_BY_LENGTH}},
        {{HEDDLE_DCT_II, HEDDLE_F64, 1, {32768}, 2}},
    };
    check_all(cases, COUNT_OF(cases));
}

/* The card has time for every kind at lengths of every sort. */
static void every_path_on_the_card(void **state)
{
    const size_t shapes[][RANK] = {{2},      {899},     {4096},    {10007},    {100003},
                                   {200006}, {3 << 17}, {8192, 9}, {70001, 3}, {17, 37, 22}};
    if (!on_card())
        return;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        for (HeddleFftKind kind = HEDDLE_FFT_FORWARD; kind <= HEDDLE_DCT_III; kind++) {
            const size_t *n = shapes[i];
            check((Case){{kind,
                          (i + kind) % 2 ? HEDDLE_F64 : HEDDLE_F32,
                          1 + !!n[1] + !!n[2],
                          {n[0], n[1], n[2]},
                          1 + i % 3,
                          i % 3}});
        }
    }
}

static void bad_descriptions(void **state)
{
    HeddleFftPlan *plan = NULL;

#define PLAN(...) heddle_fft_plan(&plan, &(HeddleFftDescription){__VA_ARGS__})
    REFUSED(HEDDLE_ERROR_POINTER, "description", heddle_fft_plan(&plan, NULL));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "rank is 0", PLAN(.length = {8}));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "kind 6", PLAN(.kind = 6, .rank = 1));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "floating", PLAN(.type = HEDDLE_I32, .rank = 1));
    REFUSED(HEDDLE_ERROR_UNSUPPORTED, "only GEMM", PLAN(.type = HEDDLE_F16, .rank = 1));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "scaling", PLAN(.rank = 1, .scaling = 3));
    REFUSED(HEDDLE_ERROR_UNSUPPORTED, "length[1]", PLAN(.rank = 2, .length = {2, -1}));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "negative", PLAN(.rank = 1, .length = {8}, .batch = -1));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "overlap",
            PLAN(.rank = 1, .length = {8}, .batch = 2, .out.distance = 7));
    assert_null(plan);

    OK(PLAN(.rank = 2, .length = {0, 8}, .batch = 1));
    OK(heddle_fft(plan, NULL, NULL, NULL));
    OK(heddle_fft_host(plan, NULL, NULL));
    heddle_fft_destroy(plan);
}

static void bad_arrays(void **state)
{
    double host[7 * 46] = {0}, afterwards[COUNT_OF(host)];
    OnDevice in = to_device(host, sizeof host, 0), out = to_device(host, sizeof host, 0);
    HeddleFftPlan *plan = NULL;

    OK(PLAN(HEDDLE_FFT_REAL_FORWARD, HEDDLE_F64, 1, {45}, 7));
    REFUSED(HEDDLE_ERROR_POINTER, "plan is null", heddle_fft(NULL, in.at, out.at, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, "host pointer", heddle_fft(plan, host, out.at, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, "out needs", heddle_fft(plan, in.at, (char *)out.at + 8, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, "overlap", heddle_fft(plan, (char *)out.at + 8, out.at, NULL));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "in place", heddle_fft(plan, out.at, out.at, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, "device pointer", heddle_fft_host(plan, in.at, host));
    heddle_fft_destroy(plan);
    from_device(NULL, in);
    from_device(afterwards, out);
    assert_memory_equal(afterwards, host, sizeof host);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(complex_lines),     cmocka_unit_test(real_lines),
        cmocka_unit_test(several_axes),      cmocka_unit_test(large_batches),
        cmocka_unit_test(cosine_transforms), cmocka_unit_test(every_path_on_the_card),
        cmocka_unit_test(bad_descriptions),  cmocka_unit_test(bad_arrays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
