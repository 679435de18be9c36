/* A register is recomputed at each use, or lives among the saved bytes if it crosses a barrier, or
 * is a variable that LLVM keeps in the machine's registers. */
#include "jit/emit.h"

enum { CACHE_LINE = 64 };

static const unsigned class_bits[CLASS_COUNT] = {1, 32, 64};

uint32_t reserve_saved(Emitter *e, uint32_t bytes)
{
    uint32_t offset = ROUND_UP(e->layout.bytes, bytes >= CACHE_LINE ? CACHE_LINE : 8);

    e->layout.bytes = offset + bytes;
    return offset;
}

void begin_warp(Emitter *e, Value warp)
{
    e->warp = warp;
    for (unsigned i = 0; i < COUNT_OF(e->warps_saved); i++)
        e->warps_saved[i] =
            offset_by(e, e->saved, apply_number(e, LLVMShl, resize(e, warp, 64, false), i));
}

Value saved_for_warp(const Emitter *e, uint32_t offset, uint32_t bytes)
{
    return field(e, e->warps_saved[low_zeros(bytes)], offset);
}

Value saved_word(const Emitter *e, uint32_t offset)
{
    return load(e, integers(e, 32, 1), saved_for_warp(e, offset, 4));
}

uint32_t saved_size(const Register *reg)
{
    return reg->class == CLASS_PRED ? sizeof(Mask) : reg->shape.width * class_bits[reg->class] / 8;
}

static LLVMTypeRef type_of(const Emitter *e, const Register *reg)
{
    return integers(e, class_bits[reg->class], reg->shape.width);
}

static Value saved_place(Emitter *e, Register *reg)
{
    if (!reg->saved_at)
        reg->saved_at = reserve_saved(e, saved_size(reg) * e->plan->warps);
    return saved_for_warp(e, reg->saved_at, saved_size(reg));
}

static void store_saved(Emitter *e, Register *reg, Value bases)
{
    store(e, saved_place(e, reg), reg->class == CLASS_PRED ? mask_from_flags(e, bases) : bases);
}

static Value load_saved(Emitter *e, Register *reg)
{
    if (reg->class != CLASS_PRED)
        return load(e, type_of(e, reg), saved_place(e, reg));
    Value mask = load(e, integers(e, WARP_SIZE, 1), saved_place(e, reg));
    return reg->shape.width == 1 ? compare_number(e, LLVMIntNE, mask, 0) : flags_from_mask(e, mask);
}

/* A lone float that was kept as an integer would change registers at every turn of a loop. */
static bool is_kept_as_real(const Register *reg)
{
    return reg->any_nan && reg->shape.width == 1;
}

static Value variable_for(Emitter *e, uint32_t index)
{
    const Register *reg = &e->plan->registers[index];
    Home *home = &e->homes[index];

    if (!home->variable)
        home->variable = new_variable(e, is_kept_as_real(reg) ? reals(e, 32, 1) : type_of(e, reg));
    return home->variable;
}

static Value recompute(Emitter *e, uint32_t index)
{
    const Operation *op = e->plan->registers[index].written_by;
    Home *home = &e->homes[index];
    Inference inference;
    unsigned result = 0;

    if (home->recomputed_in == LLVMGetInsertBlock(e->builder))
        return home->recomputed;
    while (op->ptx->dst[result].kind != OPERAND_REGISTER || op->ptx->dst[result].index != index)
        result++;
    infer(e->plan, op, &inference);
    Value bases = evaluate(e, op, &inference).results[result];
    /* A buffer is aligned by now. Saying so lets LLVM drop the tests of pointers that step. */
    if (home->data)
        bases = apply_number(e, LLVMAnd, bases, -(uint64_t)e->plan->registers[index].widest_access);
    home->recomputed = reshape(e, bases, &inference.result, &e->plan->registers[index].shape);
    home->recomputed_in = LLVMGetInsertBlock(e->builder);
    return home->recomputed;
}

Value read_register(Emitter *e, uint32_t index)
{
    Register *reg = &e->plan->registers[index];

    if (is_recomputed(reg))
        return recompute(e, index);
    return reg->is_in_memory ? load_saved(e, reg) : as_integers(e, get(e, variable_for(e, index)));
}

void set_register(Emitter *e, uint32_t index, Value bases)
{
    Register *reg = &e->plan->registers[index];

    if (reg->is_in_memory)
        store_saved(e, reg, bases);
    else
        store(e, variable_for(e, index), is_kept_as_real(reg) ? as_reals(e, bases) : bases);
}

