/* The instructions that load, store and transpose matrices in registers. */
#include "vm/isa/simd/fragments.h"

#include "vm/isa/simd/gather.h"

enum { ROW_BYTES = 16, SQUARES_AT_ONCE = WARP_SIZE / SQUARE_SIDE };

/* An 8 by 8 matrix of halfwords: rows in memory, and also one register of every lane. */
typedef uint16_t Square[SQUARE_SIDE][SQUARE_SIDE];

ALWAYS_INLINE void copy_square(void *to, const void *from, bool transposes)
{
    if (transposes)
        transpose_square(to, from);
    else
        copy_all(to, from, 4);
}

MatrixShape VARIANT(take_shape)(Decoding *d)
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
    /* From lane 0's element to each lane's: so many strides, and so many elements. */
    uint32_t strides[WARP_SIZE], steps[WARP_SIZE];
} Transfer;

/* Where the lanes agree that a matrix is. */
typedef struct {
    uint64_t address;
    uint32_t stride; /* in elements */
} Matrix;

/* False if they do not, or it spans too much for offsets of 32 bits. */
static bool find_matrix(const Warp *w, const Insn *in, Mask party, Matrix *matrix)
{
    const Transfer *transfer = in->extra;
    const PtxInsn *origin = in->site->origin;
    unsigned last = origin->src_count - 1;
    const uint32_t *strides = words(w, in->site->src[last]), *shared = words(w, in->src[0]);
    const uint64_t *generic = doublewords(w, in->src[0]);
    bool has_stride = origin->src[last].position == 2;

    matrix->address = in->mode == SPACE_SHARED
                          ? generic_of_shared(shared[0] + (uint32_t)in->displacement)
                          : generic[0] + in->displacement;
    matrix->stride = has_stride             ? strides[0]
                     : transfer->along_rows ? transfer->fragment.columns
                                            : transfer->fragment.rows;
    return party == ALL_LANES && matrix->stride < LONGEST_STRIDE / 16 &&
           !(has_stride && (type_class(origin->src[last].type) != CLASS_32 ||
                            LANES_WHERE(strides[l] != strides[0]))) &&
           !(in->mode == SPACE_SHARED ? LANES_WHERE(shared[l] != shared[0])
                                      : LANES_WHERE(generic[l] != generic[0]));
}

/* In elements, from the start of the matrix. */
static uint32_t place_of(const Transfer *transfer, uint32_t stride, Cell cell)
{
    return transfer->along_rows ? cell.row * stride + cell.column : cell.column * stride + cell.row;
}

static void piece_offsets(const Transfer *transfer, uint32_t stride, unsigned element,
                          uint32_t *restrict offsets)
{
    uint32_t first = place_of(transfer, stride, fragment_origin(&transfer->fragment, element));

    FOR_LANES (l)
        offsets[l] = (first + transfer->strides[l] * stride + transfer->steps[l]) *
                     transfer->fragment.bits / 8;
}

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

static bool is_told_as_patch(Warp *w, const Insn *in, const Matrix *matrix)
{
    const Transfer *transfer = in->extra;
    const Fragment *fragment = &transfer->fragment;
    uint32_t bytes = fragment->bits / 8;
    Patch patch = {matrix->address, matrix->stride * bytes,
                   transfer->along_rows ? fragment->rows : fragment->columns,
                   (transfer->along_rows ? fragment->columns : fragment->rows) * bytes};

    return w->block->relay && w->block->relay->patch(w, in->site, &patch);
}

/* Where nobody watches the lanes, a register of A or B is read as eight rows of 16 bytes. */
static bool load_squares(Warp *w, const Insn *in, const Matrix *matrix)
{
    const Transfer *transfer = in->extra;
    const Fragment *fragment = &transfer->fragment;
    unsigned count = fragment->elements / fragment->run;
    _Alignas(64) uint32_t squares[MOST_FRAGMENT_REGISTERS][WARP_SIZE], offsets[WARP_SIZE];
    Access access;

    access.kind = ACCESS_LOAD;
    if (fragment->role == MATRIX_C || fragment->bits < 8 || fragment->bits > 32 ||
        (!transfer->along_rows && fragment->bits != 16) ||
        (w->observed && !is_told_as_patch(w, in, matrix)))
        return false;
    for (unsigned first = 0; first < count; first += SQUARES_AT_ONCE) {
        unsigned some = MIN(count - first, SQUARES_AT_ONCE);
        for (size_t i = 0; i < SQUARES_AT_ONCE; i++) {
            __auto_type origin = fragment->origins[(first + i % some) * fragment->run];
            uint32_t corner = place_of(transfer, matrix->stride, (Cell){origin.row, origin.column});
            for (unsigned row = 0; row < SQUARE_SIDE; row++)
                offsets[i * SQUARE_SIDE + row] =
                    (corner + row * matrix->stride) * (fragment->bits / 8);
        }
        if (!locate_near(w, matrix->address, offsets, ALL_LANES, ROW_BYTES, &access))
            return false;
        for (size_t l = 0; l < (size_t)some * SQUARE_SIDE; l++)
            memcpy((uint8_t *)squares[first] + l * ROW_BYTES, access.data + access.offsets[l],
                   ROW_BYTES);
    }
    for (unsigned i = 0; i < fragment->registers; i++)
        copy_square(result(w, in->site->dst[i]), squares[i % count], !transfer->along_rows);
    return true;
}

