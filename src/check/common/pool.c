#include "check/common/pool.h"

#include "base/macros.h"
#include "check/common/shadow.h"

#include <pthread.h>
#include <stdlib.h>

enum { SMALLEST_BLOCK = 16, FIRST_CHUNK = 1 << 11, USUAL_CHUNK = 1 << 18, MOST_KEPT_CHUNKS = 256 };

typedef struct PoolChunk {
    _Alignas(64) struct PoolChunk *next;
    size_t size;
} Chunk;

/* Fresh pages cost a launch more than the checks that fill them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Chunk *kept;
static unsigned kept_count;

static Chunk *new_chunk(size_t size)
{
    Chunk *chunk = NULL;

    if (size == USUAL_CHUNK) {
        pthread_mutex_lock(&lock);
        if ((chunk = kept)) {
            kept = chunk->next;
            kept_count--;
        }
        pthread_mutex_unlock(&lock);
    }
    if (!chunk && (chunk = aligned_alloc(sizeof *chunk, sizeof *chunk + size)))
        chunk->size = size;
    return chunk;
}

static void free_chunk(Chunk *chunk)
{
    bool is_kept = false;

    if (chunk->size == USUAL_CHUNK) {
        pthread_mutex_lock(&lock);
        if ((is_kept = kept_count < MOST_KEPT_CHUNKS)) {
            chunk->next = kept;
            kept = chunk;
            kept_count++;
        }
        pthread_mutex_unlock(&lock);
    }
    if (!is_kept)
        free(chunk);
}

static unsigned size_power(size_t size)
{
    return 64 - __builtin_clzll(MAX(size, SMALLEST_BLOCK) - 1);
}

static bool add_chunk(Pool *pool, size_t least)
{
    size_t usual = MAX(pool->next_chunk_bytes, FIRST_CHUNK);
    Chunk *chunk = new_chunk(MAX(usual, least));

    if (!chunk) {
        checkers_lack_memory();
        return false;
    }
    chunk->next = pool->chunks;
    pool->chunks = chunk;
    pool->next = (char *)(chunk + 1);
    pool->end = pool->next + chunk->size;
    pool->next_chunk_bytes = MIN(2 * usual, USUAL_CHUNK);
    return true;
}

void *pool_take(Pool *pool, size_t size)
{
    unsigned power = size_power(size);
    void **block = (void **)pool->spare[power];

    if (block) {
        pool->spare[power] = *block;
        return (void *)block;
    }
    size = (size_t)1 << power;
    if ((size_t)(pool->end - pool->next) < size && !add_chunk(pool, size))
        return NULL;
    pool->is_used = true;
    pool->next += size;
    return pool->next - size;
}

void pool_return(Pool *pool, void *block, size_t size)
{
    *(void **)block = pool->spare[size_power(size)];
    pool->spare[size_power(size)] = block;
}

void pool_empty(Pool *pool)
{
    Chunk *latest = pool->chunks;
    size_t next_chunk_bytes = pool->next_chunk_bytes;

    if (!pool->is_used)
        return;
    pool->chunks = latest->next;
    pool_release(pool);
    latest->next = NULL;
    *pool = (Pool){latest, (char *)(latest + 1), (char *)(latest + 1) + latest->size,
                   .next_chunk_bytes = next_chunk_bytes};
}

void pool_release(Pool *pool)
{
    for (Chunk *chunk = pool->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free_chunk(chunk);
    }
    *pool = (Pool){0};
}
