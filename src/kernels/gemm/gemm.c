/* The public forms of GEMM, and the checks of their arguments. */
#include "kernels/core/memory.h"
#include "kernels/core/pipeline.h"
#include "kernels/core/types.h"
#include "kernels/gemm/launch.h"

#include <inttypes.h>

/* The kernel counts rows and columns in an int, up to a tile past the end. */
#define LARGEST_SIZE (INT32_MAX - 4096)

/* One of A, B and C as it lies in memory. */
typedef struct {
    const char *name;
    int64_t rows, columns, ld, stride;
    size_t span, bytes; /* of one matrix, and of the batch */
} Stored;

typedef struct {
    Gpu *gpu;
    const TypeInfo *type;
    HeddleGemm gemm;
    Stored a, b, c;
} Checked;

HeddleGemm heddle_gemm_packed(HeddleType type, int64_t m, int64_t n, int64_t k, int64_t batch)
{
    return (HeddleGemm){.type = type,
                        .m = m,
                        .n = n,
                        .k = k,
                        .batch = batch,
                        .lda = MAX(m, 1),
                        .ldb = MAX(k, 1),
                        .ldc = MAX(m, 1),
                        .stride_a = (int64_t)((uint64_t)m * k),
                        .stride_b = (int64_t)((uint64_t)k * n),
                        .stride_c = (int64_t)((uint64_t)m * n),
                        .alpha = {1}};
}

static HeddleStatus check_size(const char *name, int64_t size, int64_t largest)
{
    if (size < 0)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "%s is negative (%" PRId64 ")", name, size);
    if (size > largest)
        return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "%s is %s; the limit is %s", name,
                      grouped(size).text, grouped(largest).text);
    return HEDDLE_OK;
}

static HeddleStatus check_description(const HeddleGemm *gemm)
{
    if (!gemm)
        return REFUSE(HEDDLE_ERROR_POINTER, "gemm is null");
    const TypeInfo *type = type_info(gemm->type);
    if (!type || type->is_integer)
        return REFUSE(HEDDLE_ERROR_ARGUMENT,
                      "the type of a GEMM must be f16, bf16, f32, f64, c32 or c64");
    if ((unsigned)gemm->op_a > HEDDLE_OP_CONJUGATE || (unsigned)gemm->op_b > HEDDLE_OP_CONJUGATE)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "op_a or op_b is not a HeddleOp");
    if (!type->is_complex && (gemm->alpha.imaginary != 0 || gemm->beta.imaginary != 0))
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "alpha and beta must be real for %s", type->name);
    TRY(check_size("m", gemm->m, LARGEST_SIZE));
    TRY(check_size("n", gemm->n, LARGEST_SIZE));
    TRY(check_size("k", gemm->k, LARGEST_SIZE));
    return check_size("batch", gemm->batch, INT64_MAX);
}

/* Bytes from the start of the first of `count` pieces to the end of the last. */
static HeddleStatus reach(const char *name, int64_t count, int64_t pitch, size_t element_bytes,
                          size_t piece_bytes, size_t *bytes)
{
    size_t pitch_bytes;

    TRY(array_bytes(name, pitch, element_bytes, &pitch_bytes));
    if (__builtin_mul_overflow(pitch_bytes, count - 1, bytes) ||
        __builtin_add_overflow(*bytes, piece_bytes, bytes) || *bytes > PTRDIFF_MAX)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "%s would be larger than any memory", name);
    return HEDDLE_OK;
}

static HeddleStatus measure(Stored *stored, int64_t batch, size_t element_bytes, bool is_used)
{
    if (stored->ld < MAX(stored->rows, 1))
        return REFUSE(
            HEDDLE_ERROR_ARGUMENT, "ld%s is %" PRId64 ", but a column of %s as it is stored has %s",
            stored->name, stored->ld, stored->name, counted(stored->rows, "element").text);
    if (stored->stride < 0)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "stride_%s is negative", stored->name);
    if (!is_used)
        return HEDDLE_OK;
    TRY(reach(stored->name, stored->columns, stored->ld, element_bytes,
              stored->rows * element_bytes, &stored->span));
    return reach(stored->name, batch, stored->stride, element_bytes, stored->span, &stored->bytes);
}

static Stored stored_as(const char *name, HeddleOp op, int64_t rows, int64_t columns, int64_t ld,
                        int64_t stride)
{
    return op_transposes(op) ? (Stored){name, columns, rows, ld, stride}
                             : (Stored){name, rows, columns, ld, stride};
}

/* Results may follow one another, or interleave within the gap after each column. */
static HeddleStatus check_results_apart(const Checked *checked)
{
    const Stored *c = &checked->c;
    int64_t batch = checked->gemm.batch;
    bool follow = c->stride * checked->type->size >= c->span;
    bool interleave = c->stride >= c->rows && (batch - 1) * c->stride + c->rows <= c->ld;

    if (batch > 1 && !follow && !interleave)
        return REFUSE(HEDDLE_ERROR_ARGUMENT,
                      "stride_c is %" PRId64 ", so the results would overlap", c->stride);
    return HEDDLE_OK;
}

static bool is_zero(HeddleScalar scalar)
{
    return scalar.real == 0 && scalar.imaginary == 0;
}

static HeddleScalar rounded(HeddleScalar scalar, const TypeInfo *type)
{
    if (type->part_size <= sizeof(float))
        return (HeddleScalar){(float)scalar.real, (float)scalar.imaginary};
    return scalar;
}

