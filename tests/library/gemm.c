/* GEMM as a user calls it. gemm_tilings.c tries the kernels that might be chosen. */
#include "gemm_reference.h"

static void products_match_a_more_precise_reference(void **state)
{
    const Case cases[] = {
        {HEDDLE_F32, 100, 100, 100, 2, N, N, {1}},
        {HEDDLE_F32, 4, 4, 4, 301, N, N, {1}},
        {HEDDLE_F32, 7, 5, 3, 77, T, T, {-2}, {0.5}, .gap = 2, .offset = 1},
        {HEDDLE_F32, 33, 18, 45, 3, T, N, {0.25}, {1}, .gap = 1, .form = HOST},
        {HEDDLE_F32, 20, 24, 16, 5, N, T, {1}, .offset = 1, .form = POINTERS},
        {HEDDLE_F32, 87, 140, 1, 2, N, N, {1}},
        {HEDDLE_F64, 130, 67, 35, 1, N, T, {1}, {-1}, .offset = 1},
        {HEDDLE_F64, 1, 70, 19, 9, N, N, {3}, .shares_b = true},
        {HEDDLE_F64, 6, 8, 10, 41, T, N, {1}, {2}, .form = POINTERS},
        {HEDDLE_F64, 9, 9, 9, 4, N, N, {0}, {2}, .form = HOST},
        {HEDDLE_C32, 17, 23, 29, 3, C, R, {0.5, -1}, {2, 0.25}, .gap = 3, .offset = 1},
        {HEDDLE_C32, 3, 2, 5, 100, R, C, {1}},
        {HEDDLE_C32, 100, 100, 100, 2, N, C, {1}, {0, 1}},
        {HEDDLE_C64, 32, 32, 32, 3, N, N, {1}},
        {HEDDLE_C64, 5, 11, 0, 7, T, C, {1, 1}, {0, 1}, .offset = 1},
        {HEDDLE_F16, 8, 8, 8, 75, N, N, {1}},
        {HEDDLE_F16, 27, 13, 19, 5, T, T, {-2}, {0.5}, .gap = 2, .form = HOST},
        {HEDDLE_F16, 136, 70, 150, 2, N, T, {1}, {1}},
        {HEDDLE_BF16, 100, 100, 100, 2, N, N, {1}},
        {HEDDLE_BF16, 24, 20, 16, 7, T, N, {0.1}, .offset = 1, .form = POINTERS},
        {HEDDLE_BF16, 3, 9, 0, 4, N, N, {1}, {2}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        run_case(&cases[i]);
}

static int64_t random_size(void)
{
    const int limits[] = {4, 12, 36, 140};
    return 1 + (int64_t)random_below(limits[random_below(COUNT_OF(limits))]);
}

/* Most are large enough for blocks to take several tiles, and for the sizes to be compiled in. */
static void random_large_batches(void **state)
{
    const HeddleType types[] = {HEDDLE_F32, HEDDLE_F64, HEDDLE_C32,
                                HEDDLE_C64, HEDDLE_F16, HEDDLE_BF16};

    for (int i = 0; on_card() && i < 36; i++) {
        Case test = {types[i / 6],
                     random_size(),
                     random_size(),
                     random_size(),
                     .op_a = (HeddleOp)random_below(4),
                     .op_b = (HeddleOp)random_below(4),
                     .alpha = {1 + i % 3},
                     .beta = {i % 5 < 2},
                     .gap = (int)random_below(3),
                     .offset = i % 7 == 0,
                     .form = (Form)(i % 3)};
        test.batch = 1 + 3500000 / (test.m * test.n + test.m * test.k + test.k * test.n);
        run_case(&test);
    }
}

/* The sizes are compiled in, and odd ones move as runs of bytes. */
static void large_batches_of_halves(void **state)
{
    run_case(&(Case){HEDDLE_F16, 27, 27, 27, 1441, N, N, {1}, .offset = 1});
    run_case(&(Case){HEDDLE_BF16, 75, 49, 3, 287, T, T, {3}});
}

/* 2049 has no f16, so a sum kept in f16 would stop at 2048. */
static void halves_are_added_in_f32(void **state)
{
    enum { DEPTH = 4000 };
    static _Float16 ones[DEPTH], sum;
    HeddleGemm gemm = heddle_gemm_packed(HEDDLE_F16, 1, 1, DEPTH, 1);

    for (int i = 0; i < DEPTH; i++)
        ones[i] = 1;
    OK(heddle_gemm_host(&gemm, ones, ones, &sum));
    assert_true(sum == DEPTH);
    REFUSED(HEDDLE_ERROR_ARGUMENT, "must be f32", heddle_sum_host(HEDDLE_F16, DEPTH, ones, &sum));
}

static void infinities_and_tiny_values_behave_as_in_f32(void **state)
{
    enum { SIDE = 32, COUNT = SIDE * SIDE };
    static float a[COUNT], b[COUNT], c[COUNT];
    HeddleGemm gemm = heddle_gemm_packed(HEDDLE_F32, SIDE, SIDE, SIDE, 1);

    a[0] = INFINITY;
    a[1] = FLT_TRUE_MIN;
    a[2] = FLT_MAX;
    b[0] = 1;
    OK(heddle_gemm_host(&gemm, a, b, c));
    assert_true(c[0] == INFINITY && c[1] == FLT_TRUE_MIN && c[2] == FLT_MAX && isnan(c[SIDE]));
}

/* A wide gap makes the arrays large while the work stays small. */
static void host_batches_of_several_pieces(void **state)
{
    run_case(&(Case){HEDDLE_F64, 2, 3, 2, 12, N, N, {2}, {1}, .gap = 20000, .form = HOST});
}

static void empty_products_need_no_arrays(void **state)
{
    const int sizes[][3] = {{0, 3, 3}, {3, 0, 3}, {3, 3, 0}};

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        HeddleGemm gemm = heddle_gemm_packed(HEDDLE_F64, sizes[i][0], sizes[i][1], 3, sizes[i][2]);
        OK(heddle_gemm(&gemm, NULL, NULL, NULL, NULL));
        OK(heddle_gemm_pointers(&gemm, NULL, NULL, NULL, NULL));
        OK(heddle_gemm_host(&gemm, NULL, NULL, NULL));
    }
}

static void bad_arguments_leave_c_untouched(void **state)
{
    float host[32] = {1, 2, 3}, after[32];
    OnDevice a = to_device(host, sizeof host, 0), c = to_device(host, sizeof host, 0);
    const HeddleGemm good = heddle_gemm_packed(HEDDLE_F32, 4, 4, 4, 2);
    HeddleGemm bad;

#define WITH(change) (bad = good, bad.change, heddle_gemm(&bad, a.at, a.at, c.at, NULL))
    REFUSED(HEDDLE_ERROR_ARGUMENT, "m is negative", WITH(m = -1));
    REFUSED(HEDDLE_ERROR_UNSUPPORTED, "the limit", WITH(k = INT64_MAX));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "ldb is 3", WITH(ldb = 3));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "overlap", WITH(stride_c = 15));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "stride_a", WITH(stride_a = -16));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "larger than any memory", WITH(batch = INT64_MAX));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "type", WITH(type = HEDDLE_I32));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "real", WITH(alpha.imaginary = 1));
    REFUSED(HEDDLE_ERROR_POINTER, "allocation ends", WITH(batch = 1 << 20));
    REFUSED(HEDDLE_ERROR_POINTER, "b is null", heddle_gemm(&good, a.at, NULL, c.at, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, "host pointer", heddle_gemm(&good, host, a.at, c.at, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, "in place", heddle_gemm(&good, a.at, c.at, c.at, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, "device pointer", heddle_gemm_host(&good, host, host, c.at));
    from_device(after, c);
    from_device(NULL, a);
    assert_memory_equal(host, after, sizeof host);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_match_a_more_precise_reference),
        cmocka_unit_test(random_large_batches),
        cmocka_unit_test(large_batches_of_halves),
        cmocka_unit_test(halves_are_added_in_f32),
        cmocka_unit_test(infinities_and_tiny_values_behave_as_in_f32),
        cmocka_unit_test(host_batches_of_several_pieces),
        cmocka_unit_test(empty_products_need_no_arrays),
        cmocka_unit_test(bad_arguments_leave_c_untouched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
