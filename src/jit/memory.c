/* Loads, stores, shared counters and asynchronous copies, and their shadows. */
#include "jit/transfer.h"

enum { CACHE_LINE = 64, NEAREST_PREFETCH = 256 };

/* A block reads in one burst and then computes, so the host does not see a stream to run ahead of.
 * The next block, or the next turn of a loop, most likely wants what follows. */
static void prefetch_next(const Transfer *t)
{
    Emitter *e = t->e;
    int64_t ahead = MAX(volume(e->plan->block) / e->plan->block.y * t->bytes, NEAREST_PREFETCH);

    for (unsigned line = 0; line < WARP_SIZE / t->pieces * t->bytes; line += CACHE_LINE)
        prefetch(t, ahead + line);
}

static void read_stored(const Transfer *t, bool may_be_scalar, Value *values)
{
    Emitter *e = t->e;

    for (unsigned i = 0; i < t->count; i++) {
        Shape shape = source_shape(e->plan, e->op, 1 + i);
        Value value = may_be_scalar && shape_is_uniform(&shape)
                          ? read_source(e, e->op, 1 + i, &shape)
                          : read_lanes(e, 1 + i);
        values[i] = resize(e, value, t->bits, false);
    }
}

/* The same access to the shadow. Goes to `none` if there is no shadow. */
static Transfer to_shadow(const Transfer *t, Label none, Value *clean)
{
    Emitter *e = t->e;
    Value shadow = t->shared ? field(e, e->frame, offsetof(NativeFrame, shared_shadow))
                             : field(e, window_of(t), offsetof(Window, shadow));
    Value distance = load(e, integers(e, 64, 1), field(e, shadow, offsetof(Shadow, distance)));
    Label some = new_label(e);
    Transfer moved = *t;

    branch(e, compare_number(e, LLVMIntNE, distance, 0), some, none);
    place(e, some);
    *clean = load(e, integers(e, t->bits, 1), field(e, shadow, offsetof(Shadow, clean)));
    moved.data = offset_by(e, t->data, distance);
    moved.origin = offset_by(e, t->origin, distance);
    return moved;
}

static void expect_clean(const Transfer *t, unsigned width, Label otherwise)
{
    Emitter *e = t->e;
    Label done = new_label(e);
    Value clean, shadows[MAX_ELEMENTS], tainted = NULL;

    load_elements(to_shadow(t, done, &clean), width, shadows);
    for (unsigned i = 0; i < t->count; i++) {
        Value differences = apply(e, LLVMXor, shadows[i], spread(e, clean, width_of(shadows[i])));
        tainted = tainted ? apply(e, LLVMOr, tainted, differences) : differences;
    }
    expect(e, none_active(e, compare_number(e, LLVMIntNE, tainted, 0)), otherwise);
    go_to(e, done);
    place(e, done);
}

static void make_clean(const Transfer *t)
{
    Label done = new_label(t->e);
    Value clean, values[MAX_ELEMENTS] = {0};
    Transfer moved = to_shadow(t, done, &clean);

    for (unsigned i = 0; i < t->count; i++)
        values[i] = spread(t->e, clean, WARP_SIZE);
    store_elements(&moved, values);
    go_to(t->e, done);
    place(t->e, done);
}

static void store_observed(const Transfer *t, Value *values)
{
    bool is_checked = t->kind == ACCESS_STORE && t->e->plan->observation == OBSERVATION_CHECKS;
    Value replaced[MAX_ELEMENTS] = {0}, stored = interleave(t, values, 0, WARP_SIZE);

    if (!t->shared && !t->local) {
        hand_store_over(t, stored);
        return;
    }
    if (is_checked && t->shared)
        load_elements(*t, WARP_SIZE, replaced);
    store_elements(t, values);
    if (is_checked)
        make_clean(t);
    if (t->shared)
        record_shared_write(t, is_checked ? stored : NULL,
                            is_checked ? interleave(t, replaced, 0, WARP_SIZE) : NULL);
}

static void store_values(const Transfer *t, Value *values)
{
    (t->e->plan->observation ? store_observed : store_elements)(t, values);
}

