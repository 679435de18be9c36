#include "kernels/gemm/launch.h"

#include "kernels/core/occupancy.h"
#include "kernels/core/types.h"
#include "kernels/gemm/problem.cuh"

/* Below this many elements of C, a kernel for one exact size would never repay its compilation. */
#define SPECIALISE_FROM ((int64_t)1 << 20)

/* The widest access that every line of every tile allows. Lengths are in elements. */
static int copy_bytes(const GemmCall *call, const void *base, int64_t ld, int64_t stride,
                      int64_t line, int tile_line)
{
    uint64_t lengths =
        ld | line | tile_line | (call->indirect || call->gemm.batch == 1 ? 0 : stride);
    uint64_t offsets =
        lengths * heddle_type_size(call->gemm.type) | (call->indirect ? 0 : (uintptr_t)base) | 16;

    return 1 << __builtin_ctzll(offsets);
}

static bool has_known_sizes(const HeddleGemm *gemm)
{
    return gemm->batch > 1 && gemm->m * gemm->n * gemm->batch >= SPECIALISE_FROM;
}

/* Whether a block's matrices of A or B can be copied as one run of bytes, and should be. */
static bool loads_as_span(const GemmCall *call, const Tiling *tiling, Staging staging,
                          int64_t width, int64_t ld, int64_t stride, int copy)
{
    const HeddleGemm *gemm = &call->gemm;
    bool is_whole =
        gemm->m <= tile_m(tiling) && gemm->n <= tile_n(tiling) && gemm->k <= tiling->depth;

    return copy < 4 && has_known_sizes(gemm) && !call->indirect && is_whole && gemm->k > 0 &&
           stride == width * gemm->k && ld == (staging.along_k ? gemm->k : width) &&
           tiling->group * stride * copy + SPAN_SLACK <= staging.bytes;
}

static Phrase operand_defines(char name, Staging staging, HeddleOp op, int copy, bool as_span)
{
    return phrase("%c_ALONG_K=%d %c_CONJUGATED=%d %c_PITCH=%d %c_COPY_BYTES=%d %c_AS_SPAN=%d "
                  "%c_THROUGH_L1=%d",
                  name, staging.along_k, name,
                  op == HEDDLE_OP_CONJUGATE || op == HEDDLE_OP_CONJUGATE_TRANSPOSE, name,
                  staging.pitch, name, copy, name, as_span, name, staging.through_l1);
}

static Phrase layout_defines(const GemmCall *call, const Tiling *tiling)
{
    const HeddleGemm *gemm = &call->gemm;
    Staging a = staging_of_a(gemm, tiling), b = staging_of_b(gemm, tiling);
    int a_copy = copy_bytes(call, call->a, gemm->lda, gemm->stride_a, a.along_k ? gemm->k : gemm->m,
                            a.along_k ? tiling->depth : tile_m(tiling));
    int b_copy = copy_bytes(call, call->b, gemm->ldb, gemm->stride_b, b.along_k ? gemm->k : gemm->n,
                            b.along_k ? tiling->depth : tile_n(tiling));
    bool a_as_span = loads_as_span(call, tiling, a, gemm->m, gemm->lda, gemm->stride_a, a_copy);
    bool b_as_span = loads_as_span(call, tiling, b, gemm->n, gemm->ldb, gemm->stride_b, b_copy);

    return phrase("%s %s C_COPY_BYTES=%d INDIRECT=%d C_AS_SPAN=%d",
                  operand_defines('A', a, gemm->op_a, a_copy, a_as_span).text,
                  operand_defines('B', b, gemm->op_b, b_copy, b_as_span).text,
                  copy_bytes(call, call->c, gemm->ldc, gemm->stride_c, gemm->m, tile_m(tiling)),
                  call->indirect, tiling->gathers_results && has_known_sizes(gemm));
}

static GemmProblem problem_of(const GemmCall *call)
{
    const HeddleGemm *gemm = &call->gemm;
    long size = (long)heddle_type_size(gemm->type);

    return (GemmProblem){
        .a = {call->a, gemm->lda * size, gemm->stride_a * size},
        .b = {call->b, gemm->ldb * size, gemm->stride_b * size},
        .c = {call->c, gemm->ldc * size, gemm->stride_c * size},
        .batch = gemm->batch,
        .m = (int)gemm->m,
        .n = (int)gemm->n,
        .k = (int)gemm->k,
        .alpha = {gemm->alpha.real, gemm->alpha.imaginary},
        .beta = {gemm->beta.real, gemm->beta.imaginary},
    };
}

