// Overlap-save in one kernel.
#include "../../jobs/filter.h"
#include "lines.cuh"

#include <complex>
#include <numbers>

namespace
{

// The taps are real, so a line carries two segments: one in its real parts and one in its
// imaginary.
struct OverlapSave {
    const float *in;
    float *out;
    const float2 *spectrum;
    int step, outputs, lines;

    __device__ float2 load(size_t line, int n) const
    {
        const float *first = in + 2 * line * step;
        return {__ldg(first + n), __ldg(first + step + n)};
    }
    __device__ float2 filter(int k, float2 x) const
    {
        return times(x, __ldg(spectrum + k));
    }
    __device__ void store(size_t line, int n, float2 x) const
    {
        const int index = 2 * int(line) * step + n;

        if (n < step && index < outputs)
            out[index] = x.x;
        if (n < step && index + step < outputs)
            out[index + step] = x.y;
    }
};

// It also undoes the transforms' scaling, and moves the good outputs to the start of the segment.
std::vector<std::complex<float>> spectrum_of(const Filter &filter, int segment)
{
    std::vector<std::complex<float>> spectrum;

    for (int k = 0; k < segment; k++) {
        const std::complex<double> root = std::polar(1.0, 2 * std::numbers::pi * k / segment);
        std::complex<double> sum = 0;

        for (double tap : filter.taps)
            sum = sum * root + tap;
        spectrum.emplace_back(sum / double(segment));
    }
    return spectrum;
}

template <int SEGMENT> void add_segment(std::vector<Side> &sides, const Filter &filter)
{
    static_assert(SEGMENT <= LONGEST_SEGMENT);
    const auto make_job = [filter](Arrays arrays, DeviceMemory &spectrum) {
        const int step = filter.step(SEGMENT), outputs = filter.outputs();

        spectrum = upload(spectrum_of(filter, SEGMENT));
        return OverlapSave{(float *)arrays.in,
                           (float *)arrays.out,
                           (float2 *)spectrum.get(),
                           step,
                           outputs,
                           (outputs + 2 * step - 1) / (2 * step)};
    };

    if (SEGMENT >= 4 * filter.width)
        for (const Side &side : cufftdx_variants<ComplexLine<float, SEGMENT>>(make_job))
            sides.push_back(side);
}

} // namespace

std::vector<Side> cufftdx_sides(const Filter &filter)
{
    std::vector<Side> sides;

    if (!filter.is_image())
        [&]<int... SEGMENT>(std::integer_sequence<int, SEGMENT...>) {
            (add_segment<SEGMENT>(sides, filter), ...);
        }(std::integer_sequence<int, 512, 1024, 2048, 4096, 8192>());
    return sides;
}
