#include "debug/common/prose.h"

#include <stdarg.h>
#include <stdio.h>

void prose_add(Arena *arena, Prose *prose, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        arena_fail(arena, "the answer is too long");
    while (prose->count + length >= prose->capacity)
        prose->items = arena_grow(arena, prose->items, &prose->capacity, 1);
    va_start(arguments, format);
    prose->count += vsnprintf(prose->items + prose->count, length + 1, format, arguments);
    va_end(arguments);
}
