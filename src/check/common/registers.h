/* A warp's registers, for observers that keep something about each. */
#pragma once

#include "events/kernel.h"

/* Numbers them from 1, by their refs over the size of a Mask. The first entry, that of the sink,
 * holds the next number. Null if memory runs out. */
const uint32_t *register_numbers(const Kernel *kernel);

/* One lane of a register or a constant, with a predicate spread over all the bits. */
static inline uint64_t lane_value(uint8_t *const *banks, Ref ref, PtxType type, unsigned lane)
{
    const void *lanes = banks[ref & 1] + ref;
    PtxClass class = type_class(type);

    return class == CLASS_PRED ? -(uint64_t)(*(const Mask *)lanes >> lane & 1)
           : class == CLASS_32 ? ((const uint32_t *)lanes)[lane]
                               : ((const uint64_t *)lanes)[lane];
}

static inline uint64_t source_value(const Site *site, uint8_t *const *banks, unsigned index,
                                    unsigned lane)
{
    return lane_value(banks, site->src[index], site->origin->src[index].type, lane);
}
