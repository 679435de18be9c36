/* Sets of types, with a bit for each, as the tables of instructions name them. */
#pragma once

#include "ptx/ir.h"

/* An enum may be wider than an int in GNU C, as in C23. */
enum {
    UNTYPED = (TypeSet)1 << TYPE_NONE,
#define TYPE(name, spelling, bits) name = (TypeSet)1 << TYPE_##name,
#include "ptx/types.def"
#undef TYPE
    BITS = B16 | B32 | B64,
    SIGNED = S16 | S32 | S64,
    INTS = U16 | U32 | U64 | SIGNED,
    WORDS = U32 | S32 | U64 | S64,
    FLOATS = F32 | F64,
    HALVES = F16 | BF16 | F16X2 | BF16X2,
    REALS = FLOATS | HALVES,
    PAIRS = U16X2 | S16X2,
    VIDEO = U32 | S32,
    /* What a matrix may hold. */
    ELEMENTS = F16 | BF16 | TF32 | FLOATS | U8 | S8 | U4 | S4 | B1 | S32,
    ACCUMULATORS = F16 | FLOATS | S32,
    SCALARS = BITS | INTS | FLOATS,
    /* Integers by the register that holds them. */
    INT32 = B16 | U16 | S16 | B32 | U32 | S32,
    INT64 = B64 | U64 | S64,
    ANY = ~(TypeSet)UNTYPED,
};
