/* Which memory each call takes: another card's, and a graph's own. */
#include "driver.h"

#include <math.h>
#include <sys/mman.h>

enum { COUNT = 8, BYTES = COUNT * sizeof(double), MAPPED_BYTES = 2 << 20 };

typedef enum { SUM, DOT, MINIMUM, MAXIMUM, GEMM, SPMV, FFT, FIR, FIR_CHUNK, CALLS } Call;

static const double ones[COUNT] = {1, 1, 1, 1, 1, 1, 1, 1};
/* What each call makes of them, in its first output. */
static const double answers[CALLS] = {8, 8, 1, 1, 8, 2, 16, 2, 2};
static const int32_t starts[] = {0, 2}, columns[] = {0, 1};

static HeddleSparse *matrix;
static HeddleFftPlan *transform;
static HeddleFirPlan *filter;
static void *own_in, *own_out, *history;
static CUcontext cards[2];

static HeddleStatus call(Call which, const void *in, void *out, CUstream stream)
{
    HeddleGemm gemm = heddle_gemm_packed(HEDDLE_F64, 1, 1, COUNT, 1);

    switch (which) {
    case SUM:
        return heddle_sum(HEDDLE_F64, COUNT, in, out, stream);
    case DOT:
        return heddle_dot(HEDDLE_F64, COUNT, own_in, in, out, stream);
    case MINIMUM:
        return heddle_min(HEDDLE_F64, COUNT, in, out, stream);
    case MAXIMUM:
        return heddle_max(HEDDLE_F64, COUNT, in, out, stream);
    case GEMM:
        return heddle_gemm(&gemm, in, in, out, stream);
    case SPMV:
        return heddle_spmv(matrix, 1, in, 0, out, stream);
    case FFT:
        return heddle_fft(transform, in, out, stream);
    case FIR:
        return heddle_fir(filter, in, out, stream);
    default:
        CU(cuMemsetD8Async, (CUdeviceptr)history, 0, BYTES, stream);
        return heddle_fir_chunk(filter, in, out, COUNT, history, stream);
    }
}

static HeddleSparseInput sparse_input(const void *values)
{
    return (HeddleSparseInput){HEDDLE_F64, HEDDLE_SPARSE_AUTO, 1, COUNT, 2, 0, starts, columns,
                               values};
}

static int set_up(void **state)
{
    HeddleSparseInput input = sparse_input(ones);

    OK(heddle_sparse_from_csr(&input, &matrix, NULL));
    OK(heddle_fft_plan(&transform,
                       &(HeddleFftDescription){HEDDLE_DCT_II, HEDDLE_F64, 1, {COUNT}, 1}));
    OK(heddle_fir_plan(
        &filter, &(HeddleFirDescription){
                     HEDDLE_F64, 1, {COUNT}, 1, {2}, (double[]){2, 1}, .mode = HEDDLE_FIR_CAUSAL}));
    own_in = to_device(ones, BYTES, 0).at;
    own_out = to_device(ones, BYTES, 0).at;
    history = to_device(ones, BYTES, 0).at;
    CU(cuCtxGetCurrent, &cards[0]);
    return 0;
}

static int tear_down(void **state)
{
    OK(heddle_sparse_destroy(matrix));
    heddle_fft_destroy(transform);
    heddle_fir_destroy(filter);
    OK(heddle_free(own_in));
    OK(heddle_free(own_out));
    OK(heddle_free(history));
    return 0;
}

static void expect_answer(Call which, const void *out, CUstream stream)
{
    double first = 0;

    OK(heddle_download(&first, out, sizeof first, stream));
    assert_true(fabs(first - answers[which]) < 1e-12);
}

static void expect_usable(void *memory)
{
    for (Call which = 0; which < CALLS; which++) {
        OK(heddle_upload(memory, ones, BYTES, NULL));
        OK(call(which, memory, own_out, NULL));
        expect_answer(which, own_out, NULL);
        OK(call(which, own_in, memory, NULL));
        expect_answer(which, memory, NULL);
    }
}

static void expect_refused(void *memory, const char *words, CUstream stream)
{
    for (Call which = 0; which < CALLS; which++) {
        REFUSED(HEDDLE_ERROR_POINTER, words, call(which, memory, own_out, stream));
        REFUSED(HEDDLE_ERROR_POINTER, words, call(which, own_in, memory, stream));
    }
}

