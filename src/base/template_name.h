#pragma once

#include "base/text.h"

/* A demangled name in at most so many bytes. A library's function may have pages of template
 * arguments: their namespaces go first, then the deepest of them, then the last. */
Phrase shortened(const char *name, size_t longest);
