/* The instructions that load, store and transpose matrices in registers. */
#include "vm/isa/fragments.h"

MatrixShape take_shape(Decoding *d)
{
    static const MatrixShape known[] = {{8, 8},      {8, 8, 4},    {8, 8, 16},   {8, 8, 32},
                                        {8, 8, 128}, {16, 8, 4},   {16, 8, 8},   {16, 8, 16},
                                        {16, 8, 32}, {16, 8, 64},  {16, 8, 128}, {16, 8, 256},
                                        {16, 16, 8}, {16, 16, 16}, {32, 8, 16},  {8, 32, 16}};
    MatrixShape named = d->ptx->qualifiers.shape;

    for (const MatrixShape *shape = known; shape < known + COUNT_OF(known); shape++)
        if (shape->m == named.m && shape->n == named.n && shape->k == named.k && take(d, MOD_SHAPE))
            return named;
    return (MatrixShape){0};
}

/* A fragment on its way to or from memory, in pieces as large as lie together both there and in
 * one register. */
typedef struct {
    Fragment fragment;
    bool along_rows; /* of the fragment */
    unsigned piece_bytes, piece_elements;
} Transfer;

static void piece_addresses(const Warp *w, const Insn *in, unsigned element,
                            uint64_t addresses[WARP_SIZE])
{
    const Transfer *transfer = in->extra;
    const Fragment *fragment = &transfer->fragment;
    const PtxInsn *origin = in->site->origin;
    unsigned last = origin->src_count - 1;
    bool has_stride = origin->src[last].position == 2;
    Cell first = fragment_origin(fragment, element);

    generic_addresses(w, in->src[0], in->displacement, in->mode, addresses);
    FOR_LANES (l) {
        Cell cell = fragment_cell(fragment, first, l);
        uint64_t stride = has_stride             ? source_lane(w, in, last, l)
                          : transfer->along_rows ? fragment->columns
                                                 : fragment->rows;
        addresses[l] += (transfer->along_rows ? cell.row * stride + cell.column
                                              : cell.column * stride + cell.row) *
                        fragment->bits / 8;
    }
}

/* The bytes of lane 0's element; those of the next lane follow a register's width later. */
static uint8_t *element_bytes(const Warp *w, const Ref *refs, const Fragment *fragment,
                              unsigned element)
{
    unsigned at = element * fragment->bits / 8, width = MAX(fragment->bits / 8, 4);

    return (uint8_t *)reg(w, refs[fragment->first + at / width]) + at % width;
}

static Step wmma_load(Warp *w, const Insn *in, Mask party)
{
    const Transfer *transfer = in->extra;
    const Fragment *fragment = &transfer->fragment;
    size_t size = transfer->piece_bytes, width = MAX(size, 4);
    unsigned held = fragment->registers * width * 8 / fragment->bits;
    uint64_t addresses[WARP_SIZE], values[WARP_SIZE];

    for (unsigned element = 0; element < fragment->elements; element += transfer->piece_elements) {
        piece_addresses(w, in, element, addresses);
        load_part(w, in, addresses, party, size, values, element);
        for (unsigned copy = element; copy < held; copy += fragment->elements) {
            uint8_t *to = element_bytes(w, in->site->dst, fragment, copy);
            FOR_ACTIVE (l, party)
                memcpy(to + l * width, (uint8_t *)values + l * size, size);
        }
    }
    return warp_continue(w, in);
}

static Step wmma_store(Warp *w, const Insn *in, Mask party)
{
    const Transfer *transfer = in->extra;
    const Fragment *fragment = &transfer->fragment;
    size_t size = transfer->piece_bytes, width = MAX(size, 4);
    uint64_t addresses[WARP_SIZE], values[WARP_SIZE];

    for (unsigned element = 0; element < fragment->elements; element += transfer->piece_elements) {
        const uint8_t *from = element_bytes(w, in->site->src, fragment, element);
        FOR_ACTIVE (l, party)
            memcpy((uint8_t *)values + l * size, from + l * width, size);
        piece_addresses(w, in, element, addresses);
        store_part(w, in, addresses, party, size, values, element);
    }
    return warp_continue(w, in);
}