/* A piece fills a register, or some bytes of it. */
ALWAYS_INLINE void put_piece(size_t size, uint8_t *to, const void *values, Mask party)
{
    if (size >= 4 && party == ALL_LANES)
        copy_all(to, values, size);
    else
        FOR_ACTIVE (l, party)
            memcpy(to + l * MAX(size, 4), (const uint8_t *)values + l * size, size);
}

ALWAYS_INLINE void take_piece(size_t size, const uint8_t *from, void *values)
{
    FOR_LANES (l)
        memcpy((uint8_t *)values + l * size, from + l * MAX(size, 4), size);
}

static Step wmma_load(Warp *w, const Insn *in, Mask party)
{
    const Transfer *transfer = in->extra;
    const Fragment *fragment = &transfer->fragment;
    size_t size = transfer->piece_bytes;
    unsigned held = fragment->registers * MAX(size, 4) * 8 / fragment->bits;
    uint64_t addresses[WARP_SIZE], values[2 * WARP_SIZE];
    uint32_t offsets[WARP_SIZE];
    Matrix matrix;
    bool is_agreed = find_matrix(w, in, party, &matrix);

    if (is_agreed && load_squares(w, in, &matrix))
        return STEP_NEXT;
    for (unsigned element = 0; element < fragment->elements; element += transfer->piece_elements) {
        if (is_agreed) {
            piece_offsets(transfer, matrix.stride, element, offsets);
            VARIANT(load_near)(w, in, matrix.address, offsets, party, size, element, values);
        } else {
            piece_addresses(w, in, element, addresses);
            load_part(w, in, addresses, party, size, values, element);
        }
        for (unsigned copy = element; copy < held; copy += fragment->elements)
            FOR_EACH_SIZE(size, put_piece, element_bytes(w, in->site->dst, fragment, copy), values,
                          party);
    }
    return warp_continue(w, in);
}

static Step wmma_store(Warp *w, const Insn *in, Mask party)
{
    const Transfer *transfer = in->extra;
    const Fragment *fragment = &transfer->fragment;
    size_t size = transfer->piece_bytes;
    uint64_t addresses[WARP_SIZE], values[2 * WARP_SIZE];
    uint32_t offsets[WARP_SIZE];
    Matrix matrix;
    bool is_agreed = find_matrix(w, in, party, &matrix);

    for (unsigned element = 0; element < fragment->elements; element += transfer->piece_elements) {
        FOR_EACH_SIZE(size, take_piece, element_bytes(w, in->site->src, fragment, element), values);
        if (is_agreed) {
            piece_offsets(transfer, matrix.stride, element, offsets);
            VARIANT(store_near)(w, in, matrix.address, offsets, party, size, element, values);
        } else {
            piece_addresses(w, in, element, addresses);
            store_part(w, in, addresses, party, size, values, element);
        }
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
    FOR_LANES (l) {
        Cell cell = fragment_cell(fragment, (Cell){0}, l);
        transfer->strides[l] = transfer->along_rows ? cell.row : cell.column;
        transfer->steps[l] = transfer->along_rows ? cell.column : cell.row;
    }
    d->insn->extra = transfer;
    return !transfer->piece_bytes ? NULL : loads ? wmma_load : wmma_store;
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
    Mask lanes = party & row_lanes(origin->dst_count);
    _Alignas(64) Square squares[SQUARES_AT_ONCE];
    Access access;

    if (lanes == row_lanes(origin->dst_count) &&
        locate(w, in, lanes, in->mode, ROW_BYTES, ACCESS_LOAD, NULL, &access)) {
        gather(ROW_BYTES, &access, lanes, (uint8_t *)squares);
        end_access(w);
    } else {
        memset(squares, 0, sizeof squares);
        generic_addresses(w, in->src[0], in->displacement, in->mode, addresses);
        load_lanes(w, in, addresses, lanes, ROW_BYTES, squares);
    }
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

SELECTOR(matrix_move)
{
    const PtxInsn *in = d->ptx;
    MatrixShape shape = VARIANT(take_shape)(d);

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
