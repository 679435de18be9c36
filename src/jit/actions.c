/* Which instructions get code of their own. A form that is not listed here, modifier for modifier,
 * goes to its handler. */
#include "jit/plan.h"
#include "ptx/type_sets.h"
#include "vm/memory/addresses.h"

enum { INTEGERS = INT32 | INT64, PLAIN = INTEGERS | FLOATS, FULL_WORDS = WORDS | B32 | B64 };

typedef struct {
    PtxOp op;
    TypeSet types;
    Action action;
    PtxModifier needs, may_have[2];
} Form;

static const Form forms[] = {
    {OP_add, INTEGERS, DO_ADD},
    {OP_sub, INTEGERS, DO_SUBTRACT},
    {OP_neg, INTEGERS, DO_NEGATE},
    {OP_mul, INTEGERS, DO_MULTIPLY, MOD_LO},
    {OP_mad, INTEGERS, DO_MULTIPLY, MOD_LO},
    {OP_mul, U32 | S32, DO_MULTIPLY, MOD_WIDE},
    {OP_mad, U32 | S32, DO_MULTIPLY, MOD_WIDE},
    {OP_shl, INTEGERS, DO_SHIFT_LEFT},
    {OP_shr, FULL_WORDS, DO_SHIFT_RIGHT},
    {OP_and, INTEGERS | PRED, DO_AND},
    {OP_or, INTEGERS | PRED, DO_OR},
    {OP_xor, INTEGERS | PRED, DO_XOR},
    {OP_not, INTEGERS | PRED, DO_INTEGER},
    {OP_abs, S32 | S64, DO_INTEGER},
    {OP_min, INTS, DO_INTEGER},
    {OP_max, INTS, DO_INTEGER},
    {OP_shr, B16 | U16 | S16, DO_INTEGER},
    {OP_mul, U16 | S16, DO_INTEGER, MOD_WIDE},
    {OP_copysign, FLOATS, DO_INTEGER},
    {OP_bfi, B32, DO_INTEGER},
    {OP_mul, U32 | S32, DO_INTEGER, MOD_HI},
    {OP_popc, B32 | B64, DO_INTEGER},
    {OP_clz, B32 | B64, DO_INTEGER},
    {OP_brev, B32 | B64, DO_INTEGER},
    {OP_bfe, U32, DO_INTEGER},
    {OP_shf, B32, DO_INTEGER, MOD_WRAP, {MOD_L, MOD_R}},
    {OP_div, WORDS, DO_DIVIDE},
    {OP_rem, WORDS, DO_DIVIDE},
    {OP_selp, PLAIN, DO_SELECT},
    {OP_add, FLOATS, DO_FLOAT, MOD_NONE, {MOD_RN, MOD_FTZ}},
    {OP_sub, FLOATS, DO_FLOAT, MOD_NONE, {MOD_RN, MOD_FTZ}},
    {OP_mul, FLOATS, DO_FLOAT, MOD_NONE, {MOD_RN, MOD_FTZ}},
    {OP_fma, FLOATS, DO_FLOAT, MOD_RN, {MOD_FTZ}},
    {OP_div, FLOATS, DO_FLOAT, MOD_RN, {MOD_FTZ}},
    {OP_rcp, FLOATS, DO_FLOAT, MOD_RN, {MOD_FTZ}},
    {OP_sqrt, FLOATS, DO_FLOAT, MOD_RN, {MOD_FTZ}},
    {OP_abs, FLOATS, DO_FLOAT, MOD_NONE, {MOD_FTZ}},
    {OP_neg, FLOATS, DO_FLOAT, MOD_NONE, {MOD_FTZ}},
    {OP_min, FLOATS, DO_FLOAT, MOD_NONE, {MOD_FTZ}},
    {OP_max, FLOATS, DO_FLOAT, MOD_NONE, {MOD_FTZ}},
    {OP_add, HALVES, DO_HALF, MOD_NONE, {MOD_RN}},
    {OP_sub, HALVES, DO_HALF, MOD_NONE, {MOD_RN}},
    {OP_mul, HALVES, DO_HALF, MOD_NONE, {MOD_RN}},
    {OP_fma, HALVES, DO_HALF, MOD_RN},
    {OP_abs, HALVES, DO_HALF},
    {OP_neg, HALVES, DO_HALF},
    {OP_min, HALVES, DO_HALF},
    {OP_max, HALVES, DO_HALF},
    {OP_ex2, F32, DO_APPROXIMATE, MOD_APPROX, {MOD_FTZ}},
    {OP_rcp, F32, DO_APPROXIMATE, MOD_APPROX, {MOD_FTZ}},
    {OP_div, F32, DO_APPROXIMATE, MOD_APPROX, {MOD_FTZ}},
    {OP_div, F32, DO_APPROXIMATE, MOD_FULL, {MOD_FTZ}},
    {OP_sqrt, F32, DO_APPROXIMATE, MOD_APPROX, {MOD_FTZ}},
    {OP_rsqrt, F32, DO_APPROXIMATE, MOD_APPROX, {MOD_FTZ}},
    {OP_activemask, B32, DO_COLLECTIVE},
};

