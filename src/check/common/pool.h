/* Small blocks for one thread at a time, which are all given up at once. The zero value is empty.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { POOL_SIZES = 48 };

typedef struct {
    struct PoolChunk *chunks;
    char *next, *end;
    bool is_used;
    size_t next_chunk_bytes;
    void *spare[POOL_SIZES]; /* by the size's power of two */
} Pool;

/* Rounded up to a power of two, aligned to 16, and not zeroed. If memory runs out it says that the
 * checks are incomplete, and returns null. */
void *pool_take(Pool *pool, size_t size);
/* The block may be another pool's, if that one lasts as long. */
void pool_return(Pool *pool, void *block, size_t size);
/* Takes back every block, but keeps some room. */
void pool_empty(Pool *pool);
void pool_release(Pool *pool);
