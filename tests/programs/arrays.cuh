// Arrays on the card, for the libraries' tests to fill and print.
#pragma once

#include <cuComplex.h>
#include <cuda_runtime.h>

#include <cmath>
#include <cstdio>
#include <initializer_list>
#include <vector>

template <class T> struct Array {
    T *data;
    size_t count;

    // It starts undefined.
    explicit Array(size_t count) : count(count)
    {
        cudaMalloc(&data, count * sizeof(T));
    }
    Array(const std::vector<T> &values) : Array(values.size())
    {
        set(values);
    }
    Array(std::initializer_list<T> values) : Array(std::vector<T>(values))
    {
    }
    Array(const Array &) = delete;
    ~Array()
    {
        cudaFree(data);
    }
    operator T *() const
    {
        return data;
    }
    void set(const std::vector<T> &values)
    {
        cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    }
    std::vector<T> get() const
    {
        std::vector<T> values(count);
        cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost);
        return values;
    }
};

// Whole numbers from -3 to 3, whose sums of products are exact in any order.
template <class T> std::vector<T> small_numbers(size_t count, unsigned seed)
{
    std::vector<T> values;
    while (values.size() < count) {
        seed = seed * 1664525 + 1013904223;
        values.push_back(T(float(int(seed >> 16) % 7 - 3)));
    }
    return values;
}

// To three places, which a card and a CPU agree on.
template <class T> void print_value(T value)
{
    double wide = sizeof value < sizeof(float) ? double(float(value)) : double(value);
    std::isnan(wide) ? printf(" nan") : printf(" %.10g", std::round(wide * 1000) / 1000 + 0.0);
}

inline void print_value(cuDoubleComplex value)
{
    print_value(value.x), print_value(value.y), printf("i");
}

inline void print_value(cuComplex value)
{
    print_value(cuComplexFloatToDouble(value));
}

template <class T> void print(const char *name, const std::vector<T> &values)
{
    printf("%s:", name);
    for (T value : values)
        print_value(value);
    puts("");
}

template <class T> void print(const char *name, const Array<T> &array)
{
    print(name, array.get());
}

// For a program that leaves its handles behind with each context that it spoils.
#define ABANDONS_HANDLES                                                                           \
    extern "C" int __lsan_is_turned_off()                                                          \
    {                                                                                              \
        return 1;                                                                                  \
    }

// Goes on, so that one recording shows every call that a card refuses.
#define CALL(...)                                                                                  \
    do {                                                                                           \
        if (int status_ = (__VA_ARGS__))                                                           \
            printf("%s gives %d\n", #__VA_ARGS__, status_);                                        \
    } while (0)
