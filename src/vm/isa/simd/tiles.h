/* The quick way to a tensor core's product, in floats and words, with the sums left as the warp's
 * registers hold them. It declines what is not finite, or lies near the ends of f32's range. */
#pragma once

#include "vm/isa/simd/products.h"

enum { TILE_SIDE = 8, MOST_TILE_DEPTH = 32, MOST_ROW_CELLS = 64 };

typedef float Lanes[WARP_SIZE];

/* A. For each eight rows and each column: the value in the row where each lane has its sums. */
typedef struct {
    _Alignas(64) Lanes values[MOST_ROW_CELLS], units[MOST_ROW_CELLS];
    bool is_finite, has_tiny;
} Rows;

/* Eight columns of B. For each step along them: the even ones, then the odd. */
typedef struct {
    _Alignas(64) float values[MOST_TILE_DEPTH * TILE_SIDE], units[MOST_TILE_DEPTH * TILE_SIDE];
    bool is_finite, has_tiny;
} Columns;

/* Whether the product has a form that can go this way. */
bool VARIANT(suits_tiles)(const ProductPlan *plan, const ProductFragments *fragments);

/* A fragment's registers, each of which has all 32 lanes. */
typedef const uint32_t *Registers[MOST_FRAGMENT_REGISTERS];

void VARIANT(find_registers)(const Warp *w, const Insn *in, const Fragment *fragment,
                             Registers registers);
void VARIANT(read_rows)(const Fragment *a, Registers registers, bool negates, Rows *rows);
/* It fills one for each eight of B's columns. */
void VARIANT(read_columns)(const Fragment *b, Registers registers, Columns *columns);
/* Sets D to A B, plus C if it `accumulates`. False, with nothing done, if it declines. */
bool VARIANT(multiply_tiles)(Warp *w, const Insn *in, const ProductPlan *plan,
                             const ProductFragments *fragments, const Rows *rows,
                             const Columns *columns, bool accumulates, Mask party);
