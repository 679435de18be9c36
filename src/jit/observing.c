/* The code of a region: what it must be able to undo, what it doubts, and what it counts. */
#include "jit/emit.h"

static Value unset_place(Emitter *e, uint32_t index)
{
    Register *reg = &e->plan->registers[index];

    if (!reg->unset_at)
        reg->unset_at = reserve_saved(e, sizeof(Mask) * e->plan->warps);
    return saved_for_warp(e, reg->unset_at, sizeof(Mask));
}

static Value unset_lanes(Emitter *e, uint32_t index)
{
    return load(e, integers(e, WARP_SIZE, 1), unset_place(e, index));
}

static void keep_for_undoing(Emitter *e, uint32_t index)
{
    const Register *reg = &e->plan->registers[index];

    PUSH(e->plan->arena, e->region.undoings,
         {index, is_recomputed(reg) ? NULL : read_register(e, index),
          reg->may_be_unset ? unset_lanes(e, index) : NULL});
}

void open_region(Emitter *e, uint32_t first, uint32_t stretch)
{
    const Plan *plan = e->plan;
    const Stretch *around = &plan->stretches.items[stretch];
    RegisterSet needed = live_at(plan, stretch, first, e->scratch_set);

    e->region = (Region){true, first, stretch};
    for (size_t i = 0; i < set_words(plan); i++)
        needed[i] |= around->held[i];
    for (uint32_t at = first; at < around->end && !plan->operations[at].has_effect &&
                              (at == first || !plan->starts_region[at]);
         at++) {
        const PtxInsn *in = plan->operations[at].ptx;
        FOR_REGISTERS (result, in->dst, in->dst_count) {
            if (set_has(needed, result->index))
                keep_for_undoing(e, result->index);
            needed[result->index / 64] &= ~(UINT64_C(1) << result->index % 64);
        }
    }
}

static void emit_way_out(Emitter *e)
{
    Region *region = &e->region;
    Label here = LLVMGetInsertBlock(e->builder);

    place(e, region->way_out = new_label(e));
    region->why = LLVMBuildPhi(e->builder, integers(e, 32, 1), "");
    FOR_EACH (undoing, region->undoings) {
        if (undoing->bases)
            set_register(e, undoing->index, undoing->bases);
        if (undoing->unset)
            store(e, unset_place(e, undoing->index), undoing->unset);
    }
    save_state(e, region->first, region->stretch, region->why);
    LLVMBuildRet(e->builder, e->warp);
    place(e, here);
}

void abandon_unless(Emitter *e, Value condition, Bailout why)
{
    if (!e->region.way_out)
        emit_way_out(e);
    LLVMAddIncoming(e->region.why, &(Value){word(e, why)}, &(Label){LLVMGetInsertBlock(e->builder)},
                    1);
    expect(e, condition, e->region.way_out);
}

static Value either(const Emitter *e, Value so_far, Value more)
{
    return so_far ? apply(e, LLVMOr, so_far, more) : more;
}

static void doubt_unset(Emitter *e, const PtxOperand *operand, Value lanes)
{
    if (operand->kind == OPERAND_REGISTER && e->plan->registers[operand->index].may_be_unset)
        e->region.doubted_lanes = either(e, e->region.doubted_lanes,
                                         apply(e, LLVMAnd, unset_lanes(e, operand->index), lanes));
}

void observe_sources(Emitter *e)
{
    const PtxInsn *in = e->op->ptx;
    Value running = get(e, e->running);
    Value lanes = e->region.lanes =
        in->guard.kind ? apply(e, LLVMAnd, running, mask_from_flags(e, read_guard(e))) : running;

    doubt_unset(e, &in->guard, running);
    for (unsigned i = 0; i < in->src_count && !passes_unset_on(e->plan, e->op); i++)
        doubt_unset(e, &in->src[i], lanes);
    if (in->guard.kind && e->plan->observation == OBSERVATION_COUNTS)
        PUSH(e->plan->arena, e->region.guards, {e->op - e->plan->operations, lanes});
    if (e->op->action == DO_LOAD)
        observe_load(e, lanes);
}

