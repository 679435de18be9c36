/* What the driver's generated exports need, and the table that they end with. */
#pragma once

#include "driver/core/errors.h"

#include <cudaProfiler.h>

static inline int end_driver_call(bool outermost, int result)
{
    return heddle_call_end(outermost, result, error_name);
}

typedef struct {
    const char *name; /* without a version */
    int release;      /* the first to have this version, such as 11040 */
    void *legacy, *per_thread;
} EntryPoint;

/* Each function's newest version comes first. The last has no name. */
extern const EntryPoint entry_points[];
