/* Taint outside kernels: in copies, fills and libraries' routines, and on its way to the host. */
#pragma once

#include "check/values/sources.h"
#include "events/host.h"

/* Reports the results among these bytes, and the copied values that cannot be a struct's padding.
 */
void judge_arrival(const ValueShadow *shadow, size_t start, size_t size, ValueUse use);

extern const HostObserver value_transfer_observer;
