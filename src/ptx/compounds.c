/* The instructions of sm_100 and later that do just what some older ones do together. They become
 * those, so both engines and every checker know them already. */
#include "ptx/passes.h"

static PtxOperand typed(PtxOperand operand, PtxType type)
{
    operand.type = type;
    return operand;
}

/* It sets a temporary, so it runs in every lane. */
static PtxOperand computed(Pass *pass, const PtxInsn *like, PtxOp op, PtxType type, PtxOperand from)
{
    PtxOperand result = new_register(pass, type);

    emit_unary(pass, like, op, result, from)->guard = (PtxOperand){0};
    return result;
}

/* The same operation, with sources of its own for the caller to set. */
static PtxInsn in_f32(Pass *pass, const PtxInsn *in, PtxOperand result, unsigned src_count)
{
    PtxInsn part = derived_insn(pass, in, in->op, TYPE_F32, 1, src_count);

    part.modifiers = in->modifiers;
    part.implicit = false;
    part.dst[0] = result;
    return part;
}

static void split_pair(Pass *pass, const PtxInsn *in)
{
    PtxInsn halves[2], pack = derived_insn(pass, in, OP_mov, TYPE_B64, 1, 2);

    for (unsigned half = 0; half < 2; half++) {
        halves[half] = in_f32(pass, in, new_register(pass, TYPE_F32), in->src_count);
        halves[half].guard = (PtxOperand){0};
        pack.src[half] = typed(halves[half].dst[0], TYPE_B32);
    }
    for (unsigned i = 0; i < in->src_count; i++) {
        PtxInsn unpack = derived_insn(pass, in, OP_mov, TYPE_B64, 2, 1);
        unpack.guard = (PtxOperand){0};
        unpack.src[0] = typed(in->src[i], TYPE_B64);
        for (unsigned half = 0; half < 2; half++) {
            halves[half].src[i] = new_register(pass, TYPE_F32);
            unpack.dst[half] = typed(halves[half].src[i], TYPE_B32);
        }
        emit(pass, unpack);
    }
    number_sources(emit(pass, halves[0]));
    number_sources(emit(pass, halves[1]));
    pack.dst[0] = typed(in->dst[0], TYPE_B64);
    emit(pass, pack);
}

/* All but the last source are 16-bit floats. */
static void widen_sources(Pass *pass, const PtxInsn *in)
{
    PtxInsn wide = in_f32(pass, in, in->dst[0], in->src_count);

    for (unsigned i = 0; i + 1 < in->src_count; i++)
        wide.src[i] = computed(pass, in, OP_cvt, TYPE_F32, typed(in->src[i], in->types[1]));
    wide.src[in->src_count - 1] = in->src[in->src_count - 1];
    number_sources(emit(pass, wide));
}

static void choose_twice(Pass *pass, const PtxInsn *in)
{
    PtxInsn first = in_f32(pass, in, new_register(pass, TYPE_F32), 2);
    PtxInsn second = in_f32(pass, in, in->dst[0], 2);
    PtxOperand *sources[] = {&first.src[0], &first.src[1], &second.src[1]};

    for (unsigned i = 0; i < COUNT_OF(sources); i++)
        *sources[i] =
            insn_has(in, MOD_ABS) ? computed(pass, in, OP_abs, TYPE_F32, in->src[i]) : in->src[i];
    first.guard = (PtxOperand){0};
    second.src[0] = first.dst[0];
    modifiers_remove(&first.modifiers, MOD_ABS);
    second.modifiers = first.modifiers;
    number_sources(emit(pass, first));
    number_sources(emit(pass, second));
}

static void emit_binary(Pass *pass, const PtxInsn *like, PtxOp op, PtxOperand to, PtxOperand a,
                        PtxOperand b, PtxModifier modifier)
{
    PtxInsn in = derived_insn(pass, like, op, a.type, 1, 2);

    in.dst[0] = to;
    in.src[0] = a;
    in.src[1] = b;
    if (modifier)
        modifiers_add(&in.modifiers, modifier);
    number_sources(emit(pass, in));
}

static void emit_jump(Pass *pass, const PtxInsn *like, uint32_t label, PtxOperand guard)
{
    PtxInsn jump = derived_insn(pass, like, OP_bra, TYPE_NONE, 0, 1);

    jump.guard = guard;
    jump.src[0] = (PtxOperand){.kind = OPERAND_LABEL, .type = TYPE_U32, .index = label};
    emit(pass, jump);
}

static void emit_label(Pass *pass, uint32_t label)
{
    emit(pass, (PtxInsn){.op = OP_label, .guard.index = label});
}

