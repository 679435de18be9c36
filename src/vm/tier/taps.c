#include "vm/isa/access.h"
#include "vm/memory/allocator.h"
#include "vm/tier/observed.h"

#include <stdlib.h>

enum { PAGE_BYTES = 4096 };

static void tell_extent(const NativeFrame *frame, Tap *tap)
{
    const Block *block = frame->block;
    const Site *site = &frame->program->kernel.sites[tap - frame->observed->taps];

    FOR_ACTIVE (i, tap->from < tap->to ? tap->wanting_extents : 0)
        block->launch->observers.items[i]->extent(block->slots[i], site, tap->allocation, tap->from,
                                                  tap->to);
}

ALWAYS_INLINE void add_extent(const NativeFrame *frame, Tap *tap, uint64_t from, uint64_t to)
{
    if (LIKELY(from <= tap->to && to >= tap->from)) {
        tap->from = MIN(tap->from, from);
        tap->to = MAX(tap->to, to);
        return;
    }
    tell_extent(frame, tap);
    tap->from = from;
    tap->to = to;
}

static void aim_tap(const NativeFrame *frame, Tap *tap, Allocation *allocation, AccessKind kind)
{
    const Listeners *listeners = &frame->block->launch->listeners;

    tell_extent(frame, tap);
    frame->observed->aims++;
    *tap = (Tap){allocation, allocation->address, allocation->size, kind,
                 listeners->accesses[SPACE_GLOBAL] & ~listeners->views};
}

/* Whether it covers unbroken bytes. */
static bool is_one_extent(const Access *access)
{
    return access->is_range && access->range.stride <= access->bytes && is_unbroken(access->active);
}

static void tell(NativeFrame *frame, Tap *tap, Warp *w, const Access *access, unsigned others)
{
    unsigned listeners = tap->listeners | others;

    if (tap->wanting_extents & ~listeners && is_one_extent(access))
        add_extent(frame, tap, access->base + lane_offset(access, first_lane(access->active)),
                   access->base + lane_offset(access, last_lane(access->active)) + access->bytes);
    else
        listeners |= tap->wanting_extents;
    FOR_ACTIVE (i, listeners) {
        Wishes wishes = tell_one_of_access(w, access, i);
        if (wishes & (WISH_NO_MORE | WISH_EXTENTS))
            tap->listeners &= ~lane_bit(i);
        if (wishes & WISH_EXTENTS)
            tap->wanting_extents |= lane_bit(i);
    }
}

void tell_through_tap(NativeFrame *frame, Warp *w, const Access *access)
{
    Tap *tap = &frame->observed->taps[access->site->index];

    /* A record may come to describe another block of the heap. */
    if (tap->allocation != access->allocation || tap->kind != access->kind ||
        access->allocation->kind == MEMORY_HEAP)
        aim_tap(frame, tap, access->allocation, access->kind);
    tell(frame, tap, w, access, w->launch->listeners.views);
}

static bool is_clean(TaintView view, uint64_t from, const Patch *patch)
{
    uint64_t differences = 0, clean = view.clean * UINT64_C(0x0101010101010101), word;

    for (uint32_t row = 0; view.bytes && row < patch->rows; row++, from += patch->pitch) {
        for (uint32_t at = 0; at < patch->row_bytes; at += sizeof word) {
            memcpy(&word, view.bytes + from + at, sizeof word);
            differences |= word ^ clean;
        }
    }
    return !differences;
}

bool tell_patch(Warp *w, const Site *site, const Patch *patch)
{
    NativeFrame *frame = w->block->frame;
    Tap *tap = &frame->observed->taps[site->index];
    uint64_t from = patch->address - tap->address;

    if (tap->listeners || from >= tap->size || w->block->trial ||
        (uint64_t)(patch->rows - 1) * patch->pitch + patch->row_bytes > tap->size - from ||
        tap->allocation->kind == MEMORY_HEAP || tap->allocation->kind == MEMORY_REGISTERED ||
        !is_clean(observed_view(frame, SPACE_GLOBAL, tap->allocation), from, patch))
        return false;
    for (uint32_t row = 0; row < patch->rows; row++, from += patch->pitch)
        add_extent(frame, tap, from, from + patch->row_bytes);
    return true;
}

