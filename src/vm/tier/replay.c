#include "vm/isa/access.h"
#include "vm/memory/addresses.h"
#include "vm/tier/observed.h"

#include <stdlib.h>

enum { LARGEST_JOURNAL = 1 << 20 };

/* A handler's access. */
typedef struct {
    RecordHead head;
    uint32_t site, part;
    uint16_t object;
    uint8_t kind, bytes;
    uint16_t continues, has_values;
    uint32_t offsets[WARP_SIZE];
} AccessRecord;

typedef struct {
    RecordHead head;
    uint32_t site;
} StoreRecord;

/* For each warp, its progress; and then for each, its lanes. */
typedef struct {
    RecordHead head;
    uint32_t words[];
} BarrierRecord;

static bool grow(Journal *journal)
{
    uint8_t *old = journal->start;
    uint8_t *start = journal->capacity < LARGEST_JOURNAL ? malloc(2 * journal->capacity) : NULL;

    if (!start)
        return false;
    memcpy(start, old, journal->next - old);
    *journal =
        (Journal){start + (journal->next - old), start + (journal->limit - old) + journal->capacity,
                  start, 2 * journal->capacity};
    free(old);
    return true;
}

void make_journal_room(NativeFrame *frame)
{
    if (frame->journals[JOURNAL_GLOBAL].next > frame->journals[JOURNAL_GLOBAL].limit)
        tell_global_loads(frame);
    for (Journal *journal = frame->journals + JOURNAL_SHARED;
         journal < frame->journals + JOURNAL_COUNT; journal++)
        if (journal->next > journal->limit && (frame->observed->is_nameless || !grow(journal)))
            flush_episode(frame);
}

static void *begin_record(NativeFrame *frame, unsigned form, uint32_t warp, Mask lanes)
{
    RecordHead *head = (RecordHead *)frame->journals[JOURNAL_SHARED].next;

    *head = (RecordHead){form << FORM_SHIFT | warp, lanes};
    return head;
}

static void end_record(NativeFrame *frame, size_t bytes)
{
    Journal *shared = &frame->journals[JOURNAL_SHARED], *values = &frame->journals[JOURNAL_VALUES];

    shared->next += bytes;
    if (UNLIKELY(shared->next > shared->limit || values->next > values->limit))
        make_journal_room(frame);
}

VECTORISED static void copy_active_offsets(uint32_t *restrict to, const Access *access)
{
    FOR_LANES (l)
        to[l] = access->active >> l & 1 ? access->offsets[l] : 0;
}

void record_access(NativeFrame *frame, const Access *access)
{
    AccessRecord *record = begin_record(frame, FORM_ACCESS, access->warp, access->active);
    Journal *values = &frame->journals[JOURNAL_VALUES];
    size_t bytes = (size_t)WARP_SIZE * access->bytes;

    record->site = access->site->index;
    record->part = insn_category(access->site->origin) == CATEGORY_MATRIX_LOAD ? access->part : 0;
    record->object = access->object - frame->block->launch->shared;
    record->kind = access->kind;
    record->bytes = access->bytes;
    record->continues = access->continues;
    record->has_values = access->stored && frame->native->observation == OBSERVATION_CHECKS;
    copy_active_offsets(record->offsets, access);
    if (record->has_values) {
        memcpy(values->next, access->stored, bytes);
        gather_lanes(access, values->next + bytes);
        values->next += 2 * bytes;
    }
    end_record(frame, sizeof *record);
}

void record_store(NativeFrame *frame, const Site *site, uint32_t warp, Mask lanes)
{
    ((StoreRecord *)begin_record(frame, FORM_STORE, warp, lanes))->site = site->index;
    end_record(frame, sizeof(StoreRecord));
}

void record_sync(NativeFrame *frame, const Sync *sync)
{
    SyncRecord *record = begin_record(frame, FORM_SYNC, sync->warp, sync->lanes);

    record->site = sync->site->index;
    record->kind = sync->kind;
    record->id = sync->id;
    end_record(frame, sizeof *record);
}

static const uint32_t *saved_words(const NativeFrame *frame, uint32_t offset)
{
    return (const uint32_t *)(frame->saved + offset);
}

void record_barrier(NativeFrame *frame)
{
    BarrierRecord *record = begin_record(frame, FORM_BARRIER, 0, 0);
    const uint32_t *progress = saved_words(frame, frame->native->progress_at);
    const Mask *alive = saved_words(frame, frame->native->alive_at);
    size_t warps = frame->block->launch->info.warp_count;

    for (size_t i = 0; i < warps; i++) {
        record->words[i] = progress[i];
        record->words[warps + i] = progress[i] == WARP_ENDED ? 0 : alive[i];
    }
    end_record(frame, sizeof *record + 2 * warps * sizeof *progress);
}

static const Site *site_at_progress(const NativeFrame *frame, uint32_t progress)
{
    return frame->program->entry[frame->native->barriers[progress - 1]].site;
}

const Site *barrier_site(const NativeFrame *frame)
{
    const uint32_t *progress = saved_words(frame, frame->native->progress_at);

    while (*progress == WARP_ENDED)
        progress++;
    return site_at_progress(frame, *progress);
}