static void expect_out_of_reach(void *memory)
{
    const char *words = "is on card 1, but the current card is 0";
    HeddleGemm gemm = heddle_gemm_packed(HEDDLE_F64, 1, 1, 1, 1);
    HeddleSparseInput input = sparse_input(memory);
    HeddleSparse *unmade;
    double host[COUNT];

    expect_refused(memory, words, NULL);
    REFUSED(HEDDLE_ERROR_POINTER, words,
            heddle_gemm_pointers(&gemm, (const void **)memory, (const void **)own_in,
                                 (void **)own_out, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, words,
            heddle_fir_chunk(filter, own_in, own_out, COUNT, memory, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, words, heddle_sparse_from_csr(&input, &unmade, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, words, heddle_upload(memory, ones, BYTES, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, words, heddle_download(host, memory, BYTES, NULL));
}

/* Skips the test unless card 0 can be given access to a card 1. */
static void enter_second_card(void)
{
    int count = 0, can_access = 0;

    CU(cuDeviceGetCount, &count);
    if (count > 1)
        CU(cuDeviceCanAccessPeer, &can_access, 0, 1);
    if (!can_access) {
        assert_true(on_card());
        skip();
    }
    CU(cuDevicePrimaryCtxRetain, &cards[1], 1);
    CU(cuCtxSetCurrent, cards[1]);
}

static CUmemAccessDesc grant(int card, CUmemAccess_flags flags)
{
    return (CUmemAccessDesc){{CU_MEM_LOCATION_TYPE_DEVICE, card}, flags};
}

static void another_cards_memory_needs_peer_access(void **state)
{
    void *memory;

    enter_second_card();
    OK(heddle_allocate(&memory, BYTES));
    CU(cuCtxSetCurrent, cards[0]);
    expect_out_of_reach(memory);
    CU(cuCtxEnablePeerAccess, cards[1], 0);
    expect_usable(memory);
    CU(cuCtxDisablePeerAccess, cards[1]);
    expect_out_of_reach(memory);
    OK(heddle_free(memory));
}

static void another_cards_pool_needs_a_grant(void **state)
{
    CUmemAccessDesc access = grant(0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    CUmemoryPool pool;
    void *memory;

    enter_second_card();
    CU(cuDeviceGetDefaultMemPool, &pool, 1);
    CU(cuMemAllocAsync, (CUdeviceptr *)&memory, BYTES, NULL);
    OK(heddle_synchronize(NULL));
    CU(cuCtxSetCurrent, cards[0]);
    CU(cuCtxEnablePeerAccess, cards[1], 0);
    expect_out_of_reach(memory);
    CU(cuCtxDisablePeerAccess, cards[1]);
    CU(cuMemPoolSetAccess, pool, &access, 1);
    expect_usable(memory);
    OK(heddle_free(memory));
}

static void *map_memory_of(int card)
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, card}};
    CUmemGenericAllocationHandle handle;
    void *memory;

    CU(cuMemAddressReserve, (CUdeviceptr *)&memory, MAPPED_BYTES, 0, 0, 0);
    CU(cuMemCreate, &handle, MAPPED_BYTES, &properties, 0);
    CU(cuMemMap, (CUdeviceptr)memory, MAPPED_BYTES, 0, handle, 0);
    CU(cuMemRelease, handle);
    return memory;
}

static void set_access(void *memory, CUmemAccessDesc access)
{
    CU(cuMemSetAccess, (CUdeviceptr)memory, MAPPED_BYTES, &access, 1);
}

static void grant_in_steps_and_unmap(void *memory)
{
    set_access(memory, grant(0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
    expect_usable(memory);
    OK(heddle_upload(memory, ones, BYTES, NULL));
    set_access(memory, grant(0, CU_MEM_ACCESS_FLAGS_PROT_READ));
    for (Call which = 0; which < CALLS; which++) {
        REFUSED(HEDDLE_ERROR_POINTER, "read-only", call(which, own_in, memory, NULL));
        OK(call(which, memory, own_out, NULL));
        expect_answer(which, own_out, NULL);
    }
    CU(cuMemUnmap, (CUdeviceptr)memory, MAPPED_BYTES);
    CU(cuMemAddressFree, (CUdeviceptr)memory, MAPPED_BYTES);
}

static void a_mapping_needs_a_grant(void **state)
{
    void *memory = map_memory_of(0);

    expect_refused(memory, "has no access", NULL);
    grant_in_steps_and_unmap(memory);
}

static void another_cards_mapping_needs_a_grant(void **state)
{
    enter_second_card();
    void *memory = map_memory_of(1);
    set_access(memory, grant(1, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
    CU(cuCtxSetCurrent, cards[0]);
    expect_out_of_reach(memory);
    grant_in_steps_and_unmap(memory);
}

static void managed_and_pinned_memory_is_every_cards(void **state)
{
    void *managed, *pinned;

    enter_second_card();
    CU(cuMemAllocManaged, (CUdeviceptr *)&managed, BYTES, CU_MEM_ATTACH_GLOBAL);
    CU(cuMemHostAlloc, &pinned, BYTES, CU_MEMHOSTALLOC_PORTABLE);
    CU(cuCtxSetCurrent, cards[0]);
    expect_usable(managed);
    expect_usable(pinned);
    OK(heddle_free(managed));
    CU(cuMemFreeHost, pinned);
}

static CUstream begin_capture(void)
{
    CUstream stream;

    CU(cuStreamCreate, &stream, CU_STREAM_DEFAULT);
    CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    return stream;
}

static CUgraphExec end_capture(CUstream stream)
{
    CUgraph graph;
    CUgraphExec runnable;

    CU(cuStreamEndCapture, stream, &graph);
    CU(cuGraphInstantiateWithFlags, &runnable, graph, 0);
    CU(cuGraphDestroy, graph);
    CU(cuStreamDestroy, stream);
    return runnable;
}

static void run_once(CUgraphExec runnable)
{
    CU(cuGraphLaunch, runnable, NULL);
    OK(heddle_synchronize(NULL));
    CU(cuGraphExecDestroy, runnable);
}

static void *block_of_ones(CUstream stream)
{
    void *block;

    CU(cuMemAllocAsync, (CUdeviceptr *)&block, BYTES, stream);
    CU(cuMemcpyDtoDAsync, (CUdeviceptr)block, (CUdeviceptr)own_in, BYTES, stream);
    return block;
}

static void a_capture_takes_its_own_blocks(void **state)
{
    for (Call which = 0; which < CALLS; which++) {
        CUstream stream = begin_capture();
        void *in = block_of_ones(stream), *out = block_of_ones(stream);
        unsigned type = CU_MEMORYTYPE_DEVICE;
        CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;

        CU(cuPointerGetAttributes, 1, &attribute, (void *[]){&type}, (CUdeviceptr)in);
        assert_int_equal(type, 0); /* as on an H100 */
        OK(call(which, in, out, stream));
        CU(cuMemcpyDtoDAsync, (CUdeviceptr)own_out, (CUdeviceptr)out, BYTES, stream);
        CU(cuMemFreeAsync, (CUdeviceptr)in, stream);
        CU(cuMemFreeAsync, (CUdeviceptr)out, stream);
        run_once(end_capture(stream));
        expect_answer(which, own_out, NULL);
    }
}

static void a_block_outlives_its_capture(void **state)
{
    CUstream stream = begin_capture();
    void *block = block_of_ones(stream);
    CUgraphExec first = end_capture(stream);
    double sum;

    expect_refused(block, "must be device memory", NULL);
    if (on_card())
        REFUSED(HEDDLE_ERROR_POINTER, "must be host memory",
                heddle_sum_host(HEDDLE_F64, COUNT, block, &sum));
    stream = begin_capture();
    OK(call(SUM, block, own_out, stream));
    CUgraphExec second = end_capture(stream);
    run_once(first);
    run_once(second);
    expect_answer(SUM, own_out, NULL);
    expect_usable(block);
    OK(heddle_free(block));
}

static void a_capture_still_refuses_host_memory(void **state)
{
    double on_stack[COUNT] = {0}, *on_heap = calloc(COUNT, sizeof *on_heap);
    void *untouched = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CUstream stream = begin_capture();

    expect_refused(on_stack, "is a host pointer", stream);
    expect_refused(on_heap, "is a host pointer", stream);
    expect_refused(untouched, "is a host pointer", stream);
    REFUSED(HEDDLE_ERROR_POINTER, "allocation ends",
            heddle_sum(HEDDLE_F64, 1 << 20, own_in, own_out, stream));
    run_once(end_capture(stream));
    munmap(untouched, BYTES);
    free(on_heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_cards_memory_needs_peer_access),
        cmocka_unit_test(another_cards_pool_needs_a_grant),
        cmocka_unit_test(a_mapping_needs_a_grant),
        cmocka_unit_test(another_cards_mapping_needs_a_grant),
        cmocka_unit_test(managed_and_pinned_memory_is_every_cards),
        cmocka_unit_test(a_capture_takes_its_own_blocks),
        cmocka_unit_test(a_block_outlives_its_capture),
        cmocka_unit_test(a_capture_still_refuses_host_memory),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
