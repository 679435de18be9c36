/* The types of operands, and their conversion to and from those that arithmetic is done in. */
#pragma once

#include <complex.h>
#include <library_types.h>
#include <stdbool.h>
#include <stddef.h>

typedef cudaDataType Type;
typedef double complex Number;

/* Zero for a type that the stand-ins lack. */
unsigned type_size(Type type);

static inline bool type_is_complex(Type type)
{
    return type == CUDA_C_32F || type == CUDA_C_64F;
}

/* The type of a number's magnitude. */
static inline Type type_real(Type type)
{
    return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

static inline bool type_is_fp8(Type type)
{
    return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2;
}

/* `count` is of elements; a complex one is two doubles, or two floats. Types of 8 bits saturate. */
void widen(Type type, double *to, const void *from, size_t count);
void narrow(Type type, void *to, const double *from, size_t count);
void widen_to_single(Type type, float *to, const void *from, size_t count);
void narrow_from_single(Type type, void *to, const float *from, size_t count);

static inline Number number_at(Type type, const void *address)
{
    Number number = 0;

    widen(type, (double *)&number, address, 1);
    return number;
}

/* To the nearest, in place. Both formats have 10 bits of fraction. */
void round_to_tf32(float *values, size_t count);
void round_to_half(double *values, size_t count);
