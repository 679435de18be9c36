/* Calls to the interpreter's handlers. Its registers hold only the operands of the one call. */
#include "jit/emit.h"

/* Any active lane of a run holds the run's base. */
static Value read_bases(const Emitter *e, Value lanes, unsigned bits, unsigned width)
{
    unsigned run = WARP_SIZE / width;
    Value bases = LLVMGetUndef(integers(e, bits, width));

    if (width == WARP_SIZE)
        return load(e, LLVMTypeOf(bases), lanes);
    for (unsigned i = 0; i < width; i++) {
        Value candidates = apply_number(e, LLVMAnd, e->active, ALL_LANES << i * run);
        Value lane =
            lowest_lane(e, apply_number(e, LLVMOr, candidates, lane_bit((i + 1) * run - 1)));
        Value base = load(e, integers(e, bits, 1),
                          offset_by(e, lanes, apply_number(e, LLVMMul, lane, bits / 8)));
        bases = width == 1 ? base : LLVMBuildInsertElement(e->builder, bases, base, word(e, i), "");
    }
    return bases;
}

static Value read_flags(const Emitter *e, Value place, unsigned width)
{
    Value mask = load(e, integers(e, WARP_SIZE, 1), place);

    return width > 1 ? flags_from_mask(e, mask)
                     : compare_number(e, LLVMIntNE, apply(e, LLVMAnd, mask, e->active), 0);
}

static Value handlers_registers(const Emitter *e)
{
    return load(e, e->pointer, field(e, e->frame, offsetof(NativeFrame, registers)));
}

void pass_sources(Emitter *e)
{
    const PtxInsn *in = e->op->ptx;
    Value registers = handlers_registers(e);

    FOR_REGISTERS (source, in->src, in->src_count) {
        Value lanes = read_lanes(e, source - in->src);
        store(e, field(e, registers, e->op->insn->site->src[source - in->src]),
              bits_of(lanes) == 1 ? mask_from_flags(e, lanes) : lanes);
    }
}

void take_results(Emitter *e, unsigned width)
{
    const PtxInsn *in = e->op->ptx;
    Value registers = handlers_registers(e);

    FOR_REGISTERS (result, in->dst, in->dst_count) {
        PtxClass class = e->plan->registers[result->index].class;
        Value lanes = field(e, registers, e->op->insn->site->dst[result - in->dst]);
        write_result(e, result - in->dst,
                     class == CLASS_PRED ? read_flags(e, lanes, width)
                                         : read_bases(e, lanes, class == CLASS_64 ? 64 : 32, width),
                     &(Shape){.width = width});
    }
}

static Value call_step(Emitter *e, bool on_trial, uint64_t spans)
{
    const PtxInsn *in = e->op->ptx;
    Value arguments[] = {e->frame,  e->warp,          word(e, e->op - e->plan->operations),
                         e->active, get(e, e->alive), doubleword(e, spans)};

    pass_sources(e);
    if (insn_category(in) == CATEGORY_COMPUTE)
        return call_service(e, offsetof(NativeFrame, compute), integers(e, 32, 1), arguments, 4);
    return call_service(e, on_trial ? offsetof(NativeFrame, try_step) : offsetof(NativeFrame, step),
                        integers(e, 32, 1), arguments, COUNT_OF(arguments));
}

void require_members(Emitter *e)
{
    Value are_here = compare(e, LLVMIntEQ, e->active, get(e, e->alive));

    /* Its handler does nothing, so a trial only looks at its mask. */
    if (e->op->ptx->op == OP_bar_warp)
        are_here = compare_number(e, LLVMIntEQ, call_step(e, true, 0), HANDLED);
    leave_unless(e, apply(e, LLVMOr, are_here, compare_number(e, LLVMIntEQ, e->active, 0)), e->op,
                 BAILOUT_AT_INSTRUCTION);
}

static Bailout why_not_handled(const Operation *op)
{
    return op->action == DO_GATHERED                                       ? BAILOUT_AT_INSTRUCTION
           : op->action == DO_LOAD && insn_space(op->ptx) == SPACE_GENERIC ? BAILOUT_OUTSIDE_BUFFER
                                                                           : BAILOUT_TO_TRACE;
}

void call_handler(Emitter *e, unsigned width, uint64_t spans)
{
    Value handled = call_step(e, e->region.is_open, spans);

    if (e->plan->observation && !e->region.is_open)
        store(e, e->handled, handled);
    else if (e->region.is_open || e->op->action == DO_GATHERED)
        leave_unless(e, compare_number(e, LLVMIntEQ, handled, HANDLED), e->op,
                     why_not_handled(e->op));
    take_results(e, width);
}
