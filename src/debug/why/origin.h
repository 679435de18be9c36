/* Where a value came from. */
#pragma once

#include "debug/values/value.h"

enum { WIDEST_TARGET = 64 }; /* bytes, with a bit for each in a mask */

typedef struct {
    Work *work; /* that wrote it last; null if none is known to have */
    uint64_t block;
    uint32_t thread, site;
    uint64_t stores;    /* in that launch, that went into it */
    Readings readings;  /* whose sites are that launch's */
    bool keeps_earlier; /* it was made from what it held before the launch, too */

    /* What makes the answer less than sure. */
    bool had_later_inputs, differs;
} ValueOrigin;

/* search.c */

/* For bytes of an allocation. It may run launches again. The caller frees the readings. */
bool find_origin(const MemoryPlace *place, uint64_t size, const _Atomic bool *is_cancelled,
                 ValueOrigin *origin, Error *error);
/* Sorts them, and joins those that touch. */
void merge_readings(Readings *readings);
bool fail_too_many_trails(Error *error);

/* ranges.c */

typedef struct {
    int64_t first, last;
} IndexRun;

/* The runs are in order and apart. It works inside arena_try(). */
const char *describe_runs(Arena *arena, const char *name, const char *member, const IndexRun *runs,
                          size_t count);

/* explain.c */

/* The whole answer to `why`. It works inside arena_try(). Sets the work that has the last word. */
const char *explain_value(const Viewpoint *view, const Expression *expression,
                          const _Atomic bool *is_cancelled, const Work **writer);
