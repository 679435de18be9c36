#include "base/source_line.h"

#include "base/map.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena arena;
static Map kept;

static const void *keep(const void *bytes, size_t size)
{
    bool is_new;

    pthread_mutex_lock(&lock);
    void *copy = map_obtain(&arena, &kept, (Slice){bytes, size}, size, &is_new);
    if (is_new)
        memcpy(copy, bytes, size);
    pthread_mutex_unlock(&lock);
    return copy;
}

const char *source_name_keep(const char *name)
{
    return name ? keep(name, strlen(name) + 1) : NULL;
}

const SourceLine *source_line_keep(const SourceLine *line)
{
    const char *file = line ? source_name_keep(line->file) : NULL;

    if (!file)
        return NULL;
    SourceLine copy = {file, line->line, line->column, source_line_keep(line->inlined_at)};
    return keep(&copy, sizeof copy);
}
