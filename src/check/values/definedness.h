/* Which bytes of an allocation have been written. */
#pragma once

#include "check/values/taint.h"
#include "events/host.h"

/* A state for each byte: NEVER_WRITTEN or DEFINED. Null if all are defined. */
uint8_t *definedness_for_launch(Allocation *allocation, uint64_t launch);

void definedness_copy(const Origin *origin, Extent to, Extent from, uint64_t size);
void definedness_fill(Extent to, uint64_t size);
void definedness_release(Allocation *allocation);