#define HAS_ONLY(in, ...)                                                                          \
    insn_has_only(in, (PtxModifier[]){__VA_ARGS__}, COUNT_OF(((PtxModifier[]){__VA_ARGS__})))

static bool has_scalar_operands(const PtxInsn *in)
{
    for (unsigned i = 1; i < in->src_count; i++)
        if (in->src[i].position == in->src[i - 1].position)
            return false;
    return in->dst_count == 1 && in->src_count <= MAX_READS;
}

static bool fits(const Form *form, const PtxInsn *in)
{
    return form->op == in->op && type_is_among(in->types[0], form->types) &&
           (!form->needs || insn_has(in, form->needs)) &&
           HAS_ONLY(in, form->needs, form->may_have[0], form->may_have[1]) &&
           (in->types[0] == TYPE_F32 || !insn_has(in, MOD_FTZ)) && has_scalar_operands(in);
}

static Action move_action(const PtxInsn *in)
{
    bool joins_words =
        in->src_count == 2 && in->dst_count == 1 && type_is_among(in->types[0], B32 | B64);
    bool parts_words =
        in->src_count == 1 && in->dst_count == 2 && type_is_among(in->types[0], B32 | B64);

    if (!HAS_ONLY(in, MOD_NONE) || !type_is_among(in->types[0], PLAIN | PRED))
        return DO_HANDLER;
    if (joins_words || parts_words)
        return DO_INTEGER;
    if (!has_scalar_operands(in))
        return DO_HANDLER;
    if (in->src[0].kind != OPERAND_SPECIAL)
        return DO_COPY;
    bool is_geometry = in->src[0].index <= SPECIAL_LANEID || in->src[0].index == SPECIAL_WARPID ||
                       is_lane_mask(in->src[0].index);
    return is_geometry && type_class(in->types[0]) == CLASS_32 ? DO_SPECIAL : DO_HANDLER;
}

static Action convert_action(const PtxInsn *in)
{
    PtxType to = in->types[0], from = in->types[1];
    bool plain = HAS_ONLY(in, MOD_NONE), from_word = type_is_among(from, WORDS);
    bool rounds = !HAS_ONLY(in, MOD_FTZ) && HAS_ONLY(in, MOD_RNI, MOD_RZI, MOD_RMI, MOD_RPI,
                                                     from == TYPE_F32 ? MOD_FTZ : MOD_NONE);

    if (!has_scalar_operands(in))
        return DO_HANDLER;
    if ((from == TYPE_F32 && type_is_among(to, HALVES) && HAS_ONLY(in, MOD_RN)) ||
        (to == TYPE_F32 && type_is_among(from, F16 | BF16) && plain))
        return DO_HALF;
    if (in->src_count != 1)
        return DO_HANDLER;
    if (to == TYPE_F32 && from == TYPE_F32 && insn_has(in, MOD_SAT) &&
        HAS_ONLY(in, MOD_SAT, MOD_FTZ))
        return DO_CONVERT;
    if (plain && type_is_among(to, FULL_WORDS) && type_is_among(from, FULL_WORDS))
        return DO_RESIZE;
    bool between_integers = plain && type_is_integer(to) && type_is_integer(from) &&
                            to != TYPE_B128 && from != TYPE_B128;
    bool to_float =
        type_is_among(to, FLOATS) && HAS_ONLY(in, MOD_RN) &&
        (from_word || type_is_among(from, U8 | U16 | S8 | S16 | (FLOATS & ~((TypeSet)1 << to))));
    bool to_whole =
        rounds && type_is_among(from, FLOATS) && (to == from || type_is_among(to, U32 | S32));
    return between_integers || to_float || to_whole ? DO_CONVERT : DO_HANDLER;
}

