/* Operations on a lane's own values. The same code serves any number of bases. */
#include "jit/emit.h"
#include "ptx/type_sets.h"
#include "vm/memory/addresses.h"

static Value least(const Emitter *e, Value a, uint64_t b)
{
    return INTRINSIC(e, "llvm.umin", a, like(a, b));
}

/* PTX clamps the count; to LLVM a wide shift is poison. */
static Value shift(const Emitter *e, LLVMOpcode way, Value a, Value count)
{
    unsigned bits = bits_of(a);
    Value shifted = apply(e, way, a, resize(e, least(e, count, bits - 1), bits, false));

    if (way == LLVMAShr)
        return shifted;
    return choose(e, compare_number(e, LLVMIntULT, count, bits), shifted, like(a, 0));
}

static Value widen(const Emitter *e, Value bases, const Shape *shape, bool is_signed, Outcome *out)
{
    Value wide = resize(e, bases, 64, is_signed);
    Extent extent = shape_extent(shape, 0, WARP_SIZE);

    if (shape_never_carries(shape))
        return wide;
    int64_t lowest = (is_signed ? INT32_MIN : 0) - extent.low;
    int64_t highest = (is_signed ? INT32_MAX : (int64_t)UINT32_MAX) - extent.high;
    out->keeps_shape = all_hold(e, apply(e, LLVMAnd, compare_number(e, LLVMIntSGE, wide, lowest),
                                         compare_number(e, LLVMIntSLE, wide, highest)));
    return wide;
}

static Value thread_id(const Emitter *e, unsigned axis)
{
    Dim3 block = e->plan->block;
    uint32_t sizes[] = {block.x, block.y, block.z}, steps[] = {1, block.x, block.x * block.y};
    Shape linear = shape_of_thread_id((Dim3){WARP_SIZE, 1, 1}, 0);
    Value first = apply(e, LLVMOr, apply_number(e, LLVMMul, e->warp, WARP_SIZE), e->lane);
    Value thread = reshape(e, first, &linear, &e->plan->thread_ids[axis]);

    return apply_number(e, LLVMURem, apply_number(e, LLVMUDiv, thread, steps[axis]), sizes[axis]);
}

static Value lane_masks(const Emitter *e, PtxSpecial name)
{
    int64_t masks[WARP_SIZE];

    FOR_LANES (l) {
        Mask own = lane_bit(l), below = own - 1;
        masks[l] = name == SPECIAL_LANEMASK_EQ   ? own
                   : name == SPECIAL_LANEMASK_LT ? below
                   : name == SPECIAL_LANEMASK_LE ? below | own
                   : name == SPECIAL_LANEMASK_GE ? ~below
                                                 : ~(below | own);
    }
    Value all = constants(e, 32, masks, WARP_SIZE);
    return e->plan->lane_by_lane ? element(e, all, e->lane) : all;
}

static Value special(const Emitter *e, PtxSpecial name, const Shape *shape)
{
    if (name <= SPECIAL_TID_Z)
        return thread_id(e, name - SPECIAL_TID_X);
    if (name == SPECIAL_LANEID)
        return e->lane;
    if (name == SPECIAL_WARPID)
        return e->warp;
    if (is_lane_mask(name))
        return lane_masks(e, name);
    if (name <= SPECIAL_NTID_Z)
        return word(e, shape->value);
    size_t offset = name <= SPECIAL_CTAID_Z
                        ? offsetof(NativeFrame, position) + 4 * (name - SPECIAL_CTAID_X)
                        : offsetof(NativeFrame, grid) + 4 * (name - SPECIAL_NCTAID_X);
    return load_fixed(e, integers(e, 32, 1), field(e, e->frame, offset));
}

static Outcome parameters(const Emitter *e, const Operation *op)
{
    PtxType type = op->ptx->types[0];
    Outcome out = {0};

    for (unsigned i = 0; i < op->ptx->dst_count; i++) {
        size_t offset = op->insn->displacement - PARAM_WINDOW + i * type_bytes(type);
        Value value =
            load_fixed(e, integers(e, ptx_type_bits[type], 1), field(e, e->parameters, offset));
        out.results[i] = resize(e, value, MAX(ptx_type_bits[type], 32), type_is_signed(type));
    }
    return out;
}

static Value high_product(const Emitter *e, Value a, Value b, bool is_signed)
{
    Value product = apply(e, LLVMMul, resize(e, a, 64, is_signed), resize(e, b, 64, is_signed));

    return resize(e, apply_number(e, LLVMLShr, product, 32), 32, false);
}

static Value bit_field(const Emitter *e, Value a, Value at, Value length)
{
    Value above = shift(e, LLVMShl, like(a, UINT32_MAX), apply_number(e, LLVMAnd, length, 0xff));

    return apply(e, LLVMAnd, shift(e, LLVMLShr, a, apply_number(e, LLVMAnd, at, 0xff)),
                 invert(e, above));
}