static void update_unset(Emitter *e, uint32_t index)
{
    Value lanes = e->region.lanes;
    Value kept = apply(e, LLVMAnd, unset_lanes(e, index), invert(e, lanes));

    if (e->op->ptx->unset)
        kept = lanes;
    else if (passes_unset_on(e->plan, e->op))
        kept = apply(e, LLVMOr, kept,
                     apply(e, LLVMAnd, unset_lanes(e, e->op->ptx->src[0].index), lanes));
    store(e, unset_place(e, index), kept);
}

static void doubt_nan(Emitter *e)
{
    Region *region = &e->region;
    Value x = as_reals(e, read_register(e, e->op->ptx->dst[0].index));
    Value flags = LLVMBuildFCmp(e->builder, LLVMRealUNO, x, x, "");

    if (e->op->ptx->guard.kind || width_of(flags) < WARP_SIZE)
        region->doubted_lanes = either(e, region->doubted_lanes,
                                       apply(e, LLVMAnd, mask_from_flags(e, flags), region->lanes));
    else
        region->doubted_flags = either(e, region->doubted_flags, flags);
}

void observe_results(Emitter *e)
{
    const PtxInsn *in = e->op->ptx;

    FOR_REGISTERS (result, in->dst, in->dst_count) {
        if (e->plan->registers[result->index].may_be_unset)
            update_unset(e, result->index);
        forget_base(&e->region.records[0], result->index);
        forget_base(&e->region.records[1], result->index);
    }
    if (e->op->tests_nan)
        doubt_nan(e);
}

static void add_to_count(const Emitter *e, uint32_t operation, size_t which, Value more)
{
    Value steps = load_fixed(e, e->pointer, field(e, e->frame, offsetof(NativeFrame, steps)));
    Value count = field(e, steps, operation * sizeof(Steps) + which);

    store(e, count,
          apply(e, LLVMAdd, load(e, integers(e, 64, 1), count), resize(e, more, 64, false)));
}

static void add_warp_time(const Emitter *e)
{
    LLVMTypeRef pair = integers(e, 64, 2);
    Value regions =
        load_fixed(e, e->pointer, field(e, e->frame, offsetof(NativeFrame, region_times)));
    Value warps = load_fixed(e, e->pointer, field(e, e->frame, offsetof(NativeFrame, warp_times)));
    Value sum = offset_by(
        e, warps, apply_number(e, LLVMMul, resize(e, e->warp, 64, false), sizeof(WarpTime)));

    store(e, sum,
          apply(e, LLVMAdd, load(e, pair, sum),
                load_fixed(e, pair, field(e, regions, e->region.first * sizeof(WarpTime)))));
}

static void count_region(const Emitter *e)
{
    Value running = get(e, e->running);

    add_to_count(e, e->region.first, offsetof(Steps, runs), word(e, 1));
    add_to_count(e, e->region.first, offsetof(Steps, idle_lanes),
                 INTRINSIC(e, "llvm.ctpop", invert(e, running)));
    add_warp_time(e);
    FOR_EACH (guard, e->region.guards) {
        Value guarded = apply(e, LLVMXor, running, guard->lanes);
        add_to_count(e, guard->operation, offsetof(Steps, guarded_lanes),
                     INTRINSIC(e, "llvm.ctpop", guarded));
        add_to_count(e, guard->operation, offsetof(Steps, splits),
                     apply(e, LLVMAnd, compare_number(e, LLVMIntNE, guarded, 0),
                           compare_number(e, LLVMIntNE, guard->lanes, 0)));
    }
}

void close_region(Emitter *e)
{
    Region *region = &e->region;
    Value doubted = region->doubted_lanes;

    if (region->doubted_flags)
        doubted = either(
            e, doubted,
            apply(e, LLVMAnd, mask_from_flags(e, region->doubted_flags), get(e, e->running)));
    if (doubted)
        abandon_unless(e, compare_number(e, LLVMIntEQ, doubted, 0), BAILOUT_TO_TRACE);
    region->is_open = false;
    if (e->plan->observation == OBSERVATION_COUNTS &&
        region->first < e->plan->stretches.items[region->stretch].end)
        count_region(e);
    commit_records(e, region->records);
}
