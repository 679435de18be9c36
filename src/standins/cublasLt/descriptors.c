#include "standins/cublasLt/descriptors.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* They only steer the choice of an algorithm. */
typedef struct __attribute__((may_alias)) {
    uint32_t search, reductions, alignments[4];
    float most_waves;
    uint64_t workspace, implementations;
} Preference;

typedef struct __attribute__((may_alias)) {
    int32_t values[8]; /* by attribute */
} Emulation;

static const Attribute *find(const Attribute *list, int id)
{
    while (list->size && list->id != id)
        list++;
    return list;
}

Status attribute_set(const Attribute *list, void *descriptor, int id, const void *value,
                     size_t size)
{
    const Attribute *attribute = find(list, id);

    if (!descriptor || !value || !attribute->size)
        return refuse("the descriptor or the value is null, or it has no such attribute",
                      "check the order of the arguments");
    if (size != attribute->size)
        return refuse(phrase("the attribute has %s, and the value %zu",
                             counted(attribute->size, "byte").text, size)
                          .text,
                      "pass the address and the sizeof of a variable of the attribute's type; for "
                      "a pointer, that is the address of the pointer");
    memcpy((char *)descriptor + attribute->offset, value, size);
    return CUBLAS_STATUS_SUCCESS;
}

Status answer_bytes(const void *bytes, size_t count, void *value, size_t size, size_t *written)
{
    if (size ? !value || size < count : !written)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (size)
        memcpy(value, bytes, count);
    if (written)
        *written = count;
    return CUBLAS_STATUS_SUCCESS;
}

Status attribute_get(const Attribute *list, const void *descriptor, int id, void *value,
                     size_t size, size_t *written)
{
    const Attribute *attribute = find(list, id);

    if (!descriptor || !attribute->size || (size && size != attribute->size))
        return CUBLAS_STATUS_INVALID_VALUE;
    return answer_bytes((const char *)descriptor + attribute->offset, attribute->size, value, size,
                        written);
}

#define WITHOUT_BRACKETS(...) __VA_ARGS__

/* Defines the five functions of one kind. The parameters that follow its own have brackets. */
#define DESCRIPTOR(Name, Struct, Id, list, parameters, ...)                                        \
    _Static_assert(sizeof(Struct) <= sizeof(cublasLt##Name##Opaque_t), "it fits");                 \
    Status cublasLt##Name##Init_internal(cublasLt##Name##_t made,                                  \
                                         size_t size WITHOUT_BRACKETS parameters)                  \
    {                                                                                              \
        if (!made)                                                                                 \
            return CUBLAS_STATUS_INVALID_VALUE;                                                    \
        if (size < sizeof(Struct))                                                                 \
            return CUBLAS_STATUS_ALLOC_FAILED;                                                     \
        *(Struct *)made = (Struct){__VA_ARGS__};                                                   \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }                                                                                              \
    Status cublasLt##Name##Create(cublasLt##Name##_t *made WITHOUT_BRACKETS parameters)            \
    {                                                                                              \
        if (!made)                                                                                 \
            return CUBLAS_STATUS_INVALID_VALUE;                                                    \
        if (!(*made = calloc(1, sizeof **made)))                                                   \
            return CUBLAS_STATUS_ALLOC_FAILED;                                                     \
        *(Struct *)*made = (Struct){__VA_ARGS__};                                                  \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }                                                                                              \
    Status cublasLt##Name##Destroy(cublasLt##Name##_t descriptor)                                  \
    {                                                                                              \
        free(descriptor);                                                                          \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }                                                                                              \
    Status cublasLt##Name##SetAttribute(cublasLt##Name##_t descriptor, Id id, const void *value,   \
                                        size_t size)                                               \
    {                                                                                              \
        return attribute_set(list, descriptor, id, value, size);                                   \
    }                                                                                              \
    Status cublasLt##Name##GetAttribute(cublasLt##Name##_t descriptor, Id id, void *value,         \
                                        size_t size, size_t *written)                              \
    {                                                                                              \
        return attribute_get(list, descriptor, id, value, size, written);                          \
    }

