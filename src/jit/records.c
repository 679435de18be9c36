/* Code that writes to the journals. See vm/tier/records.h. */
#include "jit/transfer.h"

static Value journal_field(const Emitter *e, unsigned journal, size_t offset)
{
    return field(e, e->frame, offsetof(NativeFrame, journals) + journal * sizeof(Journal) + offset);
}

static Value journal_next(const Emitter *e, unsigned journal)
{
    return load(e, e->pointer, journal_field(e, journal, offsetof(Journal, next)));
}

/* Gives whether it is now full. */
static Value advance(const Emitter *e, unsigned journal, Value start, uint32_t bytes)
{
    Value next = field(e, start, bytes);

    store(e, journal_field(e, journal, offsetof(Journal, next)), next);
    return compare(e, LLVMIntUGT, next,
                   load(e, e->pointer, journal_field(e, journal, offsetof(Journal, limit))));
}

static void make_room_if(const Emitter *e, Value is_full)
{
    Label full = new_label(e);

    expect(e, invert(e, is_full), full);
    Label roomy = LLVMGetInsertBlock(e->builder);
    place(e, full);
    CALL_SERVICE(e, make_room, NULL, e->frame);
    go_to(e, roomy);
    place(e, roomy);
}

static void store_head(const Emitter *e, Value start, uint32_t form, Value lanes)
{
    store(e, start, apply_number(e, LLVMOr, e->warp, form << FORM_SHIFT));
    store(e, field(e, start, offsetof(RecordHead, lanes)), lanes);
}

static uint32_t append(const Emitter *e, Record *record, Value value)
{
    store(e, field(e, record->start, record->bytes), value);
    record->bytes += width_of(value) * bits_of(value) / 8;
    return record->bytes - width_of(value) * bits_of(value) / 8;
}

/* The bytes that a run of lanes covers, if they are unbroken; or else zero. */
static uint32_t unbroken_bytes(const Shape *shape, unsigned first, unsigned lanes, uint32_t bytes)
{
    Extent extent = shape_extent(shape, first, lanes);
    Mask seen = 0;

    if (extent.high - extent.low >= (int64_t)lanes * bytes)
        return 0;
    for (unsigned l = first; l < first + lanes; l++)
        seen |= lane_bit((shape->offsets[l] - extent.low) / bytes);
    return seen & (seen + 1) ? 0 : count_lanes(seen) * bytes;
}

static bool find_pieces(Entry *entry, const Shape *shape, unsigned pieces)
{
    unsigned lanes = WARP_SIZE / pieces;

    entry->piece_bytes = unbroken_bytes(shape, 0, lanes, entry->insn->bytes);
    for (unsigned piece = 0; piece < pieces; piece++) {
        if (!entry->piece_bytes ||
            unbroken_bytes(shape, piece * lanes, lanes, entry->insn->bytes) != entry->piece_bytes)
            return false;
        entry->piece_starts[piece] = (int32_t)shape_extent(shape, piece * lanes, lanes).low;
    }
    entry->pieces = pieces;
    return true;
}

static Entry describe_access(const Transfer *t, Value bases)
{
    const Emitter *e = t->e;
    const Shape *shape = &t->shape;
    Entry entry = {e->op->insn,
                   displacement_of(e->op, t->source),
                   t->kind,
                   offsetof(RecordHead, lanes),
                   .width = shape->width,
                   .base_bytes = bits_of(bases) / 8,
                   .is_range = shape->width == 1 && shape->offsets[1] >= 0,
                   .stride = (uint32_t)shape->offsets[1]};

    FOR_LANES (l) {
        entry.offsets[l] = (int32_t)shape->offsets[l];
        entry.is_range &= shape->offsets[l] == l * shape->offsets[1];
    }
    if (shape->width < WARP_SIZE && !find_pieces(&entry, shape, shape->width))
        find_pieces(&entry, shape, e->plan->rows);
    return entry;
}

/* What idle lanes hold would make like records differ. */
static Value tidy_bases(const Transfer *t, Value bases, Value lanes)
{
    if (width_of(bases) < WARP_SIZE || !t->shared)
        return bases;
    return choose(t->e, flags_from_mask(t->e, lanes), bases, like(bases, 0));
}

static uint32_t place_of_bases(const Transfer *t, Record *record, Value bases, Value lanes)
{
    const Emitter *e = t->e;
    const PtxOperand *address = &e->op->ptx->src[t->source];
    bool may_be_reused = address->kind == OPERAND_REGISTER && !e->op->ptx->guard.kind;

    FOR_EACH (known, record->bases)
        if (may_be_reused && known->index == address->index && known->width == width_of(bases))
            return known->at;
    uint32_t at = append(e, record, tidy_bases(t, bases, lanes));
    if (may_be_reused)
        PUSH(e->plan->arena, record->bases, {address->index, width_of(bases), at});
    return at;
}

void forget_base(Record *record, uint32_t index)
{
    FOR_EACH (known, record->bases)
        if (known->index == index)
            known->width = 0;
}

