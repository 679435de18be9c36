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

static Value call_step(const Emitter *e, uint32_t span)
{
    LLVMTypeRef number = integers(e, 32, 1);
    LLVMTypeRef types[] = {e->pointer, number, number, number, number, number};
    Value arguments[] = {e->frame,  e->warp,          word(e, e->op - e->plan->operations),
                         e->active, get(e, e->alive), word(e, span)};
    Value step = load(e, e->pointer, field(e, e->frame, offsetof(NativeFrame, step)));

    return LLVMBuildCall2(e->builder,
                          LLVMFunctionType(integers(e, 8, 1), types, COUNT_OF(types), false), step,
                          arguments, COUNT_OF(arguments), "");
}

void call_handler(Emitter *e, unsigned width, uint32_t span)
{
    const PtxInsn *in = e->op->ptx;
    const Site *site = e->op->insn->site;
    Value registers = load(e, e->pointer, field(e, e->frame, offsetof(NativeFrame, registers)));

    for (unsigned i = 0; i < in->src_count; i++) {
        if (in->src[i].kind != OPERAND_REGISTER)
            continue;
        Value lanes = read_lanes(e, i);
        store(e, field(e, registers, site->src[i]),
              bits_of(lanes) == 1 ? mask_from_flags(e, lanes) : lanes);
    }
    Value done = call_step(e, span);
    if (e->op->action == DO_GATHERED)
        leave_unless(e, compare_number(e, LLVMIntNE, done, 0), e->op, BAILOUT_AT_INSTRUCTION);
    for (unsigned i = 0; i < in->dst_count; i++) {
        if (in->dst[i].kind != OPERAND_REGISTER)
            continue;
        PtxClass class = e->plan->registers[in->dst[i].index].class;
        Value lanes = field(e, registers, site->dst[i]);
        write_result(e, i,
                     class == CLASS_PRED ? read_flags(e, lanes, width)
                                         : read_bases(e, lanes, class == CLASS_64 ? 64 : 32, width),
                     &(Shape){.width = width});
    }
}
