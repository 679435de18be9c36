/* The user's source files. */
#pragma once

#include "base/file.h"

#include <jansson.h>

/* The start of a location's line, inside `file`, whose bytes the caller frees. Null if it is gone.
 */
const char *source_line_at(const json_t *location, Blob *file);
/* Whether the line says that it means to drop this function's result. */
bool casts_to_void(const json_t *location, const char *function);
/* Relative, if it lies under the current folder. */
const char *path_from_here(const char *file);
