/* What the exported functions, which entries.py generates, have around them. */
#pragma once

#include "driver/api.h"

#define END_CALL(outermost, result) ((CUresult)heddle_call_end(outermost, result, error_name))

ErrorNamer error_name;

typedef struct {
    const char *name; /* without a version */
    int release;      /* the first to have this version, such as 11040 */
    void *legacy, *per_thread;
} Entry;

/* Each function's newest version comes first. The last entry has no name. */
extern const Entry entries[];
