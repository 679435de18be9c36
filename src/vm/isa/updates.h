/* What atomic instructions do to a value in memory. */
#pragma once

#include "vm/isa/selector.h"

typedef uint64_t Update(uint64_t old, uint64_t b, uint64_t c);

typedef struct {
    PtxModifier name;
    TypeSet types;
    Update *update;
    Update *in_global; /* if it differs */
} Operation;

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
