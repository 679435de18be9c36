#include "profile/ptxas/merges.h"

enum { WORD = 4, WIDEST = 16, ALL_BITS = 32 };

/* What a register holds: a value that was made somewhere, plus a constant. */
typedef struct {
    uint32_t root; /* zero if it is only the constant */
    uint32_t constant;
    uint32_t zeros; /* the low bits of the root that are known to be zero */
    uint32_t block; /* in which this was found */
} Value;

typedef struct {
    uint32_t site, bytes;
    Value address;
    bool merged;
} Member;

typedef struct {
    Arena *arena;
    const SharedObject *objects;
    size_t object_count;
    Merge *merges;
    uint8_t *zeros; /* for each register, the low bits that are zero in every value that it takes */
    Value *values;
    uint32_t roots, block;
    VECTOR(Member) run; /* loads, or stores, with nothing between them that orders memory */
    PtxOp run_op;
} Analysis;

static uint32_t low_zeros(uint32_t number)
{
    return number ? (uint32_t)__builtin_ctz(number) : ALL_BITS;
}

/* False if the operand is not a constant. */
static bool constant_of(const Analysis *analysis, const PtxOperand *operand, uint32_t *constant)
{
    *constant = (uint32_t)operand->value;
    if (operand->kind != OPERAND_SYMBOL || operand->symbol->space != SPACE_SHARED)
        return operand->kind == OPERAND_IMMEDIATE;
    for (size_t i = 0; i < analysis->object_count; i++) {
        if (analysis->objects[i].name ==
            (operand->symbol->defined ? operand->symbol->name : NULL)) {
            *constant += analysis->objects[i].offset;
            return true;
        }
    }
    return false;
}

static uint32_t operand_zeros(const Analysis *analysis, const PtxInsn *in, unsigned source)
{
    uint32_t constant;

    if (source >= in->src_count)
        return 0;
    if (in->src[source].kind == OPERAND_REGISTER)
        return analysis->zeros[in->src[source].index];
    return constant_of(analysis, &in->src[source], &constant) ? low_zeros(constant) : 0;
}

static bool is_integer_result(const PtxInsn *in)
{
    return in->dst_count == 1 && in->src_count > 0 && type_is_integer(in->types[0]) &&
           type_is_integer(in->src[0].type) && !insn_has(in, MOD_HI) && !insn_has(in, MOD_SAT);
}

static uint32_t result_zeros(const Analysis *analysis, const PtxInsn *in)
{
    uint32_t a = operand_zeros(analysis, in, 0), b = operand_zeros(analysis, in, 1), shift = 0;
    bool by_constant = in->src_count > 1 && constant_of(analysis, &in->src[1], &shift);

    switch (is_integer_result(in) ? in->op : OP_unknown) {
    case OP_mov:
    case OP_cvt:
    case OP_neg:
        return a;
    case OP_add:
    case OP_sub:
    case OP_or:
    case OP_xor:
    case OP_selp:
        return MIN(a, b);
    case OP_and:
        return MAX(a, b);
    case OP_mul:
        return a + b;
    case OP_mad:
        return MIN(a + b, operand_zeros(analysis, in, 2));
    case OP_shl:
        return by_constant ? a + MIN(shift, ALL_BITS) : a;
    case OP_shr:
        return by_constant && shift < a ? a - shift : 0;
    default:
        return 0;
    }
}

/* Starts from the best case and lowers it until nothing changes, so that loops keep alignment. */
static void find_zeros(Analysis *analysis, const PtxFunction *function)
{
    analysis->zeros = arena_allocate(analysis->arena, function->registers.count + 1, 1);
    memset(analysis->zeros, ALL_BITS, function->registers.count);
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (in, function->code) {
            uint32_t zeros = in->dst_count ? result_zeros(analysis, in) : 0;
            for (const PtxOperand *to = in->dst; to && to < in->dst + in->dst_count; to++) {
                if (to->kind == OPERAND_REGISTER && zeros < analysis->zeros[to->index]) {
                    analysis->zeros[to->index] = (uint8_t)zeros;
                    changed = true;
                }
            }
        }
    }
}

static Value fresh_value(Analysis *analysis, uint32_t zeros)
{
    return (Value){++analysis->roots, 0, zeros, analysis->block};
}

static Value value_of(Analysis *analysis, const PtxOperand *operand)
{
    Value value = {.zeros = ALL_BITS, .block = analysis->block};

    if (operand->kind != OPERAND_REGISTER)
        return constant_of(analysis, operand, &value.constant) ? value : fresh_value(analysis, 0);
    Value *known = &analysis->values[operand->index];
    if (known->block != analysis->block)
        *known = fresh_value(analysis, analysis->zeros[operand->index]);
    value = *known;
    value.constant += operand->is_address ? (uint32_t)operand->value : 0;
    return value;
}

