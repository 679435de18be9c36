/* What must happen one after another, however much of the card is free. */
#include "profile/estimate/model.h"

#include <math.h>

/* Rivals that try in vain slow the one that succeeds. */
#define RIVALRY 1.3

/* From taking the lock to the atomic or the strong store that gives it up. */
static double holding_time(const Model *model, const Loop *loop)
{
    const MachineCode *code = &model->recording->plan->code;
    double waited = 0;

    for (uint32_t site = loop->head; site < code->kernel->site_count; site++) {
        const PtxInsn *in = insn_at(code, site);
        for (Wait wait = 0; wait < WAIT_KINDS; wait++)
            waited += model->sites[site].waited[wait];
        if (site > loop->latch && (insn_category(in) == CATEGORY_ATOMIC ||
                                   (in->op == OP_st && order_releases(in->qualifiers.order))))
            break;
    }
    return ratio(waited, model->sites[loop->head].runs);
}

/* Each success at an address sends all its rivals round again. */
static double contested_cycles(const Model *model)
{
    const Recording *recording = model->recording;
    const MachineCode *code = &recording->plan->code;
    double cycles = 0;

    for (uint32_t site = 0; site < code->kernel->site_count; site++) {
        const Loop *loop = code->sites[site].loop;
        if (!is_contested(code, site) || !model->sites[site].is_global)
            continue;
        cycles += model->sites[site].runs * (loop->role == LOOP_LOCKS
                                                 ? holding_time(model, loop)
                                                 : RIVALRY * model->timing->atomic_latency);
    }
    return ratio(cycles, (double)recording->hot_spots->contested_requests) *
           above_chance(recording->hot_spots->contested_words);
}

double serial_cycles(const Model *model)
{
    const HotSpots *spots = model->recording->hot_spots;

    if (!spots)
        return 0;
    double passes = fmax(hottest(spots->slices) * model->timing->slice_pass,
                         hottest(spots->float_sectors) * model->timing->float_pass);
    return fmax(passes, contested_cycles(model));
}
