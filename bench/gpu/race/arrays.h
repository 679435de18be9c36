// Making and comparing arrays on the device.
#pragma once

#include "require.h"

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <vector>

enum class Real { f16, bf16, f32, f64 };

inline size_t size_of(Real real)
{
    return real == Real::f64 ? 8 : real == Real::f32 ? 4 : 2;
}

// It is freed with the last function that captured it.
using DeviceMemory = std::shared_ptr<void>;

DeviceMemory allocate(size_t bytes);

template <class T> DeviceMemory upload(const std::vector<T> &host)
{
    DeviceMemory memory = allocate(host.size() * sizeof(T));
    OK(cudaMemcpy(memory.get(), host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return memory;
}

// Uniform in [-1, 1).
void randomise(Real real, void *values, size_t count, size_t seed);

// |got - wanted| / |wanted|, in the Euclidean norm.
double relative_error(Real real, const void *got, const void *wanted, size_t count);

uint64_t checksum(const void *values, size_t bytes);
