/* The kinds of finding, as kinds.def lists them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef enum {
#define KIND(name, ...) KIND_##name,
#include "findings/kinds.def"
#undef KIND
    KIND_COUNT
} FindingKind;

typedef struct {
    const char *spelling, *summary;
    bool can_skip; /* and only `check` looks for it */
} KindInfo;

extern const KindInfo finding_kinds[KIND_COUNT];

/* A bit for each kind. */
typedef uint64_t KindSet;
_Static_assert(KIND_COUNT <= 64, "a KindSet has a bit for each kind");

static inline KindSet kind_bit(FindingKind kind)
{
    return (KindSet)1 << kind;
}

/* The kinds whose spellings fit a shell pattern, in any letter case. */
KindSet kinds_matching(const char *pattern);
/* Reads what --skip is given: kinds that can be skipped, between commas. */
bool kinds_to_skip(const char *list, KindSet *kinds, Error *error);
