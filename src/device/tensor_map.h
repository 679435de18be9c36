/* A tensor map: Heddle's own layout of its 128 bytes, and the rules that it must keep. */
#pragma once

#include "base/text.h"

enum { MAX_TENSOR_RANK = 5, TENSOR_MAP_BYTES = 128, TENSOR_MAP_ALIGN = 64 };

/* In the driver's order. */
typedef enum {
    TENSOR_U8,
    TENSOR_U16,
    TENSOR_U32,
    TENSOR_S32,
    TENSOR_U64,
    TENSOR_S64,
    TENSOR_F16,
    TENSOR_F32,
    TENSOR_F64,
    TENSOR_BF16,
    TENSOR_F32_FTZ,
    TENSOR_TF32,
    TENSOR_TF32_FTZ,
    TENSOR_TYPE_COUNT
} TensorType;

/* The arguments of cuTensorMapEncodeTiled() or cuTensorMapEncodeIm2col(). */
typedef struct {
    uint64_t address;
    uint64_t extents[MAX_TENSOR_RANK];
    uint64_t strides[MAX_TENSOR_RANK]; /* in bytes; the first axis has none */
    uint32_t box[MAX_TENSOR_RANK];     /* for im2col: the channels, and then the pixels */
    uint32_t steps[MAX_TENSOR_RANK];
    int32_t lower[MAX_TENSOR_RANK - 2], upper[MAX_TENSOR_RANK - 2];
    uint32_t rank, type, interleave, swizzle, fill;
    bool is_im2col;
} Tensor;

/* Each count is kept less one, since kernels build maps up from zeros. */
typedef union {
    struct {
        uint64_t address;
        uint64_t unused; /* libraries clear a bit here, to mend what some drivers set */
        uint64_t strides[MAX_TENSOR_RANK - 1];
        uint32_t extents[MAX_TENSOR_RANK];
        uint16_t box[MAX_TENSOR_RANK];
        int16_t lower[MAX_TENSOR_RANK - 2], upper[MAX_TENSOR_RANK - 2];
        uint8_t steps[MAX_TENSOR_RANK];
        uint8_t rank, type, interleave, swizzle, fill, is_im2col;
    };
    uint8_t bytes[TENSOR_MAP_BYTES];
} TensorMap;

TensorMap tensor_encode(const Tensor *tensor);
Tensor tensor_decode(const TensorMap *map);

typedef struct {
    Phrase cause, fix;
} BrokenRule;

/* As the driver judges it, for a card with this much shared memory in a multiprocessor. `rule` is
 * filled in only if it returns false. */
bool tensor_is_valid(const Tensor *tensor, uint32_t shared_bytes, BrokenRule *rule);

static inline unsigned tensor_element_bytes(TensorType type)
{
    static const uint8_t sizes[TENSOR_TYPE_COUNT] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

    return sizes[type];
}

/* The bytes within which a swizzle, or an interleave, moves pieces of 16. */
static inline unsigned swizzle_span(unsigned swizzle)
{
    return 16U << swizzle;
}

static inline unsigned interleave_bytes(unsigned interleave)
{
    return 8U << interleave;
}

/* Where a shared address lies once it is swizzled: its piece's number is XORed with its line's. */
static inline uint64_t swizzled(uint64_t address, unsigned span)
{
    return address ^ (address >> 3 & (span - 16));
}
