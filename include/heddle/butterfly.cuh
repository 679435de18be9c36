// Complex numbers, and Fourier transforms short enough for one thread's registers.
#pragma once

namespace heddle
{

// Laid out like float2 or double2.
template <typename Real> struct alignas(2 * sizeof(Real)) Complex {
    Real re, im;

    friend __host__ __device__ constexpr Complex operator+(Complex a, Complex b)
    {
        return {a.re + b.re, a.im + b.im};
    }
    friend __host__ __device__ constexpr Complex operator-(Complex a, Complex b)
    {
        return {a.re - b.re, a.im - b.im};
    }
    friend __host__ __device__ constexpr Complex operator*(Complex a, Complex b)
    {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    friend __host__ __device__ constexpr Complex operator*(Complex a, Real factor)
    {
        return {a.re * factor, a.im * factor};
    }
    friend __host__ __device__ constexpr Complex conj(Complex a)
    {
        return {a.re, -a.im};
    }
};

namespace detail
{

// exp(-2 pi i k / n), for the compiler to evaluate. Whole quarter turns come off exactly, which
// leaves the series an angle of at most 45 degrees.
template <typename Real> __host__ __device__ constexpr Complex<Real> root(int k, int n)
{
    const int quarters = (8 * k + n) / (2 * n);
    const double angle = 1.57079632679489661923 * (4 * k - quarters * n) / n;
    double cosine = 1;
    double sine = 1;
    for (int term = 18; term > 0; term -= 2) {
        cosine = 1 - cosine * angle * angle / (term * (term - 1));
        sine = 1 - sine * angle * angle / (term * (term + 1));
    }
    Complex<Real> value = {Real(cosine), Real(-sine * angle)};
    for (int turn = 0; turn < quarters % 4; turn++)
        value = {value.im, -value.re};
    return value;
}

template <typename Real, int N> struct Roots {
    Complex<Real> of[N];

    __host__ __device__ constexpr Roots() : of{}
    {
        for (int k = 0; k < N; k++)
            of[k] = root<Real>(k, N);
    }
};

// The first radix for a transform of n points in registers; n itself if that is prime.
__host__ __device__ constexpr int first_factor(int n)
{
    int factor = 2;
    while (factor < n && n % factor != 0)
        factor++;
    return n > 4 && n % 4 == 0 ? 4 : factor;
}

// An odd prime length. Outputs k and N - k share their products.
template <typename Real, int N> __device__ __forceinline__ void prime_dft(Complex<Real> (&x)[N])
{
    constexpr Roots<Real, N> roots;
    const Complex<Real> first = x[0];
    Complex<Real> sums[N / 2];
    Complex<Real> differences[N / 2];

#pragma unroll
    for (int j = 1; j <= N / 2; j++) {
        sums[j - 1] = x[j] + x[N - j];
        differences[j - 1] = x[j] - x[N - j];
        x[0] = x[0] + sums[j - 1];
    }
#pragma unroll
    for (int k = 1; k <= N / 2; k++) {
        Complex<Real> even = first + sums[0] * roots.of[k].re;
        Complex<Real> odd = differences[0] * roots.of[k].im;
#pragma unroll
        for (int j = 2; j <= N / 2; j++) {
            even = even + sums[j - 1] * roots.of[j * k % N].re;
            odd = odd + differences[j - 1] * roots.of[j * k % N].im;
        }
        x[k] = {even.re - odd.im, even.im + odd.re};
        x[N - k] = {even.re + odd.im, even.im - odd.re};
    }
}

// The compiler may not drop a multiplication by zero, so quarter turns are spelled out.
template <typename Real>
__device__ __forceinline__ Complex<Real> times_constant(Complex<Real> x, Complex<Real> root)
{
    if (root.im == 0)
        return x * root.re;
    if (root.re == 0)
        return Complex<Real>{-x.im, x.re} * root.im;
    return x * root;
}

} // namespace detail

// The forward transform of one thread's array, in place and in order.
template <typename Real, int N> __device__ __forceinline__ void thread_fft(Complex<Real> (&x)[N])
{
    constexpr int rows = detail::first_factor(N);

    if constexpr (N == 2) {
        const Complex<Real> difference = x[0] - x[1];
        x[0] = x[0] + x[1];
        x[1] = difference;
    } else if constexpr (N == rows) {
        detail::prime_dft(x);
    } else if constexpr (N > 1) {
        constexpr int columns = N / rows;
        // Coprime factors need no twiddles, in Good and Thomas's order.
        constexpr bool coprime = columns % (rows == 4 ? 2 : rows) != 0;
        constexpr detail::Roots<Real, N> roots;
        Complex<Real> grid[rows][columns];
#pragma unroll
        for (int c = 0; c < columns; c++) {
            Complex<Real> column[rows];
#pragma unroll
            for (int r = 0; r < rows; r++)
                column[r] = x[(r * columns + c * (coprime ? rows : 1)) % N];
            thread_fft(column);
#pragma unroll
            for (int r = 0; r < rows; r++)
                grid[r][c] = detail::times_constant(column[r], roots.of[coprime ? 0 : r * c]);
        }
#pragma unroll
        for (int r = 0; r < rows; r++)
            thread_fft(grid[r]);
#pragma unroll
        for (int k = 0; k < N; k++)
            x[k] = grid[k % rows][coprime ? k % columns : k / rows];
    }
}

} // namespace heddle
