// A Fourier transform of prime length that is too long for one thread's registers. This is a part
// of <heddle/fft.cuh>.
//
// Each of several threads reads all the inputs and makes some of the outputs. With both in the
// order of a generator's powers, as in Rader's algorithm, the matrix is constant along its
// antidiagonals: so each pair of inputs needs only one root that the pair before it did not.
#pragma once

#include "heddle/butterfly.cuh"
#include "heddle/fft_shape.cuh"

namespace heddle::detail
{

__host__ __device__ constexpr int generator_of(int prime)
{
    for (int candidate = 2;; candidate++) {
        int order = 1;
        for (int power = candidate; power != 1; power = power * candidate % prime)
            order++;
        if (order == prime - 1)
            return candidate;
    }
}

template <typename Real, int Prime> struct Cycle {
    static constexpr int count = Prime + 16; // The last thread's outputs may run past the end.
    int power[count];
    Complex<Real> root_of_power[count];
};

template <typename Real, int Prime> __host__ __device__ constexpr auto make_cycle()
{
    const int generator = generator_of(Prime);
    Cycle<Real, Prime> cycle = {};
    for (int i = 0, power = 1; i < cycle.count; i++, power = power * generator % Prime) {
        cycle.power[i] = power;
        cycle.root_of_power[i] = root<Real>(power, Prime);
    }
    return cycle;
}

template <typename Real, int Prime>
__device__ const Cycle<Real, Prime> cycle = make_cycle<Real, Prime>();

// One thread's part. As in prime_dft(), outputs k and Prime - k share their products.
template <typename Real, int Prime> class SharedButterfly
{
  public:
    using Point = Complex<Real>;
    static constexpr int parts = heddle_fft_sharers(Prime, sizeof(Point));

    SharedButterfly() = default;

    __device__ __forceinline__ SharedButterfly(const Point *cells, int part)
    {
        constexpr int generator = generator_of(Prime);
        const Point *all_roots = cycle<Real, Prime>.root_of_power + part * own_pairs;
        Point roots[pairs + own_pairs - 1];

        total = cells[0];
#pragma unroll
        for (int k = 0; k < own_pairs; k++) {
            even[k] = total;
            odd[k] = {};
            roots[k] = all_roots[k];
        }
#pragma unroll
        for (int j = 0, place = 1; j < pairs; j++, place = place * generator % Prime) {
            const Point low = cells[place], high = cells[Prime - place];
            const Point sum = low + high, difference = low - high;
            roots[j + own_pairs - 1] = all_roots[j + own_pairs - 1];
            total = total + sum;
#pragma unroll
            for (int k = 0; k < own_pairs; k++) {
                even[k] = even[k] + sum * roots[j + k].re;
                odd[k] = odd[k] + difference * roots[j + k].im;
            }
        }
    }

    template <typename Take> __device__ __forceinline__ void each_output(int part, Take take) const
    {
        if (part == 0)
            take(0, total);
#pragma unroll
        for (int k = 0; k < own_pairs; k++) {
            const int place = cycle<Real, Prime>.power[part * own_pairs + k];
            if ((parts - 1) * own_pairs + k < pairs || part * own_pairs + k < pairs) {
                take(place, Point{even[k].re - odd[k].im, even[k].im + odd[k].re});
                take(Prime - place, Point{even[k].re + odd[k].im, even[k].im - odd[k].re});
            }
        }
    }

  private:
    static constexpr int pairs = Prime / 2;
    static constexpr int own_pairs = (pairs + parts - 1) / parts;
    Point total, even[own_pairs], odd[own_pairs];
};

} // namespace heddle::detail
