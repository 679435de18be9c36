/* ptxas puts a short conditional under a predicate: every warp issues all of it, and none jumps. */
#include "profile/ptxas/machine_code.h"

#define MOST_PREDICATED_SLOTS 7.0 /* on each side of the condition */
enum { MOST_BRANCHES = 8 };

static bool jumps_forward(const MachineCode *code, uint32_t site)
{
    return code->sites[site].target != NO_SITE && code->sites[site].target > site;
}

/* Where all the paths from the branch have met again; or NO_SITE if they are too long. */
static uint32_t short_way_to_join(const MachineCode *code, uint32_t branch)
{
    uint32_t join = code->sites[branch].target;
    double slots = 0;
    int branches = 0;

    for (uint32_t site = branch + 1; site < join; site++) {
        if (code->sites[site].loop != code->sites[branch].loop)
            return NO_SITE;
        if (jumps_forward(code, site) && ++branches <= MOST_BRANCHES) {
            join = MAX(join, code->sites[site].target);
            slots = insn_at(code, site)->guard.kind ? slots : 0;
        } else if (operation_at(code, site)->flow == FLOW_BRANCHES ||
                   (slots += operation_at(code, site)->slots) > MOST_PREDICATED_SLOTS) {
            return NO_SITE;
        }
    }
    return join;
}

void predicate_branches(MachineCode *code)
{
    for (uint32_t branch = 0; branch < code->kernel->site_count; branch++) {
        uint32_t join = jumps_forward(code, branch) && insn_at(code, branch)->guard.kind
                            ? short_way_to_join(code, branch)
                            : NO_SITE;
        if (join == NO_SITE)
            continue;
        for (uint32_t site = branch; site < join; site++) {
            code->sites[site].issuer = branch;
            if (jumps_forward(code, site))
                code->sites[site].operation = OPERATION_NOTHING;
        }
        branch = join - 1;
    }
    for (uint32_t site = 0; site < code->kernel->site_count; site++)
        code->sites[site].is_joined =
            !site || code->kernel->sites[site].function != code->kernel->sites[site - 1].function;
    for (uint32_t site = 0; site < code->kernel->site_count; site++)
        if (code->sites[site].target != NO_SITE && code->sites[site].operation != OPERATION_NOTHING)
            code->sites[code->sites[site].target].is_joined = true;
}
