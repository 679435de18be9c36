/* There is one algorithm, which does all that the library does. It keeps its settings, and they
 * change nothing. */
#include "standins/cublasLt/rules.h"

typedef struct __attribute__((may_alias)) {
    int32_t id, tile, splits, reduction, swizzle, custom, stages;
    uint16_t inner_shape, cluster_shape;
} Algorithm;

_Static_assert(sizeof(Algorithm) <= sizeof(cublasLtMatmulAlgo_t), "it fits");

#define SETTING(id, member) ATTRIBUTE(CUBLASLT_ALGO_CONFIG_##id, Algorithm, member)
static const Attribute settings[] = {SETTING(ID, id),
                                     SETTING(TILE_ID, tile),
                                     SETTING(SPLITK_NUM, splits),
                                     SETTING(REDUCTION_SCHEME, reduction),
                                     SETTING(CTA_SWIZZLING, swizzle),
                                     SETTING(CUSTOM_OPTION, custom),
                                     SETTING(STAGES_ID, stages),
                                     SETTING(INNER_SHAPE_ID, inner_shape),
                                     SETTING(CLUSTER_SHAPE_ID, cluster_shape),
                                     {0}};

static void initialise(cublasLtMatmulAlgo_t *algorithm)
{
    *algorithm = (cublasLtMatmulAlgo_t){0};
    ((Algorithm *)algorithm)->splits = 1;
}

Status cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul,
                               cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                               cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                               const cublasLtMatmulAlgo_t *algorithm,
                               cublasLtMatmulHeuristicResult_t *result)
{
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (!algorithm || !result)
        return CUBLAS_STATUS_INVALID_VALUE;
    result->workspaceSize = 0;
    result->wavesCount = 1;
    return result->state =
               check_problem(problem_of(matmul, a, b, c, d), &(Types){0}, &(const char *){0});
}

Status cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul,
                                      cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                      cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                      cublasLtMatmulPreference_t preference, int wanted,
                                      cublasLtMatmulHeuristicResult_t results[], int *found)
{
    if (!preference || wanted <= 0 || !results || !found)
        return refuse("it has no preference, or no room for its results",
                      "create a preference, and ask for at least one algorithm");
    *found = 0;
    initialise(&results->algo);
    TRY_STATUS(cublasLtMatmulAlgoCheck(handle, matmul, a, b, c, d, &results->algo, results));
    *found = 1;
    return CUBLAS_STATUS_SUCCESS;
}

Status cublasLtMatmulAlgoGetIds(cublasLtHandle_t handle, cublasComputeType_t compute,
                                Type scale_type, Type a, Type b, Type c, Type d, int wanted,
                                int ids[], int *found)
{
    if (wanted <= 0 || !ids || !found)
        return CUBLAS_STATUS_INVALID_VALUE;
    ids[0] = 0;
    *found = takes_types(&(Types){a, b, c}, d, compute, scale_type);
    return CUBLAS_STATUS_SUCCESS;
}

/* A program may have the id of one of a card's written into it. */
Status cublasLtMatmulAlgoInit(cublasLtHandle_t handle, cublasComputeType_t compute, Type scale_type,
                              Type a, Type b, Type c, Type d, int id,
                              cublasLtMatmulAlgo_t *algorithm)
{
    if (!algorithm || id < 0)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (!takes_types(&(Types){a, b, c}, d, compute, scale_type))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    initialise(algorithm);
    ((Algorithm *)algorithm)->id = id;
    return CUBLAS_STATUS_SUCCESS;
}

Status cublasLtMatmulAlgoConfigSetAttribute(cublasLtMatmulAlgo_t *algorithm,
                                            cublasLtMatmulAlgoConfigAttributes_t id,
                                            const void *value, size_t size)
{
    return attribute_set(settings + 1, algorithm, id, value, size);
}

Status cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t *algorithm,
                                            cublasLtMatmulAlgoConfigAttributes_t id, void *value,
                                            size_t size, size_t *written)
{
    return attribute_get(settings, algorithm, id, value, size, written);
}

static uint32_t capability_of(cublasLtMatmulAlgoCapAttributes_t id)
{
    switch (id) {
    case CUBLASLT_ALGO_CAP_POINTER_MODE_MASK:
        return 2 * CUBLASLT_POINTER_MODE_MASK_ALPHA_DEVICE_VECTOR_BETA_HOST - 1;
    case CUBLASLT_ALGO_CAP_EPILOGUE_MASK:
        return 2 * CUBLASLT_EPILOGUE_BGRADB - 1;
    case CUBLASLT_ALGO_CAP_STRIDED_BATCH_SUPPORT:
    case CUBLASLT_ALGO_CAP_POINTER_ARRAY_BATCH_SUPPORT:
    case CUBLASLT_ALGO_CAP_OUT_OF_PLACE_RESULT_SUPPORT:
        return 1;
    default:
        return id >= CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES &&
               id <= CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES;
    }
}

/* Its lists of tiles and of stages each hold only "undefined", which is zero. */
Status cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t *algorithm,
                                         cublasLtMatmulAlgoCapAttributes_t id, void *value,
                                         size_t size, size_t *written)
{
    uint64_t capability = capability_of(id);

    if (!algorithm || id > CUBLASLT_ALGO_CAP_FLOATING_POINT_EMULATION_SUPPORT)
        return CUBLAS_STATUS_INVALID_VALUE;
    return answer_bytes(&capability,
                        id == CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS ? sizeof(uint64_t)
                                                                     : sizeof(uint32_t),
                        value, size, written);
}
