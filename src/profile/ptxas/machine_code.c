#include "profile/ptxas/machine_code.h"

MachineCode machine_code_of(Arena *arena, const Kernel *kernel, const Merge *merges)
{
    MachineCode code = {kernel};

    trace_dataflow(arena, &code);
    find_loop_roles(&code);
    select_operations(&code, merges);
    predicate_branches(&code);
    order_issue(arena, &code);
    return code;
}

size_t machine_code_bytes(const MachineCode *code)
{
    size_t bytes = 0;

    for (uint32_t site = 0; site < code->kernel->site_count; site++)
        bytes += sizeof(MachineSite) + ends_loop(code, site) * sizeof(Loop) +
                 (code->sites[site].producer_count + 1) * sizeof(uint32_t);
    return bytes;
}

/* Each loop is met at its end, after those around it. Returns where the loops end. */
static void *copy_loops(const MachineCode *code, MachineSite *sites, Loop *room)
{
    for (uint32_t site = code->kernel->site_count; site-- > 0;) {
        const Loop *loop = code->sites[site].loop;
        if (ends_loop(code, site)) {
            *room = *loop;
            room->outer = loop->outer ? sites[loop->outer->latch].loop : NULL;
            sites[site].loop = room++;
        } else if (loop) {
            sites[site].loop = sites[loop->latch].loop;
        }
    }
    return room;
}

MachineCode machine_code_copy(const MachineCode *code, void *room)
{
    uint32_t count = code->kernel->site_count;
    MachineSite *sites = memcpy(room, code->sites, count * sizeof *sites);
    uint32_t *order = memcpy(copy_loops(code, sites, (Loop *)(sites + count)), code->order,
                             count * sizeof *order);
    uint32_t *producers = order + count;

    for (MachineSite *site = sites; site < sites + count; site++) {
        site->producers =
            memcpy(producers, site->producers, site->producer_count * sizeof *producers);
        producers += site->producer_count;
    }
    return (MachineCode){code->kernel, sites, order};
}
