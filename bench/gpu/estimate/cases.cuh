// What the programs that test the time estimate share. Built with -DON_CARD, a program times each
// of its cases. Built without, it launches each once, for `heddle profile`. Both print a row a
// case:
//
//     family/variant  kind  checksum  [seconds  seconds after a fill]
//
// The variants of a family do one job, so their times can be put in order. An argument keeps only
// the cases whose names hold it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#define OK(...) require((int)(__VA_ARGS__) == 0, #__VA_ARGS__)

inline void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

#ifdef ON_CARD
#include "stopwatch.cuh"
#endif

inline const char *wanted_cases = "";

inline uint32_t random_bits()
{
    static uint64_t state;
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    return (bits ^ bits >> 27) * 0x94d049bb133111eb >> 32;
}

// Uniform in [0, 1).
inline float random_unit(size_t = 0)
{
    return (random_bits() >> 8) * 0x1p-24f;
}

// Device memory, filled on the host so that only the cases launch kernels.
template <class T> struct Array {
    T *at;
    size_t count;

    explicit Array(size_t count) : count(count)
    {
        OK(cudaMalloc(&at, count * sizeof(T)));
        OK(cudaMemset(at, 0, count * sizeof(T)));
    }
    template <class Element> Array(size_t count, Element element) : Array(count)
    {
        std::vector<T> host(count);
        for (size_t i = 0; i < count; i++)
            host[i] = T(element(i));
        OK(cudaMemcpy(at, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
    explicit Array(const std::vector<T> &host)
        : Array(host.size(), [&](size_t i) { return host[i]; })
    {
    }
    Array(const Array &) = delete;
    ~Array()
    {
        cudaFree(at);
    }
    operator T *() const
    {
        return at;
    }
    double checksum() const
    {
        std::vector<T> host(count);
        double sum = 0;
        OK(cudaMemcpy(host.data(), at, count * sizeof(T), cudaMemcpyDeviceToHost));
        for (T value : host)
            sum += fabs(double(value));
        return sum;
    }
};

// `launch` starts one kernel, which finds the result zeroed.
template <class T, class Launch>
void run_case(const std::string &name, const char *kind, const Array<T> &result, Launch launch)
{
    auto clear = [&] { OK(cudaMemset(result.at, 0, result.count * sizeof(T))); };

    if (!strstr(name.c_str(), wanted_cases))
        return;
    clear();
    launch();
    OK(cudaGetLastError());
    printf("%s\t%s\t%.6g", name.c_str(), kind, result.checksum());
#ifdef ON_CARD
    for (auto empty_cache : {empty_cache_by_reading, empty_cache_by_filling})
        printf("\t%.4g", kernel_seconds([&] { clear(), empty_cache(), launch(); }));
#endif
    printf("\n");
}

#define CASE(name, kind, result, ...) run_case(name, kind, result, [&] { __VA_ARGS__; })

inline std::string numbered(const char *name, long number)
{
    return name + std::to_string(number);
}

inline unsigned blocks_for(size_t threads, unsigned block)
{
    return (threads + block - 1) / block;
}

void run_cases();

int main(int count, char **arguments)
{
    wanted_cases = count > 1 ? arguments[1] : "";
    run_cases();
}
