/* The operands of `wgmma`. Each warp of the four has 16 rows of A and of the result. It works
 * through B in panels of 8 columns, for each of which its registers are those of an `mma`. */
#pragma once

#include "ptx/fragments.h"

enum {
    WARPGROUP_WARPS = 4,
    PANEL_ROWS = 16,
    PANEL_COLUMNS = 8,
    MOST_PANELS = 32,
    /* A matrix in shared memory is read in pieces, which count along k first. */
    OPERAND_PIECE_BYTES = 16,
    MOST_OPERAND_PIECES = MOST_PANELS * PANEL_COLUMNS * 4,
};

typedef struct {
    unsigned source; /* the index of its descriptor, or of its first register */
    unsigned rows, row_pieces;
    bool is_in_registers, is_negated;
    bool is_transposed; /* a piece then has one element of each of 8 rows */
} WarpgroupFactor;

typedef struct {
    ProductFragments panel;     /* the first */
    WarpgroupFactor factors[2]; /* by role */
    unsigned panels;
    unsigned accumulates; /* the index of the source that says whether the result adds to C */
    unsigned metadata;    /* of the one that places a sparse A's columns; else zero */
    unsigned selector;
} WarpgroupProduct;

/* False if it is no form that the instruction has. */
bool describe_warpgroup_product(const PtxInsn *in, WarpgroupProduct *product);

/* C or D, for a later panel. */
static inline Fragment panel_fragment(Fragment first, unsigned panel)
{
    first.first += panel * first.registers;
    return first;
}

/* The cell of a factor whose first bit is at this byte of a piece. */
static inline Cell piece_cell(const WarpgroupFactor *factor, unsigned bits, unsigned piece,
                              unsigned byte)
{
    unsigned depth = 8 * factor->row_pieces;

    if (factor->is_transposed)
        return (Cell){piece / depth * 8 + byte / 2, piece % depth};
    return (Cell){piece / factor->row_pieces,
                  (piece % factor->row_pieces * OPERAND_PIECE_BYTES + byte) * 8 / bits};
}
