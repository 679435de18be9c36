/* Where each tainted value came from, and the findings about it. Any thread may call these. */
#pragma once

#include "check/common/occurrences.h"
#include "check/values/definedness.h"

typedef enum {
    SOURCE_MEMORY,
    SOURCE_OPERAND, /* of a library's routine */
    SOURCE_REGISTER,
    SOURCE_ABSENT_LANE,
    SOURCE_NAN,
    SOURCE_OVERFLOW,
    SOURCE_DIVISION,
} SourceKind;

/* It stands for all the values of its kind that one place gets from one line's allocations. */
typedef struct {
    SourceKind kind;
    const Site *site;         /* null for an operand */
    const LaunchInfo *launch; /* likewise; it is not kept */
    const Origin *origin;     /* nor is this */
    const char *operand;
    uint64_t block;
    uint32_t thread, absent_lane;
    uint32_t lane; /* of the access that read it */
    AccessPlace place;
    Allocation *allocation;
} Source;

/* What tells apart the sources at one site. */
const void *source_key(SourceKind kind, const Allocation *allocation);
/* Zero if memory runs out. */
Mark source_mark(const Source *source);

typedef enum { USE_BRANCH, USE_ADDRESS, USE_PRINTED, USE_HOST, USE_STORED } UseKind;

typedef struct {
    UseKind kind;
    Mark mark;
    uint64_t count;
    Location at;
    bool may_be_unused; /* the host can reach it, but has not asked for a result */
} ValueUse;

/* Gives the launch's sources what is known only at its end. */
void sources_end_launch(const LaunchInfo *launch);
/* For anything but USE_STORED. */
void report_use(const ValueUse *use);
/* A result in global memory may be padding, which is shown by work that uses the rest and leaves it
 * out. So it is an error only until something reads or replaces that allocation. */
void report_stored(const ValueUse *use, ValueShadow *shadow);
void retract_stored(ValueShadow *shadow);
/* The findings stand. */
void forget_stored(ValueShadow *shadow);
