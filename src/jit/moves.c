/* Moving the elements of an access that is within bounds. */
#include "jit/transfer.h"
#include "vm/memory/addresses.h"

enum { WIDEST_SPREAD = 4, LANES_A_TURN = 8 };

static bool can_move_at_once(const Transfer *t, unsigned first, unsigned lanes)
{
    Extent extent = shape_extent(&t->shape, first, lanes);

    if (t->kind != ACCESS_LOAD)
        return is_contiguous(t, first, lanes) || (lanes == WARP_SIZE && extent.low == extent.high);
    return extent.high - extent.low < (int64_t)lanes * MAX(t->bytes, WIDEST_SPREAD * t->bits / 8);
}

static unsigned count_pieces(const Transfer *t)
{
    unsigned pieces = MAX(t->shape.width, t->e->plan->rows), lanes = WARP_SIZE / pieces;

    if (t->shape.width == WARP_SIZE || t->kind == ACCESS_ATOMIC || t->local)
        return 0;
    if (shape_is_uniform(&t->shape) || (t->shape.width == 1 && is_contiguous(t, 0, WARP_SIZE)))
        return 1;
    for (unsigned first = 0; first < WARP_SIZE; first += lanes)
        if (!can_move_at_once(t, first, lanes))
            return 0;
    return pieces;
}

static Value piece_start(const Transfer *t, unsigned piece, int64_t beyond)
{
    Emitter *e = t->e;
    Value base = element(e, t->places, word(e, piece * t->shape.width / t->pieces));

    return field(e, offset_by(e, t->origin, resize(e, base, 64, true)), beyond);
}

static Value load_pieces(const Transfer *t, unsigned index, unsigned width)
{
    unsigned lanes = WARP_SIZE / t->pieces, size = t->bits / 8, wanted = width / t->pieces;
    Value parts[WARP_SIZE];
    int64_t picks[WARP_SIZE];

    for (unsigned piece = 0; piece < t->pieces; piece++) {
        Extent extent = shape_extent(&t->shape, piece * lanes, lanes);
        if (extent.low == extent.high) {
            Value at = piece_start(t, piece, extent.low + index * size);
            parts[piece] = spread(t->e, load(t->e, integers(t->e, t->bits, 1), at), wanted);
            continue;
        }
        Value all =
            load(t->e, integers(t->e, t->bits, (extent.high - extent.low + t->bytes) / size),
                 piece_start(t, piece, extent.low));
        for (unsigned l = 0; l < lanes; l++)
            picks[l] = (t->shape.offsets[piece * lanes + l] - extent.low) / size + index;
        parts[piece] = rearrange(t->e, all, NULL, picks, lanes);
    }
    return concatenate(t->e, parts, t->pieces);
}

/* Of lanes that store to one place, the last wins. */
static void store_once(const Transfer *t, const Value *values)
{
    Emitter *e = t->e;

    for (unsigned i = 0; i < t->count; i++)
        store(e, piece_start(t, 0, i * t->bits / 8),
              element(e, values[i], highest_lane(e, e->active)));
}

Value interleave(const Transfer *t, const Value *values, unsigned first, unsigned lanes)
{
    int64_t picks[MAX_ELEMENTS * WARP_SIZE];
    Value halves[2] = {values[0], values[1]};

    for (size_t i = 0; t->count == 4 && i < 2; i++)
        halves[i] = concatenate(t->e, values + 2 * i, 2);
    for (unsigned i = 0; i < lanes * t->count; i++)
        picks[i] = i % t->count * WARP_SIZE + first + i / t->count;
    return rearrange(t->e, halves[0], halves[1], picks, lanes * t->count);
}

static void store_pieces(const Transfer *t, const Value *values, bool masked)
{
    Emitter *e = t->e;
    unsigned lanes = WARP_SIZE / t->pieces, total = lanes * t->count;
    int64_t owners[MAX_ELEMENTS * WARP_SIZE];

    for (unsigned piece = 0; piece < t->pieces; piece++) {
        for (unsigned i = 0; i < total; i++)
            owners[i] = piece * lanes + i / t->count;
        Value all = interleave(t, values, piece * lanes, lanes);
        Value at = piece_start(t, piece, t->shape.offsets[piece * lanes]);
        Value flags = rearrange(e, flags_from_mask(e, e->active), NULL, owners, total);
        if (!masked)
            store(e, at, all);
        else
            call_intrinsic(e, "llvm.masked.store", (LLVMTypeRef[]){LLVMTypeOf(all), e->pointer}, 2,
                           (Value[]){all, at, word(e, 1), flags}, 4);
    }
}

