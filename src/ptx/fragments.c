#include "ptx/fragments.h"

#include "ptx/type_sets.h"

static bool holds_elements(const PtxOperand *operands, const Fragment *fragment)
{
    PtxClass class = fragment->bits == 64 ? CLASS_64 : CLASS_32;

    for (unsigned i = 0; i < fragment->registers; i++)
        if (type_class(operands[fragment->first + i].type) != class)
            return false;
    return fragment->columns % (4 * fragment->run) == 0 &&
           fragment->registers <= MOST_FRAGMENT_REGISTERS &&
           fragment->registers * MAX(fragment->bits, 32) >= fragment->elements * fragment->bits;
}

/* For the instruction's result if `position` is negative. */
static bool describe_fragment(const PtxInsn *in, int position, MatrixRole role, PtxType type,
                              Fragment *fragment)
{
    MatrixShape shape = in->qualifiers.shape;
    unsigned bits = ptx_type_bits[type];
    /* The card multiplies a wide, low matrix by way of its transpose. */
    bool swapped = shape.n == MAX_MATRIX_SIDE;

    if (!shape.k || !type_is_among(type, ELEMENTS | E4M3 | E5M2))
        return false;
    *fragment =
        (Fragment){.type = type,
                   .role = role,
                   .rows = role == MATRIX_B ? shape.n : shape.m,
                   .columns = role == MATRIX_C ? shape.n : shape.k,
                   .bits = bits,
                   .run = role == MATRIX_C ? 2 : DIVIDE_UP(32, bits),
                   .registers = position < 0 ? in->dst_count : insn_sources_at(in, position),
                   .pairs_rows = role != MATRIX_B || swapped,
                   .transposed = role == MATRIX_C && swapped};
    fragment->elements = fragment->rows * fragment->columns / WARP_SIZE;
    for (int earlier = 0; earlier < position; earlier++)
        fragment->first += insn_sources_at(in, earlier);
    return holds_elements(position < 0 ? in->dst : in->src, fragment);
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
