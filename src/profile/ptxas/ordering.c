/* Between two branches, ptxas issues each instruction as early as its operands and the accesses
 * before it allow. So loads go out together, and independent chains interleave. */
#include "profile/ptxas/machine_code.h"

#include <math.h>
#include <stdlib.h>

/* The latencies that it plans for. */
enum { GLOBAL_CYCLES = 500, SHARED_CYCLES = 30 };
/* It unrolls again, by the same factor, a counted loop that nvcc has unrolled. */
enum { UNROLLING = 4, LONGEST_UNROLLED_LOOP = 64 };

typedef struct {
    double start;
    uint32_t site;
} Placed;

/* When the latest accesses start that a later one may not pass. */
typedef struct {
    double store, any;
} Accesses;

static int earlier_first(const void *a, const void *b)
{
    const Placed *first = a, *second = b;

    return first->start != second->start ? (first->start < second->start ? -1 : 1)
                                         : (first->site < second->site ? -1 : 1);
}

static bool is_access(const MachineCode *code, uint32_t site)
{
    return operation_at(code, site)->wait == WAITS_FOR_MEMORY;
}

static bool writes(const PtxInsn *in)
{
    return insn_effects(in) & EFFECT_WRITES || insn_category(in) == CATEGORY_MATRIX_STORE;
}

static double planned_latency(const MachineCode *code, uint32_t site)
{
    return may_load_global(insn_at(code, site)) ? GLOBAL_CYCLES
           : is_access(code, site)              ? SHARED_CYCLES
                                                : operation_at(code, site)->latency;
}

/* Two accesses of one space may be to the same bytes, unless the load is of read-only data. */
static double after_accesses(const PtxInsn *in, double start, Accesses spaces[SPACE_CODE])
{
    Accesses *before = &spaces[insn_space(in) == SPACE_GENERIC ? SPACE_GLOBAL : insn_space(in)];
    bool is_ordered = writes(in) || insn_is_strong(in);

    if (in->qualifiers.proxy == PROXY_READ_ONLY || in->qualifiers.proxy == PROXY_TEXTURE)
        return start;
    start = fmax(start, is_ordered ? before->any : before->store);
    before->any = fmax(before->any, start);
    before->store = is_ordered ? start : before->store;
    return start;
}

static void order_run(const MachineCode *code, uint32_t first, uint32_t end, Placed *placed)
{
    Accesses spaces[SPACE_CODE] = {0};

    for (uint32_t site = first; site < end; site++) {
        const MachineSite *machine = &code->sites[site];
        double start = machine->issuer != site ? placed[machine->issuer].start : 0;
        for (uint32_t i = 0; i < machine->producer_count; i++) {
            uint32_t producer = machine->producers[i];
            if (producer >= first && producer < site)
                start = fmax(start, placed[producer].start + planned_latency(code, producer));
        }
        if (is_access(code, site))
            start = after_accesses(insn_at(code, site), start, spaces);
        placed[site] =
            (Placed){operation_at(code, site)->flow == FLOW_BRANCHES ? INFINITY : start, site};
    }
    qsort(placed + first, end - first, sizeof *placed, earlier_first);
    for (uint32_t at = first; at < end; at++)
        code->order[at] = placed[at].site;
}

static bool counts_down(const PtxInsn *in)
{
    return in->op == OP_add && in->src[1].kind == OPERAND_IMMEDIATE &&
           (int32_t)in->src[1].value == -UNROLLING;
}

static uint32_t unrolling_of(const MachineCode *code, const Loop *loop)
{
    bool is_counted = false;

    if (loop->latch - loop->head > LONGEST_UNROLLED_LOOP)
        return 1;
    for (uint32_t site = loop->head; site < loop->latch; site++) {
        const PtxInsn *in = insn_at(code, site);
        if (operation_at(code, site)->flow == FLOW_BRANCHES)
            return 1;
        is_counted |= counts_down(in);
    }
    return is_counted ? UNROLLING : 1;
}

/* Zero if a turn's loads must follow the last turn's stores, or what it loaded. */
static uint32_t words_loaded_ahead(const MachineCode *code, const Loop *loop)
{
    uint32_t words = 0;

    for (uint32_t site = loop->head; site < loop->latch; site++) {
        const MachineSite *machine = &code->sites[site];
        if (is_access(code, site) && writes(insn_at(code, site)))
            return 0;
        for (uint32_t i = 0; i < machine->producer_count; i++)
            if (machine->producers[i] >= site && is_access(code, machine->producers[i]))
                return 0;
        words += is_access(code, site) ? result_words(insn_at(code, site)) : 0;
    }
    return words;
}

static void unroll(MachineCode *code, Loop *loop)
{
    MachineSite *latch = &code->sites[loop->latch];

    if ((loop->unrolling = unrolling_of(code, loop)) == 1)
        return;
    loop->loaded_words = words_loaded_ahead(code, loop);
    for (uint32_t site = loop->head; site < loop->latch; site++) {
        const PtxInsn *in = insn_at(code, site);
        code->sites[site].steps_loop = code->sites[site].is_carried && in->op == OP_add &&
                                       type_is_integer(in->types[0]) &&
                                       in->src[1].kind == OPERAND_IMMEDIATE;
    }
    latch->steps_loop = true;
    if (latch->producer_count && code->sites[latch->producers[0]].loop == loop)
        code->sites[latch->producers[0]].steps_loop = true;
}

void order_issue(Arena *arena, MachineCode *code)
{
    uint32_t count = code->kernel->site_count;
    Placed *placed = NEW_ARRAY(arena, Placed, count);

    code->order = NEW_ARRAY(arena, uint32_t, count);
    for (uint32_t first = 0, site = 0; site < count; site++) {
        Loop *loop = (Loop *)code->sites[site].loop;
        if (ends_loop(code, site))
            unroll(code, loop);
        if (site + 1 == count || code->sites[site + 1].is_joined ||
            operation_at(code, site)->flow == FLOW_BRANCHES) {
            order_run(code, first, site + 1, placed);
            first = site + 1;
        }
    }
}
