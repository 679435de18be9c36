/* The totals of each kernel and source line, over all of a process's launches. They outlive the
 * kernel's module, and are kept up to date in the report. Safe to call from any thread. */
#pragma once

#include "device/layout.h"
#include "device/occupancy.h"
#include "events/host.h"
#include "profile/estimate/estimate.h"

/* The access that wasted the most, and of several the one in the earliest block. */
typedef struct {
    Pattern pattern;
    Cost cost;
    uint64_t block;
} Sample;

enum { SAMPLED_CHANNELS = CHANNEL_GLOBAL + 1 };
_Static_assert(CHANNEL_SHARED == 0 && CHANNEL_GLOBAL == 1, "the sampled channels come first");

static inline bool sample_beats(Cost cost, uint64_t block, const Sample *other)
{
    uint32_t waste = cost.actual - cost.ideal, other_waste = other->cost.actual - other->cost.ideal;

    return waste > other_waste || (waste && waste == other_waste && block < other->block);
}

typedef struct LineTally {
    const char *frames; /* as JSON */
    int ptx_line;
    Counts counts;
    double seconds; /* estimated */
    Sample worst[SAMPLED_CHANNELS];
} LineTally;

typedef struct KeptReplay {
    Replay replay;
    struct KeptReplay *next; /* in the order in which they were first seen */
} KeptReplay;

/* The least time that the card could take, for each thing that it must do. */
typedef struct {
    double bytes, flops;
    double memory_seconds, compute_seconds, shared_seconds;
    double seconds; /* the longest of those */
} Roofline;

typedef struct KernelTally {
    const char *symbol;
    unsigned number;
    bool unreported;
    const Card *card;
    KernelNeeds needs;
    _Atomic uint64_t launches;
    Counts counts;
    Roofline roofline;
    Estimate estimate;
    struct {
        Dim3 grid, block;
        uint32_t dynamic_shared;
        double seconds;
    } heaviest;

    VECTOR(LineTally *) lines;
    Map lines_by_place;

    VECTOR(SharedObject) objects;
    Map replays; /* the different shared accesses of a few blocks */
    KeptReplay *first_replay, *last_replay;
    uint32_t *element_bytes; /* for each object, its narrowest access */
    json_t *layouts;         /* what the replays have shown; null when there are new ones */
} KernelTally;

/* plan.c. Null if memory runs out. */
const Plan *plan_of(const Kernel *kernel);
/* Notes what the kernel needs of the card, before each launch. */
void plan_launch(const Kernel *kernel, const KernelNeeds *needs);

/* tally.c. Between these two, the tallies may be changed. */
void tallies_lock(void);
void tallies_unlock(void);
/* These two need the lock, and an arena_try() on the tallies' arena. */
extern Arena tallies_arena;
KernelTally *tally_of_kernel(const Kernel *kernel);
LineTally *tally_of_line(KernelTally *tally, const PtxInsn *in);

void tally_add_replay(KernelTally *tally, const Pattern *pattern, uint32_t element_bytes);
void tally_add_launch(const Recording *recording, const Counts *counts, uint64_t footprint_bytes);
void tally_add_copy(const Allocation *to, const Allocation *from, uint64_t size);
void tally_add_routine(const Origin *origin);

/* tally_value.c. These need the lock. */
json_t *tally_value(KernelTally *tally);
json_t *roofline_value(const Roofline *roofline);
/* The index of the object that holds the pattern's first lane. */
size_t tally_object_of(const KernelTally *tally, const Pattern *pattern);
