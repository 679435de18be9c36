/* Which machine instructions stand for each of PTX's, and which pairs become one. */
#include "profile/ptxas/machine_code.h"
#include "ptx/fragments.h"
#include "ptx/type_sets.h"
#include "ptx/warpgroup.h"

const OperationInfo operations[] = {
#define OPERATION(name, slots, logic, multiply, single, twice, special, latency, wait, flow)       \
    {slots, {logic, multiply, single, twice, special}, latency, WAITS_FOR_##wait, FLOW_##flow},
#include "profile/ptxas/operations.def"
#undef OPERATION
};

double product_size(const PtxInsn *in)
{
    MatrixShape shape = in->qualifiers.shape;
    PtxType factor = in->types[in->op == OP_wmma_mma && !in->types[2] ? 3 : 1];
    /* A double has a quarter of the rate that its width would give. */
    double width = factor == TYPE_F64 ? 16 : factor ? ptx_type_bits[factor] / 16.0 : 1;

    return width * shape.m * shape.n * shape.k / (is_sparse_product(in) ? 2 : 1) /
           (in->op == OP_wgmma ? WARPGROUP_WARPS : 1);
}

unsigned result_words(const PtxInsn *in)
{
    return in->dst_count * (in->dst_count && type_class(in->dst[0].type) == CLASS_64 ? 2 : 1);
}

bool may_load_global(const PtxInsn *in)
{
    return in->dst_count && !in->implicit &&
           (insn_effects(in) & EFFECT_READS || insn_category(in) == CATEGORY_MATRIX_LOAD) &&
           (insn_space(in) == SPACE_GLOBAL || insn_space(in) == SPACE_GENERIC);
}

static bool is_long(const PtxInsn *in)
{
    return ptx_type_bits[in->types[0]] == 64;
}

/* The site that alone gives this source its value, or NO_SITE. */
static uint32_t producer_of(const MachineCode *code, uint32_t site, unsigned source)
{
    const MachineSite *user = &code->sites[site];
    const PtxOperand *operand = &insn_at(code, site)->src[source];
    uint32_t found = NO_SITE;

    for (uint32_t i = 0; operand->kind == OPERAND_REGISTER && i < user->producer_count; i++) {
        const PtxInsn *in = insn_at(code, user->producers[i]);
        if (in->dst[0].kind != OPERAND_REGISTER || in->dst[0].index != operand->index)
            continue;
        if (found != NO_SITE && found != user->producers[i])
            return NO_SITE;
        found = user->producers[i];
    }
    return found;
}

/* An instruction has room for only the upper half of a double. */
static bool has_long_constant(const PtxInsn *in)
{
    for (unsigned i = 0; in->types[0] == TYPE_F64 && i < in->src_count; i++)
        if (in->src[i].kind == OPERAND_IMMEDIATE && (uint32_t)in->src[i].value)
            return true;
    return false;
}

static Operation real_arithmetic(const PtxInsn *in)
{
    return has_long_constant(in)                 ? OPERATION_DOUBLE_WITH_CONSTANT
           : in->types[0] == TYPE_F64            ? OPERATION_DOUBLE
           : type_is_among(in->types[0], HALVES) ? OPERATION_HALF
                                                 : OPERATION_FLOAT;
}

static Operation real_function(const PtxInsn *in)
{
    bool is_rounded = !insn_has(in, MOD_APPROX) && !insn_has(in, MOD_FULL);

    if (in->types[0] == TYPE_F64 && !(insn_has(in, MOD_FTZ) && !is_rounded))
        return in->op == OP_div    ? OPERATION_DOUBLE_DIVIDE
               : in->op == OP_sqrt ? OPERATION_DOUBLE_ROOT
                                   : OPERATION_DOUBLE_RECIPROCAL;
    if (is_rounded)
        return in->op == OP_div    ? OPERATION_FLOAT_DIVIDE
               : in->op == OP_sqrt ? OPERATION_FLOAT_ROOT
                                   : OPERATION_FLOAT_RECIPROCAL;
    if (in->op == OP_sin || in->op == OP_cos || (in->op == OP_div && insn_has(in, MOD_FTZ)))
        return OPERATION_SINE;
    /* The unit takes no subnormal numbers, so they are scaled on the way in or out. */
    return in->op == OP_tanh || in->types[0] != TYPE_F32 || insn_has(in, MOD_FTZ)
               ? OPERATION_SPECIAL
               : OPERATION_SCALED_SPECIAL;
}

static bool is_integer_division(const PtxInsn *in)
{
    return (in->op == OP_div || in->op == OP_rem) && type_is_integer(in->types[0]);
}

/* A divisor's reciprocal is worked out once, and a long division is short for short operands. */
static Operation integer_division(const MachineCode *code, uint32_t site)
{
    enum { LOOKS_BACK = 64 };
    const PtxInsn *in = insn_at(code, site);
    uint32_t dividend = producer_of(code, site, 0), divisor = producer_of(code, site, 1);
    const Loop *loop = code->sites[site].loop;

    if (is_long(in))
        return dividend != NO_SITE && insn_at(code, dividend)->op == OP_mul
                   ? OPERATION_FULL_LONG_DIVIDE
                   : OPERATION_LONG_DIVIDE;
    if (in->src[1].kind == OPERAND_IMMEDIATE || (loop && divisor < loop->head))
        return OPERATION_REPEATED_DIVIDE;
    for (uint32_t earlier = site; divisor != NO_SITE && earlier-- > site - MIN(site, LOOKS_BACK);)
        if (is_integer_division(insn_at(code, earlier)) && producer_of(code, earlier, 1) == divisor)
            return OPERATION_REPEATED_DIVIDE;
    return OPERATION_DIVIDE;
}

static Operation integer_product(const PtxInsn *in)
{
    if (is_long(in))
        return insn_has(in, MOD_HI) ? OPERATION_LONG_HIGH_MULTIPLY : OPERATION_LONG_MULTIPLY;
    return insn_has(in, MOD_HI) || (insn_has(in, MOD_WIDE) && ptx_type_bits[in->types[0]] == 32)
               ? OPERATION_WIDE_MULTIPLY
               : OPERATION_MULTIPLY;
}

static Operation conversion(const PtxInsn *in)
{
    PtxType to = in->types[0], from = in->types[1];

    if (type_is_integer(to) && type_is_integer(from))
        return type_is_signed(from) && ptx_type_bits[to] > ptx_type_bits[from] ? OPERATION_LOGIC
                                                                               : OPERATION_NOTHING;
    if (to == from && insn_has(in, MOD_SAT))
        return OPERATION_FLOAT;
    if (type_is_integer(to) || to == from || ptx_type_bits[to] == 64 || ptx_type_bits[from] == 64)
        return OPERATION_SPECIAL;
    return to == TYPE_F32 && !type_is_integer(from) ? OPERATION_HALF : OPERATION_LOGIC;
}

static Operation move(const MachineCode *code, uint32_t site)
{
    const PtxInsn *in = insn_at(code, site);

    if (has_long_constant(in))
        return OPERATION_DOUBLE_CONSTANT;
    if (code->sites[site].loop || in->unset)
        return OPERATION_NOTHING;
    return in->src[0].kind == OPERAND_SPECIAL    ? OPERATION_SPECIAL_REGISTER
           : in->src[0].kind == OPERAND_REGISTER ? OPERATION_NOTHING
                                                 : OPERATION_CONSTANT;
}

static Operation computation(const MachineCode *code, uint32_t site)
{
    const PtxInsn *in = insn_at(code, site);
    bool is_real = !type_is_integer(in->types[0]);
    Operation logic = is_long(in) ? OPERATION_LONG_LOGIC : OPERATION_LOGIC;

    switch (in->op) {
    case OP_mov:
        return move(code, site);
    case OP_cvta:
        return OPERATION_NOTHING;
    case OP_cvt:
        return conversion(in);
    case OP_add:
    case OP_sub:
        return is_real ? real_arithmetic(in) : is_long(in) ? OPERATION_LONG_ADD : OPERATION_ADD;
    case OP_mul:
    case OP_mad:
    case OP_madc:
    case OP_fma:
    case OP_mul24:
    case OP_mad24:
    case OP_dp2a:
    case OP_dp4a:
        return is_real ? real_arithmetic(in) : integer_product(in);
    case OP_neg:
    case OP_abs:
        return is_real ? OPERATION_NOTHING : logic;
    case OP_shl:
        return is_long(in) || in->src[1].kind != OPERAND_IMMEDIATE ? logic : OPERATION_ADD;
    case OP_setp:
        return in->types[0] == TYPE_F64 ? OPERATION_DOUBLE
               : is_long(in)            ? logic
                                        : OPERATION_COMPARE;
    case OP_div:
    case OP_rem:
        return is_real ? real_function(in) : integer_division(code, site);
    case OP_rcp:
    case OP_sqrt:
    case OP_rsqrt:
    case OP_sin:
    case OP_cos:
    case OP_lg2:
    case OP_ex2:
    case OP_tanh:
        return real_function(in);
    case OP_popc:
    case OP_clz:
    case OP_bfind:
    case OP_brev:
        return OPERATION_SPECIAL;
    default:
        return logic;
    }
}

/* Shared memory adds only 32-bit integers itself. At an address that all lanes share, a warp
 * combines its integers first. */
static Operation atomic(const MachineCode *code, uint32_t site)
{
    const PtxInsn *in = insn_at(code, site);
    bool swaps = insn_has(in, MOD_CAS) || insn_has(in, MOD_EXCH);
    bool is_integer = type_is_integer(in->types[0]);

    if (insn_space(in) == SPACE_SHARED && !swaps && (!is_integer || is_long(in)))
        return OPERATION_RETRIED_ATOMIC;
    return is_integer && !swaps && !insn_has(in, MOD_INC) && !insn_has(in, MOD_DEC) &&
                   !code->sites[site].address_varies &&
                   (!is_long(in) || in->src[1].kind == OPERAND_IMMEDIATE)
               ? OPERATION_COMBINED_ATOMIC
               : OPERATION_ACCESS;
}

/* A parameter, or a constant at a known place, is mostly an operand of what uses it. */
static Operation load_or_store(const MachineCode *code, uint32_t site)
{
    const PtxInsn *in = insn_at(code, site);
    bool is_constant = insn_space(in) == SPACE_PARAM ||
                       (insn_space(in) == SPACE_CONST && in->src[0].kind != OPERAND_REGISTER);

    return is_constant ? OPERATION_CONSTANT : OPERATION_ACCESS;
}

static Operation branch(const MachineCode *code, uint32_t site)
{
    const MachineSite *jump = &code->sites[site];

    if (jump->target == NO_SITE || jump->target <= site)
        return OPERATION_BRANCH;
    return jump->varies && insn_category(insn_at(code, jump->target)) != CATEGORY_END
               ? OPERATION_DIVERGENT_BRANCH
               : OPERATION_BRANCH;
}

static Operation operation_of(const MachineCode *code, uint32_t site)
{
    const PtxInsn *in = insn_at(code, site);

    switch (insn_category(in)) {
    case CATEGORY_COMPUTE:
    case CATEGORY_LANE_QUERY:
        return computation(code, site);
    case CATEGORY_MATRIX_MULTIPLY:
        return OPERATION_PRODUCT;
    case CATEGORY_WARPGROUP_MULTIPLY:
        return OPERATION_WARPGROUP_PRODUCT;
    case CATEGORY_MATRIX_TRANSPOSE:
    case CATEGORY_SHUFFLE:
        return OPERATION_SHUFFLE;
    case CATEGORY_VOTE:
        return in->op == OP_redux   ? OPERATION_REDUCTION
               : in->op == OP_match ? OPERATION_MATCH
                                    : OPERATION_VOTE;
    case CATEGORY_JUMP:
        return branch(code, site);
    case CATEGORY_END:
        return code->kernel->sites[site].function->is_kernel ? OPERATION_BRANCH : OPERATION_CALL;
    case CATEGORY_CALL:
    case CATEGORY_PRINT:
    case CATEGORY_SERVICE:
    case CATEGORY_SLEEP:
    case CATEGORY_UNKNOWN:
        return OPERATION_CALL;
    case CATEGORY_LOAD:
    case CATEGORY_STORE:
        return load_or_store(code, site);
    case CATEGORY_ATOMIC:
        return atomic(code, site);
    case CATEGORY_CACHE_HINT:
    case CATEGORY_MATRIX_LOAD:
    case CATEGORY_MATRIX_STORE:
    case CATEGORY_TEXTURE_FETCH:
    case CATEGORY_TEXTURE_GATHER:
    case CATEGORY_TEXTURE_QUERY:
    case CATEGORY_SURFACE_QUERY:
    case CATEGORY_SURFACE_LOAD:
    case CATEGORY_SURFACE_STORE:
    case CATEGORY_ASYNC_COPY:
    case CATEGORY_BULK_COPY:
    case CATEGORY_TENSOR_COPY:
    case CATEGORY_ASYNC_STORE:
    case CATEGORY_ASYNC_UPDATE:
    case CATEGORY_MAP_EDIT:
    case CATEGORY_MAP_COPY:
        return OPERATION_ACCESS;
    case CATEGORY_FENCE:
    case CATEGORY_MEMBAR:
        return in->qualifiers.scope >= SCOPE_GPU ? OPERATION_FENCE : OPERATION_LOCAL_ORDER;
    case CATEGORY_BARRIER:
        return insn_has(in, MOD_ARRIVE) ? OPERATION_LOCAL_ORDER : OPERATION_BARRIER;
    case CATEGORY_CLUSTER_WAIT:
        return OPERATION_CLUSTER_BARRIER;
    case CATEGORY_PROXY_FENCE:
    case CATEGORY_GRID_DEPENDENCY:
    case CATEGORY_COPY_GROUP:
    case CATEGORY_BULK_GROUP:
    case CATEGORY_WARPGROUP_ORDER:
    case CATEGORY_WARP_BARRIER:
    case CATEGORY_CLUSTER_ARRIVE:
    case CATEGORY_MBARRIER_SETUP:
    case CATEGORY_MBARRIER_COUNT:
    case CATEGORY_MBARRIER_ARRIVE:
    case CATEGORY_MBARRIER_WAIT:
        break;
    }
    return OPERATION_LOCAL_ORDER;
}

static bool is_bitwise(const PtxInsn *in)
{
    return in->op == OP_and || in->op == OP_or || in->op == OP_xor || in->op == OP_not;
}

static bool is_integer_sum(const PtxInsn *in)
{
    return (in->op == OP_add || in->op == OP_sub) && type_is_integer(in->types[0]);
}

static bool is_scaling(const PtxInsn *in)
{
    return type_is_integer(in->types[0]) &&
           (in->op == OP_mul || (in->op == OP_shl && in->src[1].kind == OPERAND_IMMEDIATE));
}

/* The card adds three values, does any logic on three, and scales as it adds. */
static void fuse(MachineCode *code, uint32_t site, uint32_t producer)
{
    const PtxInsn *in = insn_at(code, site), *from = insn_at(code, producer);
    MachineSite *user = &code->sites[site], *maker = &code->sites[producer];

    if (is_integer_sum(in) && from->op == OP_mul && insn_has(from, MOD_WIDE)) {
        user->operation = OPERATION_WIDE_MULTIPLY;
        maker->operation = OPERATION_NOTHING;
        return;
    }
    if (maker->uses > 1 || maker->loop != user->loop || maker->has_fused)
        return;
    if (is_bitwise(in) && from->op == OP_setp) {
        user->operation = OPERATION_NOTHING;
    } else if ((is_bitwise(in) && is_bitwise(from)) ||
               (is_integer_sum(in) && (is_integer_sum(from) || is_scaling(from)))) {
        user->operation = from->op == OP_mul ? maker->operation
                          : is_long(in)      ? user->operation
                                             : OPERATION_LOGIC;
        user->has_fused = true;
        maker->operation = OPERATION_NOTHING;
    }
}

void select_operations(MachineCode *code, const Merge *merges)
{
    for (uint32_t site = 0; site < code->kernel->site_count; site++) {
        const PtxInsn *in = insn_at(code, site);
        MachineSite *machine = &code->sites[site];
        bool is_dead = insn_effects(in) == EFFECT_PURE && in->dst_count && !machine->uses;
        if (in->implicit && code->kernel->sites[site].function->may_recurse)
            machine->operation = OPERATION_STACK_ACCESS;
        if (in->implicit || merges[site].absorbed || is_dead)
            continue;
        machine->operation = operation_of(code, site);
        for (unsigned i = 0; i < MIN(in->src_count, 2) && !machine->has_fused; i++) {
            uint32_t producer = producer_of(code, site, i);
            if (producer < site && !in->guard.kind)
                fuse(code, site, producer);
        }
    }
}
