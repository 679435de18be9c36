// Kernels' work on either side of an FFT, written once for BlockFft and for cuFFTDx. A job loads
// and stores the points of its `lines`. If it has a filter, that is followed by the inverse
// transform.
#pragma once

#include "../race/race.h"

template <class Job>
concept Filters = requires { &Job::filter; };

inline __device__ float2 times(float2 a, float2 b)
{
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

// Lines that follow each other in two arrays. By itself, this job is the bare transform.
template <class In, int IN_LENGTH, class Out = In, int OUT_LENGTH = IN_LENGTH> struct DenseLines {
    const In *in;
    Out *out;
    int lines;

    __device__ In load(size_t line, int n) const
    {
        return __ldg(in + line * IN_LENGTH + n);
    }
    __device__ void store(size_t line, int k, Out x) const
    {
        out[line * OUT_LENGTH + k] = x;
    }
};

template <int N> struct PowerSpectrum : DenseLines<float2, N, float> {
    __device__ void store(size_t line, int k, float2 x) const
    {
        DenseLines<float2, N, float>::store(line, k, x.x * x.x + x.y * x.y);
    }
};

// The filter's spectrum follows the last line.
template <int N> struct CircularConvolution : DenseLines<float2, N> {
    __device__ float2 filter(int k, float2 x) const
    {
        return times(x, this->load(this->lines, k));
    }
};

// Lines past the end repeat the last, since all threads must reach the barriers.
template <class Job> __device__ size_t line_in_grid(const Job &job, int lines_in_block, int line)
{
    return min(blockIdx.x * lines_in_block + line, job.lines - 1);
}

template <class Job>
Work launcher(void (*kernel)(Job), dim3 block, int lines_in_block, int shared_bytes, Job job)
{
    const int blocks = (job.lines + lines_in_block - 1) / lines_in_block;

    OK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    return [=] {
        kernel<<<blocks, block, shared_bytes>>>(job);
        OK(cudaGetLastError());
    };
}
