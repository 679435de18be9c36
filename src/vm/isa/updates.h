/* What atomic instructions do to a value in memory. */
#pragma once

#include "ptx/formats.h"
#include "vm/isa/selector.h"

typedef uint64_t Update(uint64_t old, uint64_t b, uint64_t c);

typedef struct {
    PtxModifier name;
    TypeSet types;
    Update *update;
    Update *in_global; /* if it differs */
} Operation;

/* The commonest two. In global memory the card flushes subnormals. */
static inline uint64_t add_integers(uint64_t old, uint64_t b, uint64_t c)
{
    return old + b;
}

static inline uint64_t add_flushed_f32(uint64_t old, uint64_t b, uint64_t c)
{
    float sum = bits_float(old) + bits_float(b);

    /* No subnormal can have changed a sum that is so large. */
    if (LIKELY(fabsf(sum) > 0x1p-100F))
        return float_bits(sum);
    return float_bits(canonical(flushed(flushed(bits_float(old)) + flushed(bits_float(b)))));
}

/* Null if the instruction names none that its type allows. */
const Operation *find_operation(const PtxModifiers *named, PtxType type);
const Operation *take_operation(Decoding *d);

ALWAYS_INLINE uint64_t load_value(const void *at, uint32_t bytes)
{
    return bytes == 4   ? __atomic_load_n((const uint32_t *)at, __ATOMIC_ACQUIRE)
           : bytes == 8 ? __atomic_load_n((const uint64_t *)at, __ATOMIC_ACQUIRE)
                        : __atomic_load_n((const uint16_t *)at, __ATOMIC_ACQUIRE);
}

ALWAYS_INLINE bool replace_value(void *at, uint64_t old, uint64_t new, uint32_t bytes)
{
    return bytes == 4   ? __sync_bool_compare_and_swap((uint32_t *)at, old, new)
           : bytes == 8 ? __sync_bool_compare_and_swap((uint64_t *)at, old, new)
                        : __sync_bool_compare_and_swap((uint16_t *)at, old, new);
}