static void pass_barrier(NativeFrame *frame, const uint32_t *progress, const Mask *alive,
                         unsigned observers)
{
    Block *block = frame->block;
    const unsigned *listeners = block->launch->listeners.syncs;
    Mask warps = 0;

    for (uint32_t i = 0; i < block->launch->info.warp_count; i++) {
        if (progress[i] == WARP_ENDED)
            continue;
        warps |= lane_bit(i);
        if (observers & listeners[SYNC_ARRIVE])
            tell_of_sync(&block->warps[i],
                         &(Sync){SYNC_ARRIVE, site_at_progress(frame, progress[i]), i, alive[i]},
                         observers & listeners[SYNC_ARRIVE]);
    }
    tell_of_sync(block->warps, &(Sync){SYNC_RELEASE, .lanes = warps},
                 observers & listeners[SYNC_RELEASE]);
}

void tell_of_barrier(NativeFrame *frame, unsigned observers)
{
    pass_barrier(frame, saved_words(frame, frame->native->progress_at),
                 saved_words(frame, frame->native->alive_at), observers);
}

/* The state of a replay. */
typedef struct {
    NativeFrame *frame;
    const uint8_t *values;
    unsigned hearers; /* of stores and syncs */
} Replay;

static void tell_shared(Replay *replay, Warp *w, Access *access, bool has_values)
{
    access->space = SPACE_SHARED;
    access->allocation = NULL;
    access->base = 0;
    access->data = w->block->shared;
    if (has_values && replay->values) {
        access->stored = replay->values;
        access->replaced = access->stored + (size_t)WARP_SIZE * access->bytes;
        replay->values = access->replaced + (size_t)WARP_SIZE * access->bytes;
    }
    FOR_ACTIVE (i, replay->frame->observed->late_listeners)
        tell_one_of_access(w, access, i);
    if (access->kind != ACCESS_LOAD)
        tell_of_store(w->block, access->site, w->index, access->active,
                      replay->hearers & w->launch->listeners.stores);
}

static void replay_entry(Replay *replay, Warp *w, const Entry *entry, const uint8_t *record)
{
    Mask lanes = entry_lanes(entry, record);
    uint32_t own_rank = w->block->rank << SHARED_RANK_SHIFT;
    Access access;

    if (!lanes)
        return;
    uint32_t number =
        shared_number((uint32_t)entry_address(entry, record, first_lane(lanes)) - own_rank);
    describe_entry(entry, record, w, shared_address(number, 0) + own_rank, &access);
    access.object = &w->launch->shared[number];
    tell_shared(replay, w, &access,
                entry->kind == ACCESS_STORE &&
                    replay->frame->native->observation == OBSERVATION_CHECKS);
}

static void replay_access(Replay *replay, Warp *w, const AccessRecord *record)
{
    Access access = {.site = &replay->frame->program->kernel.sites[record->site],
                     .warp = w->index,
                     .kind = record->kind,
                     .bytes = record->bytes,
                     .active = record->head.lanes,
                     .continues = record->continues,
                     .object = &w->launch->shared[record->object],
                     .owner = w->block->rank,
                     .banks = w->banks,
                     .part = record->part};

    memcpy(access.offsets, record->offsets, sizeof access.offsets);
    find_pattern(&access);
    tell_shared(replay, w, &access, record->has_values);
}

/* Returns the record's size. */
static size_t replay_record(Replay *replay, const void *record)
{
    NativeFrame *frame = replay->frame;
    const RecordHead *head = record;
    const Launch *launch = frame->block->launch;
    const Site *sites = frame->program->kernel.sites;
    Warp *w = &frame->block->warps[head->form_and_warp % MAX_BLOCK_WARPS];
    const SyncRecord *sync = record;
    const uint32_t *words = ((const BarrierRecord *)record)->words;
    const RecordForm *form = &frame->native->forms[head->form_and_warp >> FORM_SHIFT];

    switch (head->form_and_warp >> FORM_SHIFT) {
    case FORM_ACCESS:
        replay_access(replay, w, record);
        return sizeof(AccessRecord);
    case FORM_STORE:
        tell_of_store(w->block, &sites[((const StoreRecord *)record)->site], w->index, head->lanes,
                      replay->hearers & launch->listeners.stores);
        return sizeof(StoreRecord);
    case FORM_SYNC:
        tell_of_sync(w, &(Sync){sync->kind, &sites[sync->site], w->index, head->lanes, sync->id},
                     replay->hearers & launch->listeners.syncs[sync->kind]);
        return sizeof *sync;
    case FORM_BARRIER:
        pass_barrier(frame, words, words + launch->info.warp_count, replay->hearers);
        return sizeof(BarrierRecord) + 2 * sizeof *words * launch->info.warp_count;
    default:
        for (const Entry *entry = form->entries; entry < form->entries + form->count; entry++)
            replay_entry(replay, w, entry, record);
        return form->bytes;
    }
}

void replay(NativeFrame *frame, const uint8_t *records, const uint8_t *end, const uint8_t *values)
{
    unsigned judges = frame->observed->judges;
    Replay replay = {frame, values, judges ? judges : ~0U};

    while (records < end)
        records += replay_record(&replay, records);
}
