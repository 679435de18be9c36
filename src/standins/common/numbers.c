#include "standins/common/numbers.h"

#include "base/macros.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

unsigned type_size(Type type)
{
    switch (type) {
    case CUDA_R_8I:
    case CUDA_R_8U:
    case CUDA_R_8F_E4M3:
    case CUDA_R_8F_E5M2:
        return 1;
    case CUDA_R_16F:
    case CUDA_R_16BF:
        return 2;
    case CUDA_R_32F:
    case CUDA_R_32I:
        return 4;
    case CUDA_R_64F:
    case CUDA_R_64I:
    case CUDA_C_32F:
        return 8;
    case CUDA_C_64F:
        return 16;
    default:
        return 0;
    }
}

typedef union {
    float value;
    uint32_t bits;
} Single;

static double from_bfloat(uint16_t bits)
{
    return (Single){.bits = (uint32_t)bits << 16}.value;
}

static uint16_t to_bfloat(double value)
{
    uint32_t bits = (Single){(float)value}.bits;
    return isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* e5m2 is the upper byte of a half. e4m3 has no infinities, and one NaN of each sign. */
static double from_fp8(Type type, uint8_t bits)
{
    if (type == CUDA_R_8F_E5M2)
        return ((union {
                   uint16_t bits;
                   _Float16 value;
               }){bits << 8})
            .value;
    unsigned exponent = bits >> 3 & 0xf, fraction = bits & 7;
    double size = exponent ? (8 + fraction) * (0x1p-10 * (1 << exponent)) : fraction * 0x1p-9;
    return (bits & 0x7f) == 0x7f ? NAN : bits >> 7 ? -size : size;
}

static uint8_t to_fp8(Type type, double value)
{
    bool is_e4m3 = type == CUDA_R_8F_E4M3;
    int fraction_bits = is_e4m3 ? 3 : 2, least_exponent = is_e4m3 ? -6 : -14;
    double size = fmin(fabs(value), is_e4m3 ? 448 : 57344);
    int exponent = size >= ldexp(1, least_exponent) ? ilogb(size) : least_exponent;
    /* Its leading one, and any carry, go into the exponent's bits. */
    long steps = lrint(ldexp(size, fraction_bits - exponent));

    return isnan(value) ? 0x7f
                        : (signbit(value) ? 0x80 : 0) |
                              (((exponent - least_exponent) << fraction_bits) + steps);
}

#define EACH(statement)                                                                            \
    for (size_t i = 0; i < count; i++)                                                             \
        statement;                                                                                 \
    break

#define WIDEN(Wide)                                                                                \
    count <<= type_is_complex(type);                                                               \
    switch (type_real(type)) {                                                                     \
    case CUDA_R_8I:                                                                                \
        EACH(to[i] = ((const int8_t *)from)[i]);                                                   \
    case CUDA_R_8U:                                                                                \
        EACH(to[i] = ((const uint8_t *)from)[i]);                                                  \
    case CUDA_R_32I:                                                                               \
        EACH(to[i] = (Wide)((const int32_t *)from)[i]);                                            \
    case CUDA_R_64I:                                                                               \
        EACH(to[i] = (Wide)((const int64_t *)from)[i]);                                            \
    case CUDA_R_8F_E4M3:                                                                           \
    case CUDA_R_8F_E5M2:                                                                           \
        EACH(to[i] = (Wide)from_fp8(type, ((const uint8_t *)from)[i]));                            \
    case CUDA_R_16F:                                                                               \
        EACH(to[i] = ((const _Float16 *)from)[i]);                                                 \
    case CUDA_R_16BF:                                                                              \
        EACH(to[i] = (Wide)from_bfloat(((const uint16_t *)from)[i]));                              \
    case CUDA_R_32F:                                                                               \
        EACH(to[i] = ((const float *)from)[i]);                                                    \
    default:                                                                                       \
        EACH(to[i] = (Wide)((const double *)from)[i]);                                             \
    }

#define NARROW                                                                                     \
    count <<= type_is_complex(type);                                                               \
    switch (type_real(type)) {                                                                     \
    case CUDA_R_8I:                                                                                \
        EACH(((int8_t *)to)[i] = (int8_t)lrint(fmin(fmax(from[i], INT8_MIN), INT8_MAX)));          \
    case CUDA_R_8U:                                                                                \
        EACH(((uint8_t *)to)[i] = (uint8_t)lrint(fmin(fmax(from[i], 0), UINT8_MAX)));              \
    case CUDA_R_32I:                                                                               \
        EACH(((int32_t *)to)[i] = (int32_t)llrint((double)from[i]));                               \
    case CUDA_R_64I:                                                                               \
        EACH(((int64_t *)to)[i] = llrint((double)from[i]));                                        \
    case CUDA_R_8F_E4M3:                                                                           \
    case CUDA_R_8F_E5M2:                                                                           \
        EACH(((uint8_t *)to)[i] = to_fp8(type, from[i]));                                          \
    case CUDA_R_16F:                                                                               \
        EACH(((_Float16 *)to)[i] = (_Float16)from[i]);                                             \
    case CUDA_R_16BF:                                                                              \
        EACH(((uint16_t *)to)[i] = to_bfloat(from[i]));                                            \
    case CUDA_R_32F:                                                                               \
        EACH(((float *)to)[i] = (float)from[i]);                                                   \
    default:                                                                                       \
        EACH(((double *)to)[i] = from[i]);                                                         \
    }

VECTORISED void widen(Type type, double *to, const void *from, size_t count)
{
    WIDEN(double);
}

VECTORISED void narrow(Type type, void *to, const double *from, size_t count)
{
    NARROW;
}

VECTORISED void widen_to_single(Type type, float *to, const void *from, size_t count)
{
    WIDEN(float);
}

VECTORISED void narrow_from_single(Type type, void *to, const float *from, size_t count)
{
    NARROW;
}

static double with_ten_bits(double value)
{
    const uint64_t dropped = (UINT64_C(1) << 42) - 1;
    union {
        double value;
        uint64_t bits;
    } number = {value};

    number.bits = (number.bits + dropped / 2 + (number.bits >> 42 & 1)) & ~dropped;
    return isnan(value) ? value : number.value;
}

void round_to_tf32(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)with_ten_bits(values[i]);
}

/* A cast would do, but is many times slower where it is a call. */
void round_to_half(double *values, size_t count)
{
    const double largest = 65504, least_normal = 0x1p-14, has_subnormal_steps = 0x1.8p28;

    for (size_t i = 0; i < count; i++) {
        double rounded = fabs(values[i]) < least_normal
                             ? values[i] + has_subnormal_steps - has_subnormal_steps
                             : with_ten_bits(values[i]);
        values[i] = fabs(rounded) > largest ? rounded * INFINITY : rounded;
    }
}