void add_entry(const Transfer *t, Record *record, Value lanes)
{
    Emitter *e = t->e;
    Value bases = LLVMBuildFreeze(e->builder, read_source(e, e->op, t->source, &t->shape), "");
    Entry entry = describe_access(t, bases);

    if (!record->start)
        record->start = journal_next(e, t->shared ? JOURNAL_SHARED : JOURNAL_GLOBAL);
    record->bytes = MAX(record->bytes, sizeof(RecordHead));
    if (e->op->ptx->guard.kind && e->op->action == DO_LOAD)
        entry.lanes_at = append(e, record, lanes);
    entry.bases_at = place_of_bases(t, record, bases, lanes);
    PUSH(e->plan->arena, record->entries, entry);
}

static bool joins(EntryGroup *group, const Entry *entry)
{
    const Entry *first = group->first;
    int64_t start = (int64_t)(entry->displacement - first->displacement);
    int64_t end = group->start + group->piece_bytes;

    if (entry->bases_at != first->bases_at || entry->pieces != first->pieces || start > end ||
        start + entry->piece_bytes < group->start)
        return false;
    group->start = MIN(group->start, start);
    group->piece_bytes = MAX(end, start + entry->piece_bytes) - group->start;
    return true;
}

static void group_entries(Arena *arena, RecordForm *form)
{
    EntryGroup *groups = NEW_ARRAY(arena, EntryGroup, form->count);
    uint32_t count = 0;

    for (const Entry *entry = form->entries; entry < form->entries + form->count; entry++) {
        uint32_t index = count;
        if (!entry->pieces || entry->lanes_at != offsetof(RecordHead, lanes))
            return;
        while (index > 0 && !joins(&groups[index - 1], entry))
            index--;
        if (!index)
            groups[count++] = (EntryGroup){entry, 0, entry->piece_bytes};
    }
    form->groups = groups;
    form->group_count = count;
}

static uint32_t add_form(Emitter *e, const Record *record)
{
    while (e->forms.count < FIRST_OWN_FORM)
        PUSH(e->plan->arena, e->forms, {0});
    PUSH(e->plan->arena, e->forms, {record->bytes, record->entries.count, record->entries.items});
    group_entries(e->plan->arena, &e->forms.items[e->forms.count - 1]);
    e->largest_record = MAX(e->largest_record, record->bytes);
    return e->forms.count - 1;
}

static Value commit(Emitter *e, unsigned journal, const Record *record, Value lanes)
{
    store_head(e, record->start, add_form(e, record), lanes);
    return advance(e, journal, record->start, record->bytes);
}

void commit_records(Emitter *e, const Record records[2])
{
    Value is_full = NULL;

    for (unsigned journal = JOURNAL_GLOBAL; journal <= JOURNAL_SHARED; journal++) {
        if (!records[journal].start)
            continue;
        Value this_one = commit(e, journal, &records[journal], get(e, e->running));
        is_full = is_full ? apply(e, LLVMOr, is_full, this_one) : this_one;
    }
    if (is_full)
        make_room_if(e, is_full);
}

void record_global_load(const Transfer *t)
{
    Record record = {0};

    add_entry(t, &record, t->e->active);
    make_room_if(t->e, commit(t->e, JOURNAL_GLOBAL, &record, t->e->active));
}

void record_shared_write(const Transfer *t, Value stored, Value replaced)
{
    Emitter *e = t->e;
    Record record = {0};

    add_entry(t, &record, e->active);
    Value is_full = commit(e, JOURNAL_SHARED, &record, e->active);
    if (stored) {
        Value start = journal_next(e, JOURNAL_VALUES);
        uint32_t bytes = WARP_SIZE * e->op->insn->bytes;
        store(e, start, stored);
        store(e, field(e, start, bytes), replaced);
        is_full = apply(e, LLVMOr, is_full, advance(e, JOURNAL_VALUES, start, 2 * bytes));
    }
    make_room_if(e, is_full);
}

void hand_store_over(const Transfer *t, Value stored)
{
    Emitter *e = t->e;
    Record record = {field(e, e->frame, offsetof(NativeFrame, store_record))};

    add_entry(t, &record, e->active);
    store_head(e, record.start, 0, e->active);
    store(e, field(e, e->frame, offsetof(NativeFrame, stored)), stored);
    CALL_SERVICE(e, store, NULL, e->frame, word(e, add_form(e, &record)));
}

void record_sync(const Emitter *e, SyncKind kind, Value lanes, uint32_t id)
{
    Value start = journal_next(e, JOURNAL_SHARED);

    store_head(e, start, FORM_SYNC, lanes);
    store(e, field(e, start, offsetof(SyncRecord, site)), word(e, e->op->insn->site->index));
    store(e, field(e, start, offsetof(SyncRecord, kind)), word(e, kind));
    store(e, field(e, start, offsetof(SyncRecord, id)), word(e, id));
    make_room_if(e, advance(e, JOURNAL_SHARED, start, sizeof(SyncRecord)));
}

void record_copy_group(const Emitter *e)
{
    PtxOp op = e->op->ptx->op;

    if (op != OP_cp_wait)
        record_sync(e, SYNC_COPIES_COMMIT, e->active, 0);
    if (op != OP_cp_commit)
        record_sync(e, SYNC_COPIES_WAIT, e->active, e->op->insn->mode);
}
