#include "ptx/warpgroup.h"

#include "ptx/type_sets.h"

static bool has_valid_types(const PtxInsn *in)
{
    TypeSet factors = in->types[0] == TYPE_S32   ? U8 | S8 | B1
                      : in->types[0] == TYPE_F16 ? F16 | E4M3 | E5M2
                                                 : F16 | BF16 | TF32 | E4M3 | E5M2;

    return type_is_among(in->types[1], factors) && type_is_among(in->types[2], factors) &&
           ptx_type_bits[in->types[1]] == ptx_type_bits[in->types[2]];
}

/* A row of A always takes two pieces. */
static bool has_valid_shape(const PtxInsn *in)
{
    MatrixShape shape = in->qualifiers.shape;

    return shape.m == WARPGROUP_WARPS * PANEL_ROWS && shape.n % PANEL_COLUMNS == 0 &&
           shape.n <= MOST_PANELS * PANEL_COLUMNS &&
           shape.k * ptx_type_bits[in->types[1]] == 2 * OPERAND_PIECE_BYTES * 8
                                                        << is_sparse_product(in);
}

/* After A and B: [metadata, selector,] accumulates [, scale of A, of B [, [A transposed,] B]] */
static bool read_options(const PtxInsn *in, WarpgroupProduct *product)
{
    WarpgroupFactor *a = &product->factors[MATRIX_A], *b = &product->factors[MATRIX_B];
    unsigned next = b->source + 1;
    bool is_sparse = is_sparse_product(in), has_scales = in->types[0] != TYPE_S32;
    bool can_transpose = product->panel.a.bits == 16;

    if (next + 2 * is_sparse + 1 + 2 * has_scales + can_transpose * (2 - a->is_in_registers) !=
        product->panel.c.first)
        return false;
    if (is_sparse) {
        product->metadata = next++;
        product->selector = (unsigned)in->src[next++].value;
    }
    product->accumulates = next++;
    a->is_negated = has_scales && (int32_t)in->src[next++].value < 0;
    b->is_negated = has_scales && (int32_t)in->src[next++].value < 0;
    a->is_transposed = can_transpose && !a->is_in_registers && in->src[next++].value;
    b->is_transposed = can_transpose && in->src[next].value;
    return true;
}

bool describe_warpgroup_product(const PtxInsn *in, WarpgroupProduct *product)
{
    if (!has_valid_types(in) || !has_valid_shape(in))
        return false;
    MatrixShape whole = in->qualifiers.shape, panel = {PANEL_ROWS, PANEL_COLUMNS, whole.k};
    bool is_sparse = is_sparse_product(in);
    unsigned held = insn_sources_at(in, 1);
    Fragment result = fragment_of(panel, MATRIX_C, in->types[0]);
    *product = (WarpgroupProduct){
        {fragment_of((MatrixShape){panel.m, panel.n, panel.k >> is_sparse}, MATRIX_A, in->types[1]),
         fragment_of(panel, MATRIX_B, in->types[2]), result, result},
        {{0, PANEL_ROWS, 2, held > 1}, {held, whole.n, 2 << is_sparse}},
        whole.n / PANEL_COLUMNS};
    product->panel.c.first = in->src_count - in->dst_count;
    for (unsigned i = 0; i < in->dst_count; i++)
        if (in->dst[i].kind != OPERAND_REGISTER || type_class(in->dst[i].type) != CLASS_32)
            return false;
    return in->dst_count == product->panels * result.registers && read_options(in, product) &&
           (held > 1
                ? held == product->panel.a.registers && fragment_fits(&product->panel.a, in->src)
                : type_class(in->src[0].type) == CLASS_64);
}
