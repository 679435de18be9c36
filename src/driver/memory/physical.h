/* Memory with no address, for the program to map. */
#pragma once

#include "driver/core/segment.h"

#include <sys/queue.h>

enum { GRANULARITY = 1 << PAGE_SHIFT };

typedef struct Physical {
    Segment *segment;
    int device;
    const HostStack *made_at;
    unsigned handles, mappings; /* under physical.c's lock */
    LIST_ENTRY(Physical) entry;
} Physical;

/* For a mapping, which keeps it after the program has released it. */
CUresult physical_hold(CUmemGenericAllocationHandle handle, Physical **physical);
void physical_let_go(Physical *physical);
CUresult physical_retain(Physical *physical, CUmemGenericAllocationHandle *handle);
/* The program is ending. */
void physicals_announce_left(void);

/* These blame the call, and return "invalid value". */
CUresult refuse_mapping(Phrase cause, const char *fix);
CUresult check_granularity(const char *name, uint64_t value);