/* Parts a value into halves, or joins two. */
static Outcome move_halves(const Emitter *e, const PtxInsn *in, Value a, Value b)
{
    unsigned whole = ptx_type_bits[in->types[0]], half = whole / 2;

    if (in->dst_count == 2)
        return (Outcome){{resize(e, resize(e, a, half, false), 32, false),
                          resize(e, apply_number(e, LLVMLShr, a, half), 32, false)}};
    return (Outcome){{apply(e, LLVMOr, resize(e, resize(e, a, half, false), whole, false),
                            apply_number(e, LLVMShl, resize(e, b, whole, false), half))}};
}

static Value insert_field(const Emitter *e, const Value *x)
{
    Value at = apply_number(e, LLVMAnd, x[2], 0xff), length = apply_number(e, LLVMAnd, x[3], 0xff);
    Value place =
        shift(e, LLVMShl, invert(e, shift(e, LLVMShl, like(x[0], UINT32_MAX), length)), at);

    return apply(e, LLVMOr, apply(e, LLVMAnd, shift(e, LLVMShl, x[0], at), place),
                 apply(e, LLVMAnd, x[1], invert(e, place)));
}

/* The table is a constant. */
static Value look_up(const Emitter *e, const Value *x, uint64_t table)
{
    Value result = like(x[0], 0);

    FOR_ACTIVE (row, table & UINT8_MAX) {
        Value term = like(x[0], UINT32_MAX);
        for (unsigned i = 0; i < 3; i++)
            term = apply(e, LLVMAnd, term, row >> (2 - i) & 1 ? x[i] : invert(e, x[i]));
        result = apply(e, LLVMOr, result, term);
    }
    return result;
}

/* So is the selector. */
static Value permute(const Emitter *e, const Value *x, uint64_t selector)
{
    Value result = like(x[0], 0);

    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        Value top = apply_number(e, LLVMShl, x[selector >> 2 & 1], 24 - 8 * (selector & 3));
        Value byte =
            apply_number(e, LLVMLShr, selector & 8 ? apply_number(e, LLVMAShr, top, 31) : top, 24);
        result = apply(e, LLVMOr, result, apply_number(e, LLVMShl, byte, 8 * i));
    }
    return result;
}

/* As generic_of_shared() does. */
static Value generic_address(const Emitter *e, Value shared)
{
    Value biased = apply_number(e, LLVMAdd, resize(e, shared, 32, false), SHARED_REACH);

    return apply_number(e, LLVMAdd, resize(e, biased, 64, false), SHARED_WINDOW - SHARED_REACH);
}

static Value integer_function(const Emitter *e, const PtxInsn *in, const Value *x)
{
    Value a = x[0], b = x[1], c = x[2];
    bool is_signed = type_is_signed(in->types[0]);
    Value never_poison = LLVMConstNull(integers(e, 1, 1));

    switch (in->op) {
    case OP_not:
        return invert(e, a);
    case OP_abs:
        return INTRINSIC(e, "llvm.abs", a, never_poison);
    case OP_min:
        return INTRINSIC(e, is_signed ? "llvm.smin" : "llvm.umin", a, b);
    case OP_max:
        return INTRINSIC(e, is_signed ? "llvm.smax" : "llvm.umax", a, b);
    case OP_mul:
        return insn_has(in, MOD_HI) ? high_product(e, a, b, is_signed) : apply(e, LLVMMul, a, b);
    case OP_copysign:
        return as_integers(e, INTRINSIC(e, "llvm.copysign", as_reals(e, b), as_reals(e, a)));
    case OP_bfi:
        return insert_field(e, x);
    case OP_lop3:
        return look_up(e, x, in->src[3].value);
    case OP_prmt:
        return permute(e, x, in->src[2].value);
    case OP_shr:
        return shift(e, is_signed ? LLVMAShr : LLVMLShr, a, b);
    case OP_cvta:
        return insn_has(in, MOD_TO) ? apply_number(e, LLVMSub, a, SHARED_WINDOW)
                                    : generic_address(e, a);
    case OP_popc:
        return resize(e, INTRINSIC(e, "llvm.ctpop", a), 32, false);
    case OP_clz:
        return resize(e, INTRINSIC(e, "llvm.ctlz", a, never_poison), 32, false);
    case OP_brev:
        return INTRINSIC(e, "llvm.bitreverse", a);
    case OP_bfe:
        return bit_field(e, a, b, c);
    default:
        return INTRINSIC(e, insn_has(in, MOD_L) ? "llvm.fshl" : "llvm.fshr", b, a, c);
    }
}

static Value compare_integers(const Emitter *e, const PtxInsn *in, Value a, Value b)
{
    static const struct {
        PtxModifier name;
        LLVMIntPredicate tests[2];
    } rows[] = {
        {MOD_EQ, {LLVMIntEQ, LLVMIntEQ}},   {MOD_NE, {LLVMIntNE, LLVMIntNE}},
        {MOD_LT, {LLVMIntULT, LLVMIntSLT}}, {MOD_LE, {LLVMIntULE, LLVMIntSLE}},
        {MOD_GT, {LLVMIntUGT, LLVMIntSGT}}, {MOD_GE, {LLVMIntUGE, LLVMIntSGE}},
    };
    unsigned row = 0;

    while (!insn_has(in, rows[row].name))
        row++;
    return compare(e, rows[row].tests[type_is_signed(in->types[0])], a, b);
}