static void transfer(const Transfer *t, const Shape *result)
{
    Emitter *e = t->e;
    const PtxInsn *in = e->op->ptx;
    bool stores_once = t->kind == ACCESS_STORE && !t->local && shape_is_uniform(&t->shape);
    Value values[MAX_ELEMENTS] = {0};

    if (t->kind == ACCESS_LOAD) {
        load_elements(*t, result->width, values);
    } else {
        read_stored(t, stores_once && !e->plan->observation, values);
        store_values(t, values);
    }
    for (unsigned i = 0; i < in->dst_count; i++)
        write_result(e, i, resize(e, values[i], MAX(t->bits, 32), type_is_signed(in->types[0])),
                     result);
}

static Transfer plan_access(Emitter *e)
{
    Action action = e->op->action;

    return plan_transfer(e, 0,
                         action == DO_LOAD    ? ACCESS_LOAD
                         : action == DO_STORE ? ACCESS_STORE
                                              : ACCESS_ATOMIC,
                         insn_space(e->op->ptx), ptx_type_bits[e->op->ptx->types[0]]);
}

void observe_load(Emitter *e, Value lanes)
{
    Transfer t = plan_access(e);

    if (!t.local)
        add_entry(&t, &e->region.records[t.shared], lanes);
}

void emit_access(Emitter *e, const Inference *inference)
{
    Transfer t = plan_access(e);

    if (e->op->buffer) {
        check_in_buffer(&t);
        transfer(&t, &inference->result);
        /* Neighbouring accesses are most likely part of a stream. */
        if (e->op->also_checks)
            prefetch(&t, 2 * NEAREST_PREFETCH);
        return;
    }
    if (is_long(e->plan) && t.shared && t.shape.width == WARP_SIZE) {
        call_handler(e, inference->result.width, t.bytes);
        return;
    }
    Label slowly = new_label(e), done = new_label(e);
    check_in_window(&t, slowly);
    if (e->plan->observation == OBSERVATION_CHECKS && t.kind != ACCESS_STORE)
        expect_clean(&t, t.kind == ACCESS_LOAD ? inference->result.width : WARP_SIZE, slowly);
    transfer(&t, &inference->result);
    if (!t.shared && t.pieces && is_contiguous(&t, 0, WARP_SIZE / t.pieces) &&
        e->op->insn->displacement % CACHE_LINE == 0)
        prefetch_next(&t);
    go_to(e, done);
    place(e, slowly);
    call_handler(e, inference->result.width, t.span);
    go_to(e, done);
    place(e, done);
}

/* Whether every active lane reads all of its bytes. */
static Value copies_whole(Emitter *e)
{
    const PtxInsn *in = e->op->ptx;
    Value size = in->src_count > 3 ? read_lanes(e, 3) : NULL;

    if (!size)
        return LLVMConstAllOnes(integers(e, 1, 1));
    return none_active(
        e, bits_of(size) == 1 ? size : compare_number(e, LLVMIntULT, size, e->op->insn->bytes));
}

void emit_copy(Emitter *e)
{
    Transfer to = plan_transfer(e, 0, ACCESS_STORE, SPACE_SHARED, 32);
    Transfer from = plan_transfer(e, 1, ACCESS_LOAD, SPACE_GLOBAL, 32);
    Value values[MAX_ELEMENTS] = {0};

    /* The handler moves a scattered lane's bytes all at once. */
    if (to.count > 1 && (!to.pieces || !from.pieces)) {
        call_handler(e, WARP_SIZE, 0);
        return;
    }
    Label slowly = new_label(e), done = new_label(e);
    expect(e, copies_whole(e), slowly);
    check_in_window(&to, slowly);
    check_in_window(&from, slowly);
    if (e->plan->observation == OBSERVATION_CHECKS)
        expect_clean(&from, WARP_SIZE, slowly);
    load_elements(from, WARP_SIZE, values);
    if (e->plan->observation)
        record_global_load(&from);
    store_values(&to, values);
    go_to(e, done);
    place(e, slowly);
    call_handler(e, WARP_SIZE, (uint64_t)from.span << 32 | to.span);
    go_to(e, done);
    place(e, done);
}
