/* Turns a product's descriptors into operands. */
#include "standins/cublasLt/epilogue.h"
#include "standins/cublasLt/rules.h"

enum { AUX_ALIGNMENT = 16 }; /* in bytes */

static Operand strided_by(int64_t stride, Operand operand)
{
    operand.batch_stride = stride;
    return operand;
}

static void add_scalars(Call *call, Problem problem, Type type, const void *alpha, const void *beta)
{
    static const Number zero;
    cublasLtPointerMode_t mode = problem.matmul->pointer_mode;
    int64_t m = (int64_t)problem.d->rows, stride = problem.matmul->alpha_stride;

    if (mode <= CUBLASLT_POINTER_MODE_DEVICE)
        call->operands[ALPHA] = scalar("alpha", READ, type, alpha);
    else
        call->operands[ALPHAS] = strided_by(stride, vector("alpha", READ, type, alpha, m, 1));
    if (mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR)
        call->operands[BETAS] = vector("beta", READ, type, beta, m, 1);
    else
        call->operands[BETA] =
            scalar("beta", READ, type,
                   mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO ? &zero : beta);
}

static Status add_scale(Call *call, Problem problem, int place)
{
    static const char *const names[] = {"A's scale", "B's scale", "C's scale", "D's scale",
                                        "the auxiliary matrix's scale"};
    const void *address = problem.matmul->scales[place];
    cublasLtMatmulMatrixScale_t mode = problem.matmul->scale_modes[place];
    int64_t outer = (int64_t)(place == OF_A ? problem.d->rows : problem.d->columns),
            blocks = DIVIDE_UP((int64_t)inner_size_of(problem), SCALE_BLOCK);
    Operand *scale = &call->operands[FIRST_SCALE + place];

    if (mode && (place > OF_B || mode < CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F))
        return unsupported("scales of 8 bits for blocks of 16 or 32 elements");
    if (mode && !address)
        return refuse("a scale has a mode, and no address", "set its SCALE_POINTER too");
    if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F)
        *scale = matrix(names[place], READ, CUDA_R_32F, address, outer, blocks, MAX(outer, 1));
    else if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F)
        *scale = matrix(names[place], READ, CUDA_R_32F, address, blocks,
                        DIVIDE_UP(outer, SCALE_BLOCK), ROUND_UP(MAX(blocks, 1), 4));
    else if (address)
        *scale = vector(names[place], place == OF_C ? READ_FOR_BETA : READ, CUDA_R_32F, address,
                        mode ? outer : 1, 1);
    return CUBLAS_STATUS_SUCCESS;
}

static Operand auxiliary(Problem problem)
{
    const Matmul *matmul = problem.matmul;
    Use use = matmul->epilogue & (DOES_DRELU | DOES_DGELU) ? READ : WRITE;
    Type type = IS_SET(matmul->aux_type)       ? matmul->aux_type
                : type_is_fp8(problem.d->type) ? problem.c->type
                                               : problem.d->type;
    bool is_mask = matmul->epilogue & (DOES_RELU | DOES_DRELU);
    int64_t per_element = is_mask ? 8 : 1;

    return strided_by(matmul->aux_stride / per_element,
                      matrix("the auxiliary matrix", use, is_mask ? CUDA_R_8U : type, matmul->aux,
                             DIVIDE_UP((int64_t)problem.d->rows, per_element),
                             (int64_t)problem.d->columns, matmul->aux_ld / per_element));
}

