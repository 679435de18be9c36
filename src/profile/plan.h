/* What is worked out once about a kernel. */
#pragma once

#include "events/observer.h"
#include "profile/counts.h"
#include "profile/ptxas/machine_code.h"

typedef struct {
    struct LineTally *line;
    uint32_t probe; /* its number among the sites that may access memory; zero for the rest */
    Merge merge;
    Mix mix : 8;
    uint8_t flops; /* for each lane */
    uint8_t ticks; /* see reuse.h */
    bool counted;  /* a card would run it */
    bool branches;
} SitePlan;

typedef struct {
    struct KernelTally *tally;
    uint32_t probe_count;
    bool has_atomics, has_barriers;
    MachineCode code;
    WarpTime *site_times;
    SitePlan sites[];
} Plan;
