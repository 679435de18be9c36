// Blocks ask the L2 cache for what later blocks will read.
#pragma once

#include "kernels/core/device.cuh"

inline void prefetch_line(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// For blocks that read an array from end to end. Called by one thread of each. `share` is a
// multiple of 16.
inline void prefetch_share(const void *array, size_t bytes, u32 share, u32 blocks_ahead)
{
#if __CUDA_ARCH__ >= 900
    const size_t start = reinterpret_cast<size_t>(array);
    const size_t first = round_up(start, 128) + size_t{blockIdx.x + blocks_ahead} * share;
    if (share > 0 && first + share <= start + bytes)
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(share));
#endif
}