#define OF_LAYOUT(id, member) ATTRIBUTE(CUBLASLT_MATRIX_LAYOUT_##id, Layout, member)
static const Attribute layout_attributes[] = {OF_LAYOUT(TYPE, type),
                                              OF_LAYOUT(ORDER, order),
                                              OF_LAYOUT(ROWS, rows),
                                              OF_LAYOUT(COLS, columns),
                                              OF_LAYOUT(LD, ld),
                                              OF_LAYOUT(BATCH_COUNT, batch_size),
                                              OF_LAYOUT(STRIDED_BATCH_OFFSET, batch_stride),
                                              OF_LAYOUT(PLANE_OFFSET, plane_offset),
                                              OF_LAYOUT(BATCH_MODE, batch_mode),
                                              {0}};

#define OF_MATMUL(id, member) ATTRIBUTE(CUBLASLT_MATMUL_DESC_##id, Matmul, member)
#define OF_SCALE(id, place)                                                                        \
    OF_MATMUL(id##_SCALE_POINTER, scales[place]), OF_MATMUL(id##_SCALE_MODE, scale_modes[place])
static const Attribute matmul_attributes[] = {OF_MATMUL(COMPUTE_TYPE, compute),
                                              OF_MATMUL(SCALE_TYPE, scale_type),
                                              OF_MATMUL(POINTER_MODE, pointer_mode),
                                              OF_MATMUL(TRANSA, op_a),
                                              OF_MATMUL(TRANSB, op_b),
                                              OF_MATMUL(TRANSC, op_c),
                                              OF_MATMUL(FILL_MODE, fill),
                                              OF_MATMUL(EPILOGUE, epilogue),
                                              OF_MATMUL(BIAS_POINTER, bias),
                                              OF_MATMUL(BIAS_BATCH_STRIDE, bias_stride),
                                              OF_MATMUL(BIAS_DATA_TYPE, bias_type),
                                              OF_MATMUL(EPILOGUE_AUX_POINTER, aux),
                                              OF_MATMUL(EPILOGUE_AUX_LD, aux_ld),
                                              OF_MATMUL(EPILOGUE_AUX_BATCH_STRIDE, aux_stride),
                                              OF_MATMUL(EPILOGUE_AUX_DATA_TYPE, aux_type),
                                              OF_MATMUL(EPILOGUE_AUX_AMAX_POINTER, amax_aux),
                                              OF_MATMUL(ALPHA_VECTOR_BATCH_STRIDE, alpha_stride),
                                              OF_MATMUL(SM_COUNT_TARGET, multiprocessor_target),
                                              OF_MATMUL(AMAX_D_POINTER, amax_d),
                                              OF_MATMUL(FAST_ACCUM, accumulates_fast),
                                              OF_MATMUL(EMULATION_DESCRIPTOR, emulation),
                                              OF_SCALE(A, OF_A),
                                              OF_SCALE(B, OF_B),
                                              OF_SCALE(C, OF_C),
                                              OF_SCALE(D, OF_D),
                                              OF_SCALE(EPILOGUE_AUX, OF_AUX),
                                              OF_SCALE(D_OUT, OF_D_OUT),
                                              {0}};

#define OF_TRANSFORM(id, member) ATTRIBUTE(CUBLASLT_MATRIX_TRANSFORM_DESC_##id, Transform, member)
static const Attribute transform_attributes[] = {OF_TRANSFORM(SCALE_TYPE, scale_type),
                                                 OF_TRANSFORM(POINTER_MODE, pointer_mode),
                                                 OF_TRANSFORM(TRANSA, op_a),
                                                 OF_TRANSFORM(TRANSB, op_b),
                                                 {0}};

#define OF_PREFERENCE(id, member) ATTRIBUTE(CUBLASLT_MATMUL_PREF_##id, Preference, member)
static const Attribute preference_attributes[] = {
    OF_PREFERENCE(SEARCH_MODE, search),
    OF_PREFERENCE(MAX_WORKSPACE_BYTES, workspace),
    OF_PREFERENCE(REDUCTION_SCHEME_MASK, reductions),
    OF_PREFERENCE(MIN_ALIGNMENT_A_BYTES, alignments[0]),
    OF_PREFERENCE(MIN_ALIGNMENT_B_BYTES, alignments[1]),
    OF_PREFERENCE(MIN_ALIGNMENT_C_BYTES, alignments[2]),
    OF_PREFERENCE(MIN_ALIGNMENT_D_BYTES, alignments[3]),
    OF_PREFERENCE(MAX_WAVES_COUNT, most_waves),
    OF_PREFERENCE(IMPL_MASK, implementations),
    {0}};

#define OF_EMULATION(id) ATTRIBUTE(id, Emulation, values[id])
static const Attribute emulation_attributes[] = {OF_EMULATION(0), OF_EMULATION(1), OF_EMULATION(2),
                                                 OF_EMULATION(3), OF_EMULATION(4), {0}};

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
DESCRIPTOR(MatrixLayout, Layout, cublasLtMatrixLayoutAttribute_t, layout_attributes,
           (, Type type, uint64_t rows, uint64_t columns, int64_t ld), type, CUBLASLT_ORDER_COL,
           rows, columns, ld, .batch_size = 1)
DESCRIPTOR(MatmulDesc, Matmul, cublasLtMatmulDescAttributes_t, matmul_attributes,
           (, cublasComputeType_t compute, Type scale_type), compute, scale_type, -1, -1,
           .fill = CUBLAS_FILL_MODE_FULL, .epilogue = CUBLASLT_EPILOGUE_DEFAULT)
DESCRIPTOR(MatrixTransformDesc, Transform, cublasLtMatrixTransformDescAttributes_t,
           transform_attributes, (, Type scale_type), scale_type)
DESCRIPTOR(MatmulPreference, Preference, cublasLtMatmulPreferenceAttributes_t,
           preference_attributes, (), CUBLASLT_SEARCH_BEST_FIT, CUBLASLT_REDUCTION_SCHEME_MASK,
           {256, 256, 256, 256}, .implementations = UINT64_MAX)
DESCRIPTOR(EmulationDesc, Emulation, cublasLtEmulationDescAttributes_t, emulation_attributes, (),
           .values = {0})
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

Status layout_operand(const Layout *layout, const char *name, Use use, const void *address,
                      Operand *operand)
{
    if (layout->order > CUBLASLT_ORDER_ROW)
        return unsupported("the tiled layouts, such as CUBLASLT_ORDER_COL32");
    if (layout->plane_offset)
        return unsupported("complex matrices in two planes");
    if (is_by_rows(layout) && layout->ld < (int64_t)layout->columns)
        return refuse(phrase("%s is stored by rows of %" PRIu64
                             ", but its leading dimension is %" PRId64,
                             name, layout->columns, layout->ld)
                          .text,
                      "pass at least the number of columns");
    *operand =
        matrix_under(is_by_rows(layout) ? CUBLAS_OP_T : CUBLAS_OP_N,
                     matrix(name, use, layout->type, address, (int64_t)layout->rows,
                            (int64_t)layout->columns, layout->ld ? layout->ld : !layout->rows));
    operand->is_list = layout->batch_mode == CUBLASLT_BATCH_MODE_POINTER_ARRAY;
    operand->batch_stride = operand->is_list || layout->batch_size == 1 ? 0 : layout->batch_stride;
    return CUBLAS_STATUS_SUCCESS;
}

Status submit(CUstream stream, bool scalars_on_host, Call *call)
{
    Queue queue = {.stream = stream};

    return current_context(&queue.context) == CUDA_SUCCESS
               ? call_submit(queue, scalars_on_host, call)
               : CUBLAS_STATUS_NOT_INITIALIZED;
}