/* Hosts divide words one at a time, but doubles many at once, and those are exact enough. */
static Value quotient(const Emitter *e, Value a, Value b, bool is_signed)
{
    if (width_of(a) == 1 || bits_of(a) == 64 || LLVMIsConstant(b))
        return apply(e, is_signed ? LLVMSDiv : LLVMUDiv, a, b);
    LLVMOpcode there = is_signed ? LLVMSIToFP : LLVMUIToFP;
    LLVMTypeRef doubles = reals(e, 64, width_of(a));
    Value ratio = apply(e, LLVMFDiv, LLVMBuildCast(e->builder, there, a, doubles, ""),
                        LLVMBuildCast(e->builder, there, b, doubles, ""));
    return LLVMBuildCast(e->builder, is_signed ? LLVMFPToSI : LLVMFPToUI, ratio, LLVMTypeOf(a), "");
}

static Outcome divide(const Emitter *e, const PtxInsn *in, Value a, Value b)
{
    bool is_signed = type_is_signed(in->types[0]);

    /* An inactive lane's divisor may be undefined, and must then be the same at both uses. */
    b = LLVMIsConstant(b) ? b : LLVMBuildFreeze(e->builder, b, "");
    Value odd = compare_number(e, LLVMIntULE, apply_number(e, LLVMAdd, b, is_signed), is_signed);
    b = choose(e, odd, like(b, 1), b);
    Value result = quotient(e, a, b, is_signed);
    if (in->op == OP_rem)
        result = apply(e, LLVMSub, a, apply(e, LLVMMul, result, b));
    return (Outcome){{result}, .needs_handler = odd};
}

static Value single_result(const Emitter *e, const Operation *op, Value a, Value b, Value c)
{
    const PtxInsn *in = op->ptx;

    switch (op->action) {
    case DO_ADD:
        return apply(e, LLVMAdd, a, b);
    case DO_SUBTRACT:
        return apply(e, LLVMSub, a, b);
    case DO_NEGATE:
        return apply(e, LLVMSub, like(a, 0), a);
    case DO_MULTIPLY:
        return c ? apply(e, LLVMAdd, apply(e, LLVMMul, a, b), c) : apply(e, LLVMMul, a, b);
    case DO_RESIZE:
        return resize(e, a, ptx_type_bits[in->types[0]], false);
    case DO_SHIFT_LEFT:
        return shift(e, LLVMShl, a, b);
    case DO_SHIFT_RIGHT:
        return shift(e, type_is_signed(in->types[0]) ? LLVMAShr : LLVMLShr, a, b);
    case DO_AND:
        return apply(e, LLVMAnd, a, b);
    case DO_OR:
        return apply(e, LLVMOr, a, b);
    case DO_XOR:
        return apply(e, LLVMXor, a, b);
    case DO_COMPARE:
        return type_is_integer(in->types[0]) ? compare_integers(e, in, a, b)
                                             : compare_floats(e, in, a, b);
    case DO_SELECT:
        return choose(e, c, a, b);
    default:
        return a;
    }
}

Outcome evaluate(Emitter *e, const Operation *op, const Inference *inference)
{
    const PtxInsn *in = op->ptx;
    Value sources[MAX_READS] = {0};
    Outcome out = {0};

    if (op->action == DO_SPECIAL)
        return (Outcome){{special(e, in->src[0].index, &inference->result)}};
    if (op->action == DO_PARAMETER)
        return parameters(e, op);
    for (unsigned i = 0; i < in->src_count; i++) {
        sources[i] = read_source(e, op, i, &inference->reads[i]);
        if ((op->action == DO_INTEGER || op->action == DO_COMPARE) &&
            type_is_among(in->src[i].type, B16 | U16 | S16))
            sources[i] =
                resize(e, resize(e, sources[i], 16, false), 32, type_is_signed(in->src[i].type));
        if (widens(op) && i < 2)
            sources[i] =
                widen(e, sources[i], &inference->reads[i], type_is_signed(in->src[i].type), &out);
    }
    if (op->action == DO_FLOAT)
        return evaluate_float(e, in, sources);
    if (op->action == DO_CONVERT)
        return evaluate_conversion(e, in, sources[0]);
    if (op->action == DO_DIVIDE)
        return divide(e, in, sources[0], sources[1]);
    if (op->action == DO_APPROXIMATE)
        return evaluate_approximation(e, in, sources);
    if (op->action == DO_HALF)
        return (in->op == OP_cvt ? evaluate_half_conversion : evaluate_half)(e, in, sources);
    if (op->action == DO_INTEGER && in->op == OP_mov)
        return move_halves(e, in, sources[0], sources[1]);
    if (op->action == DO_INTEGER)
        return (Outcome){{integer_function(e, in, sources)}};
    out.results[0] = single_result(e, op, sources[0], sources[1], sources[2]);
    return out;
}
