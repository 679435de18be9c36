/* Loops whose turns depend on the schedule. A card runs its warps side by side, so it does not take
 * the turns that the run saw. */
#include "profile/ptxas/machine_code.h"

/* A condition is a few steps from what it tests. Products and the like have more operands. */
enum { FARTHEST_SOURCE = 6, MOST_PRODUCERS = 9 };

static bool is_inside(const Loop *loop, uint32_t site)
{
    return site >= loop->head && site <= loop->latch;
}

static bool has_fixed_address(const MachineCode *code, const Loop *loop, uint32_t site)
{
    const PtxOperand *address = insn_at(code, site)->src;

    for (uint32_t i = 0; address->kind == OPERAND_REGISTER && i < code->sites[site].producer_count;
         i++) {
        uint32_t producer = code->sites[site].producers[i];
        const PtxInsn *in = insn_at(code, producer);
        if (is_inside(loop, producer) && in->dst[0].index == address->index &&
            (code->sites[producer].is_carried || in->op != OP_cvta))
            return false;
    }
    return true;
}

static bool is_constant(const MachineCode *code, uint32_t site, unsigned source)
{
    const PtxOperand *operand = &insn_at(code, site)->src[source];

    for (uint32_t i = 0; operand->kind == OPERAND_REGISTER && i < code->sites[site].producer_count;
         i++) {
        const MachineSite *producer = &code->sites[code->sites[site].producers[i]];
        if (insn_at(code, code->sites[site].producers[i])->dst[0].index == operand->index &&
            (producer->is_loaded || producer->varies))
            return false;
    }
    return true;
}

static LoopRole role_of_access(const MachineCode *code, const Loop *loop, uint32_t site)
{
    const PtxInsn *in = insn_at(code, site);
    bool is_atomic = insn_category(in) == CATEGORY_ATOMIC;
    bool is_fixed = has_fixed_address(code, loop, site);

    if (insn_category(in) == CATEGORY_MBARRIER_WAIT ||
        (in->op == OP_ld && insn_is_strong(in) && is_fixed))
        return loop->has_inner ? LOOP_WORKS : LOOP_POLLS;
    if (is_atomic && is_fixed && insn_has(in, MOD_CAS) && !is_constant(code, site, 1))
        return LOOP_RETRIES;
    if (is_atomic && is_fixed && (insn_has(in, MOD_CAS) || insn_has(in, MOD_EXCH)))
        return LOOP_LOCKS;
    if (is_atomic && is_fixed && in->src[1].kind == OPERAND_IMMEDIATE && !in->src[1].value)
        return LOOP_POLLS;
    return is_atomic || insn_space(in) == SPACE_SHARED ? LOOP_TAKES_TASKS : LOOP_WORKS;
}

/* By the nearest access of the loop that the site's value comes from. */
static LoopRole role_behind(const MachineCode *code, const Loop *loop, uint32_t site, int depth)
{
    const MachineSite *machine = &code->sites[site];
    const PtxInsn *in = insn_at(code, site);

    if (insn_effects(in) & (EFFECT_READS | EFFECT_ORDERS) && in->src_count &&
        in->src[0].is_address && insn_space(in) != SPACE_PARAM)
        return role_of_access(code, loop, site);
    if (depth == FARTHEST_SOURCE || machine->producer_count > MOST_PRODUCERS)
        return LOOP_WORKS;
    for (uint32_t i = 0; i < machine->producer_count; i++) {
        LoopRole role = is_inside(loop, machine->producers[i]) && machine->producers[i] != site
                            ? role_behind(code, loop, machine->producers[i], depth + 1)
                            : LOOP_WORKS;
        if (role != LOOP_WORKS)
            return role;
    }
    return LOOP_WORKS;
}

static LoopRole role_of(const MachineCode *code, const Loop *loop)
{
    LoopRole role = LOOP_WORKS;
    bool draws_tickets = false, stores = false;

    for (uint32_t site = loop->head; site <= loop->latch; site++) {
        const PtxInsn *in = insn_at(code, site);
        uint32_t target = code->sites[site].target;
        bool leaves = site == loop->latch || (target != NO_SITE && target > loop->latch);
        draws_tickets |= in->op == OP_atom && code->sites[site].uses &&
                         insn_space(in) != SPACE_SHARED &&
                         (insn_has(in, MOD_ADD) || insn_has(in, MOD_INC));
        stores |= in->op == OP_st && !in->implicit;
        if (leaves && role == LOOP_WORKS)
            role = role_behind(code, loop, site, 0);
    }
    return (role == LOOP_TAKES_TASKS && !draws_tickets) || (role == LOOP_POLLS && stores)
               ? LOOP_WORKS
               : role;
}

void find_loop_roles(MachineCode *code)
{
    for (uint32_t site = 0; site < code->kernel->site_count; site++) {
        Loop *loop = (Loop *)code->sites[site].loop;
        if (ends_loop(code, site))
            loop->role = role_of(code, loop);
    }
}