static Action address_action(const PtxInsn *in)
{
    PtxSpace space = insn_space(in);
    bool keeps_value = space == SPACE_GLOBAL || space == SPACE_CONST || space == SPACE_LOCAL;

    if (!HAS_ONLY(in, MOD_SPACE, MOD_TO) || !has_scalar_operands(in))
        return DO_HANDLER;
    return keeps_value ? DO_COPY : space == SPACE_SHARED ? DO_INTEGER : DO_HANDLER;
}

static Action compare_action(const PtxInsn *in)
{
    bool plain = HAS_ONLY(in, MOD_EQ, MOD_NE, MOD_LT, MOD_LE, MOD_GT, MOD_GE) ||
                 (type_is_among(in->types[0], FLOATS) &&
                  HAS_ONLY(in, MOD_EQ, MOD_NE, MOD_LT, MOD_LE, MOD_GT, MOD_GE, MOD_EQU, MOD_NEU,
                           MOD_LTU, MOD_LEU, MOD_GTU, MOD_GEU, MOD_NUM, MOD_UNORDERED,
                           in->types[0] == TYPE_F32 ? MOD_FTZ : MOD_NONE));

    return plain && !HAS_ONLY(in, MOD_FTZ) && type_is_among(in->types[0], PLAIN) &&
                   has_scalar_operands(in)
               ? DO_COMPARE
               : DO_HANDLER;
}

static Action access_action(const Plan *plan, const Operation *op)
{
    const PtxInsn *in = op->ptx;
    bool stores = in->op == OP_st;
    unsigned count = stores ? insn_sources_at(in, 1) : in->dst_count, bytes = op->insn->bytes;
    uint64_t offset = op->insn->displacement - PARAM_WINDOW;

    if (!type_is_among(in->types[0], PLAIN | B8 | U8 | S8) || count > 4 || bytes > 16 || !bytes ||
        count * type_bytes(in->types[0]) != bytes || insn_is_strong(in) ||
        (insn_space(in) == SPACE_LOCAL &&
         (plan->observation == OBSERVATION_COUNTS || in->src[0].kind == OPERAND_FRAME)) ||
        !HAS_ONLY(in, MOD_SPACE, MOD_ORDERING, MOD_V2, MOD_V4,
                  !stores && in->qualifiers.proxy == PROXY_READ_ONLY ? MOD_PROXY : MOD_NONE))
        return DO_HANDLER;
    /* Observed code takes a generic load for a global one, unless that has proved wrong. */
    if (plan->observation && !stores && insn_space(in) == SPACE_GENERIC &&
        (plan->cautious || plan->program->kernel.function->body.unit->debug))
        return DO_HANDLER;
    if (insn_space(in) != SPACE_PARAM)
        return stores ? DO_STORE : DO_LOAD;
    bool is_parameter = !stores && in->src[0].kind == OPERAND_SYMBOL && offset % bytes == 0 &&
                        offset < UINT32_MAX &&
                        offset + bytes <= plan->program->kernel.function->parameter_bytes;
    return is_parameter ? DO_PARAMETER : DO_HANDLER;
}

static bool is_immediate(const PtxOperand *operand, uint32_t value)
{
    return operand->kind == OPERAND_IMMEDIATE && (uint32_t)operand->value == value;
}

/* nvcc often passes a constant through a register. */
static bool is_always(const Plan *plan, const PtxOperand *operand, uint32_t value)
{
    const Register *reg = &plan->registers[operand->kind == OPERAND_REGISTER ? operand->index : 0];

    if (operand->kind != OPERAND_REGISTER || reg->writes != 1)
        return is_immediate(operand, value);
    const PtxInsn *writer = reg->written_by->ptx;
    return writer->op == OP_mov && writer->src_count == 1 && writer->dst_count == 1 &&
           is_immediate(writer->src, value);
}

