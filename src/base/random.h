/* SplitMix64: the same numbers for the same seed, on every machine. */
#pragma once

#include <stdint.h>

#define RANDOM_STEP UINT64_C(0x9e3779b97f4a7c15) /* 2^64 over the golden ratio */
#define GOLDEN_RATIO 0x9e3779b1U                 /* the same for 2^32, to hash a word by */

static inline uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += RANDOM_STEP;

    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}
