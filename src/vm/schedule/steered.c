/* The schedule of a launch that a debugger steers. Left alone, it is the usual one. */
#include "vm/warp.h"

void choose_steering(Block *first, uint64_t cluster)
{
    const Launch *launch = first->launch;
    bool is_steered = launch->steering->steers(launch->observer_states[launch->steerer], cluster);

    FOR_PEERS(peer, first)
    {
        peer->is_steered = is_steered;
        for (uint32_t i = 0; i < launch->info.warp_count; i++)
            peer->warps[i].observed = observed_in(peer);
    }
}

static bool can_step(Warp *w)
{
    if (!(w->block->runnable >> w->index & 1))
        return false;
    if (!warp_choose_lanes(w))
        w->block->runnable &= ~lane_bit(w->index);
    return w->running;
}

/* Null unless it, or a warp that it may be waiting for, can run. */
static Warp *favourite(Warp *own)
{
    const Steering *steering = own->launch->steering;
    Block *block = steering->favoured;
    Warp *wanted = block ? &block->warps[steering->favoured_warp] : NULL;

    if (!wanted || wanted == own || can_step(wanted))
        return wanted;
    FOR_PEERS(peer, block)
    FOR_ACTIVE (index, peer->runnable)
        if (&peer->warps[index] == own || can_step(&peer->warps[index]))
            return &peer->warps[index];
    return NULL;
}

static Warp *choose_warp(Warp *own)
{
    Warp *wanted = favourite(own);

    return wanted ? wanted : own;
}

void steer(Warp *own)
{
    const Launch *launch = own->launch;
    Steering *steering = launch->steering;
    Warp *w = choose_warp(own);
    void *slot = w->block->slots[launch->steerer];
    Mask active = w->running & (*(const Mask *)reg(w, w->pc->guard) ^ w->pc->flip);
    Trace step = {w->pc->site, w->index, w->running, active, w->banks};

    steering->before_step(slot, &step);
    if (launch_is_abandoned(launch) || choose_warp(own) != w)
        return;
    if (steering->patience && favourite(own)) {
        steering->patience--;
        warp_refuel(w);
    }
    steering->step(slot, &step);
    warp_step(w);
    steering->after_step(slot, &step);
    if (w->fuel < 0 && !launches_are_seeded())
        warp_hold_siblings(w);
}

void run_steered_warps(Block *block)
{
    for (Warp *latest = NULL; block->runnable && !launch_is_abandoned(block->launch);) {
        Warp *w = &block->warps[first_lane(block->runnable)];
        if (w != latest)
            warp_refuel(latest = w);
        if (can_step(w))
            steer(w);
    }
}
