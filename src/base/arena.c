#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, CHUNK_BYTES = 64 * 1024 };

/* AddressSanitizer sees an overrun only if each request has a chunk of its own. */
#ifdef __SANITIZE_ADDRESS__
enum { LARGEST_SHARING = 0 };
#else
enum { LARGEST_SHARING = CHUNK_BYTES / 4 };
#endif

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t used, capacity;
    _Alignas(ALIGNMENT) unsigned char bytes[];
} ArenaChunk;

bool arena_try(Arena *arena, Error *error, void (*work)(void *), void *argument)
{
    jmp_buf escape;
    jmp_buf *const outer_escape = arena->escape;
    Error *const outer_error = arena->error;
    volatile bool finished = false;

    arena->escape = &escape;
    arena->error = error;
    if (!setjmp(escape)) {
        work(argument);
        finished = true;
    }
    arena->escape = outer_escape;
    arena->error = outer_error;
    return finished;
}

void arena_escape(Arena *arena)
{
    longjmp(*arena->escape, 1);
}

void arena_fail(Arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(arena->error->message, sizeof arena->error->message, format, arguments);
    va_end(arguments);
    arena->error->out_of_memory = false;
    arena_escape(arena);
}

void arena_release(Arena *arena)
{
    while (arena->chunks) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        free(chunk);
    }
}

static _Noreturn void run_out(Arena *arena)
{
    fail_out_of_memory(arena->error);
    arena_escape(arena);
}

/* A large request gets a chunk of its own behind the current one, which stays in use. */
static ArenaChunk *add_chunk(Arena *arena, size_t bytes)
{
    bool large = !LARGEST_SHARING || bytes > LARGEST_SHARING;
    size_t capacity = large ? bytes : CHUNK_BYTES;
    ArenaChunk *chunk = calloc(1, sizeof *chunk + capacity);

    if (!chunk)
        run_out(arena);
    ArenaChunk **link = large && arena->chunks ? &arena->chunks->next : &arena->chunks;
    chunk->capacity = capacity;
    chunk->next = *link;
    *link = chunk;
    return chunk;
}

void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        run_out(arena);
    bytes = LARGEST_SHARING > 0 ? ROUND_UP(bytes, ALIGNMENT) : bytes;
    ArenaChunk *chunk = arena->chunks;
    if (!chunk || chunk->capacity - chunk->used < bytes)
        chunk = add_chunk(arena, bytes);
    chunk->used += bytes;
    return chunk->bytes + chunk->used - bytes;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_allocate(arena, 1, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length)
{
    return memcpy(arena_allocate(arena, 1, length + 1), text, length);
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_allocate(arena, 1, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t size)
{
    size_t larger = MAX(2 * *capacity, 4);
    void *moved = arena_allocate(arena, larger, size);

    if (items)
        memcpy(moved, items, *capacity * size);
    *capacity = larger;
    return moved;
}