/* `st.bulk` becomes a loop that stores 8 bytes at a time. */
static void fill_in_loop(Pass *pass, PtxInsn in)
{
    uint32_t loop = pass->function->label_count++, done = pass->function->label_count++;
    PtxOperand is_done = new_register(pass, TYPE_PRED), skips = in.guard, base = in.src[0];

    skips.negated = !skips.negated;
    if (skips.kind)
        emit_jump(pass, &in, done, skips);
    in.guard = (PtxOperand){0};
    base.is_address = false;
    base.value = base.kind == OPERAND_REGISTER ? 0 : base.value;
    PtxOperand at = type_class(base.type) == CLASS_64
                        ? computed(pass, &in, OP_mov, TYPE_U64, base)
                        : computed(pass, &in, OP_cvt, TYPE_U64, typed(base, TYPE_U32));
    PtxOperand end = new_register(pass, TYPE_U64);
    PtxInsn store = derived_insn(pass, &in, OP_st, TYPE_B64, 0, 2);

    store.modifiers = in.modifiers;
    store.qualifiers = in.qualifiers;
    store.implicit = false;
    store.src[0] = at;
    store.src[0].is_address = true;
    store.src[0].value = base.kind == OPERAND_REGISTER ? in.src[0].value : 0;
    store.src[1] = immediate(TYPE_B64, 0);
    emit_binary(pass, &in, OP_add, end, at, in.src[1], MOD_NONE);
    emit_label(pass, loop);
    emit_binary(pass, &in, OP_setp, is_done, at, end, MOD_GE);
    emit_jump(pass, &in, done, is_done);
    number_sources(emit(pass, store));
    emit_binary(pass, &in, OP_add, at, at, immediate(TYPE_U64, 8), MOD_NONE);
    emit_jump(pass, &in, loop, (PtxOperand){0});
    emit_label(pass, done);
}

/* A card may always decline to cancel a block's launch, and this one does: its answer is zeros. */
static void decline_to_cancel(Pass *pass, const PtxInsn *in)
{
    PtxInsn store = derived_insn(pass, in, OP_st_async, TYPE_B64, 0, 4);

    store.implicit = false;
    store.modifiers = in->modifiers;
    store.qualifiers.space = insn_space(in);
    modifiers_remove(&store.modifiers, MOD_PROXY);
    modifiers_add(&store.modifiers, MOD_V2);
    modifiers_add(&store.modifiers, MOD_DECLINES);
    store.src[0] = in->src[0];
    store.src[1] = store.src[2] = immediate(TYPE_B64, 0);
    store.src[1].position = store.src[2].position = 1;
    store.src[3] = in->src[1];
    store.src[3].position = 2;
    emit(pass, store);
}

static void read_answer(Pass *pass, const PtxInsn *in)
{
    PtxOperand answer = typed(in->src[0], TYPE_U64);

    for (const PtxOperand *result = in->dst; result < in->dst + in->dst_count; result++) {
        if (result->type == TYPE_PRED)
            emit_binary(pass, in, OP_setp, *result, answer, immediate(TYPE_U64, 0), MOD_NE);
        else if (result->kind)
            emit_unary(pass, in, OP_cvt, typed(*result, TYPE_U32), answer);
    }
}

/* Each element of a store that has gaps, which are written `_`, becomes a store of its own. */
static bool store_apart(Pass *pass, const PtxInsn *in)
{
    bool has_gap = false;

    for (unsigned i = 1; i < in->src_count; i++)
        has_gap |= in->src[i].kind == OPERAND_NONE;
    for (unsigned i = 1; has_gap && i < in->src_count; i++) {
        PtxInsn part = *in;
        if (in->src[i].kind == OPERAND_NONE)
            continue;
        part.src = arena_copy(pass->arena, (PtxOperand[]){in->src[0], in->src[i]},
                              (part.src_count = 2) * sizeof(PtxOperand));
        part.src[0].value += (uint64_t)(i - 1) * type_bytes(in->types[0]);
        modifiers_remove(&part.modifiers, MOD_V4);
        modifiers_remove(&part.modifiers, MOD_V8);
        emit(pass, part);
    }
    return has_gap;
}

static void expand(Pass *pass, PtxInsn *in)
{
    bool is_arithmetic = in->op == OP_add || in->op == OP_sub || in->op == OP_fma;

    if (in->types[0] == TYPE_F32X2 && (is_arithmetic || in->op == OP_mul)) {
        split_pair(pass, in);
    } else if (is_arithmetic && in->types[0] == TYPE_F32 && in->types[1]) {
        widen_sources(pass, in);
    } else if ((in->op == OP_min || in->op == OP_max) && in->src_count == 3) {
        if (in->types[0] == TYPE_F32)
            choose_twice(pass, in);
        else
            refuse_insn(pass, emit(pass, *in), "only f32 may have three sources");
    } else if (in->op == OP_st_bulk) {
        fill_in_loop(pass, *in);
    } else if (in->op == OP_try_cancel) {
        decline_to_cancel(pass, in);
    } else if (in->op == OP_query_cancel) {
        read_answer(pass, in);
    } else if ((in->op == OP_st_async || in->op == OP_red_async) && in->src_count == 2) {
        in->op = in->op == OP_st_async ? OP_st : OP_red;
        emit(pass, *in);
    } else if (in->op != OP_st || !store_apart(pass, in)) {
        emit(pass, *in);
    }
}

void expand_compounds(Pass *pass)
{
    FOR_EACH (in, pass->function->code)
        expand(pass, in);
    finish_rewrite(pass);
}
