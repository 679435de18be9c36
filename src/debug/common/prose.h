/* Text that grows in an arena. The zero value is empty. */
#pragma once

#include "base/arena.h"

typedef VECTOR(char) Prose;

/* It works inside arena_try(). */
void prose_add(Arena *arena, Prose *prose, const char *format, ...) PRINTF_LIKE(3);

static inline const char *prose_text(const Prose *prose)
{
    return prose->items ? prose->items : "";
}
