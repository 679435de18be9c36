/* The card approximates a function by a parabola for each of 64 or 128 segments of its range. */
#pragma once

#include <stdint.h>

enum { SEGMENT_BITS = 17, FEWEST_SEGMENTS = 64, MOST_SEGMENTS = 128 };

/* At x from 0 to 1 along a segment, in units of 2^-24: constant / 4 + linear x + square x^2. */
typedef struct {
    int32_t bias; /* added to every value, in units of 2^-41 */
    _Alignas(64) int32_t constant[MOST_SEGMENTS];
    int32_t linear[MOST_SEGMENTS], square[MOST_SEGMENTS];
} Curve;

extern const Curve reciprocal_curve;      /* 1 to 2 */
extern const Curve reciprocal_root_curve; /* 1 to 2, then 2 to 4 */
extern const Curve root_curve;            /* the same */
extern const Curve exponential_curve;     /* 2^x, from -1 to 0 */
extern const Curve logarithm_curve;       /* 1 to 2 */
extern const Curve sine_curve;            /* a quarter turn */
