#include "check/order/roles.h"

#include "check/common/notes.h"

#include <stdlib.h>

/* What a register's value can go on to decide. */
enum { DECIDES_BRANCH = 1, DECIDES_LOOP = 2 };

static bool touches_memory(const PtxInsn *in)
{
    return insn_effects(in) & EFFECT_UPDATES || (in->src_count && in->src[0].is_address);
}

static uint32_t target_of(const PtxFunction *function, const PtxInsn *branch)
{
    return function->blocks.items[branch->src[0].index].first;
}

/* A loop is contiguous, so a branch leaves one if it jumps back, or over a jump back that spans it.
 */
static bool controls_loop(const PtxFunction *function, uint32_t at)
{
    const PtxInsn *code = function->code.items;
    uint32_t end =
        code[at].op == OP_bra ? target_of(function, &code[at]) : (uint32_t)function->code.count;

    for (uint32_t i = at + 1; i < end; i++)
        if (code[i].op == OP_bra && target_of(function, &code[i]) <= at)
            return true;
    return end <= at;
}

static bool mark(uint8_t *decides, const PtxOperand *operand, uint8_t what)
{
    if (operand->kind != OPERAND_REGISTER || !(what & ~decides[operand->index]))
        return false;
    decides[operand->index] |= what;
    return true;
}

static uint8_t results_decide(const PtxInsn *in, const uint8_t *decides)
{
    uint8_t what = 0;

    for (unsigned i = 0; i < in->dst_count; i++)
        what |= in->dst[i].kind == OPERAND_REGISTER ? decides[in->dst[i].index] : 0;
    return what;
}

/* A value that is passed to another function may decide anything. */
static void trace_decisions(const PtxFunction *function, uint8_t *decides)
{
    const PtxInsn *code = function->code.items;

    for (uint32_t at = 0; at < function->code.count; at++) {
        if (code[at].guard.kind && insn_effects(&code[at]) & (EFFECT_JUMPS | EFFECT_ENDS))
            mark(decides, &code[at].guard,
                 DECIDES_BRANCH | controls_loop(function, at) * DECIDES_LOOP);
        for (unsigned i = 1; code[at].op == OP_st && code[at].implicit && i < code[at].src_count;
             i++)
            mark(decides, &code[at].src[i], DECIDES_BRANCH | DECIDES_LOOP);
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (const PtxInsn *in = code + function->code.count; in-- > code;)
            for (unsigned i = 0; i < in->src_count; i++)
                changed |= !in->src[i].is_address &&
                           mark(decides, &in->src[i], results_decide(in, decides));
    }
}

static bool is_volatile_load(const PtxInsn *in)
{
    return insn_category(in) == CATEGORY_LOAD && in->qualifiers.order == ORDER_VOLATILE;
}

/* The compiler may peel a wait's first load off its loop; that one has the same line or address. */
static bool has_waiting_twin(const PtxFunction *function, const PtxInsn *load,
                             const uint8_t *decides)
{
    const PtxOperand *address = &load->src[0];

    FOR_EACH (in, function->code) {
        if (!is_volatile_load(in) || !(results_decide(in, decides) & DECIDES_LOOP))
            continue;
        if ((in->src[0].index == address->index && in->src[0].symbol == address->symbol &&
             in->src[0].value == address->value) ||
            (in->location && load->location && in->location->line == load->location->line))
            return true;
    }
    return false;
}

typedef struct {
    const PtxFunction *function;
    uint8_t *decides;
} Decisions;

static void judge_volatile_load(Role *role, const Site *site, Decisions *known)
{
    if (known->function != site->function) {
        free(known->decides);
        *known = (Decisions){site->function, calloc(site->function->registers.count + 1, 1)};
        if (known->decides)
            trace_decisions(site->function, known->decides);
    }
    if (!known->decides)
        return;
    role->strong_in_global = results_decide(site->origin, known->decides);
    role->strong_in_shared =
        role->strong_in_global && has_waiting_twin(site->function, site->origin, known->decides);
}

static Role ordering_role(const PtxInsn *in, bool releases)
{
    PtxScope scope = in->qualifiers.scope;

    return (Role){.strong_in_global = insn_is_strong(in),
                  .strong_in_shared = insn_is_strong(in),
                  .releases = releases,
                  .block_scope = scope == SCOPE_CTA || scope == SCOPE_CLUSTER,
                  .adds = insn_has(in, MOD_ADD) || insn_has(in, MOD_INC) || insn_has(in, MOD_DEC)};
}

