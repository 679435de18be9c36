/* Small matrix products as tensor cores work them out, and the fragments that they start from. */
#pragma once

#include "device/tensor_cores.h"
#include "ptx/fragments.h"
#include "vm/isa/simd/floats.h"

enum {
    STRIP = 8, /* columns computed together */
    MAX_REAL_DEPTH = 64,
    MOST_FACTOR_CELLS = 512,
    MOST_SUMS = MAX_MATRIX_SIDE * STRIP,
};

/* A has rows of `depth`, and B has rows of `n`. */
typedef struct {
    double values[MOST_FACTOR_CELLS];
    double units[MOST_FACTOR_CELLS]; /* the power of two at or below each */
} Factor;

/* For each cell of a sparse A, the row of B that it meets. */
typedef struct {
    uint8_t of[16 * MAX_REAL_DEPTH];
} Choices;

typedef struct {
    unsigned m, n;
    unsigned depth; /* the columns that A holds */
    Summation summation;
    bool is_half;           /* its sums are f16 */
    const Choices *choices; /* null unless A is sparse */
} ProductPlan;

/* Where a matrix is kept while it is multiplied: cell (r, c) is at r * down + c * across. */
typedef struct {
    unsigned down, across;
} Strides;

typedef int16_t Integers[MAX_MATRIX_SIDE][MAX_MATRIX_DEPTH];

static inline int16_t integer_value(uint32_t bits, PtxType type)
{
    int sign = type_is_among(type, S8 | S4) ? 1 << (ptx_type_bits[type] - 1) : 0;

    return (int16_t)(((int)bits ^ sign) - sign);
}

ALWAYS_INLINE double real_value(uint32_t bits, PtxType type)
{
    return type == TYPE_TF32 ? bits_float(bits >> 13 << 13) : widened(bits, format_of(type));
}

void VARIANT(read_reals)(const Warp *w, const Insn *in, const Fragment *fragment, Strides strides,
                         double *matrix);
void VARIANT(write_reals)(Warp *w, const Insn *in, const Fragment *fragment, const double *matrix,
                          Mask party);
void VARIANT(find_units)(Factor *factor, unsigned count, PtxType type);
/* Adds A B to the sums, which have rows of `n`. */
void VARIANT(add_real_product)(const ProductPlan *plan, const Factor *a, const Factor *b,
                               double *sums);

void VARIANT(read_integers)(const Warp *w, const Insn *in, const Fragment *fragment,
                            Integers matrix);
/* Sets D to A B, plus C in the lanes that `accumulate`. Each row of `b` is a column of B. */
void VARIANT(add_integer_product)(Warp *w, const Insn *in, const ProductPlan *plan,
                                  const ProductFragments *fragments, Integers a, Integers b,
                                  Mask accumulate, Mask party);

void VARIANT(read_choices)(const Fragment *a, const uint32_t metadata[WARP_SIZE], unsigned selector,
                           Choices *choices);
