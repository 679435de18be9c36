// The arguments of a tensor map, and seeded choices among them.
#pragma once

#include "digests.cuh"

#include <cuda.h>
#include <vector>

struct Dice {
    uint64_t state;

    unsigned below(unsigned count)
    {
        return (state = scrambled(state)) % count;
    }

    int between(int least, int most)
    {
        return least + (int)below(most - least + 1);
    }

    template <class T> T among(std::initializer_list<T> choices)
    {
        return choices.begin()[below(choices.size())];
    }
};

constexpr unsigned ELEMENT_BYTES[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

// The arrays have room for a rank that is too high.
struct TensorShape {
    bool is_im2col = false;
    int type = CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    unsigned rank = 3;
    char *address = nullptr;
    cuuint64_t extents[6] = {64, 64, 64, 4, 4, 4};
    cuuint64_t strides[6] = {1 << 8, 1 << 14, 1 << 20, 1 << 22, 1 << 24};
    cuuint32_t box[6] = {8, 8, 2, 2, 2, 2}, steps[6] = {1, 1, 1, 1, 1, 1};
    int lower[4] = {}, upper[4] = {};
    unsigned channels = 8, pixels = 16;
    int interleave = 0, swizzle = 0, promotion = 0, fill = 0;

    CUresult encode(CUtensorMap *map) const
    {
        if (is_im2col)
            return cuTensorMapEncodeIm2col(
                map, CUtensorMapDataType(type), rank, address, extents, strides, lower, upper,
                channels, pixels, steps, CUtensorMapInterleave(interleave),
                CUtensorMapSwizzle(swizzle), CUtensorMapL2promotion(promotion),
                CUtensorMapFloatOOBfill(fill));
        return cuTensorMapEncodeTiled(
            map, CUtensorMapDataType(type), rank, address, extents, strides, box, steps,
            CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle),
            CUtensorMapL2promotion(promotion), CUtensorMapFloatOOBfill(fill));
    }
};

template <class T> std::string listed(const char *name, const T *values, unsigned count)
{
    std::string text = std::string(" ") + name + "=";
    for (unsigned i = 0; i < count; i++)
        text += (i ? "," : "") + std::to_string(values[i]);
    return text;
}

inline std::string describe(const TensorShape &s)
{
    std::string text = "type=" + std::to_string(s.type) + listed("interleave", &s.interleave, 1) +
                       listed("swizzle", &s.swizzle, 1) + listed("fill", &s.fill, 1) +
                       listed("extents", s.extents, s.rank) +
                       listed("strides", s.strides, s.rank - 1) + listed("steps", s.steps, s.rank);
    if (!s.is_im2col)
        return text + listed("box", s.box, s.rank);
    return text + listed("lower", s.lower, s.rank - 2) + listed("upper", s.upper, s.rank - 2) +
           listed("channels", &s.channels, 1) + listed("pixels", &s.pixels, 1);
}