static Role role_of(const PtxInsn *in)
{
    switch (insn_category(in)) {
    case CATEGORY_FENCE:
    case CATEGORY_MEMBAR:
        return ordering_role(in, true);
    case CATEGORY_LOAD:
    case CATEGORY_STORE:
    case CATEGORY_ATOMIC:
    case CATEGORY_ASYNC_STORE:
        return ordering_role(in, order_releases(in->qualifiers.order));
    case CATEGORY_ASYNC_COPY:
    case CATEGORY_BULK_COPY:
        return (Role){.is_async = insn_is_async(in)};
    case CATEGORY_MBARRIER_SETUP:
    case CATEGORY_MBARRIER_COUNT:
    case CATEGORY_MBARRIER_ARRIVE:
    case CATEGORY_MBARRIER_WAIT:
        return (Role){.is_ignored = true};
    /* Their accesses are weak, or their own events say how they order. */
    case CATEGORY_COMPUTE:
    case CATEGORY_MATRIX_MULTIPLY:
    case CATEGORY_MATRIX_TRANSPOSE:
    case CATEGORY_SHUFFLE:
    case CATEGORY_VOTE:
    case CATEGORY_LANE_QUERY:
    case CATEGORY_JUMP:
    case CATEGORY_CALL:
    case CATEGORY_END:
    case CATEGORY_SLEEP:
    case CATEGORY_CACHE_HINT:
    case CATEGORY_MATRIX_LOAD:
    case CATEGORY_MATRIX_STORE:
    case CATEGORY_TEXTURE_FETCH:
    case CATEGORY_TEXTURE_GATHER:
    case CATEGORY_TEXTURE_QUERY:
    case CATEGORY_SURFACE_QUERY:
    case CATEGORY_SURFACE_LOAD:
    case CATEGORY_SURFACE_STORE:
    case CATEGORY_PRINT:
    case CATEGORY_SERVICE:
    case CATEGORY_PROXY_FENCE:
    case CATEGORY_GRID_DEPENDENCY:
    case CATEGORY_COPY_GROUP:
    case CATEGORY_BARRIER:
    case CATEGORY_WARP_BARRIER:
    case CATEGORY_CLUSTER_ARRIVE:
    case CATEGORY_CLUSTER_WAIT:
    case CATEGORY_UNKNOWN:
        break;
    }
    return (Role){0};
}

static void note_store(Roles *roles, const PtxInsn *in)
{
    PtxSpace space = insn_space(in);
    unsigned bytes = type_bytes(in->types[0]) * (in->op == OP_st ? insn_sources_at(in, 1) : 1);

    if (insn_effects(in) & EFFECT_WRITES && bytes && !in->implicit &&
        (space == SPACE_SHARED || space == SPACE_GENERIC))
        roles->shared_shift = MIN(roles->shared_shift, (unsigned)__builtin_ctz(bytes));
}

static void find_roles(const Kernel *kernel, Roles *roles)
{
    Decisions decisions = {0};

    roles->shared_shift = 2;
    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        Role *role = &roles->of[site->index];
        *role = role_of(site->origin);
        roles->fences_grid |= role->releases && !role->block_scope;
        if (!touches_memory(site->origin))
            continue;
        if (is_volatile_load(site->origin))
            judge_volatile_load(role, site, &decisions);
        roles->signals |= role->strong_in_global &&
                          (insn_category(site->origin) == CATEGORY_LOAD ||
                           insn_category(site->origin) == CATEGORY_STORE) &&
                          insn_space(site->origin) != SPACE_SHARED;
        note_store(roles, site->origin);
        roles->memory_sites[role->number = roles->memory_count++] = site;
    }
    roles->signals |= roles->fences_grid;
    free(decisions.decides);
}

const Roles *kernel_roles(const Kernel *kernel)
{
    Roles *roles = kernel->notes[NOTES_RACES];
    size_t head = ROUND_UP(sizeof(Roles) + kernel->site_count * sizeof(Role), sizeof(Site *));

    if (roles || !(roles = calloc(1, head + kernel->site_count * sizeof(Site *))))
        return roles;
    roles->memory_sites = (const Site **)((char *)roles + head);
    find_roles(kernel, roles);
    return keep_note(kernel, NOTES_RACES, roles);
}
