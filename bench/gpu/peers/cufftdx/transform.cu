// The FFT table's lines that cuFFTDx fits in one block. It refuses 10,007.
#include "../../jobs/transform.h"
#include "lines.cuh"

namespace
{

// Folding does a real line as a complex one of half the length.
template <int N, dx::fft_type TYPE>
using RealLine = decltype(Line<float, N, TYPE>() +
                          dx::RealFFTOptions<dx::complex_layout::natural, dx::real_mode::folded>());

template <class Fft>
void add_if_same(std::vector<Side> &sides, const Transform &transform, HeddleFftKind kind)
{
    constexpr bool is_double = std::is_same_v<dx::precision_of_t<Fft>, double>;
    using Point = std::conditional_t<is_double, double2, float2>;
    using Job = DenseLines<Point, Fft::input_length, Point, Fft::output_length>;

    if (transform.kind == kind && is_double == (transform.real == Real::f64) &&
        transform.lengths == std::vector<size_t>{dx::size_of<Fft>::value})
        sides =
            cufftdx_variants<Fft>([lines = int(transform.batch)](Arrays arrays, DeviceMemory &) {
                return Job{(Point *)arrays.in, (Point *)arrays.out, lines};
            });
}

} // namespace

std::vector<Side> cufftdx_sides(const Transform &transform)
{
    std::vector<Side> sides;

    [&]<int... N>(std::integer_sequence<int, N...>) {
        (add_if_same<ComplexLine<float, N>>(sides, transform, HEDDLE_FFT_FORWARD), ...);
    }(std::integer_sequence<int, 64, 256, 1000, 1024, 4096, 8192, 16384, 32768>());
    add_if_same<ComplexLine<double, 1024>>(sides, transform, HEDDLE_FFT_FORWARD);
    [&]<int... N>(std::integer_sequence<int, N...>) {
        (add_if_same<RealLine<N, dx::fft_type::r2c>>(sides, transform, HEDDLE_FFT_REAL_FORWARD),
         ...);
        (add_if_same<RealLine<N, dx::fft_type::c2r>>(sides, transform, HEDDLE_FFT_REAL_INVERSE),
         ...);
    }(std::integer_sequence<int, 1024, 4096, 65536>());
    return sides;
}
