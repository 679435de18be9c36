#pragma once

#include "base/macros.h"

#include <stdint.h>

/* A mask of that many bits. In C, a shift by the whole width is undefined. */
ALWAYS_INLINE uint64_t low_bits(uint32_t count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}
