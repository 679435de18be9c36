/* How a warp's registers hold a matrix. */
#pragma once

#include "base/geometry.h"
#include "ptx/ir.h"

enum { MAX_MATRIX_SIDE = 32, MAX_MATRIX_DEPTH = 256, MOST_FRAGMENT_REGISTERS = 8 };

typedef enum { MATRIX_A, MATRIX_B, MATRIX_C } MatrixRole;

typedef struct {
    unsigned row, column;
} Cell;

enum { KEPT_ORIGINS = 32 };

/* A has m rows and B has n, both of k columns; C has m rows of n. Each is cut into tiles of eight
 * rows, in which four lanes share a row and each lane holds a run of neighbouring elements. */
typedef struct {
    PtxType type;
    MatrixRole role;
    unsigned rows, columns;
    unsigned bits, run;
    unsigned elements;  /* for each lane */
    unsigned first;     /* the index of its first register among the sources or results */
    unsigned registers; /* more than the elements need, where they repeat */
    bool pairs_rows;    /* a tile is followed by the one below it, not the one beside it */
    bool transposed;    /* the tiles are those of its transpose */
    struct {
        uint8_t row, column;
    } origins[KEPT_ORIGINS]; /* fragment_origin() of its first elements */
} Fragment;

/* d = a b + c */
typedef struct {
    Fragment a, b, c, d;
} ProductFragments;

/* With as many registers as its elements need, from the first. */
Fragment fragment_of(MatrixShape shape, MatrixRole role, PtxType type);
bool fragment_fits(const Fragment *fragment, const PtxOperand *operands);

/* For `wmma.load` and `wmma.store`, and for the products. False if an operand does not fit. */
bool describe_moved_fragment(const PtxInsn *in, Fragment *fragment);
bool describe_product(const PtxInsn *in, ProductFragments *product);

/* Where lane 0 has an element. */
Cell fragment_origin(const Fragment *fragment, unsigned element);

static inline Cell fragment_cell(const Fragment *fragment, Cell origin, unsigned lane)
{
    unsigned down = lane / 4, across = lane % 4 * fragment->run;

    return fragment->transposed ? (Cell){origin.row + across, origin.column + down}
                                : (Cell){origin.row + down, origin.column + across};
}

/* Where an element lies: in which of an instruction's operands, and from which bit of a lane. */
typedef struct {
    unsigned index, lane, shift;
} RegisterPart;

static inline RegisterPart element_part(const Fragment *fragment, unsigned element, unsigned lane)
{
    unsigned width = MAX(fragment->bits, 32), at = element * fragment->bits;

    return (RegisterPart){fragment->first + at / width, lane, at % width};
}

enum { SQUARE_SIDE = 8 };

/* For a halfword of the row that a lane gives to `ldmatrix` or `stmatrix`. The index is that of the
 * square. */
static inline RegisterPart halfword_of(const PtxInsn *in, unsigned lane, unsigned column)
{
    unsigned row = lane % SQUARE_SIDE;
    unsigned index =
        insn_has(in, MOD_TRANS) ? column * SQUARE_SIDE + row : row * SQUARE_SIDE + column;

    return (RegisterPart){lane / SQUARE_SIDE, index / 2, index % 2 * 16};
}

/* A sparse product's A holds only half of its columns. */
static inline bool is_sparse_product(const PtxInsn *in)
{
    return insn_has(in, MOD_SPARSE) || insn_has(in, MOD_SPARSE_ORDERED);
}

/* The column for which a cell of such an A stands. */
unsigned dense_column(const Fragment *a, const uint32_t metadata[WARP_SIZE], unsigned selector,
                      Cell cell);