/* Compiled code has found all its lanes in one allocation. False if that has gone since. */
static bool locate_entry(NativeFrame *frame, Tap *tap, Warp *w, const Entry *entry,
                         const uint8_t *record, Access *access)
{
    uint64_t address = entry_address(entry, record, first_lane(entry_lanes(entry, record)));

    if (UNLIKELY(address - tap->address >= tap->size || tap->allocation->kind == MEMORY_HEAP)) {
        Allocation *allocation = memory_find(address);
        if (!allocation || !allocation_holds(allocation, address, 1))
            return false;
        aim_tap(frame, tap, allocation, entry->kind);
    }
    access->space = SPACE_GLOBAL;
    access->allocation = tap->allocation;
    access->object = NULL;
    access->base = (address - tap->address) / WINDOW_BYTES * WINDOW_BYTES;
    access->data = tap->allocation->data + access->base;
    describe_entry(entry, record, w, tap->address + access->base, access);
    return true;
}

static __attribute__((noinline)) void tell_load(NativeFrame *frame, Tap *tap, const Entry *entry,
                                                const uint8_t *record)
{
    Warp *w = &frame->block->warps[((const RecordHead *)record)->form_and_warp % MAX_BLOCK_WARPS];
    Access access;

    if (!entry_lanes(entry, record) || !locate_entry(frame, tap, w, entry, record, &access))
        return;
    tell(frame, tap, w, &access, 0);
}

/* False if it needs a closer look. */
ALWAYS_INLINE bool add_pieces(NativeFrame *frame, Tap *tap, const Entry *entry,
                              const uint8_t *record)
{
    if (tap->listeners || !entry->pieces || entry_lanes(entry, record) != ALL_LANES)
        return false;
    for (unsigned piece = 0; piece < entry->pieces; piece++) {
        uint64_t from = entry_base(entry, record, entry->width == 1 ? 0 : piece) +
                        entry->displacement + entry->piece_starts[piece] - tap->address;
        if (UNLIKELY(from >= tap->size))
            return false;
        add_extent(frame, tap, from, from + entry->piece_bytes);
    }
    return true;
}

/* False if it needs a closer look. Adding an extent twice does no harm. */
ALWAYS_INLINE bool add_groups(NativeFrame *frame, const RecordForm *form, const uint8_t *record)
{
    for (const EntryGroup *group = form->groups; group < form->groups + form->group_count;
         group++) {
        const Entry *first = group->first;
        Tap *tap = &frame->observed->taps[first->insn - frame->program->code];
        for (unsigned piece = 0; piece < first->pieces; piece++) {
            uint64_t address = entry_base(first, record, first->width == 1 ? 0 : piece) +
                               first->displacement + first->piece_starts[piece] + group->start;
            uint64_t from = address - tap->address, to = from + group->piece_bytes;
            bool is_merged = group->piece_bytes != first->piece_bytes;
            if (UNLIKELY(from >= tap->size || to > tap->size ||
                         (is_merged && address % PAGE_BYTES + group->piece_bytes > PAGE_BYTES)))
                return false;
            add_extent(frame, tap, from, to);
        }
    }
    return true;
}

static bool are_congruent(const RecordForm *form, const uint8_t *a, const uint8_t *b,
                          uint32_t period)
{
    for (const EntryGroup *group = form->groups; group < form->groups + form->group_count;
         group++) {
        const Entry *first = group->first;
        uint64_t apart = entry_base(first, a, 0) - entry_base(first, b, 0);
        if (apart & (period - 1))
            return false;
        for (unsigned i = 1; i < first->width; i++)
            if (entry_base(first, a, i) - entry_base(first, b, i) != apart)
                return false;
    }
    return true;
}

static void tell_entries(NativeFrame *frame, const RecordForm *form, const uint8_t *record)
{
    for (const Entry *entry = form->entries; entry < form->entries + form->count; entry++) {
        Tap *tap = &frame->observed->taps[entry->insn - frame->program->code];
        if (!add_pieces(frame, tap, entry, record))
            tell_load(frame, tap, entry, record);
    }
}

