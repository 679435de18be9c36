/* How the cost models join limits that overlap, but not perfectly. */
#pragma once

#include <math.h>
#include <stddef.h>

/* The norm of this order: 1 adds the limits, and a high order takes the largest. */
static inline double smooth_maximum(const double limits[], size_t count, double order)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += pow(limits[i], order);
    return pow(sum, 1 / order);
}
