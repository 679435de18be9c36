/* The other lines that one change would cure, each named once. */
#pragma once

#include "events/kernel.h"
#include "findings/finding.h"

typedef struct {
    const Site **sites; /* the finding's own two come first */
    Location *related;
    size_t count;
} SameCause;

/* With room for so many pairs of sites. False, having said so, if memory runs out. */
bool same_cause_open(SameCause *same, size_t pairs);
void same_cause_close(SameCause *same);

/* For each finding in turn. */
void same_cause_start(SameCause *same, const Site *site, const Site *other);
void same_cause_add(SameCause *same, const Site *site);
void same_cause_attach(const SameCause *same, Finding *finding);
