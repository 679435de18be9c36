#include "ptx/fragments.h"

#include "ptx/type_sets.h"

bool fragment_fits(const Fragment *fragment, const PtxOperand *operands)
{
    PtxClass class = fragment->bits == 64 ? CLASS_64 : CLASS_32;

    for (unsigned i = 0; i < fragment->registers; i++)
        if (type_class(operands[fragment->first + i].type) != class)
            return false;
    return fragment->columns % (4 * fragment->run) == 0 &&
           fragment->registers <= MOST_FRAGMENT_REGISTERS &&
           fragment->registers * MAX(fragment->bits, 32) >= fragment->elements * fragment->bits;
}

Fragment fragment_of(MatrixShape shape, MatrixRole role, PtxType type)
{
    unsigned bits = ptx_type_bits[type];
    /* The card multiplies a wide, low matrix by way of its transpose. */
    bool swapped = shape.n == MAX_MATRIX_SIDE;
    Fragment fragment = {.type = type,
                         .role = role,
                         .rows = role == MATRIX_B ? shape.n : shape.m,
                         .columns = role == MATRIX_C ? shape.n : shape.k,
                         .bits = bits,
                         .run = role == MATRIX_C ? 2 : DIVIDE_UP(32, bits),
                         .pairs_rows = role != MATRIX_B || swapped,
                         .transposed = role == MATRIX_C && swapped};

    fragment.elements = fragment.rows * fragment.columns / WARP_SIZE;
    fragment.registers = fragment.elements * bits / MAX(bits, 32);
    for (unsigned i = 0;
         i < MIN(fragment.elements, KEPT_ORIGINS) && fragment.columns >= 4 * fragment.run; i++) {
        Cell origin = fragment_origin(&fragment, i);
        fragment.origins[i].row = origin.row;
        fragment.origins[i].column = origin.column;
    }
    return fragment;
}

/* For the instruction's result if `position` is negative. */
static bool describe_fragment(const PtxInsn *in, int position, MatrixRole role, PtxType type,
                              Fragment *fragment)
{
    MatrixShape shape = in->qualifiers.shape;

    if (!shape.k || !type_is_among(type, ELEMENTS | E4M3 | E5M2))
        return false;
    shape.k >>= role == MATRIX_A && is_sparse_product(in);
    *fragment = fragment_of(shape, role, type);
    fragment->registers = position < 0 ? in->dst_count : insn_sources_at(in, position);
    fragment->first = position < 0 ? 0 : insn_first_source_at(in, position);
    return fragment_fits(fragment, position < 0 ? in->dst : in->src);
}

bool describe_moved_fragment(const PtxInsn *in, Fragment *fragment)
{
    MatrixRole role = insn_has(in, MOD_A) ? MATRIX_A : insn_has(in, MOD_B) ? MATRIX_B : MATRIX_C;

    return describe_fragment(in, in->op == OP_wmma_load ? -1 : 1, role, in->types[0], fragment);
}

bool describe_product(const PtxInsn *in, ProductFragments *product)
{
    /* For f16, `wmma.mma` names only the types of D and C. */
    bool implied = !in->types[2];

    return describe_fragment(in, 1, MATRIX_A, implied ? TYPE_F16 : in->types[1], &product->a) &&
           describe_fragment(in, 2, MATRIX_B, implied ? TYPE_F16 : in->types[2], &product->b) &&
           describe_fragment(in, 3, MATRIX_C, in->types[implied ? 1 : 3], &product->c) &&
           describe_fragment(in, -1, MATRIX_C, in->types[0], &product->d);
}

Cell fragment_origin(const Fragment *fragment, unsigned element)
{
    unsigned rows = fragment->transposed ? fragment->columns : fragment->rows;
    unsigned columns = fragment->transposed ? fragment->rows : fragment->columns;
    unsigned tile = element / fragment->run, across = columns / (4 * fragment->run);
    unsigned stack = fragment->pairs_rows && rows > 8 ? 2 : 1;
    unsigned row = 8 * (tile % stack + tile / stack / across * stack);
    unsigned column = tile / stack % across * 4 * fragment->run + element % fragment->run;

    return fragment->transposed ? (Cell){column, row} : (Cell){row, column};
}

/* Each two bits say where a unit of a row lies among four. A unit is a halfword for the wider
 * types, and otherwise a byte. Four lanes share two rows, and as many of them hold their bits as
 * that takes. */
unsigned dense_column(const Fragment *a, const uint32_t metadata[WARP_SIZE], unsigned selector,
                      Cell cell)
{
    unsigned unit_bits = a->bits >= 16 ? 16 : 8, unit = cell.column * a->bits / unit_bits;
    unsigned holders = a->columns * a->bits / unit_bits / 8, is_lower = cell.row / 8;
    unsigned holder = unit_bits == 16 ? unit / 8 : unit / 16 * 2 + is_lower;
    unsigned place = unit_bits == 16 ? unit % 8 + 8 * is_lower : unit % 16;
    unsigned index =
        metadata[cell.row % 8 * 4 + (selector * holders + holder) % 4] >> 2 * place & 3;

    return ((unit / 2 * 4 + index) * unit_bits + cell.column * a->bits % unit_bits) / a->bits;
}
