/* `wgmma`. Each warp works out its own rows at once; observers are told when it may rely on them.
 */
#include "ptx/warpgroup.h"
#include "base/bits.h"
#include "device/tensor_map.h"
#include "vm/isa/lane_io.h"
#include "vm/isa/simd/tiles.h"
#include "vm/memory/addresses.h"

#include <string.h>

typedef struct {
    WarpgroupProduct form;
    ProductPlan plan;
} Product;

/* What a matrix descriptor says, in bytes. */
typedef struct {
    uint32_t start, leading, stride;
    uint32_t span;       /* of the swizzle; one piece if there is none */
    uint32_t first_line; /* where its pattern starts */
} Descriptor;

typedef uint8_t Piece[OPERAND_PIECE_BYTES];

static Descriptor descriptor_in(uint64_t bits)
{
    enum { FIELD = 0x3fff };
    unsigned mode = bits >> 62;

    return (Descriptor){(bits & FIELD) << 4, (bits >> 16 & FIELD) << 4, (bits >> 32 & FIELD) << 4,
                        swizzle_span(mode ? 4 - mode : 0), (bits >> 49 & 7) << 7};
}

/* Pieces lie in atoms of eight rows, each as wide as the swizzle. */
static uint32_t piece_address(const Descriptor *d, bool is_transposed, unsigned row,
                              unsigned column)
{
    unsigned across = d->span / OPERAND_PIECE_BYTES;
    bool swaps = is_transposed && across == 1;
    uint32_t address = d->start + row % 8 * d->span + row / 8 * (swaps ? d->leading : d->stride) +
                       column % across * OPERAND_PIECE_BYTES +
                       column / across * (swaps ? d->stride : d->leading);

    return (uint32_t)swizzled(address - d->first_line, d->span) + d->first_line;
}

/* A descriptor has no room for the object's number, so the object is the one where it starts. */
static uint64_t window_at(const Warp *w, uint32_t start)
{
    const Launch *launch = w->launch;
    uint32_t number = launch->shared_count - 1;

    while (number &&
           start - SHARED_START - launch->shared[number].offset >= launch->shared[number].size)
        number--;
    return generic_of_shared(shared_address(number, 0) + (w->block->rank << SHARED_RANK_SHIFT)) -
           SHARED_START;
}

static void load_factor(Warp *w, const Insn *in, MatrixRole role, Mask party, Piece *pieces)
{
    const WarpgroupFactor *factor = &((const Product *)in->extra)->form.factors[role];
    Descriptor descriptor = descriptor_in(source_lane(w, in, factor->source, first_lane(party)));
    AsyncOperation operation = {party, ENDS_WITH_PRODUCT_GROUP};
    uint64_t window = window_at(w, descriptor.start), addresses[WARP_SIZE];
    unsigned count = factor->rows * factor->row_pieces;
    unsigned skipped = role == MATRIX_A ? w->index % WARPGROUP_WARPS * count : 0;
    unsigned in_a_run = factor->is_transposed ? 8 * factor->row_pieces : factor->row_pieces;
    unsigned shift = __builtin_ctz(in_a_run);
    Access access;

    memset(pieces, 0, count * sizeof(Piece));
    for (unsigned first = 0; first < count; first += WARP_SIZE) {
        Accesses accesses = {addresses,
                             lowest_lanes(count - first),
                             ACCESS_LOAD,
                             sizeof(Piece),
                             .part = role * MOST_OPERAND_PIECES + first,
                             .async = &operation};
        FOR_LANES (l) {
            unsigned run = (skipped + first + l) >> shift, along = (first + l) & (in_a_run - 1);
            addresses[l] =
                window + (factor->is_transposed ? piece_address(&descriptor, true, along, run)
                                                : piece_address(&descriptor, false, run, along));
        }
        while (next_access(w, in, &accesses, &access))
            gather_lanes(&access, pieces[first]);
    }
}

/* The bits of each cell of these rows, row by row. */
static void unpack(const WarpgroupFactor *factor, const Fragment *shape, Piece *pieces,
                   uint32_t *cells)
{
    unsigned count = shape->rows * shape->columns, bits = shape->bits;
    const uint8_t *bytes = pieces[0];

    if (factor->is_transposed)
        for (unsigned at = 0; at < count; at++) {
            Cell cell = piece_cell(factor, bits, at / 8, at % 8 * 2);
            cells[cell.row * shape->columns + cell.column] = ((const uint16_t *)bytes)[at];
        }
    else if (bits == 32)
        memcpy(cells, bytes, count * sizeof *cells);
    else if (bits == 16)
        for (unsigned at = 0; at < count; at++)
            cells[at] = ((const uint16_t *)bytes)[at];
    else
        for (unsigned at = 0; at < count; at++)
            cells[at] = bytes[at * bits / 8] >> at * bits % 8 & low_bits(bits);
}

