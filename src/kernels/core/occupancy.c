#include "kernels/core/occupancy.h"

enum {
    WARP_SIZE = 32,
    QUARTER_REGISTERS = 16384,
    RESERVED_SHARED = 1024,
    SPARED_FOR_L1 = 32 << 10
};

static size_t with_reserve(const Gpu *gpu, size_t shared_bytes)
{
    return MAX(shared_bytes + (gpu->architecture >= 80 ? RESERVED_SHARED : 0), 1);
}

/* Each quarter of a multiprocessor has registers of its own, and gives them out in eights. */
size_t resident_blocks(const Gpu *gpu, size_t threads, size_t shared_bytes, size_t registers)
{
    size_t warps = MIN(4 * (QUARTER_REGISTERS / WARP_SIZE / ROUND_UP(registers, 8)),
                       (size_t)gpu->threads_per_multiprocessor / WARP_SIZE);
    size_t by_shared = gpu->shared_per_multiprocessor / with_reserve(gpu, shared_bytes);

    return MIN(MIN(warps / DIVIDE_UP(threads, WARP_SIZE), by_shared),
               (size_t)gpu->blocks_per_multiprocessor);
}

size_t blocks_beside_l1(const Gpu *gpu, size_t shared_bytes)
{
    return (gpu->shared_per_multiprocessor - SPARED_FOR_L1) / with_reserve(gpu, shared_bytes);
}

/* The driver rounds up to the next size that the card has. */
int shared_percent(const Gpu *gpu, size_t blocks, size_t shared_bytes)
{
    return (int)MAX(100 * blocks * with_reserve(gpu, shared_bytes) / gpu->shared_per_multiprocessor,
                    1);
}
