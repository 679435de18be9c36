#pragma once

#include "check/common/describe.h"
#include "check/host/misuse.h"

/* An allocation as misuse.h takes it. Returns `buffer`, or null for no allocation. */
static inline const Buffer *as_buffer(const Allocation *allocation, Buffer *buffer)
{
    if (!allocation)
        return NULL;
    *buffer = (Buffer){allocation->address,
                       allocation->size,
                       allocation->pitch,
                       !allocation->usable,
                       describe_allocation(allocation, 1),
                       allocation_location(allocation),
                       free_location(allocation)};
    return buffer;
}
