#include "profile/ptxas/machine_code.h"

typedef struct {
    VECTOR(uint32_t) definitions; /* sites, in order */
    bool varies, is_loaded;
} Register;

/* The sites of one function. */
typedef struct {
    Arena *arena;
    MachineCode *code;
    const PtxFunction *function;
    uint32_t first, end;
    Register *registers;
} Routine;

#define FOR_SITES(site, routine)                                                                   \
    for (uint32_t site = (routine)->first; (site) < (routine)->end; (site)++)

/* Each block before the target has one label, which is no site. */
static uint32_t target_of(const Routine *routine, const PtxInsn *branch)
{
    uint32_t block = branch->src[0].index;

    return MIN(routine->first + routine->function->blocks.items[block].first - block,
               routine->end - 1);
}

static void find_loops(const Routine *routine)
{
    MachineSite *sites = routine->code->sites;
    Loop *around = NULL;

    for (uint32_t site = routine->end; site-- > routine->first;) {
        const PtxInsn *in = insn_at(routine->code, site);
        while (around && site < around->head)
            around = (Loop *)around->outer;
        uint32_t target = sites[site].target = in->op == OP_bra ? target_of(routine, in) : NO_SITE;
        if (target != NO_SITE)
            sites[target].is_joined = true;
        if (target <= site && (!around || target >= around->head)) {
            if (around)
                around->has_inner = true;
            around = arena_copy(routine->arena, &(Loop){target, site, around, .unrolling = 1},
                                sizeof *around);
        }
        sites[site].loop = around;
    }
}

/* How many of the register's definitions come before the site. */
static size_t definitions_before(const Register *reg, uint32_t site)
{
    size_t low = 0, high = reg->definitions.count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (reg->definitions.items[middle] < site)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_producer(MachineSite *sites, uint32_t site, uint32_t producer)
{
    sites[site].producers[sites[site].producer_count++] = producer;
    sites[producer].uses++;
}

enum { MOST_PRODUCERS_OF_A_SOURCE = 3 };

/* Past a join, a value may come from either side of a branch, or from the loop's turn before. */
static void add_producers(const Routine *routine, uint32_t site, uint32_t join, const Register *reg)
{
    MachineSite *sites = routine->code->sites;
    const uint32_t *definitions = reg->definitions.items;
    size_t before = definitions_before(reg, site);

    if (before)
        add_producer(sites, site, definitions[before - 1]);
    if (before && definitions[before - 1] >= join &&
        !insn_at(routine->code, definitions[before - 1])->guard.kind)
        return;
    if (before > 1)
        add_producer(sites, site, definitions[before - 2]);
    for (const Loop *loop = sites[site].loop; loop; loop = loop->outer) {
        size_t inside = definitions_before(reg, loop->latch + 1);
        if (inside > before) {
            uint32_t producer = definitions[inside - 1];
            add_producer(sites, site, producer);
            if (!sites[producer].is_carried)
                ((Loop *)loop)->carried_words += result_words(insn_at(routine->code, producer));
            sites[producer].is_carried = true;
            return;
        }
    }
}

static void find_producers(const Routine *routine)
{
    uint32_t join = routine->first;

    FOR_SITES (site, routine) {
        const PtxInsn *in = insn_at(routine->code, site);
        FOR_REGISTERS (result, in->dst, in->dst_count)
            PUSH(routine->arena, routine->registers[result->index].definitions, site);
    }
    FOR_SITES (site, routine) {
        const PtxInsn *in = insn_at(routine->code, site);
        join = routine->code->sites[site].is_joined ? site : join;
        routine->code->sites[site].producers =
            NEW_ARRAY(routine->arena, uint32_t, MOST_PRODUCERS_OF_A_SOURCE *(in->src_count + 1UL));
        FOR_REGISTERS (source, in->src, in->src_count)
            add_producers(routine, site, join, &routine->registers[source->index]);
        FOR_REGISTERS (guard, &in->guard, 1)
            add_producers(routine, site, join, &routine->registers[guard->index]);
    }
}

static bool differs_between_lanes(PtxSpecial special)
{
    return special <= SPECIAL_TID_Z || special == SPECIAL_LANEID ||
           (special >= SPECIAL_LANEMASK_EQ && special <= SPECIAL_LANEMASK_GT);
}

static void inherit(const Routine *routine, MachineSite *site, const PtxOperand *source)
{
    const Register *reg =
        source->kind == OPERAND_REGISTER ? &routine->registers[source->index] : NULL;
    bool varies = reg ? reg->varies
                      : source->kind == OPERAND_FRAME || (source->kind == OPERAND_SPECIAL &&
                                                          differs_between_lanes(source->index));

    site->varies |= varies;
    site->is_loaded |= reg && reg->is_loaded;
    site->address_varies |= source->is_address && varies;
    site->address_is_loaded |= source->is_address && reg && reg->is_loaded;
}

/* Returns whether it has learnt anything of a register. */
static bool spread_traits(const Routine *routine, uint32_t index)
{
    const PtxInsn *in = insn_at(routine->code, index);
    MachineSite *site = &routine->code->sites[index];
    bool has_changed = false;

    site->varies |= insn_category(in) == CATEGORY_ATOMIC || insn_is_tensor(in) ||
                    insn_category(in) == CATEGORY_MATRIX_LOAD || in->op == OP_elect;
    site->is_loaded |= insn_effects(in) & EFFECT_READS && insn_space(in) != SPACE_PARAM;
    inherit(routine, site, &in->guard);
    for (unsigned i = 0; i < in->src_count; i++)
        inherit(routine, site, &in->src[i]);
    FOR_REGISTERS (result, in->dst, in->dst_count) {
        Register *reg = &routine->registers[result->index];
        has_changed |= site->varies > reg->varies || site->is_loaded > reg->is_loaded;
        reg->varies |= site->varies;
        reg->is_loaded |= site->is_loaded;
    }
    return has_changed;
}

void trace_dataflow(Arena *arena, MachineCode *code)
{
    const Kernel *kernel = code->kernel;

    code->sites = NEW_ARRAY(arena, MachineSite, kernel->site_count);
    for (uint32_t first = 0, end = 0; first < kernel->site_count; first = end) {
        const PtxFunction *function = kernel->sites[first].function;
        while (end < kernel->site_count && kernel->sites[end].function == function)
            code->sites[end].issuer = end, end++;
        Routine routine = {arena, code, function,
                           first, end,  NEW_ARRAY(arena, Register, function->registers.count + 1)};
        code->sites[first].is_joined = true;
        find_loops(&routine);
        find_producers(&routine);
        for (bool has_changed = true; has_changed;) {
            has_changed = false;
            FOR_SITES (site, &routine)
                has_changed |= spread_traits(&routine, site);
        }
    }
}
