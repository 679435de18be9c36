/* One record for each kind of fault at each site, whatever the order in which blocks ran. */
#include "vm/memory/addresses.h"
#include "vm/warp.h"

typedef struct {
    Launch *launch;
    const Fault *fault;
} Addition;

static void add_fault(void *argument)
{
    const Addition *addition = argument;
    PUSH(&addition->launch->arena, addition->launch->faults, *addition->fault);
}

static void merge_fault(Fault *known, const Fault *fault)
{
    uint64_t count = known->count + fault->count;
    int64_t farthest =
        is_same_object(known, fault) ? MAX(known->farthest, fault->farthest) : FARTHEST_UNKNOWN;

    if (fault->block < known->block ||
        (fault->block == known->block && fault->thread < known->thread))
        *known = *fault;
    known->count = count;
    known->farthest = farthest;
}

void launch_fail(Launch *launch, FaultKind kind)
{
    FaultKind earlier = launch->failure;

    while (kind < earlier && !atomic_compare_exchange_weak(&launch->failure, &earlier, kind)) {
    }
}

static void note_caller(Fault *fault, const Site *caller)
{
    for (int i = 0; i < MOST_CALLERS && caller; i++) {
        if (!fault->callers[i])
            fault->callers[i] = caller;
        if (fault->callers[i] == caller)
            return;
    }
}

/* Each frame starts with the number of the call that made it, which a wild store may have spoilt.
 */
bool warp_unwind(const Warp *w, unsigned lane, StackFrame *frame)
{
    const Program *program = w->launch->program;
    uint32_t stack_bytes = w->launch->info.stack_bytes, start = frame_offset(frame->base), link;

    if (frame->site->function->is_kernel || start + sizeof link > stack_bytes)
        return false;
    memcpy(&link, w->stacks + (size_t)lane * stack_bytes + start, sizeof link);
    const Insn *call = link < program->kernel.site_count ? &program->code[link] : NULL;
    if (!call || call->site->origin->op != OP_call || call->mode > start ||
        (!call->mode && !call->site->function->is_kernel))
        return false;
    *frame = (StackFrame){call->site, frame->base - frame_step(call->mode)};
    return true;
}

static void find_callers(const Warp *w, unsigned lane, Fault *fault)
{
    if (fault->site->function->is_kernel)
        return;
    StackFrame frame = {fault->site, ((const uint64_t *)reg(w, REF_FRAME))[lane]};
    while (warp_unwind(w, lane, &frame))
        note_caller(fault, frame.site);
}

void warp_fault(Warp *w, const Insn *in, Mask lanes, Fault fault)
{
    Launch *launch = w->block->launch;
    Fault *known = NULL;
    Error error;

    if (fails_trial(w->block))
        return;
    fault.site = in->site;
    fault.count = count_lanes(lanes);
    fault.block = w->block->index;
    fault.thread = w->index * WARP_SIZE + first_lane(lanes);
    find_callers(w, first_lane(lanes), &fault);
    if (w->block->is_steered)
        launch->steering->faulted(w->block->slots[launch->steerer], &fault);
    pthread_mutex_lock(&launch->lock);
    FOR_EACH (other, launch->faults)
        if (other->site == fault.site && other->kind == fault.kind &&
            memcmp((const void *)other->callers, (const void *)fault.callers,
                   sizeof fault.callers) == 0)
            known = other;
    if (known)
        merge_fault(known, &fault);
    else if (!arena_try(&launch->arena, &error, add_fault, &(Addition){launch, &fault}))
        launch_fail(launch, FAULT_NO_MEMORY);
    pthread_mutex_unlock(&launch->lock);
    if (fails_launch(fault.kind))
        launch_fail(launch, fault.kind);
}

Step warp_misuse(Warp *w, const Insn *in, Mask lanes, Misuse misuse, uint64_t value)
{
    warp_fault(w, in, lanes, (Fault){fault_of_misuse(misuse), .address = value, .misuse = misuse});
    return warp_exit(w, in, lanes);
}

Step warp_fail(Warp *w, const Insn *in, Mask lanes, FaultKind kind)
{
    warp_fault(w, in, lanes, (Fault){kind});
    return warp_exit(w, in, lanes);
}

static _Atomic bool interrupted;
static const _Atomic bool *outside_flag = &interrupted;

void launches_interrupt(void)
{
    interrupted = true;
}

void launches_interrupt_when(const _Atomic bool *flag)
{
    outside_flag = flag;
}

/* A rerun may be showing where an interruption found its original. */
bool launch_is_interrupted(const Launch *launch)
{
    return launch->rerun ? launch_is_abandoned(launch) : interrupted || *outside_flag;
}

bool launch_is_ending(const Launch *launch)
{
    return launch_is_interrupted(launch) || launch->failure != FAULT_NONE;
}
