#include "arrays.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>

namespace
{

constexpr int THREADS = 256;

int blocks_for(size_t count)
{
    return std::min<size_t>(count / (64 * THREADS) + 1, 1024);
}

template <class Visit> __device__ void for_each_index(size_t count, Visit visit)
{
#pragma unroll 4
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS)
        visit(i);
}

template <class T> __device__ void add_to(T *total, T term)
{
    for (int distance = 16; distance > 0; distance /= 2)
        term += __shfl_xor_sync(~0u, term, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, term);
}

template <class T> __global__ void draw(T *values, size_t count, size_t seed)
{
    for_each_index(count, [&](size_t i) {
        size_t bits = (i + (seed << 40)) * 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
        values[i] = T(long(bits ^ bits >> 31) * 0x1p-63);
    });
}

template <class T>
__global__ void add_squares(const T *got, const T *wanted, size_t count, double *sums)
{
    double error = 0, norm = 0;
    for_each_index(count, [&](size_t i) {
        const double value = double(wanted[i]), difference = double(got[i]) - value;
        error += difference * difference;
        norm += value * value;
    });
    add_to(sums, error);
    add_to(sums + 1, norm);
}

__global__ void add_weighted(const uint32_t *words, size_t count, unsigned long long *total)
{
    unsigned long long sum = 0;
    for_each_index(count, [&](size_t i) { sum += words[i] * (2 * i + 1); });
    add_to(total, sum);
}

template <class Visit> void with_type(Real real, Visit visit)
{
    switch (real) {
    case Real::f16:
        return visit(__half{});
    case Real::bf16:
        return visit(__nv_bfloat16{});
    case Real::f32:
        return visit(float{});
    case Real::f64:
        return visit(double{});
    }
}

// Gives `launch` two zeros on the device, and returns what it made of them.
template <class T, class Launch> std::pair<T, T> totals(Launch launch)
{
    static T *device;
    T host[2];

    if (!device)
        OK(cudaMalloc((void **)&device, sizeof host));
    OK(cudaMemset(device, 0, sizeof host));
    launch(device);
    OK(cudaGetLastError());
    OK(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost));
    return {host[0], host[1]};
}

} // namespace

DeviceMemory allocate(size_t bytes)
{
    void *memory;
    OK(cudaMalloc(&memory, std::max<size_t>(bytes, 1)));
    return {memory, cudaFree};
}

void randomise(Real real, void *values, size_t count, size_t seed)
{
    with_type(real,
              [&]<class T>(T) { draw<<<blocks_for(count), THREADS>>>((T *)values, count, seed); });
    OK(cudaGetLastError());
}

double relative_error(Real real, const void *got, const void *wanted, size_t count)
{
    const auto [error, norm] = totals<double>([&](double *sums) {
        with_type(real, [&]<class T>(T) {
            add_squares<<<blocks_for(count), THREADS>>>((T *)got, (T *)wanted, count, sums);
        });
    });
    return sqrt(error / norm);
}

uint64_t checksum(const void *values, size_t bytes)
{
    const size_t count = bytes / sizeof(uint32_t);
    const auto launch = [&](unsigned long long *total) {
        add_weighted<<<blocks_for(count), THREADS>>>((uint32_t *)values, count, total);
    };
    return totals<unsigned long long>(launch).first;
}
