#include "device/tensor_map.h"

#include "base/macros.h"

#include <inttypes.h>

enum { MOST_IN_BOX = 256, MOST_PIXELS = 1024, LONGEST_STEP = 8, PIECE = 16, ADDRESS_BITS = 57 };

_Static_assert(sizeof(TensorMap) == TENSOR_MAP_BYTES, "its fields fit");

TensorMap tensor_encode(const Tensor *tensor)
{
    TensorMap map = {.bytes = {0}};

    map.address = tensor->address;
    for (unsigned axis = 0; axis < tensor->rank; axis++) {
        if (axis)
            map.strides[axis - 1] = tensor->strides[axis];
        map.extents[axis] = tensor->extents[axis] - 1;
        map.box[axis] = tensor->box[axis] - 1;
        map.steps[axis] = tensor->steps[axis] - 1;
    }
    for (unsigned axis = 0; axis < COUNT_OF(map.lower); axis++) {
        map.lower[axis] = (int16_t)tensor->lower[axis];
        map.upper[axis] = (int16_t)tensor->upper[axis];
    }
    map.rank = tensor->rank - 1;
    map.type = tensor->type;
    map.interleave = tensor->interleave;
    map.swizzle = tensor->swizzle;
    map.fill = tensor->fill;
    map.is_im2col = tensor->is_im2col;
    return map;
}

Tensor tensor_decode(const TensorMap *map)
{
    Tensor tensor = {.address = map->address,
                     .rank = map->rank + 1,
                     .type = map->type,
                     .interleave = map->interleave,
                     .swizzle = map->swizzle,
                     .fill = map->fill,
                     .is_im2col = map->is_im2col};

    for (unsigned axis = 0; axis < MAX_TENSOR_RANK; axis++) {
        tensor.strides[axis] = axis ? map->strides[axis - 1] : 0;
        tensor.extents[axis] = map->extents[axis] + UINT64_C(1);
        tensor.box[axis] = map->box[axis] + 1;
        tensor.steps[axis] = map->steps[axis] + 1;
    }
    for (unsigned axis = 0; axis < COUNT_OF(map->lower); axis++) {
        tensor.lower[axis] = map->lower[axis];
        tensor.upper[axis] = map->upper[axis];
    }
    return tensor;
}

static bool refuse(BrokenRule *rule, Phrase cause, const char *fix)
{
    *rule = (BrokenRule){cause, phrase("%s", fix)};
    return false;
}

static bool has_valid_form(const Tensor *t, BrokenRule *rule)
{
    unsigned least = t->is_im2col || t->interleave ? 3 : 1;

    if (t->rank < least || t->rank > MAX_TENSOR_RANK)
        return refuse(rule,
                      phrase("its rank is %u, and must be from %u to 5%s", t->rank, least,
                             least == 1     ? ""
                             : t->is_im2col ? " for im2col"
                                            : " with interleaving"),
                      "merge axes that lie one after another, or add axes of size 1");
    if (t->type >= TENSOR_TYPE_COUNT)
        return refuse(rule, phrase("the card has no data type %u", t->type),
                      "pass a CUtensorMapDataType of 8 bits or more");
    if (t->interleave > 2)
        return refuse(rule, phrase("there is no interleave %u", t->interleave),
                      "pass a CUtensorMapInterleave");
    if (t->swizzle > 3)
        return refuse(rule, phrase("the card has no swizzle %u", t->swizzle),
                      "pass CU_TENSOR_MAP_SWIZZLE_NONE, _32B, _64B or _128B");
    if (t->fill > (t->type >= TENSOR_F16))
        return refuse(rule, phrase("fill %u does not suit its data type", t->fill),
                      "only floating-point types can be filled with NaN: pass "
                      "CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE");
    return true;
}

