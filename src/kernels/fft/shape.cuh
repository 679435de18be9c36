// What a pass is compiled for. launch.c prints these structures as macros.
//
// REAL       float or double
// ALIGNED    whether the arrays start at whole points, and at whole sectors if they are staged
#pragma once

#include "heddle/fft_stages.cuh"
#include "kernels/core/device.cuh"
#include "kernels/fft/arguments.cuh"

using heddle::Walk;
using Real = REAL;
using Point = heddle::Complex<Real>;

// A way to step from one of a pass's lines to another. Strides count elements.
struct Dimension {
    u32 count;
    i64 in, out;
    u32 phase;
};

// A transform of `length` values is a complex FFT of `points` points, which Bluestein's algorithm
// may turn into a convolution of `padded` points. A pass does one factor of that FFT.
struct PassShape {
    LineKind kind;
    int length, points, padded, factor;
    // The pass that opens a transform reads the caller's values, and the one that closes it writes
    // them. In both, point i of a line is point phase + spacing * i of the whole FFT.
    bool opens, closes;
    int spacing;
    Method method;
    int span; // if not 0, output k is multiplied by exp(-2 pi i phase k / span)
    bool tabulates_twiddles;
    // For real points, the first pass keeps only the first half of its spectrum. This is its
    // factor.
    int halved_factor;
    i64 in_step, out_step;
    i64 phase_step; // in the input, if the lines come with their mirror images
    int lines;
    HeddleFftShape stages;
    // If not 0, the block's elements lie side by side, and this many move through shared memory.
    u32 staged_in, staged_out;
    Walk loads, stores;
    // A block takes its lines along the first. The rest follow fastest first, and the last one's
    // count is unused.
    int dimension_count;
    Dimension dimensions[8];

    // A real line of even length is transformed as half as many complex points.
    constexpr bool is_halved() const
    {
        return points != length;
    }
    constexpr bool starts_real() const
    {
        return kind == FROM_REAL || kind == DCT_II;
    }
    // An odd length has real points, and only half of their spectrum is needed.
    constexpr int outputs() const
    {
        return kind != COMPLEX && !is_halved() ? length / 2 + 1 : points;
    }
    // Whether output k needs point `points` - k too.
    constexpr bool needs_mirror() const
    {
        return closes && starts_real() && is_halved();
    }
    constexpr bool has_mirror_lines() const
    {
        return needs_mirror() && spacing > 1;
    }
    constexpr int reals_in() const
    {
        return opens && kind != COMPLEX && kind != TO_REAL ? 1 : 2;
    }
    constexpr int reals_out() const
    {
        return closes && kind != COMPLEX && kind != FROM_REAL ? 1 : 2;
    }
};