/* Where the host has no masked store, the bounds check has sent partial warps to the handler. */
static void store_active_lanes(const Transfer *t, const Value *values)
{
    Emitter *e = t->e;
    bool can_mask = t->bits / 8 >= e->plan->abilities.narrowest_masked_store;

    if (!can_mask || e->plan->abilities.masks_are_free) {
        store_pieces(t, values, can_mask);
        return;
    }
    Label all = new_label(e), some = new_label(e), done = new_label(e);
    branch(e, compare_number(e, LLVMIntEQ, e->active, ALL_LANES), all, some);
    place(e, all);
    store_pieces(t, values, false);
    go_to(e, done);
    place(e, some);
    store_pieces(t, values, true);
    go_to(e, done);
    place(e, done);
}

static Value in_buffer(Emitter *e, unsigned which, Value values)
{
    if (!e->buffers[which])
        e->buffers[which] = new_variable(e, integers(e, 64, WARP_SIZE));
    if (values)
        store(e, e->buffers[which], values);
    return e->buffers[which];
}

/* A loop over the active lanes, for what the host has no vector instruction for. */
static Value move_each_lane(const Transfer *t, Value data, Value offsets, Value values)
{
    Emitter *e = t->e;
    LLVMTypeRef type = integers(e, t->bits, 1), number = integers(e, 32, 1);
    Value places = in_buffer(e, 0, offsets), buffer = in_buffer(e, 1, values);
    Value left = new_variable(e, number);
    Label again = new_label(e), done = new_label(e);

    store(e, left, e->active);
    go_to(e, again);
    place(e, again);
    Value lanes = get(e, left), lane = resize(e, lowest_lane(e, lanes), 64, false);
    Value offset = load(e, number, offset_by(e, places, apply_number(e, LLVMMul, lane, 4)));
    Value there = offset_by(e, data, offset);
    Value here = offset_by(e, buffer, apply_number(e, LLVMMul, lane, t->bits / 8));
    Value old = load(e, type, there), own = load(e, type, here);
    if (t->kind != ACCESS_LOAD)
        store(e, there, t->kind == ACCESS_STORE ? own : apply(e, LLVMAdd, old, own));
    if (t->kind != ACCESS_STORE)
        store(e, here, old);
    lanes = apply(e, LLVMAnd, lanes, apply_number(e, LLVMSub, lanes, 1));
    store(e, left, lanes);
    branch(e, compare_number(e, LLVMIntNE, lanes, 0), again, done);
    place(e, done);
    return load(e, integers(e, t->bits, WARP_SIZE), buffer);
}

/* Idle lanes read the start of the object, so there is no branch to mispredict. */
static Value load_every_lane(const Transfer *t, Value data, Value offsets)
{
    Emitter *e = t->e;
    LLVMTypeRef number = integers(e, 32, 1), type = integers(e, t->bits, 1);
    Value safe = choose(e, flags_from_mask(e, e->active), offsets, like(offsets, 0));
    Value places = in_buffer(e, 0, safe), buffer = in_buffer(e, 1, NULL);
    Value counter = new_variable(e, integers(e, 64, 1));
    Label again = new_label(e), done = new_label(e);

    store(e, counter, doubleword(e, 0));
    go_to(e, again);
    place(e, again);
    Value first = get(e, counter), next = apply_number(e, LLVMAdd, first, LANES_A_TURN);
    Value from = offset_by(e, places, apply_number(e, LLVMMul, first, 4));
    Value to = offset_by(e, buffer, apply_number(e, LLVMMul, first, t->bits / 8));
    for (unsigned l = 0; l < LANES_A_TURN; l++)
        store(e, field(e, to, l * t->bits / 8),
              load(e, type, offset_by(e, data, load(e, number, field(e, from, 4 * l)))));
    store(e, counter, next);
    branch(e, compare_number(e, LLVMIntULT, next, WARP_SIZE), again, done);
    place(e, done);
    return load(e, integers(e, t->bits, WARP_SIZE), buffer);
}

static Value add_for_all_lanes(const Transfer *t, Value offsets, Value values)
{
    Emitter *e = t->e;
    Value places = in_buffer(e, 0, offsets), before = LLVMGetUndef(LLVMTypeOf(values));

    FOR_LANES (l) {
        /* Reading them back is quicker than taking the vector apart. */
        Value offset = load(e, integers(e, 32, 1), field(e, places, 4 * l));
        LLVMSetVolatile(offset, true);
        Value there = offset_by(e, t->data, offset), old = load(e, LLVMTypeOf(offset), there);
        store(e, there, apply(e, LLVMAdd, old, element(e, values, word(e, l))));
        before = LLVMBuildInsertElement(e->builder, before, old, word(e, l), "");
    }
    return before;
}

