/* Which bytes of an allocation have been written. */
#pragma once

#include "check/values/taint.h"
#include "events/host.h"

/* A state for each byte: NEVER_WRITTEN or DEFINED. Null if all are defined. */
uint8_t *definedness_for_launch(Allocation *allocation, uint64_t launch);

/* Follows the copies and fills. */
extern const HostObserver definedness_observer;
