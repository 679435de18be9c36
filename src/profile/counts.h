/* What is counted, for a source line, a launch or a kernel. */
#pragma once

#include "events/kernel.h"

#include <jansson.h>

typedef enum {
    CHANNEL_SHARED,
    CHANNEL_GLOBAL,
    CHANNEL_LOCAL,
    CHANNEL_CONSTANT,
    CHANNEL_COUNT
} Channel;

/* The card counts what cp.async puts in shared memory apart from stores. What bulk copies and wgmma
 * move there goes with it. */
enum { ACCESS_ASYNC_COPY = ACCESS_ATOMIC + 1, ACCESS_KINDS };
ASSERT_CONSECUTIVE(ACCESS_LOAD, ACCESS_STORE, ACCESS_ATOMIC, ACCESS_ASYNC_COPY);

typedef enum {
    MIX_HALF,
    MIX_FLOAT,
    MIX_DOUBLE,
    MIX_INTEGER,
    MIX_SPECIAL,
    MIX_TENSOR,
    MIX_MOVE,
    MIX_MEMORY,
    MIX_BRANCH,
    MIX_SYNC,
    MIX_COUNT,
} Mix;

enum { PRECISIONS = MIX_DOUBLE + 1 };
_Static_assert(MIX_HALF < (Mix)PRECISIONS && MIX_FLOAT < (Mix)PRECISIONS && PRECISIONS == 3,
               "the precisions come first");

/* The cost is in wavefronts, sectors, or for constants the different addresses in a request. */
typedef struct {
    uint64_t requests, cost, ideal;
} Traffic;

typedef struct {
    uint64_t lanes;
    uint64_t collisions; /* lanes that had to wait for another at the same address */
    uint64_t sectors;    /* different ones in a launch */
} Atomics;

/* Every member is a sum. An instruction counts once for each warp that runs it. */
typedef struct {
    Traffic traffic[CHANNEL_COUNT][ACCESS_KINDS];
    uint64_t instructions[MIX_COUNT];
    uint64_t running_lanes, branches, divergent_branches;
    uint64_t flops[PRECISIONS];
    Atomics atomics;
} Counts;

void counts_add(Counts *sum, const Counts *more);
uint64_t counts_instructions(const Counts *counts);
/* Adds them to the object as members. The groups that are all zero can be left out. */
void counts_describe(const Counts *counts, bool with_zeros, json_t *object);

/* Member by member, for what holds only uint64_t; and only doubles. */
static inline void add_words(void *sum, const void *more, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)more)[i];
}

static inline void add_doubles(void *sum, const void *more, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(double); i++)
        ((double *)sum)[i] += ((const double *)more)[i];
}
