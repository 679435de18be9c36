/* The addresses that kernels see. A global address is the host's. The others lie in windows above
 * all of those, and carry the object that they point into, so that an overrun is caught even when
 * it lands on a neighbour. Stepping below offset zero keeps the object too. */
#pragma once

#include "ptx/ir.h"

#define LOCAL_WINDOW (UINT64_C(1) << 62)
#define SHARED_WINDOW (UINT64_C(1) << 61)
#define PARAM_WINDOW (UINT64_C(1) << 60)
#define CODE_WINDOW (UINT64_C(1) << 59)

/* shared: as on a card, the block's rank in its cluster, and an offset that counts the part which
 * the system reserves. The object's number takes the bits around the rank, and those of the rank
 * too in a kernel with very many. Dynamic memory is number zero, so has the card's very address. */
enum {
    SHARED_START = 1024,
    SHARED_OBJECT_SHIFT = 20,
    SHARED_RANK_SHIFT = 24,
    SHARED_REACH = 1 << (SHARED_OBJECT_SHIFT - 1), /* of an offset, either way */
    MAX_CLUSTER_OBJECTS = 1 << 8,
    MAX_SHARED_OBJECTS = 1 << 11,
};

/* It exchanges the second and third digits, in base 16. */
static inline uint32_t around_rank(uint32_t number)
{
    return (number & 0xf) | (number & 0xf0) << 4 | (number & 0xf00) >> 4;
}

static inline uint32_t shared_address(uint32_t object, uint32_t offset)
{
    return (around_rank(object) << SHARED_OBJECT_SHIFT) + SHARED_START + offset;
}

/* Each step of the rank adds MAX_CLUSTER_OBJECTS to it. */
static inline uint32_t shared_number(uint32_t address)
{
    return around_rank((address + SHARED_REACH) >> SHARED_OBJECT_SHIFT);
}

static inline uint64_t generic_of_shared(uint32_t address)
{
    return SHARED_WINDOW + (uint32_t)(address + SHARED_REACH) - SHARED_REACH;
}

/* local: the object's size and start, then the offset in the thread's stack. */
enum {
    LOCAL_SIZE_SHIFT = 42,
    LOCAL_START_SHIFT = 22,
    LOCAL_BIAS = 1 << 21,
    MAX_STACK_BYTES = 1 << 20,
};

/* Adding this to a local address moves the object along the stack. */
static inline uint64_t frame_step(uint32_t bytes)
{
    return ((uint64_t)bytes << LOCAL_START_SHIFT) + bytes;
}

static inline uint32_t frame_offset(uint64_t frame)
{
    return (uint32_t)(frame >> LOCAL_START_SHIFT);
}

static inline uint64_t local_address(uint32_t start, uint64_t size)
{
    return LOCAL_WINDOW + (size << LOCAL_SIZE_SHIFT) + LOCAL_BIAS + frame_step(start);
}

static inline uint32_t local_size(uint64_t address)
{
    return address >> LOCAL_SIZE_SHIFT & (MAX_STACK_BYTES - 1);
}

static inline uint32_t local_start(uint64_t address)
{
    return address >> LOCAL_START_SHIFT & (MAX_STACK_BYTES - 1);
}

static inline uint32_t local_offset(uint64_t address)
{
    return (uint32_t)(address & ((1 << LOCAL_START_SHIFT) - 1)) - LOCAL_BIAS;
}

static inline uint64_t code_address(const PtxSymbol *function)
{
    return CODE_WINDOW + 16 * (uint64_t)function->index;
}

static inline uint64_t code_index(uint64_t address)
{
    return (address - CODE_WINDOW) / 16;
}

static inline PtxSpace space_of(uint64_t generic)
{
    return generic >> 62 == 1                                      ? SPACE_LOCAL
           : (generic + SHARED_REACH) >> 32 == SHARED_WINDOW >> 32 ? SPACE_SHARED
           : generic >> 32 == PARAM_WINDOW >> 32                   ? SPACE_PARAM
                                                                   : SPACE_GLOBAL;
}