static HeddleStatus check(const HeddleGemm *given, bool indirect, Checked *checked)
{
    TRY(check_description(given));
    const TypeInfo *type = type_info(given->type);
    HeddleGemm gemm = *given;

    if (indirect || gemm.batch == 1)
        gemm.stride_a = gemm.stride_b = gemm.stride_c = 0;
    gemm.alpha = rounded(gemm.alpha, type);
    gemm.beta = rounded(gemm.beta, type);
    *checked = (Checked){
        .type = type,
        .a = stored_as("a", gemm.op_a, gemm.m, gemm.k, gemm.lda, gemm.stride_a),
        .b = stored_as("b", gemm.op_b, gemm.k, gemm.n, gemm.ldb, gemm.stride_b),
        .c = stored_as("c", HEDDLE_OP_NONE, gemm.m, gemm.n, gemm.ldc, gemm.stride_c),
    };
    if (gemm.k == 0 || is_zero(gemm.alpha)) {
        gemm.k = 0;
        gemm.alpha = (HeddleScalar){0};
    }
    checked->gemm = gemm;

    bool writes = gemm.m > 0 && gemm.n > 0 && gemm.batch > 0;
    TRY(measure(&checked->a, gemm.batch, type->size, writes && gemm.k > 0));
    TRY(measure(&checked->b, gemm.batch, type->size, writes && gemm.k > 0));
    TRY(measure(&checked->c, gemm.batch, type->size, writes));
    if (writes && !indirect)
        TRY(check_results_apart(checked));
    return gpu_current(&checked->gpu);
}

static HeddleStatus check_not_in_place(const Checked *checked, const void *a, const void *b,
                                       const void *c)
{
    if (checked->a.bytes && c && (c == a || c == b))
        return REFUSE(HEDDLE_ERROR_POINTER, "c is also an input; a GEMM cannot work in place");
    return HEDDLE_OK;
}

static HeddleStatus run(Gpu *gpu, const GemmCall *call, CUstream stream)
{
    Tiling tiling = tiling_choose(gpu, &call->gemm);
    return gemm_launch(gpu, call, &tiling, stream);
}

HeddleStatus heddle_gemm(const HeddleGemm *gemm, const void *a, const void *b, void *c,
                         HeddleStream stream)
{
    Checked checked;

    TRY(check(gemm, false, &checked));
    TRY(require_input("a", a, checked.a.bytes, checked.type->part_size, stream));
    TRY(require_input("b", b, checked.b.bytes, checked.type->part_size, stream));
    TRY(require_output("c", c, checked.c.bytes, checked.type->part_size, stream));
    TRY(check_not_in_place(&checked, a, b, c));
    if (checked.c.bytes == 0)
        return HEDDLE_OK;
    return run(checked.gpu,
               &(GemmCall){checked.gemm, checked.a.bytes ? a : NULL, checked.b.bytes ? b : NULL, c},
               stream);
}

HeddleStatus heddle_gemm_pointers(const HeddleGemm *gemm, const void *const *a,
                                  const void *const *b, void *const *c, HeddleStream stream)
{
    Checked checked;
    size_t bytes;

    TRY(check(gemm, true, &checked));
    if (checked.c.bytes == 0)
        return HEDDLE_OK;
    TRY(array_bytes("c", gemm->batch, sizeof(void *), &bytes));
    TRY(require_input("a", (const void *)a, checked.a.bytes ? bytes : 0, sizeof(void *), stream));
    TRY(require_input("b", (const void *)b, checked.b.bytes ? bytes : 0, sizeof(void *), stream));
    TRY(require_input("c", (const void *)c, bytes, sizeof(void *), stream));
    TRY(check_not_in_place(&checked, (const void *)a, (const void *)b, (const void *)c));
    GemmCall call = {checked.gemm, (const void *)a, (const void *)b, (void *)c, .indirect = true};
    return run(checked.gpu, &call, stream);
}

typedef struct {
    Gpu *gpu;
    HeddleGemm gemm;
    Tiling tiling;
} HostJob;

static HeddleStatus multiply_piece(const void *argument, const PipePiece *piece)
{
    const HostJob *job = argument;
    GemmCall call = {job->gemm, piece->device[0], piece->device[1], piece->device[2]};

    call.gemm.batch = (int64_t)piece->count;
    return gemm_launch(job->gpu, &call, &job->tiling, piece->stream);
}

static PipeArray piped(const Checked *checked, const Stored *stored, const void *input,
                       void *output)
{
    size_t stride = stored->span ? stored->stride * checked->type->size : 0;
    return (PipeArray){stored->name, input, output, stride, stored->span};
}

HeddleStatus heddle_gemm_host(const HeddleGemm *gemm, const void *a, const void *b, void *c)
{
    Checked checked;

    TRY(check(gemm, false, &checked));
    TRY(check_not_in_place(&checked, a, b, c));
    if (checked.c.bytes == 0)
        return HEDDLE_OK;
    /* Gaps in C come back with the results, so they must go up first. */
    bool has_gaps = checked.c.bytes != gemm->m * gemm->n * gemm->batch * checked.type->size;
    bool uploads_c = has_gaps || !is_zero(checked.gemm.beta);
    HostJob job = {checked.gpu, checked.gemm, tiling_choose(checked.gpu, &checked.gemm)};
    Pipeline pipeline = {{piped(&checked, &checked.a, a, NULL),
                          piped(&checked, &checked.b, b, NULL),
                          piped(&checked, &checked.c, uploads_c ? c : NULL, c)},
                         .items = gemm->batch,
                         .work = multiply_piece,
                         .job = &job};
    return pipeline_run(checked.gpu, &pipeline);
}
