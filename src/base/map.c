#include "base/map.h"

#include <xxhash.h>

/* What insert() allocates: the value, and then the key. */
typedef struct MapRecord {
    struct MapRecord *next_spare;
    size_t size;
    _Alignas(16) char bytes[];
} MapRecord;

typedef struct MapCell {
    Slice key;
    void *value;
    MapRecord *record; /* null for map_put() */
} MapCell;

static size_t home_of(const Map *map, Slice key)
{
    return XXH3_64bits(key.start, key.length) & (map->capacity - 1);
}

static MapCell *probe(const Map *map, Slice key)
{
    for (size_t i = home_of(map, key);; i++) {
        MapCell *cell = &map->cells[i & (map->capacity - 1)];
        if (!cell->key.start || slices_equal(cell->key, key))
            return cell;
    }
}

static void grow(Arena *arena, Map *map)
{
    Map larger = {.count = map->count, .capacity = MAX(2 * map->capacity, 8), .spare = map->spare};

    larger.cells = NEW_ARRAY(arena, MapCell, larger.capacity);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->cells[i].key.start)
            *probe(&larger, map->cells[i].key) = map->cells[i];
    *map = larger;
}

static void place(Arena *arena, Map *map, MapCell filled)
{
    if (2 * map->count >= map->capacity)
        grow(arena, map);
    MapCell *cell = probe(map, filled.key);
    map->count += !cell->key.start;
    *cell = filled;
}

void *map_get(const Map *map, Slice key)
{
    return map->count ? probe(map, key)->value : NULL;
}

void map_put(Arena *arena, Map *map, Slice key, void *value)
{
    place(arena, map, (MapCell){key, value});
}

static MapRecord *take_record(Arena *arena, Map *map, size_t size)
{
    MapRecord *record = map->spare;

    if (record && record->size >= size) {
        map->spare = record->next_spare;
        memset(record->bytes, 0, size);
        return record;
    }
    record = arena_allocate(arena, 1, sizeof *record + size);
    record->size = size;
    return record;
}

static void *insert(Arena *arena, Map *map, Slice key, size_t size)
{
    MapRecord *record = take_record(arena, map, size + key.length);
    Slice copy = {memcpy(record->bytes + size, key.start, key.length), key.length};

    place(arena, map, (MapCell){copy, record->bytes, record});
    return record->bytes;
}

void *map_require(Arena *arena, Map *map, Slice key, size_t size, bool *is_new)
{
    void *value = map_get(map, key);

    if (is_new)
        *is_new = !value;
    return value ? value : insert(arena, map, key, size);
}

typedef struct {
    Arena *arena;
    Map *map;
    Slice key;
    size_t size;
    void *value;
} Insertion;

static void run_insertion(void *argument)
{
    Insertion *wanted = argument;

    wanted->value = insert(wanted->arena, wanted->map, wanted->key, wanted->size);
}

void *map_obtain(Arena *arena, Map *map, Slice key, size_t size, bool *is_new)
{
    Insertion wanted = {arena, map, key, size, map_get(map, key)};
    Error ignored;
    bool inserted = !wanted.value && arena_try(arena, &ignored, run_insertion, &wanted);

    if (is_new)
        *is_new = inserted;
    return wanted.value;
}

bool map_remove(Map *map, Slice key)
{
    MapCell *cell = map->count ? probe(map, key) : NULL;
    size_t mask = map->capacity - 1;

    if (!cell || !cell->key.start)
        return false;
    if (cell->record) {
        cell->record->next_spare = map->spare;
        map->spare = cell->record;
    }
    /* A probe stops at a gap, so each later cell that was placed by passing this one moves back. */
    size_t gap = cell - map->cells;
    for (size_t i = (gap + 1) & mask; map->cells[i].key.start; i = (i + 1) & mask) {
        if (((i - home_of(map, map->cells[i].key)) & mask) >= ((i - gap) & mask)) {
            map->cells[gap] = map->cells[i];
            gap = i;
        }
    }
    map->cells[gap] = (MapCell){0};
    map->count--;
    return true;
}

void *map_next(const Map *map, size_t *cursor)
{
    while (*cursor < map->capacity)
        if (map->cells[(*cursor)++].key.start)
            return map->cells[*cursor - 1].value;
    return NULL;
}
