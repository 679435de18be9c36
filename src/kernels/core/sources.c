#include "kernels/core/sources.h"

#include "base/embed.h"
#include "base/macros.h"

#define SOURCE(identifier, name, path) EMBED_FILE(identifier, path)
#include "sources.def"
#undef SOURCE

const char *const source_names[] = {
#define SOURCE(identifier, name, path) name,
#include "sources.def"
#undef SOURCE
};

const char *const source_texts[] = {
#define SOURCE(identifier, name, path) identifier,
#include "sources.def"
#undef SOURCE
};

const size_t source_count = COUNT_OF(source_names);