static void follow_results(Analysis *analysis, const PtxInsn *in)
{
    bool plain = is_integer_result(in) && !in->guard.kind && in->dst[0].kind == OPERAND_REGISTER &&
                 type_bytes(in->types[0]) >= WORD && type_bytes(in->src[0].type) >= WORD;
    bool adds = plain && in->op == OP_add && in->src[1].kind == OPERAND_IMMEDIATE;

    if (adds || (plain && in->src_count == 1 && (in->op == OP_mov || in->op == OP_cvt))) {
        Value value = value_of(analysis, &in->src[0]);
        value.constant += adds ? (uint32_t)in->src[1].value : 0;
        analysis->values[in->dst[0].index] = value;
        return;
    }
    for (unsigned i = 0; i < in->dst_count; i++)
        if (in->dst[i].kind == OPERAND_REGISTER)
            analysis->values[in->dst[i].index].block = 0;
}

static bool lies_with(const Member *member, const Member *leader, uint32_t width)
{
    return !member->merged && member->address.root == leader->address.root &&
           (member->address.constant ^ leader->address.constant) < width;
}

/* A wide load may fetch one word that nobody wants. Stores must fill theirs, one after another. */
static void try_merge(Analysis *analysis, Member *leader, uint32_t width)
{
    const bool stores = analysis->run_op == OP_st;
    Member *end = analysis->run.items + analysis->run.count;
    uint32_t words = 0;

    if (leader->merged || leader->bytes >= width || leader->address.zeros < low_zeros(width))
        return;
    for (Member *member = leader; member < end; member++) {
        if (lies_with(member, leader, width))
            words |= (lane_bit(member->bytes / WORD) - 1)
                     << member->address.constant % width / WORD;
        else if (stores)
            end = member;
    }
    if (count_lanes(words) < width / WORD - (!stores && width == WIDEST))
        return;
    for (Member *member = end; --member > leader;)
        if (lies_with(member, leader, width))
            member->merged = analysis->merges[member->site].absorbed = true;
    leader->merged = true;
    analysis->merges[leader->site] = (Merge){false, width, leader->address.constant % width};
}

static void end_run(Analysis *analysis)
{
    for (uint32_t width = WIDEST; width > WORD; width /= 2)
        FOR_EACH (member, analysis->run)
            try_merge(analysis, member, width);
    analysis->run.count = 0;
}

/* A rounded division or root branches to a slow path, which ends ptxas's block. */
static bool orders_shared_memory(const PtxInsn *in)
{
    PtxEffects effects = insn_effects(in);
    bool has_slow_path =
        (in->op == OP_div || in->op == OP_sqrt || in->op == OP_rcp) && insn_has(in, MOD_RN);

    return has_slow_path || effects & (EFFECT_ORDERS | EFFECT_JUMPS) ||
           (effects & EFFECT_UPDATES &&
            (insn_space(in) == SPACE_SHARED || insn_space(in) == SPACE_GENERIC ||
             in->qualifiers.source_space == SPACE_SHARED));
}

static void visit(Analysis *analysis, const Site *site)
{
    const PtxInsn *in = site->origin;
    bool moves = (in->op == OP_ld || in->op == OP_st) && insn_space(in) == SPACE_SHARED;
    bool is_plain = moves && !in->guard.kind && !insn_is_strong(in);

    if (is_plain ? in->op != analysis->run_op : orders_shared_memory(in))
        end_run(analysis);
    if (is_plain) {
        uint32_t bytes =
            type_bytes(in->types[0]) * (in->op == OP_ld ? in->dst_count : insn_sources_at(in, 1));
        analysis->run_op = in->op;
        if (bytes >= WORD && bytes <= WIDEST)
            PUSH(analysis->arena, analysis->run, {site->index, bytes, value_of(analysis, in->src)});
    }
    follow_results(analysis, in);
}

Merge *find_merges(Arena *arena, const Kernel *kernel)
{
    Analysis analysis = {arena, kernel->shared, kernel->shared_count,
                         NEW_ARRAY(arena, Merge, kernel->site_count)};
    const PtxFunction *function = NULL;

    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        if (site->function->body.unit->debug)
            continue;
        if (site->function != function || site->origin[-1].op == OP_label) {
            end_run(&analysis);
            analysis.block++;
        }
        if (site->function != function) {
            function = site->function;
            analysis.values = NEW_ARRAY(arena, Value, function->registers.count + 1);
            find_zeros(&analysis, function);
        }
        visit(&analysis, site);
    }
    end_run(&analysis);
    return analysis.merges;
}
