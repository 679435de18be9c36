/* Checks an access's lanes against one object. The interpreter deals with any that are not all
 * inside it, so faults are its own. */
#include "jit/transfer.h"
#include "vm/memory/addresses.h"

static Value read_address(const Transfer *t)
{
    Emitter *e = t->e;
    Value base = read_source(e, e->op, t->source, &t->shape);

    if (!is_relocated(&e->op->ptx->src[t->source]))
        return apply_number(e, LLVMAdd, base, displacement_of(e->op, t->source));
    Value program = load_fixed(e, e->pointer, field(e, e->frame, offsetof(NativeFrame, program)));
    Value entry = load_fixed(e, e->pointer, field(e, program, offsetof(Program, entry)));
    size_t offset = (e->op - e->plan->operations) * sizeof(Insn) + offsetof(Insn, displacement);
    return apply(e, LLVMAdd, base, load_fixed(e, LLVMTypeOf(base), field(e, entry, offset)));
}

Value window_of(const Transfer *t)
{
    const Emitter *e = t->e;
    size_t number = e->plan->windows[e->op - e->plan->operations] + t->source;

    return field(e, e->frame, offsetof(NativeFrame, windows) + number * sizeof(Window));
}

Value stack_bytes(const Emitter *e)
{
    return load_fixed(e, integers(e, 32, 1),
                      field(e, e->frame, offsetof(NativeFrame, stack_bytes)));
}

/* Finds the offsets and the data. Returns the limit. A static shared array needs no window. */
static Value open_window(Transfer *t, Value address)
{
    Emitter *e = t->e;
    const Program *program = e->plan->program;
    uint32_t number = t->shared ? t->shape.object : 0;
    LLVMTypeRef type = integers(e, bits_of(address), 1);

    if (number && number < program->shared.count) {
        const SharedObject *object = &program->shared.items[number];
        t->offsets = apply_number(
            e, LLVMSub, apply(e, LLVMSub, address, spread(e, rank_shift(e), width_of(address))),
            shared_address(number, object->offset));
        t->data = field(e, e->shared, object->offset);
        t->places = t->offsets;
        t->origin = t->data;
        return word(e, object->size >= t->span ? object->size - t->span + 1 : 0);
    }
    Value window = window_of(t);
    Value start = load(e, type, field(e, window, offsetof(Window, start)));
    t->offsets = apply(e, LLVMSub, address, spread(e, start, width_of(address)));
    t->data = load(e, e->pointer, field(e, window, offsetof(Window, data)));
    if (t->local)
        t->data = offset_by(
            e, t->data,
            apply_number(e, LLVMMul, apply(e, LLVMMul, e->warp, stack_bytes(e)), WARP_SIZE));
    t->places = t->shared ? t->offsets : address;
    t->origin =
        t->shared ? t->data : load(e, e->pointer, field(e, window, offsetof(Window, origin)));
    return load(e, type, field(e, window, offsetof(Window, limit)));
}

static Value is_aligned(const Emitter *e, Value address, unsigned bytes)
{
    return compare_number(e, LLVMIntEQ, apply_number(e, LLVMAnd, address, bytes - 1), 0);
}

/* The rotation makes a misaligned offset huge, so a window takes one comparison. For a static array
 * the plain tests are better, since LLVM can often prove them. */
static Value is_good(const Transfer *t, Value address, Value beyond, Value limit)
{
    Emitter *e = t->e;
    unsigned width = width_of(t->offsets);
    Value offsets = apply(e, LLVMAdd, t->offsets, spread(e, beyond, width));
    Value aligned = is_aligned(e, address, t->bytes);

    if (LLVMIsConstant(limit))
        return apply(e, LLVMAnd, aligned, compare(e, LLVMIntULT, offsets, spread(e, limit, width)));
    Value index = INTRINSIC(e, "llvm.fshr", offsets, offsets, like(offsets, low_zeros(t->bytes)));
    return compare(e, LLVMIntULT, index, spread(e, limit, width));
}

