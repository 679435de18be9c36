/* Which records a word keeps. One is dropped only if whatever would race with it races with one
 * that stays, so nothing here can hide that a word is raced on. */
#include "check/races/races.h"

#include <stdlib.h>

/* A longer list is thinned only when it is full. */
enum { SHORT_LIST = 8 };

static bool in_one_block(const Record *a, const Record *b)
{
    return key_block(a->warp) == key_block(b->warp);
}

static void drop_empty(Records *records)
{
    size_t kept = 0;

    FOR_EACH (record, *records)
        if (record->lanes)
            records->items[kept++] = *record;
    if (records->list && kept < records->count)
        records->list->outdated = 0;
    records->count = kept;
}

bool is_observable(const Visit *visit, const Record *write)
{
    return is_strong(write->strength) &&
           ((write->strength != STRENGTH_BLOCK && visit->record.strength != STRENGTH_BLOCK) ||
            share_scope(visit->touch->slot->launch, write, &visit->record));
}

/* An atomic is after the strong writes before it, if its thread acts on what it reads. */
static bool ends_chain(const Visit *visit)
{
    return visit->is_in_order && visit->side == SIDE_WRITES && visit->touch->role.awaits;
}

static Mask lanes_superseded(const Visit *visit, const Record *earlier)
{
    const Record *record = &visit->record;
    bool is_as_weak = record->strength == STRENGTH_WEAK ||
                      (record->strength == earlier->strength &&
                       (record->strength != STRENGTH_BLOCK || in_one_block(record, earlier)));

    if (earlier->bytes & ~record->bytes)
        return 0;
    if (visit->side == SIDE_WRITES && (visit->is_observed || ends_chain(visit)) &&
        is_observable(visit, earlier))
        return ALL_LANES;
    if (!is_as_weak || earlier->is_unchanged < record->is_unchanged)
        return 0;
    /* A read that has observed a write speaks for more than itself. */
    if (visit->side == SIDE_READS && is_strong(earlier->strength) && earlier->is_current &&
        role_of_record(visit->touch->slot->launch, earlier).awaits)
        return earlier->warp == record->warp && earlier->tick == record->tick &&
                       visit->touch->role.awaits
                   ? record->lanes
                   : 0;
    return lanes_before(visit, earlier);
}

static void drop_superseded(const Visit *visit, Records *records)
{
    FOR_EACH (earlier, *records)
        earlier->lanes &= ~lanes_superseded(visit, earlier);
    drop_empty(records);
}

static Reach distance(const Record *a, const Record *b)
{
    if (a->warp != b->warp)
        return in_one_block(a, b) ? REACH_BLOCK : REACH_GRID;
    return count_lanes(a->lanes | b->lanes) > 1 ? REACH_WARP : REACH_THREAD;
}

static bool is_pinned(const Visit *visit, const Record *record)
{
    const RaceLaunch *launch = visit->touch->slot->launch;

    return visit->side == SIDE_READS && record->is_current && visit->sides[SIDE_WRITES].count &&
           role_of_record(launch, record).awaits &&
           !(launch->blocks && launch->blocks[key_block(record->warp)].has_ended);
}

static bool are_alike(const Record *a, const Record *b)
{
    return a->strength == b->strength && a->bytes == b->bytes && a->is_unchanged == b->is_unchanged;
}

static bool can_spare(const Visit *visit, const Record *earlier)
{
    bool shares_interval = visit->is_in_order || visit->touch->access->space == SPACE_SHARED ||
                           earlier->tick == visit->record.tick;

    return are_alike(earlier, &visit->record) && !is_pinned(visit, earlier) &&
           (shares_interval || !in_one_block(earlier, &visit->record));
}

/* If the kernel cannot order one of two threads without the other, then no access can be after both
 * before the next barrier, and those two stand for the rest. */
static void keep_two_witnesses(Visit *visit, Records *records)
{
    Reach farthest = visit->touch->slot->launch->roles->reach;
    Record *record = &visit->record, *witness = NULL;
    /* A thread that has stored may read its value back, whoever else stores the same. */
    bool keeps_lanes = is_pinned(visit, record) || record->lanes == ALL_LANES ||
                       (visit->side == SIDE_WRITES && record->strength <= STRENGTH_VOLATILE);

    FOR_EACH (earlier, *records) {
        if (distance(earlier, record) > farthest && can_spare(visit, earlier)) {
            farthest = distance(earlier, record);
            witness = earlier;
        }
    }
    if (!witness && !keeps_lanes && farthest == REACH_THREAD && count_lanes(record->lanes) > 1) {
        Record first = *record;
        first.lanes = lane_bit(first_lane(record->lanes));
        if (records_append(records, &first, &visit->touch->additions->pool))
            record->lanes = lane_bit(last_lane(record->lanes));
    }
    if (!witness)
        return;
    if (!keeps_lanes)
        record->lanes = lane_bit(last_lane(record->lanes));
    FOR_EACH (earlier, *records)
        if (earlier != witness && can_spare(visit, earlier) &&
            !(visit->side == SIDE_WRITES && earlier->warp == record->warp && keeps_lanes))
            earlier->lanes = 0;
    drop_empty(records);
}

