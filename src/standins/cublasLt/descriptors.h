/* cuBLASLt for programs on the virtual GPU. Its descriptors lie in the opaque room that the header
 * gives each, since a program may keep one on its stack. */
#pragma once

#include "standins/dense/call.h"

#include <cublasLt.h>

typedef struct __attribute__((may_alias)) {
    Type type;
    cublasLtOrder_t order;
    uint64_t rows, columns;
    int64_t ld, batch_stride, plane_offset;
    int32_t batch_size;
    cublasLtBatchMode_t batch_mode;
} Layout;

/* The places of the scales. */
enum { OF_A, OF_B, OF_C, OF_D, OF_AUX, OF_D_OUT, SCALE_COUNT };

typedef struct __attribute__((may_alias)) {
    cublasComputeType_t compute;
    Type scale_type, bias_type, aux_type; /* the last two are -1 until they are set */
    cublasLtPointerMode_t pointer_mode;
    cublasOperation_t op_a, op_b, op_c;
    cublasFillMode_t fill;
    cublasLtEpilogue_t epilogue;
    int32_t multiprocessor_target;
    int8_t accumulates_fast;
    const void *bias, *aux, *amax_d, *amax_aux, *emulation;
    int64_t bias_stride, aux_ld, aux_stride, alpha_stride;
    const void *scales[SCALE_COUNT];
    cublasLtMatmulMatrixScale_t scale_modes[SCALE_COUNT];
} Matmul;

typedef struct __attribute__((may_alias)) {
    Type scale_type;
    cublasLtPointerMode_t pointer_mode;
    cublasOperation_t op_a, op_b;
} Transform;

#define IS_SET(type) ((int)(type) != -1)

/* An attribute, and where its value lies. A list ends with one of no size. */
typedef struct {
    int id;
    size_t offset, size;
} Attribute;

#define ATTRIBUTE(id, Struct, member) {id, offsetof(Struct, member), sizeof(((Struct *)0)->member)}

Status attribute_set(const Attribute *list, void *descriptor, int id, const void *value,
                     size_t size);
Status attribute_get(const Attribute *list, const void *descriptor, int id, void *value,
                     size_t size, size_t *written);
/* With no room, it gives only the size. */
Status answer_bytes(const void *bytes, size_t count, void *value, size_t size, size_t *written);

/* As it is stored, so one that is stored by rows is transposed. */
Status layout_operand(const Layout *layout, const char *name, Use use, const void *address,
                      Operand *operand);

static inline bool is_by_rows(const Layout *layout)
{
    return layout->order == CUBLASLT_ORDER_ROW;
}

/* The operation on the stored matrix that gives this one on the layout's. */
static inline cublasOperation_t stored_op(const Layout *layout, cublasOperation_t op)
{
    return !is_by_rows(layout) ? op : op == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* Its handles hold nothing, and cuBLAS's may stand for them. */
Status submit(CUstream stream, bool scalars_on_host, Call *call);