void save_register(Emitter *e, uint32_t index)
{
    store_saved(e, &e->plan->registers[index], read_register(e, index));
}

void load_register(Emitter *e, uint32_t index)
{
    set_register(e, index, load_saved(e, &e->plan->registers[index]));
}

void forget_register(Emitter *e, uint32_t index)
{
    const Register *reg = &e->plan->registers[index];

    if (reg->crosses_stretches && !reg->is_in_memory && !is_recomputed(reg))
        store(e, variable_for(e, index),
              LLVMGetUndef(LLVMGetAllocatedType(variable_for(e, index))));
}

Value reshape(const Emitter *e, Value bases, const Shape *from, const Shape *to)
{
    int64_t moved[WARP_SIZE];

    bases = spread(e, bases, to->width);
    if (from->width == to->width || shape_is_flat(from))
        return bases;
    for (unsigned i = 0; i < to->width; i++)
        moved[i] = from->offsets[i * WARP_SIZE / to->width];
    return apply(e, LLVMAdd, bases, constants(e, bits_of(bases), moved, to->width));
}

Value with_the_cards_nan(const Emitter *e, Value floats)
{
    Value x = as_reals(e, floats);

    return choose(e, LLVMBuildFCmp(e->builder, LLVMRealUNO, x, x, ""), like(floats, INT32_MAX),
                  floats);
}

static bool sees_bits_of_nan(const Plan *plan, const Operation *op, unsigned source)
{
    const PtxOperand *result = op->ptx->dst;

    if (moves_value(op) && !source)
        return result->kind != OPERAND_REGISTER || !plan->registers[result->index].any_nan;
    return !is_f32_arithmetic(op) && (op->action != DO_COMPARE || op->ptx->types[0] != TYPE_F32);
}

static Value relocated_constant(const Emitter *e, Ref ref, LLVMTypeRef type)
{
    Value program = load_fixed(e, e->pointer, field(e, e->frame, offsetof(NativeFrame, program)));
    Value bank = load_fixed(e, e->pointer, field(e, program, offsetof(Program, constants)));

    return load_fixed(e, type, field(e, bank, ref - 1));
}

Value rank_shift(const Emitter *e)
{
    return e->plan->in_cluster ? load_fixed(e, integers(e, 32, 1),
                                            field(e, e->frame, offsetof(NativeFrame, rank_shift)))
                               : word(e, 0);
}

Value read_source(Emitter *e, const Operation *op, unsigned source, const Shape *shape)
{
    const PtxOperand *operand = &op->ptx->src[source];
    Shape own = source_shape(e->plan, op, source);
    unsigned bits = class_bits[type_class(operand->type)];
    Value bases;

    if (operand->kind != OPERAND_REGISTER) {
        bases = !own.constant && is_relocated(operand)
                    ? relocated_constant(e, op->insn->site->src[source], integers(e, bits, 1))
                    : constants(e, bits, (const int64_t *)&own.value, 1);
        if (!own.constant && !is_relocated(operand))
            bases = apply(e, LLVMAdd, bases, resize(e, rank_shift(e), bits, false));
    } else {
        bases = read_register(e, operand->index);
        if (e->plan->registers[operand->index].any_nan && sees_bits_of_nan(e->plan, op, source))
            bases = with_the_cards_nan(e, bases);
    }
    return reshape(e, bases, &own, shape);
}

Value read_lanes(Emitter *e, unsigned source)
{
    return read_source(e, e->op, source, &(Shape){.width = WARP_SIZE});
}

void write_result(Emitter *e, unsigned result, Value bases, const Shape *shape)
{
    const PtxOperand *operand = &e->op->ptx->dst[result];
    const Stretch *stretch = &e->plan->stretches.items[e->op->stretch];

    if (operand->kind != OPERAND_REGISTER || is_recomputed(&e->plan->registers[operand->index]))
        return;
    Register *reg = &e->plan->registers[operand->index];
    if (is_f32_arithmetic(e->op) && !reg->any_nan)
        bases = with_the_cards_nan(e, bases);
    bases = reshape(e, bases, shape, &reg->shape);
    if (guard_varies(e->plan, e->op) ||
        (set_has(stretch->held, operand->index) && !reg->formula_size))
        bases = choose(e, flags_from_mask(e, e->active), bases, read_register(e, operand->index));
    set_register(e, operand->index, bases);
}
