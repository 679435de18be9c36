// A batch of dense, unscaled transforms, and each library's ways to do it.
#pragma once

#include "../race/race.h"

#include <heddle/signal.h>

struct Transform {
    HeddleFftKind kind;
    Real real;
    std::vector<size_t> lengths; // slowest axis first
    size_t batch;

    bool is_complex() const
    {
        return kind == HEDDLE_FFT_FORWARD;
    }
    bool is_cosine() const
    {
        return kind == HEDDLE_DCT_II || kind == HEDDLE_DCT_III;
    }
    size_t points() const
    {
        size_t product = 1;
        for (size_t length : lengths)
            product *= length;
        return product;
    }
};

std::vector<Side> cufft_sides(const Transform &transform);
std::vector<Side> vkfft_sides(const Transform &transform);
// None for a transform that was not compiled.
std::vector<Side> cufftdx_sides(const Transform &transform);

// A row for as many transforms as make up `points`, or for one.
Row transform_row(HeddleFftKind kind, Real real, std::vector<size_t> lengths,
                  size_t points = size_t(1) << 26);