static Phrase size_defines(const GemmCall *call)
{
    GemmProblem problem = problem_of(call);

    if (!has_known_sizes(&call->gemm))
        return phrase("%s", "");
    return phrase("KNOWN_SIZES=%d,%d,%d,%ld,%ld,%ld,%ld,%ld,%ld", problem.m, problem.n, problem.k,
                  problem.a.ld, problem.b.ld, problem.c.ld, problem.a.stride, problem.b.stride,
                  problem.c.stride);
}

static Phrase tiling_defines(const Gpu *gpu, const HeddleGemm *gemm, const Tiling *tiling)
{
    return phrase("USES_TENSOR_CORES=%d THREE_PRODUCTS=%d SHARE_M=%d SHARE_N=%d WORKERS_M=%d "
                  "WORKERS_N=%d TILE_M=%d TILE_N=%d GROUP=%d TURNS=%d DEPTH=%d STEP=%d STAGES=%d "
                  "THREADS=%d BLOCKS_PER_SM=%d C_PITCH=%d",
                  uses_tensor_cores(tiling), tiling->engine == THREE_PRODUCTS, tiling->share_m,
                  tiling->share_n, tiling->workers_m, tiling->workers_n, tile_m(tiling),
                  tile_n(tiling), tiling->group, tiling->turns, tiling->depth,
                  tiling_step(gemm, tiling), tiling->stages, tiling_threads(tiling),
                  tiling_resident_blocks(gpu, gemm, tiling), staged_result_pitch(tiling));
}

GemmDefines gemm_defines(const Gpu *gpu, const GemmCall *call, const Tiling *tiling)
{
    const HeddleGemm *gemm = &call->gemm;
    const TypeInfo *type = type_info(gemm->type);
    GemmDefines defines;

    snprintf(defines.text, sizeof defines.text,
             "Real=%s IS_COMPLEX=%d IS_HALF=%d IS_BFLOAT=%d SCALES=%d READS_C=%d %s %s %s",
             type->part, type->is_complex, type->is_half, gemm->type == HEDDLE_BF16,
             gemm->alpha.real != 1 || gemm->alpha.imaginary != 0,
             gemm->beta.real != 0 || gemm->beta.imaginary != 0,
             tiling_defines(gpu, gemm, tiling).text, layout_defines(call, tiling).text,
             size_defines(call).text);
    return defines;
}

/* Asking ahead is for matrices that are read from end to end. */
static bool prefetches(const GemmCall *call, const Tiling *tiling)
{
    const HeddleGemm *gemm = &call->gemm;

    return tiling_prefetches(gemm, tiling) && has_known_sizes(gemm) &&
           gemm->stride_a == gemm->m * gemm->k && gemm->stride_b == gemm->k * gemm->n;
}

static void ask_ahead(GemmProblem *problem, int64_t tiles)
{
    GemmMatrices *operands[] = {&problem->a, &problem->b};

    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        operands[i]->bytes = operands[i]->stride * problem->batch;
        operands[i]->share = operands[i]->bytes / tiles / 16 * 16;
    }
    problem->blocks_ahead = PREFETCH_BYTES / MAX(problem->a.share + problem->b.share, 1);
}

HeddleStatus gemm_launch(Gpu *gpu, const GemmCall *call, const Tiling *tiling, CUstream stream)
{
    GemmProblem problem = problem_of(call);
    GemmDefines defines = gemm_defines(gpu, call, tiling);
    CUfunction kernel;
    int64_t tiles = tiling_tiles(&call->gemm, tiling);
    int shared_bytes = tiling_shared_bytes(&call->gemm, tiling);
    int resident = tiling_resident_blocks(gpu, &call->gemm, tiling);
    LaunchShape shape = {{(unsigned)tiles},
                         {tiling_threads(tiling)},
                         shared_bytes,
                         stream,
                         shared_percent(gpu, resident, shared_bytes)};

    if (tiles > INT32_MAX)
        return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "the batch is too large for one launch");
    if (gpu->is_hopper && prefetches(call, tiling))
        ask_ahead(&problem, tiles);
    TRY(kernel_get(gpu, (KernelName){"kernels/gemm/gemm.cu", "gemm", defines.text}, &kernel));
    return kernel_launch(kernel, shape, ARGUMENTS(&problem));
}
