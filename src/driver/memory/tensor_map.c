/* Making tensor maps. */
#include "device/tensor_map.h"

#include "driver/core/machine.h"
#include "events/host.h"

#include <string.h>

static CUresult refuse(const char *cause, const char *fix)
{
    ANNOUNCE(library_call_refused, call_name("a call"), cause, fix);
    return CUDA_ERROR_INVALID_VALUE;
}

static CUresult check_place(const CUtensorMap *map)
{
    TRY(context_current(&(Context *){0}));
    if (!machine_attribute(CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED)) {
        refuse("this card has no tensor maps", "they need compute capability 9.0");
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    return map ? CUDA_SUCCESS : refuse("the CUtensorMap is null", "pass the address of a variable");
}

static CUresult write_map(CUtensorMap *map, const Tensor *tensor)
{
    BrokenRule rule;

    if (card_capability(machine.card) >= 100 &&
        (tensor->type >= TENSOR_TYPE_COUNT || tensor->swizzle > CU_TENSOR_MAP_SWIZZLE_128B))
        return heddle_unsupported("Blackwell's packed types and swizzles in tensor maps");
    if (!tensor_is_valid(tensor, machine.card->shared_per_multiprocessor, &rule))
        return refuse(rule.cause.text, rule.fix.text);
    TensorMap encoded = tensor_encode(tensor);
    memcpy((void *)map, &encoded, sizeof encoded);
    return CUDA_SUCCESS;
}

static CUresult encode(CUtensorMap *map, Tensor *tensor, const cuuint64_t *extents,
                       const cuuint64_t *strides, const cuuint32_t *steps,
                       CUtensorMapL2promotion promotion)
{
    TRY(check_place(map));
    if (!extents || !steps || !strides)
        return refuse("one of its arrays is null",
                      "pass globalDim, globalStrides and elementStrides, even at rank 1");
    if ((unsigned)promotion > CU_TENSOR_MAP_L2_PROMOTION_L2_256B)
        return refuse("there is no such L2 promotion", "pass a CUtensorMapL2promotion");
    for (unsigned axis = 0; axis < tensor->rank && tensor->rank <= MAX_TENSOR_RANK; axis++) {
        tensor->extents[axis] = extents[axis];
        tensor->strides[axis] = axis ? strides[axis - 1] : 0;
        tensor->steps[axis] = steps[axis];
    }
    return write_map(map, tensor);
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                void *address, const cuuint64_t *extents, const cuuint64_t *strides,
                                const cuuint32_t *box, const cuuint32_t *steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    Tensor tensor = {(uintptr_t)address, .rank = rank, type, interleave, swizzle, fill};

    if (box && rank <= MAX_TENSOR_RANK)
        memcpy(tensor.box, box, rank * sizeof *box);
    return encode(map, &tensor, extents, strides, steps, promotion);
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                 void *address, const cuuint64_t *extents,
                                 const cuuint64_t *strides, const int *lower, const int *upper,
                                 cuuint32_t channels, cuuint32_t pixels, const cuuint32_t *steps,
                                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    Tensor tensor = {(uintptr_t)address,
                     .box = {channels, pixels},
                     .rank = rank,
                     type,
                     interleave,
                     swizzle,
                     fill,
                     true};

    if (!lower || !upper)
        return refuse("one of its corners is null", "pass an offset for each axis of pixels");
    for (unsigned axis = 0; axis + 2 < rank && rank <= MAX_TENSOR_RANK; axis++) {
        tensor.lower[axis] = lower[axis];
        tensor.upper[axis] = upper[axis];
    }
    return encode(map, &tensor, extents, strides, steps, promotion);
}

CUresult cuTensorMapReplaceAddress(CUtensorMap *map, void *address)
{
    TensorMap encoded;

    TRY(check_place(map));
    if (!address || (uintptr_t)address % 16)
        return refuse(
            "globalAddress is null, or not a multiple of 16 bytes",
            "start the tensor at an aligned address, and add the rest to the coordinates");
    memcpy(&encoded, (const void *)map, sizeof encoded);
    encoded.address = (uintptr_t)address;
    memcpy((void *)map, &encoded, sizeof encoded);
    return CUDA_SUCCESS;
}