static unsigned group_of(const Record *record)
{
    return record->strength << 6 | record->bytes << 2 | record->is_unchanged << 1 |
           record->is_current;
}

static int compare_records(const void *a, const void *b)
{
    const Record *first = a, *second = b;

    if (group_of(first) != group_of(second))
        return group_of(first) < group_of(second) ? -1 : 1;
    if (first->warp != second->warp)
        return first->warp < second->warp ? -1 : 1;
    return (first->tick < second->tick) - (first->tick > second->tick);
}

static Seal seal_of(const Visit *visit, const Record *record)
{
    const BlockStatus *blocks = visit->touch->slot->launch->blocks;

    if (!blocks || visit->touch->access->space == SPACE_SHARED)
        return (Seal){0};
    const BlockStatus *block = &blocks[key_block(record->warp)];
    Seal seal = {block->sealed_from};
    seal.to = block->sealed_to;
    return seal.from == block->sealed_from ? seal : (Seal){0};
}

/* Of one block's like records, it keeps each lane's latest, and one for all that are sealed. */
static Record *thin_block(const Visit *visit, Record *first, const Record *end)
{
    Seal seal = seal_of(visit, first);
    bool has_sealed = false;
    Mask later = 0;
    Record *record = first;

    for (; record < end && in_one_block(record, first) && group_of(record) == group_of(first);
         record++) {
        Mask lanes = record->lanes;
        later = record > first && record->warp == record[-1].warp ? later : 0;
        record->lanes &= is_pinned(visit, record) ? ALL_LANES : ~later;
        later |= lanes;
        if (record->lanes && seal.from <= record->tick && record->tick < seal.to) {
            record->lanes = has_sealed ? 0 : record->lanes;
            has_sealed = true;
        }
    }
    return record;
}

static void thin(const Visit *visit, Records *records)
{
    bool blocks_are_apart = visit->touch->slot->launch->roles->reach < REACH_GRID;
    const Record *end = records->items + records->count;
    unsigned blocks = 0;

    qsort(records->items, records->count, sizeof(Record), compare_records);
    records->list->outdated = 0;
    for (Record *first = records->items, *next; first < end; first = next) {
        blocks = first > records->items && group_of(first) == group_of(first - 1) ? blocks + 1 : 0;
        next = thin_block(visit, first, end);
        for (Record *record = first; blocks >= 2 && blocks_are_apart && record < next; record++)
            record->lanes = is_pinned(visit, record) ? record->lanes : 0;
    }
    drop_empty(records);
}

static bool joins_last(const Records *records, const Record *record)
{
    Record *last = records->count ? &records->items[records->count - 1] : NULL;

    if (!last || last->warp != record->warp || last->tick != record->tick ||
        last->number != record->number || group_of(last) != group_of(record) ||
        (records->count == 1 && !records->list))
        return false;
    last->lanes |= record->lanes;
    if (records->list)
        records->list->covered_by = 0;
    return true;
}

void retain_record(Visit *visit)
{
    Records *records = &visit->sides[visit->side];
    Pool *pool = &visit->touch->additions->pool;
    bool is_short = records->count <= SHORT_LIST;
    bool is_full = records->list && records->count == records->list->capacity;
    bool replaces_many = visit->side == SIDE_WRITES && (visit->changes || ends_chain(visit)) &&
                         (visit->record.strength <= STRENGTH_VOLATILE || ends_chain(visit));

    if (ends_chain(visit))
        visit->record.lanes = lane_bit(last_lane(visit->record.lanes));
    if (is_short || is_full || replaces_many) {
        drop_superseded(visit, records);
        keep_two_witnesses(visit, records);
    }
    if (is_full && records->count > SHORT_LIST) {
        thin(visit, records);
        /* So that it is not sorted again at once. */
        if (records->count > records->list->capacity * 2 / 3)
            records_grow(records, pool);
    }
    if (!joins_last(records, &visit->record))
        records_append(records, &visit->record, pool);
}

static void outdate(Records *records, unsigned bytes)
{
    size_t first = records->list ? records->list->outdated : 0;

    for (size_t i = first; i < records->count; i++) {
        if (records->items[i].bytes & bytes)
            records->items[i].is_current = false;
        first += i == first && !records->items[i].is_current;
    }
    if (records->list)
        records->list->outdated = first;
}

void outdate_records(Visit *visit)
{
    Records *reads = &visit->sides[SIDE_READS];

    outdate(&visit->sides[SIDE_WRITES], visit->record.bytes);
    outdate(reads, visit->record.bytes);
    if (!reads->list || visit->record.strength != STRENGTH_WEAK)
        return;
    FOR_EACH (read, *reads)
        if (!(read->bytes & ~visit->record.bytes))
            read->lanes &= ~lanes_before(visit, read);
    drop_empty(reads);
}