static bool has_valid_layout(const Tensor *t, BrokenRule *rule)
{
    unsigned align = MAX(interleave_bytes(t->interleave), PIECE);

    if (t->address >> ADDRESS_BITS)
        return refuse(rule, phrase("globalAddress is not below 2^%d", ADDRESS_BITS),
                      "pass a pointer to global memory");
    if (t->address % align)
        return refuse(
            rule,
            phrase("globalAddress is %u past a multiple of %u bytes",
                   (unsigned)(t->address % align), align),
            "start the tensor at an aligned address, and add the rest to the coordinates");
    for (unsigned axis = 0; axis < t->rank; axis++) {
        if (t->extents[axis] - 1 > UINT32_MAX)
            return refuse(rule,
                          phrase("globalDim[%u] is %" PRIu64 ", and must be from 1 to 2^32", axis,
                                 t->extents[axis]),
                          "give each axis's size in elements, the innermost first");
        if (t->strides[axis] % align || t->strides[axis] >> 40)
            return refuse(rule,
                          phrase("globalStrides[%u] is %" PRIu64
                                 ", and must be a multiple of %u below 2^40",
                                 axis - 1, t->strides[axis], align),
                          "strides count bytes, and the innermost axis has none; pad each row if "
                          "its size is not such a multiple");
        if (t->steps[axis] - 1 >= LONGEST_STEP)
            return refuse(
                rule,
                phrase("elementStrides[%u] is %u, and must be from 1 to 8", axis, t->steps[axis]),
                "pass 1 for each axis, to copy every element");
    }
    return true;
}

static bool has_valid_corners(const Tensor *t, BrokenRule *rule)
{
    int most = t->rank == 3 ? INT16_MAX : t->rank == 4 ? INT8_MAX : 15;

    for (unsigned axis = 0; axis < t->rank - 2; axis++) {
        if (MAX(t->lower[axis], t->upper[axis]) > most ||
            MIN(t->lower[axis], t->upper[axis]) < -most - 1)
            return refuse(rule,
                          phrase("the corners of pixel axis %u are %d and %d, and at rank %u must "
                                 "be from %d to %d",
                                 axis, t->lower[axis], t->upper[axis], t->rank, -most - 1, most),
                          "use less padding, or a smaller filter");
        if ((int64_t)t->extents[axis + !t->interleave] + t->upper[axis] <= t->lower[axis])
            return refuse(rule, phrase("its corners leave pixel axis %u with no pixels", axis),
                          "the upper corner counts from the tensor's far side");
    }
    return true;
}

static Phrase box_name(const Tensor *t, unsigned axis)
{
    return t->is_im2col ? phrase(axis ? "pixelsPerColumn" : "channelsPerPixel")
                        : phrase("boxDim[%u]", axis);
}

static bool has_valid_box(const Tensor *t, uint32_t shared_bytes, BrokenRule *rule)
{
    uint64_t row = (uint64_t)t->box[0] * tensor_element_bytes(t->type);
    uint64_t bytes = tensor_element_bytes(t->type);

    for (unsigned axis = 0; axis < (t->is_im2col ? 2 : t->rank); axis++) {
        unsigned most = t->is_im2col && axis ? MOST_PIXELS : MOST_IN_BOX;
        if (t->box[axis] - 1 >= most)
            return refuse(rule,
                          phrase("%s is %u, and must be from 1 to %u", box_name(t, axis).text,
                                 t->box[axis], most),
                          "copy a larger tile as several boxes");
        bytes *= t->is_im2col ? t->box[axis] : t->box[axis] / t->steps[axis];
    }
    if (row % PIECE)
        return refuse(rule,
                      phrase("%s makes a row of %" PRIu64 " bytes, which is not a multiple of 16",
                             box_name(t, 0).text, row),
                      "round the box's innermost size up; what lies beyond the tensor is filled");
    if (t->swizzle && !t->interleave && row > swizzle_span(t->swizzle))
        return refuse(rule,
                      phrase("%s makes a row of %" PRIu64 " bytes, and the swizzle spans only %u",
                             box_name(t, 0).text, row, swizzle_span(t->swizzle)),
                      "use a wider swizzle, or copy the tile as several narrower boxes");
    return bytes <= shared_bytes ||
           refuse(rule,
                  phrase("its box takes %s bytes, and a multiprocessor has %s of shared memory",
                         grouped(bytes).text, grouped(shared_bytes).text),
                  "use a smaller box");
}

bool tensor_is_valid(const Tensor *tensor, uint32_t shared_bytes, BrokenRule *rule)
{
    return has_valid_form(tensor, rule) && has_valid_layout(tensor, rule) &&
           (!tensor->is_im2col || has_valid_corners(tensor, rule)) &&
           has_valid_box(tensor, shared_bytes, rule);
}