/* In `if (i >= step) tile[i - step]` the idle lanes point outside. Shared memory has room on both
 * sides for a vector to be read across its ends. */
static bool may_overhang(const Transfer *t)
{
    return t->shared && t->pieces == 1 && is_contiguous(t, 0, WARP_SIZE);
}

static Value lanes_are_good(Transfer *t, Value address)
{
    Emitter *e = t->e;
    Extent extent = shape_extent(&t->shape, 0, WARP_SIZE);

    t->span = t->bytes + (may_overhang(t) ? 0 : extent.high - extent.low);
    Value limit = open_window(t, address);
    Value good = is_good(t, address, like(limit, extent.low), limit);
    if (t->shape.width == WARP_SIZE) {
        Value bad = apply(e, LLVMAnd, mask_from_flags(e, invert(e, good)), e->active);
        return compare_number(e, LLVMIntEQ, bad, 0);
    }
    if (!may_overhang(t))
        return all_hold(e, good);
    return apply(e, LLVMAnd, good, is_good(t, address, like(limit, extent.high), limit));
}

static Value active_lanes_are_good(Transfer *t, Value address)
{
    Emitter *e = t->e;
    Value limit = open_window(t, address);
    Value first = apply_number(e, LLVMMul, lowest_lane(e, e->active), t->bytes);
    Value last = apply_number(e, LLVMMul, highest_lane(e, e->active), t->bytes);

    return apply(e, LLVMAnd, is_good(t, address, first, limit), is_good(t, address, last, limit));
}

void check_in_window(Transfer *t, Label slowly)
{
    Emitter *e = t->e;
    Value address = read_address(t), good = lanes_are_good(t, address);

    if (may_overhang(t)) {
        Transfer again = *t;
        Label look_closer = new_label(e);
        expect(e, good, look_closer);
        Label passed = LLVMGetInsertBlock(e->builder);
        place(e, look_closer);
        branch(e, active_lanes_are_good(&again, address), passed, slowly);
        place(e, passed);
    } else {
        expect(e, good, slowly);
    }
    if (t->pieces && t->kind != ACCESS_LOAD && (t->shared || !e->plan->observation) &&
        t->bits / 8 < e->plan->abilities.narrowest_masked_store && !shape_is_uniform(&t->shape))
        expect(e, compare_number(e, LLVMIntEQ, e->active, ALL_LANES), slowly);
}

static void find_buffer(Emitter *e, uint32_t index)
{
    Value start = read_register(e, index), room = new_variable(e, integers(e, 64, 1));

    leave_unless(e, is_aligned(e, start, e->plan->registers[index].widest_access),
                 e->plan->operations, BAILOUT_OUTSIDE_BUFFER);
    e->homes[index].data = CALL_SERVICE(e, find_buffer, e->pointer, e->frame, start, room);
    e->homes[index].room = get(e, room);
}

void find_buffers(Emitter *e)
{
    /* A block that leaves here does so before its first thread. */
    begin_warp(e, word(e, 0));
    store(e, e->running, word(e, lane_bit(0)));
    for (uint32_t index = 0; index < e->plan->register_count; index++)
        if (e->plan->registers[index].widest_access)
            find_buffer(e, index);
}

/* No handler is called, so the bounds stay in registers and the loops stay short. */
void check_in_buffer(Transfer *t)
{
    Emitter *e = t->e;
    uint32_t index = e->op->buffer - e->plan->registers;

    t->origin = e->homes[index].data;
    t->places = apply(e, LLVMSub, read_address(t), read_register(e, index));
    if (e->op->is_checked_earlier)
        return;
    Value limit = INTRINSIC(e, "llvm.usub.sat", e->homes[index].room,
                            doubleword(e, t->bytes + e->op->also_checks - 1));
    Value inside = compare(e, LLVMIntULT, t->places, limit);
    leave_unless(e, apply(e, LLVMAnd, is_aligned(e, t->places, t->bytes), inside), e->op,
                 BAILOUT_OUTSIDE_BUFFER);
}
