#include "ptx/shuffle.h"
#include "vm/tier/observed.h"

#include <stdlib.h>

enum { JOURNAL_BYTES = 8 << 10, LARGEST_HANDLER_RECORD = 2 * WARP_SIZE * 32 };

TaintView observed_view(const NativeFrame *frame, PtxSpace space, Allocation *allocation)
{
    const Block *block = frame->block;

    FOR_ACTIVE (i, block->launch->listeners.views)
        return block->launch->observers.items[i]->view(block->slots[i], space, allocation);
    return (TaintView){0};
}

static void renew_views(NativeFrame *frame)
{
    unsigned changes = atomic_load_explicit(&taint_view_changes, memory_order_relaxed);

    if (frame->block->launch->info.shared_bytes)
        frame->shared_shadow =
            shadow_in(observed_view(frame, SPACE_SHARED, NULL), frame->block->shared);
    if (UNLIKELY(changes != frame->observed->view_changes))
        shut_windows(frame);
    frame->observed->view_changes = changes;
}

static void tell_loads_if_any(NativeFrame *frame)
{
    if (frame->journals[JOURNAL_GLOBAL].next != frame->journals[JOURNAL_GLOBAL].start)
        tell_global_loads(frame);
}

void observed_before_step(NativeFrame *frame)
{
    tell_loads_if_any(frame);
    if (!frame->observed->judges)
        flush_episode(frame);
}

void observed_after_step(NativeFrame *frame)
{
    renew_views(frame);
}

static void relay_store(NativeFrame *frame, const Site *site, uint32_t warp, Mask lanes)
{
    unsigned listeners = frame->block->launch->listeners.stores;

    tell_of_store(frame->block, site, warp, lanes, listeners & ~frame->observed->judges);
    if (listeners & frame->observed->judges)
        record_store(frame, site, warp, lanes);
}

/* A load on trial has an entry, which holds one object of the space that it names. */
static bool passes_trial(Warp *w, const Access *access)
{
    const Block *block = w->block;
    PtxSpace named = insn_space(access->site->origin);
    bool is_shared = named == SPACE_SHARED;

    if (access->allocation)
        announce_allocation(block->frame, access->site, access->allocation);
    if (access->space != (is_shared || named == SPACE_LOCAL ? named : SPACE_GLOBAL) ||
        access->continues || access->owner != block->rank)
        return false;
    FOR_ACTIVE (l, is_shared && !access->contiguous ? access->active : 0)
        if (access->offsets[l] - access->object->offset >= access->object->size)
            return false;
    if (is_shared && access->contiguous &&
        access->offsets[last_lane(access->active)] - access->object->offset >= access->object->size)
        return false;
    FOR_ACTIVE (i, w->launch->listeners.views)
        if (!w->launch->observers.items[i]->is_clean(block->slots[i], access))
            return false;
    return true;
}

static void relay_access(Warp *w, const Access *access)
{
    NativeFrame *frame = w->block->frame;
    unsigned listeners = w->launch->listeners.accesses[access->space];

    if (w->block->trial) {
        if (!passes_trial(w, access))
            fails_trial(w->block);
        return;
    }
    if (access->space == SPACE_SHARED && frame->observed->judges && !access->async) {
        FOR_ACTIVE (i, listeners & ~frame->observed->judges)
            tell_one_of_access(w, access, i);
        record_access(frame, access);
        return;
    }
    if (access->space == SPACE_SHARED && frame->observed->judges)
        flush_episode(frame);
    if (access->space == SPACE_GLOBAL)
        tell_through_tap(frame, w, access);
    else
        FOR_ACTIVE (i, listeners)
            tell_one_of_access(w, access, i);
    if (is_told_as_store(access))
        relay_store(frame, access->site, w->index, access->active);
}

static bool reads_absent_lane(const Warp *w, const Sync *sync)
{
    const Site *site = sync->site;

    FOR_ACTIVE (l, site->origin->op == OP_shfl && sync->lanes != ALL_LANES ? sync->lanes : 0) {
        int32_t from = shuffle_source(shuffle_way(site->origin), l,
                                      ((const uint32_t *)reg(w, site->src[1]))[l],
                                      ((const uint32_t *)reg(w, site->src[2]))[l]);
        if (from >= 0 && !(sync->lanes >> from & 1))
            return true;
    }
    return false;
}

static void relay_sync(Warp *w, const Sync *sync)
{
    NativeFrame *frame = w->block->frame;
    unsigned listeners = w->launch->listeners.syncs[sync->kind];

    if (w->block->trial) {
        if (w->launch->listeners.views && reads_absent_lane(w, sync))
            fails_trial(w->block);
        return;
    }
    tell_of_sync(w, sync, listeners & ~frame->observed->judges);
    if (listeners & frame->observed->judges)
        record_sync(frame, sync);
}

