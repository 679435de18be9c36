/* Operands and memory, a lane at a time, for the instructions that are compiled once. */
#pragma once

#include "vm/isa/access.h"
#include "vm/isa/selector.h"

/* A source or result by its index among all of the instruction's, whatever its class. */
static inline uint64_t source_lane(const Warp *w, const Insn *in, unsigned index, unsigned lane)
{
    const void *lanes = reg(w, in->site->src[index]);
    PtxClass class = type_class(in->site->origin->src[index].type);

    return class == CLASS_64   ? ((const uint64_t *)lanes)[lane]
           : class == CLASS_32 ? ((const uint32_t *)lanes)[lane]
                               : *(const Mask *)lanes >> lane & 1;
}

static inline void set_result_lane(Warp *w, const Insn *in, unsigned index, unsigned lane,
                                   uint64_t value)
{
    void *lanes = reg(w, in->site->dst[index]);
    PtxClass class = type_class(in->site->origin->dst[index].type);

    if (class == CLASS_64)
        ((uint64_t *)lanes)[lane] = value;
    else if (class == CLASS_32)
        ((uint32_t *)lanes)[lane] = (uint32_t)value;
    else
        *(Mask *)lanes = (*(Mask *)lanes & ~lane_bit(lane)) | (Mask)(value != 0) << lane;
}

/* The generic addresses in a source, for an instruction that has several. */
static inline void source_addresses(const Warp *w, const Insn *in, unsigned index,
                                    const uint64_t *displacements, uint64_t addresses[WARP_SIZE])
{
    const PtxInsn *origin = in->site->origin;

    generic_addresses(w, in->site->src[index], displacements[index],
                      insn_address_space(origin, origin->src[index].position), addresses);
}

/* These move `bytes` for each lane, between generic addresses and a buffer that holds the lanes in
 * turn. A lane with a bad address gets a fault, and loads zero. See Access for the part. */
void load_part(Warp *w, const Insn *in, const uint64_t addresses[WARP_SIZE], Mask lanes,
               uint32_t bytes, void *values, unsigned part);
void store_part(Warp *w, const Insn *in, const uint64_t addresses[WARP_SIZE], Mask lanes,
                uint32_t bytes, const void *values, unsigned part);

static inline void load_lanes(Warp *w, const Insn *in, const uint64_t addresses[WARP_SIZE],
                              Mask lanes, uint32_t bytes, void *values)
{
    load_part(w, in, addresses, lanes, bytes, values, 0);
}

static inline void store_lanes(Warp *w, const Insn *in, const uint64_t addresses[WARP_SIZE],
                               Mask lanes, uint32_t bytes, const void *values)
{
    store_part(w, in, addresses, lanes, bytes, values, 0);
}