static void unpack_reals(const WarpgroupFactor *factor, const Fragment *shape, Piece *pieces,
                         Strides strides, Factor *matrix)
{
    uint32_t cells[MOST_FACTOR_CELLS];
    double values[MOST_FACTOR_CELLS];
    PtxType type = shape->type;

    unpack(factor, shape, pieces, cells);
    for (unsigned at = 0; at < shape->rows * shape->columns; at++)
        values[at] = real_value(cells[at], type);
    for (unsigned row = 0; row < shape->rows; row++)
        for (unsigned k = 0; k < shape->columns; k++)
            matrix->values[row * strides.down + k * strides.across] =
                values[row * shape->columns + k];
}

static void unpack_integers(const WarpgroupFactor *factor, const Fragment *shape, Piece *pieces,
                            Integers matrix)
{
    uint32_t cells[PANEL_ROWS * MAX_MATRIX_DEPTH];

    unpack(factor, shape, pieces, cells);
    for (unsigned row = 0; row < shape->rows; row++)
        for (unsigned k = 0; k < shape->columns; k++)
            matrix[row][k] = integer_value(cells[row * shape->columns + k], shape->type);
}

/* What one run of the instruction has read. */
typedef struct {
    const WarpgroupProduct *form;
    ProductPlan plan;
    bool accumulates;
    Choices choices;
    _Alignas(16) Piece a[PANEL_ROWS * 2], b[MOST_OPERAND_PIECES];
} Operands;

static Piece *panel_pieces(Operands *operands, unsigned panel)
{
    return operands->b +
           (size_t)panel * PANEL_COLUMNS * operands->form->factors[MATRIX_B].row_pieces;
}

/* Each register is a square of eight pieces, or its transpose, as `ldmatrix` would give it. */
static void arrange_as_registers(const WarpgroupFactor *factor, const Fragment *fragment,
                                 Piece *pieces, uint32_t (*squares)[WARP_SIZE], Registers registers)
{
    for (unsigned i = 0; i < fragment->registers; i++) {
        __auto_type origin = fragment->origins[i * fragment->run];
        size_t across = origin.column * fragment->bits / 8 / sizeof(Piece);
        registers[i] = squares[i];
        if (factor->is_transposed)
            transpose_square(squares[i], pieces[origin.row * factor->row_pieces + origin.column]);
        else
            for (size_t row = 0; row < TILE_SIDE; row++)
                memcpy(squares[i] + 4 * row,
                       pieces[(origin.row + row) * factor->row_pieces + across], sizeof(Piece));
    }
}

/* Returns how many panels it has done. */
static unsigned multiply_quickly(Warp *w, const Insn *in, Operands *operands, Mask party)
{
    const WarpgroupFactor *factors = operands->form->factors;
    ProductFragments f = operands->form->panel;
    _Alignas(64) uint32_t squares[MOST_FRAGMENT_REGISTERS][WARP_SIZE];
    Registers registers;
    Rows rows;
    Columns columns;
    unsigned panel = 0;

    if (!VARIANT(suits_tiles)(&operands->plan, &f))
        return 0;
    if (factors[MATRIX_A].is_in_registers)
        VARIANT(find_registers)(w, in, &f.a, registers);
    else
        arrange_as_registers(&factors[MATRIX_A], &f.a, operands->a, squares, registers);
    VARIANT(read_rows)(&f.a, registers,
                       factors[MATRIX_A].is_negated != factors[MATRIX_B].is_negated, &rows);
    for (; panel < operands->form->panels; panel++) {
        arrange_as_registers(&factors[MATRIX_B], &f.b, panel_pieces(operands, panel), squares,
                             registers);
        VARIANT(read_columns)(&f.b, registers, &columns);
        if (!VARIANT(multiply_tiles)(w, in, &operands->plan, &f, &rows, &columns,
                                     operands->accumulates, party))
            break;
        f.c.first += f.c.registers;
        f.d.first += f.d.registers;
    }
    return panel;
}

static void multiply_reals(Warp *w, const Insn *in, Operands *operands, Mask party)
{
    const WarpgroupFactor *factors = operands->form->factors;
    const ProductFragments *f = &operands->form->panel;
    Strides by_rows = {operands->plan.depth, 1};
    unsigned cells = PANEL_ROWS * operands->plan.depth;
    Factor a, b;

    /* A result may take the place of A's registers, so those are read before any is written. */
    if (factors[MATRIX_A].is_in_registers)
        VARIANT(read_reals)(w, in, &f->a, by_rows, a.values);
    unsigned done = multiply_quickly(w, in, operands, party);
    if (done == operands->form->panels)
        return;
    if (!factors[MATRIX_A].is_in_registers)
        unpack_reals(&factors[MATRIX_A], &f->a, operands->a, by_rows, &a);
    for (unsigned at = 0;
         factors[MATRIX_A].is_negated != factors[MATRIX_B].is_negated && at < cells; at++)
        a.values[at] = -a.values[at];
    VARIANT(find_units)(&a, cells, f->a.type);
    for (unsigned panel = done; panel < operands->form->panels; panel++) {
        Fragment c = panel_fragment(f->c, panel), d = panel_fragment(f->d, panel);
        double sums[PANEL_ROWS * PANEL_COLUMNS] = {0};
        unpack_reals(&factors[MATRIX_B], &f->b, panel_pieces(operands, panel),
                     (Strides){1, PANEL_COLUMNS}, &b);
        VARIANT(find_units)(&b, PANEL_COLUMNS * f->b.columns, f->b.type);
        if (operands->accumulates)
            VARIANT(read_reals)(w, in, &c, (Strides){PANEL_COLUMNS, 1}, sums);
        VARIANT(add_real_product)(&operands->plan, &a, &b, sums);
        VARIANT(write_reals)(w, in, &d, sums, party);
    }
}

