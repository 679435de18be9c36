/* Passing events on to the observers that want them. */
#include "vm/schedule/probe.h"

void listeners_add(Launch *launch, unsigned index)
{
    const Observer *observer = launch->observers.items[index];
    Interests interests = {observer->spaces, observer->sync ? lowest_lanes(SYNC_KINDS) : 0};
    Listeners *listeners = &launch->listeners;
    unsigned bit = lane_bit(index);

    if (observer->narrow_interests)
        observer->narrow_interests(launch->observer_states[index], &interests);
    FOR_ACTIVE (space, interests.spaces)
        listeners->accesses[space] |= bit;
    FOR_ACTIVE (kind, interests.syncs)
        listeners->syncs[kind] |= bit;
    listeners->stores |= observer->store ? bit : 0;
    listeners->block_starts |= observer->begin_block ? bit : 0;
    listeners->block_ends |= observer->end_block ? bit : 0;
    listeners->episodes |= interests.judges_episodes ? bit : 0;
    listeners->views |= observer->view ? bit : 0;
    listeners->steps |= observer->add_steps ? bit : 0;
    listeners->extents |= observer->extent ? bit : 0;
    listeners->repeats |= observer->repeat ? bit : 0;
    listeners->attentions |= observer->attention ? bit : 0;
    listeners->site_times = interests.site_times ? interests.site_times : listeners->site_times;
    listeners->period = MAX(listeners->period, interests.period);
    if (interests.steering) {
        launch->steering = interests.steering;
        launch->steerer = index;
    }
    listeners->need_interpreter |=
        interests.needs_interpreter || (observer->traces_every_warp && !observer->add_steps);
    launch->observed |=
        interests.spaces | (observer->store ? 1 << SPACE_GLOBAL | 1 << SPACE_SHARED : 0);
    launch->traced |= observer->traces_every_warp ? bit : 0;
}

Wishes tell_one_of_access(Warp *w, const Access *access, unsigned observer)
{
    Wishes wishes = w->launch->observers.items[observer]->access(w->block->slots[observer], access);

    if (wishes & WISH_TRACE)
        start_tracing(w, observer);
    if (wishes & WISH_END)
        w->awaits_end |= lane_bit(observer);
    return wishes;
}

void tell_of_store(const Block *block, const Site *site, uint32_t warp, Mask lanes,
                   unsigned observers)
{
    FOR_ACTIVE (i, observers)
        block->launch->observers.items[i]->store(block->slots[i], site, warp, lanes);
}

void tell_of_sync(Warp *w, const Sync *sync, unsigned observers)
{
    FOR_ACTIVE (i, observers) {
        w->launch->observers.items[i]->sync(w->block->slots[i], sync);
        if (UNLIKELY(sync->wants_trace && *sync->wants_trace)) {
            *sync->wants_trace = false;
            start_tracing(w, i);
        }
    }
}

void tell_access(Warp *w, const Insn *in, const Access *access)
{
    const Listeners *listeners = &w->launch->listeners;

    if (UNLIKELY(w->traced & TRACED_BY_PROBE))
        probe_access(w, in, access);
    if (w->block->relay) {
        w->block->relay->access(w, access);
        return;
    }
    FOR_ACTIVE (i, listeners->accesses[access->space])
        tell_one_of_access(w, access, i);
    if (is_told_as_store(access))
        tell_of_store(w->block, access->site, w->index, access->active, listeners->stores);
    if (UNLIKELY(w->block->is_steered))
        w->launch->steering->access(w->block->slots[w->launch->steerer], access);
}

void tell_access_ended(Warp *w)
{
    FOR_ACTIVE (i, w->awaits_end)
        w->launch->observers.items[i]->end_access(w->block->slots[i]);
    w->awaits_end = 0;
}

void tell_sync(Warp *w, Sync *sync)
{
    sync->warp = w->index;
    if (w->block->relay)
        w->block->relay->sync(w, sync);
    else
        tell_of_sync(w, sync, w->launch->listeners.syncs[sync->kind]);
    if (UNLIKELY(w->block->is_steered))
        w->launch->steering->sync(w->block->slots[w->launch->steerer], sync);
}

void tell_steps(const Block *block, const Site *site, const Steps *steps)
{
    FOR_ACTIVE (i, block->launch->listeners.steps)
        block->launch->observers.items[i]->add_steps(block->slots[i], site, steps);
}

void take_back_step(const Warp *w, const Site *site, Mask lanes)
{
    const Launch *launch = w->launch;

    tell_steps(w->block, site, &(Steps){-1, -(uint64_t)count_lanes(~lanes)});
    FOR_ACTIVE (i, launch->listeners.steps) {
        WarpTime *time = &launch->observers.items[i]->warp_times(w->block->slots[i])[w->index];
        time->cycles -= launch->listeners.site_times[site->index].cycles;
        time->waits -= launch->listeners.site_times[site->index].waits;
    }
}

void tell_weight(const Block *block, uint64_t times)
{
    FOR_ACTIVE (i, block->launch->listeners.repeats)
        block->launch->observers.items[i]->repeat(block->slots[i], times);
}

void tell_odd_value(Warp *w, OddValue value)
{
    const Observers *observers = &w->launch->observers;

    value.warp = w->index;
    value.banks = w->banks;
    for (unsigned i = 0; value.lanes && i < observers->count; i++)
        if (observers->items[i]->odd_value && !fails_trial(w->block) &&
            observers->items[i]->odd_value(w->block->slots[i], &value))
            start_tracing(w, i);
}

void tell_block_begins(Block *block)
{
    block->attention = ATTEND_AS_USUAL;
    FOR_ACTIVE (i, block->launch->listeners.attentions)
        block->attention |=
            block->launch->observers.items[i]->attention(block->slots[i], block->index);
    if (block->attention & ATTEND_TO_ARREARS && block->frame)
        block->tell_arrears(block->frame);
    FOR_ACTIVE (i, block->launch->listeners.block_starts)
        block->launch->observers.items[i]->begin_block(block->slots[i], block->index);
}

void tell_block_ends(const Block *block)
{
    FOR_ACTIVE (i, block->launch->listeners.block_ends)
        block->launch->observers.items[i]->end_block(block->slots[i]);
}