static void tell_spared(NativeFrame *frame, const RecordForm *form, FormTap *form_tap)
{
    if (!form_tap->spared)
        return;
    tell_weight(frame->block, form_tap->spared);
    tell_entries(frame, form, form_tap->last);
    tell_weight(frame->block, 1);
    form_tap->spared = 0;
}

/* Whether the next such record may be dealt with by its groups. */
static bool can_be_brief(NativeFrame *frame, const RecordForm *form, FormTap *form_tap,
                         const uint8_t *record)
{
    const Listeners *listeners = &frame->block->launch->listeners;

    if (!form->group_count || ((const RecordHead *)record)->lanes != ALL_LANES)
        return false;
    for (const Entry *entry = form->entries; entry < form->entries + form->count; entry++) {
        Tap *tap = &frame->observed->taps[entry->insn - frame->program->code];
        if (tap->listeners & ~listeners->repeats)
            return false;
        tap->wanting_extents |= tap->listeners;
    }
    if (!listeners->repeats)
        return true;
    form_tap->last = form_tap->last ? form_tap->last : malloc(form->bytes);
    return form_tap->last && memcpy(form_tap->last, record, form->bytes);
}

static __attribute__((noinline)) void tell_record(NativeFrame *frame, const RecordForm *form,
                                                  FormTap *form_tap, const uint8_t *record)
{
    tell_spared(frame, form, form_tap);
    tell_entries(frame, form, record);
    form_tap->aims = can_be_brief(frame, form, form_tap, record) ? frame->observed->aims : 0;
}

void tell_global_loads(NativeFrame *frame)
{
    Journal *journal = &frame->journals[JOURNAL_GLOBAL];
    uint32_t period = frame->block->launch->listeners.period;

    for (const uint8_t *record = journal->start, *end = journal->next; record < end;) {
        const RecordHead *head = (const RecordHead *)record;
        const RecordForm *form = &frame->native->forms[head->form_and_warp >> FORM_SHIFT];
        FormTap *form_tap = &frame->observed->form_taps[head->form_and_warp >> FORM_SHIFT];
        if (UNLIKELY(frame->block->attention & ATTEND_TO_EVERY_LOAD))
            tell_entries(frame, form, record);
        else if (form_tap->aims == frame->observed->aims && head->lanes == ALL_LANES &&
                 (!period || are_congruent(form, record, form_tap->last, period)) &&
                 add_groups(frame, form, record))
            form_tap->spared += period != 0;
        else
            tell_record(frame, form, form_tap, record);
        record += form->bytes;
    }
    journal->next = journal->start;
}

void announce_allocation(const NativeFrame *frame, const Site *site, Allocation *allocation)
{
    const Block *block = frame->block;

    FOR_ACTIVE (i, allocation->kind == MEMORY_REGISTERED ? block->launch->listeners.extents : 0)
        block->launch->observers.items[i]->extent(block->slots[i], site, allocation, 0, 0);
}

void store_through_tap(NativeFrame *frame, Warp *w, const Entry *entry)
{
    Tap *tap = &frame->observed->taps[entry->insn->site->index];
    Access access;

    if (!locate_entry(frame, tap, w, entry, frame->store_record, &access))
        return;
    access.stored = frame->stored;
    tell(frame, tap, w, &access, w->launch->listeners.views);
    scatter_lanes(&access, access.stored);
    end_access(w);
}

void tell_arrears(NativeFrame *frame)
{
    for (uint32_t form = 0; form < frame->native->form_count; form++)
        tell_spared(frame, &frame->native->forms[form], &frame->observed->form_taps[form]);
    for (uint32_t site = 0; site < frame->program->kernel.site_count; site++) {
        Tap *tap = &frame->observed->taps[site];
        tell_extent(frame, tap);
        tap->from = tap->to = 0;
    }
}

void close_taps(NativeFrame *frame)
{
    tell_arrears(frame);
    for (uint32_t form = 0; form < frame->native->form_count; form++)
        free(frame->observed->form_taps[form].last);
    free(frame->observed->form_taps);
}
