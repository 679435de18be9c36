// NaNs, overflows and divisions by zero that spoil a result, and ones that are meant or dealt with.
// RUN: check
// RUN: check -G
// RUN: check --use_fast_math -DFAST
// clang-format off
#include "buffers.cuh"

#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

__global__ void root(float *out, float x)
{
    float length = sqrtf(x); // WARNING: arithmetic makes a NaN
    *out = 2 * length + 1; // NOTE: use
}

__global__ void average(double *out, double sum, double count)
{
    *out = sum / count; // WARNING: arithmetic 0 / 0
}

__global__ void pass_it_on(const double *in, double *out)
{
    *out = *in + 1;
}

__global__ void accumulate(__half *out, float step)
{
    __half sum = 0;
    for (int i = 0; i < 40; i++)
        sum = __hadd(sum, __float2half(step)); // WARNING: arithmetic overflows half
    *out = sum;
}

__global__ void normalise(__half *out, float x)
{
    __half square = __hmul(__float2half(x), __float2half(x)); // WARNING: arithmetic overflows half
    *out = __hmul(__float2half(x), hrsqrt(square));
}

__global__ void one_of_a_pair(__half *out, float x)
{
    __half2 pair = __floats2half2_rn(1, x);
    pair = __hmul2(pair, pair);
    *out = __low2half(pair);
}

__global__ void add_atomically(__half *out, float step)
{
    atomicAdd(out + 1, __float2half(step / 2));
    atomicAdd(out, __float2half(step)); // WARNING: arithmetic overflows half
}

__global__ void narrow(__half *out, float x)
{
    *out = __float2half(x); // WARNING: arithmetic overflows half
}

__global__ void multiply(__half *out, float x)
{
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, half> c;
    wmma::fill_fragment(a, __float2half(x));
    wmma::fill_fragment(b, __float2half(x));
    wmma::fill_fragment(c, __float2half(0));
    wmma::mma_sync(c, a, b, c); // WARNING: arithmetic overflows half
    wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
}

__global__ void bucket(int *out, const int *keys, int buckets)
{
    if (keys[threadIdx.x] % buckets == 3) // ERROR: arithmetic divides an integer by zero, and the value decides a branch
        atomicAdd(out, 1);
}

__global__ void dealt_with(float *out, float zero, float given_nan)
{
    float ratio = zero / zero;
    out[0] = isnan(ratio) ? 0 : ratio;
    out[1] = fmaxf(ratio, 0);
    out[2] = __saturatef(ratio);
    out[3] = given_nan + 1;
    out[4] = 1 / zero;
}

__global__ void meant_infinities(__half *out, float x, float mask)
{
    __half one = __float2half(1), lowest = __float2half(-65504), masked = __float2half(mask);
    out[0] = __hdiv(one, __hadd(one, hexp(__float2half(x))));
    out[1] = hexp(__hadd(lowest, __float2half(-x)));
    out[2] = masked;
    out[3] = __hmin(__hmul(lowest, __float2half(-x)), one);
    out[4] = __float2half(1 / (1 + expf(10 * x)));
}

__global__ void divide_padding(const int *counts, int *quotients, float *ratios)
{
    quotients[threadIdx.x] = 60 / counts[threadIdx.x];
    ratios[threadIdx.x] = (float)counts[threadIdx.x] / counts[0] / counts[threadIdx.x];
}

// Their insides make NaNs and discard them.
__global__ void library_functions(double *out, float zero, float one, float infinity)
{
    const float inputs[] = {zero, one, -one, one / 2, 1e30f * one, infinity, -infinity};
    for (float x : inputs) {
        double y = x;
        const double results[] = {expf(x), expm1f(x), powf(x, 3 * one), powf(zero, x), tanhf(x), atanf(x), erff(x), erfcf(x), cbrtf(x), hypotf(x, one), sinhf(x), asinhf(x), atan2f(x, x), logf(fabsf(x)), log1pf(fabsf(x)), lgammaf(fabsf(x)), normcdff(x),
                                  exp(y), expm1(y), pow(y, 3.0 * one), tanh(y), atan(y), erf(y), erfc(y), cbrt(y), hypot(y, y), sinh(y), asinh(y), atan2(y, y), log(fabs(y)), log1p(fabs(y)), lgamma(fabs(y)), normcdf(y)};
#ifndef FAST
        for (double result : results)
            *out++ = result;
#endif
    }
}

template <class T> static T last(const Buffer<T> &buffer, size_t count)
{
    static T host[256];
    OK(cudaMemcpy(host, buffer, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host[count - 1];
}

int main()
{
    Buffer<float> floats(32);
    Buffer<double> first(256), second(1);
    Buffer<__half> halves(256);
    Buffer<int> counts(32), quotients(32);

    dealt_with<<<1, 1>>>(floats, 0, NAN);
    EXPECT(last(floats, 5) == INFINITY);
    meant_infinities<<<1, 1>>>(halves, 100, -1e9f);
    EXPECT((float)last(halves, 5) == 0);
    one_of_a_pair<<<1, 1>>>(halves, 300);
    EXPECT((float)last(halves, 1) == 1);
    OK(cudaMemset(counts, 1, 20 * sizeof(int)));
    divide_padding<<<1, 32>>>(counts, quotients, floats);
    EXPECT(last(quotients, 20) == 0 && last(floats, 20) > 0);
    library_functions<<<1, 1>>>(first, 0, 1, INFINITY);
    last(first, 256);

    root<<<1, 1>>>(Buffer<float>(1), -1);
    average<<<1, 1>>>(first, 0, 0);
    pass_it_on<<<1, 1>>>(first, second);
    EXPECT(isnan(second.at(0)));
    accumulate<<<1, 1>>>(halves, 2000);
    last(halves, 1);
    normalise<<<1, 1>>>(halves, 300);
    EXPECT((float)last(halves, 1) == 0);
    OK(cudaMemset(halves, 0, 2 * sizeof(__half)));
    add_atomically<<<1, 32>>>(halves, 3000);
    last(halves, 2);
    narrow<<<1, 1>>>(halves, 70000);
    last(halves, 1);
    multiply<<<1, 32>>>(halves, 100);
    last(halves, 256);
    bucket<<<1, 1>>>(counts, quotients, 0);
}
