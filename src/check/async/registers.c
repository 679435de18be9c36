/* The registers of `wgmma`: nothing else may touch them until its wait, and a `wgmma.fence` must
 * come between their setting and their use.
 *
 * It follows the registers of the PTX. The compiler copies them freely and ptxas takes the copies
 * out again, so a `mov` only passes a register's state on. */
#include "check/async/findings.h"
#include "check/checkers.h"
#include "findings/failure.h"

#include <stdlib.h>

typedef struct {
    const Site *site;    /* the wgmma that has it, or else the instruction that wrote it */
    uint64_t group;      /* of that wgmma, from one; or zero */
    uint64_t written_at; /* the fences before that write, plus one; or zero */
    bool is_accumulator;
    bool is_constant; /* the compiler may have moved its setting past a fence */
} RegisterState;

/* The counts carry on from block to block, so the registers need no clearing. */
typedef struct {
    uint64_t committed, ended, fences;
    bool has_fenced; /* in this block */
    bool is_open;    /* it has fenced since a wait last left nothing in flight */
    RegisterState *registers;
} WarpProducts;

typedef struct {
    const LaunchInfo *info;
    size_t register_count;
    Occurrences found;
    uint32_t first_register[]; /* of each site's function */
} RegisterLaunch;

typedef struct {
    RegisterLaunch *launch;
    uint64_t block;
    Occurrences found;
    WarpProducts warps[];
} RegisterSlot;

typedef struct {
    RegisterSlot *slot;
    const Trace *trace;
    WarpProducts *warp;
    RegisterState *registers; /* of the site's function */
} Step;

static void add_mistake(const Step *step, Mistake mistake, const Site *other)
{
    occurrences_add(
        &step->slot->found,
        &(Occurrence){step->trace->site, other, cause_of((Hazard){mistake}), .count = 1,
                      .block = step->slot->block,
                      .thread = step->trace->warp * WARP_SIZE + first_lane(step->trace->active)});
}

static RegisterState *state_of(const Step *step, const PtxOperand *operand)
{
    return operand->kind == OPERAND_REGISTER ? &step->registers[operand->index] : NULL;
}

static bool is_in_flight(const Step *step, const RegisterState *state)
{
    return state && state->group > step->warp->ended;
}

static void hand_to_product(const Step *step, const PtxOperand *operand, bool is_accumulator)
{
    const WarpProducts *warp = step->warp;
    RegisterState *state = state_of(step, operand);

    if (!state)
        return;
    if (!is_accumulator && state->is_accumulator && is_in_flight(step, state))
        add_mistake(step, MISTAKE_EARLY_ACCUMULATOR, state->site);
    if (warp->has_fenced && state->written_at > warp->fences &&
        !(state->is_constant && warp->is_open))
        add_mistake(step, MISTAKE_NO_PRODUCT_FENCE, state->site);
    *state =
        (RegisterState){step->trace->site, warp->committed + 1, .is_accumulator = is_accumulator};
}

static void multiply(const Step *step, const PtxInsn *in)
{
    unsigned held = insn_sources_at(in, 1);

    if (!step->warp->has_fenced)
        add_mistake(step, MISTAKE_NO_PRODUCT_FENCE, NULL);
    for (unsigned i = 0; held > 1 && i < held; i++)
        hand_to_product(step, &in->src[i], false);
    for (unsigned i = 0; i < in->dst_count; i++)
        hand_to_product(step, &in->dst[i], true);
}

static void move(const Step *step, const PtxInsn *in)
{
    RegisterState moved = {step->trace->site, .written_at = step->warp->fences + 1,
                           .is_constant = true};

    for (unsigned i = 0; i < in->src_count; i++) {
        const RegisterState *source = state_of(step, &in->src[i]);
        if (source && !is_in_flight(step, &moved))
            moved = *source;
    }
    moved.group = moved.is_accumulator ? moved.group : 0;
    for (unsigned i = 0; i < in->dst_count; i++)
        if (state_of(step, &in->dst[i]))
            *state_of(step, &in->dst[i]) = moved;
}

static void compute(const Step *step, const PtxInsn *in)
{
    for (unsigned i = 0; i < in->src_count; i++) {
        const RegisterState *state = state_of(step, &in->src[i]);
        if (is_in_flight(step, state) && state->is_accumulator)
            add_mistake(step, MISTAKE_EARLY_ACCUMULATOR, state->site);
    }
    for (unsigned i = 0; i < in->dst_count; i++) {
        RegisterState *state = state_of(step, &in->dst[i]);
        if (is_in_flight(step, state))
            add_mistake(step,
                        state->is_accumulator ? MISTAKE_EARLY_ACCUMULATOR
                                              : MISTAKE_OPERAND_OVERWRITTEN,
                        state->site);
        if (state)
            *state = (RegisterState){step->trace->site, .written_at = step->warp->fences + 1};
    }
}

