/* Memory that is released all at once, and a way out of the work that uses it.
 *
 * Allocate inside arena_try(): when memory runs out or arena_fail() is called, the work is
 * abandoned and arena_try() returns false. Whatever it built stays owned by the arena. */
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stddef.h>

typedef struct {
    struct ArenaChunk *chunks;
    jmp_buf *escape;
    Error *error;
} Arena;

bool arena_try(Arena *arena, Error *error, void (*work)(void *), void *argument);
_Noreturn void arena_fail(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
/* Abandons the work with the cause that a callee has already left in arena->error. */
_Noreturn void arena_escape(Arena *arena);
void arena_release(Arena *arena);

/* Zeroed, and aligned to 16 bytes. */
void *arena_allocate(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
char *arena_string(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

#define NEW(arena, Type) ((Type *)arena_allocate(arena, 1, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))

/* A growing array in an arena. The zero value is empty. */
#define VECTOR(Type)                                                                               \
    struct {                                                                                       \
        Type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

#define PUSH(arena, vector, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(vector).items) pushed_ = __VA_ARGS__;                                         \
        if ((vector).count == (vector).capacity)                                                   \
            (vector).items = arena_grow(arena, (vector).items, &(vector).capacity,                 \
                                        sizeof(__typeof__(pushed_)));                              \
        (vector).items[(vector).count++] = pushed_;                                                \
    } while (0)

#define FOR_EACH(item, vector)                                                                     \
    for (__auto_type(item) = (vector).items; (item) && (item) < (vector).items + (vector).count;   \
         (item)++)

void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

typedef VECTOR(const char *) Strings;
