/* The shapes that CUDA's threads come in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { WARP_SIZE = 32, MAX_BLOCK_THREADS = 1024, MAX_BLOCK_WARPS = MAX_BLOCK_THREADS / WARP_SIZE };
enum { HALF_WARP = WARP_SIZE / 2 };
enum { MAX_CLUSTER_BLOCKS = 16 };
enum { BARRIER_COUNT = 16 }; /* in a block */

/* A set of a warp's lanes. */
typedef uint32_t Mask;

#define ALL_LANES UINT32_MAX
#define FOR_LANES(lane) for (unsigned lane = 0; (lane) < WARP_SIZE; (lane)++)
#define FOR_ACTIVE(lane, mask)                                                                     \
    for (Mask lane##_left = (mask), lane; lane##_left && ((lane) = first_lane(lane##_left), 1);    \
         lane##_left &= lane##_left - 1)

static inline unsigned first_lane(Mask lanes)
{
    return (unsigned)__builtin_ctz(lanes);
}

static inline unsigned last_lane(Mask lanes)
{
    return WARP_SIZE - 1 - (unsigned)__builtin_clz(lanes);
}

static inline unsigned count_lanes(Mask lanes)
{
    return (unsigned)__builtin_popcount(lanes);
}

static inline Mask lane_bit(unsigned lane)
{
    return (Mask)1 << lane;
}

/* Whether no lane is missing between its first and its last. It has some. */
static inline bool is_unbroken(Mask lanes)
{
    Mask run = lanes >> __builtin_ctz(lanes);

    return !(run & (run + 1));
}

static inline Mask lowest_lanes(uint32_t count)
{
    return count >= WARP_SIZE ? ALL_LANES : lane_bit(count) - 1;
}

typedef struct {
    uint32_t x, y, z;
} Dim3;

static inline uint64_t volume(Dim3 size)
{
    return (uint64_t)size.x * size.y * size.z;
}

static inline Dim3 position_in(Dim3 size, uint64_t index)
{
    if (index < size.x)
        return (Dim3){(uint32_t)index, 0, 0};
    return (Dim3){index % size.x, index / size.x % size.y, index / size.x / size.y};
}

static inline uint64_t index_in(Dim3 size, Dim3 at)
{
    return ((uint64_t)at.z * size.y + at.y) * size.x + at.x;
}

/* How many of the second fit along each axis of the first. */
static inline Dim3 divided(Dim3 whole, Dim3 part)
{
    return (Dim3){whole.x / part.x, whole.y / part.y, whole.z / part.z};
}

static inline bool is_same_size(Dim3 a, Dim3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}
