#include "standins/cublasLt/rules.h"

#include "base/text.h"
#include "standins/cublasLt/epilogue.h"

#include <inttypes.h>

enum { FIRST_WITH_FP8 = 89, HOPPER = 90, FP8_ALIGNMENT = 16 };

static int capability(void)
{
    int major = 0, minor = 0;

    cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
    return 10 * major + minor;
}

static bool takes_fp8(const Types *types, Type d)
{
    bool has_e5m2 = types->a == CUDA_R_8F_E5M2 || types->b == CUDA_R_8F_E5M2;
    bool is_short = types->c == CUDA_R_16F || types->c == CUDA_R_16BF;

    if (!type_is_fp8(types->b) || (types->a == CUDA_R_8F_E5M2 && types->b == types->a) ||
        capability() < FIRST_WITH_FP8)
        return false;
    return type_is_fp8(d) ? is_short && (d == CUDA_R_8F_E4M3 || has_e5m2)
                          : d == types->c && (is_short || d == CUDA_R_32F);
}

bool takes_types(Types *types, Type d, cublasComputeType_t compute, Type scale_type)
{
    bool is_integer = compute == CUBLAS_COMPUTE_32I || compute == CUBLAS_COMPUTE_32I_PEDANTIC;
    bool is_fast = compute == CUBLAS_COMPUTE_32F_FAST_16F ||
                   compute == CUBLAS_COMPUTE_32F_FAST_16BF ||
                   compute == CUBLAS_COMPUTE_32F_FAST_TF32;

    types->scalar = CUDA_R_32F;
    if (type_is_fp8(types->a))
        return (compute == CUBLAS_COMPUTE_32F ||
                (is_fast && types->a == CUDA_R_8F_E4M3 && types->b == types->a)) &&
               scale_type == CUDA_R_32F && takes_fp8(types, d);
    if (is_integer && d == CUDA_R_8I)
        return types->a == d && types->b == d && types->c == d && scale_type == CUDA_R_32F;
    return d == types->c &&
           choose_types(types, compute, may_use_tf32() ? TF32_IF_ASKED : TF32_NEVER) &&
           scale_type == types->scalar;
}

Type bias_type_of(Problem problem)
{
    Type d = problem.d->type;

    if (type_is_fp8(problem.a->type))
        return problem.c->type == CUDA_R_16F ? CUDA_R_16F : CUDA_R_16BF;
    return d == CUDA_R_8I ? CUDA_R_32F : d;
}

static bool is_epilogue(unsigned epilogue)
{
    unsigned forward = epilogue & ~(ADDS_BIAS | HAS_AUX), backward = epilogue & ~SUMS_D;

    return epilogue == CUBLASLT_EPILOGUE_DEFAULT || epilogue == ADDS_BIAS || epilogue == SUMS_A ||
           epilogue == SUMS_B || forward == DOES_RELU || forward == DOES_GELU ||
           backward == CUBLASLT_EPILOGUE_DRELU || backward == CUBLASLT_EPILOGUE_DGELU;
}

static Status check_shapes(Problem problem)
{
    const Matmul *matmul = problem.matmul;
    const Layout *a = problem.a, *b = problem.b, *c = problem.c, *d = problem.d;
    uint64_t m = matmul->op_a == CUBLAS_OP_N ? a->rows : a->columns, k = inner_size_of(problem);
    uint64_t n = matmul->op_b == CUBLAS_OP_N ? b->columns : b->rows,
             b_rows = matmul->op_b == CUBLAS_OP_N ? b->rows : b->columns;

    if (b_rows != k || d->rows != m || d->columns != n || c->rows != m || c->columns != n)
        return refuse(phrase("op(A) is %" PRIu64 " x %" PRIu64 ", op(B) is %" PRIu64 " x %" PRIu64
                             ", C is %" PRIu64 " x %" PRIu64 " and D is %" PRIu64 " x %" PRIu64,
                             m, k, b_rows, n, c->rows, c->columns, d->rows, d->columns)
                          .text,
                      "a layout describes its matrix as it is stored, before any transposition");
    if (a->batch_size != d->batch_size || b->batch_size != d->batch_size ||
        c->batch_size != d->batch_size)
        return refuse("its layouts have batches of different sizes",
                      "give each the same count, and a stride of zero to one that repeats");
    const Layout *layouts[] = {a, b, c, d};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        Operand operand;
        TRY_STATUS(layout_operand(layouts[i], (const char *[]){"A", "B", "C", "D"}[i], READ, NULL,
                                  &operand));
        TRY_STATUS(check_operand(&operand));
    }
    return CUBLAS_STATUS_SUCCESS;
}

static bool is_aligned(const Layout *layout, unsigned bytes)
{
    return layout->ld * type_size(layout->type) % bytes == 0;
}

