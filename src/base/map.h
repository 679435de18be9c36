/* A hash table in an arena, from bytes to pointers. The zero value is empty. */
#pragma once

#include "base/arena.h"
#include "base/slice.h"

typedef struct {
    struct MapCell *cells;
    size_t count, capacity;
    struct MapRecord *spare; /* what has been removed, for an insertion to use again */
} Map;

/* A key made of a variable's bytes. */
#define KEY_OF(variable) ((Slice){(const char *)&(variable), sizeof(variable)})

void *map_get(const Map *map, Slice key);
/* The key's bytes must outlive the map. */
void map_put(Arena *arena, Map *map, Slice key, void *value);

/* Gets the key's value, or inserts `size` zeroed bytes under a copy of the key. `is_new` may be
 * null. */
void *map_require(Arena *arena, Map *map, Slice key, size_t size, bool *is_new)
    __attribute__((returns_nonnull));
/* The same, but it needs no arena_try(), and gives null if memory runs out. */
void *map_obtain(Arena *arena, Map *map, Slice key, size_t size, bool *is_new);
/* False if the key was not there. A value that the map allocated is not valid afterwards. */
bool map_remove(Map *map, Slice key);

/* The values in no order: start `*cursor` at zero, and stop at null. Add and remove none meanwhile.
 */
void *map_next(const Map *map, size_t *cursor);
