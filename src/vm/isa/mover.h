/* Moves one thread's bulk or tensor copy, in pieces of 16 bytes, with an event for every 32. */
#pragma once

#include "vm/isa/lane_io.h"
#include "vm/isa/updates.h"

enum { PIECE_BYTES = 16 };

/* The addresses are generic. */
typedef struct {
    uint64_t to[WARP_SIZE], from[WARP_SIZE];
    Mask all, read; /* those that are not read are filled */
    unsigned bytes;
} Pieces;

typedef struct {
    Warp *w;
    const Insn *in;
    unsigned lane;
    /* These may be set before the first piece. */
    Update *update; /* of a reduction */
    uint32_t (*convert)(uint32_t word);
    unsigned element_bytes;
    uint16_t fill;
    /* The rest are its own. */
    AsyncOperation operation;
    uint64_t mbarrier;
    Mask ranks; /* that a multicast reaches */
    bool has_failed;
    Pieces waiting;
} Mover;

/* What the selectors of such copies work out. */
typedef struct {
    const uint64_t *displacements;
    unsigned mbarrier, ranks, byte_mask; /* the indices of those sources, or zero */
    const Operation *reduction;
} BulkForm;

/* Takes the spaces, the way that it ends and a multicast. The first two operands are followed by
 * `sizes` sources, the mbarrier, `offsets` sources and the mask. Null if they are not. */
BulkForm *take_bulk_form(Decoding *d, unsigned sizes, unsigned offsets);

/* The instruction's `extra` is its form. False after a fault. */
bool mover_start(Mover *mover, Warp *w, const Insn *in, unsigned lane);
/* A piece, of which the first `bytes` are copied. The rest is filled, or else left alone. */
void mover_add(Mover *mover, uint64_t to, uint64_t from, unsigned bytes, bool fills);
/* A piece, of which only these bytes are copied. */
void mover_add_bytes(Mover *mover, uint64_t to, uint64_t from, Mask bytes);
/* Tells each mbarrier of so many bytes. */
void mover_finish(Mover *mover, uint32_t bytes);

/* Unlike an atomic, it keeps f32's subnormals unless it is told to flush them. */
static inline Update *bulk_update(const Operation *reduction, bool flushes)
{
    return reduction->in_global && (flushes || reduction->types != F32) ? reduction->in_global
                                                                        : reduction->update;
}

/* Applies a reduction to one element, atomically. */
void update_element(uint8_t *at, const uint8_t *operand, unsigned bytes, Update *update);