static void store(NativeFrame *frame, uint32_t form)
{
    const RecordHead *head = (const RecordHead *)frame->store_record;
    const Entry *entry = frame->native->forms[form].entries;

    observed_before_step(frame);
    store_through_tap(frame, &frame->block->warps[head->form_and_warp], entry);
    relay_store(frame, entry->insn->site, head->form_and_warp, head->lanes);
}

static void open_barrier(NativeFrame *frame, const uint8_t *saved)
{
    unsigned judges = frame->observed->judges;

    tell_loads_if_any(frame);
    if (judges)
        record_barrier(frame);
    end_episode(frame, barrier_site(frame));
    tell_of_barrier(frame, ~judges);
    renew_views(frame);
}

static bool open_counts(NativeFrame *frame)
{
    const Block *block = frame->block;
    const Listeners *listeners = &block->launch->listeners;
    const WarpTime *each = listeners->site_times + frame->program->entry->site->index;
    size_t count = own_instructions(frame->program), observer = first_lane(listeners->steps);

    frame->steps = calloc(count, sizeof(Steps));
    frame->region_times = calloc(count, sizeof(WarpTime));
    frame->warp_times =
        block->launch->observers.items[observer]->warp_times(block->slots[observer]);
    for (size_t at = 0, region = 0; frame->region_times && at < count; at++) {
        region = frame->native->starts_region[at] ? at : region;
        frame->region_times[region].cycles += each[at].cycles;
        frame->region_times[region].waits += each[at].waits;
    }
    return frame->steps && frame->region_times;
}

bool observed_open(NativeFrame *frame)
{
    const Listeners *listeners = &frame->block->launch->listeners;
    size_t slack = MAX(frame->native->largest_record, LARGEST_HANDLER_RECORD);
    Observed *observed = frame->observed =
        calloc(1, sizeof *observed + frame->program->kernel.site_count * sizeof(Tap));

    if (!observed ||
        !(observed->form_taps = calloc(frame->native->form_count + 1, sizeof(FormTap))))
        return false;
    observed->aims = 1;
    observed->late_listeners = listeners->accesses[SPACE_SHARED] & ~listeners->views;
    observed->judges = observed->late_listeners & ~listeners->episodes || frame->native->takes_turns
                           ? 0
                           : listeners->episodes;
    frame->make_room = make_journal_room;
    frame->store = store;
    frame->open_barrier = open_barrier;
    for (Journal *journal = frame->journals; journal < frame->journals + JOURNAL_COUNT; journal++) {
        if (!(journal->next = journal->start = malloc(journal->capacity = JOURNAL_BYTES + slack)))
            return false;
        journal->limit = journal->start + JOURNAL_BYTES;
    }
    return !listeners->steps || open_counts(frame);
}

/* Only the first instruction of each region has been counted, but for guards. */
static void tell_counts(const NativeFrame *frame)
{
    const Block *block = frame->block;
    Steps region = {0};

    for (size_t at = 0; at < own_instructions(frame->program); at++) {
        Steps steps = frame->steps[at];
        region = frame->native->starts_region[at] ? steps : region;
        steps.runs = region.runs;
        steps.idle_lanes = region.idle_lanes;
        tell_steps(block, frame->program->entry[at].site, &steps);
    }
}

void observed_close(NativeFrame *frame)
{
    if (frame->steps)
        tell_counts(frame);
    if (frame->observed && frame->observed->form_taps) {
        close_taps(frame);
        close_episodes(frame);
    }
    for (Journal *journal = frame->journals; journal < frame->journals + JOURNAL_COUNT; journal++)
        free(journal->start);
    free(frame->steps);
    free(frame->region_times);
    free(frame->observed);
}

void observed_begin_turn(NativeFrame *frame)
{
    static const Relay relay = {relay_access, relay_sync, tell_patch};

    frame->block->relay = &relay;
    renew_views(frame);
}

void observed_begin_block(NativeFrame *frame)
{
    tell_block_begins(frame->block);
    begin_first_episode(frame);
    observed_begin_turn(frame);
}

void observed_end_turn(NativeFrame *frame)
{
    tell_loads_if_any(frame);
    flush_episode(frame);
    frame->block->relay = NULL;
}

void observed_end_block(NativeFrame *frame)
{
    tell_loads_if_any(frame);
    end_episode(frame, NULL);
    frame->block->relay = NULL;
    tell_block_ends(frame->block);
}
