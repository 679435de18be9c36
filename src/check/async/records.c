#include "check/async/records.h"

#include "check/common/shadow.h"

#include <string.h>

/* An older one that is not dropped costs only room. */
enum { MOST_LOOKED_AT = 64 };

Granule *granule_at(RecordTable *table, uint64_t serial, uint64_t address)
{
    PageKey key = {serial, address / GRANULE_BYTES / PAGE_GRANULES};

    if (!table->latest || key.serial != table->latest_key.serial ||
        key.number != table->latest_key.number) {
        table->latest =
            map_obtain(&table->arena, &table->pages, KEY_OF(key), sizeof(GranulePage), NULL);
        table->latest_key = key;
    }
    if (!table->latest)
        checkers_lack_memory();
    return table->latest ? &table->latest->granules[address / GRANULE_BYTES % PAGE_GRANULES] : NULL;
}

static size_t list_bytes(size_t capacity)
{
    return sizeof(AsyncRecords) + capacity * sizeof(AsyncRecord);
}

static bool grow(RecordTable *table, AsyncRecords **list)
{
    AsyncRecords *old = *list;
    size_t bytes = 64;

    while (old && bytes < list_bytes(old->capacity + 1))
        bytes *= 2;
    AsyncRecords *larger = pool_take(&table->pool, bytes);
    if (!larger)
        return false;
    *larger = (AsyncRecords){old ? old->count : 0, (bytes - sizeof *larger) / sizeof(AsyncRecord)};
    if (old) {
        memcpy(larger->items, old->items, old->count * sizeof(AsyncRecord));
        pool_return(&table->pool, old, list_bytes(old->capacity));
    }
    *list = larger;
    return true;
}

static Mask lanes_superseded(const AsyncRecord *older, const AsyncRecord *record, Tick floor)
{
    if (older->bytes & ~record->bytes)
        return 0;
    if (key_block(older->key) == key_block(record->thread) && older->tick < floor)
        return ALL_LANES;
    return older->key == record->key ? record->lanes : 0;
}

static bool joins_last(AsyncRecords *list, const AsyncRecord *record)
{
    AsyncRecord *last = list->count ? &list->items[list->count - 1] : NULL;

    if (!last || last->key != record->key || last->tick != record->tick ||
        last->site != record->site)
        return false;
    last->lanes |= record->lanes;
    last->bytes |= record->bytes;
    return true;
}

void add_record(RecordTable *table, AsyncRecords **link, const AsyncRecord *record, Tick floor)
{
    AsyncRecords *list = *link;

    if (list) {
        uint32_t kept = list->count - MIN(list->count, MOST_LOOKED_AT);
        for (uint32_t i = kept; i < list->count; i++) {
            AsyncRecord *older = &list->items[i];
            if ((older->lanes &= ~lanes_superseded(older, record, floor)) && kept++ != i)
                list->items[kept - 1] = *older;
        }
        list->count = kept;
        if (joins_last(list, record))
            return;
    }
    if ((list && list->count < list->capacity) || grow(table, link))
        (*link)->items[(*link)->count++] = *record;
}

void forget_bytes(AsyncRecords *list, unsigned bytes)
{
    uint32_t kept = 0;

    if (!list)
        return;
    FOR_EACH (record, *list)
        if (record->bytes &= ~bytes)
            list->items[kept++] = *record;
    list->count = kept;
}

void empty_table(RecordTable *table)
{
    size_t cursor = 0;

    for (GranulePage *page; (page = map_next(&table->pages, &cursor));)
        memset(page, 0, sizeof *page);
    pool_empty(&table->pool);
}

void release_table(RecordTable *table)
{
    pool_release(&table->pool);
    arena_release(&table->arena);
}