static Handler *select_transfer(Decoding *d, MatrixShape shape)
{
    Transfer *transfer = NEW(&d->program->arena, Transfer);
    Fragment *fragment = &transfer->fragment;
    bool loads = d->ptx->op == OP_wmma_load;
    MatrixRole role = take(d, MOD_A) ? MATRIX_A : take(d, MOD_B) ? MATRIX_B : MATRIX_C;

    take(d, loads ? MOD_C : MOD_D);
    transfer->along_rows = take(d, role == MATRIX_B ? MOD_COL : MOD_ROW);
    take(d, role == MATRIX_B ? MOD_ROW : MOD_COL);
    if (!shape.k || !describe_moved_fragment(d->ptx, fragment))
        return NULL;
    transfer->piece_elements =
        transfer->along_rows != fragment->transposed ? DIVIDE_UP(32, fragment->bits) : 1;
    d->insn->bytes = transfer->piece_bytes = transfer->piece_elements * fragment->bits / 8;
    d->insn->extra = transfer;
    return !transfer->piece_bytes ? NULL : loads ? wmma_load : wmma_store;
}

/* An 8 by 8 matrix of halfwords: rows in memory, and also one register of every lane. */
typedef uint16_t Square[8][8];

static void copy_square(Square to, Square from, bool transposes)
{
    for (unsigned row = 0; row < 8; row++)
        for (unsigned column = 0; column < 8; column++)
            to[row][column] = transposes ? from[column][row] : from[row][column];
}

/* Each of the first lanes gives the address of one row. */
static Mask row_lanes(unsigned squares)
{
    return ALL_LANES >> (WARP_SIZE - 8 * squares);
}

static Step ldmatrix(Warp *w, const Insn *in, Mask party)
{
    const PtxInsn *origin = in->site->origin;
    uint64_t addresses[WARP_SIZE];
    Square squares[4] = {0};

    generic_addresses(w, in->src[0], in->displacement, in->mode, addresses);
    load_lanes(w, in, addresses, party & row_lanes(origin->dst_count), in->bytes, squares);
    for (unsigned i = 0; i < origin->dst_count; i++)
        copy_square(reg(w, in->site->dst[i]), squares[i], insn_has(origin, MOD_TRANS));
    return warp_continue(w, in);
}

static Step stmatrix(Warp *w, const Insn *in, Mask party)
{
    const PtxInsn *origin = in->site->origin;
    uint64_t addresses[WARP_SIZE];
    Square squares[4] = {0};

    for (unsigned i = 1; i < origin->src_count; i++)
        copy_square(squares[i - 1], reg(w, in->site->src[i]), insn_has(origin, MOD_TRANS));
    generic_addresses(w, in->src[0], in->displacement, in->mode, addresses);
    store_lanes(w, in, addresses, party & row_lanes(origin->src_count - 1), in->bytes, squares);
    return warp_continue(w, in);
}

static Step movmatrix(Warp *w, const Insn *in, Mask party)
{
    Square square;

    copy_square(square, reg(w, in->src[0]), true);
    memcpy(reg(w, in->dst[0]), square, sizeof square);
    return STEP_NEXT;
}

Handler *select_matrix_move(Decoding *d)
{
    const PtxInsn *in = d->ptx;
    MatrixShape shape = take_shape(d);

    d->insn->mode = take_space(d);
    if (in->op == OP_wmma_load || in->op == OP_wmma_store)
        return select_transfer(d, shape);
    unsigned squares = take(d, MOD_X1) ? 1 : take(d, MOD_X2) ? 2 : take(d, MOD_X4) * 4;
    take(d, MOD_TRANS);
    if (in->op == OP_movmatrix)
        return movmatrix;
    d->insn->bytes = 8 * sizeof(uint16_t);
    if (in->op == OP_ldmatrix)
        return in->dst_count == squares ? ldmatrix : NULL;
    return in->src_count == 1 + squares ? stmatrix : NULL;
}
