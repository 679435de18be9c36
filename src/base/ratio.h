#pragma once

/* Zero if the whole is. */
static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}