static const char FOREIGN_BIAS[] = "the bias has a type that does not go with the result's";

static bool has_foreign_bias(Problem problem)
{
    Type given = problem.matmul->bias_type;

    return problem.matmul->epilogue & HAS_BIAS && IS_SET(given) && given != bias_type_of(problem);
}

/* These three give null if there is no reason. */
static const char *why_invalid(Problem problem)
{
    const Matmul *matmul = problem.matmul;

    if (!type_is_fp8(problem.a->type) &&
        (matmul->scales[OF_A] || matmul->scales[OF_B] || matmul->scales[OF_C]))
        return "only FP8 factors have scales";
    if (!type_is_fp8(problem.d->type) && (matmul->scales[OF_D] || matmul->amax_d))
        return "only an FP8 result has a scale and an amax";
    if (problem.c->order != problem.d->order)
        return "C is not stored as D is";
    return !type_is_fp8(problem.a->type) && has_foreign_bias(problem) ? FOREIGN_BIAS : NULL;
}

static const char *why_no_epilogue(Problem problem)
{
    const Matmul *matmul = problem.matmul;
    unsigned epilogue = matmul->epilogue;

    if (epilogue == CUBLASLT_EPILOGUE_DEFAULT)
        return NULL;
    if (is_by_rows(problem.d) || type_is_complex(problem.d->type) || problem.d->type == CUDA_R_32I)
        return "a result that is complex, int32 or stored by rows takes no epilogue";
    if (type_is_fp8(problem.d->type) && epilogue & (DOES_DRELU | DOES_DGELU))
        return "an FP8 result takes no backward epilogue";
    if ((epilogue & SUMS_A && stored_op(problem.a, matmul->op_a) != CUBLAS_OP_N) ||
        (epilogue & SUMS_B && stored_op(problem.b, matmul->op_b) == CUBLAS_OP_N))
        return "it sums A only if that is not transposed, and B only if that is";
    return has_foreign_bias(problem) ? FOREIGN_BIAS : NULL;
}

static const char *why_no_algorithm(Problem problem)
{
    const Matmul *matmul = problem.matmul;
    bool is_fp8 = type_is_fp8(problem.a->type), gives_int8 = problem.d->type == CUDA_R_8I;
    bool is_tn = stored_op(problem.a, matmul->op_a) != CUBLAS_OP_N &&
                 stored_op(problem.b, matmul->op_b) == CUBLAS_OP_N;
    unsigned alignment = is_fp8 ? FP8_ALIGNMENT : problem.a->type == CUDA_R_8I ? 4 : 1;

    if (!is_tn && (gives_int8 || (is_fp8 && capability() < 100)))
        return "this card multiplies FP8, or gives int8, only with A transposed and B not";
    if (!is_aligned(problem.a, alignment) || !is_aligned(problem.b, alignment) ||
        (problem.d->rows > 1 &&
         !(is_aligned(problem.c, alignment) && is_aligned(problem.d, alignment))))
        return "a leading dimension is not a multiple of 16 bytes for FP8, or of 4 for int8";
    if (matmul->op_c != CUBLAS_OP_N)
        return "C is transposed";
    if (matmul->pointer_mode > CUBLASLT_POINTER_MODE_DEVICE && capability() == HOPPER &&
        !(gives_int8 &&
          matmul->pointer_mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST))
        return "this card has an alpha for each row only for an int8 result, with beta on the host";
    return why_no_epilogue(problem);
}

Status check_problem(Problem problem, Types *types, const char **cause)
{
    const Matmul *matmul = problem.matmul;

    if (!matmul || !problem.a || !problem.b || !problem.d)
        return refuse("a descriptor is null", "create it first");
    if (matmul->op_a > CUBLAS_OP_C || matmul->op_b > CUBLAS_OP_C ||
        !is_epilogue(matmul->epilogue) ||
        matmul->pointer_mode > CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST)
        return refuse("an operation, the epilogue or the pointer mode is not one that it takes",
                      "check the attributes of the descriptor");
    TRY_STATUS(check_shapes(problem));
    if (why_invalid(problem))
        return refuse(why_invalid(problem), "check the attributes of the descriptors");
    if (matmul->fill != CUBLAS_FILL_MODE_FULL)
        return unsupported("a product that fills only a triangle");
    *types = (Types){problem.a->type, problem.b->type, problem.c->type};
    *cause = takes_types(types, problem.d->type, matmul->compute, matmul->scale_type)
                 ? why_no_algorithm(problem)
                 : "it has no such mixture of the types of A, B, C, D, the scales and the sum";
    return *cause ? CUBLAS_STATUS_NOT_SUPPORTED : CUBLAS_STATUS_SUCCESS;
}
