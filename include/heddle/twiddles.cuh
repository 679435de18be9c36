// The factors between the stages of a Fourier transform. This is a part of <heddle/fft.cuh>.
#pragma once

#include "heddle/butterfly.cuh"

namespace heddle::detail
{

// A butterfly's twiddles are the powers of one root. Two of them come from a table and the rest
// are products of those: more loads would cost bandwidth, and longer chains accuracy.
template <typename Real> struct alignas(16) Twiddle {
    Complex<Real> step, leap;
};

__host__ __device__ constexpr int leap_power(int radix)
{
    return radix > 20 ? 6 : radix > 9 ? 4 : radix > 4 ? 3 : 2;
}

template <typename Real, int Count> struct Twiddles {
    Twiddle<Real> of[Count];
};

template <typename Real, int Span, int Radix> __host__ __device__ constexpr auto make_twiddles()
{
    Twiddles<Real, Span / Radix> table = {};
    for (int i = 0; i < Span / Radix; i++)
        table.of[i] = {root<Real>(i, Span), root<Real>(i * leap_power(Radix), Span)};
    return table;
}

// Not a static inside the function below: NVRTC 13.0 would leave that full of zeros.
template <typename Real, int Span, int Radix>
__device__ const Twiddles<Real, Span / Radix> twiddles = make_twiddles<Real, Span, Radix>();

// A load that the compiler cannot merge with an earlier one, and so keep all its powers in
// registers.
__device__ __forceinline__ Twiddle<float> reloaded(const Twiddle<float> &twiddle)
{
    const float4 parts = __ldca(reinterpret_cast<const float4 *>(&twiddle));
    return {{parts.x, parts.y}, {parts.z, parts.w}};
}

__device__ __forceinline__ Twiddle<double> reloaded(const Twiddle<double> &twiddle)
{
    const double2 *halves = reinterpret_cast<const double2 *>(&twiddle);
    const double2 step = __ldca(halves), leap = __ldca(halves + 1);
    return {{step.x, step.y}, {leap.x, leap.y}};
}

template <int Span, bool Reloads = false, typename Real, int Radix>
__device__ __forceinline__ void twiddle(Complex<Real> (&x)[Radix], int offset)
{
    if constexpr (Radix > 1 && Span > Radix) {
        constexpr int leap = leap_power(Radix);
        const Twiddle<Real> &stored = twiddles<Real, Span, Radix>.of[offset];
        const Twiddle<Real> seed = Reloads ? reloaded(stored) : stored;
        Complex<Real> power[Radix];
#pragma unroll
        for (int k = 1; k < Radix; k++) {
            const int part = k > leap && k % leap != 0 ? k % leap : k > leap ? leap : 1;
            power[k] = k == 1 ? seed.step : k == leap ? seed.leap : power[k - part] * power[part];
            x[k] = x[k] * power[k];
        }
    }
}

} // namespace heddle::detail
