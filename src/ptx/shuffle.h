#pragma once

#include "base/geometry.h"
#include "ptx/ir.h"

static inline PtxModifier shuffle_way(const PtxInsn *in)
{
    return insn_has(in, MOD_UP)     ? MOD_UP
           : insn_has(in, MOD_DOWN) ? MOD_DOWN
           : insn_has(in, MOD_BFLY) ? MOD_BFLY
                                    : MOD_IDX;
}

/* The lane that `shfl` reads, given its second and third sources; or -1 if that is out of range,
 * and the lane keeps its own value. */
ALWAYS_INLINE int32_t shuffle_source(PtxModifier way, unsigned lane, uint32_t b, uint32_t c)
{
    int32_t self = (int32_t)lane, step = (int32_t)(b % WARP_SIZE);
    int32_t segment = (int32_t)(c >> 8 & (WARP_SIZE - 1)), first = self & segment;
    int32_t bound = first | ((int32_t)(c % WARP_SIZE) & ~segment);
    int32_t source = way == MOD_UP     ? self - step
                     : way == MOD_DOWN ? self + step
                     : way == MOD_BFLY ? self ^ step
                                       : first | (step & ~segment);

    return (way == MOD_UP ? source >= bound : source <= bound) ? source : -1;
}