static bool is_whole_warp_form(const Plan *plan, const PtxInsn *in)
{
    return insn_has(in, MOD_SYNC) && !insn_has(in, MOD_UNI) &&
           is_always(plan, &in->src[in->src_count - 1], ALL_LANES);
}

static bool is_bare_exit(const Insn *insn)
{
    const PtxInsn *in = insn->site->origin;

    return (in->op == OP_ret || in->op == OP_exit) && !in->guard.kind;
}

/* Whether every call comes back without waiting for another thread. */
static bool callees_are_simple(const Program *program)
{
    for (const Insn *insn = program->code; insn < program->entry; insn++) {
        const PtxInsn *in = insn->site->origin;
        bool waits = insn_effects(in) & (EFFECT_WARP | EFFECT_ORDERS) && in->op != OP_call;
        if (waits || insn_is_strong(in) || in->op == OP_exit)
            return false;
    }
    return true;
}

static bool is_directed(const PtxInsn *in)
{
    bool is_simple = in->op == OP_add || in->op == OP_sub || in->op == OP_mul || in->op == OP_fma;

    return is_simple && in->types[0] == TYPE_F32 && has_scalar_operands(in) &&
           !HAS_ONLY(in, MOD_FTZ) && HAS_ONLY(in, MOD_RZ, MOD_RM, MOD_RP, MOD_FTZ);
}

/* `lop3` and `prmt` have code of their own when their last source is a constant. */
static bool has_constant_pattern(const PtxInsn *in)
{
    return (in->op == OP_lop3 || in->op == OP_prmt) && HAS_ONLY(in, MOD_NONE) &&
           has_scalar_operands(in) && in->src[in->src_count - 1].kind == OPERAND_IMMEDIATE;
}

static Action general_action(const PtxInsn *in)
{
    if (is_directed(in))
        return DO_FLOAT;
    if (insn_category(in) == CATEGORY_CLUSTER_ARRIVE || insn_category(in) == CATEGORY_CLUSTER_WAIT)
        return DO_WAIT;
    if (has_constant_pattern(in))
        return DO_INTEGER;
    for (const Form *form = forms; form < forms + COUNT_OF(forms); form++)
        if (fits(form, in))
            return form->action;
    return insn_effects(in) & ~EFFECT_UPDATES ? DO_LEAVE : DO_HANDLER;
}

static Action action_for(const Plan *plan, const Operation *op, bool can_call)
{
    const PtxInsn *in = op->ptx;

    switch (in->op) {
    case OP_mov:
        return move_action(in);
    case OP_cvt:
        return convert_action(in);
    case OP_cvta:
        return address_action(in);
    case OP_setp:
        return compare_action(in);
    case OP_ld:
    case OP_st:
        return access_action(plan, op);
    case OP_atom:
    case OP_red:
        return type_is_among(in->types[0], U32 | S32) && insn_space(in) == SPACE_SHARED &&
                       insn_has(in, MOD_ADD) && HAS_ONLY(in, MOD_SPACE, MOD_ADD)
                   ? DO_SHARED_ADD
                   : DO_HANDLER;
    case OP_bra:
        return is_bare_exit(op->insn->target) && plan->observation != OBSERVATION_COUNTS
                   ? DO_EXIT
                   : DO_BRANCH;
    case OP_brx:
        return DO_SWITCH;
    case OP_ret:
    case OP_exit:
        return DO_EXIT;
    case OP_bar:
        return in->src_count == 1 && is_always(plan, in->src, 0) && !in->guard.kind &&
                       insn_has(in, MOD_SYNC) && HAS_ONLY(in, MOD_SYNC, MOD_ORDERING, MOD_ALIGNED)
                   ? DO_BARRIER
                   : DO_WAIT;
    case OP_bar_red:
        return in->src_count == 2 && is_always(plan, in->src, 0) && !in->guard.kind &&
                       op->insn->mode
                   ? DO_BARRIER
                   : DO_WAIT;
    case OP_call:
        return can_call ? DO_HANDLER : DO_LEAVE;
    case OP_fence:
    case OP_membar:
    case OP_nanosleep:
    case OP_mbarrier_arrive:
    case OP_mbarrier_drop:
    case OP_mbarrier_expect:
    case OP_mbarrier_complete:
    case OP_cp_arrive:
        return DO_HANDLER;
    case OP_cp_async:
        return insn_space(in) == SPACE_SHARED && !is_relocated(&in->src[1]) ? DO_COPY_ASYNC
                                                                            : DO_HANDLER;
    case OP_cp_commit:
    case OP_cp_wait:
    case OP_cp_wait_all:
        return DO_GROUP_COPIES;
    case OP_cp_bulk_commit:
    case OP_cp_bulk_wait:
        return plan->observation == OBSERVATION_CHECKS ? DO_HANDLER : DO_GROUP_COPIES;
    case OP_mbarrier_test:
    case OP_mbarrier_try:
    case OP_wgmma_commit:
    case OP_wgmma_wait:
        return DO_WAIT;
    case OP_assert:
    case OP_brkpt:
        return DO_LEAVE;
    case OP_bar_warp:
        return is_whole_warp_form(plan, in) && plan->observation != OBSERVATION_CHECKS
                   ? DO_COLLECTIVE
                   : DO_GATHERED;
    case OP_shfl:
    case OP_vote:
        return is_whole_warp_form(plan, in) ? DO_COLLECTIVE : DO_GATHERED;
    case OP_match:
    case OP_redux:
    case OP_elect:
    case OP_wmma_load:
    case OP_wmma_store:
    case OP_wmma_mma:
    case OP_mma:
    case OP_ldmatrix:
    case OP_stmatrix:
    case OP_movmatrix:
    case OP_wgmma:
    case OP_wgmma_fence:
        return DO_GATHERED;
    default:
        return general_action(in);
    }
}

