/* Tilings that the cost model may choose for some size or batch, taken here whatever they cost. */
#include "kernels/gemm/launch.h" /* before cmocka, whose fail() is a macro */

#include "gemm_reference.h"

typedef struct {
    Engine engine;
    bool gathers_results;
    Tiling tiling;
    size_t matches;
} Draw;

static Draw draw;

static void consider(void *state, const Tiling *tiling)
{
    if (tiling->engine == draw.engine && tiling->gathers_results == draw.gathers_results &&
        random_below(++draw.matches) == 0)
        draw.tiling = *tiling;
}

static HeddleStatus launch_at_random(const HeddleGemm *gemm, const void *a, const void *b, void *c,
                                     HeddleStream stream)
{
    Gpu *gpu;

    TRY(gpu_current(&gpu));
    draw.matches = 0;
    draw.engine = gpu->is_hopper ? draw.engine : PLAIN_FMAS;
    tilings_visit(gpu, gemm, consider, NULL);
    assert_true(draw.matches > 0);
    return gemm_launch(gpu, &(GemmCall){*gemm, a, b, c}, &draw.tiling, stream);
}

static void results_gathered_in_shared_memory(void **state)
{
    draw = (Draw){PLAIN_FMAS, .gathers_results = true};
    run_case(
        &(Case){HEDDLE_F32, 13, 11, 2, 7333, N, T, {2}, .offset = 1, .launch = launch_at_random});
    draw = (Draw){F64_TENSOR_CORES, .gathers_results = true};
    run_case(&(Case){HEDDLE_F64, 41, 139, 3, 185, T, N, {1}, .launch = launch_at_random});
}

/* The longest list of macros: every size has several digits. */
static void all_known_sizes_reach_the_kernel(void **state)
{
    draw = (Draw){F64_TENSOR_CORES};
    run_case(
        &(Case){HEDDLE_C64, 128, 128, 1, 64, C, C, {1}, .gap = 100, .launch = launch_at_random});
}

static void three_products(void **state)
{
    draw = (Draw){THREE_PRODUCTS};
    run_case(&(Case){HEDDLE_C32, 100, 100, 67, 105, N, N, {1}, .launch = launch_at_random});
    run_case(&(Case){
        HEDDLE_C32, 65, 70, 90, 2, C, R, {0.5, -1}, {2, 1}, .gap = 1, .launch = launch_at_random});
}

enum { SIDE = 72 };
typedef float complex Square[SIDE][SIDE];

/* Unlike re + im * I, this keeps an infinite part from spoiling the other. */
static float complex complex_of(float re, float im)
{
    return __builtin_complex(re, im);
}

static void multiply_squares(Square a, Square b, Square c)
{
    Case test = {HEDDLE_C32, .launch = launch_at_random};
    HeddleGemm gemm = heddle_gemm_packed(HEDDLE_C32, SIDE, SIDE, SIDE, 1);

    draw = (Draw){THREE_PRODUCTS};
    multiply(&test, &gemm, (Matrices){HEDDLE_C32, (char *)a, sizeof(Square)},
             (Matrices){HEDDLE_C32, (char *)b, sizeof(Square)},
             (Matrices){HEDDLE_C32, (char *)c, sizeof(Square)});
}

/* Gauss's difference would lose an imaginary part like that of a complex-step derivative, and make
 * a NaN of an infinite one. Only one row has either, so the rest of its tile has no doubts. */
static void three_products_keep_tiny_and_infinite_parts(void **state)
{
    static Square a, b, c;

    for (int i = 0; i < SIDE * SIDE; i++) {
        a[i / SIDE][i % SIDE] = complex_of(1, i % SIDE == SIDE - 1 ? 0x1p-80F : 1);
        b[i / SIDE][i % SIDE] = 1;
    }
    multiply_squares(a, b, c);
    assert_true(c[SIDE - 1][SIDE - 1] == complex_of(SIDE, SIDE * 0x1p-80F) &&
                c[0][0] == complex_of(SIDE, SIDE));

    for (int i = 0; i < SIDE * SIDE; i++) {
        a[i / SIDE][i % SIDE] = i == 0 ? complex_of(INFINITY, 0) : complex_of(1, 1);
        b[i / SIDE][i % SIDE] = complex_of(2, 1);
    }
    multiply_squares(a, b, c);
    assert_true(c[5][0] == complex_of(INFINITY, INFINITY) && c[5][1] == complex_of(SIDE, 3 * SIDE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_gathered_in_shared_memory),
        cmocka_unit_test(all_known_sizes_reach_the_kernel),
        cmocka_unit_test(three_products),
        cmocka_unit_test(three_products_keep_tiny_and_infinite_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