static void multiply_integers(Warp *w, const Insn *in, Operands *operands, Mask party)
{
    const WarpgroupFactor *factors = operands->form->factors;
    const ProductFragments *f = &operands->form->panel;
    Integers a, b;

    if (factors[MATRIX_A].is_in_registers)
        VARIANT(read_integers)(w, in, &f->a, a);
    else
        unpack_integers(&factors[MATRIX_A], &f->a, operands->a, a);
    for (unsigned panel = 0; panel < operands->form->panels; panel++) {
        ProductFragments moved = {.c = panel_fragment(f->c, panel),
                                  .d = panel_fragment(f->d, panel)};
        unpack_integers(&factors[MATRIX_B], &f->b, panel_pieces(operands, panel), b);
        VARIANT(add_integer_product)(w, in, &operands->plan, &moved, a, b,
                                     operands->accumulates ? ALL_LANES : 0, party);
    }
}

static Step multiply(Warp *w, const Insn *in, Mask party)
{
    const Product *product = in->extra;
    const WarpgroupProduct *form = &product->form;
    Operands operands;

    operands.form = form;
    operands.plan = product->plan;
    operands.accumulates = source_lane(w, in, form->accumulates, first_lane(party));
    if (form->metadata) {
        VARIANT(read_choices)(&form->panel.a, reg(w, in->site->src[form->metadata]), form->selector,
                              &operands.choices);
        operands.plan.choices = &operands.choices;
    }
    if (!form->factors[MATRIX_A].is_in_registers)
        load_factor(w, in, MATRIX_A, party, operands.a);
    load_factor(w, in, MATRIX_B, party, operands.b);
    if (form->panel.d.type == TYPE_S32)
        multiply_integers(w, in, &operands, party);
    else
        multiply_reals(w, in, &operands, party);
    return warp_continue(w, in);
}

/* That its lanes run it together is all that observers need to hear. */
static Step fence(Warp *w, const Insn *in, Mask party)
{
    return STEP_NEXT;
}

static Step commit_group(Warp *w, const Insn *in, Mask party)
{
    w->product_groups++;
    warp_tell(w, (Sync){SYNC_GROUP_COMMIT, in->site, .lanes = party});
    block_wake(w->block);
    return STEP_NEXT;
}

/* A group has ended once all four warps have done their parts. The mode is the number of groups
 * that may still be on their way. */
static Step wait_group(Warp *w, const Insn *in, Mask party)
{
    unsigned first = w->index / WARPGROUP_WARPS * WARPGROUP_WARPS;

    for (unsigned index = first; index < MIN(first + WARPGROUP_WARPS, w->launch->info.warp_count);
         index++)
        if (w->block->warps[index].product_groups + in->mode < w->product_groups)
            return warp_block(w, in, party);
    warp_tell(w, (Sync){SYNC_GROUP_WAIT, in->site, .lanes = party, .id = in->mode});
    return STEP_NEXT;
}

static Handler *select_product(Decoding *d)
{
    Product *product = NEW(&d->program->arena, Product);
    const Fragment *a = &product->form.panel.a;

    d->insn->extra = product;
    d->insn->bytes = sizeof(Piece);
    if (!take(d, MOD_SHAPE) || !describe_warpgroup_product(d->ptx, &product->form))
        return NULL;
    if (a->type == TYPE_B1 && !(take(d, MOD_AND) && take(d, MOD_POPC)))
        return NULL;
    if (a->type != TYPE_B1)
        take(d, MOD_SPARSE);
    if (d->type == TYPE_S32)
        take(d, MOD_SATFINITE);
    product->plan = (ProductPlan){PANEL_ROWS, PANEL_COLUMNS, a->columns,
                                  tensor_summation(d->card, a->bits, true), d->type == TYPE_F16};
    return multiply;
}

SELECTOR(warpgroup)
{
    PtxOp op = d->ptx->op;

    d->insn->inner = op == OP_wgmma         ? select_product(d)
                     : op == OP_wgmma_fence ? fence
                     : op == OP_wgmma_wait  ? wait_group
                                            : commit_group;
    d->insn->mode = op == OP_wgmma_wait ? (uint32_t)d->ptx->src[0].value : 0;
    return take(d, MOD_SYNC) && take(d, MOD_ALIGNED) && d->insn->inner ? converge_warp : NULL;
}