static Status check_auxiliary(Problem problem)
{
    const Matmul *matmul = problem.matmul;
    bool is_wanted = matmul->epilogue & HAS_AUX;
    Operand aux = auxiliary(problem);

    if (is_wanted ? !matmul->aux : matmul->aux && matmul->epilogue & (DOES_RELU | DOES_GELU)) {
        refuse(is_wanted ? "its epilogue needs an auxiliary matrix, and that is null"
                         : "it has an auxiliary matrix, and its epilogue takes none",
               "set the descriptor's EPILOGUE_AUX_POINTER and its EPILOGUE to agree");
        return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    if (is_wanted &&
        (matmul->aux_ld < (int64_t)problem.d->rows || aux.ld * type_size(aux.type) % AUX_ALIGNMENT))
        return refuse("the auxiliary matrix has a leading dimension that it cannot take",
                      "set CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD to D's rows, rounded up to a "
                      "multiple of 128 for a ReLU and of 8 for a GELU");
    return CUBLAS_STATUS_SUCCESS;
}

static Status add_epilogue(Call *call, Problem problem)
{
    const Matmul *matmul = problem.matmul;
    bool has_bias = matmul->epilogue & HAS_BIAS;
    uint64_t length = matmul->epilogue & SUMS_B ? problem.d->columns : problem.d->rows;

    if (has_bias != (matmul->bias != NULL))
        return refuse(has_bias ? "its epilogue needs a bias, and that is null"
                               : "it has a bias, and its epilogue takes none",
                      "set the descriptor's BIAS_POINTER and its EPILOGUE to agree");
    TRY_STATUS(check_auxiliary(problem));
    if (has_bias)
        call->operands[BIAS] = strided_by(
            matmul->bias_stride, vector("the bias", matmul->epilogue & ADDS_BIAS ? READ : WRITE,
                                        bias_type_of(problem), matmul->bias, (int64_t)length, 1));
    if (matmul->epilogue & HAS_AUX)
        call->operands[AUX] = auxiliary(problem);
    if (matmul->amax_d)
        call->operands[AMAX_D] = vector("D's amax", WRITE, CUDA_R_32F, matmul->amax_d, 1, 1);
    if (matmul->amax_aux && matmul->epilogue & HAS_AUX)
        call->operands[AMAX_AUX] =
            vector("the auxiliary matrix's amax", WRITE, CUDA_R_32F, matmul->amax_aux, 1, 1);
    for (int place = OF_A; place <= OF_AUX; place++)
        TRY_STATUS(add_scale(call, problem, place));
    return CUBLAS_STATUS_SUCCESS;
}

static bool is_conjugated_by_rows(const Layout *layout, cublasOperation_t op)
{
    return is_by_rows(layout) && op == CUBLAS_OP_C && type_is_complex(layout->type);
}

/* The stand-in's one algorithm needs no workspace, and so leaves it alone. */
Status cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul, const void *alpha,
                      const void *a, cublasLtMatrixLayout_t a_layout, const void *b,
                      cublasLtMatrixLayout_t b_layout, const void *beta, const void *c,
                      cublasLtMatrixLayout_t c_layout, void *d, cublasLtMatrixLayout_t d_layout,
                      const cublasLtMatmulAlgo_t *algorithm, void *workspace, size_t workspace_size,
                      CUstream stream)
{
    Problem problem = problem_of(matmul, a_layout, b_layout, c_layout, d_layout);
    const char *cause = NULL;
    Types types;

    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    Status status = check_problem(problem, &types, &cause);
    if (cause)
        heddle_routine_refuse(cause, "ask cublasLtMatmulAlgoGetHeuristic whether it can be done");
    TRY_STATUS(status);
    const Matmul *given = problem.matmul;
    if (is_conjugated_by_rows(problem.a, given->op_a) ||
        is_conjugated_by_rows(problem.b, given->op_b))
        return unsupported("the conjugate of a matrix that is stored by rows");
    Call call = {multiply_with_epilogue,
                 .op_a = stored_op(problem.a, given->op_a),
                 .op_b = stored_op(problem.b, given->op_b),
                 .arithmetic = types.arithmetic,
                 .is_batch = problem.d->batch_size != 1,
                 .batch_size = problem.d->batch_size,
                 .is_empty = !problem.d->rows || !problem.d->columns,
                 .workspace = {workspace, workspace ? workspace_size : 0, .is_left_alone = true}};
    *OPTIONS_OF(&call, MatmulOptions) =
        (MatmulOptions){given->epilogue,
                        stored_op(problem.c, CUBLAS_OP_N),
                        stored_op(problem.d, CUBLAS_OP_N),
                        {given->scale_modes[OF_A], given->scale_modes[OF_B]}};
    TRY_STATUS(layout_operand(problem.a, "A", READ_FOR_ALPHA, a, &call.operands[A]));
    TRY_STATUS(layout_operand(problem.b, "B", READ_FOR_ALPHA, b, &call.operands[B]));
    TRY_STATUS(layout_operand(problem.c, "C", READ_FOR_BETA, c, &call.operands[C]));
    TRY_STATUS(layout_operand(problem.d, "D", WRITE, d, &call.operands[D]));
    TRY_STATUS(add_epilogue(&call, problem));
    add_scalars(&call, problem, types.scalar, alpha, beta);
    call = as_product(call);
    call.operands[C].in_place = true;
    call.operands[D].is_single = call.operands[C].is_single;
    return submit(stream, given->pointer_mode != CUBLASLT_POINTER_MODE_DEVICE, &call);
}
