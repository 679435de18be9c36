/* Races between the members of a family: see events/nesting.h. */
#pragma once

#include "events/host.h"

typedef struct Party Party;

/* For a launch that is a member. Null if memory runs out. */
Party *nested_begin_launch(const LaunchInfo *launch);
/* An access to global memory, at its block's tick. */
void nested_access(Party *party, const Access *access, ThreadKey warp, Tick tick);

void nested_transfer(const Transfer *transfer);
void nested_end_family(void *shadow);
