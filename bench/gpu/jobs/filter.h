// An f32 FIR filter, and each library's ways to run it. A signal keeps the outputs that need no
// padding, and an image keeps its size.
#pragma once

#include "../race/race.h"

// The input ends in zeros, enough to fill two more segments or this many more rows.
constexpr size_t LONGEST_SEGMENT = 8192, WIDEST_MARGIN = 1024;

struct Filter {
    std::vector<size_t> lengths; // slowest axis first
    size_t width;                // the taps along each axis
    std::vector<float> taps;

    bool is_image() const
    {
        return lengths.size() == 2;
    }
    size_t outputs() const
    {
        return is_image() ? lengths[0] * lengths[1] : lengths[0] - width + 1;
    }
    // Output j is the sum of tap m times input j + lead - m.
    size_t lead() const
    {
        return is_image() ? width / 2 : width - 1;
    }
    // The outputs that overlap-save takes from a segment, rounded down to whole cache lines.
    size_t step(size_t segment) const
    {
        return (segment - width + 1) / 32 * 32;
    }
};

std::vector<Side> cufftdx_sides(const Filter &filter);
std::vector<Side> vkfft_sides(const Filter &filter);