bool only_polls(const PtxInsn *in)
{
    PtxCategory category = insn_category(in);

    return category == CATEGORY_MBARRIER_WAIT || category == CATEGORY_SLEEP ||
           ((category == CATEGORY_LOAD || category == CATEGORY_ATOMIC) && insn_is_strong(in) &&
            in->dst_count && in->dst[0].kind == OPERAND_REGISTER);
}

/* Where any warp may wait for another, the scheduler has them all take turns. */
static void choose_waits(Plan *plan)
{
    const Operation *loop_start = plan->operations + plan->operation_count;

    plan->takes_turns = plan->in_cluster || plan->takes_over;
    for (Operation *op = plan->operations + plan->operation_count; op-- > plan->operations;) {
        if (op->action == DO_BRANCH && op->insn->target <= op->insn)
            loop_start =
                MIN(loop_start, plan->operations + (op->insn->target - plan->program->entry));
        if (plan->waits_on_memory && op >= loop_start && op->action == DO_HANDLER &&
            only_polls(op->ptx))
            op->action = DO_WAIT;
        /* A sleep that ptx/triton.c has added is there to give other warps their turn. */
        plan->takes_turns |=
            op->action == DO_WAIT || (op->ptx->op == OP_nanosleep && op->ptx->implicit);
    }
    for (Operation *op = plan->operations; op < plan->operations + plan->operation_count; op++)
        if (plan->takes_turns && (op->action == DO_BARRIER || op->ptx->op == OP_nanosleep))
            op->action = DO_WAIT;
}

void choose_actions(Plan *plan)
{
    bool can_call = callees_are_simple(plan->program);

    for (Operation *op = plan->operations; op < plan->operations + plan->operation_count; op++) {
        const PtxType *types = op->ptx->types;
        bool needs_f16 = type_is_among(types[0], F16 | F16X2) || types[1] == TYPE_F16;
        op->action = op->insn->site->is_supported ? action_for(plan, op, can_call) : DO_LEAVE;
        if ((op->action == DO_HALF && needs_f16 && !plan->abilities.converts_halves) ||
            (op->action == DO_APPROXIMATE && !plan->abilities.looks_up))
            op->action = DO_HANDLER;
    }
    choose_waits(plan);
}

bool is_f32_arithmetic(const Operation *op)
{
    return (op->action == DO_FLOAT || op->action == DO_APPROXIMATE) &&
           op->ptx->types[0] == TYPE_F32;
}

bool moves_value(const Operation *op)
{
    return op->action == DO_COPY || (op->action == DO_COLLECTIVE && op->ptx->op == OP_shfl);
}
