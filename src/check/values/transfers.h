/* Taint outside kernels: in copies, fills and libraries' routines, and on its way to the host. */
#pragma once

#include "check/values/sources.h"
#include "events/host.h"

/* Bytes that nothing has written or read. */
typedef struct {
    size_t first, count;
} Unwritten;

/* Reports the results among these bytes, and the copied values that cannot be a struct's padding.
 * Returns the rest that cannot. */
Unwritten judge_arrival(const ValueShadow *shadow, size_t start, size_t size, ValueUse use);

extern const HostObserver value_transfer_observer;