/* One thread runs a block, so an update of shared memory needs no lock. */
static Value add_to_shared(const Transfer *t, Value offsets, Value values)
{
    Emitter *e = t->e;
    Value before = new_variable(e, LLVMTypeOf(values));
    Label all = new_label(e), some = new_label(e), done = new_label(e);

    branch(e, compare_number(e, LLVMIntEQ, e->active, ALL_LANES), all, some);
    place(e, all);
    store(e, before, add_for_all_lanes(t, offsets, values));
    go_to(e, done);
    place(e, some);
    store(e, before, move_each_lane(t, t->data, offsets, values));
    go_to(e, done);
    place(e, done);
    return get(e, before);
}

/* Of each lane's, in its warp's. */
static Value stack_starts(const Emitter *e)
{
    int64_t lanes[WARP_SIZE];

    FOR_LANES (l)
        lanes[l] = l;
    return apply(e, LLVMMul, constants(e, 32, lanes, WARP_SIZE),
                 spread(e, stack_bytes(e), WARP_SIZE));
}

static Value move_lanes(const Transfer *t, unsigned index, Value values)
{
    Emitter *e = t->e;
    Value offsets =
        reshape(e, resize(e, t->offsets, 32, false), &t->shape, &(Shape){.width = WARP_SIZE});
    Value data = field(e, t->data, index * t->bits / 8), flags = flags_from_mask(e, e->active);

    if (t->local)
        offsets = apply(e, LLVMAdd, offsets, stack_starts(e));
    if (t->kind == ACCESS_ATOMIC)
        return add_to_shared(t, offsets, values);
    if (t->kind == ACCESS_LOAD && (!e->plan->abilities.gathers || t->bits < 32))
        return load_every_lane(t, data, offsets);
    if (t->kind != ACCESS_LOAD && (!e->plan->abilities.scatters || t->bits < 32))
        return move_each_lane(t, data, offsets, values);
    /* Frozen offsets stay 32 bits wide, so twice as many fit in an instruction. */
    Value pointers = offset_by(e, data, LLVMBuildFreeze(e->builder, offsets, ""));
    LLVMTypeRef types[] = {integers(e, t->bits, WARP_SIZE), LLVMTypeOf(pointers)};
    if (t->kind == ACCESS_LOAD)
        return call_intrinsic(e, "llvm.masked.gather", types, 2,
                              (Value[]){pointers, word(e, 1), flags, LLVMConstNull(types[0])}, 4);
    return call_intrinsic(e, "llvm.masked.scatter", types, 2,
                          (Value[]){values, pointers, word(e, 1), flags}, 4);
}

void prefetch(const Transfer *t, int64_t ahead)
{
    for (unsigned piece = 0; piece < MAX(t->pieces, 1); piece++)
        INTRINSIC(t->e, "llvm.prefetch", piece_start(t, piece, ahead), word(t->e, 0), word(t->e, 3),
                  word(t->e, 1));
}

void load_elements(Transfer t, unsigned width, Value *values)
{
    t.kind = ACCESS_LOAD;
    for (unsigned i = 0; i < t.count; i++)
        values[i] = t.pieces ? load_pieces(&t, i, width) : move_lanes(&t, i, NULL);
}

void store_elements(const Transfer *t, Value *values)
{
    if (t->kind == ACCESS_STORE && !t->local && shape_is_uniform(&t->shape))
        store_once(t, values);
    else if (t->pieces)
        store_active_lanes(t, values);
    else
        for (unsigned i = 0; i < t->count; i++)
            values[i] = move_lanes(t, i, values[i]);
}

Transfer plan_transfer(Emitter *e, unsigned source, AccessKind kind, PtxSpace space, unsigned bits)
{
    Transfer t = {.e = e,
                  .shape = address_shape(e->plan, e->op, source),
                  .bytes = e->op->insn->bytes,
                  .bits = bits,
                  .count = e->op->insn->bytes * 8 / bits,
                  .source = source,
                  .kind = kind,
                  .shared = space == SPACE_SHARED,
                  .local = space == SPACE_LOCAL};

    t.pieces = count_pieces(&t);
    return t;
}
