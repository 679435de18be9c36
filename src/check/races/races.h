/* What the race checker's files share: races.c follows the events, conflicts.c compares an access
 * with the cells, and findings.c finds the words. */
#pragma once

#include "check/common/occurrences.h"
#include "check/order/order.h"
#include "check/races/cells.h"

typedef struct {
    const LaunchInfo *info;
    const Roles *roles;
    unsigned tick_shift; /* in a cell */
    GridOrder order;
    CellsInUse cells;
    _Atomic uint64_t blocks_ended;
    _Atomic bool blocks_race, has_spread;
    /* By number: loads that only look before an atomic, as that of a compare-and-swap loop does. */
    _Atomic bool *peeks;
    Occurrences races;
} RaceLaunch;

/* An occurrence's cause. Its site is the read, or else the later write. */
enum {
    RACE_SITE_WRITES = 1,
    RACE_WITH_UPDATE = 2,
    RACE_WITH_COPY = 4,
    RACE_OF_SCOPE = 8,
    RACE_READ_CAME_FIRST = 16,
};

/* An access, as the cells see it. */
typedef struct {
    RaceLaunch *launch;
    const BlockOrder *order;
    Occurrences *races;
    uint64_t block;
    const Access *access;
    Cells *cells;
    Role role;
    uint32_t tick;
    bool in_flight;
} Touch;

/* Reports its races with earlier accesses, and records it. */
void touch_cells(const Touch *touch);
/* Only records it, in this plane. */
void mark_cells(const Touch *touch, Plane plane);

void report_race(void *launch, const Occurrence *race);
