/* Work that writes words of memory, or waits for them. */
#pragma once

#include "driver/streams/stream.h"

typedef struct {
    Work work;
    unsigned count, done;
    CUstreamBatchMemOpParams operations[];
} ValuesWork;

/* The caller frees the work. */
CUresult values_work_create(const CUstreamBatchMemOpParams *operations, unsigned count,
                            unsigned flags, ValuesWork **made);
bool work_is_values(const Work *work);
