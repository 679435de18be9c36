#pragma once

#include <stdbool.h>

/* Whether a source file belongs to the toolkit, a copy of CCCL, a compiler or the system. That is
 * told by what its folders hold, not by what they are called. One thread at a time may ask. */
bool is_library_file(const char *file);
/* What calls it is of no interest. */
bool is_test_runners_file(const char *file);
