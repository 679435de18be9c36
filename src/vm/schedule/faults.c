/* One record for each kind of fault at each site, whatever the order in which blocks ran. */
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
    int64_t farthest = MAX(known->farthest, fault->farthest);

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

void warp_fault(Warp *w, const Insn *in, Mask lanes, Fault fault)
{
    Launch *launch = w->block->launch;
    Fault *known = NULL;
    Error error;

    fault.site = in->site;
    fault.count = count_lanes(lanes);
    fault.block = w->block->index;
    fault.thread = w->index * WARP_SIZE + first_lane(lanes);
    pthread_mutex_lock(&launch->lock);
    FOR_EACH (other, launch->faults)
        if (other->site == fault.site && other->kind == fault.kind)
            known = other;
    if (known)
        merge_fault(known, &fault);
    else if (!arena_try(&launch->arena, &error, add_fault, &(Addition){launch, &fault}))
        launch_fail(launch, FAULT_NO_MEMORY);
    pthread_mutex_unlock(&launch->lock);
    if (fails_launch(fault.kind))
        launch_fail(launch, fault.kind);
}

Step warp_fail(Warp *w, const Insn *in, Mask lanes, FaultKind kind)
{
    warp_fault(w, in, lanes, (Fault){kind});
    return warp_exit(w, in, lanes);
}

static _Atomic bool interrupted;

void launches_interrupt(void)
{
    interrupted = true;
}

bool launch_is_ending(const Launch *launch)
{
    return interrupted || launch->failure != FAULT_NONE;
}

bool launches_are_interrupted(void)
{
    return interrupted;
}
