/* libheddle beside a program's own use of CUDA: its contexts, streams and graphs. */
#include "driver.h"

enum { COUNT = 10000, STREAMS = 20 };

static double *filled_with(double value)
{
    static double values[COUNT];

    for (int i = 0; i < COUNT; i++)
        values[i] = value;
    return values;
}

/* One row, long enough to need scratch memory. */
static HeddleSparse *row_of_ones(void)
{
    static int32_t starts[] = {0, COUNT}, columns[COUNT];
    HeddleSparseInput input = {HEDDLE_F64, HEDDLE_SPARSE_AUTO, 1, COUNT, COUNT, 0, starts,
                               columns,    filled_with(1)};
    HeddleSparse *matrix;

    for (int i = 0; i < COUNT; i++)
        columns[i] = i;
    OK(heddle_sparse_from_csr(&input, &matrix, NULL));
    return matrix;
}

/* This comes first, so that the kernels are compiled and loaded during the capture. */
static void a_graph_replays_every_call(void **state)
{
    HeddleGemm gemm = heddle_gemm_packed(HEDDLE_F64, 1, 1, 8, 1);
    HeddleSparse *matrix = row_of_ones();
    double results[3] = {0};
    OnDevice x = to_device(filled_with(0), COUNT * sizeof(double), 0);
    OnDevice out = to_device(results, sizeof results, 0);
    CUstream stream;
    CUgraph graph;
    CUgraphExec runnable;

    CU(cuStreamCreate, &stream, CU_STREAM_DEFAULT);
    CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    OK(heddle_sum(HEDDLE_F64, COUNT, x.at, out.at, stream));
    OK(heddle_gemm(&gemm, x.at, x.at, (double *)out.at + 1, stream));
    OK(heddle_spmv(matrix, 2, x.at, 0, (double *)out.at + 2, stream));
    CU(cuStreamEndCapture, stream, &graph);
    CU(cuGraphInstantiateWithFlags, &runnable, graph, 0);
    for (int value = 1; value <= 3; value++) {
        OK(heddle_upload(x.at, filled_with(value), x.bytes, stream));
        CU(cuGraphLaunch, runnable, stream);
        OK(heddle_download(results, out.at, sizeof results, stream));
        assert_true(results[0] == value * COUNT && results[1] == 8 * value * value &&
                    results[2] == 2 * value * COUNT);
    }
    CU(cuGraphExecDestroy, runnable);
    CU(cuGraphDestroy, graph);
    CU(cuStreamDestroy, stream);
    OK(heddle_sparse_destroy(matrix));
    from_device(NULL, x);
    from_device(NULL, out);
}

/* There are more of them than lasting workspaces. */
static void streams_do_not_disturb_each_other(void **state)
{
    double sums[STREAMS] = {0};
    OnDevice x = to_device(filled_with(1), COUNT * sizeof(double), 0);
    OnDevice out = to_device(sums, sizeof sums, 0);
    CUstream streams[STREAMS];

    for (int i = 0; i < STREAMS; i++)
        CU(cuStreamCreate, &streams[i], CU_STREAM_NON_BLOCKING);
    for (int i = 0; i < 2 * STREAMS; i++)
        OK(heddle_sum(HEDDLE_F64, COUNT - i, x.at, (double *)out.at + i % STREAMS,
                      streams[i % STREAMS]));
    for (int i = 0; i < STREAMS; i++) {
        OK(heddle_synchronize(streams[i]));
        CU(cuStreamDestroy, streams[i]);
    }
    from_device(sums, out);
    from_device(NULL, x);
    for (int i = 0; i < STREAMS; i++)
        assert_true(sums[i] == COUNT - STREAMS - i);
}

static void work_goes_to_the_callers_context(void **state)
{
    HeddleSparse *matrix = row_of_ones();
    CUcontext own, current;
    double result = 0;

    CU(cuCtxCreate, &own, NULL, 0, 0);
    OK(heddle_sum_host(HEDDLE_F64, COUNT, filled_with(2), &result));
    assert_true(result == 2 * COUNT);
    REFUSED(HEDDLE_ERROR_ARGUMENT, "context",
            heddle_spmv_host(matrix, 1, filled_with(1), 0, &result));
    CU(cuCtxPopCurrent, &current);
    assert_ptr_equal(current, own);
    CU(cuCtxDestroy, own);
    OK(heddle_sparse_destroy(matrix));
}

static void a_reset_device_gets_new_kernels(void **state)
{
    CUcontext primary;
    double sum = 0;

    CU(cuDevicePrimaryCtxReset, 0);
    CU(cuDevicePrimaryCtxRetain, &primary, 0);
    CU(cuCtxSetCurrent, primary);
    OK(heddle_sum_host(HEDDLE_F64, COUNT, filled_with(3), &sum));
    assert_true(sum == 3 * COUNT);
}

/* Its tables went with the context, and their addresses may be in use again. */
static void a_plan_from_before_a_reset_frees_nothing(void **state)
{
    HeddleFftPlan *plan;
    CUcontext primary;
    void *blocks[16];

    OK(heddle_fft_plan(&plan, &(HeddleFftDescription){HEDDLE_DCT_II, HEDDLE_F64, 1, {8}, 1}));
    CU(cuDevicePrimaryCtxReset, 0);
    CU(cuDevicePrimaryCtxRetain, &primary, 0);
    CU(cuCtxSetCurrent, primary);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        OK(heddle_allocate(&blocks[i], 64));
    REFUSED(HEDDLE_ERROR_POINTER, "plan is null", heddle_fft(NULL, NULL, NULL, NULL));
    heddle_fft_destroy(plan);
    assert_string_equal(heddle_last_error(), "plan is null");
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        OK(heddle_free(blocks[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_replays_every_call),
        cmocka_unit_test(streams_do_not_disturb_each_other),
        cmocka_unit_test(work_goes_to_the_callers_context),
        cmocka_unit_test(a_reset_device_gets_new_kernels),
        cmocka_unit_test(a_plan_from_before_a_reset_frees_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