static bool on_step(void *state, const Trace *trace)
{
    RegisterSlot *slot = state;
    WarpProducts *warp = &slot->warps[trace->warp];
    const PtxInsn *in = trace->site->origin;
    Step step = {slot, trace, warp,
                 warp->registers + slot->launch->first_register[trace->site->index]};

    if (trace->active && in->op == OP_mov)
        move(&step, in);
    else if (trace->active && in->op != OP_wgmma && !in->implicit)
        compute(&step, in);
    return true;
}

/* A warp's lanes may come to these instructions apart, and then run them as one. */
static void on_sync(void *state, const Sync *sync)
{
    RegisterSlot *slot = state;
    WarpProducts *warp = &slot->warps[sync->warp];
    PtxOp op = sync->site ? sync->site->origin->op : OP_unknown;

    if (op == OP_wgmma && sync->kind == SYNC_COLLECTIVE) {
        Trace trace = {sync->site, sync->warp, sync->lanes, sync->lanes};
        multiply(&(Step){slot, &trace, warp,
                         warp->registers + slot->launch->first_register[sync->site->index]},
                 sync->site->origin);
    } else if (op == OP_wgmma_fence) {
        warp->fences++;
        warp->has_fenced = warp->is_open = true;
    } else if (op == OP_wgmma_commit && sync->kind == SYNC_GROUP_COMMIT) {
        warp->committed++;
    } else if (op == OP_wgmma_wait && sync->kind == SYNC_GROUP_WAIT) {
        warp->ended = MAX(warp->ended, warp->committed - MIN(warp->committed, sync->id));
        warp->is_open &= sync->id > 0;
    }
}

static void begin_block(void *state, uint64_t block)
{
    RegisterSlot *slot = state;

    slot->block = block;
    for (WarpProducts *warp = slot->warps; warp < slot->warps + slot->launch->info->warp_count;
         warp++) {
        warp->ended = ++warp->committed;
        warp->has_fenced = warp->is_open = false;
    }
}

static const Site *first_product(const Kernel *kernel)
{
    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++)
        if (site->origin->op == OP_wgmma)
            return site;
    return NULL;
}

static void *begin_launch(const LaunchInfo *info)
{
    const Kernel *kernel = info->kernel;
    const Site *product = kernel->has_warpgroup_products ? first_product(kernel) : NULL;

    if (product && product->function->body.unit->debug)
        count_unchecked("launches built with -G, which keeps variables in memory, whose wgmma "
                        "registers were not followed");
    if (!product || product->function->body.unit->debug)
        return declined_launch(info);
    RegisterLaunch *launch = calloc(1, sizeof *launch + kernel->site_count * sizeof(uint32_t));
    for (uint32_t i = 0; launch && i < kernel->site_count; i++) {
        const PtxFunction *function = kernel->sites[i].function;
        if (!i || function != kernel->sites[i - 1].function)
            launch->register_count += function->registers.count;
        launch->first_register[i] = launch->register_count - function->registers.count;
        launch->info = info;
    }
    return launch;
}

static void *open_slot(void *state)
{
    RegisterLaunch *launch = state;
    uint32_t warps = launch->info->warp_count;
    RegisterSlot *slot =
        calloc(1, sizeof *slot + warps * (sizeof(WarpProducts) +
                                          launch->register_count * sizeof(RegisterState)));

    for (uint32_t i = 0; slot && i < warps; i++) {
        slot->launch = launch;
        slot->warps[i].registers =
            (RegisterState *)(slot->warps + warps) + i * launch->register_count;
    }
    return slot;
}

static void close_slot(void *launch, void *slot)
{
    occurrences_merge(&((RegisterLaunch *)launch)->found, &((RegisterSlot *)slot)->found);
    free(slot);
}

static void end_launch(void *state)
{
    RegisterLaunch *launch = state;

    report_mistakes(launch->info, &launch->found);
    free(launch);
}

const Observer product_register_observer = {
    .name = "wgmma's registers",
    .traces_every_warp = true,
    .begin_launch = begin_launch,
    .open_slot = open_slot,
    .begin_block = begin_block,
    .step = on_step,
    .sync = on_sync,
    .close_slot = close_slot,
    .end_launch = end_launch,
};
