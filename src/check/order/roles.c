#include "check/order/roles.h"

#include "base/text.h"
#include "check/notes.h"

#include <stdlib.h>

/* What a register's value can go on to decide. */
enum { DECIDES_BRANCH = 1, DECIDES_LOOP = 2 };

static bool touches_memory(const PtxInsn *in)
{
    return ptx_ops[in->op].effects & EFFECT_UPDATES || (in->src_count && in->src[0].is_address);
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
        if (code[at].guard.kind && ptx_ops[code[at].op].effects & (EFFECT_JUMPS | EFFECT_ENDS))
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
    return in->op == OP_ld && insn_has(in, MOD_VOLATILE);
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

static Role role_of(const PtxInsn *in)
{
    bool is_fence = in->op == OP_membar || in->op == OP_fence;
    const char *name = ptx_ops[in->op].spelling;
    bool releases = is_fence || insn_has(in, MOD_RELEASE) || insn_has(in, MOD_ACQ_REL);
    bool strong = releases || in->op == OP_atom || in->op == OP_red || insn_has(in, MOD_VOLATILE) ||
                  insn_has(in, MOD_RELAXED) || insn_has(in, MOD_ACQUIRE);

    if (strstr(name, "mbarrier"))
        return (Role){.is_ignored = true};
    return (Role){.strong_in_global = strong,
                  .strong_in_shared = strong,
                  .releases = releases,
                  .block_scope = insn_has(in, MOD_CTA) || insn_has(in, MOD_CLUSTER),
                  .adds = insn_has(in, MOD_ADD) || insn_has(in, MOD_INC) || insn_has(in, MOD_DEC),
                  .is_async = starts_with(name, "cp.async")};
}

static void note_store(Roles *roles, const PtxInsn *in)
{
    PtxSpace space = insn_space(in);
    unsigned bytes = type_bytes(in->types[0]) * (in->op == OP_st ? insn_sources_at(in, 1) : 1);

    if (ptx_ops[in->op].effects & EFFECT_WRITES && bytes && !in->implicit &&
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
        roles->fences |= role->releases;
        roles->fences_grid |= role->releases && !role->block_scope;
        if (!touches_memory(site->origin))
            continue;
        if (is_volatile_load(site->origin))
            judge_volatile_load(role, site, &decisions);
        roles->signals |= role->strong_in_global &&
                          (site->origin->op == OP_ld || site->origin->op == OP_st) &&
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
